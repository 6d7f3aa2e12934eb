import Sqlite from 'better-sqlite3';
import * as fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { outerWords, tokenize, withoutQuoted } from '../../core/script/tokens.ts';
import { edited, spanOf, substituted, withConflictClause, withReturning } from './edits.ts';
import { as, column, conjunctsOf, number } from './nodes.ts';
import { loadParsers, parse, parseExpression } from './parse.ts';
import { print } from './print.ts';
import { templateFor } from './template.ts';
import { findAll, rewrite } from './walk.ts';

beforeAll(loadParsers);
const plainly = (node, dialect = 'sqlite') => print(node, dialect).replaceAll('"', '');

test.each([
  [
    'SELECT `a`, [b], x.key FROM t x WHERE a == 0x10 LIMIT 1, 2',
    'SELECT a, b, x.key FROM t AS x WHERE a = 16 LIMIT 2 OFFSET 1',
  ],
  [
    "SELECT 1 FROM t INDEXED BY i WHERE t MATCH 'a' AND b NOT GLOB 'c*'",
    "SELECT 1 FROM t WHERE t MATCH 'a' AND (NOT (b GLOB 'c*'))",
  ],
  ['SELECT a IS $1, a NOTNULL, ifnull(a, 0)', 'SELECT a IS NOT DISTINCT FROM $1, a IS NOT NULL, coalesce(a, 0)'],
  ['SELECT a || b * c, a = b < c, a & b | c', 'SELECT (a || b) * c, a = (b < c), (a & b) | c'],
  ['SELECT * FROM a, b LEFT JOIN c USING (k)', 'SELECT * FROM a JOIN b ON true LEFT JOIN c USING (k)'],
  ['SELECT 1 UNION SELECT 2 INTERSECT SELECT 3', 'SELECT * FROM (SELECT 1 UNION SELECT 2) AS arm INTERSECT SELECT 3'],
  [
    'SELECT sum(a) OVER (ORDER BY b ROWS 2 PRECEDING)',
    'SELECT sum(a) OVER (ORDER BY b ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)',
  ],
  ["REPLACE INTO t (a) VALUES (x'00ff')", "INSERT OR REPLACE INTO t (a) VALUES (X'00ff')"],
  ['UPDATE t SET (a, b) = (SELECT 1, 2) RETURNING *', 'UPDATE t SET (a, b) = (SELECT 1, 2) RETURNING *'],
  [
    'DELETE FROM t WHERE a ORDER BY b LIMIT 1',
    'DELETE FROM t WHERE rowid IN (SELECT rowid FROM t WHERE a ORDER BY b LIMIT 1)',
  ],
])("SQLite's grammar reads %s", (sql, printed) => expect(plainly(parse(sql, 'sqlite'))).toBe(printed));

test('an expression that is read and printed means the same to SQLite', () => {
  const database = new Sqlite(':memory:');
  const signs = fc.constantFrom(...'+ - * / % || & | << < <= = <> AND OR IS LIKE'.split(' '), 'IS NOT');
  const value = fc.constantFrom('0', '1', '-2', '7', "'3'", 'NULL', '2.5', '- 1', '~1');
  const chain = fc.tuple(fc.constantFrom('', 'NOT'), value, fc.array(fc.tuple(signs, value), { maxLength: 5 }));
  const valueOf = (sql) => database.prepare(`SELECT ${sql}`).pluck().get();
  fc.assert(
    fc.property(chain, (parts) => {
      const sql = parts.flat(2).join(' ');
      expect(valueOf(print(parseExpression(sql, 'sqlite'), 'sqlite'))).toBe(valueOf(sql));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each(['sqlite', 'postgres'])('the tokens of any text are that text, on %s', (dialect) => {
  const text = fc
    .array(fc.constantFrom(...'\' " ` [ ] $ $$ e \\ - / * a : \n'.split(' ')))
    .map((parts) => parts.join(''));
  const rejoined = (sql) => tokenize(sql, dialect).reduce((whole, token) => whole + token.text, '');
  fc.assert(
    fc.property(text, (sql) => rejoined(sql) === sql),
    { seed: 1 },
  );
});

test('quoted text hides its words', () => {
  expect(withoutQuoted(`a 'it''s' "b'" E'\\'' $x$'$x$`, '?')).toBe(`a ? "b'" ? ?`);
  expect(outerWords("a (b) 'c' t.limit [d]", 'sqlite').map(({ word }) => word)).toEqual(['a', 't']);
  expect(substituted(`SELECT $1, '$1', "$1", a$1, b[1:$12]`, 'postgres', (at) => `:v${at}`)).toBe(
    `SELECT :v1, '$1', "$1", a$1, b[1: :v12]`,
  );
});

test('a rewrite leaves its tree as it was, and reaches the arms of a UNION', () => {
  const tree = parse('SELECT a FROM t UNION SELECT a + 1 FROM u', 'postgres');
  const copy = rewrite(tree, (node) => (as('ColumnRef', node) ? column('b') : undefined));
  expect([tree, copy].map((each) => plainly(each))).toEqual([
    'SELECT a FROM t UNION SELECT a + 1 FROM u',
    'SELECT b FROM t UNION SELECT b + 1 FROM u',
  ]);
  expect(findAll('SelectStmt', tree)).toHaveLength(3);
});

test('what fills a template needs no quotes and no parentheses', () => {
  const sql = templateFor('sqlite');
  const filled = sql`f(${[number(1), number(2)]}, ${"it's"}) * ${parseExpression('a + $1', 'sqlite')} IN (${parse('SELECT 1', 'sqlite')})`;
  expect(plainly(filled)).toBe("(f(1, 2, 'it''s') * (a + $1)) IN (SELECT 1)");
});

test.each(['sqlite', 'postgres'])('edits leave the rest as written, on %s', (dialect) => {
  const sql = 'update t set a = \'é returning\' where id=$1 and t."a"  in ($2,$3) and b';
  const span = spanOf(conjunctsOf(as('UpdateStmt', parse(sql, dialect)).whereClause)[1], sql, dialect);
  expect(edited(sql, [{ ...span, sql: 'true' }])).toBe("update t set a = 'é returning' where id=$1 and true and b");
  expect(withReturning(sql, dialect, 'a')).toBe(`${sql} RETURNING a`);
  expect(withConflictClause("insert into t values ('returning') returning id", dialect, 'DO NOTHING')).toBe(
    "insert into t values ('returning') ON CONFLICT DO NOTHING returning id",
  );
});
