// Watches where a sample's time goes, and what its operations cost. The clients' side comes back with their group's
// results, and is joined here with the server's. It keeps totals only, however long the window.
import { sum } from '../../../core/base/collections.ts';
import { clockMs } from '../../../core/base/clock.ts';
import { databaseOf } from '../../../core/databases/index.ts';
import type { Sample } from '../../../core/run/sample.ts';
import { addWaits, type Wait } from '../../../core/run/waits.ts';
import { attribute, type ThreadSeen } from '../../../core/why/attribute.ts';
import { COSTS, metricOf, type Costs } from '../../../core/why/costs.ts';
import type { Watched } from '../../../core/why/shares.ts';
import type { SeriesSpec, ThreadResult } from '../../../workers/messages.ts';
import type { Checkout } from '../../stores/store.ts';
import type { BusyCores } from './busy-cores.ts';
import { diskFlushesUnder } from './linux.ts';
import type { Interval } from './looks.ts';
import { countServerCosts } from './server-costs.ts';
import { ServerWatcher } from './server-watcher.ts';

const unseen = (): undefined => undefined;
const rounded = (value: number): number => Number(value.toPrecision(4));

function perOp(costs: Costs, ops: number): Record<string, number> {
  const known = COSTS.filter((cost) => ops > 0 && costs[cost] !== undefined);
  return Object.fromEntries(known.map((cost) => [metricOf(cost), rounded(costs[cost]! / ops)]));
}

export class WhyProbe {
  private readonly spec: SeriesSpec;
  private cores: BusyCores | undefined;
  private server: ServerWatcher | undefined;
  private serverCosts: (() => Promise<Costs>) | undefined;
  private waits: Wait[] = [];
  private sightings = 0;
  private held: ThreadSeen[] = [];
  private bytes: ThreadSeen['bytes'];
  private diskFlushes: number | undefined;

  private constructor(spec: SeriesSpec) {
    this.spec = spec;
  }

  /** Once the clients have connected, and before their warm-up. `cores` is absent if they are on other machines. */
  static async open(spec: SeriesSpec, { admin }: Checkout, cores?: BusyCores): Promise<WhyProbe> {
    const probe = new WhyProbe(spec);
    probe.cores = cores;
    probe.server = admin && (await ServerWatcher.open(admin, spec).catch(unseen));
    probe.serverCosts = admin && (await countServerCosts(admin, spec).catch(unseen));
    return probe;
  }

  /** Returns how to stop. */
  start(window: Interval): () => void {
    const stops = [this.cores?.start(window), this.watchDatabase(window)];
    return () => stops.forEach((stop) => stop?.());
  }

  private watchDatabase(window: Interval): () => void {
    const { series, endpoint } = this.spec;
    if (this.server) return this.server.start(window);
    if (!databaseOf(series).isEmbedded || typeof endpoint.address !== 'string') return unseen;
    const file = endpoint.address;
    let before: number | undefined;
    const timer = setTimeout(() => (before = diskFlushesUnder(file)), Math.max(0, window.startMs - clockMs()));
    return () => {
      clearTimeout(timer);
      const after = diskFlushesUnder(file);
      this.diskFlushes = before && after && after - before;
    };
  }

  /** Gives where the time went since the last step, for `whyOf`. `seen` is a reading's, and must come only once. */
  step(seen: readonly ThreadSeen[]): Watched {
    const threads = [...this.held, ...seen];
    const has = (wanted: ThreadSeen['role']): boolean => threads.some(({ role }) => role === wanted);
    // A load that has just ended gives its part with its results. Apart from the HTTP server's, it would count twice.
    this.held = this.held.length === 0 && has('listener') && !has('load') ? threads : [];
    if (threads.length === 0 || this.held.length > 0) return {};
    const waits = attribute(threads, this.server?.take(), this.cores?.take());
    const sightings = sum(threads.map((thread) => thread.sightings));
    this.waits = addWaits([...this.waits, ...waits]);
    this.sightings += sightings;
    for (const { readBytes, writtenBytes } of threads.flatMap(({ bytes }) => bytes ?? []))
      this.bytes = {
        readBytes: readBytes + (this.bytes?.readBytes ?? 0),
        writtenBytes: writtenBytes + (this.bytes?.writtenBytes ?? 0),
      };
    return { waits, sightings };
  }

  /** Drops the steps so far, which have turned out to be warm-up. */
  forget(): void {
    this.waits = [];
    this.sightings = 0;
    this.bytes = undefined;
  }

  /** All the steps so far, as a sample stores them. */
  get total(): Watched {
    return { waits: this.waits.map((wait) => ({ ...wait, ms: rounded(wait.ms) })), sightings: this.sightings };
  }

  /** Once the clients have closed. `results` are of the warm-up too, if that ran apart. */
  async withCosts(sample: Sample, results: readonly ThreadResult[]): Promise<Sample> {
    const { bytes, diskFlushes } = this;
    const { page_size: pageBytes, mmap_size: mappedBytes } = this.spec.series.facts?.settings ?? {};
    // A mapped page is read with no call that the OS counts.
    const cacheMisses = bytes && mappedBytes === '0' ? bytes.readBytes / Number(pageBytes) : undefined;
    const metrics = {
      ...sample.metrics,
      ...perOp({ diskFlushes, writtenBytes: bytes?.writtenBytes, cacheMisses }, sample.ops),
      ...perOp((await this.serverCosts?.().catch(unseen)) ?? {}, sum(results.map(({ allOps }) => allOps))),
    };
    return { ...sample, metrics };
  }
}
