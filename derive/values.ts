// One value on the two databases. catalog.ts has the table of how each kind is stored.
import pg from 'pg';
import { quoteElement } from '../core/base/sql-quotes.ts';
import { canonical } from '../core/script/canonical.ts';
import { quoteText, type ValueType } from './catalog.ts';

export type SqliteValue = string | number | bigint | Buffer | null;

const TEXT_ARRAY_OID = 1009;
type Nested = string | null | Nested[];
export const parseArray = pg.types.getTypeParser(TEXT_ARRAY_OID as number) as (text: string) => Nested[];

/** The text of an array, with each element that is not NULL changed. */
export function withElements(array: string, change: (element: string) => string): string {
  const printed = (item: Nested): string =>
    Array.isArray(item) ? `{${item.map(printed).join()}}` : item === null ? 'NULL' : quoteElement(change(item));
  return printed(parseArray(array));
}

function jsonOf(element: ValueType, value: Nested): string {
  if (Array.isArray(value)) return `[${value.map((each) => jsonOf(element, each)).join()}]`;
  if (value === null) return 'null';
  if (element.kind === 'boolean') return String(value === 't');
  const isBare = element.kind === 'json' || (/^(integer|decimal|float)$/.test(element.kind) && isFinite(Number(value)));
  return isBare
    ? value
    : JSON.stringify(/^(timestamp|uuid)/.test(element.kind) ? toSqlite(element, inUtc(element, value)) : value);
}

/** From PostgreSQL's text, as a session in UTC gives it. */
export function toSqlite(type: ValueType, text: string | null): SqliteValue {
  if (text === null) return null;
  switch (type.kind) {
    case 'integer':
    case 'decimal':
    case 'float':
      if (/^-?\d+$/.test(text) && (text.length < 19 || BigInt.asIntN(64, BigInt(text)) === BigInt(text)))
        return BigInt(text);
      // SQLite would turn NaN into NULL, so that stays text.
      return isNaN(Number(text)) ? text : Number(text);
    case 'boolean':
      return /^[ty1]|^on/i.test(text) ? 1n : 0n;
    case 'bytes':
      // A column of SQLite's may hold text beside its blobs.
      return text.startsWith('\\x') ? Buffer.from(text.slice(2), 'hex') : text;
    case 'timestamptz':
      return text.replace(/\+00$/, '');
    case 'uuid':
      // psycopg sends them without their dashes.
      return text.toLowerCase().replace(/^(\w{8})(\w{4})(\w{4})(\w{4})(\w{12})$/, '$1-$2-$3-$4-$5');
    case 'array':
      return jsonOf(type.element!, parseArray(text));
    default:
      return text;
  }
}

/** A time as someone wrote it, in the form that a session in UTC gives. Any other value stays as it is. */
export function inUtc({ kind }: ValueType, written: string): string {
  if (!kind.startsWith('timestamp') || !/^\d{4}-/.test(written)) return written;
  // A zone leaves the fraction alone, which may be finer than a Date is.
  const fraction = /\.\d*[1-9]/.exec(written)?.[0] ?? '';
  const utc = canonical(written.replace(/\.\d+/, '')) ?? '';
  return utc.endsWith('.000Z') ? utc.replace('T', ' ').replace('.000Z', fraction) : written;
}

/** The same however the UUID was spelled. */
export const digitsOfUuid = (uuid: string): string => uuid.toLowerCase().replaceAll('-', '');

/** To PostgreSQL's text. */
export function fromSqlite({ kind }: ValueType, value: SqliteValue): string | null {
  if (value === null) return null;
  if (kind === 'bytes') return `\\x${Buffer.from(Buffer.isBuffer(value) ? value : String(value)).toString('hex')}`;
  return kind === 'boolean' ? (Number(value) ? 't' : 'f') : String(value);
}

export function sqliteLiteral(value: SqliteValue): string {
  if (value === null) return 'NULL';
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number')
    return String(value)
      .replace(/^-?\d+$/, '$&.0')
      .replace('Infinity', '9e999');
  if (typeof value !== 'string') return `X'${value.toString('hex')}'`;
  // A loader may take a carriage return for the end of a line, and SQL ends at a NUL.
  return /[\r\0]/.test(value) ? `CAST(${sqliteLiteral(Buffer.from(value))} AS TEXT)` : quoteText(value);
}
