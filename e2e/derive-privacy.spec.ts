import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import Sqlite from 'better-sqlite3';
import { test } from './support/postgres.ts';
import { counted, ROOT } from './support/sandbox.ts';

test.use({ isWarm: true });

const fixture = (dialect) => join(ROOT, `e2e/fixtures/derive/canaries.${dialect}.sql`);
const CANARY = /.{0,60}(kanary|7351).{0,30}/gi;
/** A measured share and a file's hash have any digits. */
const BY_CHANCE = /\b0\.\d{9,}|\b[\da-f]{64}\b/g;

/** Each ¤ becomes a canary of its own. The first five must find the rows that they find in the source. */
const IN_BOTH = [
  "SELECT id FROM users WHERE state = 'closed'",
  "SELECT name FROM users WHERE state = 'kanaryrare'",
  "SELECT email FROM users WHERE org = 'kanaryorg'",
  'SELECT label FROM shown',
  "SELECT tier FROM users WHERE email = 'kanary5@mail.invalid' AND tier = 'free'",
  "SELECT id FROM users WHERE api_token = 'kanarytoken1' AND shared = 'kanarydefault' /* ¤ */ AND phone = 4157351000",
  "SELECT prefs ->> 'theme', prefs -> '¤@mail.invalid', '¤', 17351.5, coalesce(name, '¤') FROM users WHERE id = 7351",
  `SELECT CASE name WHEN '¤' THEN '¤' ELSE '¤' END, replace(name, '¤', '¤'), substr(name, 17351) FROM users
    WHERE name LIKE '%¤%' OR name BETWEEN '¤' AND '¤' OR lower(email) IN ('¤', lower('¤')) OR name <> '¤' || '¤'
      OR prefs ->> '¤' = '¤' OR phone > 4157351001 OR EXISTS (SELECT '¤' FROM audit WHERE note = '¤') -- ¤
    GROUP BY name HAVING count(*) < 17351 ORDER BY name = '¤', name`,
  "WITH given (a) AS (VALUES ('¤')) SELECT a FROM given UNION SELECT '¤'",
  "UPDATE users SET name = name || '¤', shared = '¤', phone = phone + 17351 WHERE id = 3 RETURNING '¤'",
  "INSERT INTO users (email, state, name) VALUES ('¤@mail.invalid', '¤', '¤') ON CONFLICT (email) DO UPDATE SET name = '¤'",
  'SELECT id FROM users WHERE email = "¤@mail.invalid" OR name IN ("¤", "¤ ¤") OR name = ¤',
  "SELECT id FROM nowhere WHERE a = '¤' AND b = ¤",
  'SELECT id FROM users WHERE name = 1 ¤ ¤',
  'SELECT id FROM users WHERE name = 0x7351 ¤',
];
const IN_POSTGRES = [
  "SELECT body FROM events WHERE tenant = 'kanaryacme'",
  "INSERT INTO events VALUES (17351, 'kanaryb', '¤')",
  `SELECT crypt('¤', gen_salt('bf', 4)), digest('¤', 'sha256'), format('¤ %s', name), to_char(born, '"¤" YYYY'),
    split_part(email, '¤', 2), string_agg(name, '¤') OVER (), jsonb_build_object('¤', '¤'), prefs #>> '{theme,¤}', prefs - '¤',
    prefs @? '$.a ? (@ == "¤")', to_tsvector('english', '¤'), E'¤\\'¤', $a$¤$a$, U&'¤', date_trunc('day', born)
    FROM users WHERE name ~* '¤' OR prefs ? '¤' OR prefs ?| ARRAY['¤'] OR born = DATE '7351-03-04'`,
  `SELECT id FROM users WHERE prefs @> '{"¤": {"¤": ["¤", 17351]}}' OR '¤' = ANY(tags) OR tags && ARRAY['¤'] OR name = ANY('{¤,¤}')`,
  `UPDATE users SET prefs = jsonb_set(prefs, '{¤}', '"¤"') || '{"¤": 1}', tags = array_append(tags, '¤') WHERE id = 3`,
  'SELECT 1 /* /* ¤ */ ¤ */',
  'SET application_name = ¤',
  'LISTEN ¤',
  "CREATE ROLE ¤ PASSWORD '¤'",
  "DO $$ BEGIN PERFORM '¤'; END $$",
  "CALL unused('¤')",
];

function planted(statements) {
  let count = 0;
  return statements.map((sql) => sql.replaceAll('¤', () => `kanary${count++}x`));
}

async function derivedWithoutCanaries(box, words) {
  const { code, stdout, stderr } = await box.cli(['derive', ...words, '--data', 'lookalike', '--out', 'out']);
  expect(code, stderr).toBe(0);
  const names = readdirSync(box.path('out'), { recursive: true }).filter((name) => /\.\w+$/.test(name));
  const texts = [stdout, stderr, ...names, ...names.map((name) => box.read(join('out', name)))];
  expect(texts.flatMap((text) => text.replace(BY_CHANCE, '').match(CANARY) ?? [])).toEqual([]);
  expect(names.some((name) => name.startsWith('unproven'))).toBe(true);

  const sqlite = new Sqlite(':memory:');
  for (const part of ['schema', 'data', 'indexes']) sqlite.exec(box.read(`out/${part}.sqlite.sql`));
  const scripts = names.filter((name) => /^scripts.*sqlite/.test(name)).map((name) => box.read(join('out', name)));
  const rowsOf = (start) =>
    sqlite.prepare(scripts.find((sql) => start.test(sql.replace(/"|^\\.*\n/gm, ''))).match(/^SELECT.*/m)[0]).all()
      .length;
  expect([/^SELECT id FROM users WHERE state/, /^SELECT name FROM/, /^SELECT email FROM/].map(rowsOf)).toEqual([
    60, 3, 50,
  ]);
  expect(rowsOf(/FROM shown/)).toBeGreaterThan(0);
  const report = box.read('out/report.md');
  expect(report).toMatch(
    /Named by an enum or a check: "free", "paid"\n.*A category.*: "closed"\n.*JSON key.*: "theme"\n/,
  );
  return { report, sqlite, rowsOf };
}

test("no value of PostgreSQL's rows, schema or log reaches a lookalike folder", async ({ box, server }) => {
  server.tool('psql', '-v', 'ON_ERROR_STOP=1', '-f', fixture('postgres'));
  const line = (text) => `2024-05-01 12:00:00.000 UTC [7] ${text.replaceAll('\n', '\n\t')}\n`;
  const log = [
    ...planted([...IN_BOTH, ...IN_POSTGRES]).map((sql) => line(`LOG:  statement: ${sql}`).repeat(6)),
    line('LOG:  execute s: SELECT prefs ->> $1, md5($2) FROM users WHERE name = $3'),
    line("DETAIL:  parameters: $1 = 'kanarybound', $2 = 'kanarybound', $3 = 'kanarybound'"),
    line("LOG:  statement: SELECT id FROM users WHERE id = 'kanaryfailed'"),
    line('ERROR:  invalid input syntax for type integer: "kanaryfailed"'),
    line("STATEMENT:  SELECT id FROM users WHERE id = 'kanaryfailed'"),
  ];
  const { report, rowsOf } = await derivedWithoutCanaries(box, [server.url, '--log', box.write('a.log', log.join(''))]);
  expect(rowsOf(/^SELECT body FROM/)).toBe(70);
  expect(report).toMatch(/bodies remain.*: function hook, function noted, function squeezed\./);
  expect(report).toMatch(/never reaches them: .*function uncalled.*view unread.*trigger unfired on calls/);
  expect(report).not.toMatch(/(Table|Rows|Trigger|View|Default|Index|Function) missing on (both|PostgreSQL)/);

  server.tool('createdb', 'loaded');
  const files = ['schema', 'data', 'indexes'].flatMap((part) => ['-f', `out/${part}.postgres.sql`]);
  server.tool('psql', '-d', 'loaded', '-v', 'ON_ERROR_STOP=1', ...files);
  const filled = ['events', 'calls', 'books'].map((name) => `(SELECT count(DISTINCT tableoid) FROM ${name})`);
  expect(server.tool('psql', '-d', 'loaded', '-Atc', `SELECT ${filled.join()}`).trim()).toBe('2|2|2');
});

test("no value of SQLite's rows, schema or queries reaches a lookalike folder", async ({ box }) => {
  new Sqlite(box.path('app.db')).exec(readFileSync(fixture('sqlite'), 'utf8')).close();
  const queries = planted([
    ...IN_BOTH,
    "SELECT json_extract(prefs, '$.¤.theme'), strftime('¤ %Y', 'now', '¤'), x'ab7351cd' FROM users WHERE name GLOB '¤*'",
    'PRAGMA key = ¤',
  ]);
  const { report } = await derivedWithoutCanaries(box, [
    'app.db',
    '--queries',
    box.write('q.sql', queries.join(';\n')),
  ]);
  expect(report).toMatch(/never reaches them: view unread, view lenient, trigger unfired on calls\./);
  const points = await box.points(['out/plan.json', '--clients', '1', ...counted(100)]);
  expect(points.map(({ errors }) => errors)).toEqual([0, 0]);
});
