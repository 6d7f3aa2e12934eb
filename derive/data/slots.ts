// A slot fills a column of a row, or the columns of a foreign key, from a rank.
import type { Random } from '../../core/script/random.ts';
import type { ColumnValues } from './column-values.ts';
import type { Values } from './judge.ts';
import type { ColumnProfile } from './profile.ts';
import { shuffle } from './shuffle.ts';
import { NULL_RANK, spread } from './spread.ts';

export interface Slot {
  /** The columns that it fills. */
  places: number[];
  /** Columns of its key that earlier slots fill. */
  shared: number[];
  isNullable: boolean;
  /** No two rows get one value unless a repair gives it. */
  isDistinct: boolean;
  /** How many ranks are dealt, and how many there could be. */
  size: number;
  capacity(): number;
  /** Once the number of rows is known. Gives each row's rank. */
  deal(rows: number): (row: number) => number;
  /** False if the row cannot have that rank. */
  fill(values: Values, rank: number, row: number): boolean;
  /** A value of another style. */
  alternative?(random: Random): string | undefined;
}

interface Dealt {
  profile: ColumnProfile;
  isUnique: boolean;
  isNullable: boolean;
  seed: number;
}

function dealer({ profile, isUnique, isNullable, seed }: Dealt): (this: Slot, rows: number) => (row: number) => number {
  return function (rows) {
    const capacity = this.capacity();
    const nullShare = Math.max(isNullable ? profile.nullShare : 0, isUnique ? 1 - capacity / (rows || 1) : 0);
    this.size = Math.min(capacity, isUnique ? rows : Math.max(1, profile.distinct));
    const shares = isUnique ? [] : profile.common.map(({ share }) => share);
    return spread({ rows, nullShare, distinct: this.size, shares, seed });
  };
}

export function columnSlot(place: number, { style, alternatives }: ColumnValues, dealt: Dealt): Slot {
  return {
    places: [place],
    shared: [],
    isNullable: dealt.isNullable,
    isDistinct: dealt.isUnique && !style.mayRepeat,
    size: 0,
    capacity: () => style.capacity,
    deal: dealer(dealt),
    fill(values, rank) {
      values[place] = rank === NULL_RANK || style.capacity === 0 ? null : style.valueAt(rank);
      return values[place] !== null || dealt.isNullable;
    },
    alternative(random) {
      // The check's own literals come first, and are the likeliest to be what it wants.
      const other = alternatives[random.fraction() < 0.5 ? 0 : random.uint32() % alternatives.length];
      return other?.valueAt(Math.floor(random.fraction() * Math.min(other.capacity, Math.max(this.size, 10))));
    },
  };
}

/** Stands for the value of the real row that this one is modelled on. A repair gives a rank of the style. */
const OWN_RANK = -2;

export function modelledSlot(slot: Slot, valueOf: (row: number) => string | null, isDistinct: boolean): Slot {
  return {
    ...slot,
    isDistinct,
    deal(rows) {
      slot.deal.call(this, rows);
      return () => OWN_RANK;
    },
    fill(values, rank, row) {
      if (rank !== OWN_RANK) return slot.fill(values, rank, row);
      for (const place of slot.places) values[place] = valueOf(row);
      return true;
    },
  };
}

/** The table that a foreign key leads to. */
export interface Parent {
  rows: number;
  valueAt(row: number, place: number): string | null;
}

export interface Reference extends Dealt {
  parent: Parent;
  isToItself: boolean;
  /** Each column's place in the row and in the parent's. */
  own: [number, number][];
  shared: [number, number][];
  /** Those of its own that can be NULL. */
  nullable: number[];
  /** Values of its first column that some rows must have. */
  constants: readonly string[];
  /** Each row's parent, where the real rows tell. A rank is then a row of the parent. */
  parentRows: ((row: number) => number) | undefined;
}

export function referenceSlot(reference: Reference): Slot {
  const { parent, isToItself, own, shared, nullable, constants, seed, parentRows } = reference;
  let index: Map<string, number[]> | undefined;
  let parentAt: ((rank: number) => number) | undefined;
  const everyRow = (): number[] => Array.from({ length: parent.rows }, (_, row) => row);

  /** Popular parents are scattered, as in real data. */
  const scattered = (): ((rank: number) => number) => {
    const rowAt = isToItself ? (rank: number) => rank : shuffle(parent.rows, seed);
    const pinned =
      constants.length > 0 ? everyRow().filter((row) => constants.includes(parent.valueAt(row, own[0]![1])!)) : [];
    return (rank) => pinned[rank] ?? rowAt(rank % parent.rows);
  };
  // A row refers to an earlier row of its table, so that a tree has no loops for a recursive query to get lost in.
  const parentOf = (values: Values, rank: number, row: number): number | undefined => {
    const isOwn = parentRows && rank < parent.rows && (!isToItself || rank === parentRows(row));
    if (isOwn && shared.every(([place, from]) => values[place] === parent.valueAt(rank, from))) return rank;
    if (shared.length === 0) {
      const chosen = parent.rows > 0 ? (parentAt ??= scattered())(rank) : undefined;
      return isToItself && chosen! >= row ? chosen! % row || 0 : chosen;
    }
    index ??= Map.groupBy(everyRow(), (each) => shared.map(([, place]) => parent.valueAt(each, place)).join('\0'));
    const matches = index.get(shared.map(([place]) => values[place]).join('\0'));
    const chosen = matches?.[rank % matches.length];
    return isToItself && chosen! >= row ? matches![0] : chosen;
  };
  const deal = dealer(reference);

  return {
    places: own.map(([place]) => place),
    shared: shared.map(([place]) => place),
    isNullable: nullable.length > 0,
    isDistinct: false,
    size: 0,
    capacity: () => parent.rows,
    deal(rows) {
      index = parentAt = undefined;
      const dealt = deal.call(this, rows);
      return parentRows ?? dealt;
    },
    fill(values, rank, row) {
      // A key with a NULL in it is not checked.
      const isUnchecked = shared.some(([place]) => values[place] === null);
      const found = parentOf(values, Math.max(0, rank), row);
      const chosen = found ?? (parent.rows > 0 ? Math.max(0, rank) % parent.rows : undefined);
      for (const [place, from] of own) values[place] = chosen === undefined ? null : parent.valueAt(chosen, from);
      const isNull =
        rank === NULL_RANK || found === undefined || (isToItself && found === row && parentRows?.(row) !== row);
      if (isNull) for (const place of nullable) values[place] = null;
      return (
        (found !== undefined || isUnchecked || nullable.length > 0) &&
        own.every(([place]) => values[place] !== null || nullable.includes(place))
      );
    },
  };
}
