// What an application asks of the clock and of its own schema.
import { expect } from '@playwright/test';
import { deriveAndRun, each, planIn } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';
import { forty } from './support/recordings.ts';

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
  ).toEqual(['select-columns', 'select-pg-attribute', 'select-runs']);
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
