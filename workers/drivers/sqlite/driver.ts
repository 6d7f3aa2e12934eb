// SQLite, through better-sqlite3. A call blocks its thread, so a connection with neighbours backs off by itself when
// the database is busy.
import Database from 'better-sqlite3';
import { normalPragmaValue, PRAGMAS } from '../../../core/databases/pragmas.ts';
import { sqlite } from '../../../core/databases/sqlite.ts';
import { toText } from '../../../core/script/value.ts';
import type { Endpoint } from '../../messages.ts';
import type { Connecting, Connection, Driver, Rows } from '../connection.ts';
import { execute, plainRunner, query, QueryError, send } from '../query.ts';
import { SqliteConnection, sqliteFailure } from './connection.ts';
import { copyRows, insertRows } from './rows.ts';

const ALWAYS_RECORDED = [
  'journal_mode',
  'synchronous',
  'fullfsync',
  'foreign_keys',
  'busy_timeout',
  'page_size',
  'cache_size',
  'mmap_size',
  'temp_store',
  'wal_autocheckpoint',
];
const OPENING_TIMEOUT_MS = 10_000;

const databaseOf = (connection: Connection): Database.Database => (connection as SqliteConnection).database;

// Names and values were checked against a closed list when the plan was expanded.
function setPragmas(database: Database.Database, settings: [string, string][]): void {
  database.exec(settings.map(([name, value]) => `PRAGMA ${name} = '${value}';`).join(''));
}

function configureForSetup(database: Database.Database, settings: Record<string, string>): void {
  // Dumps write to the schema table and to shadow tables.
  database.unsafeMode(true);
  const ofFile = Object.entries(settings).filter(([name]) => PRAGMAS[name]!.ofFile);
  setPragmas(database, [
    ['journal_mode', 'MEMORY'],
    ['synchronous', 'OFF'],
    ...ofFile,
    ['foreign_keys', settings.foreign_keys!],
  ]);
  const readBack = (name: string): string => normalPragmaValue(name, String(database.pragma(name, { simple: true })));
  // A copy of the user's database takes a new page size only by being rebuilt.
  if (ofFile.some(([name, value]) => readBack(name) !== value)) database.exec('VACUUM');
}

function connect(connecting: Connecting): Connection {
  const { address: file, settings } = connecting.spec.endpoint as Endpoint<string>;
  const database = new Database(file, { timeout: OPENING_TIMEOUT_MS, fileMustExist: !connecting.isSetup });
  try {
    if (connecting.isSetup) {
      configureForSetup(database, settings);
      return new SqliteConnection(database, connecting, 0);
    }
    // WAL is a property of the file, and is already on. The timeout comes last, so that opening can still wait.
    const isSettled = ([name, value]: [string, string]): boolean =>
      sqlite.isFixedBySeeding(name, value) || name === 'busy_timeout';
    // In its safe mode, better-sqlite3 ignores journal_mode=OFF.
    database.unsafeMode(true);
    setPragmas(
      database,
      Object.entries(settings).filter((setting) => !isSettled(setting)),
    );
    database.unsafeMode(connecting.isShell ?? false);
    // As in sqlite3. With them on, rebuilding a table would delete the rows that refer to it.
    if (connecting.isShell) setPragmas(database, [['foreign_keys', 'OFF']]);
    if (connecting.spec.series.readOnly) setPragmas(database, [['query_only', 'ON']]);
    const connection = new SqliteConnection(
      database,
      connecting,
      connecting.hasNeighbours ? Number(settings.busy_timeout) : 0,
    );
    setPragmas(database, [['busy_timeout', connecting.hasNeighbours ? '0' : settings.busy_timeout!]]);
    return connection;
  } catch (error) {
    database.close();
    throw error;
  }
}

export const driver: Driver = {
  database: sqlite,
  typesParameters: false,

  connect(connecting) {
    try {
      return Promise.resolve(connect(connecting));
    } catch (error) {
      const { kind, message } = sqliteFailure(error);
      const fix = kind === 'retryable' ? '. With locking_mode=EXCLUSIVE, use one client or pool:1.' : '';
      return Promise.reject(new Error(message + fix));
    }
  },

  examine(connection, sql, types) {
    try {
      // Binding fails if a value that was written in has brought a placeholder with it.
      return Promise.resolve(
        !databaseOf(connection)
          .prepare(sql)
          .bind(types.map(() => null)).readonly,
      );
    } catch (error) {
      return Promise.reject(new QueryError(sqliteFailure(error)));
    }
  },

  async readSettings(connection, spec) {
    const asked = spec.endpoint.settings;
    const settings: Record<string, string> = {};
    for (const name of new Set([...ALWAYS_RECORDED, ...Object.keys(asked)])) {
      const reported = PRAGMAS[name]!.unreadable ? asked[name] : (await query(connection, `PRAGMA ${name}`))[0]?.[0];
      if (reported !== undefined) settings[name] = normalPragmaValue(name, reported);
    }
    const ignored = Object.entries(asked).flatMap(([name, value]) =>
      settings[name] === value ? [] : [{ name, asked: value, inForce: settings[name] ?? 'nothing' }],
    );
    const version = (await query(connection, 'SELECT sqlite_version()'))[0]![0]!;
    return { version, settings, ignored, durability: sqlite.durability(settings, process.platform) };
  },

  async explain(connection, statement, values) {
    const { sql, pieces } = statement;
    const asked = { sql: `EXPLAIN QUERY PLAN ${sql}`, pieces: pieces.with(0, `EXPLAIN QUERY PLAN ${pieces[0]}`) };
    const [plan] = await execute(connection, { ...statement, ...asked, index: -1, keepsRows: true }, values);
    const lines = plan!.rows.map((row) => toText(row[3]!));
    const stopsEarly = (line: string): boolean =>
      /USING (COVERING )?INDEX/.test(line) && /\blimit\b/i.test(sql) && !/\bwhere\b/i.test(sql);
    // An insert's plan lists the tables that refer to it, which are searched only while a foreign key is violated.
    const onlyInserts = /^insert\b/i.test(sql) && !/\b(select|replace|update)\b/i.test(sql);
    const scans = onlyInserts ? [] : lines.filter((line) => !stopsEarly(line) && !line.includes('VIRTUAL TABLE'));
    return {
      lines,
      hints: [],
      scannedTables: scans.flatMap((line) => /^SCAN (?!CONSTANT|\d|\()(\S+)/.exec(line)?.[1] ?? []),
    };
  },

  // An INTEGER PRIMARY KEY has no index of its own, so every key is listed as one.
  tablesSql: () => `
    SELECT json_object('name', t.name, 'columns', json((SELECT json_group_array(name) FROM pragma_table_xinfo(t.name))),
      'indexes', json((SELECT json_group_array(json_object('columns', json(names), 'isUnique', json(iif(is_unique, 'true', 'false')))) FROM (
        SELECT (SELECT json_group_array(coalesce(name, '') ORDER BY seqno) FROM pragma_index_info(i.name)) AS names, "unique" AS is_unique
        FROM pragma_index_list(t.name) i WHERE NOT partial
        UNION SELECT json_group_array(name ORDER BY pk), 1 FROM pragma_table_info(t.name) WHERE pk HAVING count(*)))))
    FROM sqlite_schema t WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'`,

  async dataBytes(connection) {
    const sql =
      'SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size';
    return Number((await query(connection, sql))[0]![0]);
  },

  insertRows: (connection, statements) => insertRows(databaseOf(connection), statements),

  runnerFor: (connection) =>
    Object.assign(plainRunner(connection), {
      run: (sql: string, rows?: Rows) =>
        rows ? copyRows(databaseOf(connection), sql, rows).then(() => []) : send(connection, sql),
    }),

  async finishSetup(connection, spec) {
    // Switched on once, here: many connections switching at once fail as locked.
    await query(
      connection,
      `PRAGMA main.journal_mode = ${spec.endpoint.settings.journal_mode === 'WAL' ? 'WAL' : 'DELETE'}`,
    );
    return {};
  },
};
