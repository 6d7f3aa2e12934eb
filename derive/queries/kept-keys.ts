// Many keys are unique only because the application keeps them so: it looks before it inserts, or makes a token. No
// index refuses a logged one that is inserted again, and each lookup would find more rows the longer a run went on.
import { groupsOf, maxBy, unique } from '../../core/base/collections.ts';
import { quoteName, type Column, type Table } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import { conditionsOf, keyNamedBy } from './conditions.ts';
import { checksOn, foreignKeysOf, keptKeysOf } from './keys.ts';
import { writesTo, type Kind } from './kinds.ts';
import type { NewParents } from './new-parents.ts';
import { FEWEST_PARENTS } from './references.ts';
import type { Scratch } from './scratch.ts';
import type { Mention, Query } from './statements.ts';
import { canBeNew, isNarrow, isUpsert, varietyOf, type Variables } from './variables.ts';

const MOST_ROWS_LOOKED_AT = 50_000;

/** The sets of columns by which rows are asked for, other than a declared key. The narrowest come first. */
function lookupsOf(table: Table, queries: readonly Query[]): Column[][] {
  const lookups = queries.flatMap((query) =>
    query.tree.uses
      .filter((use) => query.verb !== 'insert' && use.relation === table && !keyNamedBy(query, use))
      .map((use) => conditionsOf(query, 'equal', use))
      .filter((tests) => tests.some((test) => varietyOf(test) > 1))
      .map((tests) => tests.map(({ column }) => column))
      .map((asked) => table.columns.filter((column) => asked.includes(column))),
  );
  return groupsOf(lookups, (columns) => columns.map(({ name }) => name).join())
    .map(([columns]) => columns)
    .sort((a, b) => a.length - b.length);
}

async function neverRepeats(table: Table, key: readonly Column[], { ask, dialect }: Scratch): Promise<boolean> {
  const names = key.map(({ name }) => quoteName(name));
  const isWhole = names.map((name) => `${name} IS NOT NULL`).join(' AND ');
  const some = `SELECT ${names.join()} FROM ${table.sql[dialect]} WHERE ${isWhole} LIMIT ${MOST_ROWS_LOOKED_AT}`;
  const counts = `SELECT count(*) AS copies FROM (${some}) AS keys GROUP BY ${names.join()}`;
  const [[keys, mostCopies] = []] = await ask(`SELECT count(*), max(copies) FROM (${counts}) AS counts`);
  return Number(keys) >= FEWEST_PARENTS && Number(mostCopies) === 1;
}

/** Gives `keptKeys` to the tables that gain or lose rows. */
export async function findKeptKeys(kinds: readonly Kind[], scratch: Scratch): Promise<void> {
  const queries = kinds.flatMap((kind) => (kind.isReplayed ? kind.queries : []));
  const written = queries.flatMap(({ verb, tree }) => (verb === 'update' ? [] : (tree.target?.relation ?? [])));
  for (const table of unique(written).filter(isTable)) {
    const kept: string[][] = [];
    for (const key of lookupsOf(table, queries))
      if (await neverRepeats(table, key, scratch)) kept.push(key.map(({ name }) => name));
    table.keptKeys = kept;
  }
}

/** After its declared keys have been renewed, which may have done it. */
export function renewKeptKeys(insert: Query, kind: Kind, variables: Variables, parents: NewParents): void {
  const table = insert.tree.target!.relation;
  // Such a row takes the place of the one that had its key.
  if (kind.queries.includes(insert) && (isUpsert(insert) || writesTo(table, 'delete', kind).length > 0)) return;
  const loggedAs = (part: Mention): Mention => variables.of(part).mentions.find(({ sent }) => sent) ?? part;
  const canRenew = ({ column, constant }: Mention): boolean =>
    !!column &&
    !constant &&
    canBeNew(column) &&
    !isNarrow(column) &&
    foreignKeysOf(table, column).length + checksOn(table, column).length === 0;
  for (const key of keptKeysOf(table)) {
    const parts = insert.mentions.filter(({ role, column }) => role === 'written' && key.includes(column?.name ?? ''));
    const isLogged = parts.every((each) => each.constant ?? variables.isReplayed(variables.of(each)));
    if (parts.length !== key.length || !isLogged || parts.some((each) => parents.moves(each))) continue;
    const part = maxBy(parts.filter(canRenew), (each) => varietyOf(loggedAs(each)));
    if (!part) continue;
    variables.split(variables.of(part).mentions.filter(({ column }) => column === part.column)).source = 'new';
    insert.remarks.push(
      `Its ${part.column?.name} is made up, since no two of the application's rows share (${key.join(', ')}).`,
    );
  }
}
