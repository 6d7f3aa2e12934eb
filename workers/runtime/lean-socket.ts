import { writeSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { ByteQueue } from './byte-queue.ts';
import type { SystemCalls } from './system-calls.ts';

/** Reads whole messages from `start`, and returns where the first incomplete one begins. */
export type Reader = (bytes: Buffer, start: number, end: number) => number;

// One for the whole thread: what a read leaves incomplete is copied out before the next.
const readBuffer = Buffer.allocUnsafeSlow(64 * 1024);

let unsentWrites = 0;
const onSent = (): void => void unsentWrites--;

/** Whether the event loop has the rest of a request to send, on any of the thread's sockets. */
export const hasUnsentWrites = (): boolean => unsentWrites > 0;

/** A socket without Node's stream machinery, which costs more per round trip than a fast query does. */
export class LeanSocket {
  readonly plain: Socket;
  private stream: Socket;
  private reader: Reader | undefined;
  private descriptor = -1;
  private calls: SystemCalls | undefined;
  private readonly incomplete = new ByteQueue();

  constructor() {
    const callback = (length: number): boolean => {
      // Until it is taken over, it behaves as an ordinary socket for whoever does the handshake.
      if (this.reader) this.receive(readBuffer, length);
      else this.plain.emit('data', Buffer.from(readBuffer.subarray(0, length)));
      return true;
    };
    this.stream = this.plain = new Socket({ onread: { buffer: readBuffer, callback } } as SocketConstructorOpts);
  }

  /** `stream` is the plain socket, or the TLS socket that wraps it. */
  takeOver(stream: Socket, reader: Reader): void {
    this.stream = stream;
    this.reader = reader;
    stream.removeAllListeners('data');
    if (stream !== this.plain) stream.on('data', (chunk: Buffer) => this.receive(chunk, chunk.length));
    // Windows has no descriptors for sockets and reports -1, so there the stream is used.
    else this.descriptor = (stream as { _handle?: { fd?: number } })._handle?.fd ?? -1;
  }

  /** Whether its bytes are those of its descriptor, as they are not with TLS or on Windows. */
  get isPlain(): boolean {
    return this.descriptor >= 0;
  }

  /** Returns its descriptor. */
  useCalls(calls: SystemCalls): number {
    this.calls = calls;
    return this.descriptor;
  }

  /** Returns false if there was nothing to read, because the connection has ended or failed. */
  readNow(): boolean {
    const length = this.stream.destroyed ? 0 : this.calls!.read(this.descriptor, readBuffer, readBuffer.length);
    if (length > 0) this.receive(readBuffer, length);
    return length > 0;
  }

  /** The caller may reuse `bytes` at once. */
  write(bytes: Buffer, length: number): void {
    // Once destroyed, the descriptor's number may belong to something else.
    const isFree = this.descriptor >= 0 && !this.stream.destroyed && this.stream.writableLength === 0;
    const written = isFree ? this.writeNow(bytes, length) : 0;
    if (written === length) return;
    unsentWrites++;
    this.stream.write(Buffer.from(bytes.subarray(written, length)), onSent);
  }

  /** Writes nothing to a full buffer or a broken connection: the stream waits for the one and reports the other. */
  private writeNow(bytes: Buffer, length: number): number {
    if (this.calls) return Math.max(0, this.calls.write(this.descriptor, bytes, length));
    try {
      return writeSync(this.descriptor, bytes, 0, length);
    } catch {
      return 0;
    }
  }

  private receive(bytes: Buffer, length: number): void {
    const { incomplete } = this;
    if (incomplete.size === 0) {
      const used = this.reader!(bytes, 0, length);
      if (used < length) incomplete.append(bytes, used, length);
    } else {
      incomplete.append(bytes, 0, length);
      incomplete.start = this.reader!(incomplete.bytes, incomplete.start, incomplete.end);
    }
  }
}
