// A log does not say how many rows a DELETE found. The data and the rest of the traffic give an estimate.
import { mean, unique } from '../../core/base/collections.ts';
import { quoteName, type Table } from '../catalog.ts';
import { conditionsOf, keyNamedBy } from './conditions.ts';
import { originOf, tableWith } from './keys.ts';
import type { Kind } from './kinds.ts';
import type { Scratch } from './scratch.ts';
import type { Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { insertsOnly } from './upserts.ts';
import { NEARLY_ALL } from './variables.ts';

/** With so many more keys named than written, many were not there. */
const NAMED_TO_WRITTEN = 1.5;

/** In a call, for one that takes all the children of the parents that it names. Each has as many as the others. */
export async function likelyRowsOf(
  removal: Query,
  table: Table,
  { catalog }: Kind,
  { ask, dialect }: Scratch,
): Promise<number | undefined> {
  const [{ column, sent, constant } = {}, ...others] = conditionsOf(removal);
  if (!column || constant || others.length > 0 || removal.mentions.length > 1 || keyNamedBy(removal)) return undefined;
  const key = originOf(catalog, table, column);
  const parent = key === column ? undefined : tableWith(catalog, key);
  if (!parent?.rows) return undefined;
  const [[children] = []] = await ask(`SELECT count(${quoteName(column.name)}) FROM ${table.sql[dialect]}`);
  const parents = mean(sent?.flat().map(({ length }) => length) ?? [1]);
  const rows = (parents * Number(children)) / parent.rows;
  // The application may delete just where there are some.
  return rows >= 1 ? rows : undefined;
}

/** Upserts fill its table, and it names the same keys far more often. Replayed together, the two settle as they did. */
export function forgetsCachedKeys(removal: Query, table: Table, supply: Supply): boolean {
  const inserts = supply.insertsInto(table);
  const repeats = conditionsOf(removal).every(
    ({ sent = [] }) => unique(sent.flat(2)).length < NEARLY_ALL * sent.flat(2).length,
  );
  return (
    !!keyNamedBy(removal) &&
    repeats &&
    inserts.length > 0 &&
    inserts.every(({ query }) => !insertsOnly(query)) &&
    supply.deletedFrom(table) > NAMED_TO_WRITTEN * supply.insertedInto(table)
  );
}
