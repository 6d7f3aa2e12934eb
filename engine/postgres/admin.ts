// The engine's side of PostgreSQL: logging in as psql would, running a throwaway server, and the work between samples.
// None of it is on a measured path.
import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';
import { messageOf } from '../../core/base/errors.ts';
import type { PostgresLogin } from '../../core/databases/postgres-client.ts';
import { unlessAborted } from '../os/waiting.ts';
import type { PoolerMode } from '../../workers/messages.ts';
import { connectFirst } from './connect.ts';
import { detectPooler, hangUp } from './pooler.ts';

const QUERY_TIMEOUT_MS = 30_000;
const PATIENT_POLLS = 50;

/** The engine's own connection to a server, for what happens between samples. */
export class Admin {
  /** The login that worked. */
  readonly login: PostgresLogin;
  readonly pooler: PoolerMode | undefined;
  private readonly client: pg.Client;
  private readonly signal: AbortSignal;

  private constructor(client: pg.Client, login: PostgresLogin, pooler: PoolerMode | undefined, signal: AbortSignal) {
    this.client = client;
    this.pooler = pooler;
    this.login = login;
    this.signal = signal;
  }

  static async connect(logins: readonly PostgresLogin[], signal: AbortSignal): Promise<Admin> {
    // PgBouncer passes a name on to whichever client comes next without one, so none is given until we know.
    const { client, login } = await connectFirst(
      logins.map((each) => ({ ...each, applicationName: '' })),
      signal,
    );
    try {
      const pooler = await detectPooler(client, login, signal);
      const admin = new Admin(
        client,
        pooler ? login : { ...login, applicationName: logins[0]!.applicationName },
        pooler,
        signal,
      );
      // It idles through every window, and copying a database takes as long as it takes.
      const sql = `SELECT set_config(name, CASE name WHEN 'application_name' THEN $1 ELSE '0' END, false) FROM pg_settings
        WHERE name IN ('application_name', 'idle_session_timeout', 'statement_timeout', 'transaction_timeout')`;
      if (pooler !== 'transaction') await admin.query(sql, [admin.login.applicationName]);
      return admin;
    } catch (error) {
      hangUp(client);
      throw error;
    }
  }

  /** Its backend's, unless it is behind a pooler. */
  get pid(): number {
    return (this.client as pg.Client & { processID: number }).processID;
  }

  async query<Row = Record<string, string>>(
    text: string,
    values: unknown[] = [],
    timeoutMs = QUERY_TIMEOUT_MS,
  ): Promise<Row[]> {
    try {
      const result = await unlessAborted(
        this.client.query({ text, values, query_timeout: timeoutMs } as pg.QueryConfig),
        this.signal,
      );
      return result.rows as Row[];
    } catch (error) {
      if (this.signal.aborted || (error instanceof pg.DatabaseError && error.severity === 'ERROR')) throw error;
      throw new Error(
        `The connection to PostgreSQL was lost (${messageOf(error)}). Check that the server is up, then run again.`,
        { cause: error },
      );
    }
  }

  /** Prepared once under `name`, unless the session is a pooler's. It has no timeout, and errors are pg's own. */
  async queryOften<Row>(name: string, text: string, values: unknown[]): Promise<Row[]> {
    return (await this.client.query({ name: this.pooler ? undefined : name, text, values })).rows as Row[];
  }

  /** How many more connections this user could open. */
  async freeConnections(): Promise<number> {
    const [row] = await this.query<{ free: number }>(`
      SELECT least(
        current_setting('max_connections')::int - (SELECT count(*) FROM pg_stat_activity WHERE datid IS NOT NULL AND usesysid IS NOT NULL)
          - CASE WHEN rolsuper THEN 0 ELSE current_setting('superuser_reserved_connections')::int
            + coalesce(current_setting('reserved_connections', true)::int, 0) END,
        CASE WHEN rolconnlimit >= 0 AND NOT rolsuper THEN rolconnlimit - (SELECT count(*) FROM pg_stat_activity WHERE usename = session_user) END,
        CASE WHEN datconnlimit >= 0 AND NOT rolsuper THEN datconnlimit - (SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()) END
      )::int AS free
      FROM pg_roles, pg_database WHERE rolname = session_user AND datname = current_database()`);
    return Math.max(0, row!.free);
  }

  /** Cancels whatever our clients still run, and waits for their backends to go. Behind a pooler they have no name, and cancel their own. */
  async dismiss(applicationName: string): Promise<void> {
    const ours =
      "SELECT CASE WHEN state = 'active' THEN pg_cancel_backend(pid) END FROM pg_stat_activity WHERE application_name = $1 AND pid <> pg_backend_pid()";
    for (let fewest = Infinity, idlePolls = 0; idlePolls < PATIENT_POLLS; await delay(5)) {
      const { length } = await this.query(ours, [applicationName]);
      if (length === 0) return;
      idlePolls = length < fewest ? 0 : idlePolls + 1;
      fewest = Math.min(fewest, length);
    }
  }

  close(): void {
    // A pooler may have been told not to reset a session before it gives it to the next client.
    if (this.pooler === 'session') this.client.query('DISCARD ALL').catch(() => {});
    hangUp(this.client);
  }
}
