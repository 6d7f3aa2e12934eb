// The `shop` fixture ends every test by comparing a dump of the whole server with the one from before.
import { renameSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect } from './support/app.ts';
import { counted } from './support/sandbox.ts';
import { test } from './support/shop.ts';

test.use({ isWarm: true });

const APP = String.raw`CREATE TYPE mood AS ENUM ('ok', 'fine');
  CREATE TABLE people (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, mail citext, feeling mood, note text, photo bytea, boss int REFERENCES people);
  INSERT INTO people (mail, feeling, note, photo) SELECT 'A@' || n, 'fine', E'public.x; it''s\n\\.\n\té😀 :n', '\x00ff' FROM generate_series(1, 3000) n;
  UPDATE people SET boss = 3000, note = NULL WHERE id = 1;
  CREATE FUNCTION bill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO billing.invoices VALUES (NEW.id); RETURN NEW; END $$;
  CREATE TRIGGER billed AFTER INSERT ON people FOR EACH ROW EXECUTE FUNCTION bill();
  CREATE VIEW moods AS SELECT feeling, count(*) FROM people GROUP BY 1;
  CREATE ROLE clerk; GRANT SELECT ON people TO clerk; CREATE POLICY own ON people TO clerk USING (id > 0);
  ALTER DATABASE shop SET random_page_cost = 1.25`;
const DIGEST = `SELECT concat_ws(' ', md5(string_agg(p::text, '' ORDER BY id)), count(*) FILTER (WHERE mail = 'a@7'), (SELECT sum(n) FROM billing.invoices)) FROM people p`;
const FORMS = {
  plain: [],
  clean: ['--clean'],
  create: ['--clean', '--create'],
  inserts: ['--column-inserts'],
  gzip: ['--clean', '--create', '-Z1'],
  'gzip-inserts': ['--inserts', '-Z1'],
  custom: ['-Fc'],
  tar: ['-Ft'],
};
const workloadsOf = (files, sql) =>
  files.map((file) => ({ name: file, setup: { file }, scripts: [{ name: 'read', sql }] }));
const firstValues = (trials) => JSON.parse(trials).map(({ statements }) => statements.at(-1).rows[0][0]);

for (const [where, forms, tags] of [
  ['local', ['plain', 'gzip', 'custom'], ''],
  ['local', Object.keys(FORMS), ' @slow @versions'],
  ['asSuperuser', ['create', 'gzip', 'gzip-inserts'], ' @slow @versions'],
  ['asOwner', ['create', 'gzip', 'gzip-inserts'], ' @slow @versions'],
]) {
  test(`pg_dump's ${forms.join(', ')} load whole, ${where}${tags}`, async ({ box, server, shop }) => {
    shop.arrange(APP);
    for (const form of forms) server.tool('pg_dump', '-d', 'shop', ...FORMS[form], '-f', form);
    const sql = `${DIGEST.replace(') FROM people p', ", current_setting('random_page_cost')) FROM people p")}`;
    box.write('plan.json', JSON.stringify({ workloads: workloadsOf(forms, sql) }));
    const trials = await box.ok(['try', 'plan.json', '--db', shop[where] ?? 'postgres', '--format', 'json']);
    const hasSetting = (form) => where !== 'local' || FORMS[form].includes('--create');
    expect(firstValues(trials)).toEqual(forms.map((form) => `${shop.sql(DIGEST)} ${hasSetting(form) ? 1.25 : 4}`));
  });
}

test('a streamed set-up is held to the rules of your server, and a bad row is named by its line', async ({
  box,
  shop,
}) => {
  const rows = 'CREATE TABLE t (n int);\nCOPY t FROM stdin;\n1\n2\n\\.\n';
  const script = box.write('one.sql', 'SELECT 1');
  for (const [role, text, complaint] of [
    ['asSuperuser', `${rows}ALTER ROLE app NOLOGIN;`, /dump.gz, line 6: Changing the role app/],
    [
      'asOwner',
      `${rows}DO $$ BEGIN EXECUTE 'DELETE FROM pub' || 'lic.orders'; END $$;`,
      /dump.gz, line 6: the server cannot confirm.*builds SQL/,
    ],
    [
      'asOwner',
      "SELECT 'a'::citext;\nCOPY orders (note) FROM stdin;\nx\n\\.\n",
      /dump.gz, line 2: this would change or lock your own orders/,
    ],
    ['asSuperuser', rows.replace('2', 'two'), /dump.gz, line 4: PostgreSQL says: invalid input syntax/],
    [
      'asOwner',
      `${rows}INSERT INTO t VALUES (3);\nINSERT INTO t VALUES ('x');\nINSERT INTO t VALUES (5);`,
      /dump.gz, line 7: PostgreSQL says/,
    ],
  ]) {
    const ended = await box.cli([
      'try',
      '--setup',
      box.write('dump.gz', gzipSync(text)),
      '--script',
      script,
      '--db',
      shop[role],
    ]);
    expect(ended).toMatchObject({ code: 2, stderr: expect.stringMatching(complaint) });
  }
});

const FOR_BOTH = String.raw`\c shop
\echo loading
\if :{?last}
\else
\set last 9
\endif
\set owner ann
CREATE TABLE t (id integer PRIMARY KEY, boss integer REFERENCES t, note text, is_on boolean, photo bytea);
COPY t (id, boss, note, is_on, photo) FROM stdin;
1	2	a\tb\\é	t	\\x00ff
2	\N	\N	f	\N
\.
INSERT INTO t VALUES (3, 1, 'it''s', false, NULL);
INSERT INTO t (id, note) VALUES (:last, :owner);
`;

test('COPY and variables mean the same on both databases, in the text or streamed', async ({ box }) => {
  const files = [box.write('rows.sql', FOR_BOTH), box.write('rows.gz', gzipSync(FOR_BOTH))];
  const sql = `SELECT (SELECT replace(note, '\t', '→') || length(photo) FROM t WHERE is_on) || count(note) || max(id) || (SELECT note FROM t WHERE id > 3) FROM t`;
  box.write('plan.json', JSON.stringify({ workloads: workloadsOf(files, sql), databases: ['sqlite', 'postgres'] }));
  const values = async (...words) => firstValues(await box.ok(['try', 'plan.json', '--format', 'json', ...words]));
  expect(await values()).toEqual(Array(4).fill('a→b\\é239ann'));
  expect(await values('--db', 'sqlite', '-D', 'last=7')).toEqual(Array(2).fill('a→b\\é237ann'));
});

test("a run keeps a dump's name and hash, and runs again only on that file", async ({ box }) => {
  const dump = (note) =>
    gzipSync(
      `PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\nCREATE TABLE t (note);\nINSERT INTO t VALUES(replace('${note}','\\n',char(10)));\nCOMMIT;\n`,
    );
  const words = ['--script', box.write('read.sql', 'SELECT note FROM t \\gset'), '--clients', '1', ...counted(2)];
  const run = await box.run(['--setup', box.write('dump.gz', dump('private')), ...words]);
  expect(run.samples).toMatchObject([{ ops: 2, errors: {} }]);
  expect(run.workloads[0].setup).toMatch(/^\\load ".*dump.gz" \d+ sha256:[\da-f]{64}$/);
  box.write('run.json', JSON.stringify(run));
  const again = async (...more) => (await box.cli(['run', 'run.json', ...more])).stderr;
  expect(await again()).toMatch(/would use .*the file .*dump.gz/);
  renameSync(box.path('dump.gz'), box.path('moved.gz'));
  expect(await again('--trust')).toMatch(/dump.gz: it does not exist. If it has moved/);
  box.write('dump.gz', dump('changed'));
  expect(await again('--trust')).toMatch(/has changed since/);
  box.write('dump.gz', dump('private').subarray(0, 60));
  expect((await box.cli(['run', '--setup', 'dump.gz', ...words])).stderr).toMatch(
    /Cannot read .*dump.gz: unexpected end/,
  );
});
