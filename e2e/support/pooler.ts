import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import pg from 'pg';
import { serverAccount } from '../../engine/postgres/account.ts';
import { until } from './sandbox.ts';

/** A real PgBouncer in front of `server`, for the role `app`. It never resets a session, so whatever is left shows. */
export async function startPooler(box, server, { mode, size = 10, databases = 'shop =' }) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  const backend = `host=127.0.0.1 port=${server.local.login.port}`;
  box.write(`users-${port}.txt`, '"app" "pw"\n');
  const configuration = box.write(
    `pgbouncer-${port}.ini`,
    `[databases]\n${databases.replace(/$/gm, ` ${backend}`)}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${port}
unix_socket_dir =\nauth_type = plain\nauth_file = users-${port}.txt\npool_mode = ${mode}\ndefault_pool_size = ${size}\nserver_reset_query =\n`,
  );
  const child = spawn('pgbouncer', [configuration], {
    ...serverAccount(),
    cwd: box.path(),
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: 'ignore',
  });
  const url = `postgres://app:pw@127.0.0.1:${port}/shop`;
  async function connect() {
    const client = new pg.Client(url).on('error', () => {});
    await client.connect();
    return client;
  }
  await (await until(() => connect().catch(() => false))).end();

  return {
    url,
    connect,

    /** Another application's clients, which keep the pool busy and note all that they inherit. */
    traffic(clients) {
      const inherited = new Set();
      let [isOver, turns] = [false, 0];
      const state = `SELECT name || '=' || setting AS state FROM pg_settings WHERE source = 'session' AND setting <> ''
        UNION ALL SELECT 'prepared ' || name FROM pg_prepared_statements
        UNION ALL SELECT 'lock' FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()`;
      const loops = Array.from({ length: clients }, async () => {
        for (; !isOver; turns++) {
          const client = await connect();
          for (const { state: each } of (await client.query(state)).rows) inherited.add(each);
          await client.query('SELECT pg_sleep(0.02)');
          await client.end();
        }
      });
      return async () => {
        const before = turns;
        await until(() => turns > before + 2 * size);
        isOver = true;
        await Promise.all(loops);
        return [...inherited];
      };
    },

    async stop() {
      child.kill('SIGKILL');
      await once(child, 'exit');
    },
  };
}
