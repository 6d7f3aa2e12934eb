// One connection that the engine steers a statement at a time, beside a window's clients or with none about.
import { toText } from '../../core/script/value.ts';
import type { Connection, Runner } from '../drivers/connection.ts';
import { loadDriver } from '../drivers/index.ts';
import { plainRunner, QueryError } from '../drivers/query.ts';
import type { Job, Reply } from '../messages.ts';
import { Scheduler } from '../runtime/scheduler.ts';

export class SteeredSession {
  private readonly connection: Connection;
  private readonly guarded: Runner;

  private constructor(connection: Connection, guarded: Runner) {
    this.connection = connection;
    this.guarded = guarded;
  }

  static async open({ spec, control, thread }: Omit<Job, 'assignment'>): Promise<SteeredSession> {
    const driver = await loadDriver(spec.series.database);
    const scheduler = new Scheduler(control, thread, false);
    const connection = await driver.connect({ spec, scheduler, statements: [], hasNeighbours: false, isShell: true });
    return new SteeredSession(connection, driver.runnerFor(connection, spec));
  }

  /** The user's SQL is guarded as a set-up's is, and its rows are not sent back. */
  async run(sql: string, whose: 'ours' | 'users', copied?: string): Promise<Reply> {
    const { connection } = this;
    try {
      const runner = whose === 'users' ? this.guarded : plainRunner(connection);
      const results = await runner.run(sql, copied === undefined ? undefined : [copied]);
      const rows = whose === 'ours' ? results.at(-1)?.rows.map((row) => row.map(toText)) : undefined;
      return { rows: rows ?? [], inTransaction: connection.inTransaction };
    } catch (error) {
      if (!(error instanceof QueryError)) throw error;
      const { code, message } = error.failure;
      return { rows: [], inTransaction: connection.inTransaction, failure: { code, message } };
    }
  }

  close(): void {
    this.connection.close();
  }
}
