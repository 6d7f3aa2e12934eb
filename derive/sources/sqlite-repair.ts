// An application may register collations and functions, without which SQLite will not read its tables.
import type Sqlite from 'better-sqlite3';
import { messageOf } from '../../core/base/errors.ts';
import { DIALECTS } from '../../core/databases/index.ts';
import { withBuiltInCollations } from '../../core/script/collations.ts';
import { quoteName } from '../catalog.ts';
import { isRefusal } from '../schema/definition.ts';
import type { Loss } from '../schema/losses.ts';
import { tokensOf } from '../sql-text.ts';
import { schemaRows, type SchemaRow } from './sqlite-catalog.ts';

function replaceCollations(database: Sqlite.Database, rows: readonly SchemaRow[]): Loss[] {
  const changed = rows
    .filter(({ sql }) => /collate/i.test(sql))
    .map((row) => ({ ...row, ...withBuiltInCollations(tokensOf(row.sql, 'sqlite')) }))
    .filter(({ replaced }) => replaced.length > 0);
  if (changed.length === 0) return [];
  database.unsafeMode(true).pragma('writable_schema = ON');
  for (const { sql, name, type } of changed)
    database.prepare('UPDATE sqlite_schema SET sql = ? WHERE name = ? AND type = ?').run(sql, name, type);
  database.exec('PRAGMA writable_schema = RESET').unsafeMode(false);
  // Their indexes are now out of order, which is harmless: rows are only ever read from end to end.
  return changed.flatMap(({ name, replaced }) =>
    replaced.map((collation): Loss => ({ kind: 'Collation', name: `${collation} in ${name}`, missingOn: DIALECTS })),
  );
}

/** A virtual generated column is computed as it is read. The function's first argument stands in for its result. */
function standInFunctions(database: Sqlite.Database, table: string): Loss[] {
  try {
    database.prepare(`SELECT * FROM ${quoteName(table)}`);
    return [];
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const name = /^unknown function: (.+)\(\)/.exec(messageOf(error))?.[1];
    if (name === undefined) return [];
    database.function(
      name,
      { deterministic: true, varargs: true, safeIntegers: true },
      (first: unknown = null) => first,
    );
    return [{ kind: 'Function', name, missingOn: DIALECTS }, ...standInFunctions(database, table)];
  }
}

/** Changes the scratch copy so that all its rows can be read, and returns what it lacks. */
export function makeReadable(database: Sqlite.Database): Loss[] {
  const rows = schemaRows(database);
  return [
    ...replaceCollations(database, rows),
    ...rows.flatMap(({ type, name }) => (type === 'table' ? standInFunctions(database, name) : [])),
  ];
}
