// What a client asks of PostgreSQL, read from its messages.
import { Fields } from './frames.ts';

export interface Prepared {
  name: string;
  sql: string;
  isCut: boolean;
  types: number[];
  columns?: { names: string[]; types: number[] };
  /** What parsing it took, until an execution is charged with that. */
  unchargedMs: number;
}

export interface Bound {
  portal: string;
  statement: string;
  formats: number[];
  values: (Buffer | null)[];
  resultFormats: number[];
  isCut: boolean;
}

export type Request = { atMs: number } & (
  | { kind: 'query' | 'parse'; prepared: Prepared }
  | { kind: 'bind'; bound: Bound }
  | { kind: 'describe' | 'close'; isPortal: boolean; name: string }
  | { kind: 'execute'; portal: string }
  | { kind: 'sync' | 'call' | 'end-of-copy' }
);

const copyOf = (bytes: Buffer | null): Buffer | null => bytes && Buffer.from(bytes);

/** Undefined for a message that gets no answer of its own. */
export function requestOf(
  type: string,
  fields: Fields,
  isCut: boolean,
  atMs: number,
  encoding: BufferEncoding,
): Request | undefined {
  switch (type) {
    case 'Q':
      return {
        atMs,
        kind: 'query',
        prepared: { name: '', sql: fields.text(encoding), isCut, types: [], unchargedMs: 0 },
      };
    case 'P': {
      const [name, sql, types] = [fields.text(), fields.text(encoding), fields.list(() => fields.int32())];
      return { atMs, kind: 'parse', prepared: { name, sql, isCut, types, unchargedMs: 0 } };
    }
    case 'B': {
      const bound = {
        portal: fields.text(),
        statement: fields.text(),
        formats: fields.list(() => fields.int16()),
        values: fields.list(() => copyOf(fields.sized())),
        resultFormats: fields.list(() => fields.int16()),
        isCut,
      };
      return { atMs, kind: 'bind', bound };
    }
    case 'D':
    case 'C': {
      const target = fields.text();
      return { atMs, kind: type === 'D' ? 'describe' : 'close', isPortal: target[0] === 'P', name: target.slice(1) };
    }
    case 'E':
      return { atMs, kind: 'execute', portal: fields.text() };
    case 'S':
      return { atMs, kind: 'sync' };
    case 'F':
      return { atMs, kind: 'call' };
    case 'c':
    case 'f':
      return { atMs, kind: 'end-of-copy' };
    default:
      return undefined;
  }
}

export function columnsOf(fields: Fields): NonNullable<Prepared['columns']> {
  const names: string[] = [];
  const types = fields.list(() => {
    names.push(fields.text());
    return [fields.int32(), fields.int16(), fields.int32(), fields.int16(), fields.int32(), fields.int16()][2]!;
  });
  return { names, types };
}

export function errorOf(fields: Fields): { code: string; message: string } {
  const parts = new Map<string, string>();
  for (let part; (part = fields.text());) parts.set(part[0]!, part.slice(1));
  return { code: parts.get('C') ?? '', message: parts.get('M') ?? '' };
}
