import { quoteName, quoteText } from '../../../core/base/sql-quotes.ts';
import type { Isolation } from '../../messages.ts';
import type { Connection, ResultSet, Rows, Runner } from '../connection.ts';
import { adHoc, execute, query, QueryError, send } from '../query.ts';

/** What only steers the session or its transaction. */
export const STEERS = /^(begin|start|commit|end|rollback|abort|savepoint|release|set|reset|show)\b/i;
/** What cannot run in a transaction, and cannot reach past its own database. */
const RUNS_BARE =
  /^(vacuum|cluster|discard|reindex|(create(\s+unique)?|drop)\s+index\s+concurrently|alter\s+table\b.*\bconcurrently$)/is;
const ENDS_TRANSACTION_INSIDE = '2D000';

/** Unlike the catalogs themselves, these counters hold our session's changes alone. */
const COUNTERS = `SELECT pg_stat_get_xact_tuples_updated('pg_authid'::regclass),
  sum(pg_stat_get_xact_tuples_inserted(id) + pg_stat_get_xact_tuples_updated(id) + pg_stat_get_xact_tuples_deleted(id)),
  current_setting('track_counts')
  FROM unnest('{pg_authid,pg_auth_members,pg_database,pg_db_role_setting,pg_shdescription,pg_shseclabel,pg_tablespace,pg_subscription,pg_parameter_acl}'::text[]) name,
  to_regclass(name) id`;

/** Everything that all of a server's databases share, less Kilohertz's own, by the name that a user knows it by. */
const SHARED = `WITH roles AS (SELECT * FROM pg_roles WHERE coalesce(shobj_description(oid, 'pg_authid'), '') NOT LIKE '%Kilohertz%'),
  databases AS (SELECT * FROM pg_database WHERE datname !~ '^kilohertz_[0-9a-f]{12}_')
  SELECT 'role ' || rolname, concat(r, shobj_description(oid, 'pg_authid'),
    ARRAY(SELECT m::text FROM pg_auth_members m WHERE member = r.oid AND roleid IN (SELECT oid FROM roles) ORDER BY 1),
    ARRAY(SELECT s::text FROM pg_db_role_setting s WHERE setrole = r.oid AND setdatabase IN (SELECT oid FROM databases) ORDER BY 1)) FROM roles r
  UNION ALL SELECT 'database ' || datname, concat(datdba, datacl, datconnlimit, datallowconn, datistemplate, shobj_description(oid, 'pg_database'),
    (SELECT setconfig FROM pg_db_role_setting WHERE setrole = 0 AND setdatabase = d.oid)) FROM databases d
  UNION ALL SELECT 'tablespace ' || spcname, t::text FROM pg_tablespace t
  UNION ALL SELECT 'settings of every role', concat((SELECT setconfig FROM pg_db_role_setting WHERE setrole = 0 AND setdatabase = 0))`;

export const refused = (message: string): QueryError => new QueryError({ code: 'ISOLATION', message, kind: 'error' });

/** Runs SQL in a scratch database, and commits it only once the server confirms that it changed nothing shared. */
export class DatabaseGuard implements Runner {
  protected readonly connection: Connection;
  protected readonly isolation: Isolation;
  private shared: Map<string, string> | undefined;

  constructor(connection: Connection, isolation: Isolation) {
    this.connection = connection;
    this.isolation = isolation;
  }

  get inTransaction(): boolean {
    return this.connection.inTransaction;
  }

  async run(sql: string, rows?: Rows): Promise<ResultSet[]> {
    const { connection } = this;
    if (STEERS.test(sql) || RUNS_BARE.test(sql)) return execute(connection, adHoc(sql), []);
    if (connection.inTransaction) return this.runWatched(sql, rows);
    await query(connection, 'BEGIN');
    try {
      const results = await this.runWatched(sql, rows);
      await query(connection, 'COMMIT');
      return results;
    } catch (error) {
      if (!(error instanceof QueryError) || error.failure.kind === 'fatal') throw error;
      await query(connection, 'ROLLBACK');
      // A block that commits as it goes cannot be watched, but the parser has read all of it unless it builds SQL.
      if (error.failure.code !== ENDS_TRANSACTION_INSIDE || this.isolation.buildsSql || rows) throw error;
      return execute(connection, adHoc(sql), []);
    }
  }

  async finish(): Promise<void> {
    if (this.connection.inTransaction) await query(this.connection, 'COMMIT');
  }

  /** Only inside a transaction, which the caller must not commit if this throws. */
  protected async runWatched(sql: string, rows?: Rows): Promise<ResultSet[]> {
    this.shared ??= await this.readShared();
    const results = await send(this.connection, `${COUNTERS}; ${sql}\n; ${COUNTERS}`, rows);
    const [before, after] = [results[0]!.rows[0]!, results.at(-1)!.rows[0]!];
    if (before[1] !== after[1] || after[2] !== 'on') await this.confirmShared(sql, before[0] !== after[0]);
    return results.slice(1, -1);
  }

  private async readShared(): Promise<Map<string, string>> {
    return new Map((await query(this.connection, SHARED)) as [string, string][]);
  }

  private async confirmShared(sql: string, rewroteRole: boolean): Promise<void> {
    const now = await this.readShared();
    const [changed] = [...this.shared!].find(([name, state]) => now.get(name) !== state) ?? [];
    // A new password shows in no view. The parser has already checked whose it is, where it could see the statement.
    if (changed ?? (rewroteRole && !/^alter\s+(role|user)\b/i.test(sql)))
      throw refused(
        `this changes ${changed ? `the ${changed}` : 'a role'}, which belongs to the whole server, so it was rolled back. Remove it, or use the local server (--db postgres)`,
      );
    for (const name of now.keys()) {
      if (name.startsWith('role ') && !this.shared!.has(name))
        await query(
          this.connection,
          `COMMENT ON ROLE ${quoteName(name.slice('role '.length))} IS ${quoteText(this.isolation.mark)}`,
        );
    }
  }
}
