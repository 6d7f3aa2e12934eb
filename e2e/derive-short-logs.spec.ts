// A run sends a short log many times over, and its reads must still find what the application's did.
import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import Database from 'better-sqlite3';
import { deriveAndRun, each, planIn } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';
import { forty } from './support/recordings.ts';

test.use({ isWarm: true });

const transaction = (...statements) => [['BEGIN', [], 0], ...statements, ['COMMIT', [], 0]];
const ids = (...values) => values.map((value) => [String(value)]);

test('a key that only the application keeps unique stays so, and a list keeps its length', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    `CREATE TABLE users (id integer PRIMARY KEY); INSERT INTO users VALUES ${forty((n) => `${n}), (${n + 40}`)};
     CREATE TABLE preferences (id integer PRIMARY KEY, user_id int); INSERT INTO preferences VALUES ${forty((n) => `${n}, ${n}`)};
     CREATE TABLE tokens (id integer PRIMARY KEY, token text); CREATE INDEX by_token ON tokens (token);
     INSERT INTO tokens VALUES ${forty((n) => `${n}, 'token-${n}'`)};
     CREATE TABLE notes (id integer PRIMARY KEY, topic int); INSERT INTO notes VALUES ${forty((n) => `${n}, ${n % 20}`)};`,
    each((n) => [
      ['INSERT INTO preferences (user_id) VALUES (?)', [n], 1],
      ['SELECT * FROM preferences WHERE user_id = ?', [2 * n], +(n <= 20)],
      ['INSERT INTO tokens (token) VALUES (?)', [`token-${n}`], 1],
      ['SELECT * FROM tokens WHERE token = ?', [`token-${n}`], 1],
      ['INSERT INTO notes (topic) VALUES (?)', [n % 20], 1],
      ['SELECT * FROM notes WHERE topic = ?', [n % 20], 2],
    ]),
  );
  expect(['tokens', 'preferences', 'notes'].flatMap((table) => rowsOf(`FROM ${table}`))).toEqual([
    1,
    expect.closeTo(0.5, 0.7),
    2,
  ]);
});

test('children go to parents that no read asks for, while a hot parent stays hot', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE users (id serial PRIMARY KEY); INSERT INTO users SELECT generate_series(1, 80);
     CREATE TABLE baskets (id serial PRIMARY KEY, owner int NOT NULL REFERENCES users, items int DEFAULT 0);
     INSERT INTO baskets (owner) VALUES ${forty((n) => 1 + (n % 20))};
     CREATE TABLE lines (id serial PRIMARY KEY, basket int NOT NULL REFERENCES baskets);
     INSERT INTO lines (basket) VALUES ${forty((n) => `${n}), (${n}`)};`,
    each((n) => [
      ...(n % 8 ? [] : [['INSERT INTO baskets (owner) VALUES ($1)', [String(n / 2)], 1]]),
      ['SELECT * FROM baskets WHERE owner = $1', [String(1 + (n % 20))], 2],
      ...transaction(
        ['INSERT INTO lines (basket) VALUES ($1)', [String(1 + (n % 12))], 1],
        ['UPDATE baskets SET items = items + 1 WHERE id = $1', [String(1 + (n % 12))], 1],
      ),
      ['SELECT * FROM lines WHERE basket = $1', [String(n)], 2],
    ]),
  );
  expect([...rowsOf('FROM baskets'), ...rowsOf('FROM lines'), ...rowsOf('INSERT INTO')]).toEqual([2, 2, 1, 1]);
  expect(box.read('out/scripts/insert-lines.postgres.sql')).toMatch(/UPDATE baskets .* id = :sent_/);
});

test("a document's rows are no queue, however they are saved, replaced or deleted", async ({ box }) => {
  const draft = 'SELECT t.* FROM articles t WHERE document = ? AND published IS NULL LIMIT 1';
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    `CREATE TABLE articles (id integer PRIMARY KEY, document text, title text, published int);
     INSERT INTO articles VALUES ${forty((n) => `${n}, 'doc${n}', '', NULL), (${n + 40}, 'doc${n}', '', 1`)};`,
    each((n) => [
      ...transaction(
        [draft, [`doc${n}`], 1, ids(n)],
        ['UPDATE articles SET title = ?, published = NULL WHERE id = ?', [`Title ${n}`, n], 1],
      ),
      ...transaction(
        ['SELECT id FROM articles WHERE document = ? AND published IS NOT NULL', [`doc${n}`], 1, ids(n + 100)],
        ['DELETE FROM articles WHERE id = ?', [n + 100], 1],
        ['INSERT INTO articles (document, published) VALUES (?, 1)', [`doc${n}`], 1],
      ),
      ...transaction(
        ['SELECT a.* FROM articles a WHERE document = ?', [`gone${n}`], 2, ids(n + 200, n + 300)],
        ['DELETE FROM articles WHERE id IN (?, ?)', [n + 200, n + 300], 2],
      ),
      ['SELECT title FROM articles WHERE document = ?', [`doc${n}`], 2],
    ]),
  );
  expect([...rowsOf('SELECT title'), ...rowsOf('SELECT a.*'), ...rowsOf('WHERE id IN')]).toEqual([2, 2, 2]);
  expect(rowsOf('INSERT INTO')).toHaveLength(2);
});

test('an insert that always made a row still does, and one that mostly found its row finds it', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE flows (name text PRIMARY KEY); INSERT INTO flows VALUES ('nightly'), ('hourly');
     CREATE TABLE settings (name text PRIMARY KEY); INSERT INTO settings VALUES ('theme'), ('zone');
     CREATE TABLE runs (id int PRIMARY KEY); INSERT INTO runs VALUES ${forty((n) => n)};
     CREATE TABLE tasks (run int REFERENCES runs, task text, UNIQUE (run, task));
     CREATE TABLE states (run int REFERENCES runs, at timestamptz, UNIQUE (run, at));
     INSERT INTO tasks VALUES ${forty((n) => `${n}, 'task${n % 2}'`)};
     INSERT INTO states VALUES ${forty((n) => `${1 + (n % 2)}, '2020-01-01 00:00:${10 + n}+00'`)};`,
    each((n) => [
      ['INSERT INTO flows VALUES ($1) ON CONFLICT DO NOTHING', [n % 2 ? 'nightly' : 'hourly'], 0],
      ['INSERT INTO tasks VALUES ($1, $2) ON CONFLICT DO NOTHING', [String(n), `task${n % 2}`], 1],
      ['INSERT INTO states VALUES ($1, $2)', [String(1 + (n % 2)), `2020-01-01 00:00:${10 + n}+00`], 1],
      ...(n > 1 ? [] : [['INSERT INTO settings VALUES ($1)', ['zone'], 1]]),
      ['SELECT name FROM settings', [], 2],
    ]),
  );
  expect(['INTO flows', 'INTO tasks', 'INTO states', 'FROM settings'].flatMap(rowsOf)).toEqual([0, 1, 1, 2]);
});

test('random aliases make one script, whose replaced children and new ids are alike on both databases', async ({
  box,
}) => {
  const alias = (n) => `"${String(n).padStart(8, 'a')}_cce9_4d1d_9dd7_eb54a6abfb3c"`;
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE posts (id serial PRIMARY KEY); INSERT INTO posts VALUES ${forty((n) => n)};
     CREATE TABLE sections (id text PRIMARY KEY, post int NOT NULL REFERENCES posts);
     INSERT INTO sections VALUES ${forty((n) => `'section-${n}-a', ${n}), ('section-${n}-b', ${n}`)};
     CREATE TABLE versions (id serial PRIMARY KEY, post int);`,
    each((n) =>
      transaction(
        [`SELECT ${alias(n)}.id FROM "posts" ${alias(n)} WHERE id = $1`, [String(n)], 1],
        ['DELETE FROM sections WHERE post = $1', [String(n)], 2],
        [
          'INSERT INTO sections VALUES ($1, $2), ($3, $4)',
          [`section-${n}-a`, String(n), `section-${n}-b`, String(n)],
          2,
        ],
        ['INSERT INTO versions (post) VALUES ($1) RETURNING id', [String(n)], 1, ids(n + 500)],
        ["SELECT 'version ' || id AS label FROM versions WHERE id = $1", [String(n + 500)], 1],
      ),
    ),
    '--db',
    'sqlite',
  );
  expect(planIn(box).workloads[0].scripts).toHaveLength(1);
  expect([rowsOf('INTO posts'), rowsOf('DELETE FROM sections')]).toEqual([[], [2, 2]]);
});

test('a lookalike keeps joins that no foreign key declares, and the keys of rows inserted by UNION', async ({
  box,
}) => {
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    `CREATE TABLE ticket (id integer PRIMARY KEY, priority text);
     INSERT INTO ticket VALUES ${forty((n) => `${n}, 'major'), (${n + 40}, 'minor'`)};
     CREATE TABLE level (name text); INSERT INTO level VALUES ('major'), ('minor'), ('blocker');
     CREATE TABLE change (ticket int); INSERT INTO change VALUES ${forty((n) => 2 * n)};
     CREATE TABLE link (source int REFERENCES ticket, target int REFERENCES ticket);`,
    each((n) => [
      ['SELECT id FROM ticket JOIN level ON name = priority WHERE priority = ?', [n % 2 ? 'major' : 'minor'], 40],
      ['SELECT id FROM ticket t JOIN change c ON c.ticket = t.id WHERE t.id = ?', [2 * n], 1],
      [
        'INSERT INTO link (source, target) SELECT ? AS a, ? AS b UNION ALL SELECT ? AS a, ? AS b',
        [n + 40, n, n + 40, 80 - n],
        2,
      ],
    ]),
    '--data',
    'lookalike',
  );
  expect(['JOIN level', 'JOIN change', 'INTO link'].flatMap(rowsOf)).toEqual([40, 1, 2]);
  expect(box.read('out/scripts/insert-link.sqlite.sql')).not.toContain('sent_value');
});

test('an UPDATE on SQLite has a page to write each time, or counts against the match', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    `CREATE TABLE counters (id integer PRIMARY KEY, hits int); INSERT INTO counters VALUES ${forty((n) => `${n}, ${100 + n}`)};
     CREATE TABLE docs (id integer PRIMARY KEY, state text, owner int); CREATE INDEX by_owner ON docs (owner);
     INSERT INTO docs VALUES ${forty((n) => `${n}, 'open', 1`)};
     CREATE TRIGGER known BEFORE UPDATE ON docs WHEN new.state <> 'open' BEGIN SELECT RAISE(ABORT, 'no such state'); END;
     CREATE TRIGGER fixed BEFORE UPDATE OF owner ON docs BEGIN SELECT RAISE(ABORT, 'it stays'); END;
     CREATE TABLE flags (id integer PRIMARY KEY, raised int); INSERT INTO flags VALUES ${forty((n) => `${n}, 1`)};
     CREATE TABLE mail (id integer PRIMARY KEY, seen int, flag int REFERENCES flags);
     INSERT INTO mail VALUES ${forty((n) => `${n}, 1, ${n}`)};`,
    each((n) => [
      ['UPDATE counters SET hits = ? WHERE id = ?', [100 + n, n], 1],
      ['UPDATE docs SET state = ? WHERE id = ?', ['open', n], 1],
      ['UPDATE mail SET seen = 1 WHERE id = ? AND NOT seen', [n], 1],
      ['UPDATE flags SET raised = 1 WHERE id = ?', [n], 1],
      ['SELECT mail.id FROM mail JOIN flags USING (id) WHERE seen = 1 AND raised = 1', [], 40],
    ]),
  );
  expect([...rowsOf('UPDATE'), ...rowsOf('SELECT')]).toEqual([1, 1, 1, 1, 40]);
  expect(box.read('out/scripts/update-counters.sqlite.sql')).toContain('hits = :new_hits');
  const idle = planIn(box).workloads[0].coverage.unlike.filter(({ rows }) => rows?.workload === 0);
  expect(idle).toMatchObject([{ script: 'update-flags' }]);

  // The header counts the commits that wrote something.
  const database = new Database(box.path('mail.db'));
  database.exec(box.read('out/schema.sqlite.sql') + box.read('out/data.sqlite.sql'));
  const commits = () => readFileSync(box.path('mail.db')).readUInt32BE(24);
  const before = commits();
  database.prepare(/^UPDATE.*/m.exec(box.read('out/scripts/update-mail.sqlite.sql'))[0]).run({ sent_id: 1 });
  database.close();
  expect(commits()).toBe(before + 1);
});

test('a lookalike knows the columns of VALUES, one named like a keyword, and a thread that is deleted', async ({
  box,
}) => {
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE events (id serial PRIMARY KEY, asset int, partition text, parent int);
     INSERT INTO events (asset, partition) VALUES ${forty((n) => `${1 + (n % 2)}, ${n % 2 ? `'day-${n}'` : 'NULL'}`)};`,
    each((n) => [
      ['SELECT id FROM events JOIN (VALUES (0, 2)) AS given ON asset = column2 WHERE partition IS NOT NULL', [], 20],
      ['DELETE FROM events WHERE id = $1 OR parent = $2', [String(n + 100), String(n + 100)], 1],
    ]),
    '--data',
    'lookalike',
  );
  expect([...rowsOf('JOIN'), ...rowsOf('DELETE')]).toEqual([20, 1]);
});

for (const key of ['', 'REFERENCES posts'])
  test(`children that are read through their parent keep their number, ${key ? 'with' : 'without'} a foreign key`, async ({
    box,
  }) => {
    const rowsOf = await deriveAndRun(
      box,
      'sqlite',
      `CREATE TABLE posts (id integer PRIMARY KEY, slug text UNIQUE, author int);
       INSERT INTO posts VALUES ${forty((n) => `${n}, 'p${n}', ${n % 20}), (${n + 40}, 'q${n}', 99`)};
       CREATE TABLE comments (id integer PRIMARY KEY, post int ${key});
       CREATE TABLE likes (id integer PRIMARY KEY, post int ${key});
       INSERT INTO comments (post) VALUES ${forty((n) => `${n}), (${n}`)}; INSERT INTO likes SELECT * FROM comments;
       CREATE TABLE notes (id int ${key}); INSERT INTO notes SELECT post FROM comments;
       CREATE TABLE votes (id int ${key}); INSERT INTO votes SELECT post FROM comments;`,
      each((n) => [
        ['INSERT INTO comments (post) VALUES (?)', [n], 1],
        ['INSERT INTO likes (post) VALUES (?)', [n], 1],
        ['SELECT c.* FROM posts p JOIN comments c ON c.post = p.id WHERE p.slug = ?', [`p${n}`], 2],
        ['SELECT * FROM likes WHERE post IN (SELECT id FROM posts WHERE author = ?)', [n % 20], 4],
        ...['notes', 'votes'].map((table) => [`INSERT INTO ${table} (id) VALUES (?)`, [n], 1]),
        ['SELECT notes.* FROM posts JOIN notes USING (id) WHERE slug = ?', [`p${n}`], 2],
        ['SELECT * FROM votes WHERE id = (SELECT id FROM posts WHERE slug = ?)', [`p${n}`], 2],
      ]),
    );
    expect(['JOIN comments', 'FROM likes', 'JOIN notes', 'FROM votes'].flatMap(rowsOf)).toEqual([2, 4, 2, 2]);
  });

test('an upsert makes rows unless the data has old ones that it would update', async ({ box }) => {
  const tables = ['objects', 'visits', 'latest', 'prices', 'living'];
  const upsert = (table, guard = '') =>
    `INSERT INTO ${table} VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET data = $2, deleted = false ${guard}`;
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    tables
      .map(
        (table) => `CREATE TABLE ${table} (id text PRIMARY KEY, data text, deleted bool DEFAULT false, place serial);
      INSERT INTO ${table} VALUES ${forty((n) => `'old${n}'`)}, ${forty((n) => `'last${n}'`)};`,
      )
      .join(''),
    each((n) => [
      [upsert('objects', 'WHERE objects.deleted = TRUE'), [`old${n}`, `data${n}`], 1],
      [upsert('visits'), [`new${n}`, `data${n}`], 1],
      [upsert('latest'), [`last${n}`, `data${n}`], 1],
      [upsert('living', 'WHERE NOT living.deleted'), [`old${n}`, `data${n}`], 1],
      [upsert('prices'), [`old${n}`, `data${n}`], 1],
      ...tables.map((table) => [`SELECT id FROM ${table} LIMIT 100 OFFSET 120`, [], 0]),
    ]),
  );
  expect(tables.flatMap((table) => rowsOf(`FROM ${table}`)).map((rows) => rows > 0)).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
});

test('rows that were replaced are not taken for new ones, though they are the newest', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    `CREATE TABLE settings (name text UNIQUE, value int); INSERT INTO settings VALUES ${forty((n) => `'a${n}', 0`)}, ${forty((n) => `'b${n}', 0`)};`,
    each((n) => [
      ['INSERT OR REPLACE INTO settings VALUES (?, ?)', [`b${n}`, n], 1],
      ['SELECT * FROM settings', [], 80],
    ]),
  );
  expect(rowsOf('FROM settings')).toEqual([80]);
});

test('a read that names two parents has both spared', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    `CREATE TABLE posts (id integer PRIMARY KEY); INSERT INTO posts VALUES ${forty((n) => `${n}), (${n + 40}), (${n + 80}`)};
     CREATE TABLE likes (post int REFERENCES posts); INSERT INTO likes SELECT id FROM posts UNION ALL SELECT id FROM posts;`,
    each((n) => [
      ['INSERT INTO likes VALUES (?)', [n], 1],
      ['SELECT * FROM likes WHERE post = ? OR post = ?', [n, n + 40], 4],
    ]),
  );
  expect(rowsOf('FROM likes')).toEqual([4]);
});
