// The columns, other than a declared key, by which the application asks for a table's rows.
import { groupsOf, mean, unique } from '../../core/base/collections.ts';
import { quoteName, type Column, type Table } from '../catalog.ts';
import { isTable, type Reference, type Use } from '../translation/tree.ts';
import { conditionsOf, hasLimit, joinsIn, keyNamedBy } from './conditions.ts';
import { isUniqueAlone } from './keys.ts';
import { rowsACall, type Kind } from './kinds.ts';
import { FEWEST_PARENTS } from './references.ts';
import type { Scratch } from './scratch.ts';
import type { Mention, Query } from './statements.ts';
import { varietyOf } from './variables.ts';

const MOST_ROWS_LOOKED_AT = 50_000;

export interface Asking {
  kind: Kind;
  query: Query;
  tests: Mention[];
  /** The tests are of a parent, and the rows are found by this column, which is joined with its key. */
  join?: { column: Column; key: Reference };
  /** A subquery finds the rows for each of its query's, so neither that query's limit nor its count is theirs. */
  isNested?: boolean;
  /** No value names the parents. A range or a limit picks them. */
  isPicking?: boolean;
}

export interface Lookup {
  table: Table;
  columns: Column[];
  askings: Asking[];
  /** That have one value of the columns. */
  usualRows: number;
  /** No index says so, but no two rows share them: the application looks before it inserts, or makes a token. */
  isKey: boolean;
}

/** Those that decide which values of the column are asked for. */
export const testsOf = ({ tests, join }: Asking, column: Column): Mention[] =>
  tests.filter((test) => (join ?? test).column === column);

function askingsFor(use: Use, query: Query, kind: Kind): Asking[] {
  const varies = ({ tests }: Asking): boolean => tests.some((test) => varietyOf(test) > 1);
  const direct = { kind, query, tests: conditionsOf(query, 'equal', use) };
  if (varies(direct)) return [direct];
  const joins = joinsIn(query)
    .flatMap(([a, b]) => [[a, b] as const, [b, a] as const])
    .filter(([own, key]) => own.use === use && key.use !== use && !isUniqueAlone(use.relation, own.column));
  // What a column must equal, the one that it is joined with must too.
  const passedOn = joins.flatMap(([own, other]) =>
    conditionsOf(query, 'equal', other.use)
      .filter(({ column }) => column === other.column && !isUniqueAlone(other.use.relation, column))
      .map((test) => ({ ...test, ...own })),
  );
  const isNested = joins.every(([, other]) => other.use.scope !== use.scope);
  if (passedOn.some((test) => varietyOf(test) > 1)) return [{ kind, query, tests: passedOn, isNested }];
  return joins
    .filter(([, key]) => isUniqueAlone(key.use.relation, key.column))
    .flatMap(([{ column }, key]): Asking | [] => {
      const asking = { kind, query, tests: conditionsOf(query, 'equal', key.use), join: { column, key }, isNested };
      if (varies(asking)) return asking;
      const isRanged = query.mentions.some(({ role, use: its }) => its === key.use && /^(low|high)$/.test(role));
      const isPicking = query.verb === 'select' && (isRanged || (isNested && hasLimit(query)));
      return isPicking ? { ...asking, tests: [], isPicking } : [];
    });
}

function askingsOf(table: Table, kinds: readonly Kind[]): Asking[] {
  return kinds.flatMap((kind) =>
    kind.queries.flatMap((query) =>
      query.tree.uses
        .filter((use) => query.verb !== 'insert' && use.relation === table && !keyNamedBy(query, use))
        .flatMap((use) => askingsFor(use, query, kind)),
    ),
  );
}

async function lookupOf(table: Table, columns: Column[], askings: Asking[], scratch: Scratch): Promise<Lookup> {
  const names = columns.map(({ name }) => quoteName(name));
  const isWhole = names.map((name) => `${name} IS NOT NULL`).join(' AND ');
  const some = `SELECT ${names.join()} FROM ${table.sql[scratch.dialect]} WHERE ${isWhole} LIMIT ${MOST_ROWS_LOOKED_AT}`;
  const counts = `SELECT count(*) AS copies FROM (${some}) AS keys GROUP BY ${names.join()}`;
  const [[keys, copies] = []] = await scratch.ask(`SELECT count(*), avg(copies) FROM (${counts}) AS counts`);
  const found =
    mean(askings.flatMap(({ kind, query, isNested }) => (isNested ? [] : (rowsACall(kind, query) ?? [])))) || 0;
  const usualRows = Math.max(1, found, (Number(copies) || 0) * Math.max(1, table.rows / MOST_ROWS_LOOKED_AT));
  const isKey = Number(keys) >= FEWEST_PARENTS && Number(copies) === 1 && askings.some(({ join }) => !join);
  return { table, columns, askings, usualRows, isKey };
}

/** Of the tables that may gain or lose rows, which it gives their `keptKeys`. The narrowest come first. */
export async function findLookups(all: readonly Kind[], scratch: Scratch): Promise<Lookup[]> {
  const kinds = all.filter(({ isReplayed }) => isReplayed);
  const written = kinds
    .flatMap(({ queries }) =>
      queries.flatMap(({ verb, tree }) => (verb === 'update' ? [] : (tree.target?.relation ?? []))),
    )
    .filter(isTable);
  // A row may be added to a parent too.
  const parents = new Set(written.flatMap(({ foreignKeys }) => foreignKeys.map(({ parent }) => parent)));
  const lookups: Lookup[] = [];
  for (const table of unique([...written, ...(kinds[0]?.catalog.tables.filter(({ id }) => parents.has(id)) ?? [])])) {
    const columnsOf = (asking: Asking): Column[] =>
      table.columns.filter((column) => testsOf(asking, column).length > 0 || asking.join?.column === column);
    const own: Lookup[] = [];
    for (const askings of groupsOf(askingsOf(table, kinds), (each) =>
      columnsOf(each)
        .map(({ name }) => name)
        .join(),
    ))
      own.push(await lookupOf(table, columnsOf(askings[0]), askings, scratch));
    table.keptKeys = own.filter(({ isKey }) => isKey).map(({ columns }) => columns.map(({ name }) => name));
    lookups.push(...own);
  }
  return lookups.sort((a, b) => a.columns.length - b.columns.length);
}
