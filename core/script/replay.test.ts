import { expect, test } from 'vitest';
import { spread } from './lists.ts';
import { compile } from './program.ts';
import { Scope } from './scope.ts';
import { renderSql } from './statement.ts';
import { BRANCH, SET } from './steps.ts';
import { isTrue, ValueList } from './value.ts';

const programOf = (text, logged = '') => compile([{ name: 's', text, logged }], { dialect: 'postgres', variables: {} });

/** What `passes` operations send. */
function sent(text, logged, passes = 1) {
  const { scripts, slots } = programOf(text, logged);
  const scope = new Scope(slots, {}, { seed: 1, stream: [], sequenceStart: 0 });
  const all = [];
  for (let pass = 0; pass < passes; pass++)
    for (let next = 0; next < scripts[0].length;) {
      const { kind, statement, slot, expression, skip } = scripts[0][next++];
      if (kind === SET) scope.variables[slot] = expression(scope);
      else if (kind === BRANCH) next += isTrue(expression(scope)) ? 0 : skip;
      else
        all.push(
          renderSql(
            statement,
            statement.slots.map((each) => scope.variables[each]),
          ),
        );
    }
  return all;
}

test('an operation takes one occurrence whole', () => {
  const all = sent(
    '\\replay a b\nSELECT :a, :b',
    '[1, "it\'s"]\r\n\r\n[2.5, null]\n[{"big": "9007199254740993"}, true]',
    60,
  );
  expect([...new Set(all)].sort()).toEqual(["SELECT 1, 'it''s'", 'SELECT 2.5, NULL', 'SELECT 9007199254740993, true']);
});

test("one draw makes all of an occurrence's choices", () => {
  const logged =
    '[{"from": 10, "step": 5, "count": 2}, [{"from": "10", "step": 5, "count": 2}, {"oneOf": ["a", "b"]}]]';
  expect([...new Set(sent('\\replay a b\nSELECT :a IN (:b)', logged, 60))].sort()).toEqual([
    "SELECT 10 IN ('10', 'a')",
    "SELECT 15 IN ('15', 'b')",
  ]);
  for (const broken of ['[{"oneOf": []}]', '[{"from": "x", "step": 1, "count": 2}]', '[{"count": 2}]'])
    expect(() => sent('\\replay a\nSELECT :a', broken)).toThrow(/logged occurrence 1/);
});

test('a pinned name draws among the occurrences that agree with a variable, or among all if none does', () => {
  const drawn = (line) =>
    [
      ...new Set(sent(`${line}\n\\replay n t=:tenant\nSELECT :n\n\\set tenant NULL`, '[1, 7]\n[2, "8"]\n[3, 8]', 60)),
    ].sort();
  expect(drawn('\\set tenant 8')).toEqual(['SELECT 2', 'SELECT 3']);
  expect(drawn("\\set tenant '7'")).toEqual(['SELECT 1']);
  expect(drawn('\\set tenant 9')).toHaveLength(3);
  expect(drawn('')).toHaveLength(3);
});

test('a pile gives its oldest values, keeps its newest, and leaves out a NULL', () => {
  const text = '\\replay a b\n\\set n sequence()\n\\take p x y\n\\if :p\nSELECT :x, :y;\n\\endif\n';
  expect(sent(`${text}\\put p n a`, '[7, 0]', 5)).toEqual(['SELECT 1, 7', 'SELECT 2, 7', 'SELECT 3, 7']);
  expect(sent(`${text}\\put p a b`, '[[1, 2, 3], [4, null, 6]]', 3)).toEqual(['SELECT 1, 4', 'SELECT 3, 6']);
});

test('a pile forgets its oldest, and an entry is gone only once its operation has ended', () => {
  const fill = '\\repeat 1044\n\\put p row\n\\endrepeat\n';
  expect(sent(`${fill}\\take p x\nSELECT :x;\n\\take p x\nSELECT :x`)).toEqual(['SELECT 45', 'SELECT 45']);
});

test('a list takes as many entries as it has items, and a peek takes none', () => {
  const text = '\\replay a x\n\\renew a sequence()\n\\put p a\n\\peek p y\n\\take p x\nSELECT :y WHERE z IN (:x)';
  expect(sent(text, '[[0, 0], [0, 0, 0]]', 4)).toEqual([
    'SELECT 2 WHERE z IN (0, 0, 0)',
    'SELECT 4 WHERE z IN (1, 2, 3)',
    'SELECT 6 WHERE z IN (0, 0, 0)',
    'SELECT 8 WHERE z IN (4, 5, 6)',
  ]);
});

test('a list can be copied, or made one text', () => {
  const text = '\\replay a\n\\set b :a\n\\set c to_array(:a)\n\\set d to_json(:a)\nSELECT :c, :d WHERE x IN (:b)';
  expect(sent(text, String.raw`[[1, null, "a,\"b"]]`)).toEqual([
    String.raw`SELECT '{1,null,"a,\"b"}', '[1,null,"a,\"b"]' WHERE x IN (1, NULL, 'a,"b')`,
  ]);
});

test('pick() takes items by their places, and the other value where there is none', () => {
  const text = '\\replay a b c\n\\set d pick(:a, :b, :c)\n\\set e pick(:a, 1, 0)\nSELECT :e WHERE x IN (:d)';
  expect(sent(text, '[[[10], [20, 30]], [2, null, 0, 0, 7], [1, 2, 3, 4, 5]]')).toEqual([
    'SELECT 20 WHERE x IN (30, 2, 10, 10, 5)',
  ]);
});

test('a NULL in a list is not renewed', () => {
  expect(sent('\\replay a\n\\renew a 5\nSELECT 1 WHERE x IN (:a)', '[[0, null]]')).toEqual([
    'SELECT 1 WHERE x IN (5, NULL)',
  ]);
});

test.each([
  ['x IN (:a) AND y = :one', 'x IN (1, 2) AND y = 9'],
  ['x IN (0, lower(:b)::text, 7)', "x IN (0, lower('p')::text,  lower('q')::text, 7)"],
  ['(w, x) IN ((:one, :a)) OR z = ANY(ARRAY[:b])', "(w, x) IN ((9, 1), (9, 2)) OR z = ANY(ARRAY['p', 'q'])"],
  ['VALUES (:one, :a, f(:b, 0)) RETURNING id', "VALUES (9, 1, f('p', 0)), (9, 2, f('q', 0)) RETURNING id"],
  ['x IN (SELECT y FROM t WHERE y IN (:a) AND z = :one)', 'x IN (SELECT y FROM t WHERE y IN (1, 2) AND z = 9)'],
  ['json_each(json_array(:a))', 'json_each(json_array(1, 2))'],
  ['x IN (:none)', 'x IN (NULL)'],
  ['x IN (:one)', 'x IN (9)'],
])('lists repeat their item in %s', (sql, written) => {
  expect(sent(`\\replay one a b none\nSELECT ${sql}`, '[9, [1, 2], ["p", "q"], []]')).toEqual([`SELECT ${written}`]);
});

test('each length of a list is one prepared form', () => {
  const [statement] = programOf('\\replay a b\nSELECT 1 WHERE x IN (:a) AND y = :b').statements;
  const formFor = (...items) => spread(statement, [new ValueList(items), 0]);
  expect(formFor(4, 5)).toMatchObject({ form: { sql: 'SELECT 1 WHERE x IN ($1, $2) AND y = $3' }, values: [4, 5, 0] });
  expect(formFor(6, 7).form).toBe(formFor(4, 5).form);
});

test('a loop goes through its lists together, and leaves them whole', () => {
  const text = '\\replay a b\n\\each a b\nSELECT :a WHERE x IN (:b);\n\\endeach\nSELECT 0 WHERE x IN (:a);';
  expect(sent(text, '[[1, 2], [[3], [4, 5]]]')).toEqual([
    'SELECT 1 WHERE x IN (3)',
    'SELECT 2 WHERE x IN (4, 5)',
    'SELECT 0 WHERE x IN (1, 2)',
  ]);
});

test('a list is renewed item by item, and keeps its lengths', () => {
  const text = '\\replay a\n\\renew a 10 + sequence()\n\\each a\nSELECT 1 WHERE x IN (:a);\n\\endeach';
  const lists = sent(text, '[[[0], [0, 0]]]').map((sql) => sql.match(/\d\d+/g));
  expect([lists.map(({ length }) => length), new Set(lists.flat()).size]).toEqual([[1, 2], 3]);
});

test.each([
  ['2001-02-03', /^SELECT '2020-05-05'$/],
  ['2001-02-03T04:05:06.789Z', /^SELECT '2020-05-05T12:00:0\d\.789Z'$/],
  ['2001-02-03 04:05:06+00', /^SELECT '2020-05-05 12:00:0\d\+00'$/],
  [981173106, /^SELECT 158868000\d$/],
  [981173106000, /^SELECT 158868000\d{4}$/],
])('a time keeps its distance from now, and is written like %j', (like, written) => {
  const fromNowMs = Date.parse('2020-05-05T12:00:00Z') - Date.now();
  expect(sent('\\replay at\nSELECT :at', JSON.stringify([{ fromNowMs, like }]))[0]).toMatch(written);
});

test('a protocol holds for the statements after it', () => {
  const { statements } = programOf('SELECT 1;\n\\protocol simple\nSELECT 2;\n\\protocol extended\nSELECT 3;');
  expect(statements.map(({ protocol }) => protocol)).toEqual(['prepared', 'simple', 'extended']);
});

test.each([
  ['\\replay a\nSELECT :a', '', 'has no values'],
  ['\\replay a\nSELECT :a', '[1, 2]', 'occurrence 1 must be a JSON array'],
  ['\\replay a\nSELECT :a', '[CNRY', 'occurrence 1 must be a JSON array'],
  ['\\replay :a', '[1]', 'without their colons'],
  ['\\replay a\n\\each a\n\\endeach', '[1]', ':a is not one'],
  ['\\replay a=:b', '[1]', ':b is never set'],
  ['\\replay a = :b', '[1]', 'as in \\replay a=:b'],
  ['\\put pile', '', 'needs the name of a pile, and then of variables'],
  ['\\put pile typo', '', ':typo is never set'],
  ['\\needs typo', '', ':typo is never set'],
  ['\\replay a b\n\\each a=:b\n\\endeach', '[[1], 2]', 'takes the names of variables'],
  ['\\needs', '', 'takes the names of variables'],
  ['\\protocol fast', '', 'simple, extended or prepared'],
  ['SELECT 1 AS a \\collect', '', 'needs a prefix'],
])('%j with %j is refused', (text, logged, reason) => {
  expect(() => sent(text, logged)).toThrow(reason);
});
