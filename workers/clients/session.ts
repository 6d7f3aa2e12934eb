import type { Scope } from '../../core/script/scope.ts';
import type { Statement } from '../../core/script/statement.ts';
import { BRANCH, END_PIPELINE, PIPED, SET, SQL, type Step } from '../../core/script/steps.ts';
import { isTrue, toDouble, type Value } from '../../core/script/value.ts';
import type { Executor } from './client.ts';
import {
  ABANDONED,
  type Call,
  type Caller,
  type Connection,
  type Failure,
  type Reader,
  type ResultSet,
} from '../drivers/connection.ts';
import type { Meter } from '../runtime/meter.ts';
import type { RunnableProgram } from './program.ts';
import type { Scheduler, Task } from '../runtime/scheduler.ts';
import { capture, evaluate, gather, scriptFault } from './variables.ts';
import { effectsOf } from './pipeline.ts';
import { Activity, ASLEEP, AWAITING_TURN, RUNNING } from '../runtime/activity.ts';

/** How a thread's clients reach the database. A hold lasts for one statement, or from BEGIN to its end. */
export interface Access {
  /** A client always has its connection. */
  readonly isFree?: boolean;
  /** Sets `session.connection`. Returns false if the session must wait, and then resumes it when its turn comes. */
  acquire(session: Session, writes: boolean): boolean;
  release(session: Session): void;
}

const READY = 0;
const ACQUIRING = 1;
const EXECUTING = 2;
const SLEEPING = 3;
const NO_STEPS: Step[] = [];

const isPlainStep = ({ kind, statement }: Step): boolean =>
  kind === SET ||
  (kind === SQL && !statement!.needsWriter && !statement!.control && !statement!.capture && !statement!.pasted);

/** What the sessions of one thread share. */
export interface SessionContext {
  scheduler: Scheduler;
  program: RunnableProgram;
  access: Access;
  /** How often a failed operation may be tried again. */
  retries: number;
  batches: boolean;
  defersWrites: boolean;
}

/** Runs one client's scripts step by step, as a state machine: no promise or closure is made per operation. */
export class Session implements Executor, Caller {
  task!: Task;
  meter!: Meter;
  readonly activity = new Activity();
  readonly program: RunnableProgram;
  readonly scope: Scope;
  /** The client's own connection, unless it borrows from a pool. */
  readonly ownConnection: Connection | undefined;
  /** Set by the access while this session may use it. */
  connection: Connection | undefined;
  failure: Failure | undefined;
  statementFailure: Failure | undefined;
  results: ResultSet[] = [];
  /** When set, collects the results of every statement, for an HTTP reply. */
  transcript: ResultSet[] | undefined;
  waitedMs = 0;
  wrote = false;
  /** How many operations the timing of this one stands for; 0 when it is not timed. */
  weight = 1;
  private readonly context: SessionContext;
  private readonly scheduler: Scheduler;
  private readonly access: Access;
  private readonly isStraight: boolean;
  private readonly values: Value[] = [];
  private readonly randomAtStart = new Int32Array(4);

  private readers: (Reader | undefined)[] | undefined;
  private firstSteps = NO_STEPS;
  private steps = NO_STEPS;
  private next = 0;
  private stage = READY;
  private statement: Statement;
  /** The pipeline that is being built or sent. */
  private calls: Call[] | undefined;
  private issuedMs = 0;
  private tries = 0;
  private holding = false;
  private uncommittedWrites = 0;
  /** Steps have run since the clock was last read. */
  private clockIsStale = false;

  constructor(context: SessionContext, scope: Scope, ownConnection: Connection | undefined) {
    this.context = context;
    this.scheduler = context.scheduler;
    this.access = context.access;
    this.program = context.program;
    this.statement = context.program.rollback;
    this.scope = scope;
    this.ownConnection = ownConnection;
    this.isStraight = context.retries === 0 && (context.program.scripts[0]?.every(isPlainStep) ?? false);
  }

  get deferred(): boolean {
    return this.wrote && this.context.defersWrites;
  }

  get deadlineMs(): number {
    return this.holding && this.connection!.inTransaction ? Infinity : this.meter.window.endMs;
  }

  start(script: number): void {
    this.startSteps(this.program.scripts[script]!);
  }

  startSteps(steps: Step[]): void {
    this.activity.mark(RUNNING);
    this.firstSteps = this.steps = steps;
    this.next = this.tries = 0;
    this.failure = undefined;
    this.wrote = false;
    if (this.context.retries > 0) this.scope.random.saveTo(this.randomAtStart);
  }

  resume(): void {
    this.activity.mark(RUNNING);
    this.scheduler.wake(this.task);
  }

  advance(): boolean {
    if (this.stage !== READY && !this.afterWaiting()) return false;
    do {
      while (this.next < this.steps.length) {
        const step = this.steps[this.next++]!;
        if (!(step.kind === SQL ? this.issue(step.statement!) : this.compute(step))) return false;
      }
    } while (this.failure !== undefined && this.retry(this.failure));
    if (this.holding && !this.context.batches)
      throw scriptFault(this.statement, 'the script ends inside a transaction. Add COMMIT');
    if (this.clockIsStale && this.weight > 0) this.scheduler.tick();
    this.clockIsStale = false;
    return true;
  }

  /** Runs the first script up to `count` times without the clock, where nothing can wait. Returns how many succeeded. */
  repeatUntimed(count: number): number {
    this.weight = 0;
    this.failure = undefined;
    if (this.isStraight) return this.repeatStraight(count);
    for (let done = 0; done < count; done++) {
      this.start(0);
      this.advance();
      if (this.failure !== undefined) return done;
    }
    return count;
  }

  /** The same steps, locks and statements, less the state that waiting, transactions and retries need. */
  private repeatStraight(count: number): number {
    const { access, scope, values, program } = this;
    const steps = program.scripts[0]!;
    const readers = (this.readers ??= steps.map(
      ({ statement }) => statement && this.ownConnection?.readerOf?.(statement, this),
    ));
    const isDirect = access.isFree === true;
    if (isDirect) access.acquire(this, false);
    this.statementFailure = undefined;
    for (let done = 0; done < count; done++) {
      for (let next = 0; next < steps.length; next++) {
        const step = steps[next]!;
        const { statement } = step;
        if (statement === undefined) {
          scope.variables[step.slot] = evaluate(step, scope);
          continue;
        }
        if (!isDirect) access.acquire(this, false);
        if (!readers[next]?.(scope.variables)) {
          gather(statement, scope, values, program.slots);
          this.connection!.execute(statement, values, this);
        }
        if (this.statementFailure !== undefined) {
          this.statement = statement;
          this.settle();
          return done;
        }
        if (!isDirect) access.release(this);
      }
    }
    return count;
  }

  private compute(step: Step): boolean {
    if (step.kind === PIPED || step.kind === END_PIPELINE) return this.pipe(step);
    const value = evaluate(step, this.scope);
    this.clockIsStale = true;
    if (step.kind === SET) this.scope.variables[step.slot] = value;
    else if (step.kind === BRANCH) this.next += isTrue(value) ? 0 : step.skip;
    else {
      this.stage = SLEEPING;
      this.activity.mark(ASLEEP);
      this.activity.markStatement(-1);
      this.scheduler.at(Math.min(this.scheduler.tick() + toDouble(value), this.meter.window.endMs), this.task);
    }
    return this.stage === READY;
  }

  private issue(statement: Statement): boolean {
    this.statement = statement;
    if (statement.slots.length > 0) gather(statement, this.scope, this.values, this.program.slots);
    return this.acquire(statement.needsWriter);
  }

  private pipe({ kind, statement }: Step): boolean {
    const values: Value[] = [];
    if (statement) gather((this.statement = statement), this.scope, values, this.program.slots);
    (this.calls ??= []).push({ statement, values });
    return kind === PIPED || this.acquire(this.calls.some((call) => call.statement?.needsWriter));
  }

  private acquire(writes: boolean): boolean {
    this.issuedMs = this.scheduler.nowMs;
    this.activity.markStatement(this.statement.index);
    if (this.holding || this.access.acquire(this, writes)) return this.send();
    this.stage = ACQUIRING;
    this.activity.mark(AWAITING_TURN);
    return false;
  }

  private send(): boolean {
    this.holding = true;
    this.statementFailure = undefined;
    const { connection, calls } = this;
    if (!(calls ? connection!.pipeline!(calls, this) : connection!.execute(this.statement, this.values, this))) {
      this.stage = EXECUTING;
      return false;
    }
    if (this.weight > 0) this.scheduler.tick();
    this.settle();
    return true;
  }

  private afterWaiting(): boolean {
    const { stage } = this;
    this.stage = READY;
    this.activity.mark(RUNNING);
    if (stage === EXECUTING) {
      this.settle();
      return true;
    }
    const { nowMs } = this.scheduler;
    if (stage === ACQUIRING) this.waitedMs += nowMs - this.issuedMs;
    if (nowMs < this.meter.window.endMs) return stage === SLEEPING || this.send();
    // The window has closed, and finishing this operation would only delay the next sample.
    if (stage === ACQUIRING) this.access.release(this);
    this.fail(ABANDONED);
    return true;
  }

  private settle(): void {
    if (this.calls) return this.settlePipeline(this.calls);
    const { statement, meter } = this;
    let failure = this.statementFailure;
    this.clockIsStale = false;
    if (failure === undefined) {
      this.transcript?.push(...this.results);
      if (statement.writes) this.noteWrite();
      if (this.weight > 0 && meter.covers(this.scheduler.nowMs))
        meter.statements.record(statement.index, this.scheduler.nowMs - this.issuedMs, this.weight);
    } else if (failure.kind === 'fatal') {
      throw new Error(failure.message);
    }
    if (!this.connection!.inTransaction) this.letGo(failure === undefined && !statement.rollsBack);
    if (statement.capture !== undefined) failure ??= capture(statement, this.results, this.scope, this.program.slots);
    if (failure === undefined) return;
    if (meter.covers(this.scheduler.nowMs)) meter.statements.fail(statement.index);
    if (statement === this.program.rollback)
      throw new Error(`A transaction could not be rolled back: ${failure.message}`);
    this.fail(failure);
  }

  /** Each statement's time is the whole pipeline's, since that is when its answer came. */
  private settlePipeline(calls: readonly Call[]): void {
    const { meter, statementFailure: failure } = this;
    const { nowMs } = this.scheduler;
    this.calls = undefined;
    this.clockIsStale = false;
    if (failure?.kind === 'fatal') throw new Error(failure.message);
    for (const effect of effectsOf(calls)) {
      if (effect === 'write') this.noteWrite();
      else this.endTransaction(effect === 'commit');
    }
    if (meter.covers(nowMs)) {
      for (const { statement, hasSucceeded } of calls)
        if (statement && hasSucceeded && this.weight > 0)
          meter.statements.record(statement.index, nowMs - this.issuedMs, this.weight);
      const failed = calls.find(({ hasSucceeded }) => !hasSucceeded)?.statement;
      if (failed) meter.statements.fail(failed.index);
    }
    if (!this.connection!.inTransaction) this.letGo(false);
    if (failure) this.fail(failure);
    else this.transcript?.push(...this.results);
  }

  private noteWrite(): void {
    if (!this.wrote) this.uncommittedWrites++;
    this.wrote = true;
  }

  private endTransaction(committed: boolean): void {
    if (this.uncommittedWrites === 0) return;
    if (committed) this.meter.acknowledgedWrites += this.uncommittedWrites;
    else this.wrote = false;
    this.uncommittedWrites = 0;
  }

  private letGo(committed: boolean): void {
    this.endTransaction(committed);
    this.holding = false;
    this.access.release(this);
  }

  private fail(failure: Failure): void {
    this.failure = failure;
    this.calls = undefined;
    this.steps = this.holding ? this.program.rollbackSteps : NO_STEPS;
    this.next = 0;
  }

  /** A retry draws the same random numbers again, as in pgbench. */
  private retry(failure: Failure): boolean {
    const { nowMs } = this.scheduler;
    if (failure.kind !== 'retryable' || this.tries++ >= this.context.retries || nowMs >= this.meter.window.endMs)
      return false;
    if (this.meter.covers(nowMs)) this.meter.retries++;
    this.scope.random.restoreFrom(this.randomAtStart);
    this.steps = this.firstSteps;
    this.next = 0;
    this.failure = undefined;
    this.wrote = false;
    return true;
  }
}
