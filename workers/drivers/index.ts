// A driver connects to one kind of database, and runs statements on it. Every row is fetched and decoded, as an
// application's would be.
import type { Dialect } from '../../core/databases/index.ts';
import type { Connecting, Connection, Driver } from './connection.ts';
import { DelayedConnection } from './delayed.ts';

// Loaded on demand, so that 64 SQLite threads do not each carry pg.
const LOADERS: Record<Dialect, () => Promise<{ driver: Driver }>> = {
  sqlite: () => import('./sqlite/driver.ts'),
  postgres: () => import('./postgres/driver.ts'),
};
/** import() resolves its module anew at each call, in every thread of every sample. */
const loaded: Partial<Record<Dialect, Driver>> = {};
const CONNECTING_AT_ONCE = 8;

export async function loadDriver(dialect: Dialect): Promise<Driver> {
  return (loaded[dialect] ??= (await LOADERS[dialect]()).driver);
}

/** Opens `count` of something a few at a time, adding each to `opened` so that a failure leaves none unaccounted for. */
export async function openMany<T>(
  count: number,
  opened: T[],
  scheduler: Connecting['scheduler'],
  open: () => Promise<T>,
): Promise<void> {
  for (let left = count; left > 0; left -= CONNECTING_AT_ONCE) {
    if (scheduler.isStopped) throw new Error('Stopped.');
    const attempts = await Promise.allSettled(
      Array.from({ length: Math.min(left, CONNECTING_AT_ONCE) }, async () => opened.push(await open())),
    );
    for (const attempt of attempts) if (attempt.status === 'rejected') throw attempt.reason;
  }
}

export async function connect(driver: Driver, connecting: Connecting): Promise<Connection> {
  const connection = await driver.connect(connecting);
  const { latencyMs } = connecting.spec.series;
  return latencyMs > 0 ? new DelayedConnection(connection, connecting.scheduler, latencyMs) : connection;
}
