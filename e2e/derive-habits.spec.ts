// What an application asks of the clock and of its own schema.
import { expect } from '@playwright/test';
import { deriveAndRun, each, planIn } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';
import { forty, recordingOf } from './support/recordings.ts';

test.use({ isWarm: true });

const HOUR_MS = 36e5;

for (const data of ['copy', 'lookalike'])
  test(`the last day of a ${data} on SQLite is as full a month after the log, however times are kept`, async ({
    box,
  }) => {
    const loggedMs = Date.now() - 720 * HOUR_MS;
    const timesOf = (ms) => [
      `'${new Date(ms).toISOString().slice(0, 19).replace('T', ' ')}'`,
      ms,
      1000 * ms,
      ms / 1000,
    ];
    const lastDay = [
      "made > datetime('now', '-1 day')",
      "published > unixepoch('now') * 1000 - 86400000",
      "changed > (strftime('%s', 'now') - 86400) * 1000000",
      'seen > unixepoch() - ?',
    ];
    const rowsOf = await deriveAndRun(
      box,
      'sqlite',
      `CREATE TABLE posts (id integer PRIMARY KEY, made text, published datetime, changed int, seen real);
       INSERT INTO posts VALUES ${forty((n) => [n, timesOf(loggedMs - (n - 0.5) * HOUR_MS)])}, (0, NULL, 0, 0, 0);`,
      each((n) =>
        lastDay.map((test) => [
          `SELECT id FROM posts WHERE ${test}`,
          test.endsWith('?') ? [86_400] : [],
          24,
          undefined,
          loggedMs + n,
        ]),
      ),
      '--data',
      data,
    );
    expect(rowsOf('FROM posts')).toEqual([24, 24, 24, 24]);
  });

test('times that move keep their place beside bookings, other columns, a fixed day and hourly totals', async ({
  box,
}) => {
  const loggedMs = Date.now() - 720 * HOUR_MS;
  const secondsAgo = (hours) => Math.floor((loggedMs - hours * HOUR_MS) / 1000);
  const hourOf = (n) => 3600 * Math.floor(secondsAgo(n) / 3600);
  const reads = (n) => [
    ['bookings WHERE starts > unixepoch()', [], 40],
    ['posts WHERE edited > unixepoch() - 86400', [], 24],
    ['posts WHERE edited > drafted', [], 20],
    ['posts WHERE edited >= ?', [secondsAgo(10)], 10],
    ['totals WHERE hour = ? AND hour < unixepoch()', [hourOf(n)], 1],
    ['hits JOIN totals ON hour = hit WHERE hit < unixepoch()', [], 40],
    ['visits WHERE came = ? AND went < unixepoch() AND came < went', [secondsAgo(n)], 1],
  ];
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    `CREATE TABLE bookings (starts int); INSERT INTO bookings VALUES ${forty((n) => secondsAgo(-n))};
     CREATE TABLE posts (edited int, drafted int); INSERT INTO posts VALUES ${forty((n) => [secondsAgo(n - 0.5), secondsAgo(n - (n % 2))])};
     CREATE TABLE totals (hour int PRIMARY KEY); INSERT INTO totals VALUES ${forty(hourOf)};
     CREATE TABLE hits (hit int); INSERT INTO hits VALUES ${forty(hourOf)};
     CREATE TABLE visits (came int, went int); INSERT INTO visits VALUES ${forty((n) => [secondsAgo(n), secondsAgo(0)])};`,
    each((n) => reads(n).map(([sql, values, rows]) => [`SELECT * FROM ${sql}`, values, rows, undefined, loggedMs + n])),
  );
  expect(
    ['bookings', 'edited > unixepoch', 'drafted', 'edited >=', 'FROM totals', 'hits', 'visits'].flatMap(rowsOf),
  ).toEqual([40, 24, 20, 10, 1, 40, 1]);
});

test('a question about the schema leaves its transaction to both databases', async ({ box }) => {
  const traffic = each((n) => [
    ['BEGIN', [], 0],
    ["SELECT 1 FROM information_schema.tables WHERE table_name = 'runs'", [], 1],
    ['DELETE FROM runs WHERE id = $1', [String(n)], 1],
    ['COMMIT', [], 0],
  ]);
  const dump = `SET search_path = public; CREATE TABLE runs (id int PRIMARY KEY); INSERT INTO runs VALUES ${forty((n) => n)};`;
  await box.ok(['derive', box.write('d.sql', dump), '--log', box.write('r', recordingOf(traffic)), '--out', 'out']);
  expect(planIn(box).workloads[0].coverage).toMatchObject({ time: 0.75, writes: 1 });
  expect(box.read('out/report.md')).toContain('A question to tables has no mechanical rewrite');
});

test('questions about the schema are replayed if they go on, and not those of a start or a monitor', async ({
  box,
}) => {
  const hasTable = `SELECT relname FROM pg_catalog.pg_class JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relname = 'runs' AND relkind = ANY (ARRAY['r', 'p']) AND nspname != 'pg_catalog'`;
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE runs (id int PRIMARY KEY); INSERT INTO runs VALUES ${forty((n) => n)};`,
    [
      ...each(() => [['SELECT typname FROM pg_type', [], 600]]),
      ...each((n) => [
        ['BEGIN', [], 0],
        [hasTable, [], 1],
        ['SELECT * FROM runs WHERE id = $1', [String(n)], 1],
        ['COMMIT', [], 0],
        ['SELECT column_name FROM information_schema.columns WHERE table_name = $1', ['runs'], 1],
        [`SELECT attname FROM pg_attribute WHERE attrelid = '"runs"'::regclass AND attnum > 0`, [], 1],
        ['SELECT count(*) FROM pg_stat_activity', [], 1],
      ]),
    ],
    '--data',
    'lookalike',
  );
  expect(['pg_class', 'information_schema', 'pg_attribute', 'pg_type', 'pg_stat'].map(rowsOf)).toEqual([
    [1],
    [1],
    [1],
    [],
    [],
  ]);
  expect(
    planIn(box)
      .workloads[0].scripts.map(({ name }) => name)
      .sort(),
  ).toEqual(['select-columns', 'select-pg-attribute', 'select-pg-class', 'select-runs']);
});

test('time that is not about the data is told, since the server carries it too', async ({ box }) => {
  await deriveAndRun(
    box,
    'sqlite',
    'CREATE TABLE runs (id integer PRIMARY KEY); INSERT INTO runs VALUES (1);',
    each(() => [
      ['PRAGMA table_info(runs)', [], 1],
      ['SELECT * FROM runs', [], 1],
    ]),
  );
  expect(JSON.stringify(planIn(box).workloads[0].omissions)).toContain('took 50 % of the logged time');
});

test('a lookalike keeps the weights of a search below 1', async ({ box }) => {
  const weights = '{0.049999999999999996,0.09999999999999999,0.6666666666666666,1.0}';
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE pages (id int PRIMARY KEY, words tsvector); INSERT INTO pages VALUES ${forty((n) => `${n}, 'tea'`)};`,
    each((n) => [
      [`SELECT ts_rank('${weights}'::float4[], words, to_tsquery('tea')) FROM pages WHERE id = ${n}`, [], 1],
    ]),
    '--data',
    'lookalike',
  );
  expect(rowsOf('ts_rank')).toEqual([1]);
});
