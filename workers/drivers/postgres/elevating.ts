import { quoteName, quoteText } from '../../../core/base/sql-quotes.ts';
import type { Connection, ResultSet, Rows, Runner } from '../connection.ts';
import { query, QueryError } from '../query.ts';
import { refused } from './guard.ts';

const DENIED = '42501';
/** These need no more than the rights of the tables' owner, or cannot run under a savepoint. */
const NEVER_ELEVATED =
  /^(insert|update|delete|with|begin|start|commit|end|rollback|abort|savepoint|release|prepare|set\s+transaction)\b/i;
/** In the server's own reason for a denial. */
const REACHES_FILES = /\bCOPY\b|lo_export/;

/**
 * Runs a set-up as a role that has no rights outside the scratch database. A statement that the server denies it, such
 * as CREATE EXTENSION, runs again with the login's rights, unless what it asked for is to write a file or run a program.
 */
export class ElevatingRunner implements Runner {
  private readonly inner: Runner;
  private readonly connection: Connection;
  private readonly role: string;
  private readonly afterwards: string;

  /** `afterwards` is SQL that follows each such statement, still with the login's rights. */
  constructor(inner: Runner, connection: Connection, role: string, afterwards = '') {
    this.inner = inner;
    this.connection = connection;
    this.role = role;
    this.afterwards = afterwards;
  }

  get inTransaction(): boolean {
    return this.inner.inTransaction;
  }

  async run(sql: string, rows?: Rows): Promise<ResultSet[]> {
    if (rows || NEVER_ELEVATED.test(sql)) return this.inner.run(sql, rows);
    const { connection, inTransaction } = this;
    if (inTransaction) await query(connection, 'SAVEPOINT kilohertz_rights');
    const results = await this.inner.run(sql).catch(async (error: unknown) => {
      if (!(error instanceof QueryError) || error.failure.code !== DENIED) throw error;
      if (REACHES_FILES.test(error.message))
        throw refused("this would write a file or run a program on the server's machine, so it was not run. Remove it");
      if (inTransaction) await query(connection, 'ROLLBACK TO kilohertz_rights');
      return this.runElevated(sql, error);
    });
    if (inTransaction && this.inTransaction) await query(connection, 'RELEASE kilohertz_rights');
    return results;
  }

  finish(commits?: boolean): Promise<void> {
    return this.inner.finish(commits);
  }

  private async runElevated(sql: string, denial: QueryError): Promise<ResultSet[]> {
    const { connection, role } = this;
    const elevate = `SELECT set_config('role', 'none', false) WHERE current_user = ${quoteText(role)}`;
    // A role that the SQL chose for itself keeps its denial.
    if ((await query(connection, elevate)).length === 0) throw denial;
    const results = await this.inner.run(sql);
    await query(connection, `${this.afterwards}; SET ROLE ${quoteName(role)}`);
    return results;
  }
}
