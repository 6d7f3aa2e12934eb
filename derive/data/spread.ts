// Which row gets which of a column's values. They are dealt and not drawn, so the counts come out exactly.
import { sum } from '../../core/base/collections.ts';
import { shuffle } from './shuffle.ts';

export interface SpreadShape {
  rows: number;
  nullShare: number;
  distinct: number;
  /** Of the rows that are not NULL, for the first ranks. */
  shares: readonly number[];
  seed: number;
}

export const NULL_RANK = -1;

/** Gives each row the rank of its value, from 0 for the commonest. Every rank gets a row. */
export function spread({ rows, nullShare, distinct, shares, seed }: SpreadShape): (row: number) => number {
  const filled = distinct > 0 ? rows - Math.round(rows * nullShare) : 0;
  const placeOf = shuffle(rows, seed);
  // Values that all differ rise with the rows, as ids and times do.
  if (distinct >= rows) return (row) => (filled === rows || placeOf(row) < filled ? row : NULL_RANK);
  const ranks = Math.min(distinct, filled);
  const extras = shares.slice(0, ranks).map((share) => Math.max(0, share * filled - 1));
  const spare = filled - ranks;
  const fit = extras.length === ranks || sum(extras) > spare ? spare / (sum(extras) || Infinity) : 1;
  let total = 0;
  const ends = extras.map((extra, rank) => rank + 1 + Math.round((total += extra * fit)));
  const head = ends.at(-1) ?? 0;
  return (row) => {
    const place = placeOf(row);
    if (place >= filled) return NULL_RANK;
    if (place >= head) return (ends.length + ((place - head) % (ranks - ends.length || ranks))) % ranks;
    let [low, high] = [0, ends.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (place < ends[middle]!) high = middle;
      else low = middle + 1;
    }
    return low;
  };
}
