// A backend reports its counts late, and for certain only when it exits. So they are read before the warm-up and after
// the clients have gone, and cover the warm-up too. WAL and flushes are the whole server's.
import { clockMs } from '../../../core/base/clock.ts';
import type { PostgresLogin } from '../../../core/databases/postgres-client.ts';
import type { Costs } from '../../../core/why/costs.ts';
import type { SeriesSpec } from '../../../workers/messages.ts';
import type { Admin } from '../../postgres/admin.ts';

/** Before version 15, a reader may be given counts that are this old. */
const STALE_MS = 500;

function flushesSql(version: number): string {
  if (version >= 18) return "(SELECT sum(fsyncs) FROM pg_stat_io WHERE object = 'wal')";
  return version >= 14 ? '(SELECT wal_sync FROM pg_stat_wal)' : 'NULL';
}

/** Returns how to get the totals since now, once the clients have closed. */
export async function countServerCosts(admin: Admin, { series, endpoint }: SeriesSpec): Promise<() => Promise<Costs>> {
  const { database, applicationName } = endpoint.address as PostgresLogin;
  const version = parseInt(series.facts!.version);
  const sql = `SELECT (CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_insert_lsn() - '0/0' END)::float8 AS "walBytes",
    ${flushesSql(version)}::float8 AS flushes, (SELECT blks_read FROM pg_stat_database WHERE datname = $1)::float8 AS "cacheMisses"`;
  const read = async (): Promise<Record<string, number | null>> =>
    (await admin.query<Record<string, number | null>>(sql, [database]))[0]!;
  const before = await read();
  const beforeMs = clockMs();
  return async () => {
    if (!admin.pooler) await admin.dismiss(applicationName);
    const isFresh = !admin.pooler && (version >= 15 || clockMs() - beforeMs > STALE_MS);
    const after = await read();
    // Statistics can be reset at any time.
    const growthOf = (name: string): number | undefined =>
      before[name] === null || after[name]! < before[name]! ? undefined : after[name]! - before[name]!;
    // With open_datasync a write is its own flush, and none is counted.
    const countsFlushes = !series.facts!.settings.wal_sync_method?.startsWith('open_');
    return {
      walBytes: growthOf('walBytes'),
      flushes: isFresh && countsFlushes ? growthOf('flushes') : undefined,
      cacheMisses: isFresh ? growthOf('cacheMisses') : undefined,
    };
  };
}
