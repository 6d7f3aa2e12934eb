// One rehearsal inside an open window: the time before, the change, the backlog, and the time after.
import { setTimeout as delay } from 'node:timers/promises';
import { clockMs } from '../../core/base/clock.ts';
import { formatKhz, formatMs } from '../../core/base/format.ts';
import { unique } from '../../core/base/collections.ts';
import type { Change } from '../../core/modes/rehearsal/change.ts';
import { harmOf, movedStatements } from '../../core/modes/rehearsal/harm.ts';
import type { Rehearsal } from '../../core/modes/rehearsal/record.ts';
import type { Series } from '../../core/run/run.ts';
import { addTimings, type Timing } from '../../core/run/sample.ts';
import type { Outcome } from '../sampling/client-group.ts';
import type { Companion, OpenWindow } from '../sampling/open-window.ts';
import { letGoAfter, makeChange, STAGES, watch, type Ending, type Scene } from './change.ts';
import { Session } from './session.ts';
import { StepLog } from './step-log.ts';

const SLICES = 5;
const BACKLOG_POLL_MS = 25;
/** At a high rate, a few operations are always due. */
const CLEARED_WITHIN_MS = 20;

export interface Asked {
  series: Series;
  change: Change;
  clients: number;
  rate: number;
  /** How long to measure before the change, and again after its backlog. */
  quietMs: number;
  behindMs: number | undefined;
  limitMs: number | undefined;
  saferThan?: Rehearsal['saferThan'];
}

const timingsIn = ({ clients }: Outcome, of: 'scripts' | 'statements'): Timing[] =>
  addTimings(clients.map((result) => result[of]));

class Conductor {
  private readonly window: OpenWindow;
  private readonly asked: Asked;
  private readonly scene: Scene;
  private readonly peaks = { peakDiskBytes: 0, walBytes: 0 };
  private usual: Timing[] = [];
  private fromMs = 0;
  private ended: (Ending & { toMs: number }) | undefined;
  private recoveredMs = Infinity;
  private whole: Rehearsal | undefined;

  constructor(window: OpenWindow, asked: Asked, scene: Scene) {
    this.window = window;
    this.asked = asked;
    this.scene = scene;
  }

  async run(reader: Session | undefined): Promise<void> {
    const { window, asked, scene } = this;
    await this.wait(window.startMs - clockMs());
    const before = await this.slices();
    if (!(await this.backlogClears()))
      throw new Error(
        `${asked.series.label} falls behind at ${formatKhz(asked.rate / 1000)} before any change is made. Rehearse at a lower rate, or with more clients.`,
      );
    this.usual = timingsIn(await window.group.peek(), 'scripts');

    await this.change(reader);
    if (await this.backlogClears()) this.recoveredMs = this.nowMs;

    // Each client has already taken an operation that is not yet due.
    const outcome = window.endIn(Math.max(asked.quietMs, (1000 * asked.clients) / asked.rate));
    const [after, whole] = await Promise.all([this.slices(), outcome]);
    const rehearsal = this.rehearsalBy(whole);
    const hasSaferWay = !rehearsal.error && !asked.saferThan;
    const saferSql = hasSaferWay ? await scene.stage.saferWay(rehearsal.steps, rehearsal.isStall) : undefined;
    this.whole = { ...rehearsal, phase: 'done', moved: movedStatements(before, after), saferSql };
  }

  /** Operations that are still waiting have left no trace yet, so the backlog speaks for them. */
  soFar(outcome: Outcome): Rehearsal | undefined {
    if (this.whole || this.fromMs === 0) return this.whole;
    const seen = this.rehearsalBy(outcome);
    const waitingMs = Math.min((1000 * outcome.backlog) / this.asked.rate, this.nowMs - this.fromMs);
    return waitingMs > seen.stallMs ? { ...seen, stallMs: waitingMs, stallFromMs: this.nowMs - waitingMs } : seen;
  }

  private get nowMs(): number {
    return clockMs() - this.window.startMs;
  }

  private wait(ms: number): Promise<void> {
    return delay(Math.max(0, ms), undefined, { signal: this.window.signal });
  }

  /** The statements' running totals, now and after each slice of a quiet time. */
  private async slices(): Promise<Timing[][]> {
    const endMs = clockMs() + this.asked.quietMs;
    const totals = [timingsIn(await this.window.group.peek(), 'statements')];
    for (let left = SLICES; left > 0; left--) {
      await this.wait((endMs - clockMs()) / left);
      totals.push(timingsIn(await this.window.group.peek(), 'statements'));
    }
    return totals;
  }

  /** It gives up once a whole quiet time has not made the backlog any smaller. */
  private async backlogClears(): Promise<boolean> {
    const { rate, quietMs } = this.asked;
    let least = { backlog: Infinity, atMs: 0 };
    for (; ; await this.wait(BACKLOG_POLL_MS)) {
      const { backlog } = await this.window.group.read(0);
      if (backlog <= (rate * CLEARED_WITHIN_MS) / 1000) return true;
      if (backlog < least.backlog) least = { backlog, atMs: this.nowMs };
      if (this.nowMs - least.atMs > Math.max(quietMs, 5000)) return false;
    }
  }

  private async change(reader: Session | undefined): Promise<void> {
    const { asked, scene } = this;
    const { change, behindMs, limitMs } = asked;
    const sizes = await scene.stage.sizes();
    if (reader) for (const sql of scene.stage.longTransaction) await reader.query(sql);
    const over = new AbortController();
    const reason = `The change was still running after ${formatMs(limitMs ?? 0)}, which is its budget. Raise or remove that.`;
    const limit = limitMs === undefined ? undefined : setTimeout(() => this.window.fail(new Error(reason)), limitMs);
    over.signal.addEventListener('abort', () => clearTimeout(limit));
    this.fromMs = this.nowMs;
    await Promise.all([
      makeChange(change, scene)
        .then((ending) => (this.ended = { ...ending, toMs: this.nowMs }))
        .finally(() => over.abort()),
      watch(scene, over.signal, sizes, this.peaks),
      reader && letGoAfter(behindMs!, reader, scene, over.signal),
    ]);
  }

  private rehearsalBy(outcome: Outcome): Rehearsal {
    const { fromMs, recoveredMs, nowMs, scene } = this;
    const { series, clients, rate, saferThan } = this.asked;
    const { toMs = nowMs, ...ending } = this.ended ?? {};
    const { steps } = scene.log;
    const writing = new Set(series.facts?.statements.flatMap(({ script, writes }) => (writes ? script : [])));
    const harm = harmOf({
      steps,
      holds: outcome.clients.flatMap(({ holds = [] }) => holds),
      scripts: scene.spec.workload.scripts.map(({ name }, at) => ({
        name,
        writes: writing.has(at),
        before: this.usual[at],
      })),
      errorMessages: Object.fromEntries(outcome.clients.flatMap(({ errorMessages }) => Object.entries(errorMessages))),
      fromMs,
      recoveredMs,
      seenMs: nowMs,
    });
    const tables = unique(steps.flatMap(({ locks = [] }) => locks.map(({ table }) => table)));
    return {
      ...{ series: series.id, clients, rate, saferThan, fromMs, ms: toMs - fromMs },
      phase: this.ended ? 'recovering' : 'changing',
      ...ending,
      ...harm,
      ...this.peaks,
      recoveryMs: recoveredMs < Infinity ? recoveredMs - toMs : undefined,
      moved: [],
      rows: tables.flatMap((table) => (scene.stage.rowsIn(table) ? { table, count: scene.stage.rowsIn(table)! } : [])),
    };
  }
}

export function conductor(asked: Asked): Companion {
  let conducting: Conductor | undefined;
  return {
    async run(window) {
      const { spec, signal, startMs } = window;
      if (spec.endpoint.isolation?.schemas)
        throw new Error(
          'A rehearsal needs a scratch database, and on this server the workload has only a scratch schema, beside your real tables. Use the local server, or a role that may create databases and SQL that names no schema of yours.',
        );
      const log = new StepLog(() => clockMs() - startMs);
      await using stage = await STAGES[spec.series.database](spec, log, signal);
      await using session = await Session.open(spec, signal);
      await using reader = asked.behindMs === undefined ? undefined : await Session.open(spec, signal);
      conducting = new Conductor(window, asked, { spec, stage, log, session, signal });
      await conducting.run(reader);
    },
    fieldsBy: (outcome) => ({ rehearsal: conducting?.soFar(outcome) }),
  };
}
