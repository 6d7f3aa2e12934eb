import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compile } from './program.ts';
import { Scope } from './scope.ts';
import { ScriptError } from './script-error.ts';
import { renderSql } from './statement.ts';
import { markWritingTransactions } from './transactions.ts';
import { EvaluationError, toText } from './value.ts';

const program = (text, options = {}) =>
  compile([{ name: 'script', text }], { dialect: 'postgres', variables: { n: '7' }, ...options });

function drawer(expression, seed = 1, client = 0, clients = 1) {
  const { slots, scripts } = program(`\\set x ${expression}`);
  const scope = new Scope(slots, { n: '7' }, { seed, stream: [], sequenceStart: 0 }, client, clients);
  return () => toText(scripts[0][0].expression(scope));
}
const draws = (expression, count, ...seeding) => Array.from({ length: count }, drawer(expression, ...seeding));

test(':{?name} tells whether a variable has a value, and allows one that nothing sets', () => {
  expect(draws('CASE WHEN :{?n} THEN :n ELSE 0 END', 1)).toEqual(['7']);
  expect(draws('CASE WHEN :{?other} THEN :other ELSE 0 END', 1)).toEqual(['0']);
});

test('quotes, comments and casts are left alone, and variables are bound', () => {
  const { statements } = program(
    "SELECT '12:30;', $a$;:z$a$, x::int, t[1:k], E'\\';' -- :gone;\n  /* /* ; */ */ FROM t WHERE a = :n\n;SELECT 2",
  );
  expect(statements.map(({ sql, pasted }) => [sql.replace(/\s+/g, ' '), pasted])).toEqual([
    ["SELECT '12:30;', $a$;:z$a$, x::int, t[1:k], E'\\';' FROM t WHERE a = $1", false],
    ['SELECT 2', false],
  ]);
});

test('a variable in a name or in quotes is pasted, and text stays text', () => {
  const [statement] = program("\\set t 'x'\nSELECT 'a:t', :t FROM part_:n").statements;
  expect(statement.pasted).toBe(true);
  expect(renderSql(statement, ["o'b", "o'b", 7])).toBe("SELECT 'ao''b', 'o''b' FROM part_7");
});

test("a trigger's body is one statement", () => {
  const text =
    'CREATE TRIGGER t AFTER INSERT ON a BEGIN UPDATE b SET c = CASE WHEN 1 THEN 2 END; DELETE FROM d; END; SELECT 1';
  expect(program(text, { dialect: 'sqlite', isSetup: true }).statements).toHaveLength(2);
});

test('whatever is not plainly a read writes, and so does a transaction that may', () => {
  const compiled = program(
    'SELECT count(*) FROM t; SELECT f(1); SELECT 1 FOR UPDATE; BEGIN; SELECT 1; END; BEGIN;\n\\if :n\nCOMMIT;\n\\else\nDELETE FROM t; COMMIT;\n\\endif',
  );
  markWritingTransactions(compiled);
  expect(compiled.statements.map(({ needsWriter }) => Number(needsWriter)).join('')).toBe('0110001010');
});

test.each([
  ['SELECT 1;\n\\shell ls', /line 2, column 1: \\shell is refused/],
  ['\\SetShell x ls', /line 1.*\\setshell is refused/],
  ['\n\n\\startpipeline', /line 3.*\\startpipeline has no \\endpipeline/],
  ['\n\\draw', /line 2.*must come right after a query/],
  ['delete from t returning id \\draw', /only reads/],
  ['\\set a 1\nselect :a as b \\draw', /line 2.*only variables that -D gives/],
  ['select 1 as a \\draw skew=9', /skew=S, from 0 to 5/],
  ['\\syncpipeline', /line 1.*has no \\startpipeline/],
  ['\\startpipeline\n\\startpipeline', /line 2.*already open/],
  ['\\startpipeline\nselect 1 as a \\gset\n\\endpipeline', /line 2.*\\gset cannot be in a pipeline/],
  ['\\startpipeline\nselect 1 \\; select 2;\n\\endpipeline', /line 2.*cannot be joined/],
  ['\\startpipeline\n\\if true\n\\endpipeline\n\\endif', /line 3.*same branch/],
  ['\\if true\n\\startpipeline\n\\endif\n\\endpipeline', /line 3.*same branch/],
  ['\\set x randon(1, 2)', /column 8.*Did you mean "random"/],
  ['\\if 1\nSELECT 1;', /has no \\endif/],
  ["SELECT 'open", /column 8: this quote is never closed/],
  ['SELECT :missing', /:missing is never set/],
  ['\\set x process.exit(1)', /line 1/],
  ['\\set x constructor(1)', /unknown function/],
  [`\\set x ${'('.repeat(500)}1`, /nest 64 deep/],
  ['\\if 1\n'.repeat(100), /nest 64 deep/],
  ['x'.repeat(300_000), /limit of 256 KiB/],
])('a mistake gets its place and cause (%#)', (text, message) => {
  expect(() => program(text)).toThrow(message);
});

test('any text gives a program or an error with a position', async () => {
  const pieces = fc.constantFrom(
    ...[
      '\\set x ',
      '\\if ',
      '\\elif ',
      '\\else',
      '\\endif',
      '\\gset',
      '\\aset p',
      '\\sleep ',
      '\\repeat ',
      '\\endrepeat',
      '\\;',
      '\\',
      '\n',
      '\n',
      ' ',
      ';',
      ':x',
      ':n',
      '::',
      "'",
      '"',
      '$$',
      '/*',
      '*/',
      '--',
      '(',
      ')',
      '[',
      ',',
      '1',
      '1e999',
      '-',
      '/',
      'case ',
      'when ',
      'then ',
      'end ',
      'is ',
      'not ',
      'random',
      'SELECT ',
      'BEGIN',
      'é',
    ],
  );
  const texts = fc.oneof(
    fc.array(pieces, { maxLength: 25, size: 'max' }).map((parts) => parts.join('')),
    fc.string({ unit: 'binary' }),
  );
  await fc.assert(
    fc.property(texts, fc.constantFrom('sqlite', 'postgres'), fc.boolean(), (text, dialect, isSetup) => {
      try {
        expect(program(text, { dialect, isSetup }).scripts).toHaveLength(1);
      } catch (error) {
        expect(error).toBeInstanceOf(ScriptError);
        expect(error.offset).toBeLessThanOrEqual(text.length);
      }
    }),
    { seed: 3, numRuns: 6000 },
  );
});

test('integer arithmetic is exact over 64 bits, or says that it overflows', async () => {
  const integer = fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(-(2n ** 27n), 2n ** 27n)).filter(Boolean);
  await fc.assert(
    fc.property(integer, integer, (a, b) => {
      for (const [operator, exact] of Object.entries({ '+': a + b, '-': a - b, '*': a * b, '/': a / b, '%': a % b })) {
        const evaluate = drawer(`(${a}) ${operator} (${b})`);
        if (BigInt.asIntN(64, exact) === exact) expect(evaluate()).toBe(String(exact));
        else expect(evaluate).toThrow(EvaluationError);
      }
    }),
    { seed: 4, numRuns: 200 },
  );
});

test.each([
  ['random(1, 4)', [0.25, 0.25, 0.25, 0.25]],
  ['random_exponential(1, 4, 2.0)', [0.455, 0.276, 0.167, 0.102]],
  ['random_gaussian(1, 4, 2.0)', [0.142, 0.358, 0.358, 0.142]],
  ['random_zipfian(1, 4, 2.0)', [0.702, 0.176, 0.078, 0.044]],
])('%s has its documented shape', (expression, chances) => {
  const values = draws(expression, 40_000);
  chances.forEach((chance, index) =>
    expect(Math.abs(values.filter((value) => value === String(index + 1)).length / 40_000 - chance)).toBeLessThan(0.01),
  );
});

test('generators give what they say, and a seed repeats them', () => {
  expect(drawer('uuid()')()).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  expect(Math.abs(parseInt(drawer('uuid_v7()')().replace('-', '').slice(0, 12), 16) - Date.now())).toBeLessThan(60_000);
  expect([1, 61, 3600, 50_000].map((bytes) => drawer(`lorem(${bytes})`)().length)).toEqual([1, 61, 3600, 50_000]);
  expect(drawer("random_timestamp('2030-01-01', '2030-01-02')")()).toMatch(/^2030-01-01 \d\d:\d\d:\d\d\.\d{3}$/);
  expect(new Set(draws("choice('a', 'b', 3)", 99))).toEqual(new Set(['a', 'b', '3']));
  expect([0, 1].map((client) => draws('sequence()', 3, 1, client, 2).join())).toEqual(['1,3,5', '2,4,6']);
  expect(draws('random_text(9)', 3, 5)).toEqual(draws('random_text(9)', 3, 5));
  expect(new Set([...draws('uuid()', 500, 5), ...draws('uuid()', 500, 6), ...draws('uuid()', 500, 5, 1)]).size).toBe(
    1500,
  );
});

test('no-break spaces between words are spaces, and inside text are kept', () => {
  const text = "SELECT\u00a0'a\u00a0b'\n\u00a0\u00a0FROM t;";
  const { statements } = compile([{ name: 'pasted', text }], { dialect: 'sqlite', variables: {} });
  expect(statements[0].sql).toBe("SELECT 'a\u00a0b'\n  FROM t");
});
