// Keys that are new only at times, or are made several at once, and the rows that refer to them.
import { readdirSync } from 'node:fs';
import { expect } from '@playwright/test';
import Sqlite from 'better-sqlite3';
import { deriveAndRun, each, expectWholeMatchOnBoth } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';
import { counted } from './support/sandbox.ts';

test.use({ isWarm: true });

const range = (count, item) => Array.from({ length: count }, (_, at) => item(at));
const tuples = (count, width) => range(count, (row) => `(${range(width, (at) => `$${row * width + at + 1}`)})`);
const inTransaction = (...statements) => [['BEGIN', [], 0], ...statements, ['COMMIT', [], 0]];

/** Runs it on PostgreSQL, and then gives the first row of `sql` after 600 operations of its translation. */
async function afterRun(box, dump, traffic, sql) {
  const rowsOf = await deriveAndRun(box, 'postgres', dump, traffic);
  await expectWholeMatchOnBoth(box);
  const load = ['--db', 'sqlite', '--clients', '1', '--durability', 'none', '--seed', '1', ...counted(600)];
  expect(await box.points(['both/plan.json', ...load, '--keep', 'kept'])).toMatchObject([{ errors: 0 }]);
  const kept = new Sqlite(box.path(`kept/${readdirSync(box.path('kept')).find((name) => name.endsWith('.db'))}`));
  const row = kept.prepare(sql).raw().get();
  kept.close();
  return { row, rowsOf };
}

const near = (value, share = 0.15) => ({ asymmetricMatch: (found) => Math.abs(found - value) <= share * value });

const ITEMS = `CREATE TABLE items (id serial PRIMARY KEY, code text UNIQUE, size int);
  INSERT INTO items (code, size) SELECT 'old' || n, n FROM generate_series(1, 900) n;`;
const SAVED = "INSERT INTO items (code, size) SELECT 'new' || n, n FROM generate_series(1, 40) n;";
const UPDATES = 'ON CONFLICT (code) DO UPDATE SET size = excluded.size';

for (const [when, saved] of [
  ['before', ''],
  ['after', SAVED],
]) {
  test(`an upsert makes as many rows as it did, with data from ${when} the log`, async ({ box }) => {
    const upsert = (code, n) => [`INSERT INTO items (code, size) VALUES ($1, $2) ${UPDATES}`, [code, n], 1];
    const traffic = each((n) => [`old${7 * n}`, `new${n}`, `old${n % 3}1`, `old${11 * n}`].map((it) => upsert(it, n)));
    const { row } = await afterRun(box, ITEMS + saved, traffic, 'SELECT count(*) - 900 FROM items');
    expect(row).toEqual([near(600 / 4 + (saved ? 40 : 0), 0.25)]);
  });

  test(`a batch gets or creates its keys and then reads them, with data from ${when} the log`, async ({ box }) => {
    const traffic = each((n) => {
      const codes = [`old${7 * n}`, `new${n}`, `old${500 + n}`];
      return inTransaction(
        ['INSERT INTO items (code) SELECT unnest($1::text[]) ON CONFLICT DO NOTHING', [`{${codes}}`], 1],
        ['UPDATE items SET size = $1 WHERE code IN ($2, $3, $4)', [-n, ...codes.toReversed()], 3],
        ['SELECT id FROM items WHERE code IN ($1, $2, $3)', codes, 3],
      );
    });
    const sql = "SELECT count(*) FROM items WHERE size < 0 AND code NOT LIKE 'old%'";
    const { row, rowsOf } = await afterRun(box, ITEMS + saved, traffic, sql);
    expect([row, rowsOf('INSERT'), rowsOf('UPDATE')]).toEqual([[600], [1], [3]]);
  });
}

test('an upsert with a day in its key makes the rows of new days', async ({ box }) => {
  const dump = `CREATE TABLE shops (id int PRIMARY KEY); INSERT INTO shops VALUES (1), (2), (3);
    CREATE TABLE takings (shop int REFERENCES shops, day date, amount int, PRIMARY KEY (shop, day));
    INSERT INTO takings SELECT 1 + n % 3, date '2020-01-01' + n, n FROM generate_series(1, 300) n;`;
  const upsert = 'INSERT INTO takings VALUES ($1, $2, $3) ON CONFLICT (shop, day) DO UPDATE SET amount = $3';
  const dayOf = (n) => new Date(Date.UTC(2022, 0, n)).toISOString().slice(0, 10);
  const traffic = each((n) => [1, 2].map((time) => [upsert, [1 + (n % 3), dayOf(n), time * n], 1]));
  const { row } = await afterRun(box, dump, traffic, 'SELECT count(*) - 300, max(length(day)) FROM takings');
  expect(row).toEqual([near(300 + 40), 10]);
});

const familyOf = (key) => `CREATE TABLE orders (id ${key} PRIMARY KEY, note text);
  CREATE TABLE lines (order_id int REFERENCES orders, place int, PRIMARY KEY (order_id, place));
  INSERT INTO orders (${key === 'int' ? 'id, ' : ''}note) SELECT ${key === 'int' ? 'n, ' : ''}'old' FROM generate_series(1, 1000) n;
  INSERT INTO lines SELECT n, 1 FROM generate_series(1, 1000) n;`;
const idsOf = (n) => range(2 + (n % 2), (at) => 1000 + 3 * n + at);
const linesOf = (ids) => ids.flatMap((id, at) => range(at + 1, (place) => [id, place + 1]));
const insertLines = (lines) => [`INSERT INTO lines VALUES ${tuples(lines.length, 2)}`, lines.flat(), lines.length];
const numbered = (ids) => [
  `INSERT INTO orders (note) VALUES ${tuples(ids.length, 1)} RETURNING id`,
  ids.map((id) => `note ${id}`),
  ids.length,
  ids.map((id) => [String(id)]),
];

const pairsOf = (items) => range(Math.ceil(items.length / 2), (at) => items.slice(2 * at, 2 * at + 2));
const narrow = (items) => `('{${items}}'::int2[])::integer[]`;
const linesFromArrays = (lines) => [
  `INSERT INTO lines SELECT * FROM UNNEST(${[0, 1].map((at) => narrow(lines.map((line) => line[at])))})`,
  [],
  lines.length,
];
const numberedFromArray = (ids) => [
  `INSERT INTO orders (note) SELECT * FROM UNNEST(('{${ids.map((id) => `note${id}`)}}')::text[]) RETURNING id`,
  [],
  ...numbered(ids).slice(2),
];

for (const [name, key, statementsOf] of [
  [
    'that it numbered',
    'int',
    (ids) => [
      [`INSERT INTO orders VALUES ${tuples(ids.length, 2)}`, ids.flatMap((id) => [id, `note ${id}`]), ids.length],
      insertLines(linesOf(ids)),
    ],
  ],
  [
    'in arrays',
    'int',
    (ids) => [
      ['INSERT INTO orders (id) SELECT unnest($1::int[])', [`{${ids}}`], ids.length],
      [
        'INSERT INTO lines SELECT * FROM unnest($1::int[], $2::int[])',
        [0, 1].map((at) => `{${linesOf(ids).map((line) => line[at])}}`),
        linesOf(ids).length,
      ],
    ],
  ],
  ['as Django sends them', 'serial', (ids) => [numberedFromArray(ids), linesFromArrays(linesOf(ids))]],
  [
    'one by one, as Django sends them',
    'serial',
    (ids) => ids.flatMap((id) => [numbered([id]), linesFromArrays(linesOf(ids).filter(([its]) => its === id))]),
  ],
  ['in batches of two', 'serial', (ids) => [numbered(ids), ...pairsOf(linesOf(ids)).map(insertLines)]],
  [
    'of several INSERTs',
    'serial',
    (ids) => [
      numberedFromArray(ids.slice(0, 2)),
      ...ids.slice(2).map((id) => numbered([id])),
      ...pairsOf(linesOf(ids)).map(insertLines),
    ],
  ],
  ['that the database numbered', 'serial', (ids) => [numbered(ids), insertLines(linesOf(ids))]],
  ['made in a loop', 'serial', (ids) => [...ids.map((id) => numbered([id])), insertLines(linesOf(ids))]],
  [
    'of the same pass',
    'serial',
    (ids) => ids.flatMap((id) => [numbered([id]), insertLines(linesOf(ids).filter(([its]) => its === id))]),
  ],
])
  test(`children in bulk go to the parents ${name}`, async ({ box }) => {
    const sql = `SELECT min(lines), max(lines), avg(lines), (SELECT count(*) FROM lines WHERE order_id <= 1000)
      FROM (SELECT (SELECT count(*) FROM lines WHERE order_id = id) AS lines FROM orders WHERE id > 1000)`;
    const traffic = each((n) => inTransaction(...statementsOf(idsOf(n))));
    expect((await afterRun(box, familyOf(key), traffic, sql)).row).toEqual([1, 3, near(1.8, 0.05), 1000]);
  });

test('children in an array all go to their one new parent, whose number outgrows the logged type', async ({ box }) => {
  const dump = `${familyOf('serial')} SELECT setval('orders_id_seq', 32700);`;
  const traffic = each((n) =>
    inTransaction(numbered([1000 + n]), linesFromArrays(range(2 + (n % 2), (at) => [1000 + n, at]))),
  );
  const { row, rowsOf } = await afterRun(
    box,
    dump,
    traffic,
    'SELECT count(DISTINCT order_id), count(*) FROM lines WHERE order_id > 1000',
  );
  expect([row, rowsOf('INTO lines')]).toEqual([[600, near(1500, 0.05)], [near(2.5, 0.05)]]);
});

for (const [when, first] of [
  ['before', -1],
  ['after', 2],
])
  test(`setting a post's tags keeps their number, with data from ${when} the log`, async ({ box }) => {
    const dump = `CREATE TABLE posts (id int PRIMARY KEY); CREATE TABLE tags (id int PRIMARY KEY);
    CREATE TABLE tagged (id serial PRIMARY KEY, post int REFERENCES posts, tag int REFERENCES tags, UNIQUE (post, tag));
    INSERT INTO posts SELECT generate_series(1, 200); INSERT INTO tags SELECT generate_series(0, 300);
    INSERT INTO tagged (post, tag) SELECT n + 1, n + 1 + more FROM generate_series(0, 199) n, generate_series(${first}, ${first + 2}) more;`;
    const traffic = each((n) =>
      inTransaction(
        ['SELECT tag FROM tagged WHERE post = $1', [n], 3],
        ['DELETE FROM tagged WHERE post = $1 AND tag IN ($2, $3)', [n, n, n + 1], 2],
        [
          `INSERT INTO tagged (post, tag) SELECT * FROM UNNEST(${narrow([n, n])}, ${narrow([n + 2, n + 3])}) ON CONFLICT DO NOTHING`,
          [],
          2,
        ],
      ),
    );
    const { row, rowsOf } = await afterRun(box, dump, traffic, 'SELECT count(*) FROM tagged');
    expect([row, ...['SELECT tag', 'DELETE', 'INSERT'].map(rowsOf)]).toEqual([[600], [3], [2], [2]]);
  });

test('a lookalike has the keys that an upsert meets', async ({ box }) => {
  const traffic = each((n) => [
    [
      'INSERT INTO items (code) VALUES ($1), ($2), ($3) ON CONFLICT DO NOTHING',
      [`old${7 * n}`, `new${n}`, `old${500 + n}`],
      1,
    ],
  ]);
  expect((await deriveAndRun(box, 'postgres', ITEMS, traffic, '--data', 'lookalike'))('INSERT')).toEqual([1]);
});

for (const [name, picking] of [
  ['a limit', 'ORDER BY id DESC LIMIT 10'],
  ['a range', 'WHERE id > $1'],
])
  test(`rows do not gather under the parents that ${name} picks`, async ({ box }) => {
    const dump = `CREATE TABLE posts (id int PRIMARY KEY); INSERT INTO posts SELECT generate_series(1, 300);
      CREATE TABLE comments (id serial PRIMARY KEY, post int REFERENCES posts); CREATE INDEX ON comments (post);
      INSERT INTO comments (post) SELECT 1 + n % 300 FROM generate_series(1, 900) n;`;
    const page = `SELECT id, (SELECT count(*) FROM comments WHERE post = posts.id) FROM posts ${picking}`;
    const traffic = each((n) => [
      ['INSERT INTO comments (post) VALUES ($1)', [300 - (n % 7)], 1],
      [page, picking.includes('$') ? [290] : [], 10],
    ]);
    const { row } = await afterRun(box, dump, traffic, 'SELECT count(*), sum(post > 290) FROM comments');
    expect(row).toEqual([1200, 30]);
  });

test('a row that is added for a DELETE is as wide as the others', async ({ box }) => {
  const dump = `CREATE TABLE drafts (id int PRIMARY KEY, body text, locked_by text);
    INSERT INTO drafts SELECT n, repeat('x', 100000), 'someone' FROM generate_series(1, 200) n;
    CREATE TABLE sizes (size int NOT NULL CHECK (size = 100000));
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO sizes VALUES (length(OLD.body)); RETURN OLD; END';
    CREATE TRIGGER note AFTER DELETE ON drafts FOR EACH ROW EXECUTE FUNCTION note();`;
  const traffic = each((n) => [['DELETE FROM drafts WHERE id = $1 AND locked_by IS NULL', [1000 + n], 1]]);
  expect((await deriveAndRun(box, 'postgres', dump, traffic))('DELETE')).toEqual([1]);
});

test('a read that made sure that a key was free finds no row, though the data has it by now', async ({ box }) => {
  const traffic = each((n) => [
    ['SELECT 1 FROM items WHERE code = $1 LIMIT 1', [`new${n}`], 0],
    ['INSERT INTO items (code) VALUES ($1)', [`new${n}`], 1],
    ['SELECT size FROM items WHERE code = $1', [`new${n}`], 1],
  ]);
  expect(['SELECT 1', 'SELECT size'].flatMap(await deriveAndRun(box, 'postgres', ITEMS + SAVED, traffic))).toEqual([
    0, 1,
  ]);
});

test('rows do not gather under parents that are claimed like jobs, and stay', async ({ box }) => {
  const dump = `CREATE TABLE baskets (id serial PRIMARY KEY, status text); CREATE INDEX ON baskets (status);
    CREATE TABLE lines (id serial PRIMARY KEY, basket int REFERENCES baskets); CREATE INDEX ON lines (basket);
    INSERT INTO baskets (status) SELECT 'open' FROM generate_series(1, 200);
    INSERT INTO lines (basket) SELECT 1 + n % 200 FROM generate_series(1, 400) n;`;
  const traffic = each((n) => [
    ["INSERT INTO baskets (status) VALUES ('open')", [], 1],
    ['INSERT INTO lines (basket) VALUES ($1)', [n], 1],
    ['SELECT id FROM lines WHERE basket = $1', [n], 2],
    ...inTransaction(
      ["SELECT id FROM baskets WHERE status = 'open' ORDER BY id LIMIT 1", [], 1, [[String(n)]]],
      ["UPDATE baskets SET status = 'paid' WHERE id = $1", [n], 1],
    ),
  ]);
  expect((await deriveAndRun(box, 'postgres', dump, traffic))('SELECT id FROM lines')).toEqual([2]);
});

test('the check of a free address is not taken to find what an earlier trial made', async ({ box }) => {
  const traffic = each((n) => [
    ['SELECT 1 FROM items WHERE code = $1', [`user${n}@example.com`], 0],
    ['INSERT INTO items (code) VALUES ($1)', [`user${n}@example.com`], 1],
  ]);
  expect((await afterRun(box, ITEMS, traffic, 'SELECT count(*) FROM items')).row).toEqual([1200]);
});

test('rows that are selected and then deleted are as many as they were, though each has a unique token', async ({
  box,
}) => {
  const dump = `CREATE TABLE sessions (id serial PRIMARY KEY, owner int, token text NOT NULL UNIQUE);
    INSERT INTO sessions (owner, token) SELECT 100 + n % 100, 'token' || n FROM generate_series(1, 300) n;`;
  const traffic = each((n) => {
    const ids = [1000 + n, 1100 + n, 1200 + n];
    return inTransaction(
      ['SELECT id FROM sessions WHERE owner = $1', [n], 3, ids.map((id) => [String(id)])],
      ['DELETE FROM sessions WHERE id IN ($1, $2, $3)', ids, 3],
    );
  });
  expect((await deriveAndRun(box, 'postgres', dump, traffic))('DELETE')).toEqual([3]);
});

test('in a lookalike, a day that only the log has is none of the rows', async ({ box }) => {
  const dump = `CREATE TABLE counts (page int, day date, PRIMARY KEY (page, day));
    INSERT INTO counts SELECT n % 50, current_date - 1 - 2 * (n / 50) FROM generate_series(0, 999) n;`;
  const dayOf = (n) => new Date(Date.now() - (10 + 2 * (n % 10)) * 864e5).toISOString().slice(0, 10);
  const traffic = each((n) => [['SELECT page FROM counts WHERE day = $1', [dayOf(n)], 0]]);
  expect((await deriveAndRun(box, 'postgres', dump, traffic, '--data', 'lookalike'))('FROM counts')).toEqual([0]);
});
