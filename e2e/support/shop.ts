import { expect } from './app.ts';
import { startPooler } from './pooler.ts';
import { test as base } from './postgres.ts';

export const TWICE = ['--clients', '2', '--ops', '10', '--repeats', '2'];
export const TEN_EACH = [1, 2].map(() => ({ ops: 10, errors: {}, checkedWrites: 10 }));

const SHOP = `CREATE EXTENSION citext; CREATE EXTENSION "uuid-ossp"; SET ROLE app;
  CREATE TABLE orders (id serial PRIMARY KEY, note text); INSERT INTO orders (note) VALUES ('real');
  CREATE FUNCTION total() RETURNS int LANGUAGE sql AS 'SELECT 1';
  CREATE SCHEMA billing; CREATE TABLE billing.invoices (n int); INSERT INTO billing.invoices VALUES (7)`;

/** A server with a database that its role `app` owns. Whatever a test does, all that was there must stay as it was. */
export const test = base.extend({
  shop: async ({ box, server }, use) => {
    for (const sql of [
      "CREATE ROLE app LOGIN PASSWORD 'pw'",
      'CREATE DATABASE shop OWNER app',
      'CREATE DATABASE other OWNER app',
    ])
      await server.sql(sql);
    const sql = (text) => server.tool('psql', '-XAtq', '-v', 'ON_ERROR_STOP=1', '-d', 'shop', '-c', text).trim();
    sql(`ALTER SCHEMA public OWNER TO app; ${SHOP}`);
    const dump = () =>
      [server.tool('pg_dumpall'), box.read('server/data/postgresql.auto.conf')]
        .join()
        .replace(/^\\(un)?restrict .*$/gm, '');
    let before = dump();
    const poolers = [];
    let files = 0;
    await use({
      sql,
      majorVersion: parseInt(sql('SHOW server_version')),
      asSuperuser: server.url.replace(/postgres$/, 'shop'),
      asOwner: `postgres://app:pw@127.0.0.1:${server.local.login.port}/shop`,
      /** For what the test itself changes. */
      arrange(text) {
        expect(dump()).toBe(before);
        sql(text);
        before = dump();
      },
      own: (setup, script) => [
        '--setup',
        box.write(`setup-${++files}.sql`, setup),
        '--script',
        box.write(`script-${files}.sql`, script),
      ],
      async pooler(options) {
        poolers.push(await startPooler(box, server, options));
        return poolers.at(-1);
      },
    });
    await Promise.all(poolers.map((pooler) => pooler.stop()));
    expect(dump()).toBe(before);
  },
});

/** Each case is a set-up, a script, and what `try` must say as it refuses them. */
export async function expectRefusals(box, shop, url, cases) {
  const tries = cases.map(([setup, script]) => ['try', ...shop.own(setup, script), '--db', url]);
  const endings = [];
  for (const words of tries) endings.push(await box.cli(words));
  expect(endings.map(({ code, stderr }) => [code, stderr])).toEqual(
    cases.map(([, , message]) => [2, expect.stringMatching(message)]),
  );
}
