// Linux's own calls for sockets. Node's event loop costs a tenth of a round trip to a local server.
import { createRequire } from 'node:module';

export interface SystemCalls {
  /** `entries` holds a descriptor, then the events wanted and the events found as 16 bits each, for each socket. */
  poll(entries: Int32Array, count: number, timeoutMs: number): number;
  /** The same, for under a second, to the microsecond. */
  pollBriefly(entries: Int32Array, count: number, timeoutMs: number): number;
  read(descriptor: number, into: Buffer, length: number): number;
  write(descriptor: number, bytes: Buffer, length: number): number;
  endWriting(descriptor: number): void;
  createEpoll(flags: number): number;
  controlEpoll(epoll: number, operation: number, descriptor: number, event: Int32Array): number;
  awaitEpoll(epoll: number, events: Int32Array, most: number, timeoutMs: number): number;
  createEvent(count: number, flags: number): number;
  /** Why this thread's last call failed. */
  errno(): number;
}

const SHUT_WR = 1;
const PR_SET_TIMERSLACK = 29;
/** By default Linux may end a thread's wait 50 µs late. */
const TIMER_SLACK_NS = 1000;

function load(): SystemCalls | undefined {
  const require = createRequire(import.meta.url);
  try {
    // A machine of another architecture is sent a copy of Kilohertz without koffi's binary.
    require.resolve(`@koromix/koffi-linux-${process.arch}`);
  } catch {
    return undefined;
  }
  const koffi = require('koffi') as typeof import('koffi');
  const library = koffi.load(null);
  const [recv, send] = ['recv', 'send'].map((name) => library.func(name, 'int', ['int', 'void *', 'size_t', 'int']));
  const shutdown = library.func('shutdown', 'int', ['int', 'int']);
  const ppoll = library.func('ppoll', 'int', ['void *', 'unsigned long', 'void *', 'void *']);
  // Seconds, then nanoseconds, as 64 bits each.
  const timeout = new Int32Array(4);
  library.func('prctl', 'int', ['int', 'unsigned long'])(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
  return {
    poll: library.func('poll', 'int', ['void *', 'unsigned long', 'int']),
    pollBriefly: (entries, count, timeoutMs) => {
      timeout[2] = timeoutMs * 1e6;
      return ppoll(entries, count, timeout, null) as number;
    },
    read: (descriptor, into, length) => recv!(descriptor, into, length, 0) as number,
    write: (descriptor, bytes, length) => send!(descriptor, bytes, length, 0) as number,
    endWriting: (descriptor) => void shutdown(descriptor, SHUT_WR),
    createEpoll: library.func('epoll_create1', 'int', ['int']),
    controlEpoll: library.func('epoll_ctl', 'int', ['int', 'int', 'int', 'void *']),
    awaitEpoll: library.func('epoll_wait', 'int', ['int', 'void *', 'int', 'int']),
    createEvent: library.func('eventfd', 'int', ['unsigned int', 'int']),
    errno: () => koffi.errno(),
  };
}

let loaded: { calls: SystemCalls | undefined } | undefined;

/** Undefined where there is only the event loop. */
export const systemCalls = (): SystemCalls | undefined =>
  (loaded ??= { calls: process.platform === 'linux' ? load() : undefined }).calls;
