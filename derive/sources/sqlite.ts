// A SQLite source. It is always a scratch copy, so the user's file is never open for long and never for writing.
import type Sqlite from 'better-sqlite3';
import { messageOf } from '../../core/base/errors.ts';
import { DIALECTS } from '../../core/databases/index.ts';
import { quoteName, type Catalog, type Table } from '../catalog.ts';
import { PREFIX_LENGTH, profileOf, SAMPLE_ROWS, type TableProfile } from '../data/profile.ts';
import { isRefusal, unlessRefused } from '../schema/definition.ts';
import type { Loss } from '../schema/losses.ts';
import { fromSqlite } from '../values.ts';
import { BATCH_ROWS, type Source, type SourceRow } from './source.ts';
import { foreignKeysOf, relationOf, schemaRows, searchIndexOf, tableOf } from './sqlite-catalog.ts';
import { definitionsOf, holdsRows, KINDS } from './sqlite-definitions.ts';
import { makeReadable } from './sqlite-repair.ts';
import { textAfter } from './sqlite-text.ts';
import { declaredKind } from './sqlite-types.ts';
import { ANALYZE } from '../schema/for-sqlite.ts';

/** The golden ratio spreads the sample evenly, and never falls in step with rows that repeat. */
const sampleOf = ({ sql, columns }: Table, share: number): string =>
  `FROM (SELECT ${columns.map(({ name }) => quoteName(name)).join()}, row_number() OVER () AS "row#" FROM ${sql.sqlite}) WHERE "row#" * 2654435769 % 4294967296 < ${Math.ceil(share * 2 ** 32)}`;

function profile(database: Sqlite.Database, table: Table): TableProfile {
  const names = table.columns.map(({ name }) => quoteName(name));
  const from = `FROM ${table.sql.sqlite}`;
  const cells = table.columns.map(({ kind }, at) => {
    const name = names[at]!;
    if (kind === 'boolean') return `'1:' || CASE ${name} WHEN 1 THEN 't' WHEN 0 THEN 'f' END`;
    const text = kind === 'bytes' ? `'\\x' || hex(${name})` : name;
    return `CASE WHEN ${name} NOT NULL THEN octet_length(${text}) || ':' || substr(${text}, 1, ${PREFIX_LENGTH})
      || iif(octet_length(${text}) > ${PREFIX_LENGTH}, substr(${text}, -20), '') END`;
  });
  const select = (sql: string): unknown[][] => database.prepare(sql).raw().all() as unknown[][];
  return profileOf(
    table,
    select(`SELECT ${cells.join()} ${sampleOf(table, SAMPLE_ROWS / table.rows)}`) as string[][],
    select(`SELECT ${names.map((name) => `count(DISTINCT ${name})`).join()} ${from}`)[0]!.map(Number),
  );
}

export function sqliteSource(database: Sqlite.Database): Source {
  const catalog: Catalog = { dialect: 'sqlite', tables: [], views: [] };
  const losses: Loss[] = makeReadable(database);
  const all = schemaRows(database);
  const readable = all.filter((row) => {
    try {
      if (holdsRows(row)) catalog.tables.push(tableOf(database, row, all));
      if (row.type === 'view')
        catalog.views.push({ ...relationOf(database, row), query: textAfter(row.sql, 'as')!, isMaterialized: false });
      return true;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      losses.push({ kind: KINDS[row.type], name: row.name, missingOn: DIALECTS, reason: messageOf(error) });
      return false;
    }
  });

  catalog.views.push(...readable.flatMap((row) => searchIndexOf(database, row, catalog.tables) ?? []));

  const definitions = readable.flatMap((row) => {
    const table = holdsRows(row) ? catalog.tables.find(({ id }) => id === row.name) : undefined;
    const own = definitionsOf(row, catalog);
    if (row.type === 'trigger' || row.type === 'virtual')
      losses.push({ kind: own[0]!.kind, name: own[0]!.name, missingOn: ['postgres'] });
    if (table && /\bon\s+conflict\s+(ignore|replace)\b/i.test(row.sql))
      losses.push({ kind: 'Conflict clause', name: row.name, missingOn: ['postgres'] });
    for (const key of table ? foreignKeysOf(database, row, catalog.tables) : []) {
      if (key.parentColumns.length === key.columns.length) table!.foreignKeys.push(key);
      else losses.push({ kind: 'Foreign key', name: key.name, missingOn: ['postgres'], reason: 'it leads nowhere' });
    }
    for (const { name, kind, type } of table?.columns ?? [])
      if (kind !== (declaredKind(type.sqlite) ?? kind))
        losses.push({
          kind: 'Column type',
          name: `${row.name}.${name} (${type.sqlite})`,
          missingOn: ['postgres'],
          reason: `its values make it ${type.postgres}`,
        });
    return own;
  });

  const wasAnalysed = database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_stat1'").get();
  return {
    catalog,
    schema: { definitions, ending: wasAnalysed ? ANALYZE : undefined, losses },
    profile: (table) => Promise.resolve(profile(database, table)),
    read(table, columns, share, take) {
      const sql = `SELECT ${columns.map(({ name }) => quoteName(name)).join()} ${sampleOf(table, share)}`;
      for (const row of database.prepare(sql).raw().iterate() as Iterable<SourceRow>)
        take([columns.map((column, at) => fromSqlite(column, row[at] ?? null))]);
      return Promise.resolve(share < 1 ? 'sample' : 'whole');
    },
    askNumber: (query) => unlessRefused(() => Number(database.prepare(query).pluck().get())),
    inSnapshot: (action) => action(),
    async copy(take) {
      for (const table of catalog.tables) {
        const sql = `SELECT ${table.columns.map(({ name }) => quoteName(name)).join()} FROM ${table.sql.sqlite}`;
        const rows: SourceRow[] = [];
        for (const row of database.prepare(sql).raw().iterate())
          if (rows.push(row as SourceRow) === BATCH_ROWS) await take(table, rows.splice(0));
        if (rows.length > 0) await take(table, rows);
      }
    },
  };
}
