import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Random } from '../script/random.ts';
import { Histogram, meanMs, mergeHistograms, quantileInterval, quantileMs, standardDeviationMs } from './histogram.ts';
import { added, addTimelines, Timeline } from './timeline.ts';

const latencies = fc.array(
  fc.double({ min: -4, max: 5, noNaN: true }).map((power) => 10 ** power),
  { minLength: 1, maxLength: 400 },
);
const seeded = { seed: 1, numRuns: 150 };

function of(values) {
  const histogram = new Histogram();
  for (const value of values) histogram.record(value, 1);
  return histogram.stored();
}

test('quantiles are within 1 % of exact ones, and min and max are exact', async () => {
  await fc.assert(
    fc.property(latencies, fc.integer({ min: 1, max: 1000 }), (values, perMille) => {
      const sorted = values.toSorted((a, b) => a - b);
      const exact = sorted[Math.ceil((perMille * sorted.length) / 1000) - 1];
      expect(Math.abs(quantileMs(of(values), perMille / 1000) / exact - 1)).toBeLessThan(0.01);
      expect(of(values)).toMatchObject({ minMs: sorted[0], maxMs: sorted.at(-1), count: values.length });
    }),
    seeded,
  );
});

test('merging equals recording together', async () => {
  await fc.assert(
    fc.property(latencies, latencies, (a, b) => {
      const { buckets, count, minMs, maxMs } = of([...a, ...b]);
      expect(mergeHistograms([of(a), of([]), of(b)])).toMatchObject({ buckets, count, minMs, maxMs });
    }),
    seeded,
  );
});

test('mean and deviation, and no figure from nothing', () => {
  const histogram = of([2, 4, 4, 4, 5, 5, 7, 9]);
  expect([meanMs(histogram), standardDeviationMs(histogram)]).toEqual([5, 2]);
  expect([quantileMs(of([]), 0.5), meanMs(of([]))]).toEqual([null, null]);
});

test('an open-ended timeline loses no count as it coarsens', async () => {
  await fc.assert(
    fc.property(latencies, latencies, (first, second) => {
      const lists = [first, second];
      const timelines = lists.map((moments) => {
        const timeline = new Timeline(Infinity, added);
        for (const ms of moments) timeline.record(ms, 1);
        return timeline.steps();
      });
      const { ops, stepMs } = addTimelines(timelines);
      expect(ops).toEqual(ops.map((_, step) => lists.flat().filter((ms) => Math.floor(ms / stepMs) === step).length));
      expect(ops.reduce(added)).toBe(lists.flat().length);
    }),
    seeded,
  );
});

test.each([100, 400, 3000])(
  'the interval from %i operations holds the true p99, and is open above when few',
  (count) => {
    const random = new Random(count);
    const trueMs = -Math.log(0.01);
    const intervals = Array.from({ length: 300 }, () => {
      const histogram = new Histogram();
      for (let taken = 0; taken < count; taken++) histogram.record(-Math.log(1 - random.fraction()), 1);
      return quantileInterval(histogram.stored(), 0.99, 0.05);
    });
    expect(intervals.filter(({ lowMs }) => lowMs > trueMs).length).toBeLessThanOrEqual(15);
    expect(intervals.filter(({ highMs }) => highMs < trueMs).length).toBeLessThanOrEqual(15);
    expect(intervals.every(({ lowMs }) => lowMs > trueMs / 3)).toBe(true);
    expect(intervals.every(({ highMs }) => (count < 299 ? highMs === Infinity : highMs < 4 * trueMs))).toBe(true);
  },
);
