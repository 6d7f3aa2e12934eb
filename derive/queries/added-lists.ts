// A DELETE that lists its keys needs a row for each, and so do its parents' children. One INSERT makes them from lists.
import { mean } from '../../core/base/collections.ts';
import type { Column, Table } from '../catalog.ts';
import { placesOf } from './batches.ts';
import { foreignKeysOf, uniqueKeysOf } from './keys.ts';
import { textOf } from './shapes.ts';
import type { Mention, Query } from './statements.ts';
import { canBeNew, type Batch, type Variable } from './variables.ts';

export const MOST_COPIES = 500;

/** For each occurrence, a logged key for each row. */
export type Keys = string[][];

export interface Listing {
  /** It gets the keys. Without one, they only count the rows. */
  column: Column | undefined;
  keys: Keys;
  /** Of the table's other unique keys, a column each. They get new values. */
  renewed: Column[];
  /** Where the keys are of parents that were added. */
  parents?: Batch;
}

/** The columns that an added INSERT names, and those of them whose values are not its to choose. */
export interface Named {
  table: Table;
  columns: readonly Column[];
  given: ReadonlyMap<Column, unknown>;
  uniqueKeys: readonly string[][];
}

/** Rows that an INSERT … SELECT copies must also differ in the keys of the table that they go to. */
export function keysToKeepIn(table: Table, queries: readonly Query[]): string[][] {
  const targets = queries.flatMap(({ verb, tree: { target, uses } }) =>
    verb === 'insert' && target && uses.some((use) => use !== target && use.relation === table) ? target.relation : [],
  );
  const isShared = (name: string): boolean => table.columns.some((column) => column.name === name);
  return [...uniqueKeysOf(table), ...targets.flatMap(uniqueKeysOf).filter((key) => key.every(isShared))];
}

/** The database makes it differ. */
export const isNumbered = (key: readonly string[], { table, columns }: Named): boolean =>
  table.columns.some((column) => key.includes(column.name) && !columns.includes(column));

/** Undefined if its rows could not all differ. */
export function listingOf(column: Column | undefined, keys: Keys, named: Named): Listing | undefined {
  const { table, columns, given, uniqueKeys } = named;
  const repeats = keys.some((each) => new Set(each).size < each.length);
  const isFree = (each: Column): boolean =>
    !given.has(each) && canBeNew(each) && foreignKeysOf(table, each).length === 0;
  const open = uniqueKeys.filter((key) => !isNumbered(key, named) && (repeats || !key.includes(column?.name ?? '')));
  const renewed = open.flatMap((key) => columns.findLast((each) => key.includes(each.name) && isFree(each)) ?? []);
  return renewed.length === open.length ? { column, keys, renewed } : undefined;
}

/** Each parent gets `perParent` rows, or one where its keys allow no more. */
export function childListingOf(
  column: Column,
  made: Variable,
  ofParents: Keys,
  perParent: number,
  named: Named,
): Listing | undefined {
  const keysFor = (rows: number): Keys =>
    ofParents.map((keys) => {
      const length = Math.min(MOST_COPIES, Math.max(1, Math.round(rows * keys.length)));
      return Array.from({ length }, (_, at) => keys[at % keys.length] ?? 'NULL');
    });
  const listing =
    listingOf(column, keysFor(perParent), named) ?? listingOf(column, keysFor(Math.min(1, perParent)), named);
  const keys = ofParents.map((raws) => placesOf(raws.map((raw) => textOf(raw) ?? '')));
  return listing && { ...listing, parents: { made, keys } };
}

/** As many in each occurrence, for rows that no logged key names. */
export const countedKeys = (rows: number, occurrences: number): Keys =>
  Array<string[]>(occurrences).fill(
    Array.from({ length: Math.min(MOST_COPIES, Math.round(rows)) }, (_, at) => String(at)),
  );

export const meanLengthOf = (keys: Keys): number => mean(keys.map(({ length }) => length));

export const asList = (mention: Mention, { keys }: Listing): Mention =>
  Object.assign(mention, { depth: 1, sent: keys.map((each) => [each]) });
