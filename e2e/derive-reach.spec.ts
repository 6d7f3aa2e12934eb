// A short log names few of a large table's rows, and a run goes through it many times.
import { expect } from '@playwright/test';
import Database from 'better-sqlite3';
import { readdirSync } from 'node:fs';
import { deriveAndRun, expectWholeMatchOnBoth } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';
import { counted } from './support/sandbox.ts';

test.use({ isWarm: true });

const ROWS = 20_000;
const series = (count = ROWS) => `WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < ${count})`;
const logged = (traffic) => Array.from({ length: 200 }, (_, at) => traffic(1 + ((at * 7919) % ROWS), at)).flat();
const inOrder = (...statements) => [['BEGIN'], ...statements, ['COMMIT']];
const loggedText = (box) =>
  readdirSync(box.path('out/logged'))
    .map((file) => box.read(`out/logged/${file}`))
    .join('');

/** What a query gives after 3,000 operations on SQLite. */
async function afterARun(box, sql) {
  const load = ['--clients', '1', '--durability', 'none', '--seed', '1', ...counted(3000)];
  await box.ok(['run', 'out/plan.json', ...load, '--keep', 'kept']);
  const [file] = readdirSync(box.path('kept')).filter((name) => /\.(db|sqlite)$/.test(name));
  const database = new Database(box.path(`kept/${file}`), { readonly: true });
  const row = database.prepare(sql).get();
  database.close();
  return row;
}

const accounts = (key, type = 'int') =>
  `CREATE TABLE accounts (id ${type} PRIMARY KEY, visits int NOT NULL, region int, email text UNIQUE);
   ${series()} INSERT INTO accounts SELECT ${key}, 0, n % 2, 'a' || n FROM s;`;
const visit = (key) => ['UPDATE accounts SET visits = visits + 1 WHERE id = ?', [key], 1];
const VISITED = 'SELECT count(*) AS rows, max(visits) AS most, sum(visits) AS total FROM accounts WHERE visits > 0';

test('keys that were logged once stand for the rows between them, and a hot one stays as hot', async ({ box }) => {
  await deriveAndRun(
    box,
    'sqlite',
    accounts('n'),
    logged((key, at) => [visit(at % 4 ? key : 77)]),
    '--data',
    'copy',
  );
  const { rows, most, total } = await afterARun(box, VISITED);
  expect(rows).toBeGreaterThan(1800);
  expect(most / total).toBeCloseTo(0.25, 1);
});

test('a small working set in a large table is not widened to the whole of it', async ({ box }) => {
  const active = (at) => 1 + 100 * (at < 120 ? at : at - 120);
  const traffic = Array.from({ length: 170 }, (_, at) => visit(active(at)));
  await deriveAndRun(box, 'sqlite', accounts('n'), traffic, '--data', 'copy');
  // Fifty keys came twice and seventy once, which leaves about fifty unseen.
  expect((await afterARun(box, VISITED)).rows).toBeLessThan(200);
});

test('where keys have gaps, others are of rows that pass the same tests', async ({ box }) => {
  const traffic = logged((n) => [
    ['UPDATE accounts SET visits = visits + 1 WHERE id = ? AND region = ?', [`key-${3 * n}`, n % 2], 1],
  ]);
  const rowsOf = await deriveAndRun(box, 'sqlite', accounts("'key-' || (3 * n)", 'text'), traffic, '--data', 'copy');
  expect(rowsOf('UPDATE')).toEqual([1]);
  expect((await afterARun(box, VISITED)).rows).toBeGreaterThan(1500);
});

test('a transfer locks, changes and books the same two accounts', async ({ box }) => {
  const dump = `${accounts('n')} CREATE TABLE locked (a int, b int); CREATE TABLE booked (account int REFERENCES accounts);`;
  const traffic = logged((from) => {
    const to = 1 + ((from * 31 + 5) % ROWS);
    return inOrder(
      ['UPDATE accounts SET visits = visits + 1 WHERE id IN (?, ?)', [from, to].sort((a, b) => a - b), 2],
      ['UPDATE accounts SET visits = visits - 1 WHERE id = ?', [from], 1],
      ['INSERT INTO booked (account) VALUES (?)', [to], 1],
    );
  });
  await deriveAndRun(box, 'sqlite', dump, traffic, '--data', 'copy');
  const sql = `SELECT count(DISTINCT account) AS booked,
    (SELECT count(*) FROM accounts LEFT JOIN (SELECT account, count(*) AS times FROM booked GROUP BY 1) ON account = id
      WHERE visits <> coalesce(times, 0)) AS wrong FROM booked`;
  const { booked, wrong } = await afterARun(box, sql);
  expect(wrong).toBe(0);
  expect(booked).toBeGreaterThan(1500);
});

for (const data of ['copy', 'lookalike'])
  test(`other keys find a row on both databases, in a ${data}`, async ({ box }) => {
    const uuid = (n) => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`;
    const dump = `${accounts('n')} CREATE TABLE tokens (id uuid PRIMARY KEY, uses int);
      INSERT INTO tokens SELECT ('00000000-0000-4000-8000-' || lpad(id::text, 12, '0'))::uuid, 0 FROM accounts;`;
    const traffic = logged((n) => [
      ['SELECT * FROM accounts WHERE id = $1', [String(n)], 1],
      ['UPDATE tokens SET uses = uses + 1 WHERE id = $1', [uuid(n)], 1],
    ]);
    const rowsOf = await deriveAndRun(box, 'postgres', dump, traffic, '--data', data);
    expect([...rowsOf('FROM accounts'), ...rowsOf('UPDATE tokens')]).toEqual([1, 1]);
    expect(loggedText(box)).toMatch(/"count":.*"oneOf":|"oneOf":.*"count":/s);
    await expectWholeMatchOnBoth(box);
  });

const KEPT = {
  'its children are read': (n) => [['SELECT * FROM accounts JOIN notes ON account = id WHERE id = ?', [n], 0]],
  'a unique value is written back': (n) => [['UPDATE accounts SET email = ? WHERE id = ?', [`a${n}`, n], 1]],
  'a state is set that a read asks for': (n) => [
    ['UPDATE accounts SET region = 5 WHERE id = ?', [n], 1],
    ['SELECT id FROM accounts WHERE region = 0 LIMIT 5', [], 5],
  ],
  'an owner is set that a read asks for': (n) => [
    ['UPDATE accounts SET region = ? WHERE id = ?', [n % 50, n], 1],
    ['SELECT id FROM accounts WHERE region = ? LIMIT 5', [n % 2], 5],
  ],
  'a view tests what is added to': (n) => [visit(n), ['SELECT id FROM visited LIMIT 5', [], 5]],
  'a WITH tests it under another name': (n) => [
    visit(n),
    ['WITH a AS (SELECT id, visits AS hits FROM accounts) SELECT id FROM a WHERE hits > 0 LIMIT 5', [], 5],
  ],
  "the row's other key is sent beside it": (n) =>
    inOrder(['SELECT visits FROM accounts WHERE email = ?', [`a${n}`], 1], visit(n)),
};
for (const [why, traffic] of Object.entries(KEPT))
  test(`the logged keys stay where ${why}`, async ({ box }) => {
    await deriveAndRun(
      box,
      'sqlite',
      `${accounts('n')} CREATE TABLE notes (account int); CREATE VIEW visited AS SELECT * FROM accounts WHERE visits > 0;`,
      logged(traffic),
      '--data',
      'copy',
    );
    expect(loggedText(box)).not.toMatch(/"count"|"oneOf"/);
  });

test('the report names a large table of which the scripts reach little', async ({ box }) => {
  const dump = ['notes', 'people']
    .map(
      (table) =>
        `CREATE TABLE ${table} (id int PRIMARY KEY, owner int); CREATE INDEX of_${table} ON ${table} (owner);
        ${series(100_000)} INSERT INTO ${table} SELECT n, n / 2 FROM s;`,
    )
    .join('');
  const traffic = logged((n) => [
    ['SELECT * FROM notes WHERE owner = ?', [n], 2],
    ['SELECT * FROM people WHERE id = ?', [n], 1],
  ]);
  await deriveAndRun(box, 'sqlite', dump, traffic, '--data', 'copy');
  expect(box.read('out/report.md')).toContain('The scripts reach fewer rows of notes than the application does');
});

// The application names only rows with an even key, which differ from the others.
const EVEN = {
  'a check over two columns': ['CHECK (b <= a)', (n) => ['UPDATE t SET b = $1 WHERE id = $2', [1 + (n % 5), n], 1]],
  'a foreign key of two': [
    'FOREIGN KEY (a, b) REFERENCES pairs',
    (n) => ['UPDATE t SET b = $1 WHERE id = $2', [n % 7, n], 1],
  ],
  'a division': ['UNIQUE (id)', (n) => ['SELECT 100 / a FROM t WHERE id = $1', [n], 1]],
  'a function that is given the row': ['UNIQUE (id)', (n) => ['SELECT share(t) FROM t WHERE id = $1', [n], 1]],
};
const evenRows = (constraint) => `CREATE TABLE pairs (a int, b int, PRIMARY KEY (a, b));
  INSERT INTO pairs VALUES (0, 0); INSERT INTO pairs SELECT 9, generate_series(0, 9);
  CREATE TABLE t (id int PRIMARY KEY, a int, b int, body text, ${constraint});
  INSERT INTO t SELECT n, 9 * (1 - n % 2), 0, repeat('x', 900 * (1 - n % 2)) FROM generate_series(1, ${ROWS}) AS n;`;
const SHARE = "CREATE FUNCTION share(row_ t) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT 100 / row_.a';";
const toEven = (statement) => logged((n) => [statement(n + (n % 2))]);

for (const [name, [constraint, statement]] of Object.entries(EVEN))
  test(`no other row is chosen that fails ${name}`, async ({ box }) => {
    const isHidden = name.includes('function');
    const rowsOf = await deriveAndRun(
      box,
      'postgres',
      evenRows(constraint) + (isHidden ? SHARE : ''),
      toEven(statement),
      '--data',
      'copy',
    );
    expect(rowsOf('WHERE id')).toEqual([1]);
    expect(/"oneOf"/.test(loggedText(box))).toBe(!isHidden);
  });

test('the logged keys stay where other rows are narrower', async ({ box }) => {
  const traffic = toEven((n) => ['SELECT body FROM t WHERE id = $1', [n], 1]);
  await deriveAndRun(box, 'postgres', evenRows('UNIQUE (id)'), traffic, '--data', 'copy');
  expect(loggedText(box)).not.toMatch(/"count"|"oneOf"/);
});
