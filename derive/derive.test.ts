import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { matching } from './data/pattern.ts';
import { shuffle } from './data/shuffle.ts';
import { NULL_RANK, spread } from './data/spread.ts';
import { SchemaBuilder, Parts, phrase, unwritable } from './schema/definition.ts';
import { dialectOfSql } from './sources/dialect.ts';
import { indexKeys, tableItems, textAfter } from './sources/sqlite-text.ts';
import { sqliteLiteral, toSqlite } from './values.ts';

const SEEDED = { seed: 17, numRuns: 60 };
const upTo = (count) => Array.from({ length: count }, (_, at) => at);

test('a shuffle gives every index once', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 3000 }), fc.nat(), (size, seed) => {
      expect(
        upTo(size)
          .map(shuffle(size, seed))
          .sort((a, b) => a - b),
      ).toEqual(upTo(size));
    }),
    SEEDED,
  );
});

test('a spread keeps the NULLs, the distinct values and the share of each common one', () => {
  const counts = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1, maxLength: 30 });
  fc.assert(
    fc.property(counts, fc.nat(50), fc.integer({ min: 1, max: 300 }), (common, rare, nulls) => {
      const filled = common.reduce((a, b) => a + b) + 2 * rare;
      const rows = filled + nulls;
      const shares = common.map((count) => count / filled);
      const rankOf = spread({ rows, nullShare: nulls / rows, distinct: common.length + rare, shares, seed: 1 });
      const dealt = Map.groupBy(upTo(rows), rankOf);
      expect(dealt.get(NULL_RANK).length).toBe(nulls);
      expect(upTo(dealt.size - 1).map((rank) => dealt.get(rank).length)).toEqual([...common, ...Array(rare).fill(2)]);
    }),
    SEEDED,
  );
});

test.each([
  '^\\d{5}(-\\d{4})?$',
  '^[A-Za-z0-9._%-]+@[a-z.-]+[.][A-Za-z]{2,}$',
  '^(?:https?|ftp)://[^\\s/]+(/.*)?$',
  '^#[0-9a-f]{6}$',
  '^(?!-)v\\d+\\.\\d+|none$',
])('made-up text matches %s', (pattern) => {
  const values = upTo(50).map(matching(pattern, 1));
  expect(values.filter((value) => !new RegExp(pattern).test(value))).toEqual([]);
  expect(new Set(values).size).toBeGreaterThan(15);
});

test.each([
  [
    'postgres',
    "-- PRAGMA in a comment\nSET statement_timeout = 0;\nCREATE TABLE t (note text DEFAULT 'autoincrement');",
  ],
  ['postgres', 'CREATE TABLE t (id serial PRIMARY KEY, at timestamptz)'],
  ['postgres', 'CREATE TABLE t (id bigint PRIMARY KEY)'],
  ['sqlite', 'PRAGMA foreign_keys=OFF;\nCREATE TABLE t (a);\nINSERT INTO t VALUES (now());'],
  ['sqlite', 'CREATE TABLE [Album] ([Id] INTEGER NOT NULL)'],
  ['sqlite', 'CREATE TABLE t (id integer PRIMARY KEY, serial text)'],
  ['sqlite', 'CREATE TABLE t (a text, "at" datetime)'],
])('%s is told from %j', (dialect, sql) => expect(dialectOfSql(sql)).toBe(dialect));

test("SQLite's text gives up its checks, collations and expressions", () => {
  const items = tableItems(`CREATE TABLE "t(" (
    a TEXT COLLATE nocase CHECK (a IN ('x,', ')')), -- CHECK (no),
    "check" INT AS (length(a) + 1) REFERENCES u DEFERRABLE INITIALLY DEFERRED,
    CONSTRAINT c CHECK ((a) <> ''))`);
  expect(items).toEqual([
    { checks: ["a IN ('x,', ')')"], collation: 'NOCASE', deferrals: [] },
    { checks: [], generated: 'length(a) + 1', deferrals: [true] },
    { checks: ["(a) <> ''"], deferrals: [] },
  ]);
  const index = "CREATE INDEX i ON t (substr(a, 1, 2) COLLATE NOCASE DESC, b) WHERE a <> 'where'";
  expect([indexKeys(index), textAfter(index, 'where')]).toEqual([['substr(a, 1, 2)', 'b'], "a <> 'where'"]);
});

test.each([
  ['integer', '-9223372036854775808', '-9223372036854775808'],
  ['decimal', '92233720368547758080', '92233720368547760000.0'],
  ['float', '-Infinity', '-9e999'],
  ['float', 'NaN', "'NaN'"],
  ['boolean', 'f', '0'],
  ['bytes', '\\x00ff', "X'00ff'"],
  ['timestamptz', '2024-05-01 12:00:00.5+00', "'2024-05-01 12:00:00.5'"],
  ['array', '{{"a\\"b",NULL},{c,"it\'s"}}', `'[["a\\"b",null],["c","it''s"]]'`],
])('the %s %s is %s on SQLite', (kind, text, literal) => {
  expect(sqliteLiteral(toSqlite({ kind, element: { kind: 'text' } }, text))).toBe(literal);
});

test('a schema is made in an order that works, and loses only what is refused', async () => {
  const made = new Set();
  const builder = new SchemaBuilder('sqlite', async (sql, isProbe) => {
    const [name, ...needs] = sql.match(/\w+/g);
    const missing = needs.find((need) => !made.has(need));
    if (missing) throw Object.assign(new Error(`no ${missing}`), { code: 'SQLITE_ERROR' });
    if (!isProbe) made.add(name);
  });
  const parts = new Parts();
  const part = (name, sql) => parts.add({ kind: 'Default', name }, sql);
  const sql = phrase('b', part('good', 'c'), part('bad', 'ghost'), part('foreign', unwritable('no rewrite')));
  const definitions = [{ sql: 'a b' }, { sql, parts: parts.pieces }, { sql: 'c' }, { sql: 'd ghost' }];
  await builder.make(definitions.map((each, at) => ({ kind: 'Table', name: 'abcd'[at], ...each })));
  expect(builder.made.map((each) => builder.sqlOf(each))).toEqual(['c', 'b c', 'a b']);
  expect(builder.losses.map(({ name, reason }) => `${name}: ${reason}`)).toEqual([
    'bad: no ghost',
    'foreign: no rewrite',
    'd: no ghost',
  ]);
});
