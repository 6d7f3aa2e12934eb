// What a database does on disk while a long window lasts. Whatever cannot be seen is left out.
import { open, stat } from 'node:fs/promises';
import type { Dialect } from '../../core/databases/index.ts';
import type { PostgresLogin } from '../../core/databases/postgres-client.ts';
import type { Stretch } from '../../core/run/course.ts';
import type { Endpoint } from '../../workers/messages.ts';
import { Admin } from '../postgres/admin.ts';

/** The counts are running totals, from no particular beginning. */
export type Storage = Pick<Stretch, 'databaseBytes' | 'walBytes' | 'checkpoints' | 'vacuums'>;

/** Returns how to look. It lets go of the database when `signal` aborts. */
type StorageWatch = (endpoint: Endpoint, signal: AbortSignal) => Promise<() => Promise<Storage>>;

const WAL_SALT_OFFSET = 16;
/** A salt that leaps further than this was drawn anew. */
const MOST_RESTARTS = 100_000;

/**
 * SQLite adds one to the WAL's salt whenever a checkpoint has let it start the WAL again. Only the WAL is opened:
 * closing the database or its index would drop the locks of every connection in this process.
 */
const watchSqlite: StorageWatch = ({ address }) => {
  const file = address as string;
  let checkpoints = 0;
  let lastSalt: number | undefined;
  return Promise.resolve(async () => {
    const databaseBytes = (await stat(file)).size;
    const wal = await open(`${file}-wal`).catch(() => undefined);
    if (!wal) return { databaseBytes };
    try {
      const { buffer, bytesRead } = await wal.read(Buffer.alloc(4), 0, 4, WAL_SALT_OFFSET);
      const salt = bytesRead > 0 ? buffer.readUInt32BE() : undefined;
      const restarts = salt === undefined || lastSalt === undefined ? 0 : (salt - lastSalt) >>> 0;
      checkpoints += restarts > MOST_RESTARTS ? 1 : restarts;
      lastSalt = salt ?? lastSalt;
      return { databaseBytes, walBytes: (await wal.stat()).size, checkpoints: salt && checkpoints };
    } finally {
      await wal.close();
    }
  });
};

/** On a connection of its own, since a table's statistics can be read only from inside its database. */
const watchPostgres: StorageWatch = async ({ address, isolation }, signal) => {
  const admin = await Admin.connect([{ ...(address as PostgresLogin), applicationName: 'kilohertz storage' }], signal);
  signal.addEventListener('abort', () => admin.close());
  const [can] = await admin.query<{ listWal: boolean; seeCheckpointer: boolean }>(`
    SELECT has_function_privilege('pg_catalog.pg_ls_waldir()', 'execute') AS "listWal",
      to_regclass('pg_catalog.pg_stat_checkpointer') IS NOT NULL AS "seeCheckpointer"`);
  // In a scratch schema, the rest of the database is the user's.
  const prefix = isolation?.schemas?.prefix ?? '';
  const size = prefix ? 'coalesce(sum(pg_total_relation_size(relid)), 0)' : 'pg_database_size(current_database())';
  const checkpoints = can!.seeCheckpointer
    ? 'num_timed + num_requested FROM pg_stat_checkpointer'
    : 'checkpoints_timed + checkpoints_req FROM pg_stat_bgwriter';
  const sql = `SELECT ${size}::float8 AS "databaseBytes", (SELECT ${checkpoints})::float8 AS checkpoints,
      ${can!.listWal ? '(SELECT sum(size) FROM pg_ls_waldir())::float8 AS "walBytes",' : ''}
      coalesce(sum(vacuum_count + autovacuum_count), 0)::float8 AS vacuums
    FROM pg_stat_user_tables WHERE starts_with(schemaname, $1)`;
  return async () => (await admin.query<Storage>(sql, [prefix]))[0]!;
};

export const STORAGE_WATCHES: Record<Dialect, StorageWatch> = { sqlite: watchSqlite, postgres: watchPostgres };
