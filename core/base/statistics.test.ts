import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import scipy from '../../e2e/fixtures/scipy.json' with { type: 'json' };
import { judge } from '../conclusions/changes.ts';
import { costOf } from '../conclusions/goal.ts';
import { Random } from '../script/random.ts';
import { mannWhitneyP, medianInterval, repeatsNeeded } from './statistics.ts';

test('p-values equal those of SciPy, with and without ties', () => {
  expect(scipy.rankTests).not.toEqual([]);
  for (const { a, b, p } of scipy.rankTests) expect(mannWhitneyP(a, b) / p).toBeCloseTo(1, 9);
});

test('intervals of the median equal those of SciPy', () => {
  expect(scipy.medianIntervals).not.toEqual([]);
  for (const { values, low, high } of scipy.medianIntervals)
    expect(medianInterval(values)).toMatchObject({ low, high });
  expect(medianInterval([3, 1, 2])).toEqual({ low: 1, high: 3, confidence: 0.75 });
});

test('one point needs 4 repeats, and 33 need 7', () => {
  expect([repeatsNeeded(0.05), repeatsNeeded(0.05 / 33)]).toEqual([4, 7]);
  expect(judge([1, 2, 3], [11, 12, 13], 0.05, true).verdict).toBe('too few repeats');
  expect(judge([1, 2, 3, 4], [11, 12, 13, 14], 0.05, true)).toMatchObject({ verdict: 'faster', percent: 400 });
  expect(judge([1, 2, 3, 4], [11, 12, 13, 14], 0.05, false).verdict).toBe('slower');
});

test.each([
  [1, 7],
  [11, 7],
  [33, 7],
  [11, 10],
])('identical sweeps of %i points and %i repeats differ at most one time in twenty', (points, repeats) => {
  const random = new Random(points, repeats);
  const draw = () => Array.from({ length: repeats }, () => 10 * Math.exp(0.2 * random.normal()));
  const differs = (alpha) =>
    Array.from({ length: points }, () => judge(draw(), draw(), alpha, true).verdict).some(
      (verdict) => verdict !== 'no clear difference',
    );
  const share = (alpha, sweeps) => Array.from({ length: sweeps }, () => differs(alpha)).filter(Boolean).length / sweeps;
  expect(share(0.05 / points, 2000)).toBeLessThanOrEqual(0.05);
  if (points > 1) expect(share(0.05, 100)).toBeGreaterThan(0.2);
});

test('the interval excludes no change exactly when the verdict is clear', async () => {
  const values = fc.uniqueArray(fc.integer({ min: 1, max: 1e6 }), { minLength: 14, maxLength: 14 });
  await fc.assert(
    fc.property(values, fc.constantFrom(1.000001, 2.000001, 9.000001), (all, factor) => {
      const { verdict, lowPercent, highPercent } = judge(
        all.slice(0, 7),
        all.slice(7).map((value) => value * factor),
        0.01,
        true,
      );
      expect(lowPercent > 0 || highPercent < 0).toBe(verdict !== 'no clear difference');
    }),
    { seed: 2, numRuns: 300 },
  );
});

test('$100 a month at 11,227 a second', () => {
  const { perMillionOps, monthlyPerOpsPerSecond } = costOf(100, 11_227);
  expect([perMillionOps.toFixed(4), monthlyPerOpsPerSecond.toFixed(4)]).toEqual(['0.0034', '0.0089']);
});
