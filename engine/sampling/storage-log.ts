import { clockMs } from '../../core/base/clock.ts';
import { spaceIn } from '../os/disk.ts';
import { atMost } from '../os/waiting.ts';
import type { Watched } from '../probes/probe.ts';
import { STORAGE_WATCHES, type Storage } from '../probes/storage.ts';

const ANSWER_MS = 200;
/** A server with very many tables takes long to measure, and is then asked less often. */
const REST_PER_LOOK = 20;
const LONGEST_REST_MS = 30_000;

/** Follows a database's storage step by step. It never holds a window up or fails it: a late look counts in a later step. */
export class StorageLog {
  freeBytes: number | undefined;
  private readonly watched: Watched;
  private readonly closer = new AbortController();
  private opened: Promise<() => Promise<Storage>> | undefined;
  private restUntilMs = 0;
  private lastLookMs = 0;
  private latest: Storage = {};
  private told = this.latest;

  constructor(watched: Watched) {
    this.watched = watched;
  }

  /** The sizes now, and what has happened since they were last given. Empty when there is no new look. */
  async next(): Promise<Storage> {
    if (clockMs() >= this.restUntilMs) await atMost(ANSWER_MS, this.look());
    const { latest, told } = this;
    if (latest === told) return {};
    this.told = latest;
    const since = (key: 'checkpoints' | 'vacuums'): number | undefined =>
      latest[key] === undefined || told[key] === undefined ? undefined : Math.max(0, latest[key] - told[key]);
    return { ...latest, checkpoints: since('checkpoints'), vacuums: since('vacuums') };
  }

  close(): void {
    this.closer.abort();
  }

  private async look(): Promise<void> {
    const { series, checkout, folder } = this.watched;
    if (checkout.endpoint.address === undefined) return;
    this.restUntilMs = Infinity;
    const look = await (this.opened ??= STORAGE_WATCHES[series.database](checkout.endpoint, this.closer.signal));
    const beganMs = clockMs();
    this.latest = await look().catch(() => this.latest);
    if (folder) this.freeBytes = spaceIn(folder).freeBytes;
    const lookMs = clockMs() - beganMs;
    // One slow look may have met a stall, after which the sizes and events matter most.
    this.restUntilMs = beganMs + Math.min(LONGEST_REST_MS, Math.min(lookMs, this.lastLookMs) * REST_PER_LOOK);
    this.lastLookMs = lookMs;
  }
}
