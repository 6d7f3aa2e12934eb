import type pg from 'pg';
import { InputError } from '../../core/base/errors.ts';
import type { PostgresLogin } from '../../core/databases/postgres-client.ts';
import type { PoolerMode } from '../../workers/messages.ts';
import { unlessAborted } from '../os/waiting.ts';
import { connectFirst } from './connect.ts';

const ROUNDS = 8;
const WHICH_BACKEND = 'SELECT pg_backend_pid() AS pid';
/** A pooler that has served nobody new for this long has no more to give. */
const PATIENCE_MS = 2000;

export function hangUp(client: pg.Client): void {
  client.end().catch(() => {});
  client.connection.stream.destroy();
}

/** A pooler lets everybody log in, and keeps those that it has no room for waiting at their first statement. */
async function backendOf(client: pg.Client, login: PostgresLogin, signal: AbortSignal): Promise<number> {
  const patience = AbortSignal.timeout(login.connectTimeoutMs);
  try {
    const asked = client.query<{ pid: number }>(WHICH_BACKEND);
    return (await unlessAborted(asked, AbortSignal.any([signal, patience]))).rows[0]!.pid;
  } catch (error) {
    if (!patience.aborted) throw error;
    throw new InputError(
      `${login.host}:${login.port} let Kilohertz log in, and then did not answer in time. If it is a pooler, its pool is full: enlarge it, or connect to the server directly.`,
      'databases',
    );
  }
}

/** In a busy pool, a client may get the same backend back every time, with other clients in between. */
async function hasServedOthers(backend: number, witness: pg.Client, signal: AbortSignal): Promise<boolean> {
  const sql = `SELECT FROM pg_stat_activity WHERE pid = ${backend} AND query_start IS NOT NULL AND query <> '${WHICH_BACKEND}'`;
  const seen = await unlessAborted(witness.query(sql), signal).catch(() => signal.throwIfAborted());
  return Boolean(seen?.rowCount);
}

/**
 * A pooler makes up the process id that it sends at start-up. In session mode `client` then keeps one backend, which
 * nobody else gets. So a second client takes whichever is free, and holds it while the first asks again.
 */
export async function detectPooler(
  client: pg.Client,
  login: PostgresLogin,
  signal: AbortSignal,
): Promise<PoolerMode | undefined> {
  const first = await backendOf(client, login, signal);
  if (first === (client as pg.Client & { processID: number }).processID) return undefined;
  const { client: other } = await connectFirst([login], signal);
  try {
    if ((await backendOf(other, login, signal)) === first) return 'transaction';
    for (let round = 0; round < ROUNDS; round++) {
      if (await hasServedOthers(first, other, signal)) return 'transaction';
      // Statement mode refuses BEGIN, and shares its backends all the more.
      const holds = await unlessAborted(other.query('BEGIN'), signal).catch(() => signal.throwIfAborted());
      if (!holds) return 'transaction';
      const isShared =
        (await backendOf(other, login, signal)) === first || (await backendOf(client, login, signal)) !== first;
      await unlessAborted(other.query('ROLLBACK'), signal);
      // Most poolers hand out the backend that was given back last.
      if (isShared || (await backendOf(client, login, signal)) !== first) return 'transaction';
    }
    return 'session';
  } finally {
    hangUp(other);
  }
}

/** How many clients, up to `wanted`, a session pooler serves at once. It tells nobody but its administrator. */
export async function roomInPool(login: PostgresLogin, wanted: number, signal: AbortSignal): Promise<number> {
  const clients: pg.Client[] = [];
  try {
    for (let served = 0; served < wanted; served++) {
      try {
        clients.push((await connectFirst([login], signal)).client);
        await backendOf(clients.at(-1)!, { ...login, connectTimeoutMs: PATIENCE_MS }, signal);
      } catch {
        signal.throwIfAborted();
        return served;
      }
    }
    return wanted;
  } finally {
    clients.forEach(hangUp);
  }
}
