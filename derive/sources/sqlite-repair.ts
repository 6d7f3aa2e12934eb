// An application may register collations and functions, without which SQLite will not read its tables.
import type Sqlite from 'better-sqlite3';
import { messageOf } from '../../core/base/errors.ts';
import { DIALECTS } from '../../core/databases/index.ts';
import { withBuiltInCollations } from '../../core/script/collations.ts';
import { quoteName, quoteText } from '../catalog.ts';
import { isRefusal } from '../schema/definition.ts';
import type { Loss } from '../schema/losses.ts';
import { textOf, tokensOf } from '../sql-text.ts';
import { schemaRows, type SchemaRow } from './sqlite-catalog.ts';
import { firingOf } from './sqlite-definitions.ts';

const HAS_COLUMN = `SELECT 1 FROM sqlite_schema t, pragma_table_xinfo(t.name) c
  WHERE t.type = 'table' AND t.rootpage > 0 AND c.name = ? COLLATE NOCASE`;

function rewrite(database: Sqlite.Database, changed: readonly SchemaRow[]): void {
  if (changed.length === 0) return;
  database.unsafeMode(true).pragma('writable_schema = ON');
  for (const { sql, name, type } of changed)
    database.prepare('UPDATE sqlite_schema SET sql = ? WHERE name = ? AND type = ?').run(sql, name, type);
  database.exec('PRAGMA writable_schema = RESET').unsafeMode(false);
}

function refusalOf(database: Sqlite.Database, sql: string): string {
  try {
    database.prepare(sql);
    return '';
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return messageOf(error);
  }
}

/** Stock SQLite takes a word in double quotes that names no column for text. Ours refuses whatever uses `proof`. */
function requoteTexts(database: Sqlite.Database, owner: string, proof: string): void {
  const word = /^no such column: "(.*)" - should this be a string/s.exec(refusalOf(database, proof))?.[1];
  // The same word may be meant as that column a line further on.
  if (word === undefined || database.prepare(HAS_COLUMN).get(word)) return;
  const changed = schemaRows(database).flatMap((row) => {
    const tokens = /^(trigger|view)$/.test(row.type) && row.table === owner ? tokensOf(row.sql, 'sqlite') : [];
    const found = tokens.filter(({ text }) => text === quoteName(word));
    const sql = textOf(tokens.map((token) => (found.includes(token) ? { ...token, text: quoteText(word) } : token)));
    return found.length > 0 ? { ...row, sql } : [];
  });
  rewrite(database, changed);
  if (changed.length > 0) requoteTexts(database, owner, proof);
}

function replaceCollations(database: Sqlite.Database, rows: readonly SchemaRow[]): Loss[] {
  const changed = rows
    .filter(({ sql }) => /collate/i.test(sql))
    .map((row) => ({ ...row, ...withBuiltInCollations(tokensOf(row.sql, 'sqlite')) }))
    .filter(({ replaced }) => replaced.length > 0);
  rewrite(database, changed);
  // Their indexes are now out of order, which is harmless: rows are only ever read from end to end.
  return changed.flatMap(({ name, replaced }) =>
    replaced.map((collation): Loss => ({ kind: 'Collation', name: `${collation} in ${name}`, missingOn: DIALECTS })),
  );
}

/** A virtual generated column is computed as it is read. The function's first argument stands in for its result. */
function standInFunctions(database: Sqlite.Database, table: string): Loss[] {
  const name = /^unknown function: (.+)\(\)/.exec(refusalOf(database, `SELECT * FROM ${quoteName(table)}`))?.[1];
  if (name === undefined) return [];
  database.function(name, { deterministic: true, varargs: true, safeIntegers: true }, (first: unknown = null) => first);
  return [{ kind: 'Function', name, missingOn: DIALECTS }, ...standInFunctions(database, table)];
}

/** Changes the scratch copy so that all its rows can be read, and returns what it lacks. */
export function makeReadable(database: Sqlite.Database): Loss[] {
  const rows = schemaRows(database);
  const losses = [
    ...replaceCollations(database, rows),
    ...rows.flatMap(({ type, name }) => (type === 'table' ? standInFunctions(database, name) : [])),
  ];
  for (const { name } of rows.filter(({ type }) => type === 'view'))
    requoteTexts(database, name, `SELECT * FROM ${quoteName(name)}`);
  for (const row of rows.filter(
    ({ type, table }) => type === 'trigger' && !refusalOf(database, `SELECT * FROM ${quoteName(table)}`),
  )) {
    const columns = database.prepare('SELECT name FROM pragma_table_info(?)').pluck().all(row.table) as string[];
    requoteTexts(database, row.table, firingOf(row, columns));
  }
  return losses;
}
