import { expect } from '@playwright/test';
import { each } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';
import { forty, queriesOfMany, recordingOf } from './support/recordings.ts';
import { counted, parseCsv } from './support/sandbox.ts';

test.use({ isWarm: true });

async function derived(box, schema, queries) {
  box.write('schema.sql', schema);
  box.write('queries.sql', queries);
  const said = await box.ok(['derive', 'schema.sql', '--queries', 'queries.sql', '--rows', '60', '--out', 'out']);
  expect(said).toMatch(/covers? 100 %/);
  return said;
}

test("SQLite's lenient SQL and last_insert_rowid() mean the same on PostgreSQL", async ({ box }) => {
  const said = await derived(
    box,
    `CREATE TABLE sales (id INTEGER PRIMARY KEY, Code TEXT NOT NULL, paid INTEGER NOT NULL, at DATETIME NOT NULL, doc TEXT,
       token TEXT NOT NULL DEFAULT (lower(hex(randomblob(8)))), salt INTEGER NOT NULL DEFAULT (length(typeof('a'))));
     CREATE TABLE lines (id INTEGER PRIMARY KEY, sale INTEGER NOT NULL REFERENCES sales, cents INTEGER NOT NULL);
     CREATE VIEW uncoded AS SELECT id FROM sales WHERE Code = 0;`,
    `-- name: sell
     BEGIN;
     INSERT INTO sales (Code, paid, at) VALUES (?, 1, datetime('now'));
     INSERT INTO lines (sale, cents) VALUES (last_insert_rowid(), ?), (last_insert_rowid(), ?);
     COMMIT;
     SELECT Code FROM (SELECT s.Code, count(*) n FROM lines l JOIN sales s ON s.id = l.sale GROUP BY l.sale HAVING n > 0);
     SELECT cents + 1 AS more FROM lines WHERE more > 2 ORDER BY -more, id;
     SELECT substr(at, 1, 7) AS month, count(*) FROM sales WHERE paid AND at LIKE '2%' GROUP BY month ORDER BY month;
     SELECT * FROM uncoded;
     SELECT sqlc.embed(s) FROM sales s WHERE id IN (sqlc.slice('ids')) AND paid = sqlc.arg(paid) AND Code = sqlc.narg('code');
     SELECT id FROM sales WHERE json_extract(doc, '$.a') = ?;
     SELECT id FROM sales WHERE strftime('%Y', at) = ?;`,
  );
  expect(box.read('out/scripts/sell.postgres.sql')).toMatch(/VALUES \(:made_sales_id, :\w+\), \(:made_sales_id, /);
  expect(said).toContain("'x' stands in for a value");
  expect(said).toContain('Default missing on PostgreSQL: sales.salt.');
});

test('inserts that PostgreSQL completes work on SQLite, and values are drawn that find rows', async ({ box }) => {
  const said = await derived(
    box,
    `CREATE TABLE films (id serial PRIMARY KEY, title text NOT NULL, words tsvector NOT NULL, extra jsonb, expires timestamptz,
       shown tsrange NOT NULL DEFAULT tsrange(now()::timestamp, NULL));
     CREATE TRIGGER fill BEFORE INSERT ON films FOR EACH ROW
       EXECUTE FUNCTION tsvector_update_trigger(words, 'pg_catalog.english', title);`,
    `INSERT INTO films (title) VALUES ($1);
     SELECT id FROM films WHERE extra -> 'colour' = $1;
     SELECT id FROM films WHERE (extra ->> 'size')::int = $1;
     -- name: unexpired
     SELECT id FROM films WHERE id = $1 AND expires > $2;`,
  );
  expect(box.read('out/scripts/unexpired.sqlite.sql')).toContain("'1900-01-01 00:00:00'");
  expect(said).not.toContain('stands in');
});

test('children that are deleted before their parent are there to delete', async ({ box }) => {
  await derived(
    box,
    `CREATE TABLE orders (id serial PRIMARY KEY, note text NOT NULL);
     CREATE TABLE lines (order_id int NOT NULL REFERENCES orders, n int NOT NULL, PRIMARY KEY (order_id, n));`,
    'BEGIN; DELETE FROM lines WHERE order_id = $1; DELETE FROM orders WHERE id = $1; COMMIT;',
  );
  const points = await box.points(['out/plan.json', '--clients', '1', ...counted(60)]);
  expect(points.map(({ errors, findings }) => [errors, findings.includes('no-rows')])).toEqual([
    [0, false],
    [0, false],
  ]);
});

test('repeated writes meet as many rows as they did in the application', async ({ box }) => {
  box.write(
    'dump.sql',
    `CREATE TABLE users (id serial PRIMARY KEY);
     CREATE TABLE jobs (id serial PRIMARY KEY, state text NOT NULL);
     CREATE TABLE notes (id serial PRIMARY KEY, owner int NOT NULL);
     CREATE TABLE events (id serial PRIMARY KEY, owner int NOT NULL REFERENCES users);
     INSERT INTO users SELECT FROM generate_series(1, 300);
     INSERT INTO jobs (state) SELECT 'new' FROM generate_series(1, 20);
     INSERT INTO events (owner) SELECT id FROM users;`,
  );
  const claim =
    "UPDATE jobs SET state = 'run' WHERE id = (SELECT id FROM jobs WHERE state = 'new' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)";
  const bulk = 'INSERT INTO events (owner) SELECT p0::int FROM (VALUES ($1, 0), ($2, 1)) AS given (p0, n) ORDER BY n';
  const traffic = Array.from({ length: 60 }, (_, n) => [
    [claim, [], 1],
    ['DELETE FROM notes WHERE owner = $1', [n], 40],
    [bulk, [300 - n, 1 + n], 2],
    ['INSERT INTO events (owner) VALUES ($1), ($2), ($3) RETURNING id', [n + 1, n + 2, n + 3], 3],
  ]);
  const said = await box.ok([
    'derive',
    'dump.sql',
    '--log',
    box.write('r', recordingOf(traffic.flat())),
    '--out',
    'out',
  ]);
  expect(said).toContain('The match is 100 %.');
  await box.points(['out/plan.json', '--clients', '1', ...counted(400)]);
  const queries = parseCsv(await box.ok(['show', 'last', '--format', 'queries']));
  const rowsOf = (start) => queries.filter(({ query }) => start.test(query)).map(({ rows }) => rows);
  expect([rowsOf(/^UPDATE/), rowsOf(/^DELETE/)]).toEqual([
    [1, 1],
    [40, 40],
  ]);
});

test("each JSON key is its own script, and a lookalike's threshold divides the rows as it did", async ({ box }) => {
  box.write(
    'dump.sql',
    `CREATE TABLE people (id serial PRIMARY KEY, born int NOT NULL, meta jsonb NOT NULL);
     INSERT INTO people SELECT g, 1950 + g % 100, jsonb_build_object('uid', g, 'org', g % 10) FROM generate_series(1, 500) g;`,
  );
  const traffic = Array.from({ length: 30 }, (_, n) => [
    ["SELECT id FROM people WHERE meta ->> 'uid' = $1", [`${n + 1}`], 1],
    ["SELECT id FROM people WHERE meta ->> 'org' = $1", [`${n % 10}`], 50],
    ['SELECT id FROM people WHERE born >= 2000', [], 250],
  ]);
  const log = box.write('r', recordingOf(traffic.flat()));
  await box.ok(['derive', 'dump.sql', '--log', log, '--db', 'postgres', '--data', 'lookalike', '--out', 'out']);
  const { workloads } = await box.run(['out/plan.json', '--clients', '1', ...counted(90)]);
  const queries = parseCsv(await box.ok(['show', 'last', '--format', 'queries', '--with-data']));
  expect(workloads[0].scripts).toHaveLength(3);
  expect(queries.map(({ rows }) => rows).sort((a, b) => a - b)).toEqual([1, 50, 250]);
});

test('keys that happen to count in step stay apart, and a NULL key is left to the database', async ({ box }) => {
  box.write(
    'dump.sql',
    `CREATE TABLE visits (id INTEGER PRIMARY KEY AUTOINCREMENT, seen int);
     CREATE TABLE orders (id INTEGER PRIMARY KEY AUTOINCREMENT, total int);
     WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40) INSERT INTO visits SELECT i, 0 FROM n;
     INSERT INTO orders SELECT * FROM visits;`,
  );
  const traffic = Array.from({ length: 40 }, (_, n) => [
    ['BEGIN'],
    ['INSERT INTO orders (id, total) VALUES (NULL, ?)', [500 + n], 1],
    ['UPDATE visits SET seen = 1 WHERE id = ?', [n + 1], 1],
    ['SELECT total FROM orders WHERE id = ?', [n + 1], 1],
    ['COMMIT'],
  ]);
  const log = box.write('r', recordingOf(traffic.flat(), 'sqlite'));
  expect(await box.ok(['derive', 'dump.sql', '--log', log, '--out', 'out'])).toMatch(/covers? 100 %/);
  for (const dialect of ['sqlite', 'postgres'])
    expect(box.read(`out/scripts/insert-orders.${dialect}.sql`)).toMatch(/= :sent_id;[^]*= :made_orders_id;/);
});

const uuidOf = (n) => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`;
const ADD_LINE = 'INSERT INTO lines (order_id, product) VALUES ($1, $2)';
const ORDER_KEYS = {
  serial: { type: 'serial', of: (n) => n, make: (n) => ['INSERT INTO orders (total) VALUES ($1)', [500 + n], 1] },
  'uuid of the database': {
    type: 'uuid DEFAULT gen_random_uuid()',
    of: uuidOf,
    make: (n) => ['INSERT INTO orders (total) VALUES ($1)', [500 + n], 1],
  },
  'uuid of the application': {
    type: 'uuid',
    of: uuidOf,
    make: (n) => ['INSERT INTO orders (id, total) VALUES ($1, $2)', [uuidOf(n), 500 + n], 1],
  },
};

/** Thirty orders with a line each. The log makes the last twenty, and `child` then adds to each. */
async function deriveOrders(box, keyKind, unique, child) {
  const { type, of, make } = ORDER_KEYS[keyKind];
  const numbers = Array.from({ length: 30 }, (_, n) => n + 1);
  box.write(
    'dump.sql',
    `CREATE TABLE orders (id ${type} PRIMARY KEY, total int);
     CREATE TABLE products (id int PRIMARY KEY); INSERT INTO products SELECT generate_series(1, 1000);
     CREATE TABLE lines (order_id ${keyKind === 'serial' ? 'int' : 'uuid'} NOT NULL REFERENCES orders,
       product int REFERENCES products, ${unique});
     INSERT INTO orders VALUES ${numbers.map((n) => `('${of(n)}', 0)`)};
     INSERT INTO lines (order_id, product) VALUES ${numbers.map((n) => `('${of(n)}', ${100 + n})`)};
     SELECT setval(pg_get_serial_sequence('orders', 'id'), 30);`,
  );
  const traffic = numbers
    .slice(10)
    .flatMap((n) => [make(n), ...child(of, n), ['SELECT product FROM lines WHERE order_id = $1', [of(n - 1)], 1]]);
  await box.ok(['derive', 'dump.sql', '--log', box.write('r', recordingOf(traffic)), '--out', 'out']);
  const points = await box.points(['out/plan.json', '--clients', '1', ...counted(900)]);
  expect(points.map(({ errors }) => errors)).toEqual([0, 0]);
  const queries = parseCsv(await box.ok(['show', 'last', '--format', 'queries']));
  return (start) => queries.filter(({ query }) => query.replaceAll('"', '').startsWith(start)).map(({ rows }) => rows);
}

const expectRows = (rows, low, high) =>
  expect(rows.map((each) => (each >= low && each <= high) || each)).toEqual([true, true]);

for (const [keyKind, unique] of [
  ['serial', 'id serial PRIMARY KEY'],
  ['uuid of the database', 'PRIMARY KEY (order_id, product)'],
  ['uuid of the application', 'id serial PRIMARY KEY'],
])
  test(`children of parents that the log made go to new parents, and do not pile up: ${keyKind}`, async ({ box }) => {
    const rowsOf = await deriveOrders(box, keyKind, unique, (of, n) => [
      ['BEGIN', [], 0],
      ['SELECT total FROM orders WHERE id = $1 FOR UPDATE', [of(n)], 1],
      [ADD_LINE, [of(n), 100 + n], 1],
      ['SELECT order_id FROM lines WHERE order_id = $1 LIMIT 1', [of(n)], 1],
      ['UPDATE orders SET total = total + 1 WHERE id = $1', [of(n)], 1],
      ['COMMIT', [], 0],
    ]);
    for (const start of ['SELECT product', 'SELECT total', 'SELECT order_id', 'UPDATE'])
      expect(rowsOf(start)).toEqual([1, 1]);
    expectRows(rowsOf('INSERT INTO lines'), 0.9, 1);
  });

test('a statement that names more of a new parent than its key stays with the logged one', async ({ box }) => {
  const rowsOf = await deriveOrders(box, 'serial', 'id serial PRIMARY KEY', (of, n) => [
    ['BEGIN', [], 0],
    ['SELECT 1 FROM lines WHERE order_id = $1 AND id = $2', [of(n), n], 1],
    [ADD_LINE, [of(n), 100 + n], 1],
    ['COMMIT', [], 0],
  ]);
  expect(rowsOf('SELECT 1')).toEqual([1, 1]);
  expect(rowsOf('SELECT product')).toEqual([1, 1]);
});

test('parents that the log keeps coming back to keep their children', async ({ box }) => {
  await deriveOrders(box, 'uuid of the database', 'id serial PRIMARY KEY', (of, n) => [
    [ADD_LINE, [of(1 + (n % 10)), 100 + n], 1],
  ]);
  expect(box.read('out/scripts/insert-lines.postgres.sql')).toMatch(/VALUES \(:sent_order_id, /);
});

test('new parents are followed within a tenant, as roots, past a sweep and where their code may be NULL', async ({
  box,
}) => {
  const dump = `PRAGMA foreign_keys = ON;
    CREATE TABLE users (tenant int, id int, PRIMARY KEY (tenant, id));
    CREATE TABLE docs (tenant int, id int, PRIMARY KEY (tenant, id));
    CREATE TABLE notes (tenant int, doc int, author int,
      FOREIGN KEY (tenant, doc) REFERENCES docs, FOREIGN KEY (tenant, author) REFERENCES users);
    CREATE TABLE shares (tenant int, doc int, FOREIGN KEY (tenant, doc) REFERENCES docs);
    CREATE TABLE posts (id INTEGER PRIMARY KEY, parent int REFERENCES posts, size int);
    CREATE TABLE carts (id INTEGER PRIMARY KEY, state text, size int, expires text DEFAULT '2999-01-01');
    CREATE TABLE items (cart int REFERENCES carts, place int, PRIMARY KEY (cart, place));
    CREATE TABLE orders (id INTEGER PRIMARY KEY, code text UNIQUE, size int);
    CREATE TABLE lines (code text NOT NULL REFERENCES orders (code));
    CREATE TABLE events (id INTEGER PRIMARY KEY, size int); INSERT INTO events VALUES ${forty((n) => [n, n])};
    INSERT INTO users VALUES ${forty((n) => [n % 3, 500 + n])}; INSERT INTO docs VALUES ${forty((n) => [n % 3, n])};
    INSERT INTO notes SELECT tenant, id, id + 500 FROM docs; INSERT INTO shares SELECT * FROM docs;
    INSERT INTO posts VALUES ${forty((n) => [n + 40, 'NULL', 0])}; INSERT INTO posts SELECT id - 40, id, 0 FROM posts;
    INSERT INTO carts (id, state) VALUES ${forty((n) => [n, "'open'"])}; INSERT INTO items SELECT id, 0 FROM carts;
    INSERT INTO orders VALUES ${forty((n) => [n, `'order-${n}'`, 0])}; INSERT INTO lines SELECT code FROM orders;`;
  const newest = '(SELECT * FROM orders ORDER BY id DESC LIMIT 40)';
  const traffic = Array.from({ length: 39 }, (_, at) => at + 2).flatMap((n) => [
    ['INSERT INTO docs VALUES (?, ?)', [n % 3, n], 1],
    ['INSERT INTO notes VALUES (?, ?, ?)', [n % 3, n, 503 + (n % 3)], 1],
    ['SELECT * FROM notes WHERE tenant = ? AND doc = ?', [n % 3, n], 1],
    [
      'INSERT INTO shares (tenant, doc) SELECT tenant, ? FROM users WHERE tenant = ? AND id = ?',
      [n, n % 3, 503 + (n % 3)],
      1,
    ],
    ['SELECT * FROM shares WHERE tenant = ? AND doc = ?', [n % 3, n], 1],
    ['INSERT INTO posts (parent, size) VALUES (?, ?)', [null, 700 + n], 1],
    ['SELECT * FROM posts WHERE parent = ?', [n + 40], 1],
    ['INSERT INTO posts (parent, size) VALUES (?, ?)', [n + 40, 800 + n], 1],
    ["INSERT INTO carts (state, size) VALUES ('open', ?)", [900 + n], 1],
    ['INSERT INTO items VALUES (?, ?)', [n, 1 + (n % 3)], 1],
    ['SELECT * FROM items WHERE cart = ?', [n], 1],
    ["DELETE FROM carts WHERE state = 'left'", [], 0],
    ['DELETE FROM carts WHERE expires < CURRENT_TIMESTAMP', [], 0],
    ['INSERT INTO orders (code, size) VALUES (?, ?)', [`order-${n}`, 600 + n], 1],
    ['INSERT INTO lines VALUES (?)', [`order-${n}`], 1],
    ['INSERT INTO orders (code, size) VALUES (?, ?)', [null, 300 + n], 1],
    ['SELECT * FROM lines WHERE code = ?', [`order-${n}`], 1],
    [`SELECT * FROM ${newest} WHERE code IS NULL`, [], 20],
    ['INSERT INTO events (size) VALUES (?)', [400 + n], 1],
    ['DELETE FROM events WHERE id = (SELECT min(id) FROM events)', [], 1],
  ]);
  const log = box.write('r', recordingOf(traffic, 'sqlite'));
  await box.ok(['derive', box.write('dump.sql', dump), '--log', log, '--db', 'sqlite', '--out', 'out']);
  const queries = await queriesOfMany(box);
  const rowsIn = (pattern) => queries.filter(({ query }) => pattern.test(query)).map(({ rows }) => rows);
  expect(rowsIn(/^SELECT \* FROM \w/)).toEqual([1, 1, 1, 1, 1]);
  expect(rowsIn(/^INSERT/)).toEqual(Array(10).fill(1));
  expect(rowsIn(/code IS NULL/)[0]).toBeGreaterThan(15);
  expect(rowsIn(/code IS NULL/)[0]).toBeLessThan(25);
  expect(rowsIn(/^DELETE FROM events/)[0]).toBeGreaterThan(0.8);
});

test('a key is made new beside a count, a constant flag, and any number of NULLs', async ({ box }) => {
  const optional = ['a', 'b', 'c', 'd', 'e'];
  const dump = `PRAGMA foreign_keys = ON;
    CREATE TABLE people (id INTEGER PRIMARY KEY, ${optional.map((name) => `${name} text`)});
    ${optional.map((name) => `CREATE UNIQUE INDEX by_${name} ON people (lower(${name}));`).join('')}
    CREATE TABLE totals (site text, day text, total int, PRIMARY KEY (site, day));
    CREATE TABLE plans (live boolean, id int, PRIMARY KEY (live, id)); INSERT INTO plans VALUES ${forty((n) => [1, n])};
    CREATE TABLE parts (live boolean, plan int, FOREIGN KEY (live, plan) REFERENCES plans);
    INSERT INTO parts SELECT * FROM plans;`;
  const newest = '(SELECT * FROM people ORDER BY id DESC LIMIT 40)';
  const traffic = Array.from({ length: 32 }, (_, at) => at + 1).flatMap((n) => [
    [
      `INSERT INTO people (${optional}) VALUES (?, ?, ?, ?, ?)`,
      optional.map((name, bit) => (n & (1 << bit) ? `${name}-${n}` : null)),
      1,
    ],
    [`SELECT id FROM ${newest} WHERE e IS NULL`, [], 20],
    ['INSERT INTO totals SELECT ?, CURRENT_DATE, count(*) FROM parts WHERE plan = 1', [`site-${n % 4}`], 1],
    ['INSERT INTO plans VALUES (true, ?)', [n], 1],
    ['INSERT INTO parts VALUES (true, ?)', [n], 1],
    ['SELECT * FROM parts WHERE plan = ?', [n], 1],
  ]);
  const log = box.write('r', recordingOf(traffic, 'sqlite'));
  await box.ok(['derive', box.write('dump.sql', dump), '--log', log, '--db', 'sqlite', '--out', 'out']);
  const queries = await queriesOfMany(box);
  const [nulls, ...others] = queries.sort((a, b) => b.rows - a.rows).map(({ rows }) => rows);
  expect(Math.abs(nulls - 20)).toBeLessThan(4);
  expect(others).toEqual([1, 1, 1, 1, 1]);
});

test('an eviction and a constant key delete rows made for them, and a pile that remains lowers the match', async ({
  box,
}) => {
  const dump = `PRAGMA foreign_keys = ON;
    CREATE TABLE visits (id INTEGER PRIMARY KEY, size int); INSERT INTO visits VALUES ${forty((n) => [n, n])};
    CREATE TABLE hits (visit int REFERENCES visits ON DELETE CASCADE); INSERT INTO hits SELECT id FROM visits;
    CREATE TABLE bills (id INTEGER PRIMARY KEY); INSERT INTO bills SELECT id FROM visits;
    CREATE TABLE lines (bill int REFERENCES bills, place int, PRIMARY KEY (bill, place));
    INSERT INTO lines SELECT id, 1 FROM bills;
    CREATE TABLE tickets (desk text, id int, PRIMARY KEY (desk, id)); 
    INSERT INTO tickets VALUES ${forty((n) => [`'${'ab'[n % 2]}'`, n])};
    CREATE TABLE posts (id INTEGER PRIMARY KEY, parent int REFERENCES posts, size int);
    INSERT INTO posts VALUES ${forty((n) => [2 * n, 'NULL', 0])}; INSERT INTO posts SELECT id + 1, id, 0 FROM posts;
    CREATE TABLE notes (desk text, ticket int, FOREIGN KEY (desk, ticket) REFERENCES tickets);
    INSERT INTO notes SELECT * FROM tickets;
    CREATE TABLE shots (id INTEGER PRIMARY KEY, size int); INSERT INTO shots VALUES (1, 0);
    CREATE TABLE tags (shot int REFERENCES shots ON DELETE CASCADE);
    CREATE TABLE likes (fan int, song int, PRIMARY KEY (fan, song)); INSERT INTO likes SELECT id, id % 4 FROM visits;
    CREATE TABLE carts (id INTEGER PRIMARY KEY, size int); INSERT INTO carts SELECT * FROM visits;
    CREATE TABLE items (cart int REFERENCES carts ON DELETE CASCADE); INSERT INTO items SELECT id FROM carts;`;
  const traffic = Array.from({ length: 39 }, (_, at) => at + 2).flatMap((n) => [
    ['INSERT INTO visits (size) VALUES (?)', [400 + n], 1],
    ['INSERT INTO hits VALUES (?)', [n], 1],
    ['SELECT * FROM hits WHERE visit = ?', [n], 1],
    ['DELETE FROM visits WHERE id = (SELECT min(id) FROM visits)', [], 1],
    ['DELETE FROM lines WHERE bill = ? AND place = 2', [n], 1],
    ['SELECT * FROM lines WHERE bill = ?', [n], 1],
    ['BEGIN', [], 0],
    ['INSERT INTO tickets SELECT ?, max(id) + 1 FROM tickets WHERE desk = ?', ['ab'[n % 2], 'ab'[n % 2]], 1],
    ['INSERT INTO notes VALUES (?, ?)', ['ab'[n % 2], n], 1],
    ['INSERT INTO shots (size) VALUES (?)', [800 + n], 1],
    ['DELETE FROM shots WHERE id = (SELECT min(id) FROM shots)', [], 1],
    ['COMMIT', [], 0],
    ['SELECT * FROM notes WHERE desk = ? AND ticket = ?', ['ab'[n % 2], n], 1],
    ['SELECT * FROM shots', [], 1],
    ['INSERT INTO likes VALUES (?, ?)', [100 + n, n % 4], 1],
    ['SELECT fan FROM likes WHERE song = ?', [n % 4], 10],
    ['DELETE FROM likes WHERE fan = ? AND song = ?', [100 + n, n % 4], 1],
    // These posts are newer than the dump.
    ['SELECT * FROM posts WHERE parent = ?', [100 + n], 1],
    ['INSERT INTO posts (size) VALUES (?)', [500 + n], 1],
    ['INSERT INTO posts (parent, size) VALUES (?, ?)', [100 + n, 600 + n], 1],
    ['INSERT INTO carts (size) VALUES (?)', [700 + n], 1],
    ['INSERT INTO items VALUES (?)', [n], 1],
    ['SELECT cart FROM items WHERE cart = ?', [n], 1],
    ...(n % 8 ? [] : [['DELETE FROM carts', [], 8]]),
  ]);
  const log = box.write('r', recordingOf(traffic, 'sqlite'));
  await box.ok(['derive', box.write('dump.sql', dump), '--log', log, '--db', 'sqlite', '--out', 'out']);
  const exact = (await queriesOfMany(box)).filter(({ query }) => /^(SELECT \*|DELETE FROM (visits|lines))/.test(query));
  expect(exact.map(({ rows }) => rows)).toEqual(Array(7).fill(1));
  expect(box.read('out/scripts/insert-tickets.sqlite.sql')).toContain('WHERE desk = :sent_desk');
  const { unlike } = JSON.parse(box.read('out/plan.json')).workloads[0].coverage;
  expect(unlike.map(({ script }) => script)).toEqual(expect.arrayContaining(['select-items']));
});

test('new parents are followed by a wide key, a code, a SELECT, an upsert or their own table, and once a row', async ({
  box,
}) => {
  const dump = `PRAGMA foreign_keys = ON;
    CREATE TABLE threads (tenant int, id int, PRIMARY KEY (tenant, id));
    CREATE TABLE messages (tenant int, thread int, FOREIGN KEY (tenant, thread) REFERENCES threads);
    CREATE TABLE visits (id INTEGER PRIMARY KEY, code text UNIQUE, seen int);
    CREATE TABLE hits (code text REFERENCES visits (code));
    CREATE TABLE posts (id INTEGER PRIMARY KEY, parent int REFERENCES posts, size int);
    CREATE TABLE users (id INTEGER PRIMARY KEY, age int);
    CREATE TABLE badges (holder int REFERENCES users);
    CREATE TABLE gifts (giver int REFERENCES users, taker int REFERENCES users, CHECK (giver <> taker));
    CREATE TABLE pairs (low int REFERENCES users, high int REFERENCES users, CHECK (low < high));
    CREATE TABLE steps (walker int REFERENCES users, place int, PRIMARY KEY (walker, place));
    CREATE TABLE paths (top int REFERENCES nodes, bottom int REFERENCES nodes, PRIMARY KEY (top, bottom));
    CREATE TABLE nodes (id INTEGER PRIMARY KEY); INSERT INTO nodes VALUES ${forty((n) => n)};
    INSERT INTO threads VALUES ${forty((n) => [n % 3, n])}; INSERT INTO messages SELECT * FROM threads;
    INSERT INTO visits VALUES ${forty((n) => [n, `'visit-${n}'`, 0])}; INSERT INTO hits SELECT code FROM visits;
    INSERT INTO posts VALUES ${forty((n) => [n, 'NULL', 0])}; INSERT INTO posts SELECT id + 40, id, 0 FROM posts;
    INSERT INTO users VALUES ${forty((n) => [n, 0])}; INSERT INTO badges SELECT id FROM users;`;
  const traffic = Array.from({ length: 39 }, (_, at) => at + 2).flatMap((n) => [
    ['INSERT INTO threads VALUES (?, ?)', [n % 3, n], 1],
    ['INSERT INTO messages VALUES (?, ?)', [n % 3, n], 1],
    ['SELECT * FROM messages WHERE tenant = ? AND thread = ?', [n % 3, n], 1],
    ['INSERT INTO visits (code, seen) VALUES (?, 0) ON CONFLICT (code) DO UPDATE SET seen = 1', [`visit-${n}`], 1],
    ['INSERT INTO hits VALUES (?)', [`visit-${n}`], 1],
    ['SELECT * FROM hits WHERE code = ?', [`visit-${n}`], 1],
    ['INSERT INTO posts (size) VALUES (?)', [500 + n], 1],
    ['INSERT INTO posts (parent, size) VALUES (?, ?)', [n, 700 + n], 1],
    ['SELECT * FROM posts WHERE parent = ?', [n], 1],
    ['INSERT INTO users (age) VALUES (?)', [900 + n], 1],
    ['INSERT INTO badges SELECT id FROM users WHERE id = ?', [n], 1],
    ['SELECT * FROM badges WHERE holder = ?', [n], 1],
    ['INSERT INTO gifts VALUES (?, ?)', [n, n - 1], 1],
    ['INSERT INTO pairs VALUES (?, ?)', [n - 1, n], 1],
    ['INSERT INTO steps (walker, place) SELECT ?, count(*) FROM steps WHERE walker = ?', [n, n], 1],
    ['INSERT INTO paths VALUES (?, ?)', [n, n], 1],
  ]);
  const log = box.write('r', recordingOf(traffic, 'sqlite'));
  await box.ok(['derive', box.write('dump.sql', dump), '--log', log, '--db', 'sqlite', '--out', 'out']);
  const queries = await queriesOfMany(box);
  expect(queries.filter(({ rows }) => rows !== 1).map(({ query }) => query)).toEqual([]);
  const added = queries.filter(({ query }) => query.includes('DEFAULT VALUES'));
  expect(added.map(({ query }) => /"(\w+)"/.exec(query)[1])).toEqual(['nodes']);
  expect(queries).toHaveLength(17);
});

test("the application's short pauses keep its lock as long, in a loop and around it", async ({ box }) => {
  const lines = [{ type: 'recording', version: 1, database: 'sqlite' }];
  for (let visit = 0, at = 1767225600123; visit < 30; visit++, at += 100) {
    const updates = Array.from({ length: 3 + 2 * (visit % 2) }, (_, pass) => ({
      sql: 'UPDATE t SET n = n + 1 WHERE id = ?',
      values: [1 + visit + pass],
      rows: 1,
    }));
    for (const sent of [
      { sql: 'BEGIN' },
      { sql: 'UPDATE t SET n = 0 WHERE id = 0', rows: 1 },
      ...updates,
      { sql: 'COMMIT' },
    ])
      lines.push({
        type: 'statement',
        connection: 1,
        at: (at += sent === updates[0] ? 8.25 : 0.25),
        ms: 0.05,
        ...sent,
      });
  }
  const rows = Array.from({ length: 40 }, (_, id) => `(${id}, 0)`);
  const dump = `PRAGMA foreign_keys = ON; CREATE TABLE t (id INTEGER PRIMARY KEY, n int); INSERT INTO t VALUES ${rows}`;
  const log = box.write('r', lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  await box.ok(['derive', box.write('dump.sql', dump), '--log', log, '--db', 'sqlite', '--out', 'out']);
  const [script] = JSON.parse(box.read('out/plan.json')).workloads[0].scripts;
  // Each statement comes after 0.2 ms, and the loop of four after 8 more. A sleep overruns by 60 µs.
  expect(box.read(`out/${script.sql.sqlite.file}`)).toMatch(
    /BEGIN;\n\\sleep 140 us\nUPDATE.*\n\\sleep 7940 us\n\\each[^]*\\endeach\n\\sleep 940 us\nCOMMIT;/,
  );
});

test('a child that its transaction refers to again is found by it', async ({ box }) => {
  box.write(
    'dump.sql',
    `CREATE TABLE orders (id serial PRIMARY KEY, total int);
     CREATE TABLE lines (id serial PRIMARY KEY, order_id int NOT NULL REFERENCES orders);
     INSERT INTO orders (total) SELECT generate_series(1, 30);`,
  );
  const traffic = Array.from({ length: 20 }, (_, n) => [
    ['INSERT INTO orders (total) VALUES ($1)', [500 + n], 1],
    ['BEGIN', [], 0],
    ['INSERT INTO lines (order_id) VALUES ($1)', [n + 11], 1],
    ['SELECT id FROM lines WHERE order_id = $1 LIMIT 1', [n + 11], 1],
    ['COMMIT', [], 0],
  ]);
  await box.ok([
    'derive',
    'dump.sql',
    '--log',
    box.write('r', recordingOf(traffic.flat())),
    '--db',
    'postgres',
    '--out',
    'out',
  ]);
  await box.points(['out/plan.json', '--clients', '1', ...counted(100)]);
  const queries = parseCsv(await box.ok(['show', 'last', '--format', 'queries']));
  expect(queries.filter(({ query }) => query.startsWith('SELECT')).map(({ rows }) => rows)).toEqual([1]);
});

test("a pool's empty test of its connection costs a round trip where most transactions have one", async ({ box }) => {
  const traffic = each((at) => [
    ...(at % 10 > 0 ? [[';']] : []),
    ['UPDATE t SET n = n + 1 WHERE id = $1', [at], 1],
    ...(at % 10 === 0 ? [[';']] : []),
    ['SELECT n FROM t WHERE id = $1', [at], 1],
  ]);
  const dump = 'CREATE TABLE t (id serial PRIMARY KEY, n int); INSERT INTO t (n) SELECT 0 FROM generate_series(1, 40);';
  const log = box.write('r', recordingOf(traffic, 'postgres'));
  await box.ok(['derive', box.write('dump.sql', dump), '--log', log, '--out', 'out']);
  await box.points(['out/plan.json', '--clients', '1', '--durability', 'none', ...counted(400)]);
  const queries = parseCsv(await box.ok(['show', 'last', '--format', 'queries', '--with-data']));
  const callsOf = (database, start) =>
    queries.filter(({ series, query }) => series.includes(database) && query.startsWith(start)).map((it) => it.calls);
  expect(callsOf('PostgreSQL', 'UPDATE')).toHaveLength(1);
  expect(callsOf('PostgreSQL', 'SELECT 1')).toEqual(callsOf('PostgreSQL', 'UPDATE'));
  expect(callsOf('SQLite', 'SELECT 1')).toEqual([]);
});
