// Passes bytes between pairs of sockets with Linux's own calls, at half the cost of Node's streams. The sockets stay
// the proxy's, which closes a pair once it is told that the pair has ended.
import { constants } from 'node:os';
import { clockMs } from '../../core/base/clock.ts';
import type { Link } from '../../core/contracts/relay.ts';
import type { SystemCalls } from '../runtime/system-calls.ts';
import { LONGEST_READ_BYTES, type Copies } from './copies.ts';
import { READABLE, WRITABLE, type Epoll } from './epoll.ts';

interface Side {
  descriptor: number;
  /** What it would not take yet. Nothing more is read from the other side until it has. */
  owed: Buffer | undefined;
  /** It will send no more, and may still be listening. */
  hasEnded: boolean;
  isGone: boolean;
}

export class Relay {
  private readonly calls: SystemCalls;
  private readonly epoll: Epoll;
  private readonly copies: Copies;
  private readonly sides = new Map<number, Side>();
  private readonly buffer = Buffer.allocUnsafeSlow(LONGEST_READ_BYTES);

  constructor(calls: SystemCalls, epoll: Epoll, copies: Copies) {
    this.calls = calls;
    this.epoll = epoll;
    this.copies = copies;
  }

  add({ link, descriptors, unsent }: Link): void {
    for (const [at, descriptor] of descriptors.entries()) {
      const owed = Buffer.from(unsent[1 - at]!);
      this.sides.set(2 * link + at, {
        descriptor,
        owed: owed.length > 0 ? owed : undefined,
        hasEnded: false,
        isGone: false,
      });
    }
    this.watchBoth(2 * link);
  }

  /** Its link may have ended since it was found ready. */
  serve(key: number): void {
    const [side, other] = [this.sides.get(key), this.sides.get(key ^ 1)];
    if (!side || !other) return;
    if (side.owed && this.send(side, side.owed, side.owed.length)) this.watchBoth(key);
    if (!other.owed && !side.hasEnded) this.pass(key, side, other);
    // The server's end is the link's. A client's is passed on, and the server goes on until it finds the client gone.
    const [client, server] = key % 2 === 0 ? [side, other] : [other, side];
    if (server.hasEnded || client.isGone) this.drop(key);
  }

  private pass(key: number, from: Side, to: Side): void {
    const { buffer } = this;
    const length = this.calls.read(from.descriptor, buffer, buffer.length);
    const atMs = clockMs();
    if (length > 0) {
      if (!this.send(to, buffer, length)) this.watchBoth(key);
      this.copies.add(key, buffer, length, atMs);
    } else if (length === 0 || !this.mustWait()) {
      from.hasEnded = true;
      this.calls.endWriting(to.descriptor);
      this.watchBoth(key);
    }
  }

  /** Returns whether nothing is owed. A side that has gone is owed nothing, and its last words are still to be read. */
  private send(side: Side, bytes: Buffer, length: number): boolean {
    const written = this.calls.write(side.descriptor, bytes, length);
    side.isGone ||= written < 0 && !this.mustWait();
    const done = side.isGone ? length : Math.max(0, written);
    side.owed = done < length ? Buffer.from(bytes.subarray(done, length)) : undefined;
    return done === length;
  }

  private mustWait(): boolean {
    return [constants.errno.EAGAIN, constants.errno.EINTR].includes(this.calls.errno());
  }

  private watchBoth(either: number): void {
    for (const key of [either, either ^ 1]) {
      const { descriptor, owed, hasEnded } = this.sides.get(key)!;
      const mayRead = !hasEnded && !this.sides.get(key ^ 1)!.owed;
      this.epoll.watch(descriptor, (owed ? WRITABLE : 0) | (mayRead ? READABLE : 0), key);
    }
  }

  private drop(either: number): void {
    for (const key of [either, either ^ 1]) {
      this.epoll.watch(this.sides.get(key)!.descriptor, 0, key);
      this.sides.delete(key);
    }
    this.copies.add(either, this.buffer, 0, clockMs());
  }
}
