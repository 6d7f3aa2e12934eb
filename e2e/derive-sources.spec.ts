import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect } from '@playwright/test';
import Sqlite from 'better-sqlite3';
import { load } from './support/derived.ts';
import { test } from './support/postgres.ts';

test.use({ isWarm: true });

const missingIn = (box, folder) =>
  JSON.parse(box.read(`${folder}/plan.json`))
    .workloads[0].omissions.map(({ what }) => what)
    .join('\n');

const ANN = '00000000-0000-4000-8000-000000000001';
const BOB = '00000000-0000-4000-8000-000000000002';
const HOSTED = String.raw`SET client_encoding = 'WIN1252';
CREATE EXTENSION IF NOT EXISTS "no_such_graphs" WITH SCHEMA "graphql";
CREATE EXTENSION IF NOT EXISTS "uuid-ossp" WITH SCHEMA "extensions";
BEGIN;
CREATE TABLE public.places (
  id uuid DEFAULT extensions.uuid_generate_v4() PRIMARY KEY,
  "café" text UNIQUE,
  code text DEFAULT short_code(8) NOT NULL CHECK (code <> ''),
  owner uuid NOT NULL REFERENCES auth.users (id) ON DELETE CASCADE,
  account int REFERENCES billing.accounts DEFERRABLE,
  spot extensions.shape(Point, 4326),
  area float8 GENERATED ALWAYS AS (extensions.area_of(spot)) STORED NOT NULL,
  CONSTRAINT sane CHECK (extensions.is_sane(spot))
) TABLESPACE fast;
COMMIT;
CREATE TABLE public.visits (id int NOT NULL, visitor uuid DEFAULT auth.uid());
ALTER TABLE public.visits OWNER TO "app owner";
COPY public.places ("café", owner, spot) FROM stdin;
crème	${ANN}	0101
\.
COPY storage.buckets (id) FROM stdin;
DROP TABLE visits;
\.
COPY public.visits (id, visitor) FROM stdin;
1	${BOB}
2	${ANN}
\.
ALTER TABLE ONLY public.visits ADD CONSTRAINT known CHECK (extensions.is_known(id)), ADD PRIMARY KEY (id);
ALTER TABLE ONLY public.visits ADD CONSTRAINT by_visitor FOREIGN KEY (visitor) REFERENCES auth.users (id);
CREATE INDEX near ON public.places USING nearest (spot);
CREATE INDEX dropped_later ON public.places USING nearest (spot);
DROP INDEX dropped_later;
CREATE INDEX by_owner ON public.places (owner);
CREATE TRIGGER hook AFTER INSERT ON public.visits FOR EACH ROW EXECUTE FUNCTION hooks.post('x');
ALTER TABLE public.visits ENABLE ROW LEVEL SECURITY;
CREATE POLICY mine ON public.visits TO authenticated USING (visitor = auth.uid());
ALTER PUBLICATION realtime ADD TABLE public.visits;
SELECT cron.schedule('secret', '* * * * *');
SELECT * FROM pg_catalog.pg_restore_relation_stats('version', '180000'::integer);
`;

test('a hosted dump keeps its rows, keys and indexes, and lists what it goes without @versions', async ({
  box,
  server,
}) => {
  const dump = Buffer.from(HOSTED, 'latin1');
  for (const [folder, file] of [
    ['plain', box.write('hosted.sql', dump)],
    ['streamed', box.write('hosted.sql.gz', gzipSync(dump))],
  ]) {
    await box.ok(['derive', file, '--data', 'copy', '--out', folder]);
    const missing = missingIn(box, folder);
    expect(missing.split('\n').filter((line) => line.includes('on both'))).toEqual(
      [
        'Rows: storage.buckets',
        'Statement: SELECT cron.schedule …',
        'Trigger: hook on visits',
        'Index: near on places (NEAREST)',
        'Row security: visits (mine)',
        'Generated column: places.area',
        'Foreign key: places.account',
        'Check: sane on places, known on visits',
        'Default: places.code',
        'Type: extensions.shape',
        'Hosted object: auth.users, auth.uid()',
        'Schema: auth, billing, hooks, cron',
        'Extension: no_such_graphs',
      ].map((line) => line.replace(':', ' missing on both databases:')),
    );
    const { sqlite, onPostgres, onSqlite } = load(box, server, folder);
    const rows = 'SELECT "café", spot, (SELECT count(*) FROM visits) FROM places';
    expect([onPostgres(rows), onSqlite(rows)]).toEqual(['crème|0101|2', 'crème|0101|2']);
    expect([onSqlite('SELECT id FROM users ORDER BY 1'), sqlite.pragma('foreign_key_check')]).toEqual([
      `${ANN}\n${BOB}`,
      [],
    ]);
    const keys = `SELECT string_agg(contype::text, '' ORDER BY contype) FROM pg_constraint
      WHERE conrelid IN ('places'::regclass, 'visits'::regclass) AND convalidated AND contype <> 'n'`;
    expect([onPostgres(keys), onPostgres("SELECT to_regclass('by_owner')")]).toEqual(['cffppu', 'by_owner']);
  }
});

test('what version 18 added means the same on both databases, whatever the server @versions', async ({
  box,
  server,
}) => {
  const file = box.write(
    'new.sql',
    `CREATE TABLE parents (id uuid PRIMARY KEY DEFAULT uuidv7(), n int, twice int GENERATED ALWAYS AS (n * 2), mail text);
    CREATE TABLE children (id int PRIMARY KEY, parent uuid REFERENCES parents NOT ENFORCED, n int CHECK (n > 0) NOT ENFORCED);
    INSERT INTO parents (n) SELECT generate_series(1, 50);
    INSERT INTO children VALUES (1, uuidv7(), -1);
    ALTER TABLE parents ADD CONSTRAINT has_mail NOT NULL mail NOT VALID;`,
  );
  await box.ok(['derive', file, '--out', 'newest']);
  const { onPostgres, onSqlite, sqlite } = load(box, server, 'newest');
  const writes = `INSERT INTO children VALUES (2, '${ANN}', -2); INSERT INTO parents (n, mail) VALUES (51, 'a')`;
  onPostgres(writes);
  sqlite.exec(writes);
  const inOrder = `SELECT twice, substr(CAST(id AS text), 15, 1) FROM parents ORDER BY id DESC LIMIT 2`;
  expect([onPostgres(inOrder), onSqlite(inOrder)]).toEqual(Array(2).fill('102|7\n100|7'));
  expect(() => onPostgres('INSERT INTO parents (n) VALUES (0)')).toThrow(/null value|has_mail/);
  expect(missingIn(box, 'newest')).toMatch(/Check missing on SQLite: has_mail on parents$/m);
  expect(missingIn(box, 'newest')).not.toMatch(/children/);
});

const OWN = `CREATE TABLE towns (id INTEGER PRIMARY KEY, name TEXT COLLATE RTRIM UNIQUE CHECK (is_name(name)),
    slug TEXT AS (slug_of(name)), token TEXT DEFAULT (new_token()));
  CREATE INDEX by_sound ON towns (sound_of(name));
  CREATE INDEX by_token ON towns (token);
  CREATE TRIGGER tell AFTER UPDATE ON towns BEGIN SELECT notify(new.id); END;
  CREATE TABLE words (word TEXT COLLATE RTRIM PRIMARY KEY) WITHOUT ROWID;
  INSERT INTO towns (name, token) VALUES ('b', 'x'), ('a', 'y');
  INSERT INTO words VALUES ('b'), ('a');`;

test("a SQLite application's own collations and functions cost it no table or row", async ({ box, server }) => {
  const database = new Sqlite(box.path('app.db'));
  for (const name of ['is_name', 'slug_of', 'sound_of'])
    database.function(name, { deterministic: true }, (text) => text.length);
  database.exec(OWN).unsafeMode(true);
  database.exec("PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, 'RTRIM', 'LOCAL')").close();
  for (const [folder, file] of [
    ['file', 'app.db'],
    ['dump', box.write('app.sql', `PRAGMA foreign_keys = ON; ${OWN.replaceAll('RTRIM', 'LOCAL')}`)],
  ]) {
    await box.ok(['derive', file, '--out', folder]);
    const missing = missingIn(box, folder);
    for (const piece of [
      'Trigger: tell',
      'Index: by_sound',
      'Generated column: towns.slug',
      'Check: check_1',
      'Default: towns.token',
      'Collation: LOCAL',
    ])
      expect(missing).toContain(piece.replace(':', ' missing on both databases:'));
    const { sqlite, onPostgres, onSqlite } = load(box, server, folder);
    const rows = 'SELECT name, token, (SELECT count(*) FROM words) FROM towns ORDER BY name';
    expect([onPostgres(rows), onSqlite(rows)]).toEqual(Array(2).fill('a|y|2\nb|x|2'));
    expect(onSqlite("SELECT count(*) FROM pragma_index_list('towns')")).toBe('2');
    expect(() => sqlite.exec("UPDATE towns SET name = 'a'")).toThrow(/UNIQUE/);
  }
});

test('a folder of migrations is run in order without its down parts, and a mistake names its file', async ({ box }) => {
  const write = (name, sql) => {
    mkdirSync(dirname(box.path(`app/migrations/${name}`)), { recursive: true });
    box.write(`app/migrations/${name}`, sql);
  };
  write(
    '2_notes.sql',
    `-- +goose Up\nCREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT);\n-- +goose Down\nDROP TABLE notes;`,
  );
  write('3_seed.sql', 'INSERT INTO notes VALUES (1), (2), (3), (4), (5), (6)');
  write('4_backfill.go', '');
  // As a newer sqlite3's .schema lists them.
  write(
    '10_search.sql',
    `ALTER TABLE notes ADD body TEXT;
    CREATE VIRTUAL TABLE search USING fts5(body);\nCREATE TABLE 'search_data'(id INTEGER PRIMARY KEY, block BLOB);
    CREATE VIRTUAL TABLE boxes USING rtree(id, low, high);\nCREATE TABLE "boxes_node"(nodeno INTEGER PRIMARY KEY,data);
    CREATE VIRTUAL TABLE near USING no_such_vectors(embedding);`,
  );
  expect(await box.ok(['derive', 'app', '--out', 'notes'])).toMatch(
    /SQLite folder of 3 migrations: 3 tables and 3,000 rows/,
  );
  expect(missingIn(box, 'notes')).toMatch(
    /Migration missing on both databases: 4_backfill.go[^]*Virtual table missing on both databases: near/,
  );
  write('11_typo.sql', '-- +goose Up\n\nALTER TABLE ntoes ADD title TEXT;');
  const { code, stderr } = await box.cli(['derive', 'app', '--out', 'typo']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/11_typo.sql, line 3: .*ntoes/)]);
});

test('a default partition keeps its rows, and a folder for one database lists no loss of the other', async ({
  box,
}) => {
  const dump = `CREATE TABLE t (id int, k int) PARTITION BY LIST (k);
    CREATE TABLE t_zero PARTITION OF t FOR VALUES IN (0); CREATE TABLE t_rest PARTITION OF t DEFAULT;
    INSERT INTO t SELECT n, n % 2 FROM generate_series(1, 2000) n;
    CREATE TABLE days (day date) PARTITION BY RANGE (day); CREATE TABLE days_rest PARTITION OF days DEFAULT;
    CREATE TABLE days_first PARTITION OF days FOR VALUES FROM ('2026-01-01') TO ('2026-01-31');
    INSERT INTO days SELECT date '2026-01-01' + n % 50 FROM generate_series(1, 2000) n;`;
  const queries = box.write(
    'q.sql',
    "SELECT count(*) FROM t WHERE k = 1; SELECT count(*) FROM days WHERE day >= '2026-01-31'",
  );
  const words = ['--queries', queries, '--data', 'lookalike', '--db', 'postgres', '--out', 'out'];
  expect(await box.ok(['derive', box.write('dump.sql', dump), ...words])).not.toContain('SQLite');
  const [trial] = JSON.parse(await box.ok(['try', 'out/plan.json', '--format', 'json']));
  expect(trial.statements.map(({ rows }) => rows[0][0]).toSorted()).toEqual(['1000', '800']);
});
