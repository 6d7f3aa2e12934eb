import type { SystemCalls } from '../runtime/system-calls.ts';

export const [READABLE, WRITABLE] = [1, 4];
const [ADD, REMOVE, CHANGE] = [1, 2, 3];
export const CLOSE_ON_EXEC = 0o2000000;
/** Only x86 packs its `epoll_event`. */
const WORDS = process.arch === 'x64' ? { event: 3, data: 1 } : { event: 4, data: 2 };
const MOST_AT_ONCE = 64;

/** Linux's epoll, which tells descriptors apart by a number that each is given. */
export class Epoll {
  readonly descriptor: number;
  private readonly calls: SystemCalls;
  private readonly ready = new Int32Array(MOST_AT_ONCE * WORDS.event);
  private readonly watched = new Set<number>();

  constructor(calls: SystemCalls) {
    this.calls = calls;
    this.descriptor = calls.createEpoll(CLOSE_ON_EXEC);
  }

  /** With no `events` it is forgotten, since a hang-up would still be reported. */
  watch(descriptor: number, events: number, key: number): void {
    const event = new Int32Array(WORDS.event);
    [event[0], event[WORDS.data]] = [events, key];
    const wasWatched = this.watched.delete(descriptor);
    if (events !== 0) this.watched.add(descriptor);
    else if (!wasWatched) return;
    if (this.calls.controlEpoll(this.descriptor, events === 0 ? REMOVE : wasWatched ? CHANGE : ADD, descriptor, event))
      throw new Error(`epoll_ctl failed with error ${this.calls.errno()}`);
  }

  /** Returns how many are ready. */
  wait(timeoutMs: number): number {
    return this.calls.awaitEpoll(this.descriptor, this.ready, MOST_AT_ONCE, timeoutMs);
  }

  keyAt(index: number): number {
    return this.ready[index * WORDS.event + WORDS.data]!;
  }
}
