import type pg from 'pg';
import { codeOf, InputError, messageOf } from '../../core/base/errors.ts';
import { unlessAborted } from '../../engine/os/waiting.ts';

export const AS_TEXT = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig;

export type TextRow = (string | null)[];

/** So that values and definitions read alike from any server. */
const OUTPUT_SETTINGS = {
  search_path: 'public',
  timezone: 'UTC',
  datestyle: 'ISO',
  intervalstyle: 'postgres',
  bytea_output: 'hex',
  extra_float_digits: '3',
  lc_monetary: 'C',
  standard_conforming_strings: 'on',
  quote_all_identifiers: 'off',
  // An error, where a policy would otherwise hide rows without a word.
  row_security: 'off',
  synchronize_seqscans: 'off',
  jit: 'off',
};

/** One core, no queueing behind a migration, and no snapshot held for long by a client that has hung. */
const GENTLE_SETTINGS = {
  max_parallel_workers_per_gather: '0',
  lock_timeout: '5s',
  statement_timeout: '60s',
  idle_in_transaction_session_timeout: '60s',
};

/** Inside each query, where pg_stat_statements keeps it, so that none is later taken for the application's. */
export const OUR_MARK = '/* kilohertz derive */';

/** A connection that only reads: every query is in a transaction that the server holds to that. */
export class ReadingSession {
  /** Someone else's server, which may be busy. */
  readonly isLive: boolean;
  private readonly client: pg.Client;
  private readonly signal: AbortSignal;
  private isInTransaction = false;

  constructor(client: pg.Client, isLive: boolean, signal: AbortSignal) {
    this.client = client;
    this.isLive = isLive;
    this.signal = signal;
  }

  /** The settings are local, so none outlives the transaction behind a pooler. */
  async inSnapshot<T>(action: () => Promise<T>, changed: Record<string, string | undefined> = {}): Promise<T> {
    if (this.isInTransaction) return action();
    const settings = Object.entries({ ...OUTPUT_SETTINGS, ...(this.isLive && GENTLE_SETTINGS), ...changed });
    const sets = settings.map(([name, value]) => (value ? `SET LOCAL ${name} = '${value}';` : ''));
    await this.send(`BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; ${sets.join('')}`);
    this.isInTransaction = true;
    try {
      return await action();
    } finally {
      this.isInTransaction = false;
      await this.send('ROLLBACK').catch(() => {});
    }
  }

  rows(sql: string): Promise<TextRow[]> {
    return this.inSnapshot(() => this.send(sql));
  }

  async objects<T>(sql: string): Promise<T[]> {
    return (await this.rows(`SELECT row_to_json(q) FROM (${sql}) q`)).map(([json]) => JSON.parse(json!) as T);
  }

  private async send(sql: string): Promise<TextRow[]> {
    const text = sql.replace(/^\s*\w+\s/, `$&${OUR_MARK} `);
    try {
      return (await unlessAborted(this.client.query({ text, rowMode: 'array', types: AS_TEXT }), this.signal)).rows;
    } catch (error) {
      if (codeOf(error) !== '55P03' && codeOf(error) !== '57014') throw error;
      throw new InputError(
        `The server is too busy to be read gently: ${messageOf(error)}. Try again later, or give a replica or a dump.`,
        'source',
      );
    }
  }
}
