import type { Admin } from './admin.ts';

export const COPY_TIMEOUT_MS = 3_600_000;
const LARGE_DATABASE_BYTES = 64 * 1024 * 1024;

export async function sizeOf(admin: Admin, database: string): Promise<number> {
  const [row] = await admin.query('SELECT pg_database_size($1) AS bytes', [database]);
  return Number(row!.bytes);
}

export const isLarge = async (admin: Admin, database: string): Promise<boolean> =>
  (await sizeOf(admin, database)) > LARGE_DATABASE_BYTES;

/** A template must have no session, and a pooler keeps ours open after we have left. */
export async function endSessionsIn(admin: Admin, template: string): Promise<void> {
  await admin.query(
    'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1 AND usename = session_user',
    [template],
  );
}

/** Past the WAL and the server's buffers, which before version 15 was the only way. */
export async function copyFiles(admin: Admin, template: string, name: string): Promise<void> {
  const [row] = await admin.query<{ hasChoice: boolean }>(
    `SELECT current_setting('server_version_num')::int >= 150000 AS "hasChoice"`,
  );
  const strategy = row!.hasChoice ? 'STRATEGY FILE_COPY' : '';
  await admin.query(`CREATE DATABASE ${name} TEMPLATE ${template} ${strategy}`, [], COPY_TIMEOUT_MS);
}

/** Both names must be Kilohertz's own. */
export async function cloneDatabase(admin: Admin, template: string, name: string): Promise<void> {
  await endSessionsIn(admin, template);
  // Through the WAL, a large copy would be written twice.
  if (await isLarge(admin, template)) await copyFiles(admin, template, name);
  else await admin.query(`CREATE DATABASE ${name} TEMPLATE ${template}`, [], COPY_TIMEOUT_MS);
}
