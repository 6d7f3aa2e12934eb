// Scripts for a workload with no log and no queries: what any application does with its largest tables.
import type { Dialect } from '../core/databases/index.ts';
import { paragraph } from '../core/export/blocks.ts';
import { NO_QUERIES } from '../core/plan/omission.ts';
import { columnOf, quoteName, type Catalog, type Table } from './catalog.ts';
import { unlessRefused } from './schema/definition.ts';
import { nameList } from './schema/keys.ts';
import type { Loaded, Scripts } from './scripts.ts';
import { nameGiver } from './sql-text.ts';

const MOST_TABLES = 6;
const MOST_KEYS = 50_000;
const PAGE_ROWS = 20;
/** Those whose values read alike on both databases. */
const DRAWABLE = /^(integer|text|uuid|date|timestamp|timestamptz)$/;

interface Candidate {
  verb: string;
  weight: number;
  /** The columns whose values are drawn, and the statement with `where` in it. */
  key: string[];
  sql(table: string, where: string): string;
}

function candidatesOf(table: Table): Candidate[] {
  const { primaryKey, foreignKeys, indexes, columns } = table;
  const uniqueKeys = indexes.filter(({ isUnique, method }) => isUnique || method === 'exclusion');
  const isDrawable = (names: readonly string[]): boolean =>
    names.length > 0 && names.every((name) => DRAWABLE.test(columnOf(table, name).kind));
  if (!isDrawable(primaryKey))
    return [{ verb: 'list', weight: 2, key: [], sql: (name) => `SELECT * FROM ${name} LIMIT ${PAGE_ROWS}` }];

  const leading = [primaryKey[0], ...indexes.filter(({ where }) => !where).map(({ keys }) => keys[0]!.column)];
  const parent = foreignKeys.find((key) => isDrawable(key.columns) && leading.includes(key.columns[0]));
  const given = columns.filter(({ name, generated }) => !generated && !primaryKey.includes(name));
  const copied = nameList(given.map(({ name }) => name));
  const changed = given.findLast(({ identity }) => !identity);
  const isNumbered = primaryKey.length === 1 && columnOf(table, primaryKey[0]!).identity;
  const all: (Candidate | false | undefined)[] = [
    { verb: 'read', weight: 6, key: primaryKey, sql: (name, where) => `SELECT * FROM ${name} WHERE ${where}` },
    parent && {
      verb: 'list',
      weight: 2,
      key: parent.columns,
      sql: (name, where) => `SELECT * FROM ${name} WHERE ${where} ORDER BY ${nameList(primaryKey)} LIMIT ${PAGE_ROWS}`,
    },
    // A new row is a copy of another, so that it keeps the checks and the foreign keys.
    isNumbered &&
      uniqueKeys.length === 0 && {
        verb: 'insert',
        weight: 1,
        key: primaryKey,
        sql: (name, where) => `INSERT INTO ${name} (${copied})\nSELECT ${copied} FROM ${name} WHERE ${where}`,
      },
    changed && {
      verb: 'update',
      weight: 1,
      key: primaryKey,
      sql: (name, where) => `UPDATE ${name} SET ${quoteName(changed.name)} = ${quoteName(changed.name)} WHERE ${where}`,
    },
  ];
  return all.filter((each) => typeof each === 'object');
}

const whereOf = (key: readonly string[], valueAt: (at: number) => string): string =>
  key.map((name, at) => `${quoteName(name)} = ${valueAt(at)}`).join(' AND ');

/** Evenly through the table, so that a large one is not measured on a corner that fits in the cache. */
function keysQuery(table: Table, key: readonly string[], dialect: Dialect): string {
  const named = key.map((name, at) => `${quoteName(name)} AS key${at + 1}`).join(', ');
  const from = `FROM ${table.sql[dialect]} WHERE ${key.map((name) => `${quoteName(name)} IS NOT NULL`).join(' AND ')}`;
  if (table.rows <= MOST_KEYS) return `SELECT ${named} ${from}`;
  const numbered = `SELECT ${named}, row_number() OVER (ORDER BY ${nameList(key)}) - 1 AS place ${from}`;
  const keys = key.map((_, at) => `key${at + 1}`).join(', ');
  return `SELECT ${keys} FROM (${numbered}) AS numbered\nWHERE place % ${Math.ceil(table.rows / MOST_KEYS)} = 0`;
}

/** Whether it meets a row on each database. Where old rows may break a constraint, it is tried on them all. */
async function works(
  table: Table,
  { verb, key, sql }: Candidate,
  { dialects, postgres, sqlite }: Loaded,
): Promise<boolean> {
  const unvalidated = await postgres?.client.query(
    'SELECT FROM pg_constraint WHERE conrelid = $1::regclass AND NOT convalidated',
    [table.sql.postgres],
  );
  const tried = (dialect: Dialect): string => {
    const isOnAll = key.length === 0 || (unvalidated?.rowCount && verb !== 'read');
    return sql(
      table.sql[dialect],
      isOnAll ? 'true' : `(${nameList(key)}) = (${keysQuery(table, key, dialect)} LIMIT 1)`,
    );
  };
  const meetsRow = async (dialect: Dialect): Promise<boolean> => {
    if (dialect === 'postgres') return ((await postgres?.client.query(tried(dialect)))?.rowCount ?? 0) > 0;
    const statement = sqlite.prepare(tried(dialect));
    return statement.reader ? statement.get() !== undefined : statement.run().changes > 0;
  };
  sqlite.exec('BEGIN');
  await postgres?.client.query('BEGIN');
  try {
    for (const dialect of dialects) if (!(await unlessRefused(() => meetsRow(dialect)))) return false;
    return true;
  } finally {
    if (sqlite.inTransaction) sqlite.exec('ROLLBACK');
    await postgres?.client.query('ROLLBACK');
  }
}

export async function plainScripts({ tables }: Catalog, databases: Loaded): Promise<Scripts> {
  const giveName = nameGiver();
  const ties = (table: Table): number =>
    table.foreignKeys.length +
    tables.filter((each) => each.foreignKeys.some(({ parent }) => parent === table.id)).length;
  const largest = tables
    .filter(({ rows }) => rows > 0)
    .map((table) => ({ table, ties: ties(table) }))
    .sort((a, b) => b.table.rows - a.table.rows || b.ties - a.ties)
    .slice(0, MOST_TABLES);
  const scripts: Scripts['scripts'] = [];
  for (const { table } of largest)
    for (const candidate of candidatesOf(table)) {
      if (!(await works(table, candidate, databases))) continue;
      const { verb, weight, key } = candidate;
      const textOn = (dialect: Dialect): string => {
        const draw = key.length > 0 ? `${keysQuery(table, key, dialect)} \\draw\n` : '';
        return `${draw}${candidate.sql(
          table.sql[dialect],
          whereOf(key, (at) => `:key${at + 1}`),
        )};\n`;
      };
      const sql = Object.fromEntries(databases.dialects.map((dialect) => [dialect, textOn(dialect)]));
      scripts.push({ name: giveName(`${verb}-${table.id.toLowerCase().replace(/[^a-z\d]+/g, '-')}`), weight, sql });
    }
  const what = NO_QUERIES;
  const effect =
    'The scripts are plain reads and writes by key on the largest tables, so the result is about the schema and the data. Derive again with --log or --queries to measure the application.';
  return { scripts, omissions: [{ what, effect }], report: [paragraph(`${what}. ${effect}`)] };
}
