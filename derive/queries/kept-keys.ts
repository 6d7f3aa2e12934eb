// Many keys are unique only because the application keeps them so: it looks before it inserts, or makes a token. No
// index refuses a logged one that is inserted again, and each lookup would find more rows the longer a run went on.
import { groupsOf } from '../../core/base/collections.ts';
import { quoteName, type Column, type Table } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import { conditionsOf, keyNamedBy } from './conditions.ts';
import { checksOn, foreignKeysOf } from './keys.ts';
import { FEWEST_PARENTS } from './references.ts';
import type { Scratch } from './scratch.ts';
import type { Query } from './statements.ts';
import { canBeNew, isNarrow, varietyOf, type Variables } from './variables.ts';
import type { Workshop } from './workshop.ts';

const MOST_ROWS_LOOKED_AT = 50_000;

/** The sets of columns by which rows are asked for, other than a declared key. The narrowest come first. */
function lookupsOf(table: Table, queries: readonly Query[]): Column[][] {
  const lookups = queries.flatMap((query) =>
    query.tree.uses
      .filter((use) => query.verb !== 'insert' && use.relation === table && !keyNamedBy(query, use))
      .map((use) => conditionsOf(query, 'equal', use).map(({ column }) => column))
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

/** After its declared keys have been renewed, which may have done it. */
export async function renewKeptKeys(insert: Query, variables: Variables, workshop: Workshop): Promise<void> {
  const { supply, parents, scratch } = workshop;
  const table = insert.tree.target?.relation;
  if (!table || !isTable(table) || supply.keepsItsSize(table)) return;
  const canRenew = (column: Column): boolean =>
    canBeNew(column) && !isNarrow(column) && foreignKeysOf(table, column).length + checksOn(table, column).length === 0;
  for (const key of lookupsOf(table, supply.queries)) {
    const parts = insert.mentions.filter(({ role, column }) => role === 'written' && column && key.includes(column));
    const isLogged = parts.every((each) => each.constant ?? variables.isReplayed(variables.of(each)));
    if (parts.length !== key.length || !isLogged || parts.some((each) => parents.moves(each))) continue;
    const part = variables.newestOf(
      parts.filter((each) => varietyOf(each) > 1 && each.column && canRenew(each.column)),
    );
    if (!part || !(await neverRepeats(table, key, scratch))) continue;
    variables.split(variables.of(part).mentions.filter(({ column }) => column === part.column)).source = 'new';
    const names = key.map(({ name }) => name).join(', ');
    insert.remarks.push(
      `Its ${part.column?.name} is made up, since no two of the application's rows share (${names}).`,
    );
  }
}
