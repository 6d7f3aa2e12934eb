// A statement's own count of rows can hide what it does: behind count(), inside a WITH, or in an upsert.
import { expect } from '@playwright/test';
import { deriveAndRun, each, planIn } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';
import { forty } from './support/recordings.ts';

test.use({ isWarm: true });

const missesIn = (box) => planIn(box).workloads[0].coverage.unlike.map(({ statement, rows }) => ({ statement, rows }));
const series = (count) => `WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < ${count})`;

for (const database of ['sqlite', 'postgres']) {
  const mark = database === 'sqlite' ? '?' : '$1';

  test(`a count is judged by the rows that it counts, on ${database}`, async ({ box }) => {
    await deriveAndRun(
      box,
      database,
      ['same', 'other', 'few']
        .map(
          (table) =>
            `CREATE TABLE ${table} (id int PRIMARY KEY, kind int); ${series(400)} INSERT INTO ${table} SELECT n, n % 2 FROM s;`,
        )
        .join(''),
      each((n) => [
        [`SELECT count(*) FROM same WHERE kind = ${mark}`, [n % 2], 1, [[200]]],
        [`SELECT CAST(count(*) AS int) FROM other WHERE kind = ${mark}`, [n % 2], 1, [[900]]],
        [`SELECT count(*) FROM few WHERE kind = ${mark}`, [2 + (n % 2)], 1, [[3]]],
      ]),
    );
    expect(missesIn(box)).toEqual([
      { statement: expect.stringContaining('FROM other'), rows: { application: 900, workload: 200 } },
    ]);
  });

  test(`a table that is read whole is seen to grow, on ${database}`, async ({ box }) => {
    const key = database === 'sqlite' ? 'integer' : 'serial';
    await deriveAndRun(
      box,
      database,
      `CREATE TABLE notes (id ${key} PRIMARY KEY, topic int); ${series(900)} INSERT INTO notes (topic) SELECT n FROM s;`,
      each((n) => [
        [`INSERT INTO notes (topic) VALUES (${mark})`, [n], 1],
        ['SELECT * FROM notes', [], 900],
        ['SELECT count(*) FROM notes', [], 1, [[900]]],
        ['SELECT sum(topic), max(id) FROM notes', [], 1],
        ['SELECT EXISTS (SELECT 1 FROM notes WHERE topic > 0)', [], 1],
        ['SELECT max(id) FROM notes', [], 1],
        ['SELECT id, topic FROM notes ORDER BY topic DESC LIMIT 5', [], 5],
        ['SELECT * FROM notes ORDER BY id LIMIT 20', [], 20],
      ]),
    );
    const grown = { application: 900, workload: expect.closeTo(1300, -2) };
    // One statement in eight adds a row.
    const scanned = { application: 900, workload: expect.closeTo(900 + 30_000 / 8 / 2) };
    expect(missesIn(box).sort((a, b) => a.statement.length - b.statement.length)).toEqual([
      { statement: 'SELECT * FROM notes', rows: grown },
      { statement: 'SELECT count(*) FROM notes', rows: grown },
      { statement: 'SELECT sum(topic), max(id) FROM notes', rows: scanned },
      { statement: expect.stringContaining('ORDER BY topic DESC'), rows: scanned },
    ]);
  });
}

test('a DELETE inside a WITH keeps finding its row', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE jobs (id serial PRIMARY KEY, body text NOT NULL); INSERT INTO jobs (body) VALUES ${forty((n) => `'job ${n}'`)};
     CREATE TABLE done (id int PRIMARY KEY, body text);
     CREATE TABLE tokens (token text PRIMARY KEY, owner int NOT NULL); INSERT INTO tokens VALUES ${forty((n) => `'token-${n}', ${n}`)};
     CREATE TABLE owners (id int PRIMARY KEY); INSERT INTO owners VALUES ${forty((n) => n)};`,
    each((n) => [
      ['WITH moved AS (DELETE FROM jobs WHERE id = $1 RETURNING *) INSERT INTO done SELECT * FROM moved', [`${n}`], 1],
      [
        'WITH used AS (DELETE FROM tokens WHERE token = $1 RETURNING owner) SELECT owner + 1 FROM used',
        [`token-${n}`],
        1,
      ],
    ]),
  );
  expect([...rowsOf('WITH moved'), ...rowsOf('WITH used')]).toEqual([1, 1]);
  expect(missesIn(box)).toEqual([]);
});

test('a queue whose jobs move to an archive keeps its length, on both databases', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE jobs (id bigserial PRIMARY KEY, body text NOT NULL, due timestamptz NOT NULL DEFAULT now());
     CREATE TABLE done (id bigint PRIMARY KEY, body text);
     INSERT INTO done SELECT n, 'job ' || n FROM generate_series(101, 600) AS n;
     INSERT INTO jobs (body) SELECT 'job ' || n FROM generate_series(1, 100) AS n;`,
    each((n) => [
      ['INSERT INTO jobs (body) VALUES ($1)', [`new ${n}`], 1],
      [
        `UPDATE jobs SET due = now() + interval '30 seconds' WHERE id = (SELECT id FROM jobs WHERE due <= now() ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id`,
        [],
        1,
        [[`${n}`]],
      ],
      [
        'WITH moved AS (DELETE FROM jobs WHERE id = $1 RETURNING *) INSERT INTO done SELECT id, body FROM moved',
        [`${n}`],
        1,
      ],
      ['SELECT id FROM jobs LIMIT 1 OFFSET 200', [], 0],
    ]),
    '--db',
    'sqlite',
  );
  expect(rowsOf('INSERT INTO done')).toEqual([1, 1]);
  expect(rowsOf('OFFSET')).toEqual([0, 0]);
});

test('a DELETE finds the rows that it names in an array, or else counts against the match', async ({ box }) => {
  const tables = ['listed', 'joined', 'tangled'];
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    tables
      .map(
        (it) => `CREATE TABLE ${it} (id serial PRIMARY KEY, n int); INSERT INTO ${it} (n) VALUES ${forty((n) => n)};`,
      )
      .join(''),
    each((n) =>
      [
        'WITH gone AS (DELETE FROM listed WHERE id IN (SELECT UNNEST($1::int[])) RETURNING 1) SELECT count(*) FROM gone',
        'WITH gone AS (DELETE FROM joined USING unnest($1::int[]) k(k) WHERE id = k RETURNING n) SELECT 1 FROM gone',
        'WITH gone AS (DELETE FROM tangled USING unnest($1::int[]) k(k) WHERE n > 0 AND id = k RETURNING n) SELECT max(n) FROM gone',
      ].map((sql) => [sql, [`{${n}}`], 1, [['1']]]),
    ),
  );
  expect([...rowsOf('DELETE FROM listed'), ...rowsOf('DELETE FROM joined')]).toEqual([1, 1]);
  expect(missesIn(box)).toEqual([
    { statement: expect.stringContaining('tangled'), rows: { application: 1, workload: 0 } },
  ]);
});

test('a DELETE whose logged key never varies takes the row that was added for it', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    'CREATE TABLE online (id integer PRIMARY KEY, name text NOT NULL); CREATE TABLE t (n); INSERT INTO t VALUES (1);',
    each((n) => [
      ['INSERT INTO online (name) VALUES (?)', [`user ${n}`], 1],
      ['DELETE FROM online WHERE id = ?', [1], 1],
    ]),
  );
  expect(rowsOf('DELETE')).toEqual([1]);
});

test('an upsert with a key of bytes makes rows, and one that the data cannot tell about says so', async ({ box }) => {
  const upsert = (table) => `INSERT INTO ${table} VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET data = $2`;
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE blobs (id bytea PRIMARY KEY, data text); INSERT INTO blobs VALUES ('\\x00ff', 'old');
     CREATE TABLE prices (id text PRIMARY KEY, data text); INSERT INTO prices VALUES ${forty((n) => `'item${n}'`)};`,
    each((n) => [
      [upsert('blobs'), [`\\x${'ab'.repeat(19)}${n + 10}`, `data${n}`], 1],
      [upsert('prices'), [`item${n}`, `data${n}`], 1],
      ['SELECT id FROM blobs LIMIT 1 OFFSET 100', [], 0],
    ]),
  );
  expect(rowsOf('FROM blobs')[0]).toBeGreaterThan(0.5);
  expect(box.read('out/scripts/insert-blobs.postgres.sql')).toContain('random_text(20)');
  expect(box.read('out/report.md').match(/^.*updates the rows with its logged keys.*$/gm)).toEqual([
    expect.stringContaining('insert-prices'),
  ]);
});

test('a lock with a constant key is taken and released, and its table stays small', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    "CREATE TABLE locks (name text PRIMARY KEY, owner int); INSERT INTO locks VALUES ('mail', 0);",
    each((n) => [
      ['INSERT INTO locks VALUES ($1, $2)', ['cron', n], 1],
      ['SELECT owner FROM locks', [], 1],
      ['DELETE FROM locks WHERE name = $1', ['cron'], 1],
    ]),
  );
  expect(rowsOf('DELETE FROM locks')).toEqual([1]);
  // A client keeps a few spare rows. Left to grow, the table would have 250 on average.
  expect(rowsOf('SELECT owner')[0]).toBeLessThan(6);
});
