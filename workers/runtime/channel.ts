import { Real, ValueList, type Value } from '../../core/script/value.ts';
import { PIPE_BYTES, PIPE_HEADER_BYTES } from '../../core/contracts/shared-memory.ts';
import { ByteQueue } from './byte-queue.ts';
import type { Link } from '../messages.ts';
import type { Scheduler, Task } from './scheduler.ts';

export const FAREWELL = 0;
export const REQUEST = 1;
export const REPLY = 2;

export type Receiver = (kind: number, client: number, subject: number, values: Value[]) => void;

const WRITTEN = 0;
const WANTS_ROOM = 1;
const READ = 16;
const HEADER_BYTES = 16;
const [NULL, FALSE, TRUE, NUMBER, REAL, BIGINT, TEXT, LIST] = [0, 1, 2, 3, 4, 5, 6, 7];

function encode(queue: ByteQueue, value: Value): void {
  const bytes = queue.reserve(typeof value === 'string' ? 5 + value.length * 3 : 9);
  const at = queue.end;
  if (typeof value === 'string') {
    const length = bytes.write(value, at + 5);
    bytes[at] = TEXT;
    queue.end = bytes.writeInt32LE(length, at + 1) + length;
  } else if (typeof value === 'bigint') {
    bytes[at] = BIGINT;
    queue.end = bytes.writeBigInt64LE(value, at + 1);
  } else if (typeof value === 'number' || value instanceof Real) {
    bytes[at] = typeof value === 'number' ? NUMBER : REAL;
    queue.end = bytes.writeDoubleLE(typeof value === 'number' ? value : value.value, at + 1);
  } else if (value instanceof ValueList) {
    bytes[at] = LIST;
    const sizeBefore = (queue.end += 5) - queue.start;
    for (const item of value.items) encode(queue, item);
    queue.bytes.writeInt32LE(queue.size - sizeBefore, queue.start + sizeBefore - 4);
  } else {
    bytes[queue.end++] = value === null ? NULL : value ? TRUE : FALSE;
  }
}

function decode(bytes: Buffer, start: number, end: number): Value[] {
  const values: Value[] = [];
  for (let at = start; at < end;) {
    const tag = bytes[at++]!;
    if (tag === TEXT || tag === LIST) {
      const textStart = at + 4;
      at = textStart + bytes.readInt32LE(at);
      values.push(tag === TEXT ? bytes.toString('utf8', textStart, at) : new ValueList(decode(bytes, textStart, at)));
    } else if (tag >= NUMBER) {
      values.push(
        tag === BIGINT
          ? bytes.readBigInt64LE(at)
          : tag === REAL
            ? new Real(bytes.readDoubleLE(at))
            : bytes.readDoubleLE(at),
      );
      at += 8;
    } else {
      values.push(tag === NULL ? null : tag === TRUE);
    }
  }
  return values;
}

const viewsOf = (pipe: SharedArrayBuffer): { words: Int32Array; bytes: Buffer } => ({
  words: new Int32Array(pipe, 0, PIPE_HEADER_BYTES / 4),
  bytes: Buffer.from(pipe, PIPE_HEADER_BYTES),
});

/** Messages of any size between two threads, through a lock-free ring each way. Sending never waits. */
export class Channel implements Task {
  receiver: Receiver = () => {};
  /** The other side has said that it will send no more in this window. */
  peerIsDone = false;
  private readonly scheduler: Scheduler;
  private readonly peer: number;
  private readonly outgoing: ReturnType<typeof viewsOf>;
  private readonly incoming: ReturnType<typeof viewsOf>;
  private readonly unsent = new ByteQueue();
  private readonly unread = new ByteQueue();

  constructor(scheduler: Scheduler, link: Link) {
    this.scheduler = scheduler;
    this.peer = link.peer;
    this.outgoing = viewsOf(link.outgoing);
    this.incoming = viewsOf(link.incoming);
    scheduler.listen(this);
  }

  get isFlushed(): boolean {
    return this.unsent.size === 0;
  }

  send(kind: number, client: number, subject: number, values: readonly Value[], count = values.length): void {
    const { unsent } = this;
    const sizeBefore = unsent.size;
    unsent.reserve(HEADER_BYTES);
    unsent.end += HEADER_BYTES;
    for (let index = 0; index < count; index++) encode(unsent, values[index]!);
    const at = unsent.start + sizeBefore;
    unsent.bytes.writeInt32LE(unsent.end - at, at);
    unsent.bytes.writeInt32LE(kind, at + 4);
    unsent.bytes.writeInt32LE(client, at + 8);
    unsent.bytes.writeInt32LE(subject, at + 12);
    this.flush();
  }

  sayFarewell(): void {
    this.send(FAREWELL, 0, 0, []);
  }

  run(): void {
    if (this.unsent.size > 0) this.flush();
    const { unread } = this;
    const { words, bytes } = this.incoming;
    const written = Atomics.load(words, WRITTEN);
    let read = words[READ]!;
    if (read === written) return;
    while (read !== written) {
      const at = read & (PIPE_BYTES - 1);
      const length = Math.min((written - read) | 0, PIPE_BYTES - at);
      unread.append(bytes, at, at + length);
      read = (read + length) | 0;
    }
    Atomics.store(words, READ, read);
    if (Atomics.exchange(words, WANTS_ROOM, 0) === 1) this.scheduler.wakeThread(this.peer);
    while (unread.size >= HEADER_BYTES && unread.size >= unread.bytes.readInt32LE(unread.start)) {
      const { bytes: frame, start } = unread;
      unread.start += frame.readInt32LE(start);
      const kind = frame.readInt32LE(start + 4);
      if (kind === FAREWELL) this.peerIsDone = true;
      this.receiver(
        kind,
        frame.readInt32LE(start + 8),
        frame.readInt32LE(start + 12),
        decode(frame, start + HEADER_BYTES, unread.start),
      );
    }
  }

  private flush(): void {
    const { unsent } = this;
    const { words, bytes } = this.outgoing;
    let written = words[WRITTEN]!;
    for (let askedForRoom = false; unsent.size > 0;) {
      const at = written & (PIPE_BYTES - 1);
      const room = PIPE_BYTES - ((written - Atomics.load(words, READ)) | 0);
      if (room === 0 && askedForRoom) break;
      // After asking, look once more: the reader may have made room before it could see the request.
      askedForRoom = room === 0;
      if (askedForRoom) Atomics.store(words, WANTS_ROOM, 1);
      const length = Math.min(unsent.size, room, PIPE_BYTES - at);
      unsent.start += unsent.bytes.copy(bytes, at, unsent.start, unsent.start + length);
      written = (written + length) | 0;
    }
    Atomics.store(words, WRITTEN, written);
    this.scheduler.wakeThread(this.peer);
  }
}
