// Cuts one direction of a PostgreSQL connection into messages, and holds no more of one than is wanted.

const HEADER_BYTES = 5;

export interface FrameReader {
  /** How much of the body of a message of this type to gather, if it comes in pieces. */
  wantedBytes(type: number): number;
  /** The body is `bytes` from `start` to `end`, and is only lent. */
  take(type: number, bytes: Buffer, start: number, end: number, isCut: boolean): void;
}

export class Frames {
  private readonly reader: FrameReader;
  private header: Buffer | undefined;
  private partial: { type: number; pieces: Buffer[]; toKeep: number; toCome: number; isCut: boolean } | undefined;

  constructor(reader: FrameReader) {
    this.reader = reader;
  }

  push(chunk: Buffer, length = chunk.length): void {
    const bytes = this.header ? Buffer.concat([this.header, chunk.subarray(0, length)]) : chunk;
    const end = this.header ? bytes.length : length;
    this.header = undefined;
    let at = this.gather(bytes, 0, end);
    while (end - at >= HEADER_BYTES) {
      const type = bytes[at]!;
      const size = bytes.readInt32BE(at + 1) - 4;
      if (size < 0) throw new Error('a message has no length');
      at += HEADER_BYTES;
      if (at + size <= end) this.reader.take(type, bytes, at, (at += size), false);
      else {
        const toKeep = Math.min(size, this.reader.wantedBytes(type));
        this.partial = { type, pieces: [], toKeep, toCome: size, isCut: toKeep < size };
        at = this.gather(bytes, at, end);
      }
    }
    if (at < end) this.header = Buffer.from(bytes.subarray(at, end));
  }

  /** Returns where the next message starts. */
  private gather(bytes: Buffer, start: number, end: number): number {
    const { partial } = this;
    if (!partial) return start;
    const size = Math.min(partial.toCome, end - start);
    const kept = Math.min(size, partial.toKeep);
    if (kept > 0) partial.pieces.push(Buffer.from(bytes.subarray(start, start + kept)));
    partial.toKeep -= kept;
    if ((partial.toCome -= size) === 0) {
      this.partial = undefined;
      const body = Buffer.concat(partial.pieces);
      this.reader.take(partial.type, body, 0, body.length, partial.isCut);
    }
    return start + size;
  }
}

/** Reads a message's fields in turn. Past the end of one that was cut, they are empty. */
export class Fields {
  private readonly bytes: Buffer;
  private readonly end: number;
  private at: number;

  constructor(bytes: Buffer, start = 0, end = bytes.length) {
    this.bytes = bytes;
    this.at = start;
    this.end = end;
  }

  get isDone(): boolean {
    return this.at >= this.end;
  }

  int16(): number {
    return (this.at += 2) > this.end ? 0 : this.bytes.readUInt16BE(this.at - 2);
  }

  int32(): number {
    return (this.at += 4) > this.end ? 0 : this.bytes.readInt32BE(this.at - 4);
  }

  text(encoding: BufferEncoding = 'utf8'): string {
    const start = this.at;
    const zero = this.bytes[start] === 0 ? start : this.bytes.indexOf(0, start);
    this.at = (zero < 0 || zero > this.end ? this.end : zero) + 1;
    return this.at - 1 > start ? this.bytes.toString(encoding, start, this.at - 1) : '';
  }

  /** A value after its length. */
  sized(): Buffer | null {
    const size = this.int32();
    return size < 0 || (this.at += size) > this.end ? null : this.bytes.subarray(this.at - size, this.at);
  }

  /** Items after their count. */
  list<T>(read: (index: number) => T): T[] {
    const items: T[] = [];
    for (let index = 0, count = this.int16(); index < count; index++) items.push(read(index));
    return items;
  }
}

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

export function frame(type: string, ...parts: (Buffer | string)[]): Buffer {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from(type), int32(body.length + 4), body]);
}
