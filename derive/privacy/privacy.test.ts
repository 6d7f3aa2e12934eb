import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Keeper } from './keeper.ts';
import { unreachedBy } from './reach.ts';
import { categoriesOf, ruleFor } from './rules.ts';
import { orderedStandIns, StandIns } from './stand-ins.ts';
import { Strangers } from './strangers.ts';

const SEEDED = { seed: 17, numRuns: 200 };
const EMPTY = { dialect: 'postgres', tables: [], views: [] };

test.each([
  [{}, ['', '%', '7', 'now'], ['42', 'ab', 'day', '2024-03-04']],
  [{ isCategory: true }, ['paid', 'in progress', 'été'], ['a@b.c', '4155559000', '$2a$10$abc']],
  [{ isArgument: true }, ['%Y-%m-01', '%Y-%m-%d %H:00:00', 'FOREIGN KEY'], ['%Y-07-14', '01-01', 'pg_live_key']],
  [{ isAmount: true }, ['365', '0.25', '1500000', '4096', '86400', '604800000'], ['4155559000', '91234.56', '1987']],
  [
    { isArgument: true },
    [
      'day',
      '1 day 2 hours',
      '-30 minutes',
      'start of month',
      '%Y-%m-%d',
      'YYYY-MM-DD HH24:MI',
      'Europe/Paris',
      'sha256',
    ],
    ['hunter2', 'Dear %s', '"Ann" YYYY', '4155559000 days', 'Europe/Ann'],
  ],
  [{ isBound: true }, ['2024-03-04', '2024-03-04 23:00:00+00'], ['2024-03-04 23:17:41', 'acme']],
])('with %j, the rules keep %j and not %j', (evidence, kept, replaced) => {
  expect([...kept, ...replaced].filter((text) => ruleFor(text, evidence))).toEqual(kept);
});

test.each([
  ['a few values of many rows', 'state', 3, 1000, ['a', 'b']],
  ['one value for all', 'state', 1, 1000, []],
  ['many values', 'state', 26, 1000, []],
  ['few rows', 'state', 3, 50, []],
  ['a column of secrets', 'api_key', 3, 1000, []],
])('categories: %s', (_, name, distinct, rows, categories) => {
  const common = Object.entries({ a: 0.9, b: 0.09, c: 0.01 }).map(([value, share]) => ({ value, share }));
  expect(categoriesOf(name, { distinct, common, nullShare: 0 }, rows)).toEqual(categories);
});

test('a stand-in owes nothing to the letters of its value, and different values get different ones', () => {
  const word = fc.stringMatching(/^[g-z]{8}$/);
  return fc.assert(
    fc.property(fc.uniqueArray(word, { minLength: 2, maxLength: 2 }), ([a, b]) => {
      const [one, other] = [new StandIns(), new StandIns()];
      expect(one.of(a)).toBe(other.of(b));
      expect([one.of(b) === one.of(a), one.of(`%${a}%`)]).toEqual([false, `%${one.of(a)}%`]);
    }),
    SEEDED,
  );
});

test('JSON stays JSON, and loses its texts and keys', () => {
  const around = fc.string({ unit: fc.constantFrom(...' "\\\n,:{}[]é@\u0001'), maxLength: 3 });
  const text = fc.tuple(around, around).map((ends) => ends.join('kanary'));
  const leaf = fc.oneof(text, fc.constantFrom(true, null, 73512, -0.125, 73512.5));
  return fc.assert(
    fc.property(fc.dictionary(text, fc.oneof(leaf, fc.array(leaf))), (document) => {
      const shown = new Keeper(EMPTY).shown(JSON.stringify(document), () => ({}));
      expect(JSON.stringify(JSON.parse(shown))).not.toMatch(/anary|73512/);
    }),
    SEEDED,
  );
});

test('the bounds of ranges keep their order', () => {
  const numbers = fc.uniqueArray(fc.integer(), { minLength: 1 }).map((all) => all.sort((a, b) => a - b).map(String));
  const texts = fc.uniqueArray(fc.stringMatching(/^[a-z]{1,5}$/), { maxLength: 60 }).map((all) => all.sort());
  return fc.assert(
    fc.property(numbers, texts, (one, other) => {
      const [ofNumbers, ofTexts] = [one, other].map((all) => all.map((text) => orderedStandIns(all).get(text)));
      for (const all of [ofNumbers.map(Number), ofTexts])
        expect(all.filter((each, at) => at > 0 && each <= all[at - 1])).toEqual([]);
    }),
    SEEDED,
  );
});

test('an alias is no value', () => {
  const sql = 'SELECT "T3"."a", a "b c", count(a) AS "n" FROM t "T3", json_each(a) ORDER BY "n", "b c", value';
  expect(new Strangers(['t', 'a'], 'postgres', new StandIns()).replacedIn(sql)).toBe(sql);
});

test.each([
  [['SELECT * FROM orders'], 'of_default'],
  [['SELECT * FROM top FOR UPDATE'], 'of_default top below step total'],
  [['DELETE FROM orders'], 'of_default fired logged on_lines on_audit on_part'],
  [undefined, 'of_default fired logged on_lines on_audit on_part on_other'],
])('%j reaches %s', (statements, reached) => {
  const definitions = [
    ['Table', 'orders', 'CREATE TABLE orders (top int DEFAULT of_default())'],
    ['Table', 'part', 'CREATE TABLE part PARTITION OF orders DEFAULT'],
    ['Function', 'of_default', 'CREATE FUNCTION of_default()'],
    ['View', 'top', 'CREATE VIEW top AS SELECT * FROM below'],
    ['View', 'below', 'CREATE VIEW below AS SELECT app.total(1)'],
    ['Function', 'step', 'CREATE FUNCTION step()'],
    ['Function', 'app.total', 'CREATE AGGREGATE app.total (int) (sfunc = step)'],
    ['Function', 'fired', 'CREATE FUNCTION fired() AS $$ PERFORM "logged" () $$'],
    ['Function', 'logged', 'CREATE FUNCTION logged() AS $$ INSERT INTO audit $$'],
    ...['lines', 'audit', 'part', 'other'].map((name) => [
      'Trigger',
      `on_${name} on ${name}`,
      'EXECUTE FUNCTION fired()',
    ]),
  ].map(([kind, name, sql]) => ({ kind, name, sql }));
  const tables = ['orders', 'lines', 'audit', 'other'].map((name) => ({
    id: name,
    name,
    foreignKeys: name === 'lines' ? [{ parent: 'orders', actions: 'ON DELETE CASCADE' }] : [],
  }));
  const isLeftOut = unreachedBy(statements, { ...EMPTY, tables }, definitions);
  const kept = definitions.filter((each) => each.kind !== 'Table' && !isLeftOut(each));
  expect(kept.map(({ name }) => name.replace(/^app\.| on .*/, '')).join(' ')).toBe(reached);
});
