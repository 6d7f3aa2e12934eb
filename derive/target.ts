// One database's half of the workload: its schema and rows, loaded into a scratch database as they are written down.
import { appendFileSync, constants, statSync, writeFileSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type Sqlite from 'better-sqlite3';
import type pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { InputError, messageOf } from '../core/base/errors.ts';
import { DATABASES, type Dialect } from '../core/databases/index.ts';
import { mayBeKept } from '../engine/stores/kept-seeds.ts';
import { sqlOf } from './privacy/reach.ts';
import { quoteName, type Catalog, type Column, type Table } from './catalog.ts';
import { isRefusal, SchemaBuilder, type OnEach, type Schema } from './schema/definition.ts';
import { nameList } from './schema/keys.ts';
import type { Loss } from './schema/losses.ts';
import { fromSqlite, sqliteLiteral, toSqlite, type SqliteValue } from './values.ts';

/** The files of a set-up, in the order in which they run. */
export const setupFiles = (dialect: Dialect): string[] =>
  ['schema', 'data', 'indexes'].map((part) => `${part}.${dialect}.sql`);

export abstract class Target {
  readonly builder: SchemaBuilder;
  protected readonly catalog: Catalog;
  readonly dialect: Dialect;
  /** The name of a copy of a large database as it was loaded, before any script ran on it. */
  untouched: string | undefined;
  readsClock: boolean;
  /** Whether a run may start from it. */
  isKeepable = true;
  private readonly schema: Schema;
  private readonly files: string[];
  /** Of the columns that take a value here. */
  private readonly places = new Map<Table, number[]>();

  /** What each of the three files starts with. */
  protected abstract readonly openings: [string, string, string];

  constructor(dialect: Dialect, catalog: Catalog, schema: Schema, folder: string) {
    this.dialect = dialect;
    this.catalog = catalog;
    this.schema = schema;
    this.readsClock = schema.definitions.some((each) => /\bmaterialized\b/i.test(sqlOf(each)));
    this.files = setupFiles(dialect).map((name) => join(folder, name));
    this.builder = new SchemaBuilder(dialect, (sql, isProbe) => this.execute(sql, isProbe));
  }

  get losses(): Loss[] {
    return [...this.schema.losses, ...this.builder.losses];
  }

  async createTables(): Promise<void> {
    await this.run(this.openings[0]);
    await this.builder.make(this.schema.definitions.filter(({ followsData }) => !followsData));
    for (const table of this.catalog.tables) {
      const generated = await this.generatedIn(table);
      if (!generated) {
        const reason = this.builder.losses.find(({ name }) => name === table.id || name === table.sql.postgres)?.reason;
        throw new InputError(`${DATABASES[this.dialect].name} cannot have the table ${table.id}: ${reason}.`, 'source');
      }
      this.places.set(
        table,
        [...table.columns.keys()].filter((at) => !generated.includes(table.columns[at]!.name)),
      );
    }
    await this.run(this.openings[1]);
    writeFileSync(this.files[1]!, this.openings[1]);
  }

  /** `form` is the database whose values these are. */
  async take(table: Table, rows: readonly SqliteValue[][], form: Dialect): Promise<void> {
    const places = this.places.get(table)!;
    const head = `${table.sql[this.dialect]} (${nameList(places.map((at) => table.columns[at]!.name))})`;
    const convert = form === this.dialect ? undefined : form === 'sqlite' ? fromSqlite : toSqlite;
    const values = rows.map((row) =>
      places.map((at) => (convert ? convert(table.columns[at]!, row[at] as string) : (row[at] as SqliteValue))),
    );
    try {
      appendFileSync(this.files[1]!, await this.insert(head, values));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      throw new InputError(
        `${DATABASES[this.dialect].name} refuses the rows of ${table.id}: ${messageOf(error)}.`,
        'data',
      );
    }
  }

  /**
   * Makes the table's rows anew from themselves, since an UPDATE would leave it twice its size. `changed` gives a
   * column's new value: for the set-up, or with `isNow` for this moment.
   */
  async rewrite(
    table: Table,
    hasPartitions: boolean,
    changed: (column: Column, isNow: boolean) => string | undefined,
  ): Promise<void> {
    const columns = table.columns.filter((_, at) => this.places.get(table)?.includes(at));
    const isPostgres = this.dialect === 'postgres';
    const name = table.sql[this.dialect];
    const names = nameList(columns.map((column) => column.name));
    const own = isPostgres && !hasPartitions ? `ONLY ${name}` : name;
    const sql = (isNow: boolean): string => `CREATE TABLE kilohertz_rows AS SELECT ${names} FROM ${own};
${isPostgres ? 'TRUNCATE' : 'DELETE FROM'} ${own};
INSERT INTO ${name} (${names})${isPostgres ? ' OVERRIDING SYSTEM VALUE' : ''}
SELECT ${columns.map((column) => changed(column, isNow) ?? quoteName(column.name)).join(', ')} FROM kilohertz_rows;
DROP TABLE kilohertz_rows;
`;
    await this.run(sql(true));
    this.readsClock = true;
    appendFileSync(this.files[1]!, `-- Times stay as far from now as they were.\n${sql(false)}`);
  }

  async clear(): Promise<void> {
    // Rows that were deleted leave it unlike a fresh one.
    this.isKeepable = false;
    for (const { sql } of this.catalog.tables) await this.run(`DELETE FROM ${sql[this.dialect]}`);
    writeFileSync(this.files[1]!, this.openings[1]);
  }

  async finish(onEach: OnEach): Promise<void> {
    await this.run(this.openings[2]);
    await this.builder.make(
      this.schema.definitions.filter(({ followsData }) => followsData),
      onEach,
    );
    await this.run(this.ending);
    if (this.isKeepable) this.untouched = await this.copyToKeep();
  }

  writeSchema(): void {
    const { builder, files, openings } = this;
    const statements = (followsData: boolean): string =>
      builder.made
        .filter((each) => each.followsData === followsData)
        .map((each) => `${builder.sqlOf(each)};\n`.replace(/\n.+\n$/s, '$&\n'))
        .join('');
    writeFileSync(files[0]!, openings[0] + statements(false));
    writeFileSync(files[2]!, openings[2] + statements(true) + this.ending);
  }

  get ending(): string {
    return this.schema.ending ? `${this.schema.ending};\n` : '';
  }

  protected abstract copyToKeep(): Promise<string | undefined>;
  protected abstract run(sql: string): Promise<unknown>;
  protected abstract execute(sql: string, isProbe: boolean): Promise<unknown>;
  /** The columns that are generated here. Undefined if the table could not be made. */
  protected abstract generatedIn(table: Table): Promise<string[] | undefined>;
  /** Returns the SQL that does the same. */
  protected abstract insert(head: string, rows: SqliteValue[][]): Promise<string>;
}

const COPY_ESCAPES: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function copyCell(value: SqliteValue): string {
  if (typeof value !== 'string') return '\\N';
  // Testing first is several times faster, and few values have any.
  return /[\\\n\r\t]/.test(value) ? value.replace(/[\\\n\r\t]/g, (character) => COPY_ESCAPES[character]!) : value;
}

export class PostgresTarget extends Target {
  protected readonly openings: [string, string, string] = [
    'SET check_function_bodies = off;\n\n',
    "SET timezone = 'UTC';\n",
    '',
  ];
  private readonly client: pg.Client;
  private readonly serverFolder: string;

  constructor(client: pg.Client, catalog: Catalog, schema: Schema, folder: string, serverFolder: string) {
    super('postgres', catalog, schema, folder);
    this.serverFolder = serverFolder;
    this.client = client;
  }

  override async finish(onEach: OnEach): Promise<void> {
    await super.finish(onEach);
    await this.run('ANALYZE');
  }

  protected async copyToKeep(): Promise<string | undefined> {
    const { rows } = await this.client.query<{ bytes: string; version: string }>(
      `SELECT pg_database_size(current_database()) AS bytes, current_setting('server_version') AS version`,
    );
    if (!rows[0] || !mayBeKept(Number(rows[0].bytes), this.serverFolder)) return undefined;
    const strategy = parseInt(rows[0].version) >= 15 ? 'STRATEGY FILE_COPY' : '';
    return this.run(`CREATE DATABASE untouched TEMPLATE ${this.client.database} ${strategy}`).then(
      () => 'untouched',
      () => undefined,
    );
  }

  protected run(sql: string): Promise<unknown> {
    return this.client.query(sql);
  }

  protected execute(sql: string, isProbe: boolean): Promise<unknown> {
    return isProbe ? this.run(`BEGIN; ${sql}`).finally(() => this.run('ROLLBACK')) : this.run(sql);
  }

  /** Also notes a type that this server lacks, and that has become text. */
  protected async generatedIn(table: Table): Promise<string[] | undefined> {
    const { rows } = await this.client.query<{ name: string; isText: string; generated: string }>(
      `SELECT attname AS name, atttypid = 'text'::regtype AS "isText", attgenerated AS generated
      FROM pg_attribute WHERE attrelid = to_regclass($1)`,
      [table.sql.postgres],
    );
    for (const column of table.columns)
      if (rows.some(({ name, isText }) => name === column.name && isText === 't')) column.type.postgres = 'text';
    return rows.length > 0 ? rows.filter(({ generated }) => generated).map(({ name }) => name) : undefined;
  }

  protected async insert(head: string, rows: SqliteValue[][]): Promise<string> {
    const lines = rows.map((row) => `${row.map(copyCell).join('\t')}\n`).join('');
    await pipeline([lines], this.client.query(copyFrom(`COPY ${head} FROM stdin`)));
    return `COPY ${head} FROM stdin;\n${lines}\\.\n`;
  }
}

const ROWS_PER_INSERT = 200;

export class SqliteTarget extends Target {
  // Rows may come before their parents, as they must where keys form a cycle.
  protected readonly openings: [string, string, string] = [
    '',
    'PRAGMA foreign_keys = OFF;\n',
    'PRAGMA foreign_keys = ON;\n',
  ];
  private readonly database: Sqlite.Database;

  constructor(database: Sqlite.Database, catalog: Catalog, schema: Schema, folder: string) {
    super('sqlite', catalog, schema, folder);
    this.database = database;
    database.pragma('ignore_check_constraints = ON');
  }

  /** A check is part of its table's text, so one that the rows break is taken out of that text afterwards. */
  override async finish(onEach: OnEach): Promise<void> {
    const { builder, database } = this;
    const broken = (sql: string): boolean => {
      try {
        return database.prepare(sql).get() !== undefined;
      } catch (error) {
        if (!isRefusal(error)) throw error;
        return true;
      }
    };
    database.unsafeMode(true).pragma('writable_schema = ON');
    for (const definition of builder.made)
      for (const part of definition.parts?.filter(builder.keeps) ?? []) {
        const { test } = part;
        if (!test || !broken(`SELECT 1 FROM ${test.table.sql.sqlite} WHERE NOT (${test.sql})`)) continue;
        builder.lose(part, 'some rows do not pass it');
        database
          .prepare('UPDATE sqlite_schema SET sql = ? WHERE name = ?')
          .run(builder.sqlOf(definition), test.table.id);
      }
    database.exec('PRAGMA writable_schema = RESET; PRAGMA ignore_check_constraints = OFF').unsafeMode(false);
    await super.finish(onEach);
  }

  protected async copyToKeep(): Promise<string | undefined> {
    const { name, memory } = this.database;
    if (memory || !mayBeKept(statSync(name).size, dirname(name))) return undefined;
    await copyFile(name, `${name}.untouched`, constants.COPYFILE_FICLONE);
    return `${name}.untouched`;
  }

  protected run(sql: string): Promise<unknown> {
    return Promise.resolve(this.database.exec(sql));
  }

  protected execute(sql: string, isProbe: boolean): Promise<unknown> {
    try {
      return this.run(`BEGIN; ${sql}; ${isProbe ? '' : 'COMMIT'}`);
    } finally {
      if (this.database.inTransaction) this.database.exec('ROLLBACK');
    }
  }

  protected generatedIn({ id }: Table): Promise<string[] | undefined> {
    const sql = 'SELECT CASE WHEN hidden > 1 THEN name END FROM pragma_table_xinfo(?)';
    const names = this.database.prepare(sql).pluck().all(id) as (string | null)[];
    return Promise.resolve(names.length > 0 ? names.filter((name) => name !== null) : undefined);
  }

  protected async insert(head: string, rows: SqliteValue[][]): Promise<string> {
    let sql = 'BEGIN;\n';
    for (let first = 0; first < rows.length; first += ROWS_PER_INSERT) {
      const lines = rows.slice(first, first + ROWS_PER_INSERT).map((row) => `(${row.map(sqliteLiteral).join()})`);
      sql += `INSERT INTO ${head} VALUES\n${lines.join(',\n')};\n`;
    }
    await this.run((sql += 'COMMIT;\n'));
    return sql;
  }
}
