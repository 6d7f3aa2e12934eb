// What the step that writes a workload's scripts is given, and what it gives back.
import type Sqlite from 'better-sqlite3';
import type pg from 'pg';
import { messageOf } from '../core/base/errors.ts';
import type { Dialect } from '../core/databases/index.ts';
import type { PostgresLogin } from '../core/databases/postgres-client.ts';
import type { Block } from '../core/export/blocks.ts';
import type { Coverage } from '../core/plan/coverage.ts';
import type { Omission } from '../core/plan/omission.ts';
import type { LoggedTraffic } from '../core/plan/traffic.ts';
import type { Unproven } from '../core/contracts/derive.ts';

/** Two scratch databases with the workload's schema and data. They are thrown away afterwards, and may be changed. */
export interface Loaded {
  /** A superuser's session in UTC, whose values all come as text. */
  postgres: pg.Client;
  postgresLogin: PostgresLogin;
  /** Its integers come as bigints. `name` is its path. */
  sqlite: Sqlite.Database;
}

/** A script that fails is left out, so a server's death would otherwise pass for a workload with fewer scripts. */
export async function checkAlive({ postgres }: Loaded): Promise<void> {
  await postgres.query('SELECT 1').catch((error: unknown) => {
    throw new Error(
      `The scratch PostgreSQL server stopped, so nothing was written: ${messageOf(error)}. Check the free memory and disk space, and derive again.`,
    );
  });
}

export interface Scripts {
  /** Each is written to scripts/NAME.DIALECT.sql. */
  scripts: { name: string; weight: number; sql: Record<Dialect, string> }[];
  /** More files for the folder, by their path in it. */
  files?: Record<string, string>;
  omissions: Omission[];
  coverage?: Coverage;
  traffic?: LoggedTraffic;
  unproven?: Unproven[];
  /** What the report starts with. */
  lead?: Block[];
  /** The report's section on the queries. */
  report: Block[];
}
