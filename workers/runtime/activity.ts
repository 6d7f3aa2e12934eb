import { readFileSync } from 'node:fs';
import {
  ANSWERED_BYTES,
  ANSWERED_CALL,
  ASKED_CALL,
  ACTIVITY_WORDS,
  activityOf,
  CALL_COUNT,
  CALLED,
  CLIENT_COUNT,
  IDLE,
  wordOf,
} from '../../core/contracts/activity.ts';

export { IDLE, RUNNING } from '../../core/contracts/activity.ts';
export const AWAITING_TURN = activityOf('turn');
export const AWAITING_WRITER = activityOf('writer');
export const AWAITING_ROOM = activityOf('queue');
export const BACKING_OFF = activityOf('busy');
export const DELAYED = activityOf('latency');
export const SENT = activityOf('sent');
export const ASLEEP = activityOf('sleep');
export const REQUESTING = activityOf('request');

/** This thread's. Plain stores will do, since a watcher that reads a stale word has only looked a moment earlier. */
export const activities = new Int32Array(new SharedArrayBuffer(ACTIVITY_WORDS * 4));

export function forgetClients(): void {
  activities[CLIENT_COUNT] = 0;
}

export function countCall(statement = -1): void {
  activities[CALL_COUNT]!++;
  activities[CALLED] = statement;
}

export const isCallAskedAbout = (): boolean => activities[ASKED_CALL] === activities[CALL_COUNT];

/** Only a watcher that could read this file would have asked. */
export function answerWatcher(): void {
  activities[ANSWERED_BYTES] = Number(/wchar: (\d+)/.exec(readFileSync('/proc/thread-self/io', 'utf8'))![1]);
  Atomics.store(activities, ANSWERED_CALL, activities[CALL_COUNT]!);
}

/** Where one client says what it is doing. */
export class Activity {
  private readonly word: number;

  constructor(word = wordOf(activities[CLIENT_COUNT]!++)) {
    this.word = word;
    this.mark(IDLE);
    this.markStatement(-1);
  }

  mark(activity: number): void {
    activities[this.word] = activity;
  }

  markStatement(index: number): void {
    activities[this.word + 1] = index;
  }
}

/** For callers outside any window. */
export const UNWATCHED = new Activity(ACTIVITY_WORDS - 2);
