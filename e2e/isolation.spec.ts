// The `shop` fixture ends every test by comparing a dump of the whole server with the one from before.
import { expect } from './support/app.ts';
import { expectRefusals, TEN_EACH, test, TWICE } from './support/shop.ts';

test.use({ isWarm: true });

/** Each line would reach the real tables if names alone were trusted, or fail at the second repeat. */
const EMPTY_DATABASE_SETUP = `DROP SCHEMA IF EXISTS billing, public CASCADE;
DO $$ BEGIN CREATE SCHEMA IF NOT EXISTS billing; DROP SCHEMA IF EXISTS billing, "public" CASCADE; END $$;
CREATE SCHEMA public; CREATE SCHEMA billing; CREATE SCHEMA ledger;
DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS pgcrypto; END $$;
drop table if exists orders; DROP FUNCTION IF EXISTS total();
CREATE TYPE mood AS ENUM ('ok'); ALTER TYPE mood ADD VALUE 'fine';
CREATE TABLE PUBLIC . orders (id serial PRIMARY KEY, note text, feeling mood DEFAULT 'fine');
CREATE INDEX CONCURRENTLY ON orders (note); VACUUM;
CREATE TABLE billing.invoices (n int); CREATE TABLE ledger.ledger (n int REFERENCES orders DEFERRABLE INITIALLY DEFERRED);
BEGIN; INSERT INTO ledger.ledger VALUES (1); INSERT INTO public .orders (note) VALUES ($$Open to the public. Free entry$$); COMMIT;
BEGIN; DELETE FROM ledger.ledger; ROLLBACK;
SELECT pg_catalog.setval('"public".orders_id_seq', 50);
CREATE FUNCTION public.bill() RETURNS trigger LANGUAGE plpgsql SET search_path = public AS $$
  DECLARE r orders%ROWTYPE; BEGIN r.id := NEW.id; INSERT INTO billing.invoices VALUES (r.id); RETURN NEW; END $$;
CREATE TRIGGER billed AFTER INSERT ON public.orders FOR EACH ROW EXECUTE FUNCTION public.bill();`;
const EMPTY_DATABASE_SCRIPT = `SELECT ledger.n FROM ledger.ledger JOIN public.orders ON ledger.n = id WHERE length(note) = 30 \\gset
INSERT INTO "public"/**/.orders (note) VALUES ('new');`;

for (const [where, role] of [
  ['a scratch database', 'asSuperuser'],
  ['a scratch schema', 'asOwner'],
]) {
  test(`SQL for an empty database runs twice in ${where}, however it spells its names @versions`, async ({
    box,
    shop,
  }) => {
    const words = [
      ...shop.own(EMPTY_DATABASE_SETUP, EMPTY_DATABASE_SCRIPT),
      '--check',
      'SELECT count(*) FROM billing.invoices',
    ];
    const { samples, notices, series } = await box.run([...words, '--db', shop[role], ...TWICE]);
    expect(samples).toMatchObject(TEN_EACH);
    expect(notices).toEqual(
      role === 'asOwner' ? [expect.stringMatching(/scratch schema of shop.*may not create a database/)] : [],
    );
    expect(series[0].facts.statements[1].text).toContain('"public"');
  });

  test(`extensions that are already installed work in ${where} @versions`, async ({ box, shop }) => {
    const setup = `CREATE EXTENSION citext WITH SCHEMA public; DROP TABLE IF EXISTS orders, nothing;
      CREATE TABLE public.orders (mail public.citext, id uuid DEFAULT uuid_generate_v4()); INSERT INTO orders VALUES ('A@B')`;
    const script = "SELECT id FROM orders WHERE mail = 'a@b' \\gset\nINSERT INTO orders VALUES ('c')";
    const words = [...shop.own(setup, script), '--check', 'SELECT count(*) FROM orders', '--db', shop[role], ...TWICE];
    expect((await box.run(words)).samples).toMatchObject(TEN_EACH);
  });

  test(`a schema that is named on purpose is used from ${role}, and the run says so`, async ({ box, shop }) => {
    const words = shop.own('CREATE TABLE orders (n int)', 'INSERT INTO orders SELECT n FROM billing.invoices');
    const { samples, notices } = await box.run([
      ...words,
      '--check',
      'SELECT sum(n) / 7 FROM (SELECT 0 AS n UNION ALL TABLE orders) t',
      '--db',
      shop[role],
      ...TWICE,
    ]);
    expect(samples).toMatchObject(TEN_EACH);
    expect(notices.join()).toMatch(/names your schema billing.*real data/);
  });
}

test("a dump of the user's own database, or of one table, is loaded apart from it", async ({ box, server, shop }) => {
  for (const part of [[], ['--table', 'billing.invoices']]) {
    const dump = server.tool('pg_dump', '--clean', '--if-exists', '--inserts', ...part, 'shop');
    for (const url of [shop.asSuperuser, shop.asOwner]) {
      const words = [
        ...shop.own(dump, 'INSERT INTO billing.invoices VALUES (1)'),
        '--check',
        'SELECT count(*) FROM billing.invoices',
      ];
      expect((await box.run([...words, '--db', url, ...TWICE])).samples).toMatchObject(TEN_EACH);
    }
  }
});

test('what acts on the whole server is refused, even to a superuser @versions', async ({ box, shop }) => {
  const hidden = (sql) => `DO $$ BEGIN EXECUTE reverse('${[...sql].reverse().join('').replaceAll("'", "''")}'); END $$`;
  await expectRefusals(box, shop, shop.asSuperuser, [
    ['SELECT 1;\nDROP DATABASE other', 'SELECT 1', /line 2: DROP DATABASE acts on the whole server/],
    ['', "\\if false\nALTER SYSTEM SET work_mem = '1GB';\n\\endif", /line 2: ALTER SYSTEM/],
    ['DO $$ BEGIN ALTER ROLE app NOLOGIN; END $$', 'SELECT 1', /Changing the role app/],
    [
      "CREATE FUNCTION f() RETURNS void LANGUAGE sql AS 'ALTER DATABASE shop SET jit = off'",
      'SELECT f()',
      /the database shop/,
    ],
    [hidden('ALTER DATABASE other RENAME TO another'), 'SELECT 1', /changes the database other.*rolled back/],
    [`BEGIN; ${hidden("ALTER ROLE app PASSWORD 'x'")}; COMMIT`, 'SELECT 1', /changes a role/],
    ['', hidden('GRANT pg_monitor TO app'), shop.majorVersion < 14 ? /before version 14/ : /changes the role app/],
  ]);
});

test("a set-up's own roles and settings work in a scratch database, which is like the user's", async ({
  box,
  shop,
}) => {
  shop.arrange(
    'ALTER ROLE app CREATEDB CREATEROLE; ALTER DATABASE shop SET synchronous_commit = local; ALTER ROLE app SET search_path = billing',
  );
  const setup = `CREATE ROLE reader; ALTER ROLE reader PASSWORD 'x'; CREATE SCHEMA books; SET search_path = books; CREATE TABLE t (n int);
    DO $$ BEGIN INSERT INTO t VALUES (1); COMMIT; END $$; INSERT INTO t VALUES (:rows)`;
  const words = [
    ...shop.own(setup, 'INSERT INTO t VALUES (1)'),
    '--check',
    'SELECT count(*) FROM books.t',
    '--vary',
    'rows=1,2',
  ];
  const { samples, series, notices } = await box.run([...words, '--db', shop.asOwner, ...TWICE]);
  expect(samples).toMatchObject([...TEN_EACH, ...TEN_EACH]);
  expect([series[0].facts.settings.synchronous_commit, notices]).toEqual(['local', []]);
});

test('in a scratch schema, the server catches a set-up that strays, before it commits @versions', async ({
  box,
  shop,
}) => {
  const built = (sql) => `DO $$ BEGIN EXECUTE '' || replace('${sql}', '@', 'pub' || 'lic'); END $$`;
  await expectRefusals(box, shop, shop.asOwner, [
    [built('DELETE FROM @.orders'), 'SELECT 1', /builds SQL.*cannot be rolled back/],
    [
      'DO $$ DECLARE s regclass; BEGIN FOR s IN SELECT seqrelid FROM pg_sequence LOOP PERFORM setval(s, 9); END LOOP; END $$',
      'SELECT 1',
      /cannot be rolled back/,
    ],
  ]);
  // With no sequence to step, SQL that is built may run, since all of it can be taken back.
  shop.arrange('DROP SEQUENCE orders_id_seq CASCADE');
  await expectRefusals(box, shop, shop.asOwner, [
    [built('DROP SCHEMA @ CASCADE'), 'SELECT 1', /line 1: it changes public.orders.*rolled back.*scratch database/],
    [`BEGIN; ${built('DELETE FROM @.orders')}; COMMIT`, 'SELECT 1', /it changes public.orders/],
    [
      "CREATE TYPE st AS ENUM ('a'); ALTER TABLE billing.invoices ALTER n TYPE st USING 'a'",
      'SELECT 1',
      /would change or lock your own billing.invoices/,
    ],
    [built('DROP FUNCTION @.total'), 'SELECT 1', /changed a function in public/],
    [built('GRANT SELECT ON @.orders TO @'), 'SELECT 1', /changed a table, index or sequence in public/],
    [built('CREATE VIEW v AS TABLE @.orders'), 'DELETE FROM v', /your own tables, through the view v/],
    ["CREATE TABLE t (m citext); INSERT INTO orders (note) VALUES ('x')", 'SELECT 1', /your own orders/],
  ]);
});

test('in a scratch schema, a script that cannot be known to stay inside is refused', async ({ box, shop }) => {
  shop.arrange('CREATE SCHEMA app AUTHORIZATION app');
  const dynamic =
    "CREATE TABLE t (n int); CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN EXECUTE TG_ARGV[0]; RETURN NEW; END $$; CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f('SELECT 1')";
  await expectRefusals(box, shop, shop.asOwner, [
    [dynamic, 'INSERT INTO t VALUES (1)', /builds SQL.*may not create a database/],
    [
      'CREATE TABLE t (m citext)',
      '\\if :client_id > 0\nDELETE FROM orders;\n\\endif',
      /line 2: this could use your own orders/,
    ],
    [
      'CREATE SCHEMA a; CREATE TABLE a.orders (m citext)',
      '\\if false\nWITH orders AS (SELECT) DELETE FROM orders;\n\\endif',
      /your own orders/,
    ],
    [
      "CREATE TABLE t (m citext); CREATE FUNCTION total(int) RETURNS int LANGUAGE sql AS 'SELECT 1'",
      '\\if false\nSELECT total();\n\\endif',
      /your own total/,
    ],
    ['CREATE TABLE orders (n int)', 'SET search_path = "$user", public', /changes the search path/],
    ['CREATE TABLE orders (n int)', 'RESET search_path; DELETE FROM orders', /changes the search path/],
    [
      'CREATE TABLE orders (n int)',
      "\\set t choice('orders', 'public.orders')\nDELETE FROM :t",
      /does not say what it changes/,
    ],
  ]);
  shop.arrange("CREATE ROLE guest LOGIN PASSWORD 'pw'; GRANT CREATE ON DATABASE shop TO guest");
  const words = [...shop.own(dynamic, 'INSERT INTO t VALUES (1)'), '--check', 'SELECT count(*) FROM t', ...TWICE];
  expect((await box.run([...words, '--db', shop.asOwner.replace('app:', 'guest:')])).samples).toMatchObject(TEN_EACH);
});

test('an idle_session_timeout shorter than a window does not end the run', async ({ box, shop }) => {
  shop.arrange("ALTER ROLE app SET idle_session_timeout = '2s'");
  const words = ['--workload', 'write-post', '--clients', '2', '--rate', '0.4', '--ops', '2', '--repeats', '1'];
  expect(await box.points([...words, '--db', shop.asOwner])).toMatchObject([{ ops: 2, errors: 0 }]);
});
