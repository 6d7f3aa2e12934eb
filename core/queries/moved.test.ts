import { expect, test } from 'vitest';
import { runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { compare, sidesOfRuns } from '../conclusions/compare.ts';
import { regressionGate } from '../conclusions/gate.ts';
import { movesIn } from './moved.ts';
import { abridged } from './shape.ts';

const statementOf = (text, plan) => ({ script: 0, line: 1, text, plan, writes: false, prepared: true });

/** The total is steady, whatever the first query takes. */
const runWith = (id, firstMs, plan) =>
  runOf({
    id,
    facts: () => ({ statements: [statementOf('SELECT 1 FROM a', [plan]), statementOf('SELECT 2 FROM b', ['SCAN b'])] }),
    samples: Array.from({ length: 7 }, (_, repeat) =>
      sampleOf({
        repeat,
        ops: 1000 + repeat,
        statements: [firstMs + repeat / 10, 900].map((totalMs) => ({ count: 1000, totalMs, maxMs: 1, errors: 0 })),
      }),
    ),
  });

test.each([
  [10, 'SEARCH a', [], 'passed'],
  [13, 'SEARCH a', [], 'passed'],
  [60, 'SCAN a', [['SELECT 1 FROM a', true, ['-SEARCH a', '+SCAN a']]], 'regressed'],
  [10, 'SCAN a', [['SELECT 1 FROM a', false, ['-SEARCH a', '+SCAN a']]], 'passed'],
])('a query that goes from 10 ms to %d, by %s', (ms, plan, moves, outcome) => {
  const comparison = compare(sidesOfRuns([runWith('a', 10, 'SEARCH a'), runWith('b', ms, plan)]));
  expect(movesIn(comparison).map(({ after, isClear, planChange }) => [after.text, isClear, planChange])).toEqual(moves);
  expect(regressionGate(comparison, 5).outcome).toBe(outcome);
});

test.each([
  'SELECT "o"."id", "o"."placed_at", "o"."total_cents", "o"."note" FROM "orders" WHERE id = :id',
  "SELECT id, (SELECT max(cents) FROM lines WHERE note = ') from') AS most FROM orders WHERE id = :id",
])('a long query keeps its table and condition: %s', (sql) => {
  expect(abridged(sql, 40)).toBe('SELECT … FROM orders WHERE id = :id');
});
