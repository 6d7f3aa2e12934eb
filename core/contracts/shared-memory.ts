/** Near 850 threads Electron runs out of heap, and each costs about 10 MB. */
export const MAX_THREADS = 256;

// Indexes into one Int32Array. Words that different threads write are a cache line apart.
const LINE = 16;

export const STOP = 0;
/** Tells the HTTP server that the load has ended. */
export const CLOSING = 1;
const END = 2;
export const OPS_CLAIMED = LINE;
export const QUEUE_DEPTH = 2 * LINE;
const NEXT_DUE = 3 * LINE;
export const LOCK = 4 * LINE;
export const LOCK_TICKETS = 8192;
export const LOCK_TICKET_THREADS = 5 * LINE;
const THREADS = LOCK_TICKET_THREADS + LOCK_TICKETS;

// Offsets within a thread's line.
export const WAKE_UPS = 0;
export const ASLEEP = 1;
export const READERS_WAITING = 2;
/** Odd while the thread is inside a SQLite call, and different for every call. */
export const PULSE = 3;
const OPS_DONE = 4;

export const lineOf = (thread: number): number => THREADS + thread * LINE;
export const opsDoneIndex = (thread: number): number => (lineOf(thread) + OPS_DONE) / 2;
/** When the next operation of a fixed rate is due, in nanoseconds from the start. */
export const nextDueCell = (control: SharedArrayBuffer): BigInt64Array => new BigInt64Array(control, NEXT_DUE * 4, 1);
/** When an open window ends, on the shared clock. It is 0 until that is known. */
export const endCell = (control: SharedArrayBuffer): Float64Array => new Float64Array(control, END * 4, 1);

export function createControl(): SharedArrayBuffer {
  // The two extra threads own the shared writer and the HTTP socket.
  return new SharedArrayBuffer(lineOf(MAX_THREADS + 2) * 4);
}

/** Tells a thread to look at shared memory again, waking it only if it sleeps. */
export function wakeThread(words: Int32Array, thread: number): void {
  const line = lineOf(thread);
  Atomics.add(words, line + WAKE_UPS, 1);
  // Only the sleeper clears this. It may already have seen this wake-up and be about to wait for the next.
  if (Atomics.load(words, line + ASLEEP) === 1) Atomics.notify(words, line + WAKE_UPS);
}

export const PIPE_BYTES = 256 * 1024;
export const PIPE_HEADER_BYTES = 2 * LINE * 4;
export const createPipe = (): SharedArrayBuffer => new SharedArrayBuffer(PIPE_HEADER_BYTES + PIPE_BYTES);
