import { Histogram } from '../../core/run/histogram.ts';
import { HoldLog } from '../../core/run/holds.ts';
import type { Timing } from '../../core/run/sample.ts';
import { opsDoneIndex } from '../../core/contracts/shared-memory.ts';
import { added, Timeline } from '../../core/run/timeline.ts';
import type { Failure } from '../drivers/connection.ts';
import type { Job, ThreadResult, Window } from '../messages.ts';
import { SPREAD_BUCKETS, spreadBucketOf } from '../../core/run/spread.ts';
import { StepRing } from '../../core/run/step-counts.ts';

const MOST_ERROR_CODES = 50;

/** Count, total, maximum and errors for each script or statement. */
class Timings {
  private readonly values: Float64Array;

  constructor(count: number) {
    this.values = new Float64Array(count * 4);
  }

  record(index: number, ms: number, weight: number): void {
    const { values } = this;
    values[index * 4]! += weight;
    values[index * 4 + 1]! += ms * weight;
    if (ms > values[index * 4 + 2]!) values[index * 4 + 2] = ms;
  }

  fail(index: number): void {
    this.values[index * 4 + 3]!++;
  }

  list(): Timing[] {
    return Array.from({ length: this.values.length / 4 }, (_, index) => {
      const [count, totalMs, maxMs, errors] = this.values.subarray(index * 4);
      return { count: count!, totalMs: totalMs!, maxMs: maxMs!, errors: errors! };
    });
  }
}

/** With how each statement's times are spread. */
class StatementTimings extends Timings {
  private readonly count: number;
  /** A bucket's counts lie together, so the pages of those that nothing falls in are never touched. */
  private readonly buckets: Float64Array;

  constructor(count: number) {
    super(count);
    this.count = count;
    this.buckets = new Float64Array(count * SPREAD_BUCKETS);
  }

  override record(index: number, ms: number, weight: number): void {
    super.record(index, ms, weight);
    this.buckets[spreadBucketOf(ms) * this.count + index]! += weight;
  }

  override list(): Timing[] {
    return super.list().map((timing, index) => {
      const spread: number[] = [];
      for (let bucket = spreadBucketOf(timing.maxMs), left = timing.count; left > 0 && bucket >= 0; bucket--) {
        const calls = this.buckets[bucket * this.count + index]!;
        if (calls > 0) spread.push(bucket, calls);
        left -= calls;
      }
      return timing.count > 0 ? { ...timing, spread } : timing;
    });
  }
}

/** One thread's counters for one window. Nothing here allocates per operation, and nothing is posted. */
export class Meter {
  readonly window: Window;
  readonly latency = new Histogram();
  readonly service: Histogram | undefined;
  readonly cutOff = new Histogram();
  readonly holds: HoldLog | undefined;
  readonly scripts: Timings;
  readonly statements: Timings;
  allOps = 0;
  untimedOps = 0;
  retries = 0;
  unfinished = 0;
  acknowledgedWrites = 0;
  uncertainWrites = 0;
  bytes = 0;
  lastMs = 0;
  lateMs: number | undefined;
  private readonly timeline: Timeline;
  private readonly opsDone: Float64Array;
  private readonly steps: StepRing | undefined;
  private readonly errors = new Map<string, { count: number; message: string; byScript: number[] }>();

  constructor(job: Omit<Job, 'assignment'>, window: Window, statements: number, clientsWait: boolean) {
    this.window = window;
    this.service = clientsWait ? new Histogram() : undefined;
    const isOpen = window.endMs === Infinity && window.ops === undefined && window.rate !== undefined;
    this.holds = isOpen ? new HoldLog() : undefined;
    this.scripts = new Timings(Math.max(1, job.spec.workload.scripts.length));
    this.statements = new StatementTimings(statements);
    this.timeline = new Timeline(window.endMs - window.startMs, added);
    this.opsDone = new Float64Array(job.control, opsDoneIndex(job.thread) * 8, 1);
    this.steps = window.stepMemory && new StepRing(window.stepMemory, window.startMs, window.stepMs!);
  }

  covers(ms: number): boolean {
    return ms >= this.window.startMs && ms < this.window.endMs;
  }

  /** Adds to kHz. */
  count(nowMs: number, ops: number): void {
    this.timeline.record(nowMs - this.window.startMs, ops);
    this.opsDone[0]! += ops;
    this.steps?.count(nowMs, ops);
  }

  time(script: number, latencyMs: number, waitedMs: number, weight: number): void {
    this.latency.record(latencyMs, weight);
    this.service?.record(latencyMs > waitedMs ? latencyMs - waitedMs : 0, weight);
    this.scripts.record(script, latencyMs, weight);
    this.steps?.latencyAt(this.lastMs).record(latencyMs, weight);
  }

  /** `count` operations were timed as `recordedMs` each, but their true total is known. */
  correct(count: number, recordedMs: number, trueTotalMs: number): void {
    this.latency.correct(count, recordedMs, trueTotalMs);
    this.service?.correct(count, recordedMs, trueTotalMs);
    this.steps?.latencyAt(this.lastMs).correct(count, recordedMs, trueTotalMs);
  }

  fail(script: number, { code, message }: Failure): void {
    const key = this.errors.has(code) || this.errors.size < MOST_ERROR_CODES ? code : 'OTHER';
    if (!this.errors.has(key)) this.errors.set(key, { count: 0, message: message.slice(0, 300), byScript: [] });
    const tally = this.errors.get(key)!;
    tally.count++;
    tally.byScript[script] = (tally.byScript[script] ?? 0) + 1;
    this.scripts.fail(script);
    this.steps?.fail(this.lastMs);
  }

  result(extra: Partial<ThreadResult> = {}): ThreadResult {
    const errors = [...this.errors];
    return {
      timeline: this.timeline.steps(),
      latency: this.latency.stored(),
      service: this.service?.stored(),
      allOps: this.allOps,
      untimedOps: this.untimedOps,
      errors: Object.fromEntries(errors.map(([code, { count }]) => [code, count])),
      errorMessages: Object.fromEntries(errors.map(([code, { message }]) => [code, message])),
      scriptErrors: this.scripts
        .list()
        .map((_, script) =>
          Object.fromEntries(
            errors.flatMap(([code, { byScript }]) => (byScript[script] ? [[code, byScript[script]]] : [])),
          ),
        ),
      retries: this.retries,
      unfinished: this.unfinished,
      cutOff: this.cutOff.stored(),
      holds: this.holds?.list(),
      opsByClient: [],
      scripts: this.scripts.list(),
      statements: this.statements.list(),
      withRows: [],
      rowCounts: [],
      lastMs: this.lastMs,
      lateMs: this.lateMs,
      acknowledgedWrites: this.acknowledgedWrites,
      uncertainWrites: this.uncertainWrites,
      sequenceEnd: 0,
      bytes: this.bytes,
      queue: undefined,
      ...extra,
    };
  }
}
