import { expect, test } from 'vitest';
import { histogramOf, runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { Random } from '../script/random.ts';
import { compare, sidesOfRuns } from './compare.ts';
import { comparisonAnswer } from './comparison-answer.ts';

const blank = runOf();
const changesOf = (...sides) =>
  compare(sidesOfRuns(sides.map((samples, side) => ({ ...blank, id: `r${side}`, samples })))).rows[0].changes;

test('equal runs differ in any metric in at most 5 % of comparisons, where a test of each at 5 % would in far more', () => {
  const random = new Random(1);
  // Each percentile has noise of its own.
  const latency = () =>
    histogramOf(...[900, 80, 15, 5].map((count, rank) => [4 ** rank * (1 + random.fraction()), count]));
  const side = () =>
    Array.from({ length: 7 }, () => ({ ...blank.samples[0], ops: 1e6 * (1 + random.fraction()), latency: latency() }));
  const trials = Array.from({ length: 400 }, () => Object.values(changesOf(side(), side())));
  const shareWhere = (differs) => trials.filter((changes) => changes.some(differs)).length / trials.length;
  expect(shareWhere(({ verdict }) => verdict !== 'no clear difference')).toBeLessThanOrEqual(0.05);
  expect(shareWhere(({ p }) => p <= 0.05)).toBeGreaterThan(0.12);
});

test('four repeats still show a change in every metric, and seven show one in p99 alone', () => {
  const side = (repeats, ops, ms) =>
    Array.from({ length: repeats }, (_, repeat) => sampleOf({ ops: ops + repeat, ms: ms * (1 + repeat / 20) }));
  const verdicts = (changes) => Object.values(changes).map(({ verdict }) => verdict);
  expect(verdicts(changesOf(side(4, 2000, 1), side(4, 1000, 2)))).toEqual(Array(5).fill('slower'));
  expect(changesOf(side(7, 1000, 1), side(7, 1000, 2))).toMatchObject({
    khz: { verdict: 'no clear difference' },
    p99: { verdict: 'slower' },
  });
  expect(changesOf(side(4, 1000, 1), side(4, 1000, 2)).p99).toMatchObject({
    verdict: 'too few repeats',
    repeatsNeeded: 6,
  });
});

test.each([0, 1])('a comparison says that it was run %i whose operations failed', (failing) => {
  const runs = [0, 1].map((side) => ({
    ...blank,
    id: `r${side}`,
    samples: [sampleOf({ errors: side === failing ? { SQLITE_BUSY: 1000 } : {} })],
  }));
  expect(JSON.stringify(comparisonAnswer(compare(sidesOfRuns(runs))))).toContain(
    `SQLite in run ${failing + 1} failed 50 %`,
  );
});

test('a winner on the p99 of each repeat is overturned where all the operations together favour the loser', () => {
  const fixedRate = runOf({ plan: { rate: 100 } });
  const side = (id, msOf) => ({
    ...fixedRate,
    id,
    samples: Array.from({ length: 15 }, (_, repeat) => sampleOf({ repeat, rate: 100, ops: 100, ms: msOf(repeat) })),
  });
  const answerWith = (firstMs) =>
    JSON.stringify(
      comparisonAnswer(compare(sidesOfRuns([side('r0', () => 20), side('r1', (at) => (at ? 2 : firstMs))]))),
    );
  expect(answerWith(40)).toContain('the figures favour run 1');
  expect(answerWith(2)).not.toContain('the figures favour');
});
