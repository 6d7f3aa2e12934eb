// What each of a thread's clients is doing, in an Int32Array that the thread writes and a watcher reads now and then.
import { MAX_CLIENTS } from '../base/typed-values.ts';
import { MAX_THREADS } from './shared-memory.ts';

/** Between operations. */
export const IDLE = 0;
/** On its thread, or waiting for it. That includes a call into SQLite. */
export const RUNNING = 1;
/** Every other activity is a wait, under this name. */
export const ACTIVITY_WAITS = [
  undefined,
  undefined,
  'turn',
  'writer',
  'queue',
  'busy',
  'latency',
  'sent',
  'sleep',
  'request',
] as const;

export const activityOf = (wait: NonNullable<(typeof ACTIVITY_WAITS)[number]>): number => ACTIVITY_WAITS.indexOf(wait);

export const CLIENT_COUNT = 0;
/** Into SQLite, or to a server. It wraps round. */
export const CALL_COUNT = 1;
/** The statement of the latest call. */
export const CALLED = 2;
/** The watcher names a call by its count. If that call commits a change, the thread answers with all that it has written. */
export const ASKED_CALL = 3;
export const ANSWERED_CALL = 4;
export const ANSWERED_BYTES = 5;
/** A client has two words: its activity, then its statement. */
export const wordOf = (client: number): number => 6 + 2 * client;
export const ACTIVITY_WORDS = wordOf(MAX_CLIENTS + 2 * MAX_THREADS);
