import { Random } from '../../core/script/random.ts';
import { Client, type Beginning } from './client.ts';
import type { Session } from './session.ts';

/** Timing costs over 1 % of an operation shorter than this. */
const FAST_OPERATION_MS = 0.04;
/** The untimed stretch is kept this short, so that its ordinary spread cannot pass for a stall. */
const UNTIMED_STRETCH_MS = 0.2;
const MEAN_UNTIMED = 63;
const MOST_UNTIMED = 4 * MEAN_UNTIMED;
const SMOOTHING = 1 / 64;
const STALL_MS = 0.25;
/** Two stalls in one stretch would pass for one, so while they come this close together everything is timed. */
const CLOSE_STALLS_OPS = 300;
const WARY_OPS = 1000;

/**
 * A client alone on its thread, whose operations may be so short that timing each would slow them. It then runs a
 * random number untimed, and times the next, which stands for them all. The number is drawn before any of them
 * runs, so the choice cannot depend on how long they take. A stall among the untimed is recorded from their total.
 */
export class SamplingClient extends Client<Session> {
  private readonly random = new Random(Date.now());
  private typicalMs = 4 * FAST_OPERATION_MS;
  private untimed = 0;
  private untimedMs = 0;
  private stalledAtOp = -Infinity;
  private waryUntilOp = 0;

  protected override begin(): Beginning {
    const { scheduler, meter } = this.context;
    if (
      this.typicalMs < FAST_OPERATION_MS &&
      this.finishedOps >= this.waryUntilOp &&
      scheduler.nowMs < meter.window.endMs
    )
      this.runUntimed();
    return super.begin();
  }

  protected override complete(): void {
    const { scheduler, meter } = this.context;
    const { untimed, executor } = this;
    const failed = executor.failure !== undefined;
    if (untimed > 0 && meter.covers(scheduler.nowMs)) {
      meter.lastMs = scheduler.nowMs;
      meter.untimedOps += untimed;
      // With no timed operation to stand for them, their own typical time does.
      if (failed) meter.count(scheduler.nowMs, untimed);
      if (failed) meter.time(0, this.typicalMs, 0, untimed);
    }
    this.record(0, this.startedMs, executor.waitedMs, failed ? 1 : untimed + 1);
    const timedMs = scheduler.nowMs - this.startedMs;
    if (untimed > 0 && meter.covers(scheduler.nowMs)) {
      // The timed operation also paid for the clock, and those it stands for did not.
      const recordedMs = failed || this.isStall(timedMs, untimed) ? this.typicalMs : timedMs;
      meter.correct(untimed, recordedMs, this.untimedMs);
    }
    if (timedMs > STALL_MS) this.noteStall();
    const ms = Math.min(timedMs, 4 * FAST_OPERATION_MS);
    this.typicalMs = failed ? 4 * FAST_OPERATION_MS : this.typicalMs + (ms - this.typicalMs) * SMOOTHING;
    this.startedMs = scheduler.nowMs;
    this.untimed = 0;
    executor.weight = 1;
  }

  /** Whether it would stand out in a stretch of this length. Timed operations use the same line, or some would count twice or never. */
  private isStall(ms: number, untimed: number): boolean {
    return ms > STALL_MS + untimed * this.typicalMs;
  }

  private noteStall(): void {
    const { finishedOps } = this;
    // The count stands still through the warm-up, where all stalls would seem close.
    if (finishedOps === 0) return;
    if (finishedOps - this.stalledAtOp < CLOSE_STALLS_OPS) this.waryUntilOp = finishedOps + WARY_OPS;
    this.stalledAtOp = finishedOps;
  }

  private runUntimed(): void {
    const { executor } = this;
    const { scheduler, meter } = this.context;
    const planned = Math.min(
      MOST_UNTIMED,
      Math.floor(this.random.exponential() * Math.min(MEAN_UNTIMED, UNTIMED_STRETCH_MS / this.typicalMs)),
    );
    this.untimed = executor.repeatUntimed(planned);
    const nowMs = scheduler.tick();
    if (executor.failure && meter.covers(nowMs)) meter.fail(0, executor.failure);
    // Counted now, so the stall below must not be taken for the same failure.
    executor.failure = undefined;
    this.untimedMs = nowMs - this.startedMs;
    const longestMs = this.untimedMs - (this.untimed - 1) * this.typicalMs;
    if (this.untimed > 0 && this.isStall(longestMs, this.untimed) && meter.covers(nowMs)) {
      // The stall counts once here. A stall in a timed operation is given its own weight in `record`.
      super.record(0, nowMs - longestMs, 0, 1);
      this.untimed--;
      this.untimedMs -= longestMs;
      this.noteStall();
    }
    executor.weight = this.untimed + 1;
    this.startedMs = nowMs;
  }

  protected override record(script: number, startedMs: number, waitedMs: number, weight: number): void {
    const { nowMs } = this.context.scheduler;
    const stalled = weight > 1 && this.isStall(nowMs - startedMs, weight - 1);
    // Stalls are all seen, timed or not, so one must not also stand for its untimed neighbours.
    super.record(script, startedMs, waitedMs, stalled ? 1 : weight);
    if (stalled && nowMs < this.context.meter.window.endMs) super.record(script, nowMs - this.typicalMs, 0, weight - 1);
  }
}
