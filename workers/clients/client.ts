// A client runs one operation after another, flat out or when each is due, and counts what ends inside the window.
// It is a state machine, so that an operation costs no promise or closure.
import type { Scope } from '../../core/script/scope.ts';
import { ABANDONED, type Failure } from '../drivers/connection.ts';
import type { Meter } from '../runtime/meter.ts';
import type { Mix } from './mix.ts';
import type { Pacer } from './pacer.ts';
import type { Scheduler, Task } from '../runtime/scheduler.ts';
import { IDLE, type Activity } from '../runtime/activity.ts';

/** Carries out operations for one client: by running a script, or by sending an HTTP request. */
export interface Executor {
  readonly scope: Scope;
  readonly activity: Activity;
  /** Woken when an operation that had to wait can go on. */
  task: Task;
  meter: Meter;
  failure: Failure | undefined;
  /** The part of this operation spent waiting for a turn, a lock or a connection. */
  waitedMs: number;
  /** Its write was only queued, and counts when the queue commits it. */
  readonly deferred: boolean;
  start(script: number): void;
  /** Returns true once the operation is over, with the scheduler's clock fresh. */
  advance(): boolean;
}

/** What the clients of one thread share for one window. */
export interface ClientContext {
  scheduler: Scheduler;
  meter: Meter;
  pacer: Pacer;
  mix: Mix;
  working: number;
}

const STATEMENT_TIMEOUT = '57014';

export const STARTED = 0;
export const WAITING = 1;
export const OVER = 2;
export type Beginning = typeof STARTED | typeof WAITING | typeof OVER;

/** One simulated caller: starts operations, flat out or when they are due, and records how each went. */
export class Client<P extends Executor = Executor> implements Task {
  finishedOps = 0;
  protected readonly context: ClientContext;
  protected readonly executor: P;
  protected script = 0;
  /** When the previous operation ended or this one fell due, so that latency includes any wait for the thread. */
  protected startedMs = 0;
  private underWay = false;
  private hasDueTime = false;

  constructor(context: ClientContext, executor: P) {
    this.context = context;
    this.executor = executor;
    this.startedMs = context.meter.window.warmupStartMs;
    executor.task = this;
    executor.meter = context.meter;
  }

  run(): void {
    const { scheduler } = this.context;
    do {
      if (!this.underWay) {
        const beginning = this.begin();
        if (beginning === OVER) this.context.working--;
        if (beginning !== STARTED) return this.executor.activity.mark(IDLE);
      }
      this.underWay = !this.executor.advance();
      if (this.underWay) return;
      this.complete();
    } while (scheduler.mayContinue(this.holdsLock()));
    scheduler.wake(this);
  }

  protected holdsLock(): boolean {
    return false;
  }

  protected begin(): Beginning {
    const { scheduler, pacer, meter } = this.context;
    if (!this.hasDueTime) {
      if (!pacer.claim(scheduler.nowMs)) return OVER;
      if (meter.window.rate !== undefined) {
        this.startedMs = pacer.takeDueMs(scheduler.nowMs);
        if (this.startedMs >= meter.window.endMs) return OVER;
        this.hasDueTime = this.startedMs > scheduler.nowMs;
        if (this.hasDueTime) {
          scheduler.at(this.startedMs, this);
          return WAITING;
        }
      }
    }
    this.hasDueTime = false;
    this.script = this.context.mix.pick(this.executor.scope);
    this.startScript();
    this.executor.waitedMs = scheduler.nowMs - this.startedMs;
    return STARTED;
  }

  protected startScript(): void {
    this.executor.start(this.script);
  }

  protected complete(): void {
    this.record(this.script, this.startedMs, this.executor.waitedMs, 1);
    this.startedMs = this.context.scheduler.nowMs;
  }

  /** An operation belongs to the window in which it ends. */
  protected record(script: number, startedMs: number, waitedMs: number, weight: number): void {
    const { meter, scheduler } = this.context;
    const { nowMs } = scheduler;
    if (!this.executor.failure) meter.allOps += weight;
    const wasDueInWarmup = meter.window.rate !== undefined && startedMs < meter.window.startMs;
    if (meter.holds !== undefined && !wasDueInWarmup) {
      const { startMs } = meter.window;
      const { failure } = this.executor;
      meter.holds.see(
        script,
        failure === ABANDONED ? undefined : failure?.code,
        startedMs - startMs,
        waitedMs,
        nowMs - startMs,
      );
    }
    if (!meter.covers(nowMs)) {
      if (nowMs < meter.window.endMs) return;
      const { failure } = this.executor;
      // The timeout is usually longer than the window, so this is the only place where a statement that hangs is seen.
      const hung =
        failure && (failure.code === STATEMENT_TIMEOUT || (this.finishedOps === 0 && failure.code === 'SQLITE_BUSY'));
      if (hung) meter.fail(script, failure);
      else meter.unfinished++;
      if (!wasDueInWarmup) meter.cutOff.record(nowMs - startedMs, 1);
      return;
    }
    meter.lastMs = nowMs;
    this.finishedOps += weight;
    if (this.executor.failure) return meter.fail(script, this.executor.failure);
    if (!this.executor.deferred) meter.count(nowMs, weight);
    if (!wasDueInWarmup) meter.time(script, nowMs - startedMs, waitedMs, weight);
  }
}
