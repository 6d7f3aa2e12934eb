import { plural } from '../../core/base/format.ts';
import type { Caller, EngineRequest } from '../../core/contracts/engine.ts';
import { Admin } from '../postgres/admin.ts';
import { loginsFor } from '../postgres/login.ts';

/** For "Test connection". It only reads. */
export async function testConnection(
  { url, password }: EngineRequest<'testConnection'>,
  { signal }: Caller,
): Promise<string> {
  const admin = await Admin.connect(await loginsFor(url, password), signal);
  try {
    const [row] = await admin.query("SELECT split_part(current_setting('server_version'), ' ', 1) AS version");
    const room = admin.pooler
      ? `It is behind a pooler in ${admin.pooler} mode`
      : `${plural(await admin.freeConnections(), 'connection')} free`;
    return `Connected to PostgreSQL ${row!.version} ${admin.login.tls ? 'with' : 'without'} TLS. ${room}.`;
  } finally {
    admin.close();
  }
}
