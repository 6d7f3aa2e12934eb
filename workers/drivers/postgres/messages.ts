import type { Value } from '../../../core/script/value.ts';
import { ByteQueue } from '../../runtime/byte-queue.ts';
import { toParameter } from './connection.ts';
import type { Shape } from './shapes.ts';

type Unprepared = Pick<Shape, 'sql' | 'oids'>;

function message(type: string, body: string): Buffer {
  const bytes = Buffer.from(`${type}\0\0\0\0${body}`);
  bytes.writeInt32BE(bytes.length - 1, 1);
  return bytes;
}

export const SYNC = message('S', '');
const EXECUTE = message('E', '\0\0\0\0\0');
const NO_RESULT_FORMATS = Buffer.alloc(2);

function parse(name: string, { sql, oids }: Unprepared): Buffer {
  const bytes = message('P', `${name}\0${sql}\0\0\0${'\0'.repeat(4 * oids.length)}`);
  const typesStart = bytes.length - 4 * oids.length;
  bytes.writeUInt16BE(oids.length, typesStart - 2);
  oids.forEach((oid, index) => bytes.writeUInt32BE(oid, typesStart + 4 * index));
  return bytes;
}

export const simpleQuery = (sql: string): Buffer => message('Q', `${sql}\0`);
export const COPY_DONE = message('c', '');

export function copyData(rows: string): Buffer {
  const bytes = Buffer.allocUnsafe(5 + Buffer.byteLength(rows));
  bytes.write('d');
  bytes.write(rows, bytes.writeInt32BE(bytes.length - 1, 1));
  return bytes;
}

export const parseAndDescribe = (shape: Shape): Buffer =>
  Buffer.concat([parse(shape.name, shape), message('D', `S${shape.name}\0`)]);

/** One statement's whole request, encoded once. Each call rewrites only the parameters. */
export class Request {
  private readonly buffer = new ByteQueue();
  private readonly bindStart: number;
  private readonly parametersStart: number;
  private readonly count: number;
  private readonly tail: Buffer;
  /** What the buffer holds now. */
  private readonly encoded: Value[] = [];

  /** With no name, the statement is parsed and described on every call. */
  constructor(name: string, shape: Unprepared) {
    const count = shape.oids.length;
    const prelude = name ? Buffer.alloc(0) : parse('', shape);
    const head = Buffer.concat([prelude, message('B', `\0${name}\0\0\0\0\0`)]);
    head.writeUInt16BE(count, head.length - 2);
    this.buffer.append(head, 0, head.length);
    this.bindStart = prelude.length;
    this.parametersStart = head.length;
    this.count = count;
    this.tail = Buffer.concat([NO_RESULT_FORMATS, ...(name ? [] : [message('D', 'P\0')]), EXECUTE, SYNC]);
  }

  get bytes(): Buffer {
    return this.buffer.bytes;
  }

  /** Returns the request's length. */
  fill(values: readonly Value[]): number {
    const { buffer, tail, encoded } = this;
    let same = 0;
    while (same < this.count && encoded[same] === values[same]) same++;
    if (same === this.count && buffer.end > this.parametersStart) return buffer.end;
    buffer.end = this.parametersStart;
    for (let index = 0; index < this.count; index++) {
      const text = toParameter((encoded[index] = values[index]!));
      const bytes = buffer.reserve(4 + (text === null ? 0 : text.length * 3));
      const length = text === null ? 0 : bytes.write(text, buffer.end + 4);
      buffer.end = bytes.writeInt32BE(text === null ? -1 : length, buffer.end) + length;
    }
    const bytes = buffer.reserve(tail.length);
    bytes.writeInt32BE(buffer.end + NO_RESULT_FORMATS.length - this.bindStart - 1, this.bindStart + 1);
    bytes.set(tail, buffer.end);
    return (buffer.end += tail.length);
  }
}
