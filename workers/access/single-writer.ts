import type { Statement } from '../../core/script/statement.ts';
import { Real, toDouble, type Value } from '../../core/script/value.ts';
import { FAREWELL, REPLY, REQUEST, type Channel } from '../runtime/channel.ts';
import type { Caller, Connection, Failure, ResultSet } from '../drivers/connection.ts';
import { PlainCaller } from '../drivers/query.ts';
import { Fifo } from '../runtime/fifo.ts';
import type { RunnableProgram } from '../clients/program.ts';
import type { Scheduler, Task } from '../runtime/scheduler.ts';
import { Activity, AWAITING_WRITER, IDLE, RUNNING } from '../runtime/activity.ts';

function flatten(results: readonly ResultSet[]): Value[] {
  return results.flatMap(({ columns, rows }) => [columns.length, rows.length, ...columns, ...rows.flat()]);
}

function unflatten(values: Value[]): ResultSet[] {
  const results = [];
  while (values.length > 0) {
    const [width, height] = values.splice(0, 2) as [number, number];
    results.push({
      columns: values.splice(0, width) as string[],
      rows: Array.from({ length: height }, () => values.splice(0, width)),
    });
  }
  return results;
}

/** One client's stand-in for the connection that another thread owns. */
export class RemoteWriter implements Connection {
  inTransaction = false;
  private readonly channel: Channel;
  private readonly scheduler: Scheduler;
  private readonly client: number;
  private caller!: Caller;
  private sentMs = 0;

  constructor(channel: Channel, scheduler: Scheduler, client: number) {
    this.channel = channel;
    this.scheduler = scheduler;
    this.client = client;
  }

  execute(statement: Statement, values: readonly Value[], caller: Caller): boolean {
    this.caller = caller;
    this.sentMs = this.scheduler.nowMs;
    caller.activity.mark(AWAITING_WRITER);
    this.channel.send(REQUEST, this.client, statement.index, values, statement.slots.length);
    return false;
  }

  receive(inTransaction: boolean, values: Value[]): void {
    const { caller } = this;
    const [serviceMs, code, message, kind] = values;
    this.inTransaction = inTransaction;
    // The queue and the hand-off both count as waiting.
    caller.waitedMs += this.scheduler.tick() - this.sentMs - toDouble(serviceMs!);
    if (code) caller.statementFailure = { code, message, kind } as Failure;
    else caller.results = unflatten(values.slice(2));
    caller.resume();
  }

  close(): void {}
}

interface Write {
  channel: Channel;
  client: number;
  statement: Statement;
  values: Value[];
}

/** Runs every client's writes on one connection, in the order they came. A transaction keeps it to the end. */
export class SingleWriter implements Task {
  private readonly scheduler: Scheduler;
  private readonly connection: Connection;
  private readonly waiting = new Fifo<Write>();
  private readonly caller = new PlainCaller(() => this.scheduler.wake(this), new Activity());
  private current: Write | undefined;
  private startedMs = 0;
  private holder: Write | undefined;
  private holdersNext: Write | undefined;
  private isIdle = true;

  constructor(scheduler: Scheduler, program: RunnableProgram, connection: Connection, channels: readonly Channel[]) {
    this.scheduler = scheduler;
    this.connection = connection;
    for (const channel of channels) {
      channel.receiver = (kind, client, index, values) => {
        if (kind === FAREWELL) return;
        const write = { channel, client, statement: program.statements[index]!, values };
        if (this.holder?.channel === channel && this.holder.client === client) this.holdersNext = write;
        else this.waiting.push(write);
        if (!this.isIdle) return;
        this.isIdle = false;
        scheduler.wake(this);
      };
    }
  }

  run(): void {
    if (this.current) this.reply(this.current);
    this.current = this.holder ? this.holdersNext : this.waiting.shift();
    this.holdersNext = undefined;
    this.isIdle = !this.current;
    this.caller.activity.mark(this.isIdle ? IDLE : RUNNING);
    if (!this.current) return;
    this.caller.activity.markStatement(this.current.statement.index);
    this.caller.statementFailure = undefined;
    this.startedMs = this.scheduler.tick();
    if (this.connection.execute(this.current.statement, this.current.values, this.caller)) this.scheduler.wake(this);
  }

  private reply(write: Write): void {
    const { statementFailure: failure, results } = this.caller;
    const { inTransaction } = this.connection;
    this.holder = inTransaction ? write : undefined;
    const outcome = failure
      ? [failure.code, failure.message, failure.kind]
      : [null, ...(write.statement.keepsRows ? flatten(results) : [])];
    write.channel.send(REPLY, write.client, Number(inTransaction), [
      new Real(this.scheduler.tick() - this.startedMs),
      ...outcome,
    ]);
  }
}
