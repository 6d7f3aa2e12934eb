import type { Statement } from '../../core/script/statement.ts';
import type { Value } from '../../core/script/value.ts';
import type { Scheduler, Task } from '../runtime/scheduler.ts';
import type { Call, Caller, Connection } from './connection.ts';
import { DELAYED } from '../runtime/activity.ts';

/** Adds a network's delay to each round trip by holding the request back. A proxy would also cost the machine CPU. */
export class DelayedConnection implements Connection, Task {
  readonly inner: Connection;
  private readonly scheduler: Scheduler;
  private readonly delayMs: number;
  private statement!: Statement;
  private values!: readonly Value[];
  private calls: readonly Call[] | undefined;
  private caller!: Caller;

  constructor(inner: Connection, scheduler: Scheduler, delayMs: number) {
    this.inner = inner;
    this.scheduler = scheduler;
    this.delayMs = delayMs;
  }

  get inTransaction(): boolean {
    return this.inner.inTransaction;
  }

  execute(statement: Statement, values: readonly Value[], caller: Caller): boolean {
    this.statement = statement;
    this.values = values;
    return this.hold(undefined, caller);
  }

  pipeline(calls: readonly Call[], caller: Caller): boolean {
    return this.hold(calls, caller);
  }

  run(): void {
    const { inner, calls, caller } = this;
    if (calls ? inner.pipeline!(calls, caller) : inner.execute(this.statement, this.values, caller)) caller.resume();
  }

  close(): void {
    this.inner.close();
  }

  private hold(calls: readonly Call[] | undefined, caller: Caller): false {
    this.calls = calls;
    this.caller = caller;
    caller.activity.mark(DELAYED);
    this.scheduler.at(this.scheduler.tick() + this.delayMs, this);
    return false;
  }
}

export const undelayed = (connection: Connection): Connection =>
  connection instanceof DelayedConnection ? connection.inner : connection;
