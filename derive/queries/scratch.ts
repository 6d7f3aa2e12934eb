import type { Dialect } from '../../core/databases/index.ts';
import { unlessRefused } from '../schema/definition.ts';
import type { Loaded } from '../scripts.ts';
import type { TextRow } from '../sources/postgres-session.ts';
import type { SqliteValue } from '../values.ts';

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
