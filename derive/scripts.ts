// What the step that writes a workload's scripts is given, and what it gives back.
import type Sqlite from 'better-sqlite3';
import type pg from 'pg';
import { messageOf } from '../core/base/errors.ts';
import type { Settings } from '../core/databases/database.ts';
import type { Dialect } from '../core/databases/index.ts';
import type { PostgresLogin } from '../core/databases/postgres-client.ts';
import type { Block } from '../core/export/blocks.ts';
import type { Coverage } from '../core/plan/coverage.ts';
import type { Omission } from '../core/plan/omission.ts';
import type { LoggedTraffic } from '../core/plan/traffic.ts';
import type { DerivedScript, Unproven } from '../core/contracts/derive.ts';

/** Scratch databases with the workload's schema and data. They are thrown away afterwards, and may be changed. */
export interface Loaded {
  /** Those that have it, the source's first. */
  dialects: Dialect[];
  /** A superuser's session in UTC, whose values all come as text. Absent where SQLite alone is in play. */
  postgres?: { client: pg.Client; login: PostgresLogin };
  /** Its integers come as bigints. `name` is its path. */
  sqlite: Sqlite.Database;
}

/** A script that fails is left out, so a server's death would otherwise pass for a workload with fewer scripts. */
export async function checkAlive({ postgres }: Loaded): Promise<void> {
  await postgres?.client.query('SELECT 1').catch((error: unknown) => {
    throw new Error(
      `The scratch PostgreSQL server stopped, so nothing was written: ${messageOf(error)}. Check the free memory and disk space, and derive again.`,
    );
  });
}

export interface Scripts {
  scripts: DerivedScript[];
  omissions: Omission[];
  coverage?: Coverage;
  traffic?: LoggedTraffic;
  /** Under which the application ran on PostgreSQL. */
  settings?: Settings;
  unproven?: Unproven[];
  /** What the report starts with. */
  lead?: Block[];
  /** The report's section on the queries. */
  report: Block[];
}
