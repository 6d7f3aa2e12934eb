import { expect, test } from 'vitest';
import { builtInWorkloads } from '../../engine/documents/catalog.ts';
import { DIALECTS } from '../databases/index.ts';
import { sqlFor } from '../script/sources.ts';
import { blankMessage, blankPlanLine } from './messages.ts';
import { holdsRows, outlineOf } from './sql.ts';

test.each([
  "CREATE TABLE t (id int, state varchar(20) DEFAULT 'new' CHECK (state IN ('new', 'paid')));",
  "INSERT INTO t SELECT g, 'user' || g FROM generate_series(1, 1000) g;",
  "WITH RECURSIVE s(g) AS (VALUES (1) UNION ALL SELECT g + 1 FROM s WHERE g < 500) INSERT INTO t SELECT g, 'x' FROM s;",
  "\\repeat 100\nINSERT INTO t VALUES (:row, 'x');\n\\endrepeat",
  "INSERT INTO orders SELECT id, 'new' FROM users;",
  'INSERT INTO counter VALUES (1, 0); UPDATE t SET n = id % 10; ANALYZE;',
  "SELECT pg_catalog.set_config('search_path', '', false);",
  'DO $$ BEGIN FOR i IN 1..100 LOOP INSERT INTO t VALUES (i); END LOOP; END $$;',
])('no rows: %s', (sql) => expect(holdsRows(sql, 'postgres')).toBe(false));

test('no built-in set-up has rows', () => {
  const withRows = Object.values(builtInWorkloads()).filter(({ setup }) =>
    DIALECTS.some((dialect) => holdsRows(sqlFor(setup, dialect), dialect)),
  );
  expect(withRows.map(({ name }) => name)).toEqual([]);
});

test.each([
  ['SELECT id FROM t WHERE id = :id LIMIT 20', undefined],
  ['\\set id random(1, 500)\nSELECT 1 FROM t2 WHERE id = :id;', undefined],
  ["SELECT * FROM t WHERE a = 'x' AND b > 42; -- of Ann", "SELECT * FROM t WHERE a = '…' AND b > …;"],
  ['UPDATE t SET "n" = "n" + 1, a = "hush"', `UPDATE t SET "n" = "n" + 1, a = '…'`],
  ["\\set who choice('ann', 'bo')", "\\set who choice('…', '…')"],
])('the outline of %s', (sql, outline) =>
  expect(outlineOf(sql, { dialect: 'postgres', isSetup: false, keepsRanges: true })).toBe(outline),
);

test.each([
  ['UNIQUE constraint failed: users.email', 'UNIQUE constraint failed: users.email'],
  ['invalid input syntax for type integer: "ann"', 'invalid input syntax for type integer …'],
  [
    'duplicate key value violates unique constraint "k" Key (email)=(ann) already exists.',
    'duplicate key value violates unique constraint "k" …',
  ],
  ['ann has no credit', 'The message may hold data, so only --with-data shows it'],
])('the message %s', (message, shown) => expect([message, shown].map(blankMessage)).toEqual([shown, shown]));

test.each([
  ['Seq Scan on t2  (cost=0.00..35.50 rows=10 width=4)', 'Seq Scan on t2  (cost=0.00..35.50 rows=10 width=4)'],
  ["  Filter: ((pin = 4711) AND (a = $1) AND (b = 'cut of", "  Filter: ((pin = …) AND (a = $1) AND (b = '…'"],
])('the plan %s', (line, shown) => expect(blankPlanLine(line)).toBe(shown));

test.each([
  ['SELECT coalesce("t"."a", "hush") FROM "t"', `SELECT coalesce("t"."a", '…') FROM "t"`],
  [`INSERT INTO "t" ("a", "b") SELECT "a", "hush"`, `INSERT INTO "t" ("a", "b") SELECT "a", '…'`],
  [`SELECT 1 FROM t WHERE "hush" = a OR a || "hush"`, `SELECT 1 FROM t WHERE '…' = a OR a || '…'`],
  [
    `CREATE TABLE "t" ("a" DEFAULT "hush", CHECK ("a" > "hush"))`,
    `CREATE TABLE "t" ("a" DEFAULT '…', CHECK ("a" > '…'))`,
  ],
])('text in double quotes leaves the outline of %s', (sql, outline) => {
  expect(outlineOf(sql, { dialect: 'sqlite', isSetup: false, keepsRanges: true })).toBe(outline);
});
