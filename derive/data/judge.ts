// A check may be any expression, so made-up rows are judged by a database of the source's own kind.
import { unique } from '../../core/base/collections.ts';
import type { Dialect } from '../../core/databases/index.ts';
import { quoteName, type Column, type Kind, type Table } from '../catalog.ts';
import { unlessRefused } from '../schema/definition.ts';
import type { Loaded } from '../scripts.ts';
import { columnsIn } from '../sql-text.ts';
import { fromSqlite, toSqlite, type SqliteValue } from '../values.ts';
import { isJson } from './masks/documents.ts';
import { UUID } from './masks/tokens.ts';

/** In the order of a table's columns, as PostgreSQL's text. */
export type Values = (string | null)[];

export const failing = (check: string): string => `CASE WHEN NOT (${check}) THEN 1 END`;

const SPELLINGS: Partial<Record<Kind, RegExp>> = {
  integer: /^-?\d{1,18}$/,
  decimal: /^-?\d+(\.\d+)?$/,
  float: /^-?\d+(\.\d+)?$/,
  bytes: /^\\x([\da-f]{2})*$/i,
  uuid: UUID,
  date: /^\d{4}-\d\d-\d\d$/,
  time: /^\d\d:\d\d(:[\d.]+)?$/,
  timestamp: /^\d{4}-\d\d-\d\d([ T][\d:.]+Z?)?$/,
  timestamptz: /^\d{4}-\d\d-\d\d([ T][\d:.]+(Z|[-+][\d:]+)?)?$/,
};

/** SQLite would store anything, but the other database must take the value too. */
function readOnSqlite(kind: Kind, text: string): string | undefined {
  if (kind === 'boolean') return /^(1|t|true)$/i.test(text) ? 't' : /^(0|f|false)$/i.test(text) ? 'f' : undefined;
  return (kind === 'json' ? isJson(text) : (SPELLINGS[kind]?.test(text) ?? true)) ? text : undefined;
}

export class Judge {
  readonly dialect: Dialect;
  private readonly databases: Loaded;
  private readonly named = new Map<string, string[]>();

  constructor(databases: Loaded, dialect: Dialect) {
    this.databases = databases;
    this.dialect = dialect;
  }

  /** The texts that the column's type reads, as it would print them. */
  async readable({ type, kind }: Column, texts: readonly string[]): Promise<string[]> {
    if (this.dialect === 'sqlite') return unique(texts.flatMap((text) => readOnSqlite(kind, text) ?? []));
    const values: string[] = [];
    for (const text of texts) {
      const query = { text: `SELECT $1::${type.postgres}`, values: [text], rowMode: 'array' as const };
      const result = await unlessRefused(() => this.databases.postgres?.client.query(query));
      // char(n) pads.
      if (result) values.push(String(result.rows[0]![0]).replace(/^character\(/.test(type.postgres) ? / +$/ : /$/, ''));
    }
    return unique(values);
  }

  /** The expression's value for each row. Undefined if it fails for any. */
  evaluate(table: Table, sql: string, rows: readonly Values[], as?: Column): Promise<Values | undefined> {
    const key = `${table.id} ${sql}`;
    if (!this.named.has(key)) this.named.set(key, columnsIn(sql, table.columns, this.dialect));
    const inputs = [...table.columns.entries()].filter(([, { name }]) => this.named.get(key)!.includes(name));
    const { postgres, sqlite } = this.databases;
    return unlessRefused(async () => {
      if (this.dialect === 'sqlite' || !postgres) {
        const given = inputs.map(([, { name }]) => `, ? AS ${quoteName(name)}`).join('');
        const statement = sqlite.prepare(`SELECT ${sql} FROM (SELECT 0${given}) AS ${table.sql.sqlite}`).pluck();
        return rows.map((row) => {
          const result = statement.get(inputs.map(([at, column]) => toSqlite(column, row[at]!))) as SqliteValue;
          return fromSqlite(as ?? { kind: 'text', base: 'text' }, result);
        });
      }
      const given = inputs.map(([, { name, type }], at) => `, (cells->>${at})::${type.postgres} AS ${quoteName(name)}`);
      const result = await postgres.client.query({
        text: `SELECT (${sql})${as ? `::${as.type.postgres}` : ''}
          FROM (SELECT 0${given.join('')} FROM jsonb_array_elements($1) cells) AS ${quoteName(table.name)}`,
        values: [JSON.stringify(rows.map((row) => inputs.map(([at]) => row[at])))],
        rowMode: 'array',
      });
      return result.rows.map(([value]) => value as string | null);
    });
  }
}
