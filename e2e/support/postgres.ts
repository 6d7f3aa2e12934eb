import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Admin } from '../../engine/postgres/admin.ts';
import { serverAccount } from '../../engine/postgres/account.ts';
import { LocalServer } from '../../engine/postgres/local-server.ts';
import { findPrograms, programPath } from '../../engine/postgres/programs.ts';
import { test as base } from './app.ts';
import { descendantsOf, until } from './sandbox.ts';

/** A server that plays the user's own, with TLS, and a table that must survive. */
async function startServer(box) {
  const never = new AbortController().signal;
  const programs = findPrograms();
  const local = new LocalServer(programs, box.path('server'));
  await local.create(never);
  const [certificate, key] = ['server.crt', 'server.key'].map((name) => join(local.dataFolder, name));
  execFileSync(
    'openssl',
    [
      'req',
      '-x509',
      '-newkey',
      'ec',
      '-pkeyopt',
      'ec_paramgen_curve:P-256',
      '-nodes',
      '-days',
      '2',
      '-subj',
      '/CN=localhost',
      '-addext',
      'subjectAltName=DNS:localhost',
      '-out',
      certificate,
      '-keyout',
      key,
    ],
    { stdio: 'ignore' },
  );
  chmodSync(key, 0o600);
  const { uid, gid } = serverAccount();
  if (uid !== undefined) chownSync(key, uid, gid);
  await local.start({ ssl: 'on', max_connections: '30' }, never);
  const { port, user, password } = local.login;

  async function sql(text) {
    const admin = await Admin.connect([local.login], never);
    return admin.query(text).finally(() => admin.close());
  }
  await sql("CREATE TABLE posts (title text); INSERT INTO posts VALUES ('mine')");
  const env = { PGHOST: '127.0.0.1', PGPORT: String(port), PGUSER: user, PGPASSWORD: password, PGDATABASE: 'postgres' };
  return {
    local,
    sql,
    env,
    password,
    certificate: readFileSync(certificate),
    url: `postgres://${user}:${password}@127.0.0.1:${port}/postgres`,
    bareUrl: `postgres://${user}@127.0.0.1:${port}/postgres`,
    /** The schemas and databases that look like Kilohertz's. */
    scratch: async () =>
      (
        await sql(
          "SELECT * FROM (SELECT nspname FROM pg_namespace UNION SELECT datname FROM pg_database) t (name) WHERE name LIKE 'kilohertz%' ORDER BY 1",
        )
      ).map(({ name }) => name),
    tool: (name, ...words) =>
      execFileSync(programPath(programs, name), words, {
        cwd: box.path(),
        env: { ...process.env, ...env },
        encoding: 'utf8',
        stdio: 'pipe',
      }),
    backendsRunning: (pattern) =>
      until(async () => {
        const rows = await sql(
          `SELECT pid FROM pg_stat_activity WHERE query LIKE '${pattern}' AND pid <> pg_backend_pid()`,
        );
        return rows.length > 0 && rows.map(({ pid }) => pid);
      }),
    signalAll(signal) {
      for (const pid of [local.pid, ...descendantsOf(local.pid).map((each) => each.pid)]) {
        try {
          process.kill(pid, signal);
        } catch {
          // It ended since it was listed.
        }
      }
    },
  };
}

export const test = base.extend({
  server: async ({ box }, use) => {
    const server = await startServer(box);
    await use(server);
    await server.local.destroy();
  },
});
