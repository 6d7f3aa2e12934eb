import type { Series } from '../../core/run/run.ts';
import type { Statement } from '../../core/script/statement.ts';
import type { Value } from '../../core/script/value.ts';
import { QUEUE_DEPTH } from '../../core/contracts/shared-memory.ts';
import { Timeline } from '../../core/run/timeline.ts';
import { FAREWELL, type Channel } from '../runtime/channel.ts';
import type { Call, Connection } from '../drivers/connection.ts';
import { PlainCaller } from '../drivers/query.ts';
import { Fifo } from '../runtime/fifo.ts';
import type { Meter } from '../runtime/meter.ts';
import type { RunnableProgram } from '../clients/program.ts';
import type { Scheduler, Task } from '../runtime/scheduler.ts';
import { Activity, IDLE, RUNNING } from '../runtime/activity.ts';

const MOST_BATCH_TRIES = 20;
const DEPTH_WATCH_MS = 10;
const NO_VALUES: Value[] = [];

interface Entry extends Call {
  statement: Statement;
  values: Value[];
  operations: number;
  queuedMs: number;
}

/** Writes one batch at a time, in one transaction, on its own connection. */
class Writer implements Task {
  private readonly queue: WriteQueue;
  private readonly connection: Connection;
  private readonly caller: PlainCaller;
  private batch: Entry[] = [];
  /** -1 is BEGIN, and the batch's length is COMMIT. */
  private position = 0;
  private tries = 0;

  constructor(queue: WriteQueue, connection: Connection) {
    this.queue = queue;
    this.connection = connection;
    this.caller = new PlainCaller(() => queue.scheduler.wake(this), new Activity());
  }

  write(batch: Entry[]): void {
    this.batch = batch;
    this.position = -1;
    this.tries = 0;
    this.queue.scheduler.wake(this);
  }

  run(): void {
    const { queue, caller, batch } = this;
    const { program, scheduler } = queue;
    const failure = caller.statementFailure;
    caller.statementFailure = undefined;
    if (failure) {
      if (failure.kind !== 'retryable' || ++this.tries >= MOST_BATCH_TRIES) {
        throw new Error(
          `A queued write failed after it had been acknowledged (${failure.code}: ${failure.message}). Write-behind needs writes that cannot fail.`,
        );
      }
      this.position = this.connection.inTransaction ? -2 : -1;
    }
    caller.activity.mark(this.position > batch.length ? IDLE : RUNNING);
    if (this.position > batch.length) return queue.committed(this, batch);
    if (this.position === -1 && queue.options.pipeline === 'on') return this.pipeline();
    const position = this.position++;
    const entry = position >= 0 && position < batch.length ? batch[position] : undefined;
    const statement =
      entry?.statement ?? (position === -2 ? program.rollback : position === -1 ? program.begin : program.commit);
    caller.activity.markStatement(statement.index);
    if (!this.connection.execute(statement, entry?.values ?? NO_VALUES, caller)) return;
    scheduler.tick();
    scheduler.wake(this);
  }

  private pipeline(): void {
    const { program, scheduler } = this.queue;
    const bare = (statement?: Statement): Call => ({ statement, values: NO_VALUES });
    const calls = [bare(program.begin), ...this.batch, bare(program.commit), bare()];
    this.position = calls.length;
    if (this.connection.pipeline!(calls, this.caller)) scheduler.wake(this);
  }
}

/** The write-behind queue for one window. Its depth is every write accepted and not yet committed. */
export class WriteQueue implements Task {
  readonly scheduler: Scheduler;
  readonly program: RunnableProgram;
  readonly depths: Timeline;
  private readonly meter: Meter;
  readonly options: NonNullable<Series['queue']>;
  private readonly channels: readonly Channel[];
  private readonly entries = new Fifo<Entry>();
  private readonly idle: Writer[];
  private notedMs = 0;
  /** The least that the depth has been since then, as only a commit lowers it. */
  private leastDepth = 0;

  constructor(
    scheduler: Scheduler,
    program: RunnableProgram,
    meter: Meter,
    options: NonNullable<Series['queue']>,
    connections: readonly Connection[],
    channels: readonly Channel[],
  ) {
    this.scheduler = scheduler;
    this.program = program;
    this.meter = meter;
    this.options = options;
    this.channels = channels;
    this.depths = new Timeline(meter.window.endMs - meter.window.startMs, Math.max);
    this.idle = connections.map((connection) => new Writer(this, connection));
    for (const channel of channels) {
      channel.receiver = (kind, operations, index, values) => {
        if (kind !== FAREWELL)
          this.entries.push({ statement: program.statements[index]!, values, operations, queuedMs: scheduler.nowMs });
        this.dispatch();
      };
    }
    scheduler.wake(this);
  }

  get isDrained(): boolean {
    return this.entries.size === 0 && this.idle.length === this.options.writers;
  }

  /** Keeps the flush interval, and the record of the depth. */
  run(): void {
    const { scheduler } = this;
    this.noteDepth();
    this.dispatch();
    const flushAtMs =
      this.idle.length > 0 ? (this.entries.peek()?.queuedMs ?? scheduler.nowMs) + this.options.flushMs : Infinity;
    scheduler.at(Math.min(flushAtMs, scheduler.nowMs + DEPTH_WATCH_MS), this);
  }

  committed(writer: Writer, batch: readonly Entry[]): void {
    const { meter, scheduler } = this;
    this.noteDepth();
    meter.lastMs = scheduler.nowMs;
    if (meter.covers(scheduler.nowMs))
      meter.count(
        scheduler.nowMs,
        batch.reduce((total, { operations }) => total + operations, 0),
      );
    this.leastDepth = Atomics.sub(scheduler.words, QUEUE_DEPTH, batch.length) - batch.length;
    // A different thread hears first each time, so that none is always last to the room.
    const first = Math.floor(Math.random() * this.channels.length);
    this.channels.forEach((_, offset) => scheduler.wakeThread((first + offset) % this.channels.length));
    this.idle.push(writer);
    this.dispatch();
  }

  private noteDepth(): void {
    const { meter, depths } = this;
    const { nowMs, words } = this.scheduler;
    const { startMs, endMs } = meter.window;
    // A slow commit blocks this thread for many steps, in which the queue was anything but empty.
    depths.recordThroughout(Math.max(0, this.notedMs - startMs), Math.min(nowMs, endMs) - startMs, this.leastDepth);
    this.notedMs = nowMs;
    this.leastDepth = Atomics.load(words, QUEUE_DEPTH);
    if (meter.covers(nowMs)) depths.record(nowMs - startMs, this.leastDepth);
  }

  private dispatch(): void {
    const { entries, options } = this;
    while (entries.size > 0 && this.idle.length > 0) {
      const isFull = entries.size >= Math.min(options.batchSize, options.capacity);
      const isDue = this.scheduler.nowMs >= entries.peek()!.queuedMs + options.flushMs;
      if (!isFull && !isDue && !this.channels.every(({ peerIsDone }) => peerIsDone)) return;
      this.idle.pop()!.write(Array.from({ length: Math.min(entries.size, options.batchSize) }, () => entries.shift()!));
    }
  }
}
