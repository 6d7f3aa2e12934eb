// What lookalike rows are modelled on. A profile stays in memory: its common values serve only to give a value that
// the schema or a query names the share that it really has.
import { sum } from '../../core/base/collections.ts';
import type { Column, Kind, Table } from '../catalog.ts';

export interface ColumnProfile {
  nullShare: number;
  distinct: number;
  /** The mean length of a value's text. */
  width: number;
  /** The commonest first, with shares of the rows that are not NULL. The other values share the rest evenly. */
  common: { value: string; share: number }[];
  /** What a text column's values all are. */
  looksLike?: Kind | 'email';
  /** Most of its dates are yet to come. */
  isFuture?: boolean;
  /** For JSON, how many of the sampled rows have each key near their start. */
  keys?: Map<string, number>;
}

export type TableProfile = Map<string, ColumnProfile>;

/** A sampled value is `LENGTH:TEXT`, and a longer text than this is cut and ends in a hash. */
export const PREFIX_LENGTH = 100;

export const SAMPLE_ROWS = 30_000;
const SAMPLE_BYTES = 32 * 2 ** 20;
/** Seen fewer times than this, a value of a sample may be common by chance. */
const FEWEST_SIGHTINGS = 10;

/** As in an enum, where even a value seen once may be one that the schema names. */
const FEW_VALUES = 100;

const LOOKS: [ColumnProfile['looksLike'], RegExp][] = [
  ['uuid', /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i],
  ['timestamp', /^\d{4}-\d\d-\d\d[ T]\d\d:\d\d/],
  ['date', /^\d{4}-\d\d-\d\d$/],
  ['json', /^(\{\s*["}]|\[)/],
  ['array', /^\[/],
  ['email', /^[^@\s]+@[^@\s]+$/],
];

export const sampleSize = (rows: number, bytes: number): number =>
  Math.max(100, Math.min(SAMPLE_ROWS, Math.floor((SAMPLE_BYTES * rows) / (bytes || 1))));

/** Haas and Stokes's estimator, which is also ANALYZE's. */
function estimateDistinct(counts: readonly number[], seen: number, total: number): number {
  const singles = counts.filter((count) => count === 1).length;
  return seen && Math.round((seen * counts.length) / (seen - singles + (singles * seen) / Math.max(seen, total)));
}

function keysIn(values: readonly { value: string; count: number }[]): Map<string, number> {
  const keys = new Map<string, number>();
  for (const { value, count } of values.filter((each) => /^[[{]/.test(each.value)))
    for (const key of new Set(value.match(/(?<=[{,]\s*")[^"]+(?="\s*:)/g))) keys.set(key, (keys.get(key) ?? 0) + count);
  return keys;
}

function columnProfile(cells: readonly (string | null)[], rows: number, distinct: number | undefined): ColumnProfile {
  const counts = new Map<string, number>();
  for (const cell of cells) if (cell !== null) counts.set(cell, (counts.get(cell) ?? 0) + 1);
  const values = [...counts]
    .map(([cell, count]) => ({ value: cell.slice(cell.indexOf(':') + 1), width: parseInt(cell), count }))
    .sort((a, b) => b.count - a.count);
  const seen = sum(values.map(({ count }) => count));
  const nullShare = cells.length && 1 - seen / cells.length;
  const today = new Date().toISOString();
  return {
    nullShare,
    distinct: distinct ?? estimateDistinct([...counts.values()], seen, rows * (1 - nullShare)),
    width: seen && sum(values.map(({ width, count }) => width * count)) / seen,
    common: values
      .filter(({ count }) =>
        cells.length >= rows ? count > 1 || values.length < FEW_VALUES : count >= FEWEST_SIGHTINGS,
      )
      .map(({ value, count }) => ({ value, share: count / seen })),
    looksLike: LOOKS.findLast(([, pattern]) => seen > 0 && values.every(({ value }) => pattern.test(value)))?.[0],
    isFuture: values.filter(({ value }) => value > today).length > values.length / 2,
    keys: keysIn(values),
  };
}

/** `distinct` has each column's exact count, where that was cheap to get. */
export function profileOf(
  table: Table,
  sample: readonly (string | null)[][],
  distinct: readonly number[] = [],
): TableProfile {
  const cellsAt = (at: number): (string | null)[] => sample.map((row) => row[at] ?? null);
  return new Map(table.columns.map(({ name }, at) => [name, columnProfile(cellsAt(at), table.rows, distinct[at])]));
}

/** Above this share of the rows, a column's distinct values grow with the table. ANALYZE draws the same line. */
const GROWING_SHARE = 0.1;
/** Fewer values than this are a fixed set, such as statuses, however small the table. */
const FEWEST_GROWING = 10;
const MOST_SHARES = 50_000;

/** For a table of another size, with the same skew. A foreign key gives the `factor` of its parent. */
export function scaledProfile(profile: ColumnProfile, from: number, to: number, factor?: number): ColumnProfile {
  const { distinct, common, nullShare } = profile;
  const filled = from * (1 - nullShare);
  const grows = distinct > GROWING_SHARE * filled && (distinct >= FEWEST_GROWING || distinct >= Math.round(filled));
  const by = factor ?? (grows ? to / from : 1);
  if (by === 1) return profile;
  const length = Math.min(MOST_SHARES, Math.floor(common.length * by));
  const stretched = Array.from({ length }, (_, rank) => {
    const first = Math.floor(rank / by);
    const share =
      by > 1
        ? common[first]!.share / by
        : sum(common.slice(first, Math.floor((rank + 1) / by)).map(({ share }) => share));
    return { value: common[first]!.value, share };
  });
  return { ...profile, distinct: Math.ceil(distinct * by), common: stretched };
}

/** For a column with no rows to go by, from its type and its name. */
export function guessedProfile({ name, kind, length, base }: Column, rows: number, constants: number): ColumnProfile {
  const isNumber = kind === 'integer' || kind === 'decimal' || kind === 'float';
  const many = /id$/i.test(name) && isNumber ? Math.ceil(rows / 4) : isNumber ? 100 : kind === 'date' ? 365 : rows;
  return {
    nullShare: /deleted|discarded|archived/i.test(name) ? 0.9 : 0.1,
    // A query that looks for a constant should find a fair share of the rows.
    distinct: constants > 0 ? constants + 2 : Math.min(rows, many),
    width: isNumber || kind === 'array' ? 5 : Math.min(length ?? 24, base === 'bpchar' ? 255 : 24),
    common: [],
    looksLike: /e_?mail$/i.test(name) ? 'email' : undefined,
    isFuture: /expir|until|deadline/i.test(name),
  };
}
