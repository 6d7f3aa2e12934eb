// Writes that name many keys at once, or keys that are not there, and the rows that a script must add for them.
import { expect } from '@playwright/test';
import { deriveAndRun, each, expectWholeMatchOnBoth, planIn } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';
import { forty, recordingOf } from './support/recordings.ts';
import { counted } from './support/sandbox.ts';

test.use({ isWarm: true });

const KEYS = `CREATE TABLE cache (key text PRIMARY KEY, size int);
  INSERT INTO cache SELECT 'old' || n, n FROM generate_series(1, 400) n;`;
const keysOf = (word, n, count) => `{${Array.from({ length: count }, (_, at) => `${word}${n}-${at}`)}}`;
const scriptsIn = (box, dialect) =>
  planIn(box).workloads[0].scripts.map(({ sql }) => box.read(`out/${sql[dialect].file}`));

for (const [name, ending, saved] of [
  ['an INSERT', '', ''],
  ['an upsert', 'ON CONFLICT (key) DO UPDATE SET size = excluded.size', ''],
  [
    'an upsert whose rows the data has',
    'ON CONFLICT (key) DO UPDATE SET size = excluded.size',
    "INSERT INTO cache SELECT 'new' || n || '-' || at, 0 FROM generate_series(1, 40) n, generate_series(0, 2) at ORDER BY n;",
  ],
])
  test(`${name} through unnest() makes new rows`, async ({ box }) => {
    const insert = `INSERT INTO cache SELECT ${saved ? 'k, s' : '*'} FROM unnest($1::text[], $2::int[]) AS t(k, s) ${ending}`;
    const traffic = each((n) => [
      [insert, [keysOf('new', n, 3), `{${n},2,3}`], 3],
      ['SELECT key FROM cache WHERE size < 4', [], 100],
    ]);
    const rowsOf = await deriveAndRun(box, 'postgres', KEYS + saved, traffic);
    expect(rowsOf('INSERT')).toEqual([3]);
    // Two of each three, in 750 calls, and half of those on average.
    expect(rowsOf('SELECT key')[0]).toBeGreaterThan(700);
  });

test('a DELETE names as many keys as it did, and finds as many, on both databases', async ({ box }) => {
  const traffic = each((n) => [
    ...[0, 1].map((at) => ['INSERT INTO cache VALUES ($1, $2)', [`new${n}-${at}`, n], 1]),
    ['DELETE FROM cache WHERE key = ANY($1)', [keysOf('new', n, 10)], n % 2 ? 3 : 0],
    ['DELETE FROM cache WHERE key = $1', [`old${n}`], n % 2 ? 0 : 1],
    ['SELECT size FROM cache WHERE key = $1', [`old${n}`], 1],
  ]);
  const rowsOf = await deriveAndRun(box, 'postgres', KEYS, traffic);
  expect(rowsOf('key IN').sort()).toEqual([0, expect.closeTo(3, 1)]);
  expect(rowsOf('DELETE FROM cache WHERE key =')).toEqual([expect.closeTo(0.5, 1)]);
  expect(rowsOf('SELECT size')).toEqual([1]);
  const padded =
    planIn(box).workloads[0].scripts[scriptsIn(box, 'postgres').findIndex((sql) => sql.includes(', :absent'))];
  expect(JSON.parse(box.read(`out/${padded.logged.postgres.file}`).split('\n')[0]).map(({ length }) => length)).toEqual(
    [7, 3, 3],
  );

  await box.ok(['derive', 'd.sql', '--log', 'r', '--out', 'both']);
  expect(JSON.parse(box.read('both/plan.json')).workloads[0].coverage.missing).toEqual([]);
});

const TOKENS = `CREATE TABLE tokens (id INTEGER PRIMARY KEY, owner int);
  INSERT INTO tokens VALUES ${forty((n) => [n, n % 20])};`;
const inTransaction = (...statements) => [['BEGIN', [], 0], ...statements, ['COMMIT', [], 0]];

test("on SQLite, a row to delete is added under the application's own write lock", async ({ box }) => {
  const traffic = each((n) =>
    inTransaction(['SELECT owner FROM tokens WHERE id = ?', [n], 1], ['DELETE FROM tokens WHERE id IN (?)', [n], 1]),
  );
  const rowsOf = await deriveAndRun(box, 'sqlite', TOKENS, traffic);
  expect(['SELECT owner', 'DELETE'].flatMap(rowsOf)).toEqual([1, 1]);
  expect(
    scriptsIn(box, 'sqlite')[0]
      .match(/^[A-Z]+/gm)
      .slice(-5),
  ).toEqual(['BEGIN', 'SELECT', 'INSERT', 'DELETE', 'COMMIT']);
  expect((await box.cli(['run', 'out/plan.json', ...counted(10)])).stderr).not.toContain('unprepared');
});

test('a commit that only added rows need counts against the match', async ({ box }) => {
  const traffic = each((n) =>
    inTransaction(
      ['SELECT id FROM tokens WHERE owner = ? LIMIT 1', [n], 1, [[n + 100]]],
      ['DELETE FROM tokens WHERE id = ?', [n + 100], 1],
    ),
  );
  await deriveAndRun(box, 'sqlite', TOKENS, traffic);
  expect(planIn(box).workloads[0].coverage.unlike).toContainEqual(
    expect.objectContaining({ time: { application: 0, workload: expect.closeTo(0.2) } }),
  );
});

test('a column that is named after its own table keeps its logged values', async ({ box }) => {
  const dump = `CREATE TABLE account (id text PRIMARY KEY, accountId text, visits int);
    INSERT INTO account VALUES ${forty((n) => [`'row${n}'`, `'person${n}'`, 0])};`;
  const traffic = each((n) => [
    ['INSERT INTO account VALUES (?, ?, 0)', [`row${40 + n}`, `person${40 + n}`], 1],
    ['UPDATE account SET visits = visits + 1 WHERE accountId = ?', [`person${n}`], 1],
  ]);
  expect((await deriveAndRun(box, 'sqlite', dump, traffic))('UPDATE')).toEqual([1]);
});

test('new rows stay clear of a subquery that finds them through its outer row', async ({ box }) => {
  const dump = `CREATE TABLE steps (thread text, step int, PRIMARY KEY (thread, step));
    CREATE TABLE notes (id INTEGER PRIMARY KEY, thread text, step int);
    INSERT INTO steps VALUES ${forty((n) => [`'t${n}'`, 1])}; INSERT INTO notes (thread, step) SELECT * FROM steps;`;
  const read = `SELECT step FROM steps WHERE thread = ?
    AND (SELECT count(*) FROM notes WHERE notes.thread = steps.thread AND notes.step = steps.step) = 1 LIMIT 1`;
  const traffic = each((n) => [
    ['INSERT INTO notes (thread, step) VALUES (?, 1)', [`t${n}`], 1],
    [read, [`t${n}`], 1],
  ]);
  expect((await deriveAndRun(box, 'sqlite', dump, traffic))('SELECT step')).toEqual([1]);
});

test('a lookalike keeps the order of sorted UUIDs, and JSON keys that are joined with a column', async ({ box }) => {
  const idOf = (n) => `'${String(n).padStart(8, '0')}-0000-6000-8000-000000000000'`;
  const kinds = ['draft', 'final'];
  const dump = `CREATE TABLE pages (id text PRIMARY KEY, parts text); CREATE TABLE parts (page text, kind text);
    INSERT INTO pages VALUES ${forty((n) => [idOf(n), `'{"all": {"${kinds[n % 2]}": 1}}'`])};
    INSERT INTO parts VALUES ${forty((n) => [idOf(n), `'${kinds[n % 2]}'`])}, (${idOf(40)}, 'draft'), (${idOf(40)}, 'draft');`;
  const latest = `SELECT kind FROM (SELECT * FROM pages ORDER BY id DESC LIMIT 1) AS page, json_each(page.parts -> 'all') AS listed
    JOIN parts ON parts.page = page.id AND parts.kind = listed.key`;
  const traffic = each((n) => [
    [latest, [], 3],
    ['SELECT page FROM parts WHERE kind = ? LIMIT 1', [kinds[n % 2]], 1],
  ]);
  expect((await deriveAndRun(box, 'sqlite', dump, traffic, '--data', 'lookalike'))('json_each')).toEqual([3]);
});

test('a batch of readings gets new times, and its UUIDs find their rows on both databases', async ({ box }) => {
  const device = (n) => `${String(n).padStart(8, '0')}-0000-4000-8000-00000000000a`;
  const dump = `SET search_path = public; CREATE TABLE devices (id uuid PRIMARY KEY);
    INSERT INTO devices VALUES ${forty((n) => `'${device(n)}'`)};
    CREATE TABLE readings (at timestamptz PRIMARY KEY, device uuid REFERENCES devices);`;
  const upsert = `INSERT INTO readings SELECT * FROM unnest($1::timestamptz[], $2::uuid[])
    ON CONFLICT (at) DO UPDATE SET device = excluded.device`;
  const traffic = each((n) => {
    const times = Array.from({ length: 1 + (n % 3) }, (_, at) => new Date(n * 1e7 + at).toISOString());
    return [[upsert, [`{${times}}`, `{${times.map(() => device(n).replaceAll('-', ''))}}`], times.length]];
  });
  await box.ok(['derive', box.write('d.sql', dump), '--log', box.write('r', recordingOf(traffic)), '--out', 'out']);
  expect(planIn(box).workloads[0].coverage.missing).toEqual([]);
  expect(scriptsIn(box, 'sqlite')[0]).toContain('\\renew new_at');
  expect(box.read('out/logged/insert-readings.sqlite.jsonl').trim().split('\n')).toHaveLength(40);
});

test('a list of keys gets as many rows as it deleted, and a toggle keeps working', async ({ box }) => {
  const dump = `CREATE TABLE items (id int PRIMARY KEY); INSERT INTO items VALUES ${forty((n) => n)};
    CREATE TABLE likes (fan int, song int, PRIMARY KEY (fan, song)); INSERT INTO likes SELECT id, id + 50 FROM items;`;
  const unlike = 'DELETE FROM likes WHERE fan = ? AND song = ?';
  const traffic = each((n) => [
    ['DELETE FROM items WHERE id IN (?, ?, ?, ?, ?)', [1, 2, 3, 4, 5].map((at) => 10 * n + at), 4],
    ...inTransaction([unlike, [n, 41 - n], 0], ['INSERT INTO likes VALUES (?, ?)', [n, 41 - n], 1]),
    ...inTransaction([unlike, [n, n + 50], 1]),
  ]);
  const rowsOf = await deriveAndRun(box, 'sqlite', dump, traffic);
  expect(rowsOf('DELETE FROM items')).toEqual([4]);
  expect(rowsOf('DELETE FROM likes')).toEqual([expect.closeTo(0.5, 1)]);
});

test('a time that is a key is new in a column that rounds, and in a batch', async ({ box }) => {
  const timeOf = (n, at = 0) => new Date(n * 1e7 + at * 1000).toISOString();
  const traffic = each((n) => [
    ['INSERT INTO seconds VALUES ($1) ON CONFLICT (at) DO UPDATE SET at = excluded.at', [timeOf(n)], 1],
    ['INSERT INTO batches SELECT * FROM unnest($1::timestamp[])', [`{${[0, 1, 2].map((at) => timeOf(n, at))}}`], 3],
    ['SELECT at FROM seconds', [], n],
  ]);
  const dump = `CREATE TABLE seconds (at timestamp(0) PRIMARY KEY); CREATE TABLE batches (at timestamp(3) PRIMARY KEY);
    INSERT INTO seconds VALUES ('1960-01-01');`;
  const rowsOf = await deriveAndRun(box, 'postgres', dump, traffic);
  expect(rowsOf('INTO batches')).toEqual([3]);
  // Half of the 500 that are inserted.
  expect(rowsOf('SELECT at')[0]).toBeCloseTo(250, -1);
});

test('parents that are deleted in a batch leave none behind', async ({ box }) => {
  const dump = `CREATE TABLE posts (id INTEGER PRIMARY KEY, slug text NOT NULL UNIQUE);
    CREATE TABLE tags (post int REFERENCES posts);
    INSERT INTO posts VALUES ${forty((n) => [n, `'p${n}'`])}; INSERT INTO tags SELECT id FROM posts;`;
  const idsOf = (n) => [1, 2, 3, 4, 5].map((at) => 100 * n + at);
  const traffic = each((n) => [
    ...inTransaction(
      ['DELETE FROM tags WHERE post IN (?, ?, ?, ?, ?)', idsOf(n)],
      ['DELETE FROM posts WHERE id IN (?, ?, ?, ?, ?)', idsOf(n).reverse()],
    ),
    ['SELECT slug FROM posts'],
  ]);
  const rowsOf = await deriveAndRun(box, 'sqlite', dump, traffic);
  expect(['SELECT slug', 'DELETE FROM posts', 'DELETE FROM tags'].flatMap(rowsOf)).toEqual([40, 5, 5]);
});

test('a lookalike keeps the JSON keys that are joined with a column of many values', async ({ box }) => {
  const dump = `CREATE TABLE pages (id int PRIMARY KEY, parts text); CREATE TABLE parts (page int, name text);
    INSERT INTO pages VALUES ${forty((n) => [n, `'{"secret-${n}": 1, "shared": 2}'`])};
    INSERT INTO parts VALUES ${forty((n) => [n, `'secret-${n}'`])}, (1, 'shared'), (2, 'private');`;
  const named = `SELECT name FROM pages, json_each(pages.parts) AS listed
    JOIN parts ON parts.page = pages.id AND parts.name = listed.key WHERE pages.id = ?`;
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    dump,
    each((n) => [[named, [3 + (n % 30)], 1]]),
    '--data',
    'lookalike',
  );
  expect(rowsOf('json_each')).toEqual([1]);
  expect(box.read('out/data.sqlite.sql')).not.toMatch(/secret|private/);
});

test('without counts of rows, a DELETE takes the usual children of its parents', async ({ box }) => {
  const dump = `CREATE TABLE carts (id serial PRIMARY KEY); INSERT INTO carts SELECT generate_series(1, 200);
    CREATE TABLE lines (id serial PRIMARY KEY, cart int REFERENCES carts); CREATE INDEX ON lines (cart);
    INSERT INTO lines (cart) SELECT 1 + n % 200 FROM generate_series(1, 800) n;`;
  const traffic = each((n) => [['DELETE FROM lines WHERE cart IN ($1, $2, $3)', [n, 50 + n, 100 + n]]]);
  // Once in its 1,500 calls, it also takes the lines that each logged cart had.
  expect((await deriveAndRun(box, 'postgres', dump, traffic))('DELETE')).toEqual([12 + (40 * 12) / 1500]);
});

test('without counts of rows, a DELETE that forgets cached keys mostly misses', async ({ box }) => {
  const traffic = each((n) => [
    ['INSERT INTO cache VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET size = $2', [`old${1 + (n % 10)}`, n]],
    ...[1, 2, 3, 4].map((times) => ['DELETE FROM cache WHERE key = $1', [`old${1 + ((times + n) % 10)}`]]),
  ]);
  expect((await deriveAndRun(box, 'postgres', KEYS, traffic))('DELETE')).toEqual([expect.closeTo(0.2, 1)]);
});

for (const [name, key, childKey] of [
  ['numbered', 'id serial PRIMARY KEY', 'id serial PRIMARY KEY'],
  ['with a second unique column', 'id serial PRIMARY KEY, slug text NOT NULL UNIQUE', 'id uuid PRIMARY KEY'],
  ['with keys of its own', 'id int PRIMARY KEY, slug text NOT NULL UNIQUE', 'id int, PRIMARY KEY (post, id)'],
])
  for (const isCounted of [true, false])
    test(`a batch ${name} has its parents and children, ${isCounted ? 'as recorded' : 'by estimate'}`, async ({
      box,
    }) => {
      const idOf = childKey.includes('uuid') ? 'md5(n::text)::uuid' : 'n';
      const numbered = (columns) => (columns.includes('serial') ? "SELECT setval('%_id_seq', 5000);" : '');
      const dump = `CREATE TABLE posts (${key}, title text); CREATE TABLE notes (post int NOT NULL REFERENCES posts, ${childKey});
        CREATE TABLE marks (post int PRIMARY KEY REFERENCES posts ON DELETE CASCADE);
        INSERT INTO posts SELECT n, ${key.includes('slug') ? "'slug' || n, " : ''}'title' FROM generate_series(1, 200) n;
        INSERT INTO notes SELECT 1 + n % 200, ${idOf} FROM generate_series(1, 400) n; INSERT INTO marks SELECT id FROM posts;
        ${numbered(key).replace('%', 'posts')} ${numbered(childKey).replace('%', 'notes')}`;
      const traffic = each((n) => {
        const ids = [1, 2, 3].map((at) => 1000 + 3 * n + at);
        return inTransaction(
          ['DELETE FROM notes WHERE post IN ($1, $2, $3)', ids, isCounted ? 6 : undefined],
          ['DELETE FROM posts WHERE id IN ($1, $2, $3)', ids, isCounted ? 3 : undefined],
        );
      });
      const rowsOf = await deriveAndRun(box, 'postgres', dump, traffic);
      expect(['DELETE FROM posts', 'DELETE FROM notes', 'INTO marks'].flatMap(rowsOf)).toEqual([3, 6, 3]);
      await expectWholeMatchOnBoth(box);
    });

test('a log shows the rows that an upsert put in a cart', async ({ box }) => {
  const dump = `CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES ${forty((n) => n)};
    CREATE TABLE cart (owner int REFERENCES users, sku text, n int, PRIMARY KEY (owner, sku));`;
  const add = 'INSERT INTO cart VALUES ($1, $2, 1) ON CONFLICT (owner, sku) DO UPDATE SET n = cart.n + 1';
  const traffic = each((n) => [
    ...[...'abcab'].map((sku) => [add, [1 + (n % 8), sku]]),
    ['DELETE FROM cart WHERE owner = $1', [1 + (n % 8)]],
  ]);
  const rowsOf = await deriveAndRun(box, 'postgres', dump, traffic);
  expect(rowsOf('DELETE FROM cart')[0]).toBeCloseTo(3, 0);
});

for (const hasCounts of [true, false])
  test(`staged rows are all copied on and deleted, ${hasCounts ? 'with' : 'without'} counts`, async ({ box }) => {
    const dump = `CREATE TABLE events (id text PRIMARY KEY); CREATE TABLE staged (event text NOT NULL, who text NOT NULL);
      CREATE TABLE alerts (event text, who text, UNIQUE (event, who)); CREATE TABLE gaps (event text PRIMARY KEY);
      INSERT INTO events VALUES ${forty((n) => `'e${n}'`)}; INSERT INTO alerts SELECT id, 'u1' FROM events;`;
    const traffic = each((n) => [
      [`INSERT INTO staged VALUES ${[1, 2, 3, 4, 5].map((who) => `('e${n}', 'u${who}')`)}`, [], 5],
      ['BEGIN'],
      ['INSERT INTO events VALUES ($1)', [`e${n}`], 1],
      ['DELETE FROM gaps WHERE event = $1', [`e${n}`], 0],
      ['INSERT INTO alerts SELECT event, who FROM staged WHERE event = $1', [`e${n}`], 5],
      ['DELETE FROM staged WHERE event = $1', [`e${n}`], 5],
      ['COMMIT'],
    ]);
    const statements = hasCounts ? traffic : traffic.map(([sql, values]) => [sql, values]);
    const rowsOf = await deriveAndRun(box, 'postgres', dump, statements);
    expect([rowsOf('INTO alerts'), rowsOf('DELETE FROM staged'), rowsOf('gaps')]).toEqual([[5], [5], [0]]);
    expect(JSON.stringify(planIn(box).workloads[0].coverage.unlike)).toContain('rows that are added first');
  });
