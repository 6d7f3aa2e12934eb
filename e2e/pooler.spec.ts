// The `shop` fixture ends every test by comparing a dump of the whole server with the one from before.
import { detectPooler } from '../engine/postgres/pooler.ts';
import { expect } from './support/app.ts';
import { until } from './support/sandbox.ts';
import { TEN_EACH, test, TWICE } from './support/shop.ts';

test.use({ isWarm: true });

const REPLACES_ORDERS = [
  'drop table if exists orders; create table orders (id serial, note text)',
  "INSERT INTO orders (note) VALUES ('x')",
];

for (const [reach, databases, notice] of [
  ['one database', 'shop =', /pooler lets Kilohertz into no other database/],
  ['every database', '* =', /^[^,]*session mode\.$/],
  ['one database by every name', '* = dbname=shop', /pooler lets Kilohertz into no other database/],
]) {
  test(`a session pooler that reaches ${reach} works, and passes nothing on @versions`, async ({ box, shop }) => {
    shop.arrange('ALTER ROLE app CREATEDB');
    const pooler = await shop.pooler({ mode: 'session', databases });
    const endTraffic = pooler.traffic(2);
    const words = [...shop.own(...REPLACES_ORDERS), '--check', 'SELECT count(*) FROM orders', '--set', 'work_mem=9MB'];
    const { samples, notices, series } = await box.run([...words, '--db', pooler.url, ...TWICE]);
    expect([samples, notices.join(), series[0].facts.pooler]).toMatchObject([
      TEN_EACH,
      expect.stringMatching(notice),
      'session',
    ]);
    expect(await box.cli(['pgbench', 'last'], { env: { PGPASSWORD: 'pw' } })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('through a pooler'),
    });
    expect(await endTraffic()).toEqual([]);
  });
}

test('more clients than a session pool has room for are refused, or end the run when it fills later', async ({
  box,
  shop,
}) => {
  const pooler = await shop.pooler({ mode: 'session', size: 4 });
  const words = [
    'run',
    '--workload',
    'select-1',
    '--db',
    `${pooler.url}?connect_timeout=2`,
    '--warmup',
    '0ms',
    '--repeats',
    '1',
  ];
  expect(await box.cli([...words, '--clients', '20'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has room for 3'),
  });
  const running = box.start([...words, '--clients', '1,3', '--duration', '2s']);
  await running.says(/1 client/);
  const other = await pooler.connect();
  await other.query('SELECT 1');
  expect(await running.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('no connection left') });
  await other.end();
});

test('a transaction pooler is known for one, though its first backend is busy and then comes back', async ({
  shop,
}) => {
  const pooler = await shop.pooler({ mode: 'transaction', size: 3 });
  const [client, application] = [await pooler.connect(), await pooler.connect()];
  const { host, port, user, password, database } = client;
  const login = { host, port, user, password, database, options: '', connectTimeoutMs: 30_000, tls: false };
  let asked = 0;
  async function query(sql) {
    if (++asked === 2) await application.query('COMMIT');
    const result = await client.query(sql);
    if (asked === 1) await application.query('BEGIN');
    return result;
  }
  expect(await detectPooler({ query }, login, new AbortController().signal)).toBe('transaction');
  await Promise.all([client.end(), application.end()]);
});

test('a transaction pooler runs in place and nowhere else, and passes nothing on @versions', async ({ box, shop }) => {
  const pooler = await shop.pooler({ mode: 'transaction', size: 3 });
  const endTraffic = pooler.traffic(4);
  const refusal = (message) => ({ code: 2, stderr: expect.stringMatching(message) });
  const inPlace = (script, ...more) => [
    '--script',
    box.write('s.sql', script),
    '--db',
    pooler.url,
    '--in-place',
    ...TWICE,
    '--clients',
    '8',
    ...more,
  ];
  expect(await box.cli(['run', ...shop.own(...REPLACES_ORDERS), '--db', pooler.url])).toMatchObject(
    refusal(/transaction mode.*--in-place/),
  );
  expect(await box.cli(['run', ...inPlace('SELECT 1', '--durability', 'relaxed')])).toMatchObject(
    refusal(/synchronous_commit=off would stay/),
  );
  expect(await box.cli(['run', ...inPlace("SET work_mem = '9MB'")])).toMatchObject(
    refusal(/line 1: this.*would leave something.*SET LOCAL/),
  );

  shop.arrange(
    "CREATE FUNCTION as_tenant() RETURNS text LANGUAGE sql AS $$ SELECT set_config('app.tenant', '7', false) $$",
  );
  expect(await box.cli(['run', ...inPlace('SELECT as_tenant()')])).toMatchObject(refusal(/Give set_config true/));

  const adds =
    "\\set n random(8, 9)\nBEGIN; SET LOCAL work_mem = '9MB'; INSERT INTO billing.invoices VALUES (:n); DELETE FROM billing.invoices WHERE n > 7; END";
  const { samples, series } = await box.run(inPlace(adds, '--vary', 'driver=tuned,stock'));
  expect(samples.map(({ ops }) => ops)).toEqual([10, 10, 10, 10]);
  expect(series[0].facts.statements.map(({ prepared }) => prepared)).not.toContain(true);

  const reads = box.write('reads.sql', 'SELECT id FROM orders WHERE note = :note \\gset');
  const writes = [
    '--script',
    reads,
    '-D',
    'note=real',
    '--script',
    box.write('t.sql', 'BEGIN; DELETE FROM orders; END'),
  ];
  const readOnly = await box.run(
    inPlace('DELETE FROM orders', ...writes, '--read-only', '--vary', 'driver=tuned,stock', '--ops', '90'),
  );
  for (const { ops, errors, scripts } of [readOnly.samples[0], readOnly.samples[1]])
    expect([errors, scripts[1].count]).toEqual([{ 25006: 90 - ops }, ops]);
  expect(await endTraffic()).toEqual([]);
});

test('Stop ends a statement that runs behind a pooler', async ({ box, server, shop }) => {
  const { url } = await shop.pooler({ mode: 'transaction' });
  const script = box.write('s.sql', 'SELECT pg_sleep(100)');
  const running = box.start(['run', '--script', script, '--db', url, '--in-place', ...TWICE]);
  const sleepers = () => server.sql("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
  await until(async () => (await sleepers()).length === 2);
  running.child.kill('SIGINT');
  expect((await running.ended).code).toBe(130);
  await until(async () => (await sleepers()).length === 0);
});
