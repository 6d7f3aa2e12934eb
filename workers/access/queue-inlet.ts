import type { Statement } from '../../core/script/statement.ts';
import type { Value } from '../../core/script/value.ts';
import { QUEUE_DEPTH } from '../../core/contracts/shared-memory.ts';
import { REQUEST, type Channel } from '../runtime/channel.ts';
import type { Caller, Connection } from '../drivers/connection.ts';
import { Fifo } from '../runtime/fifo.ts';
import type { Scheduler, Task } from '../runtime/scheduler.ts';
import { AWAITING_ROOM } from '../runtime/activity.ts';

/** Where a thread's clients put writes into the write-behind queue. A full queue makes them wait, and drops nothing. */
export class QueueInlet implements Connection, Task {
  readonly inTransaction = false;
  private readonly channel: Channel;
  private readonly scheduler: Scheduler;
  private readonly capacity: number;
  private readonly waiting = new Fifo<{
    statement: Statement;
    values: readonly Value[];
    caller: Caller;
    sinceMs: number;
  }>();

  constructor(channel: Channel, scheduler: Scheduler, capacity: number) {
    this.channel = channel;
    this.scheduler = scheduler;
    this.capacity = capacity;
    scheduler.listen(this);
  }

  execute(statement: Statement, values: readonly Value[], caller: Caller): boolean {
    if (this.waiting.size === 0 && this.offer(statement, values, caller)) return true;
    caller.activity.mark(AWAITING_ROOM);
    this.waiting.push({ statement, values, caller, sinceMs: this.scheduler.nowMs });
    return false;
  }

  /** The thread was woken, as it is after each commit. */
  run(): void {
    for (
      let next;
      (next = this.waiting.peek()) && this.offer(next.statement, next.values, next.caller);
      this.waiting.shift()
    ) {
      next.caller.waitedMs += this.scheduler.tick() - next.sinceMs;
      next.caller.resume();
    }
  }

  close(): void {}

  private offer(statement: Statement, values: readonly Value[], caller: Caller): boolean {
    const { words } = this.scheduler;
    for (let depth = Atomics.load(words, QUEUE_DEPTH); depth < this.capacity;) {
      const seen = Atomics.compareExchange(words, QUEUE_DEPTH, depth, depth + 1);
      if (seen === depth) {
        if (statement.keepsRows) caller.results = [];
        // An operation is counted once, with its first write.
        this.channel.send(REQUEST, caller.wrote ? 0 : 1, statement.index, values, statement.slots.length);
        return true;
      }
      depth = seen;
    }
    return false;
  }
}
