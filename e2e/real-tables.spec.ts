// Without --in-place, nothing that was there before a run changes. The `shop` fixture compares dumps, sequences included.
import { createHash } from 'node:crypto';
import { chmodSync, readFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import { expect } from './support/app.ts';
import { counted } from './support/sandbox.ts';
import { expectRefusals, test } from './support/shop.ts';

test.use({ isWarm: true });

const BILLING = `SET ROLE app; CREATE TABLE billing.payments (id serial, n int); CREATE VIEW billing.due AS TABLE billing.invoices;
  CREATE FUNCTION billing.pay() RETURNS int LANGUAGE sql AS 'INSERT INTO billing.payments (n) VALUES (1) RETURNING id';
  CREATE DOMAIN billing.number AS bigint DEFAULT nextval('billing.payments_id_seq');
  CREATE TABLE billing.receipts (id billing.number, n int);
  CREATE VIEW billing.paying AS SELECT billing.pay();
  CREATE FUNCTION billing.run(q text) RETURNS void LANGUAGE plpgsql AS 'BEGIN EXECUTE q; END'`;
const READ = 'SELECT count(*) FROM billing.invoices';
const BOTH_WAYS = (what) => new RegExp(`${what}[^]*kilohertz derive[^]*--in-place`);
const untaken = (sql) => `\\if sequence() > 5\n${sql};\n\\endif`;

test('a write to a real table is refused, however it gets there @versions', async ({ box, shop }) => {
  shop.arrange(BILLING);
  const own = 'CREATE TABLE t (n int)';
  await expectRefusals(box, shop, shop.asSuperuser, [
    ['INSERT INTO billing.payments (n) VALUES (1)', READ, BOTH_WAYS('line 1.*your own billing.payments')],
    ['SET search_path = billing; INSERT INTO payments (n) VALUES (1)', READ, BOTH_WAYS('your own payments')],
    ['CREATE VIEW v AS TABLE billing.payments; INSERT INTO v (n) VALUES (1)', READ, BOTH_WAYS('the view v')],
    ['CREATE TABLE t (LIKE billing.payments INCLUDING ALL); INSERT INTO t (n) VALUES (1)', READ, /EXCLUDING DEFAULTS/],
    ['CREATE TABLE t (id billing.number, n int); INSERT INTO t (n) VALUES (1)', READ, BOTH_WAYS('domain number')],
    ['CREATE TABLE t AS TABLE billing.receipts; INSERT INTO t (n) VALUES (1)', READ, BOTH_WAYS('domain number')],
    ["UPDATE pg_class SET reltuples = 1e6 WHERE relname = 'payments'", READ, BOTH_WAYS('pg_class')],
    ['', untaken('CREATE TEMP VIEW v AS TABLE billing.invoices; DELETE FROM v'), BOTH_WAYS('the view v')],
    ['COMMENT ON FUNCTION billing.pay IS $$x$$', READ, BOTH_WAYS('changed a comment in billing')],
    ['', untaken('WITH gone AS (DELETE FROM billing.due RETURNING 1) TABLE gone'), BOTH_WAYS('billing.due')],
    ['', untaken("SELECT nextval('billing.payments_id_seq')"), BOTH_WAYS('payments_id_seq')],
    ['', 'SELECT pay FROM billing.paying \\draw\nSELECT :pay', BOTH_WAYS('billing.paying')],
    ['', "SELECT billing.run('INSERT INTO billing.payments (n) VALUES (1)')", BOTH_WAYS('server refused this')],
    [own, `INSERT INTO t VALUES (1);\n${untaken("SELECT billing.run('')")}`, BOTH_WAYS('which could write')],
    ['', `BEGIN READ WRITE; ${READ}; END`, /could make the session writable/],
  ]);
});

test("the server refuses a write that one of the user's functions builds on a branch that is taken late", async ({
  box,
  shop,
}) => {
  shop.arrange(BILLING);
  const script = `${READ};\n${untaken("SELECT billing.run('DELETE FROM billing.invoices')")}`;
  const words = ['run', ...shop.own('', script), '--db', shop.asOwner, '--clients', '1', ...counted(20)];
  const { samples } = JSON.parse((await box.cli([...words, '--format', 'json'])).stdout);
  expect(Object.keys(samples[0].errors)).toEqual(['25006']);
});

test('a variant and a tuning leave real tables alone', async ({ box, shop }) => {
  const words = ['--script', box.write('read.sql', READ), '--db', shop.asSuperuser, '--clients', '1', '--variant'];
  words.push(`x=${box.write('x.sql', 'ALTER TABLE billing.invoices DROP n')}`);
  const refusal = expect.stringMatching(BOTH_WAYS('your own billing.invoices'));
  expect(await box.cli(['run', ...words])).toMatchObject({ code: 2, stderr: refusal });
  const { tuning } = JSON.parse(
    await box.ok(['tune', ...words, '--skip', 'setting', '--ops', '5', '--format', 'json']),
  );
  expect(JSON.stringify(tuning.field)).toEqual(refusal);
});

test('in place, a script cannot switch read-only off', async ({ box, shop }) => {
  shop.arrange(
    `CREATE FUNCTION unlock() RETURNS text LANGUAGE sql AS $$ SELECT set_config('default_transaction_read_only', 'off', false) $$`,
  );
  const script = box.write('s.sql', 'SELECT unlock(); DELETE FROM orders');
  expect(await box.cli(['try', '--script', script, '--db', shop.asOwner, '--in-place', '--read-only'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('cannot be kept read-only'),
  });
});

test('SQL that is built on a branch that is taken late has no rights over the server @versions', async ({
  box,
  shop,
}) => {
  const setup = `CREATE TABLE t (n int); CREATE FUNCTION run(q text) RETURNS void LANGUAGE plpgsql AS 'BEGIN EXECUTE q; END'`;
  const script = `SELECT run('INSERT INTO t VALUES (1)');\n${untaken("SELECT run('ALTER DATABASE shop SET jit = off')")}`;
  const words = ['run', ...shop.own(setup, script), '--db', shop.asSuperuser, '--clients', '1', ...counted(20)];
  const { stdout, stderr } = await box.cli([...words, '--format', 'json']);
  if (shop.majorVersion < 14) return expect(stderr).toMatch(/before version 14/);
  expect(JSON.parse(stdout).samples).toMatchObject([{ ops: 5, errors: { 42501: 15 } }]);
});

test('the local server writes no file of the user, and no table on another server @versions', async ({
  box,
  server,
  shop,
}) => {
  const file = box.path(box.write('precious.txt', 'mine'));
  chmodSync(file, 0o666);
  const { port } = server.local.login;
  const linked = `CREATE EXTENSION postgres_fdw;
    CREATE SERVER real FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '${port}', dbname 'shop');
    CREATE USER MAPPING FOR PUBLIC SERVER real OPTIONS (user 'app', password 'pw');
    CREATE FOREIGN TABLE orders (note text) SERVER real; SELECT count(*) FROM orders;\nDELETE FROM orders`;
  const exports = `CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN EXECUTE $q$COPY (SELECT 1) TO '${file}'$q$; END $$;
    RESET ROLE; SELECT f()`;
  await expectRefusals(box, shop, 'postgres', [
    [linked, 'SELECT 1', /line 5.*read-only transaction/],
    [exports, 'SELECT 1', /line 2: this would write a file/],
  ]);
  expect(box.read('precious.txt')).toBe('mine');
});

test('a file that SQLite attaches can be read, and not changed', async ({ box, shop }) => {
  const file = box.path('real é?.db');
  new Database(file).exec('CREATE TABLE a (n); INSERT INTO a VALUES (7)').close();
  const hash = () => createHash('sha256').update(readFileSync(file)).digest('hex');
  const before = hash();
  const attach = `/* first */ Attach Database '${file.slice(0, -3)}' || '.db' AS o;`;
  const refusal = /attached file.*kilohertz derive/;
  await expectRefusals(box, shop, 'sqlite', [
    [`${attach} DELETE FROM o.a`, 'SELECT 1', refusal],
    [`${attach} PRAGMA o.user_version = 9`, 'SELECT 1', refusal],
    ["VACUUM INTO 'copy.db'", 'SELECT 1', /would write a file outside/],
  ]);
  const script = `${attach} DELETE FROM o.a; DETACH o`;
  expect(
    (await box.cli(['run', ...shop.own('', script), '--db', 'sqlite', '--clients', '1', ...counted(1)])).code,
  ).not.toBe(0);
  const copies = shop.own(`${attach} CREATE TABLE t AS SELECT * FROM o.a`, 'SELECT n FROM t WHERE n = 7 \\gset');
  expect(await box.points([...copies, '--db', 'sqlite', '--clients', '1', ...counted(5)])).toMatchObject([
    { ops: 5, errors: 0 },
  ]);
  expect(hash()).toBe(before);
});
