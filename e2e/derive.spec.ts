import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { ReadingSession } from '../derive/sources/postgres-session.ts';
import { launch } from './support/app.ts';
import { load } from './support/derived.ts';
import { test } from './support/postgres.ts';
import { counted, ROOT } from './support/sandbox.ts';

test.use({ isWarm: true });

const AWKWARD = join(ROOT, 'e2e/fixtures/derive/awkward.sql');
const NOTES = join(ROOT, 'e2e/fixtures/apps/notes');

/** Every file of a folder, as one text. */
const contentsOf = (box, folder) =>
  readdirSync(box.path(folder), { recursive: true })
    .filter((name) => /\.\w+$/.test(name))
    .sort()
    .map((name) => box.read(join(folder, name)))
    .join('\n');

async function expectToRun(box, folder) {
  const run = await box.run([`${folder}/plan.json`, '--clients', '1', ...counted(300)]);
  expect(run.samples.map(({ series }) => run.series[series].database).sort()).toEqual(['postgres', 'sqlite']);
  expect(run.findings.filter(({ code }) => /^(errors|no-rows|unequal-durability)$/.test(code))).toEqual([]);
}

function notesFile(box) {
  mkdirSync(box.path('app'));
  new Sqlite(box.path('app/notes.db')).exec(readFileSync(join(NOTES, 'database.sql'), 'utf8')).close();
  return 'app/notes.db';
}

test('an awkward schema gets rows that keep its constraints, and reports say what SQLite lacks @versions', async ({
  box,
  server,
}) => {
  // A view or a trigger that no query reaches would be left out.
  const views = box.write(
    'views.sql',
    'SELECT count(*) FROM all_titles;\nSELECT count(*) FROM totals;\nUPDATE users SET handle = handle WHERE id = $1;',
  );
  await box.ok(['derive', AWKWARD, '--queries', views, '--rows', '300', '--out', 'awkward']);
  const { sqlite, onPostgres, onSqlite } = load(box, server, 'awkward');
  server.tool('createdb', 'original');
  server.tool('psql', '-d', 'original', '-v', 'ON_ERROR_STOP=1', '-f', AWKWARD);
  // But for the partition that is made up, PostgreSQL has the very schema that was given.
  const schemaOf = (name) =>
    server
      .tool('pg_dump', '-s', '-T', '*builds_rows*', name)
      .split('\n')
      .filter((line) => !/^(--|\\|$)|POLICY|ROW LEVEL/.test(line));
  expect(schemaOf('awkward')).toEqual(schemaOf('original'));
  for (const table of [
    'users',
    'teams',
    'stores',
    'staff',
    'posts',
    'bookings',
    '"Order Lines"',
    'hits',
    'builds',
    'code_uses',
  ])
    expect([onPostgres, onSqlite].map((ask) => `${table} ${ask(`SELECT count(*) FROM ${table}`)}`)).toEqual(
      Array(2).fill(`${table} 300`),
    );
  for (const sql of ['SELECT count(*), sum(id) FROM live_posts', 'SELECT count(*), round(sum(total)) FROM totals'])
    expect(onSqlite(sql)).toBe(onPostgres(sql));
  expect(onPostgres('SELECT count(DISTINCT tableoid) FROM billing.payments')).toBe('2');
  expect([sqlite.pragma('foreign_key_check'), sqlite.pragma('integrity_check', { simple: true })]).toEqual([[], 'ok']);
  for (const [sql, refusal] of [
    ["UPDATE users SET mood = 'sad'", /CHECK/],
    ['UPDATE stores SET opened = 1800', /CHECK/],
    ['UPDATE posts SET store_id = 1, staff_id = 1', /CHECK/],
    ["UPDATE users SET handle = iif(id = 1, 'abc', 'ABC') WHERE id < 3", /users_handle/],
    ['UPDATE users SET is_owner = 1', /UNIQUE/],
    ['UPDATE staff SET store_id = -1', /FOREIGN KEY/],
  ])
    expect(() => sqlite.exec(sql)).toThrow(refusal);
  expect(box.read('awkward/report.md')).toMatch(
    /bookings_booked_check.*the clock[^]*Default \| bookings.token \| SQLite/,
  );
  const insert = 'INSERT INTO staff (store_id) VALUES (1) RETURNING id';
  expect([onSqlite(insert), parseInt(onPostgres(insert))]).toEqual(['301', 301]);

  await expectToRun(box, 'awkward');
  for (const words of [
    ['show', 'last', '--full'],
    ['show', 'last', '--format', 'markdown'],
    ['export', 'last', '--format', 'html'],
  ]) {
    const text = (await box.ok(words)).replace(/\s+/g, ' ');
    expect(text).toMatch(/Not carried over.*Trigger missing on SQLite: touch on users\. Writes there/);
    expect(text).toMatch(/users_tags on public.users \(GIN\).*Row security missing on both databases: users/);
  }
});

const PEOPLE = `
  CREATE TYPE plan AS ENUM ('free', 'paid', 'staff');
  CREATE TABLE people (id serial PRIMARY KEY, email text NOT NULL UNIQUE, city text, plan plan NOT NULL, seen date);
  CREATE TABLE visits (id bigserial PRIMARY KEY, person_id int NOT NULL REFERENCES people, note text, is_new boolean);
  INSERT INTO people (email, city, plan, seen) SELECT 'secret' || i || '@secret.invalid',
    CASE WHEN i % 4 > 0 THEN 'secretville' || i % 30 END, CASE WHEN i % 10 = 0 THEN 'free' ELSE 'paid' END::plan, '1987-03-04'
    FROM generate_series(1, 1000) i;
  INSERT INTO visits (person_id, note, is_new) SELECT CASE WHEN i % 5 = 0 THEN 7 ELSE 1 + i % 401 END,
    rpad('secret' || i, 60, '.'), i % 20 > 0 FROM generate_series(1, 5000) i;`;
const SHAPE = `SELECT count(*), count(city), count(DISTINCT city), count(DISTINCT email), count(*) FILTER (WHERE plan = 'free'),
  count(*) FILTER (WHERE plan = 'staff'), round(avg(length(email))), round(avg(length(city))),
  (SELECT count(*) FROM visits), (SELECT count(DISTINCT person_id) FROM visits), (SELECT count(*) FROM visits WHERE is_new),
  (SELECT round(avg(length(note))) FROM visits) FROM people`;
const HOTTEST = 'SELECT count(*) FROM visits GROUP BY person_id ORDER BY 1 DESC LIMIT 3';

test("lookalike rows have a server's shape, and neither its values nor its password", async ({ box, server }) => {
  await server.sql(PEOPLE);
  await server.sql("CREATE ROLE reader LOGIN PASSWORD 'secret-word'; GRANT SELECT ON people, visits TO reader");
  const url = server.bareUrl.replace('kilohertz@', 'reader:secret-word@');
  const { stdout, stderr } = await box.cli(['derive', url, '--out', 'like']);
  expect(stdout + stderr + contentsOf(box, 'like')).not.toMatch(/secret|1987-/);
  expect(stdout).toMatch(/Statistics missing on both databases: posts/);
  const { onPostgres, onSqlite } = load(box, server, 'like');
  for (const sql of [SHAPE, HOTTEST])
    expect([onPostgres(sql), onSqlite(sql)]).toEqual(Array(2).fill(server.tool('psql', '-Atc', sql).trim()));
});

test('lookalike rows are seeded, and scale with their skew @slow', async ({ box, server }) => {
  await server.sql(PEOPLE);
  for (const out of ['ten', 'again/ten']) await box.ok(['derive', server.url, '--scale', '10', '--out', out]);
  expect(contentsOf(box, 'ten') === contentsOf(box, 'again/ten')).toBe(true);
  const { onPostgres } = load(box, server, 'ten');
  expect(onPostgres(SHAPE)).toBe('10000|7500|30|10000|1000|0|24|13|50000|4010|47500|60');
  expect(onPostgres(HOTTEST)).toBe(
    Array(3)
      .fill(parseInt(server.tool('psql', '-Atc', HOTTEST)))
      .join('\n'),
  );
});

test('a large table is modelled on its statistics, and hardly read @slow', async ({ box, server }) => {
  await server.sql(`CREATE TABLE events WITH (autovacuum_enabled = off) AS
    SELECT i AS id, CASE WHEN i % 2 = 0 THEN 'a' ELSE 'b' || i % 50 END AS kind, nullif(i % 4, 0) AS part,
      repeat('x', 60) || i AS note FROM generate_series(1, 200000) i; ANALYZE events`);
  await box.ok(['derive', server.url, '--scale', '0.1', '--out', 'events']);
  const [{ rows }] = await server.sql("SELECT seq_tup_read AS rows FROM pg_stat_user_tables WHERE relname = 'events'");
  expect(Number(rows)).toBeLessThan(10_000);
  const { onPostgres } = load(box, server, 'events');
  const shape = `SELECT count(*), count(DISTINCT kind), round(count(part) / 1000.0), round(avg(length(note)) / 5),
    (SELECT round(count(*) / 1000.0) FROM events GROUP BY kind ORDER BY 1 DESC LIMIT 1) FROM events`;
  expect(onPostgres(shape)).toBe('20000|26|15|13|10');
});

test('the server itself holds the session to reading, and a locked table is not waited for @slow', async ({
  box,
  server,
}) => {
  const client = new pg.Client(server.url);
  await client.connect();
  const session = new ReadingSession(client, true, new AbortController().signal);
  await expect(session.rows('DELETE FROM posts')).rejects.toThrow(/read-only transaction/);
  await client.query('BEGIN; LOCK posts');
  const { code, stderr } = await box.cli(['derive', server.url, '--out', 'locked']);
  await client.end();
  expect([code, existsSync(box.path('locked'))]).toEqual([2, false]);
  expect(stderr).toMatch(/too busy to be read gently.*lock timeout/);
});

test('a copy takes every value of a server, or of its dump, to both databases @slow', async ({ box, server }) => {
  await server.sql(String.raw`
    CREATE TABLE things (id int PRIMARY KEY, note text, raw bytea, big int8, at timestamptz, ok bool, doc jsonb, tags text[], gap interval);
    INSERT INTO things VALUES (1, E'it''s\t\\N\r\n\\.\n:name; é😀', '\x005c0a', 9007199254740993, '2024-05-01 14:00:00.25+02', true,
      '{"a": [1]}', '{x,"y z",NULL}', '1 day'), (2, '', '', 0, NULL, false, NULL, '{}', NULL);
    ALTER TABLE things ADD CHECK (big > 0) NOT VALID`);
  server.tool('pg_dump', '-Fc', '-f', 'things.dump');
  await box.ok(['derive', server.url, '--data', 'copy', '--out', 'live']);
  expect(await box.ok(['derive', 'things.dump', '--out', 'dumped'])).toMatch(
    /Check missing on SQLite: things_big_check/,
  );
  for (const folder of ['live', 'dumped']) {
    const { sqlite, onPostgres } = load(box, server, folder);
    const all = 'SELECT md5(string_agg(t::text, chr(10) ORDER BY id)) FROM things t';
    expect(onPostgres(all)).toBe(server.tool('psql', '-Atc', all).trim());
    expect(sqlite.prepare('SELECT * FROM things').safeIntegers().raw().all()).toEqual([
      [
        1n,
        "it's\t\\N\r\n\\.\n:name; é😀",
        Buffer.from([0, 92, 10]),
        9007199254740993n,
        '2024-05-01 12:00:00.25',
        1n,
        '{"a": [1]}',
        '["x","y z",null]',
        '1 day',
      ],
      [2n, '', Buffer.alloc(0), 0n, null, 0n, null, '[]', null],
    ]);
  }
  await expectToRun(box, 'dumped');
});

test('a SQLite file goes to PostgreSQL with its queries, and is left as it was', async ({ box, server }) => {
  const file = notesFile(box);
  mkdirSync(box.path('notes'));
  const before = readFileSync(box.path(file));
  const said = await box.ok(['derive', file, '--queries', join(NOTES, 'queries.sql'), '--out', 'notes']);
  expect([readdirSync(box.path('app')), before.equals(readFileSync(box.path(file)))]).toEqual([['notes.db'], true]);
  expect(said).toMatch(/100 %/);
  expect(JSON.parse(box.read('notes/plan.json')).workloads[0].omissions.map(({ what }) => what)).toEqual([
    'Trigger missing on PostgreSQL: index_note on notes',
    'Virtual table missing on PostgreSQL: search',
    'Column type missing on PostgreSQL: notes.edited_ms (DATETIME)',
  ]);
  const { sqlite, onPostgres, onSqlite } = load(box, server, 'notes');
  const original = new Sqlite(box.path(file));
  for (const sql of [
    'SELECT * FROM notes',
    'SELECT * FROM Users',
    'SELECT * FROM invoices',
    'SELECT * FROM settings',
    "SELECT count(*) FROM search('title')",
  ])
    expect(sqlite.prepare(sql).safeIntegers().all()).toEqual(original.prepare(sql).safeIntegers().all());
  for (const sql of [
    'SELECT count(*), sum(size), count(due), max(edited_ms), count(*) FILTER (WHERE pinned) FROM notes',
    `SELECT "Id", length("Avatar"), "CreatedAt", "Prefs" ->> 'theme' FROM "Users" WHERE "Email" = 'PRIVATE.8@MAIL.INVALID'`,
    'SELECT count(*) FROM open_notes',
  ])
    expect(onPostgres(sql)).toBe(onSqlite(sql));
  expect(() => onPostgres("INSERT INTO tags (name) VALUES ('PRIVATE1')")).toThrow(/tags_name/);
  expect(() => onPostgres("UPDATE notes SET state = 'lost'")).toThrow(/check constraint/);
  await expectToRun(box, 'notes');
});

test('a SQLite file and a SQLite schema get lookalike rows too @slow', async ({ box, server }) => {
  await box.ok(['derive', notesFile(box), '--scale', '2', '--out', 'twice']);
  expect(contentsOf(box, 'twice')).not.toMatch(/private/i);
  const shape = `SELECT count(*), count(due), count(*) FILTER (WHERE state = 'done'), (SELECT count(*) FROM "note tags") FROM notes`;
  const { sqlite, onPostgres, onSqlite } = load(box, server, 'twice');
  expect([onPostgres(shape), onSqlite(shape), sqlite.pragma('foreign_key_check')]).toEqual([
    '6000|2000|1200|6000',
    '6000|2000|1200|6000',
    [],
  ]);
  const bare = box.write('bare.sql', readFileSync(join(NOTES, 'database.sql'), 'utf8').split('CREATE TEMP')[0]);
  expect(await box.ok(['derive', bare, '--out', 'bare'])).toMatch(
    /From a SQLite dump or schema: 10 tables and 10,000 rows/,
  );
  await expectToRun(box, 'bare');
});

test('bad input names its cause, and leaves no folder', async ({ box }) => {
  const good = box.write('good.sql', 'CREATE TABLE t (id serial PRIMARY KEY);');
  mkdirSync(box.path('mine'));
  box.write('mine/plan.json', 'edited');
  const before = () => readdirSync(box.path()).filter((name) => name !== 'home');
  const cases = [
    [['missing.sql'], /no file at .*missing.sql/],
    [
      [box.write('typo.sql', 'CREATE TABLE t (id serial);\n\nCREATE TABLE u (id intger);')],
      /typo.sql, line 3: .*intger/,
    ],
    [[box.write('cut.db', 'SQLite format 3\0and no more')], /Cannot read .*cut.db/],
    [[good, '--scale', '0'], /above 0/],
    [[good, '--scale', '2', '--rows', '5'], /not both/],
    [[good, '--data', 'copy', '--scale', '2'], /use lookalike/],
    [[good, '--data', 'lookalik'], /Did you mean "lookalike"/],
    [[good, '--out', 'mine'], /mine is already there/],
  ];
  const files = before();
  for (const [words, cause] of cases) {
    const { code, stderr } = await box.cli(['derive', '--out', 'new/folder', ...words]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(cause)]);
  }
  expect([before(), box.leftovers(), box.read('mine/plan.json')]).toEqual([files, [], 'edited']);
});

test('an interrupted derive leaves nothing @slow', async ({ box }) => {
  const running = box.start(['derive', AWKWARD, '--rows', '200000', '--out', 'stopped']);
  await running.says(/Writing the rows/);
  running.child.kill('SIGINT');
  expect((await running.ended).code).toBe(130);
  expect([readdirSync(box.path()).sort(), box.leftovers()]).toEqual([['home', 'tmp'], []]);
});

test('the window says what a run and a comparison lack @slow', async ({ box }) => {
  await box.ok(['derive', notesFile(box), '--out', 'notes']);
  await expectToRun(box, 'notes');
  const { app, page, button } = await launch(box.env);
  await page
    .getByRole('button', { name: /^notes/ })
    .first()
    .click();
  const listed = page.getByRole('list', { name: 'Not carried over' });
  await listed.getByText('Trigger missing on PostgreSQL: index_note on notes').click();
  await expect(listed.getByText(/Writes there skip its work/)).toBeVisible();
  await button('More').click();
  await button('Compare series').click();
  await expect(page.getByRole('heading', { name: 'What differs' })).toBeVisible();
  await expect(listed).toContainText('Virtual table missing on PostgreSQL: search');
  await app.close();
});
