// A log does not say how many rows a DELETE found. The data and the rest of the traffic give an estimate.
import { groupsOf, mean, sum, unique } from '../../core/base/collections.ts';
import { quoteName, type Table } from '../catalog.ts';
import { conflictingKeyOf } from './arrivals.ts';
import { conditionsOf, keyNamedBy } from './conditions.ts';
import { originOf, tableWith } from './keys.ts';
import { stepOf, type Kind, type Write } from './kinds.ts';
import { rowsWrittenBy } from './queues.ts';
import type { Scratch } from './scratch.ts';
import { byOrder, keyOf, sightingsIn, type Sighting } from './sightings.ts';
import type { Mention, Query } from './statements.ts';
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

/** In all of the traffic, the rows that `writes` gave to an owner which one of `owners` names. */
export function rowsWrittenFor(
  owners: readonly Mention[],
  writes: readonly { mention: Mention; rows: number }[],
): number {
  const named = new Set(owners.flatMap(({ sent }) => sent?.flat(2) ?? []));
  return sum(
    writes.map(({ mention, rows }) => rows * mean(mention.sent?.flat(2).map((raw) => +named.has(raw)) ?? [0])),
  );
}

/** Of the rows that it names. An upsert makes each key once, and again after each of the `removals` of its owner. */
function newShareOf({ query, kind }: Write, table: Table, removals: readonly Sighting[]): number {
  if (insertsOnly(query)) return 1;
  const key = conflictingKeyOf(query, table) ?? [];
  const writes = sightingsIn(
    query,
    kind,
    key,
    key.map(({ column }) => column),
  );
  const column = removals[0]?.parts[0]?.mention.column;
  const ownerOf = ({ parts }: Sighting): string | undefined =>
    parts.find(({ mention }) => mention.column === column)?.raw;
  let made = 0;
  for (const life of groupsOf([...writes, ...removals].sort(byOrder), ownerOf)) {
    const held = new Set<string>();
    for (const each of life)
      if (each.query !== query) held.clear();
      else if (!held.has(keyOf(each))) {
        held.add(keyOf(each));
        made++;
      }
  }
  return made / writes.length || 0;
}

/** In a call, for one that names only an owner, as that of a table in which rows wait between two transactions. */
export function rowsStagedFor(removal: Query, table: Table, kind: Kind, supply: Supply): number | undefined {
  const [owner, ...others] = removal.mentions;
  if (owner?.role !== 'equal' || others.length > 0 || keyNamedBy(removal) || stepOf(kind, removal)?.loop)
    return undefined;
  const removals = sightingsIn(removal, kind, [owner], [owner.column]);
  const inserts = supply.insertsInto(table).flatMap((insert) => {
    const mention = insert.query.mentions.find(({ role, column }) => role === 'written' && column === owner.column);
    return mention
      ? { mention, rows: rowsWrittenBy(insert.query, insert.kind) * newShareOf(insert, table, removals) }
      : [];
  });
  const rows = rowsWrittenFor([owner], inserts) / kind.transaction.count;
  return rows >= 1 ? rows : undefined;
}

/** The data has none of its rows, and the traffic adds none, as where an ORM clears every table that could have some. */
export const staysEmpty = (table: Table, { catalog, isReplayed }: Kind, supply: Supply): boolean =>
  isReplayed &&
  table.rows === 0 &&
  supply.insertsInto(table).length + supply.insertedInto(table) === 0 &&
  catalog.tables.some(({ rows }) => rows > 0);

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
