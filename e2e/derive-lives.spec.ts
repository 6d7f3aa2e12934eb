// Rows that one transaction makes, and others carry on with or clear away. Their tables must keep their size and states.
import { expect } from '@playwright/test';
import { deriveAndRun, each, expectWholeMatchOnBoth, planIn } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';
import { forty } from './support/recordings.ts';

test.use({ isWarm: true });

const near = (wanted, slack) => ({ asymmetricMatch: (found) => Math.abs(found - wanted) <= slack });
const inTransaction = (...statements) => [['BEGIN', [], 0], ...statements, ['COMMIT', [], 0]];
const timeOf = (n) => `2026-03-01 10:${String(10 + n)}:00`;

const ORDERS = `CREATE TABLE orders (id serial PRIMARY KEY, ref text UNIQUE, state text, version int);
  INSERT INTO orders (ref, state, version) SELECT 'ref' || n, 'shipped', 2 FROM generate_series(1, 140) n;`;
const order = (n) => ["INSERT INTO orders (ref, state, version) VALUES ($1, 'new', 0)", [`ref${100 + n}`], 1];
const OPEN = "SELECT id FROM orders WHERE state <> 'shipped'";
const SAVE = 'UPDATE orders SET ref = $1, state = $2, version = $3 WHERE id = $4 AND version = $5';

for (const [name, steps] of Object.entries({
  'a statement for each step': (n) => [
    ["UPDATE orders SET state = 'paid' WHERE id = $1 AND state = 'new'", [100 + n], 1],
    ["UPDATE orders SET version = 2, state = 'shipped' WHERE id = $1 AND state = 'paid'", [100 + n], 1],
  ],
  'one statement that writes every column back': (n) =>
    ['paid', 'shipped'].map((state, at) => [SAVE, [`ref${100 + n}`, state, at + 1, 100 + n, at], 1]),
  'steps whose times say the opposite of their order': (n) =>
    ['paid', 'shipped'].map((state, at) => [
      `UPDATE orders SET ${at ? '' : 'version = 1, '}state = '${state}' WHERE id = $1`,
      [100 + n],
      1,
      undefined,
      1_772_000_000_000 + 10 * n - (n % 3 ? 0 : at / 2) + at / 4,
    ]),
  'a last step that came only for older rows': (n) => [["UPDATE orders SET state = 'shipped' WHERE id = $1", [n], 1]],
  'a log that ends before the last rows do': (n) =>
    ['paid', 'shipped'].flatMap((state, at) =>
      n > 3 * at ? [[SAVE, [`ref${100 + n - 3 * at}`, state, at + 1, 100 + n - 3 * at, at], 1]] : [],
    ),
}))
  test(`new rows reach their last state: ${name}`, async ({ box }) => {
    const rowsOf = await deriveAndRun(
      box,
      'postgres',
      ORDERS,
      each((n) => [order(n), ...steps(n), [OPEN, [], 2]]),
    );
    // Left in their first state, 190 would be found on average.
    expect(rowsOf('SELECT id FROM orders')).toEqual([near(3, 3)]);
    expect(new Set(rowsOf('UPDATE'))).toEqual(new Set([1]));
  });

test('steps that set different columns reach every row in turn, and a purge takes those that are done', async ({
  box,
}) => {
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE tickets (id serial PRIMARY KEY, size int, agent int, state text, done_at bigint);
     INSERT INTO tickets (agent, state, done_at) SELECT 1, 'done', 1772000000 + n FROM generate_series(1, 140) n;`,
    each((n) => [
      ["INSERT INTO tickets (size, state) VALUES ($1, 'open')", [500 + n], 1],
      ['UPDATE tickets SET agent = $1 WHERE id = $2', [300 + n, 100 + n], 1],
      ["UPDATE tickets SET state = 'done', done_at = $1 WHERE id = $2", [1_772_000_100 + n, 100 + n], 1],
      ['SELECT size FROM tickets WHERE agent IS NULL', [], 1],
      ["SELECT id FROM tickets WHERE state = 'done'", [], 140],
      ...(n % 4 ? [] : [["DELETE FROM tickets WHERE state = 'done' AND done_at < $1", [1_772_000_000 + n], 4]]),
    ]),
  );
  expect(['SELECT size', 'SELECT id', 'DELETE'].flatMap(rowsOf)).toEqual([near(2, 2), near(142, 4), near(4, 0.3)]);
});

test('a table is cleared both by age and by an owner that is part of its key', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users SELECT generate_series(1, 200);
     CREATE TABLE marks (owner int REFERENCES users, page int REFERENCES users, at timestamp, PRIMARY KEY (owner, page));
     INSERT INTO marks SELECT 1 + n % 50, n, '2026-03-02' FROM generate_series(1, 100) n;`,
    each((n) => [
      ['INSERT INTO marks VALUES ($1, $2, $3)', [n, 200 - 3 * n, timeOf(n)], 1],
      ...(n % 4 === 1 ? [['DELETE FROM marks WHERE owner = $1', [n], 2]] : []),
      ...(n % 4 === 3 ? [['DELETE FROM marks WHERE at < $1', [timeOf(n)], 2]] : []),
      ['SELECT page FROM marks', [], 100],
    ]),
  );
  expect([...rowsOf('DELETE'), ...rowsOf('SELECT page')]).toEqual([near(2, 0.4), near(2, 0.4), near(103, 5)]);
});

test('a purge that is sent for each of two states takes them all, and an owner keeps one row of each kind', async ({
  box,
}) => {
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE jobs (state text, at timestamp); INSERT INTO jobs SELECT 'done', '2026-03-02' FROM generate_series(1, 100);
     CREATE TABLE tokens (owner int, kind text, UNIQUE (owner, kind));
     INSERT INTO tokens SELECT n / 2, 'kind' || n % 2 FROM generate_series(2, 21) n;`,
    each((n) => [
      ['INSERT INTO jobs VALUES ($1, $2)', [n % 2 ? 'done' : 'failed', timeOf(n)], 1],
      ...(n % 2 ? [] : [['DELETE FROM jobs WHERE state = $1 AND at < $2', [n % 4 ? 'done' : 'failed', timeOf(n)], 2]]),
      ['SELECT state FROM jobs', [], 100],
      ...[0, 1, 2].map((at) => ['INSERT INTO tokens VALUES ($1, $2)', [100 + n, `kind${at}`], 1]),
      ['DELETE FROM tokens WHERE owner = $1', [100 + n], 3],
    ]),
  );
  expect(['DELETE FROM jobs', 'SELECT state', 'DELETE FROM tokens'].flatMap(rowsOf)).toEqual([
    near(2, 0.2),
    near(104, 4),
    near(3, 0.2),
  ]);
});

test("a DELETE by a whole key that starts with an owner clears none, and its new keys are not the INSERT's", async ({
  box,
}) => {
  await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE waiting (shop int, number int, PRIMARY KEY (shop, number));
     INSERT INTO waiting SELECT n % 2, n FROM generate_series(1, 100) n;`,
    each((n) => [
      ['INSERT INTO waiting VALUES ($1, $2)', [n % 2, 100 + n], 1],
      ['DELETE FROM waiting WHERE (shop, number) IN (($1, $2))', [n % 2, n], 1],
    ]),
  );
  expect(box.read('out/report.md')).not.toContain('go to the owner');
});

test('an edit of old rows stays on them', async ({ box }) => {
  const edit = (n) => ['UPDATE orders SET state = $1 WHERE id = $2', [n % 2 ? 'lost' : 'shipped', n], 1];
  await deriveAndRun(
    box,
    'postgres',
    ORDERS,
    each((n) => [order(n), edit(n), [OPEN, [], 20]]),
  );
  const scripts = planIn(box).workloads[0].scripts.map(({ sql }) => box.read(`out/${sql.postgres.file}`));
  expect(scripts.filter((sql) => /\\(take|peek)/.test(sql))).toEqual([]);
});

for (const [name, type, valueOf, bound] of [
  ['a logged time', 'timestamp', timeOf, '$1'],
  ['the clock', 'timestamp', (n) => timeOf(n).replace('2026', '2126'), "now() - interval '1 day'"],
  ['seconds since 1970', 'bigint', (n) => 1_772_000_000 + n, '$1'],
])
  test(`a sweep by ${name} takes the rows that were inserted, beside a DELETE by key`, async ({ box }) => {
    const rowsOf = await deriveAndRun(
      box,
      'postgres',
      `CREATE TABLE sessions (key text PRIMARY KEY, expires ${type});
       INSERT INTO sessions VALUES ${forty((n) => `'old${n}', '${valueOf(45)}'`)};`,
      each((n) => [
        ...[0, 1].map((at) => ['INSERT INTO sessions VALUES ($1, $2)', [`new${n}-${at}`, valueOf(n)], 1]),
        ...(n % 2 ? [['DELETE FROM sessions WHERE key = $1', [`new${n}-0`], 1]] : []),
        ...(n % 2 ? [] : [[`DELETE FROM sessions WHERE expires < ${bound}`, bound === '$1' ? [valueOf(n)] : [], 3]]),
        ['SELECT key FROM sessions', [], 42],
      ]),
    );
    expect(rowsOf('WHERE expires')).toEqual([near(3, 0.3)]);
    expect(rowsOf('WHERE key')).toEqual([1]);
    expect(rowsOf('SELECT key')).toEqual([near(45, 12)]);
    await expectWholeMatchOnBoth(box);
  });

const CARTS = `CREATE TABLE users (id serial PRIMARY KEY); INSERT INTO users SELECT generate_series(1, 100);
  SELECT setval('users_id_seq', 100);
  CREATE TABLE items (id serial PRIMARY KEY, owner int NOT NULL REFERENCES users); CREATE INDEX ON items (owner);
  INSERT INTO items (owner) SELECT 1 + n % 50 FROM generate_series(1, 150) n;`;
const idsOf = (n) => [0, 1, 2].map((at) => String(200 + 3 * n + at));

for (const [name, clear] of Object.entries({
  'at once': (n) => [['DELETE FROM items WHERE owner = $1', [50 + n], 3]],
  'after a search for their ids': (n) =>
    inTransaction(
      ['SELECT id FROM items WHERE owner = $1', [50 + n], 3, idsOf(n).map((id) => [id])],
      ['DELETE FROM items WHERE id IN ($1, $2, $3)', idsOf(n), 3],
    ),
}))
  test(`an owner's rows are cleared ${name}, and no table grows`, async ({ box }) => {
    const rowsOf = await deriveAndRun(
      box,
      'postgres',
      CARTS,
      each((n) => [
        ...Array(3).fill(['INSERT INTO items (owner) VALUES ($1)', [50 + n], 1]),
        ...clear(n),
        ['SELECT owner FROM items', [], 150],
        ['SELECT * FROM users', [], 100],
      ]),
    );
    expect(rowsOf('DELETE')).toEqual([near(3, 0.3)]);
    expect(rowsOf('SELECT owner')).toEqual([near(153, 6)]);
    expect(rowsOf('FROM users')).toEqual([near(101, 1)]);
    await expectWholeMatchOnBoth(box);
  });

test("an ORM's cascade through ids that it looked up takes a row that was inserted, with its children", async ({
  box,
}) => {
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE users (id serial PRIMARY KEY, size int); INSERT INTO users (size) SELECT generate_series(1, 40);
     CREATE TABLE docs (id serial PRIMARY KEY, owner int REFERENCES users); INSERT INTO docs (owner) SELECT id FROM users;
     CREATE TABLE tokens (id serial PRIMARY KEY, owner int NOT NULL REFERENCES users, size int);
     INSERT INTO tokens (owner) SELECT (n + 1) / 2 FROM generate_series(1, 80) n;
     CREATE TABLE uses (token int NOT NULL REFERENCES tokens); INSERT INTO uses SELECT id FROM tokens;`,
    each((n) => [
      ...inTransaction(
        ['INSERT INTO users (size) VALUES ($1) RETURNING id', [900 + n], 1, [[`${40 + n}`]]],
        ['INSERT INTO docs (owner) VALUES ($1)', [40 + n], 1],
        ...[79 + 2 * n, 80 + 2 * n].flatMap((id) => [
          ['INSERT INTO tokens (owner, size) VALUES ($1, $2) RETURNING id', [40 + n, 500 + id], 1, [[`${id}`]]],
          ['INSERT INTO uses VALUES ($1)', [id], 1],
        ]),
      ),
      ...inTransaction(
        ['DELETE FROM uses WHERE token IN ($1, $2)', [2 * n - 1, 2 * n], 2],
        ['UPDATE docs SET owner = NULL WHERE owner IN ($1)', [n], 1],
        ['DELETE FROM tokens WHERE id IN ($1, $2)', [2 * n, 2 * n - 1], 2],
        ['DELETE FROM users WHERE id IN ($1)', [n], 1],
      ),
      ['SELECT size FROM users', [], 40],
      ['SELECT token FROM uses', [], 80],
    ]),
  );
  expect(['DELETE FROM uses', 'UPDATE', 'DELETE FROM tokens', 'DELETE FROM users'].flatMap(rowsOf)).toEqual(
    [2, 1, 2, 1].map((rows) => near(rows, 0.05)),
  );
  expect(['SELECT size', 'SELECT token'].flatMap(rowsOf)).toEqual([near(42, 3), near(84, 6)]);
  await expectWholeMatchOnBoth(box);
});

test('a row that has its parent to itself takes one that was inserted', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE users (id serial PRIMARY KEY, size int); INSERT INTO users (size) SELECT generate_series(1, 80);
     CREATE TABLE profiles (owner int NOT NULL UNIQUE REFERENCES users); INSERT INTO profiles SELECT id FROM users;
     CREATE TABLE wallets (owner int PRIMARY KEY REFERENCES users); INSERT INTO wallets SELECT id FROM users;`,
    each((n) => [
      ['INSERT INTO users (size) VALUES ($1)', [500 + n], 1],
      ['INSERT INTO profiles VALUES ($1)', [40 + n], 1],
      ['INSERT INTO wallets VALUES ($1)', [40 + n], 1],
      ['SELECT id FROM users WHERE id NOT IN (SELECT owner FROM profiles)', [], 2],
    ]),
  );
  expect(['INTO profiles', 'INTO wallets', 'SELECT id'].flatMap(rowsOf)).toEqual([1, 1, near(3, 3)]);
  expect(planIn(box).workloads[0].coverage.unlike.map(({ statement }) => statement)).not.toContain(
    'The INSERT of rows that are added first',
  );
});

test('every row that a loop inserts can be deleted later', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE files (id serial PRIMARY KEY, size int); INSERT INTO files (size) SELECT generate_series(1, 80);
     CREATE TABLE notes (file int, size int);`,
    each((n) => [
      ...inTransaction(
        ...[79 + 2 * n, 80 + 2 * n].flatMap((id) => [
          ['INSERT INTO files (size) VALUES ($1) RETURNING id', [900 + id], 1, [[`${id}`]]],
          ['INSERT INTO notes VALUES ($1, 1)', [id], 1],
        ]),
      ),
      ...[2 * n - 1, 2 * n].map((id) => ['DELETE FROM files WHERE id = $1', [id], 1]),
      ['SELECT size FROM files', [], 80],
    ]),
  );
  expect(rowsOf('SELECT size')).toEqual([near(83, 4)]);
});

test("rows that are added beside the application's own count against the match", async ({ box }) => {
  await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE events (size int, at timestamp DEFAULT now()); INSERT INTO events VALUES (1);`,
    each((n) => [
      ['INSERT INTO events (size) VALUES ($1)', [n], 1],
      ['DELETE FROM events WHERE at < $1', [timeOf(n)], 1],
    ]),
  );
  expect(planIn(box).workloads[0].coverage.unlike).toMatchObject([
    { statement: 'The INSERT of rows that are added first', time: { workload: expect.closeTo(1 / 3) } },
  ]);
});
