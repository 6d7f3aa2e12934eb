import { writeFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import { expect } from './support/app.ts';
import { test } from './support/postgres.ts';
import { BRIEF, counted } from './support/sandbox.ts';

test.use({ isWarm: true });

const EXPRESSIONS =
  `1 + 2 * 3 - 7 / 2;-7 / 2;-7 % 3;7 / 2.0;1 / 3.0;1 << 3 + 1;5 & 3 | 8 # 1;~5 + 1;- 2 * - :i;int(2.5) + int(3.5) * 10;int(5.4 + 3.8)
abs(-:i);least(3, 2.5, :i);greatest(1, :i);pow(2, 10);sqrt(2.0);exp(1.0);ln(10);pi();mod(54, 32);double(:i) / 4;9223372036854775807 - :i;4611686018427387904 / 3
hash(:i, 5432);hash_fnv1a(-:i, 5432);hash_murmur2(:i * 99991, -3);permute(:i, 1000, 42);permute(:i, 1024, -1);permute(:i * 7, 3, 9)
case when :i > 3 then 1 when :i = 2 then 2.5 else -1 end;case when not :i < 3 and true or false then 1 else 0 end;case when null is null then 1 else 0 end
case when (:i <> 2) is not true then 1 else 0 end;:client_id + :scale + :given`.split(/[;\n]/);

test('a script leaves the same rows as under the real pgbench', async ({ box, server }) => {
  const script = box.write(
    'same.sql',
    `-- a comment; with a semicolon
\\SET i :i + 1
${EXPRESSIONS.map((expression, index) => `\\set x ${expression}\nINSERT INTO seen VALUES (:i, ${index}, :x);`).join('\n')}
\\set part :i % \\
  2
BEGIN;
INSERT INTO part_:part VALUES (':i of :given', $q$it's; fine$q$, '12:30'::text);
SELECT count(*) AS n, max(step) AS top
  FROM seen \\gset got_
\\if :got_top = 1
  INSERT INTO seen VALUES (:i, -1, :got_n);
\\elif :got_top = 2
  \\sleep 1 ms
\\Else
  SELECT 5 AS a \\; SELECT 6 AS b \\aset
  INSERT INTO seen VALUES (:i, -2, :a + :b) \\; INSERT INTO seen VALUES (:i, -3, :b);
\\endif
END`,
  );
  const reset =
    'DROP TABLE IF EXISTS seen, part_0, part_1; CREATE TABLE seen (step int, n int, value numeric); CREATE TABLE part_0 (a text, b text, c text); CREATE TABLE part_1 (LIKE part_0)';
  const rows = async () => [
    await server.sql('SELECT * FROM seen ORDER BY 1, 2'),
    await server.sql('TABLE part_0 UNION ALL TABLE part_1'),
  ];
  await server.sql(reset);
  server.tool('pgbench', '-n', '-t', '5', '-f', script, '-D', 'i=0', '-D', 'given=40');
  const expected = await rows();
  expect(expected[0].length).toBe(5 * EXPRESSIONS.length + 7);
  await server.sql(reset);
  const run = await box.run([
    '--script',
    script,
    '-D',
    'i=0',
    '-D',
    'given=40',
    '--db',
    server.url,
    '--in-place',
    '--clients',
    '1',
    '--ops',
    '5',
    '--repeats',
    '1',
  ]);
  expect(await rows()).toEqual(expected);
  expect(run.notices.join()).toContain('runs unprepared');
});

for (const sslmode of ['disable', 'require']) {
  test(`the tuned and stock drivers leave the same data and errors, with sslmode=${sslmode}`, async ({
    box,
    server,
  }) => {
    const script = box.write(
      'both.sql',
      `\\set i :i + 1
\\set nothing NULL
\\set words concat('naïve 😀 ''', lorem(:i * 70000))
SELECT repeat('é😀', 200000) AS big, NULL::text AS absent, ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid() \\gset
SELECT n, NULL, now(), '{"a": 1}'::jsonb FROM generate_series(1, 5000) n;
SELECT (-2147483648)::int AS least, 0::smallint AS zero, 2147483647 AS most, NULL::int AS none \\gset
\\set sure 1 / (CASE WHEN :least = -2147483648 AND :zero = 0 AND :most = 2147483647 AND :none IS NULL THEN 1 ELSE 0 END)
DO $$ BEGIN RAISE NOTICE 'only a notice'; END $$;
BEGIN;
INSERT INTO copy VALUES (:i, :nothing, :words, :big, :absent, :ssl);
SELECT 1 / (:i % 3);
INSERT INTO once VALUES (:i / 2);
COMMIT;`,
    );
    const outcomes = [];
    for (const flags of [['--driver', 'stock'], ['--driver', 'tuned'], ['--no-prepare']]) {
      await server.sql(
        'DROP TABLE IF EXISTS copy, once; CREATE TABLE copy (i int, a text, b text, c text, d text, ssl bool); CREATE TABLE once (n int UNIQUE)',
      );
      const { samples } = await box.run([
        '--script',
        script,
        '-D',
        'i=0',
        '--db',
        `${server.url}?sslmode=${sslmode}`,
        '--in-place',
        '--clients',
        '1',
        '--ops',
        '7',
        '--repeats',
        '1',
        ...flags,
      ]);
      const rows = await server.sql(
        "SELECT i, a, left(b, 9) AS b, md5(b), c = repeat('é😀', 200000) AS c, d, ssl FROM copy ORDER BY i",
      );
      outcomes.push({ ops: samples[0].ops, errors: samples[0].errors, messages: samples[0].errorMessages, rows });
    }
    expect(outcomes[0]).toMatchObject({ ops: 4, errors: { 22012: 2, 23505: 1 } });
    expect(outcomes[0].rows[0]).toMatchObject({
      a: null,
      b: "naïve 😀 '",
      c: true,
      d: null,
      ssl: sslmode === 'require',
    });
    expect(outcomes.slice(1)).toEqual([outcomes[0], outcomes[0]]);
  });
}

test("on the user's server: a scratch database, psql's ways to log in, and no password kept", async ({
  box,
  server,
}) => {
  const words = ['--workload', 'write-post', '--clients', '2', ...counted(20)];
  const { port } = server.local.login;
  const outputs = [
    await box.ok(['run', ...words, '--db', server.url, '--format', 'json']),
    await box.ok(['show', 'last', '--format', 'html']),
  ];
  await box.ok(['run', ...words, '--db', 'postgres://'], { env: server.env });
  writeFileSync(box.path('pgpass'), `*:${port}:*:*:${server.password}\n`, { mode: 0o600 });
  await box.ok(['run', ...words, '--db', server.bareUrl], { env: { PGPASSFILE: box.path('pgpass') } });
  const verified = (mode) => [
    'run',
    ...words,
    '--db',
    `${server.url}?sslmode=${mode}&sslrootcert=${box.write('root.crt', server.certificate)}`,
  ];
  await box.ok(verified('verify-ca'));

  for (const [attempt, message] of [
    [verified('verify-full'), /does not match certificate/],
    [['run', ...words, '--db', server.url.replace(server.password, 'wrong')], /rejected the password/],
    [['run', ...words, '--db', server.bareUrl], /wants a password/],
    [['run', '--db', server.url, '--clients', '64'], /needs 64 connections, and the server has 2\d free/],
    [['run', ...words, '--db', server.url, '--set', 'shared_buffers=1GB'], /never changes yours/],
  ]) {
    expect(await box.cli(attempt)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  }
  expect([await server.scratch(), await server.sql('TABLE posts')]).toEqual([[], [{ title: 'mine' }]]);
  expect([...outputs, box.read('home/history.db')].join()).not.toContain(server.password);
  expect(await box.ok(['pgbench', 'last', '--repeats', '1'], { env: server.env })).toMatch(
    /Kilohertz [\d.]+ (kHz|op\/s),\s+pgbench [\d.]+ (kHz|op\/s)/,
  );
});

test('in place needs the flag, and read-only is enforced by the server', async ({ box, server }) => {
  const words = [
    '--script',
    box.write('wipe.sql', 'DELETE FROM public.posts'),
    '--db',
    server.url,
    '--clients',
    '1',
    ...BRIEF,
  ];
  expect((await box.cli(['run', ...words])).code).toBe(2);
  expect(await box.cli(['run', ...words, '--in-place', '--read-only'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('25006'),
  });
  await box.ok(['run', ...words, '--in-place', '--save-plan', 'plan.json']);
  expect(await box.cli(['run', 'plan.json'], { env: server.env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--in-place'),
  });
  expect(await server.sql('TABLE posts')).toEqual([{ title: 'mine' }]);
});

test("pg_dump's schema goes into a scratch database, saved as Windows would", async ({ box, server }) => {
  await server.sql(`CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE notes (id serial PRIMARY KEY, body text DEFAULT 'é', feeling mood);
    CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO public.posts VALUES ('x'); RETURN NEW; END $$;
    CREATE TRIGGER touched AFTER INSERT ON notes FOR EACH ROW EXECUTE FUNCTION touch()`);
  const dump = box.write(
    'my schema.sql',
    Buffer.from(`\uFEFF${server.tool('pg_dump', '--schema-only').replaceAll('\n', '\r\n')}`, 'utf16le'),
  );
  const words = [
    '--setup',
    dump,
    '--script',
    box.write('add.sql', "INSERT INTO notes (feeling) VALUES ('ok')"),
    '--check',
    'SELECT count(*) FROM posts',
    '--clients',
    '2',
    '--ops',
    '20',
    '--repeats',
    '1',
  ];
  expect(await box.points([...words, '--db', server.url, '--db', 'postgres'])).toMatchObject([
    { ops: 20, checked: 'true' },
    { ops: 20, checked: 'true' },
  ]);
  expect(
    await server.sql(
      'SELECT (SELECT count(*) FROM notes) AS notes, (SELECT count(*) FROM posts) AS posts, last_value FROM notes_id_seq',
    ),
  ).toEqual([{ notes: '0', posts: '1', last_value: '1' }]);
});

test("a SQLite dump's bookkeeping is understood, and scripts are weighted and timed apart", async ({ box }) => {
  const dump = `PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\nCREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, v TEXT);\nINSERT INTO t VALUES(1,'a :scale; b');
CREATE TABLE sqlite_sequence(name,seq);\nDELETE FROM sqlite_sequence;\nINSERT INTO sqlite_sequence VALUES('t',1);\nCREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END;\nCOMMIT;`;
  const scripts = [
    '--script',
    `${box.write('read.sql', "SELECT id FROM t WHERE v = 'a :' || 'scale; b' AND id = 1 \\gset")}@3`,
    '--script',
    box.write('add.sql', 'INSERT INTO t (v) VALUES (1)'),
  ];
  const [sample] = (
    await box.run([
      '--setup',
      box.write('dump.sql', dump),
      ...scripts,
      '--clients',
      '1',
      '--ops',
      '4000',
      '--repeats',
      '1',
      '--seed',
      '1',
    ])
  ).samples;
  expect(sample.ops).toBe(4000);
  expect(Math.abs(sample.scripts[0].count - 3000)).toBeLessThan(120);
  expect(sample.statements.map(({ count }) => count)).toEqual(sample.scripts.map(({ count }) => count));
});

test('a SQLite file is copied with its WAL while open elsewhere, and never changes', async ({ box }) => {
  const original = new Database(box.path('live.db'));
  original.exec('PRAGMA journal_mode = WAL; CREATE TABLE t (n int); INSERT INTO t VALUES (7)');
  const digest = () => box.ok(['live.db', 'live.db-wal'], { command: ['cksum'] });
  const before = await digest();
  const script = box.write('use.sql', 'SELECT n FROM t WHERE n = 7 \\gset\nINSERT INTO t VALUES (8)');
  expect(
    await box.points(['--db', 'live.db', '--script', script, '--clients', '2', '--ops', '50', '--repeats', '1']),
  ).toMatchObject([{ ops: 50, errors: 0 }]);
  expect([await digest(), original.prepare('SELECT n FROM t').pluck().all()]).toEqual([before, [7]]);
  original.close();
});

test('serialization failures are retried, and counted apart', async ({ box }) => {
  const script = box.write(
    'bump.sql',
    'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT n FROM c; UPDATE c SET n = n + 1; COMMIT',
  );
  const words = [
    '--script',
    script,
    '--setup',
    box.write('c.sql', 'CREATE TABLE c (n int); INSERT INTO c VALUES (0)'),
    '--check',
    'SELECT n FROM c',
    '--db',
    'postgres',
    '--clients',
    '4',
    '--ops',
    '200',
    '--repeats',
    '1',
  ];
  const [[without], [withRetries]] = [await box.points(words), await box.points([...words, '--retries', '1000'])];
  expect([without.error_codes, without.ops + without.errors]).toEqual([`40001:${without.errors}`, 200]);
  expect(withRetries).toMatchObject({ ops: 200, errors: 0 });
  expect(withRetries.retries).toBeGreaterThan(0);
});

test('trying once counts changed rows, and sees a write that changes none and a missing COMMIT', async ({ box }) => {
  const words = [
    '--setup',
    box.write('t.sql', 'CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2)'),
    '--script',
    box.write('s.sql', 'BEGIN; UPDATE t SET n = 3; DELETE FROM t WHERE n = 1'),
  ];
  const trials = JSON.parse(
    (await box.cli(['try', ...words, '--db', 'sqlite', '--db', 'postgres', '--format', 'json'])).stdout,
  );
  const statements = [
    {},
    { rowCount: 2 },
    {
      rowCount: 0,
      hints: expect.arrayContaining([expect.stringContaining('changed no rows')]),
      error: expect.stringContaining('Add COMMIT'),
    },
  ];
  expect(trials).toMatchObject([{ statements }, { statements }]);
});

test('trying once shows pasted values in place, and warns of a foreign key only where it scans', async ({ box }) => {
  const schema = 'CREATE TABLE a (id integer PRIMARY KEY); CREATE TABLE b (a_id int REFERENCES a)';
  const script = "\\set n 7\nINSERT INTO a VALUES (:n) RETURNING id; DELETE FROM a WHERE id = :n; SELECT 'n is :n'";
  const words = ['--setup', box.write('t.sql', schema), '--script', box.write('s.sql', script), '--format', 'json'];
  const [{ statements }] = JSON.parse(await box.ok(['try', ...words]));
  expect(statements).toMatchObject([
    { plan: ['SCAN b'], hints: [] },
    { hints: [expect.stringContaining('Full scan of b')] },
    { pastedText: "SELECT 'n is 7'" },
  ]);
});

test('each database can have its own script, and a mistake in a set-up names its file', async ({ box }) => {
  const tables = ['--setup-sqlite', box.write('lite.sql', 'CREATE TABLE t (\nn int\n);')];
  tables.push('--setup-postgres', box.write('pg.sql', 'CREATE TABLE t (n int);'));
  const scripts = ['--script-sqlite', box.write('a.sql', 'SELECT sqlite_version() FROM t')];
  scripts.push('--script-postgres', box.write('b.sql', 'SELECT n FROM t FOR UPDATE'));
  const words = ['try', ...tables, ...scripts, '--db', 'sqlite', '--db', 'postgres', '--format', 'json'];
  const trials = JSON.parse(await box.ok([...words, '--setup', box.write('seed.sql', 'INSERT INTO t VALUES (7)')]));
  expect(trials.map(({ statements }) => statements[0].rows)).toEqual([[[expect.stringMatching(/^3\./)]], [['7']]]);
  expect(
    await box.cli([...words, '--setup', box.write('bad.sql', 'SELECT 1;\nINSERT INTO u VALUES (7)')]),
  ).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no such table: u. That is line 2 of bad.sql.'),
  });
  expect(await box.cli(['try', ...scripts.slice(0, 2)])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('needs its --script-postgres'),
  });
});

test('every seeded page is visible, so an index-only scan reads no table @versions', async ({ box }) => {
  const setup = box.write('setup.sql', 'CREATE TABLE t AS SELECT n FROM generate_series(1, 2000) n');
  const script = box.write('pages.sql', "SELECT relpages, relallvisible FROM pg_class WHERE relname = 't'");
  const words = ['try', '--setup', setup, '--script', script, '--db', 'postgres', '--format', 'json'];
  expect(JSON.parse(await box.ok(words))[0].statements[0].rows).toEqual([['9', '9']]);
});
