// What a thread's clients share: a scheduler, timers, counters, sockets and channels to other threads. It knows no
// database, and never loses a wake-up.
import { clockMs } from '../../core/base/clock.ts';
import { ASLEEP, WAKE_UPS, lineOf, wakeThread, STOP } from '../../core/contracts/shared-memory.ts';
import { Fifo } from './fifo.ts';
import type { SocketPoller } from './socket-poller.ts';
import { Timers } from './timers.ts';

export interface Task {
  run(): void;
}

// A thread that blocks still visits the event loop, where native objects are freed. One with sockets must poll them.
const BLOCKING_SLICE_MS = 50;
const SOCKET_SLICE_MS = 0.25;
// Node's timers are a millisecond coarse, which would show as latency. The last stretch is taken in short naps.
const COARSE_TIMER_MS = 2;
const NAP_MS = 0.03;
// Below this, replies seldom arrive together, and waiting for the rest of them costs more than it saves.
const FEWEST_SOCKETS_TO_GATHER = 6;
// A wait on sockets ends this long before a timer is due, since a core wakes slowly, and more so after a long rest.
const WAKING_MS = { short: 0.02, long: 0.15 };

/**
 * Runs one thread's clients in turn. A client never waits by blocking: it returns, and is woken by a socket, a
 * timer or another thread. The thread sleeps only when no client can move, and any of those wakes it.
 */
export class Scheduler {
  /** The latest reading of the clock. */
  nowMs = clockMs();
  /** Called once, before the thread sleeps or returns to the event loop. */
  beforeResting: (() => void) | undefined;
  readonly words: Int32Array;
  readonly thread: number;
  private readonly line: number;
  private readonly blocks: boolean;
  private readonly ready = new Fifo<Task>();
  private readonly timers = new Timers<Task>();
  private readonly listeners: Task[] = [];
  private wakeUpsSeen = -1;
  private sliceEndMs = 0;
  private pumping = false;
  private gathersReplies = false;
  private poller: SocketPoller | undefined;
  private isAwaitingWakeUp = false;
  private immediateSet = false;
  private coarseTimer: NodeJS.Timeout | undefined;
  private coarseTimerMs = Infinity;
  private session: { isDone: () => boolean; resolve: () => void; reject: (error: unknown) => void } | undefined;

  /** `blocks` is for a thread with no sockets, which may sleep outside the event loop. */
  constructor(control: SharedArrayBuffer, thread: number, blocks: boolean) {
    this.words = new Int32Array(control);
    this.thread = thread;
    this.line = lineOf(thread);
    this.blocks = blocks;
  }

  get isStopped(): boolean {
    return Atomics.load(this.words, STOP) === 1;
  }

  tick(): number {
    return (this.nowMs = clockMs());
  }

  /** Runs tasks until `isDone`, a task throws, or the engine says stop. */
  runUntil(isDone: () => boolean): Promise<void> {
    return new Promise<void>((resolve, reject) => {
      this.session = { isDone, resolve, reject };
      this.wakeUpsSeen = -1;
      this.pump();
    }).finally(() => {
      clearTimeout(this.coarseTimer);
      this.coarseTimerMs = Infinity;
      this.timers.clear();
      // Lets go of a pending waitAsync, which would hold this sample's memory for ever.
      Atomics.notify(this.words, this.line + WAKE_UPS);
    });
  }

  /**
   * With many sockets, every reply that has arrived is read before any request is sent. Each send may hand the core to
   * the server, and reading between sends would start from cold caches every time.
   * A `poller` is for a thread that no other wakes, except to stop it.
   */
  expectSockets(count: number, poller?: SocketPoller): void {
    this.poller = poller;
    this.gathersReplies = count >= FEWEST_SOCKETS_TO_GATHER;
  }

  wake(task: Task): void {
    this.ready.push(task);
    if (this.pumping) return;
    // This is inside the reading of a socket, which a poll would enter again.
    if (this.gathersReplies || this.poller) this.pumpSoon();
    else this.pump();
  }

  at(dueMs: number, task: Task): void {
    this.timers.add(dueMs, task);
    this.pump();
  }

  /** `task` runs whenever another thread wakes this one. */
  listen(task: Task): void {
    this.listeners.push(task);
  }

  wakeThread(thread: number): void {
    if (thread === this.thread) this.wakeUpsSeen = -1;
    else wakeThread(this.words, thread);
  }

  /** Whether the running task may go on without giving up its turn. One that holds a lock goes before its neighbours. */
  mayContinue(holdsLock: boolean): boolean {
    return (
      this.nowMs < this.sliceEndMs &&
      this.words[this.line + WAKE_UPS] === this.wakeUpsSeen &&
      (holdsLock || (this.ready.size === 0 && this.nowMs < this.timers.nextMs))
    );
  }

  private pump(): void {
    const { session } = this;
    if (this.pumping || !session) return;
    this.pumping = true;
    try {
      if (!this.runSlice(session.isDone)) return;
      this.session = undefined;
      session.resolve();
    } catch (error) {
      this.session = undefined;
      session.reject(error);
    } finally {
      this.pumping = false;
    }
  }

  /** Returns true when there is nothing more to do, ever. */
  private runSlice(isDone: () => boolean): boolean {
    this.sliceEndMs = this.tick() + (this.blocks ? BLOCKING_SLICE_MS : SOCKET_SLICE_MS);
    const pollsUntilMs = this.nowMs + BLOCKING_SLICE_MS;
    while (this.nowMs < this.sliceEndMs) {
      // A plain read is far cheaper, and a stale one is safe: no wait begins on a value that has changed.
      if (this.words[this.line + WAKE_UPS] !== this.wakeUpsSeen) {
        this.wakeUpsSeen = Atomics.load(this.words, this.line + WAKE_UPS);
        if (this.isStopped) throw new Error('Stopped.');
        for (const listener of this.listeners) listener.run();
      }
      while (this.timers.nextMs <= this.nowMs) this.ready.push(this.timers.takeNext());
      const task = this.ready.shift();
      if (task) task.run();
      else if (this.wakeUpsSeen === -1) continue;
      else if (this.beforeResting) this.prepareToRest();
      else if (isDone()) return true;
      else if (this.blocks) this.sleep(this.timers.nextMs - this.tick());
      else if (this.pollSockets()) this.sliceEndMs = Math.min(pollsUntilMs, this.nowMs + SOCKET_SLICE_MS);
      else return this.returnToEventLoop();
    }
    this.prepareToRest();
    this.pumpSoon();
    return false;
  }

  /** Returns whether the thread may stay out of the event loop. */
  private pollSockets(): boolean {
    if (!this.poller) return false;
    const dueMs = this.timers.nextMs;
    const freeMs = dueMs === Infinity ? dueMs : dueMs - this.tick();
    const wakingMs = freeMs > 2 * WAKING_MS.long ? WAKING_MS.long : WAKING_MS.short;
    const isWell = this.poller.readReplies(Math.max(0, freeMs - wakingMs));
    // Also after a wait in vain, or the event loop's timer would be set late by as much.
    this.tick();
    if (!isWell && this.ready.size > 0) this.pumpSoon();
    return isWell;
  }

  private prepareToRest(): void {
    this.beforeResting?.();
    this.beforeResting = undefined;
  }

  private sleep(ms: number): void {
    Atomics.store(this.words, this.line + ASLEEP, 1);
    if (ms > 0) Atomics.wait(this.words, this.line + WAKE_UPS, this.wakeUpsSeen, ms);
    if (!this.isAwaitingWakeUp) Atomics.store(this.words, this.line + ASLEEP, 0);
    this.tick();
  }

  private returnToEventLoop(): false {
    if (!this.isAwaitingWakeUp) {
      this.isAwaitingWakeUp = true;
      Atomics.store(this.words, this.line + ASLEEP, 1);
      void Promise.resolve(Atomics.waitAsync(this.words, this.line + WAKE_UPS, this.wakeUpsSeen).value).then(
        this.onWakeUp,
      );
    }
    const dueMs = this.timers.nextMs;
    if (dueMs - this.nowMs < COARSE_TIMER_MS) {
      this.pumpSoon();
    } else if (dueMs < this.coarseTimerMs) {
      clearTimeout(this.coarseTimer);
      this.coarseTimerMs = dueMs;
      this.coarseTimer = setTimeout(this.onCoarseTimer, Math.min(60_000, dueMs - this.nowMs - COARSE_TIMER_MS / 2));
    }
    return false;
  }

  private pumpSoon(): void {
    if (!this.immediateSet) setImmediate(this.onImmediate, this.nowMs);
    this.immediateSet = true;
  }

  private readonly onWakeUp = (): void => {
    this.isAwaitingWakeUp = false;
    Atomics.store(this.words, this.line + ASLEEP, 0);
    this.pump();
  };

  private readonly onCoarseTimer = (): void => {
    this.coarseTimerMs = Infinity;
    this.pump();
  };

  private readonly onImmediate = (setAtMs: number): void => {
    this.immediateSet = false;
    const nothingHappened = this.nowMs === setAtMs && this.ready.size === 0;
    if (this.session && !this.blocks && nothingHappened && this.timers.nextMs - this.tick() > NAP_MS)
      this.sleep(NAP_MS);
    this.pump();
  };
}
