import type { Dialect } from '../../core/databases/index.ts';
import { quoteName, quoteText } from '../catalog.ts';
import { unlessRefused } from '../schema/definition.ts';
import type { Loaded } from '../scripts.ts';
import type { TextRow } from '../sources/postgres-session.ts';
import type { SqliteValue } from '../values.ts';

const KEYS_ASKED_AT_ONCE = 500;

/** The scratch database of the source's own kind, for questions about the workload's rows. */
export interface Scratch {
  dialect: Dialect;
  /** No rows if the query is refused. */
  ask: (sql: string) => Promise<TextRow[]>;
}

export function scratchOf({ postgres, sqlite }: Loaded, dialect: Dialect): Scratch {
  const answers = new Map<string, Promise<TextRow[]>>();
  const rowsOf = async (text: string): Promise<TextRow[]> =>
    dialect === 'postgres' && postgres
      ? (await postgres.client.query<TextRow>({ text, rowMode: 'array' })).rows
      : (sqlite.prepare(text).raw().all() as SqliteValue[][]).map((row) => row.map((cell) => cell?.toString() ?? null));
  const ask = (sql: string): Promise<TextRow[]> => {
    const answer = answers.get(sql) ?? unlessRefused(() => rowsOf(sql)).then((rows) => rows ?? []);
    answers.set(sql, answer);
    return answer;
  };
  return { dialect, ask };
}

/** `tested` is a query up to the column that must have one of the keys. */
export async function rowsAmong(keys: readonly string[], tested: string, { ask }: Scratch): Promise<TextRow[]> {
  const rows: TextRow[][] = [];
  for (let first = 0; first < keys.length; first += KEYS_ASKED_AT_ONCE)
    rows.push(
      await ask(
        `${tested} IN (${keys
          .slice(first, first + KEYS_ASKED_AT_ONCE)
          .map(quoteText)
          .join()})`,
      ),
    );
  return rows.flat();
}

/** SQL for the length of a row's values in these columns, together. */
export function widthOf(names: readonly string[], dialect: Dialect): string {
  const type = { sqlite: 'blob', postgres: 'text' }[dialect];
  return names.map((name) => `coalesce(length(CAST(${quoteName(name)} AS ${type})), 0)`).join(' + ');
}
