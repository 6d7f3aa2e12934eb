// Linux names a system call only while it sleeps, and on a fast disk half of a flush is spent on a core or waiting for
// one. But a commit flushes straight after its last write. So a running thread is asked to say, when its call ends,
// how much it has written. If that is no more than when it was seen, it was already in the flush.
import { ANSWERED_BYTES, ANSWERED_CALL, ASKED_CALL } from '../../../core/contracts/activity.ts';
import type { WatchedThread } from '../../../workers/messages.ts';
import { bytesOf } from './linux.ts';

export class FlushQuestion {
  private readonly thread: WatchedThread;
  private asked: { call: number; bytes: number; clients: number; statement: number } | undefined;

  constructor(thread: WatchedThread) {
    this.thread = thread;
  }

  /** `clients` were counted as computing, in this call of this statement. */
  ask(call: number, clients: number, statement: number): void {
    const { asked, thread } = this;
    const written = bytesOf(thread.procPath!)?.writtenBytes;
    if (written === undefined) return;
    thread.activities[ASKED_CALL] = call;
    const bytes = written | 0;
    const earlier = asked?.call === call && asked.bytes === bytes ? asked.clients : 0;
    this.asked = { call, bytes, clients: clients + earlier, statement };
  }

  /** Those that turn out to have been flushing. Each is given once. */
  takeAnswer(): { clients: number; statement: number } | undefined {
    const { asked } = this;
    const { activities } = this.thread;
    if (asked?.call !== Atomics.load(activities, ANSWERED_CALL)) return undefined;
    this.asked = undefined;
    return activities[ANSWERED_BYTES] === asked.bytes ? asked : undefined;
  }

  withdraw(): void {
    this.asked = undefined;
  }
}
