import { expect, test } from 'vitest';
import { canonical } from '../script/canonical.ts';
import { Real } from '../script/value.ts';
import { differencesBetween } from './agreement.ts';

const trial = (...statements) => ({
  database: 'one',
  statements: statements.map(([text, rows, more]) => ({
    script: 's',
    text,
    parameters: [],
    columns: ['a'],
    rowCount: rows.length,
    compared: { rows: rows.map((cell) => [canonical(cell)]) },
    ...more,
  })),
});
const agree = (ours, theirs) => differencesBetween(trial(['SELECT a', ours]), trial(['SELECT a', theirs])).length === 0;

test.each([
  [[true], [1]],
  [['12.50'], [new Real(12.5)]],
  [['0.33333333333333333333'], [new Real(1 / 3)]],
  [['2024-05-01 14:00:00.25+02'], ['2024-05-01 12:00:00.250']],
  [['{"b": [1], "a": null}'], ['{"a":null,"b":[1]}']],
  [['{1,"x y",NULL}'], ['[1,"x y",null]']],
  [['\\xbeef'], ['beef']],
  [
    [1, 2],
    [2, 1],
  ],
])('%j is %j', (ours, theirs) => expect(agree(ours, theirs)).toBe(true));

test.each([
  [[3], [new Real(3.5)]],
  [[10_000_001], [10_000_002]],
  [['Ann'], ['ann']],
  [[null], ['']],
  [['2024-05-01 12:00:00'], ['2024-05-01 12:00:01']],
  [['00000000-0000-4000-8000-000000000001'], ['00000000-0000-4000-8000-000000000002']],
  [
    [1, 1, 2],
    [1, 2, 2],
  ],
  [[1], []],
])('%j is not %j', (ours, theirs) => expect(agree(ours, theirs)).toBe(false));

test('each database may number a new row its own way, but must number it', () => {
  const inserting = (id, read = id) =>
    trial(['INSERT INTO t DEFAULT VALUES RETURNING id', [id]], ['SELECT id', [read]]);
  expect(differencesBetween(inserting(7), inserting(9))).toEqual([]);
  expect(differencesBetween(inserting(7), inserting(9, 8))).toHaveLength(1);
  expect(differencesBetween(inserting(7), inserting(null))).toHaveLength(1);
});

test('failing on one database is a difference', () => {
  const [{ sides }] = differencesBetween(trial(['SELECT a', []]), trial(['SELECT a', [], { error: 'no' }]));
  expect(sides.map(({ outcome }) => outcome)).toEqual(['0 rows', 'Failed: no']);
});
