import { expect } from '@playwright/test';
import { test } from './support/postgres.ts';
import { forty, recordingOf } from './support/recordings.ts';
import { counted, parseCsv } from './support/sandbox.ts';

test.use({ isWarm: true });

const each = (traffic) => Array.from({ length: 40 }, (_, at) => traffic(at + 1)).flat();

/** Gives the rows a call of the statements that start so, on each database. */
async function deriveAndRun(box, dump, traffic, flags = ['--clients', '2', '--threads', '1', '--access', 'rwlock']) {
  const log = box.write('r', recordingOf(traffic, 'sqlite'));
  await box.ok(['derive', box.write('dump.sql', `PRAGMA foreign_keys = ON; ${dump}`), '--log', log, '--out', 'out']);
  const points = await box.points(['out/plan.json', ...flags, ...counted(3000)]);
  expect(points.map(({ errors }) => errors)).toEqual([0, 0]);
  const queries = parseCsv(await box.ok(['show', 'last', '--format', 'queries']));
  return (start) => queries.filter(({ query }) => query.replaceAll('"', '').startsWith(start)).map(({ rows }) => rows);
}

const expectNear = (rows, wanted, slack) =>
  expect(rows.map((found) => Math.abs(found - wanted) <= slack || found)).toEqual([true, true]);

test('tables whose rows come and go by their keys keep their size', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    `CREATE TABLE likes (fan int, song int, PRIMARY KEY (fan, song)); INSERT INTO likes VALUES ${forty((n) => [n, n % 4])};
     CREATE TABLE tokens (token text PRIMARY KEY); INSERT INTO tokens VALUES ${forty((n) => `'token-${n}'`)};
     CREATE TABLE posts (id INTEGER PRIMARY KEY, size int); INSERT INTO posts VALUES ${forty((n) => [n, n])};
     CREATE TABLE replies (post int REFERENCES posts ON DELETE CASCADE); INSERT INTO replies SELECT id FROM posts;
     CREATE TABLE tags (id INTEGER PRIMARY KEY, size int); INSERT INTO tags SELECT * FROM posts;`,
    each((n) => [
      ['INSERT INTO likes VALUES (?, ?)', [100 + n, n % 4], 1],
      ['DELETE FROM likes WHERE fan = ? AND song = ?', [n, n % 4], 1],
      ['BEGIN IMMEDIATE', [], 0],
      ['DELETE FROM tokens WHERE token = ?', [`token-${n}`], 1],
      ['INSERT INTO tokens VALUES (?)', [`token-${n + 40}`], 1],
      ['COMMIT', [], 0],
      ['BEGIN IMMEDIATE', [], 0],
      ['INSERT INTO posts (size) VALUES (?)', [500 + n], 1],
      ['INSERT INTO replies VALUES (?)', [40 + n], 1],
      ['COMMIT', [], 0],
      ['DELETE FROM posts WHERE id = ?', [n], 1],
      ...(n % 2 ? [['INSERT INTO tags (size) VALUES (?), (?)', [600 + n, 700 + n], 2]] : []),
      ['DELETE FROM tags WHERE id = ?', [n], 1],
      ...(n % 4 ? [] : ['likes', 'tokens', 'replies', 'tags'].map((table) => [`SELECT * FROM ${table}`, [], 40])),
    ]),
  );
  for (const table of ['likes', 'tokens', 'replies', 'tags']) {
    expectNear(rowsOf(`SELECT * FROM ${table}`), 40, 12);
    if (table !== 'replies') expectNear(rowsOf(`DELETE FROM ${table}`), 1, 0);
  }
});

for (const batch of [1, 3])
  test(`a queue keeps its length though the log ended with more in it: ${batch} at a time`, async ({ box }) => {
    const put = (n) => ['INSERT INTO jobs (size) VALUES (?)', [500 + n], 1];
    const take = [`DELETE FROM jobs WHERE id IN (SELECT id FROM jobs ORDER BY id LIMIT ${batch})`, [], batch];
    const rowsOf = await deriveAndRun(
      box,
      `CREATE TABLE jobs (id INTEGER PRIMARY KEY, size int); INSERT INTO jobs VALUES ${forty((n) => [n, n])};`,
      each((n) => [
        ...Array.from({ length: n < 39 ? batch : batch + 1 }, () => put(n)),
        take,
        ...(n % 4 ? [] : [['SELECT * FROM jobs', [], 40]]),
      ]),
    );
    expectNear(rowsOf('SELECT * FROM jobs'), 40, 7);
  });

test('a row that is looked up first, guarded, or given children later is deleted as it was', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    `CREATE TABLE likes (id INTEGER PRIMARY KEY, fan int, song int, UNIQUE (fan, song));
     INSERT INTO likes VALUES ${forty((n) => [n + 40, 100 + n, n % 4])};
     CREATE TABLE notes (id INTEGER PRIMARY KEY, size int, binned int); INSERT INTO notes (size) SELECT fan FROM likes;
     CREATE TABLE posts (id INTEGER PRIMARY KEY, size int); INSERT INTO posts (size) SELECT fan FROM likes;
     CREATE TABLE replies (post int REFERENCES posts, size int);
     INSERT INTO replies SELECT id, 0 FROM posts UNION ALL SELECT id, 1 FROM posts;`,
    each((n) => [
      ['INSERT INTO likes (fan, song) VALUES (?, ?)', [100 + n, n % 4], 1],
      ['BEGIN IMMEDIATE', [], 0],
      ['SELECT id FROM likes WHERE fan = ? AND song = ?', [200 + n, n % 4], 1],
      ['DELETE FROM likes WHERE id = ?', [n], 1],
      ['COMMIT', [], 0],
      ['INSERT INTO notes (size) VALUES (?)', [300 + n], 1],
      ...(n > 2 ? [['DELETE FROM notes WHERE id = ? AND binned IS NOT NULL', [n], 1]] : []),
      ['INSERT INTO posts (size) VALUES (?)', [400 + n], 1],
      ...[n % 7, n % 5].map((post) => ['INSERT INTO replies VALUES (?, ?)', [1 + post, 500 + n], 1]),
      ['BEGIN IMMEDIATE', [], 0],
      ['DELETE FROM replies WHERE post = ?', [n + 10], 2],
      ['DELETE FROM posts WHERE id = ?', [n + 10], 1],
      ['COMMIT', [], 0],
      ...(n % 4 ? [] : ['likes', 'notes', 'replies'].map((table) => [`SELECT * FROM ${table}`, [], 40])),
    ]),
  );
  for (const start of ['SELECT id FROM likes', 'DELETE FROM likes', 'DELETE FROM notes'])
    expectNear(rowsOf(start), 1, 0);
  expectNear(rowsOf('DELETE FROM replies'), 2, 0.1);
  for (const table of ['likes', 'notes']) expectNear(rowsOf(`SELECT * FROM ${table}`), 40, 12);
  expectNear(rowsOf('SELECT * FROM replies'), 80, 24);
});

for (const ending of ['DELETE FROM jobs', "UPDATE jobs SET state = 'done'"])
  test(`jobs go through their stages, and are finished by their ids: ${ending}`, async ({ box }) => {
    const move = (from, to) => [
      `UPDATE jobs SET state = '${to}' WHERE id = (SELECT id FROM jobs WHERE ${from} ORDER BY id LIMIT 1) RETURNING id`,
      [],
      1,
    ];
    const rowsOf = await deriveAndRun(
      box,
      `CREATE TABLE jobs (id INTEGER PRIMARY KEY, state text NOT NULL CHECK (state IN ('new', 'ready', 'run', 'done')));
       INSERT INTO jobs VALUES ${forty((n) => [n, n % 2 ? "'new'" : "'ready'"])};`,
      each((n) => [
        ["INSERT INTO jobs (state) VALUES ('new')", [], 1],
        move("state = 'new'", 'ready'),
        move("'ready' = state", 'run'),
        ...(n > 2 ? [[`${ending} WHERE id = ?`, [n], 1]] : []),
        ...(n % 4 ? [] : [["SELECT * FROM jobs WHERE state <> 'done'", [], 40]]),
      ]),
    );
    expectNear(rowsOf('SELECT * FROM jobs'), 40, 12);
    expectNear(rowsOf(`${ending.replace('done', '…')} WHERE id = :`), 1, 0);
  });

test('a job goes to one client, and is kept alive, retried and finished in batches by it', async ({ box }) => {
  const claim = `UPDATE jobs SET worker = 'me' WHERE id IN
    (SELECT id FROM jobs WHERE due <= ? AND (worker IS NULL OR worker = 'me') ORDER BY id LIMIT 3) RETURNING id`;
  const rowsOf = await deriveAndRun(
    box,
    `CREATE TABLE jobs (id INTEGER PRIMARY KEY, due int, worker text, beat int);
     INSERT INTO jobs (due) VALUES ${forty((n) => n)}, ${forty((n) => n)}, ${forty((n) => n)};`,
    each((n) => [
      ['INSERT INTO jobs (due) VALUES (?), (?)', [n, n + 50], 2],
      [claim, [100 + n], 3],
      ['UPDATE jobs SET beat = ? WHERE id = ? AND worker IS NOT NULL', [500 + n, 3 * n], 1],
      ['UPDATE jobs SET worker = NULL WHERE id = ?', [3 * n], 1],
      ['DELETE FROM jobs WHERE id IN (?, ?)', [3 * n - 1, 3 * n - 2], 2],
      ...(n % 4 ? [] : [['SELECT * FROM jobs', [], 120]]),
    ]),
    ['--clients', '4'],
  );
  expectNear(rowsOf('DELETE'), 2, 0.02);
  expectNear(rowsOf('UPDATE jobs SET beat'), 1, 0.05);
  expectNear(rowsOf("UPDATE jobs SET worker = '"), 3, 0.02);
  expectNear(rowsOf('SELECT * FROM jobs'), 120, 45);
  const { unlike } = JSON.parse(box.read('out/plan.json')).workloads[0].coverage;
  expect(unlike.filter(({ rows }) => rows && rows.workload < rows.application / 2)).toEqual([]);
});

test('a row whose grandchildren are deleted by their ids is still deleted, and a slug that is gone finds another', async ({
  box,
}) => {
  const rowsOf = await deriveAndRun(
    box,
    `CREATE TABLE posts (id INTEGER PRIMARY KEY, slug text UNIQUE); INSERT INTO posts VALUES ${forty((n) => [40 + n, `'post-${40 + n}'`])};
     CREATE TABLE replies (id INTEGER PRIMARY KEY, post int NOT NULL REFERENCES posts); INSERT INTO replies SELECT id + 100, id FROM posts;
     CREATE TABLE votes (reply int NOT NULL REFERENCES replies); INSERT INTO votes SELECT id FROM replies;`,
    each((n) => [
      ['BEGIN IMMEDIATE', [], 0],
      ['INSERT INTO posts (slug) VALUES (?)', [`post-${40 + n}`], 1],
      ['INSERT INTO replies (post) VALUES (?)', [40 + n], 1],
      ['INSERT INTO votes VALUES (?)', [140 + n], 1],
      ['COMMIT', [], 0],
      ['SELECT id FROM posts WHERE slug = ?', [`post-${n}`], 1],
      ['BEGIN IMMEDIATE', [], 0],
      ['DELETE FROM votes WHERE reply = ?', [100 + n], 1],
      ['DELETE FROM replies WHERE id = ?', [100 + n], 1],
      ['DELETE FROM posts WHERE id = ?', [n], 1],
      ['COMMIT', [], 0],
    ]),
  );
  for (const start of ['DELETE FROM posts', 'SELECT id FROM posts']) expectNear(rowsOf(start), 1, 0);
});

test('an edit keeps its logged row, and a table that really grew keeps its weights', async ({ box }) => {
  const claim = "UPDATE orders SET state = 'run' WHERE id = (SELECT id FROM orders WHERE state = 'new' LIMIT 1)";
  const dump = `PRAGMA foreign_keys = ON; CREATE TABLE marks (id INTEGER PRIMARY KEY, size int);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, state text, note int, beat int);
    INSERT INTO orders (id, state) VALUES ${forty((n) => [n, "'new'"])}; INSERT INTO marks SELECT id, 0 FROM orders;`;
  const traffic = each((n) => [
    [claim, [], 1],
    ["UPDATE orders SET beat = ? WHERE id = ? AND state = 'run'", [100 + n, n], 1],
    ["UPDATE orders SET state = 'done' WHERE id = ?", [n], 1],
    ['UPDATE orders SET note = ? WHERE id = ?', [200 + n, 41 - n], 1],
    ...Array.from({ length: 109 }, (_, at) => ['INSERT INTO marks (size) VALUES (?)', [at], 1]),
    ...Array.from({ length: 100 }, (_, at) => ['DELETE FROM marks WHERE id = ?', [100 * n + at], 1]),
  ]);
  const log = box.write('r', recordingOf(traffic, 'sqlite'));
  await box.ok(['derive', box.write('dump.sql', dump), '--log', log, '--db', 'sqlite', '--out', 'out']);
  const { scripts } = JSON.parse(box.read('out/plan.json')).workloads[0];
  const peeking = scripts.map(({ sql }) => box.read(`out/${sql.sqlite.file}`)).filter((sql) => sql.includes('\\peek'));
  expect(peeking).toEqual([expect.stringContaining('SET beat')]);
  expect(scripts.slice(0, 2).map(({ weight }) => weight)).toEqual([4360, 4000]);
});

test('an INSERT that has one key for each parent goes on writing', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    `CREATE TABLE users (id INTEGER PRIMARY KEY); INSERT INTO users VALUES (1);
     CREATE TABLE pages (id INTEGER PRIMARY KEY); INSERT INTO pages VALUES ${forty((n) => n)};
     CREATE TABLE watches (id INTEGER PRIMARY KEY, user int REFERENCES users, page int REFERENCES pages, UNIQUE (user, page));
     INSERT INTO watches (user, page) VALUES (1, 1);`,
    each((n) => [['INSERT INTO watches (user, page) VALUES (?, ?)', [1, n], 1]]),
    ['--clients', '1'],
  );
  expect(rowsOf('INSERT')).toEqual([1, 1]);
});

test('a key that SQLite counted does not collide on PostgreSQL', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    `CREATE TABLE tickets (desk int, id int, PRIMARY KEY (desk, id)); INSERT INTO tickets VALUES ${forty((n) => [n % 2, n])};`,
    each((n) => [['INSERT INTO tickets SELECT ?, max(id) + 1 FROM tickets WHERE desk = ?', [n % 2, n % 2], 1]]),
    ['--clients', '8'],
  );
  expect(rowsOf('INSERT')).toEqual([1, 1]);
});

test('a batch eviction that takes only its own row counts against the match', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    `CREATE TABLE builds (id INTEGER PRIMARY KEY, size int); INSERT INTO builds VALUES ${forty((n) => [n, n])};
     CREATE TABLE steps (build int REFERENCES builds ON DELETE CASCADE); INSERT INTO steps SELECT id FROM builds;`,
    each((n) => [
      ['INSERT INTO builds (size) VALUES (?)', [500 + n], 1],
      ['SELECT * FROM steps WHERE build = ?', [n], 1],
      ...(n % 5 ? [] : [['DELETE FROM builds WHERE id IN (SELECT id FROM builds ORDER BY id LIMIT 5)', [], 5]]),
    ]),
  );
  expect(rowsOf('SELECT * FROM steps')).toEqual([1, 1]);
  const { unlike } = JSON.parse(box.read('out/plan.json')).workloads[0].coverage;
  expect(unlike.find(({ script }) => script === 'delete-builds').rows).toEqual({ application: 5, workload: 1 });
});
