import { hasUnsentWrites, type LeanSocket } from './lean-socket.ts';
import { systemCalls, type SystemCalls } from './system-calls.ts';

const READABLE = 1;
/** Each poll goes through every socket, so beyond this the event loop's epoll is cheaper. */
const MOST_SOCKETS = 64;
/** Longer than the kernel's tick. For a shorter wait it reprograms the clock, which cost 4 % on a virtual machine. */
const POLL_MS = 20;

/**
 * Reads the replies that come quickly, without the event loop. That still watches the same sockets, and is left
 * whatever is slow or unusual: a long wait, a large request, an error or a close.
 *
 * Every client whose reply has come gets a turn. pgbench stays with one whose reply is there at once, which is faster
 * on shared cores, and starves the others.
 */
export class SocketPoller {
  private readonly calls: SystemCalls;
  private readonly sockets: readonly LeanSocket[];
  private readonly entries: Int32Array;

  static of(sockets: readonly LeanSocket[]): SocketPoller | undefined {
    const isWorthIt = sockets.length > 0 && sockets.length <= MOST_SOCKETS && sockets.every(({ isPlain }) => isPlain);
    const calls = isWorthIt ? systemCalls() : undefined;
    return calls && new SocketPoller(calls, sockets);
  }

  private constructor(calls: SystemCalls, sockets: readonly LeanSocket[]) {
    this.calls = calls;
    this.sockets = sockets;
    this.entries = Int32Array.from(sockets.flatMap((socket) => [socket.useCalls(calls), READABLE]));
  }

  /** Waits for `mostMs` at most. Returns false if the event loop must take over. */
  readReplies(mostMs: number): boolean {
    const { sockets, entries, calls } = this;
    const isBrief = mostMs < POLL_MS && !hasUnsentWrites();
    let ready = isBrief
      ? calls.pollBriefly(entries, sockets.length, mostMs)
      : calls.poll(entries, sockets.length, hasUnsentWrites() ? 0 : POLL_MS);
    if (ready <= 0) return ready === 0 && isBrief;
    let isWell = true;
    for (let index = 0; ready > 0; index++) {
      if (entries[2 * index + 1] === READABLE) continue;
      ready--;
      if (!sockets[index]!.readNow()) isWell = false;
    }
    return isWell;
  }
}
