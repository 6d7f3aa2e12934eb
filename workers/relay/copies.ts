// Copies of what the relay has passed on, sent to the proxy's own thread in batches to be decoded.
import type { MessagePort } from 'node:worker_threads';
import { PASSAGE, type FromRelay } from '../../core/contracts/relay.ts';

export const LONGEST_READ_BYTES = 2 ** 16;
const BATCH = { bytes: 2 ** 16, ms: 50 };
const MOST_UNREAD_BYTES = 4 * 2 ** 20;
/** The application waits this long for a decoder that is behind, and then goes on unheard. */
const PATIENCE_MS = 1000;

export class Copies {
  isOn = true;
  private readonly port: MessagePort;
  /** One word, which the decoder counts down. */
  private readonly unreadBytes: Int32Array;
  private readonly batch = Buffer.allocUnsafeSlow(BATCH.bytes + 2 * PASSAGE.bytes + LONGEST_READ_BYTES);
  private end = 0;
  private dueMs = Infinity;

  constructor(port: MessagePort, unreadBytes: Int32Array) {
    this.port = port;
    this.unreadBytes = unreadBytes;
  }

  /** No bytes end the side's link, which is told at once. */
  add(side: number, bytes: Buffer, length: number, atMs: number): void {
    if (!this.isOn && length > 0) return;
    const { batch, end } = this;
    batch.writeInt32LE(side, end + PASSAGE.side);
    batch.writeInt32LE(length, end + PASSAGE.length);
    batch.writeDoubleLE(atMs, end + PASSAGE.atMs);
    this.end += PASSAGE.bytes + bytes.copy(batch, end + PASSAGE.bytes, 0, length);
    if (end === 0) this.dueMs = atMs + BATCH.ms;
    if (length === 0 || this.end >= BATCH.bytes) this.send();
  }

  sendIfDue(nowMs: number): void {
    if (this.end > 0 && nowMs >= this.dueMs) this.send();
  }

  private send(): void {
    const passages = new Uint8Array(this.batch.subarray(0, this.end));
    const unread = Atomics.add(this.unreadBytes, 0, this.end) + this.end;
    this.end = 0;
    this.port.postMessage({ passages } satisfies FromRelay, [passages.buffer]);
    if (!this.isOn || unread < MOST_UNREAD_BYTES) return;
    this.isOn = Atomics.wait(this.unreadBytes, 0, unread, PATIENCE_MS) !== 'timed-out';
    if (!this.isOn) this.port.postMessage('overrun' satisfies FromRelay);
  }
}
