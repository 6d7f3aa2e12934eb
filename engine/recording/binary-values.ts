// Values in PostgreSQL's binary form, as the text that the server would read as the same.
import { isUtf8 } from 'node:buffer';
import { Fields } from './frames.ts';
import { quoteElement } from '../../core/base/sql-quotes.ts';

const EPOCH_MS = Date.UTC(2000, 0);
const DAY_MS = 86_400_000;
const NUMERIC_SPECIALS: Record<number, string> = { 0xc000: 'NaN', 0xd000: 'Infinity', 0xf000: '-Infinity' };

const padded = (value: number | bigint, width = 2): string => String(value).padStart(width, '0');
const hex = (bytes: Buffer): string => `\\x${bytes.toString('hex')}`;

function clock(micros: bigint): string {
  if (micros < 0n) return `-${clock(-micros)}`;
  const seconds = micros / 1_000_000n;
  const fraction = `.${padded(micros % 1_000_000n, 6)}`.replace(/\.?0*$/, '');
  return `${padded(seconds / 3600n)}:${padded((seconds / 60n) % 60n)}:${padded(seconds % 60n)}${fraction}`;
}

function day(days: number, time = ''): string {
  const date = new Date(EPOCH_MS + days * DAY_MS);
  // Only the infinities and the last of PostgreSQL's years are beyond a Date.
  if (Number.isNaN(date.getTime()) || Math.abs(days) > 99_000_000) return days < 0 ? '-infinity' : 'infinity';
  const year = date.getUTCFullYear();
  const text = `${padded(year > 0 ? year : 1 - year, 4)}-${padded(date.getUTCMonth() + 1)}-${padded(date.getUTCDate())}`;
  return `${text}${time}${year > 0 ? '' : ' BC'}`;
}

function timestamp(bytes: Buffer, zone: string): string {
  const [micros, dayMicros] = [bytes.readBigInt64BE(), BigInt(DAY_MS * 1000)];
  const inDay = ((micros % dayMicros) + dayMicros) % dayMicros;
  return day(Number((micros - inDay) / dayMicros), ` ${clock(inDay)}${zone}`);
}

function numeric(bytes: Buffer): string {
  const [count, weight] = [bytes.readUInt16BE(0), bytes.readInt16BE(2)];
  const [sign, scale] = [bytes.readUInt16BE(4), bytes.readUInt16BE(6)];
  const groups = (from: number, length: number): string =>
    Array.from({ length }, (_, index) => from + index)
      .map((at) => padded(at >= 0 && at < count ? bytes.readUInt16BE(8 + 2 * at) : 0, 4))
      .join('');
  const whole = groups(0, weight + 1).replace(/^0+/, '') || '0';
  const fraction = groups(weight + 1, Math.ceil(scale / 4)).slice(0, scale);
  return NUMERIC_SPECIALS[sign] ?? `${sign ? '-' : ''}${whole}${fraction && `.${fraction}`}`;
}

/** The shortest that reads back as the same. */
function float4(bytes: Buffer): string {
  const value = bytes.readFloatBE();
  const near = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return String(near.find((each) => Math.fround(each) === value) ?? value);
}

function address(bytes: Buffer): string {
  const parts = bytes.subarray(4);
  return `${parts.length === 4 ? parts.join('.') : parts.toString('hex').replace(/.{4}(?!$)/g, '$&:')}/${bytes[1]}`;
}

function bits(bytes: Buffer): string {
  const all = [...bytes.subarray(4)].map((byte) => byte.toString(2).padStart(8, '0'));
  return all.join('').slice(0, bytes.readInt32BE());
}

function range(bytes: Buffer, oid: number): string {
  const flags = bytes[0]!;
  if (flags & 1) return 'empty';
  const fields = new Fields(bytes, 1);
  const bound = (isAbsent: number): string => (isAbsent ? '' : quoteElement(binaryText(fields.sized()!, oid)));
  return `${flags & 2 ? '[' : '('}${bound(flags & 8)},${bound(flags & 16)}${flags & 4 ? ']' : ')'}`;
}

/** An array names its own element type, so it is known by its header. Undefined if this is none. */
function array(bytes: Buffer): string | undefined {
  const fields = new Fields(bytes);
  const [depth, hasNulls, oid] = [fields.int32(), fields.int32(), fields.int32()];
  if (depth >>> 0 > 6 || hasNulls >>> 0 > 1 || oid === 0 || bytes.length < 12 + 8 * depth) return undefined;
  const lengths = Array.from({ length: depth }, () => [fields.int32(), fields.int32()][0]!);
  if (lengths.some((length) => length < 1) || lengths.reduce((a, b) => a * b, 4) > bytes.length) return undefined;
  const level = (at: number): string => {
    if (at < depth) return `{${Array.from({ length: lengths[at]! }, () => level(at + 1)).join()}}`;
    const item = fields.sized();
    return item ? quoteElement(binaryText(item, oid)) : 'NULL';
  };
  const text = depth === 0 ? '{}' : level(0);
  return fields.isDone ? text : undefined;
}

const READERS: Record<number, (bytes: Buffer) => string> = {
  16: (bytes) => (bytes[0] ? 't' : 'f'),
  17: hex,
  20: (bytes) => String(bytes.readBigInt64BE()),
  21: (bytes) => String(bytes.readInt16BE()),
  23: (bytes) => String(bytes.readInt32BE()),
  25: String,
  26: (bytes) => String(bytes.readUInt32BE()),
  600: (bytes) => `(${bytes.readDoubleBE()},${bytes.readDoubleBE(8)})`,
  650: address,
  700: float4,
  701: (bytes) => String(bytes.readDoubleBE()),
  829: (bytes) => bytes.toString('hex').replace(/..(?!$)/g, '$&:'),
  869: address,
  1043: String,
  1082: (bytes) => day(bytes.readInt32BE()),
  1083: (bytes) => clock(bytes.readBigInt64BE()),
  1114: (bytes) => timestamp(bytes, ''),
  1184: (bytes) => timestamp(bytes, '+00'),
  1186: (bytes) =>
    `${bytes.readInt32BE(12)} mons ${bytes.readInt32BE(8)} days ${clock(bytes.readBigInt64BE()).replace(/^\d/, '+$&')}`,
  1266: (bytes) =>
    clock(bytes.readBigInt64BE()) + clock(BigInt(bytes.readInt32BE(8)) * -1_000_000n).replace(/^\d/, '+$&'),
  1560: bits,
  1562: bits,
  1700: numeric,
  2950: (bytes) => bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
  3802: (bytes) => bytes.toString('utf8', 1),
  3904: (bytes) => range(bytes, 23),
  3906: (bytes) => range(bytes, 1700),
  3908: (bytes) => range(bytes, 1114),
  3910: (bytes) => range(bytes, 1184),
  3912: (bytes) => range(bytes, 1082),
  3926: (bytes) => range(bytes, 20),
};

/** An enum, citext or json is its text. What is not understood is given as bytes. */
export function binaryText(bytes: Buffer, oid: number): string {
  try {
    return READERS[oid]?.(bytes) ?? array(bytes) ?? (isUtf8(bytes) && !bytes.includes(0) ? String(bytes) : hex(bytes));
  } catch {
    // The client sent too few bytes, and the server will tell it so.
    return hex(bytes);
  }
}
