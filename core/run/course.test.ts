import { expect, test } from 'vitest';
import { histogramOf } from '../../e2e/support/made-up.ts';
import { courseOf } from '../../e2e/support/made-up-course.ts';
import { sum } from '../base/collections.ts';
import { formatClock, formatLength } from '../base/format.ts';
import { Random } from '../script/random.ts';
import { MOST_STRETCHES } from './course-log.ts';
import { courseSchema } from './course.ts';
import { quantileMs } from './histogram.ts';
import { growthOf, trendOf } from './lasting.ts';
import { RING_BYTES, RING_STEPS, StepRing } from './step-counts.ts';

test('an operation is counted in the step in which it ended, however late that is read', () => {
  const memory = new Uint8Array(new SharedArrayBuffer(RING_BYTES));
  const [writer, reader] = [new StepRing(memory, 5000, 100), new StepRing(memory, 5000, 100)];
  for (const lap of [0, RING_STEPS]) {
    for (const [atMs, ms] of [
      [0, 1],
      [99.9, 2],
      [100, 40],
      [350, 8],
    ]) {
      writer.count(5000 + lap * 100 + atMs, 3);
      writer.latencyAt(5000 + lap * 100 + atMs).record(ms + lap, 3);
    }
    writer.fail(5250 + lap * 100);
    expect([0, 1, 2, 3].map((step) => reader.take(lap + step))).toEqual([
      { ops: 6, errors: 0, latency: histogramOf([1 + lap, 3], [2 + lap, 3]) },
      { ops: 3, errors: 0, latency: histogramOf([40 + lap, 3]) },
      { ops: 0, errors: 1, latency: histogramOf() },
      { ops: 3, errors: 0, latency: histogramOf([8 + lap, 3]) },
    ]);
  }
});

test.each([1, 180, 181, 361, 3000])(
  '%i steps merge into what each stretch would have been, and keep the worst',
  (count) => {
    const random = new Random(count);
    const steps = Array.from({ length: count }, () => ({
      ops: 1 + Math.floor(random.fraction() * 1e6),
      ms: random.exponential() * 10,
      checkpoints: Number(random.fraction() < 0.1),
    }));
    const course = courseSchema.parse(courseOf(count, (step) => steps[step]));
    expect(course.stretches.length).toBeLessThanOrEqual(MOST_STRETCHES);
    expect(course.stretches.map(({ fromMs }) => fromMs).concat(count * 1000)).toEqual([
      0,
      ...course.stretches.map(({ toMs }) => toMs),
    ]);
    for (const stretch of course.stretches) {
      const own = steps.slice(stretch.fromMs / 1000, stretch.toMs / 1000);
      const histogram = histogramOf(...own.map(({ ms, ops }) => [ms, ops]));
      expect(stretch).toMatchObject({
        ops: sum(own.map(({ ops }) => ops)),
        latency: { p50Ms: quantileMs(histogram, 0.5), p99Ms: quantileMs(histogram, 0.99), maxMs: histogram.maxMs },
        lowestKhz: Math.min(...own.map(({ ops }) => ops)) / 1000,
        checkpoints: sum(own.map(({ checkpoints }) => checkpoints)),
      });
    }
    expect(steps[course.slowest.fromMs / 1000].ops).toBe(Math.min(...steps.map(({ ops }) => ops)));
    expect(steps[course.laggiest.fromMs / 1000].ms).toBe(Math.max(...steps.map(({ ms }) => ms)));
  },
);

test('one bad second in a day is still there at its end, and breaks the goal', () => {
  const course = courseOf(86_400, (step) => (step === 12_345 ? { ops: 7, ms: 900 } : {}), {
    p99Ms: 20,
    targetRate: 500,
  });
  expect(course.stretches).toHaveLength(169);
  expect(course.slowest).toMatchObject({ fromMs: 12_345_000, toMs: 12_346_000, ops: 7 });
  const once = { firstMs: 12_345_000, totalMs: 1000 };
  expect(course.breaches).toEqual({ latency: once, target: once });
}, 120_000);

test.each([
  [{ p99Ms: 20 }, { ops: 0 }, ['latency']],
  [{ p99Ms: 20, rate: 0.1 }, { ops: 0 }, []],
  [{ p99Ms: 20, rate: 1000 }, { ops: 0, backlog: 1100 }, ['latency', 'backlog']],
  [{ rate: 1000, targetRate: 1000 }, { ops: 950, backlog: 50 }, []],
  [{ p99Ms: 20 }, { errors: 1 }, ['errors']],
  [{}, { errors: 1, ms: 900 }, []],
])('under %j, a step of %j breaks %j', (goal, step, kinds) => {
  expect(Object.keys(courseOf(1, () => step, goal).breaches)).toEqual(kinds);
});

test.each([
  ['steady', (step) => (step % 30 < 5 ? 300 : 1000)],
  ['falling', (step) => 1000 - step],
  ['uneven', (step) => (step > 200 && step < 400 ? 100 : 1000)],
  ['rising', (step) => 500 + step],
  ['uneven', (step) => (step > 560 && step < 595 ? 0 : 1000)],
])('a rate that is %s is called so', (shape, opsAt) => {
  expect(trendOf(courseOf(600, (step) => ({ ops: opsAt(step) }))).shape).toBe(shape);
});

test("growth is that of the later half, and leaves out a server's WAL", () => {
  const sized = courseOf(100, (step) => ({ databaseBytes: 1e6 * Math.max(step, 20), walBytes: 3e6 * step }));
  const course = { ...sized, freeBytes: 8e9 };
  expect(growthOf(course, undefined)).toEqual({ bytesPerMs: 1000, fillsInMs: 8e6 });
  expect(growthOf(course, { bytes: 3e8, expectedBytes: 4e6 })).toEqual({ bytesPerMs: 4000, fillsInMs: 2e6 });
  expect(growthOf(courseOf(100), undefined)).toBeUndefined();
});

test('a WAL that checkpoints hold is no growth, and the file is read only after them', () => {
  const paceOf = (stepAt) => growthOf(courseOf(100, stepAt), { bytes: 4e6, expectedBytes: 4e6 }).bytesPerMs;
  const every = (steps, bytesEach) => (step) => ({
    checkpoints: Number(step % steps === 0),
    databaseBytes: 20_000 + Math.floor(step / steps) * bytesEach,
    walBytes: Math.min(1, step / steps) * 4e6,
  });
  expect(paceOf(every(30, 3e6))).toBe(100);
  expect(paceOf(every(30, 0))).toBe(0);
  expect(paceOf(every(120, 3e6))).toBeUndefined();
});

test('a few new pages are neither a pace nor a database that does not grow', () => {
  const course = courseOf(12, (step) => ({ databaseBytes: 7e6 + 8192 * step }));
  expect(growthOf(course, undefined)).toEqual({ bytesPerMs: undefined });
});

test('moments and lengths', () => {
  expect([0, 300, 59_960, 750_000, 3_900_000].map(formatClock)).toEqual(['0:00', '0:00.3', '1:00', '12:30', '1:05:00']);
  expect([45_000, 598_900, 600_000, 5_430_000].map(formatLength)).toEqual([
    '45 s',
    '9 min 58 s',
    '10 min',
    '1 h 30 min',
  ]);
});
