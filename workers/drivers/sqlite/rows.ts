// A dump's rows, loaded without the cost that a script's statement has.
import type Database from 'better-sqlite3';
import { quoteName } from '../../../core/base/sql-quotes.ts';
import { InputError } from '../../../core/base/errors.ts';
import type { Rows } from '../connection.ts';
import { QueryError } from '../query.ts';
import { sqliteFailure } from './connection.ts';

const COPY = /^copy\s+(.+?)\s*(?:\((.*)\))?\s*from\s+stdin$/is;
const ESCAPE = /\\(?:([0-7]{1,3})|x([\da-fA-F]{1,2})|([^]))/g;
const ESCAPED: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

const unescape = (field: string): string =>
  field.replace(ESCAPE, (_, octal?: string, hex?: string, other?: string) =>
    other ? (ESCAPED[other] ?? other) : String.fromCharCode(octal ? parseInt(octal, 8) : parseInt(hex!, 16)),
  );

/** A column's affinity turns text into a number. These two it cannot do. */
function converterFor(declaredType: string): ((text: string) => unknown) | undefined {
  if (/^bool/i.test(declaredType)) return (text) => (/^t(rue)?$/.test(text) ? 1n : /^f(alse)?$/.test(text) ? 0n : text);
  if (/blob|bytea/i.test(declaredType))
    return (text) => (text.startsWith('\\x') ? Buffer.from(text.slice(2), 'hex') : text);
  return undefined;
}

/** One transaction for all, with foreign keys checked at its end. A failure ends the set-up, so nothing is undone. */
async function asOneStatement(database: Database.Database, load: (done: { rows: number }) => unknown): Promise<void> {
  const done = { rows: 0 };
  let isLoaded = false;
  try {
    database.exec('SAVEPOINT kilohertz_rows; PRAGMA defer_foreign_keys = ON');
    await load(done);
    isLoaded = true;
    database.exec('RELEASE kilohertz_rows');
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new QueryError({ ...sqliteFailure(error), row: isLoaded ? undefined : done.rows || undefined });
  }
}

export const insertRows = (database: Database.Database, statements: readonly string[]): Promise<void> =>
  asOneStatement(database, (done) => {
    for (const sql of statements) {
      done.rows++;
      database.exec(sql);
    }
  });

/** PostgreSQL's COPY … FROM stdin, in its text format. */
export const copyRows = (database: Database.Database, sql: string, blocks: Rows): Promise<void> =>
  asOneStatement(database, async (done) => {
    const [, table, listed] = COPY.exec(sql) ?? [];
    if (!table) throw new Error('COPY is read here only in its text format, with no options');
    const columns = database.prepare(`SELECT ${listed ?? '*'} FROM ${table}`).columns();
    const converters = columns.map(({ type }) => converterFor(type ?? ''));
    const insert = database.prepare(
      `INSERT INTO ${table} (${listed ?? columns.map(({ name }) => quoteName(name)).join()}) VALUES (${columns.map(() => '?').join()})`,
    );
    for await (const block of blocks) {
      for (const line of block.slice(0, -1).split('\n')) {
        done.rows++;
        const values: unknown[] = line.split('\t');
        if (values.length !== columns.length)
          throw new Error(`this row has ${values.length} values, for ${columns.length} columns`);
        for (let index = 0; index < values.length; index++) {
          const field = values[index] as string;
          const text = field.includes('\\') ? unescape(field) : field;
          values[index] = field === '\\N' ? null : (converters[index]?.(text) ?? text);
        }
        insert.run(...values);
      }
    }
  });
