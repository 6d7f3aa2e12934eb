import * as fc from 'fast-check';
import { loadModule } from 'libpg-query';
import { beforeAll, expect, test } from 'vitest';
import { drawing, fillDraws, pack } from '../../core/script/draws.ts';
import { Scope, Slots } from '../../core/script/scope.ts';
import { quoteText } from '../catalog.ts';
import { readLog } from '../traffic/logs.ts';
import { readQueryFile } from '../traffic/query-files.ts';
import { shaper, shownShape, textOf } from './shapes.ts';
import { skewOf } from './skew.ts';
import { queryOf, readStatement } from './statements.ts';
import { Traffic } from '../traffic/traffic.ts';

const SEEDED = { seed: 17, numRuns: 150 };
const awkward = fc.string({ unit: fc.constantFrom(...`'"\\\n\t;,$1?-/* é€`, '--', 'LOG:  ', "$2 = '"), maxLength: 20 });

beforeAll(() => loadModule());

async function* inChunks(text, size = 1e9) {
  for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
}

const TIME = '2024-05-01 12:00:00.123 UTC';
const stderr =
  (prefix) =>
  ({ session, message, detail }) =>
    [`LOG:  ${message}`, ...(detail ? [`DETAIL:  ${detail}`] : [])]
      .map((text) => `${prefix(session)}${text.replaceAll('\n', '\n\t')}\n`)
      .join('');
const asLogged = stderr((pid) => `${TIME} [${pid}] `);

test('a shape holds no value, and gives each back, written in or bound', () => {
  const shapesOf = shaper('log');
  fc.assert(
    fc.property(awkward, fc.array(awkward, { minLength: 1, maxLength: 5 }), (one, list) => {
      const literals = [one, ...list].map(quoteText);
      const sql = ([first, ...rest]) =>
        `SELECT "a;'1" /* it's */ FROM t2\nWHERE a = ${first} AND b IS NULL AND c IN (${rest.join(', ')}); -- '`;
      for (const statements of [
        shapesOf(sql(literals)),
        shapesOf(sql(literals.map((_, at) => `$${at + 1}`)), literals),
      ]) {
        expect(statements.map(({ shape }) => shownShape(shape))).toEqual([
          `SELECT "a;'1" FROM t2 WHERE a = ? AND b IS NULL AND c IN (?)`,
        ]);
        expect(statements[0].slots.map((slot) => slot.map(textOf))).toEqual([[one], list]);
      }
    }),
    SEEDED,
  );
});

test('any text has as many slots as marks, and what follows an open quote stays out', () => {
  const piece = fc.oneof(
    awkward,
    fc.constantFrom(
      'VALUES (',
      ' IN (',
      ')',
      '= ANY(',
      'ARRAY[',
      '$$',
      "E'",
      '%s',
      ':a',
      'NULL',
      "'{1,2}'",
      '\ufdd0',
      '"\ufdd1"',
    ),
  );
  fc.assert(
    fc.property(fc.array(piece), fc.constantFrom('log', 'postgres', 'sqlite'), (pieces, kind) => {
      for (const { shape, slots } of shaper(kind)(pieces.join('')))
        expect(shape.match(/[\ufdd0\ufdd1]/g)?.length ?? 0).toBe(slots.length);
    }),
    { ...SEEDED, numRuns: 1000 },
  );
  expect(shownShape(shaper('log')("SELECT 1 WHERE a = 'cut off, secret")[0].shape)).toBe('SELECT ? WHERE a = ?');
});

async function trafficOf(...entries) {
  const traffic = new Traffic();
  const log = entries.map(([session, message, detail]) => asLogged({ session, message, detail })).join('');
  await readLog('a.log', inChunks(log), traffic);
  return traffic;
}
const outline = ({ transactions }) =>
  transactions.map(({ count, shapes }) => [count, ...shapes.map(({ text }) => shownShape(text))]);

test('a paste needs no semicolons, and may give weights', () => {
  const traffic = new Traffic();
  readQueryFile(
    '-- weight: 9\nSELECT a\nFROM t WHERE b = %s\nINSERT INTO t\nSELECT :a\nUNION\nSELECT ?\n\n  delete from t',
    'q',
    'postgres',
    traffic,
  );
  expect(outline(traffic)).toEqual([
    [9, 'SELECT a FROM t WHERE b = ?'],
    [1, 'INSERT INTO t SELECT ? UNION SELECT ?'],
    [1, 'delete from t'],
  ]);
  expect(() => readQueryFile('SELECT 1;\n-- weight: lots\nSELECT 2;', 'q', 'postgres', traffic)).toThrow(
    /q, line 3: a weight/,
  );
});

const STAND_IN = expect.stringMatching(/^'(?!paid|mine)[a-z]{4}'$/);

test.each([
  ['a literal that never varies gets a stand-in', 5, () => ["SELECT * FROM t WHERE state = 'paid'"], [STAND_IN]],
  ['one that was hardly seen goes', 2, () => ["SELECT * FROM t WHERE state = 'paid'"], [undefined]],
  [
    'one that varies once goes',
    500,
    (n) => [`SELECT * FROM t WHERE state = '${n === 450 ? 'x' : 'paid'}'`],
    [undefined],
  ],
  ['so do a key and an address', 9, () => ["SELECT * FROM t WHERE id = 7 AND state = 'a@b.c'"], [undefined, undefined]],
  [
    'and a parameter',
    9,
    () => ['SELECT state ->> $2 FROM t WHERE state = $1', "$1 = 'paid', $2 = 'mine'"],
    [STAND_IN, undefined],
  ],
  [
    'unless an enum names it, or it is a limit',
    1,
    () => ['SELECT * FROM t WHERE stage = $1 LIMIT $2', "$1 = 'new', $2 = '25'"],
    ["'new'", '25'],
  ],
])('%s', async (_, count, statement, constants) => {
  const columns = [
    { name: 'id', kind: 'integer' },
    { name: 'state', kind: 'text' },
    { name: 'stage', kind: 'text', choices: ['new', 'old'] },
  ];
  const tables = [
    { id: 't', name: 't', schema: 'public', columns, primaryKey: ['id'], foreignKeys: [], indexes: [], checks: [] },
  ];
  const entries = Array.from({ length: count }, (_, n) => statement(n)).map(([sql, bound]) => [
    1,
    `execute s: ${sql}`,
    bound && `parameters: ${bound}`,
  ]);
  const [{ shapes, sample }] = (await trafficOf(...entries)).transactions;
  const { mentions } = readStatement(
    shapes[0],
    sample.read().map(({ sent }) => [sent[0][0].slots]),
    false,
    { catalog: { dialect: 'postgres', tables, views: [] }, isCopy: false },
  );
  expect(mentions.map(({ constant }) => constant)).toEqual(constants);
});

test('a value that a bound is worked out from belongs to its column, and the distance does not', () => {
  const columns = [{ name: 'id', kind: 'integer' }];
  const table = {
    id: 't',
    name: 't',
    schema: 'public',
    columns,
    primaryKey: [],
    foreignKeys: [],
    indexes: [],
    checks: [],
  };
  const catalog = { dialect: 'postgres', tables: [table], views: [] };
  const { mentions } = queryOf('SELECT 1 FROM t WHERE id >= $1 - $2', catalog, [{}, {}]);
  expect(mentions.map(({ role, column }) => [role, column?.name])).toEqual([
    ['low', 'id'],
    ['other', undefined],
  ]);
});

function drawer(rows, prefixes, skew) {
  const [slots, draw] = [new Slots(), {}];
  const places = prefixes.map((prefix) => slots.of(`${prefix}id`));
  fillDraws([draw], [pack(['id'], rows)]);
  const scope = new Scope(slots, {}, { seed: 1, stream: [], sequenceStart: 0 });
  const expression = drawing(draw, prefixes, skew, slots);
  return () => (expression(scope), places.map((slot) => scope.variables[slot]));
}

test.each([0, 0.7, 1, 1.4])('the skew %d is found again in what it draws', (skew) => {
  const next = drawer(
    Array.from({ length: 2000 }, (_, n) => [n]),
    [''],
    skew,
  );
  expect(
    Math.abs(
      skewOf(
        Array.from({ length: 2000 }, () => String(next())),
        2000,
      ) - skew,
    ),
  ).toBeLessThan(0.07);
});

test("a draw ignores the order that rows came in, and its rows are different ones, in everyone's order", () => {
  const rows = [[2n ** 60n], ['b'], [3], [4]];
  const [next, reversed] = [rows, rows.toReversed()].map((each) => drawer(each, ['a', 'b', 'c', 'd'], 2));
  const first = next();
  expect(new Set(first)).toEqual(new Set(rows.flat()));
  for (let count = 0; count < 20; count++) expect([next(), reversed()]).toEqual([first, first]);
});
