import { expect, test } from 'vitest';
import { Random } from '../../core/script/random.ts';
import { bareGapMs, LogGaps, pauseBefore } from './pauses.ts';

/** A log has gaps, and a recording has pauses. */
const pauseOf = (pausesMs, tickMs = 1, field = 'gapMs') =>
  pauseBefore(
    0,
    pausesMs.map((ms) => ({ sent: [[{ [field]: ms }]] })),
    { bareMs: 0, tickMs },
  );

test.each([0.02, 0.2, 0.7, 30])('a pause of %f ms is found from times in whole milliseconds', (ms) => {
  const random = new Random(1);
  const seen = Array.from({ length: 5000 }, () => Math.floor(random.fraction() + ms));
  expect(Math.abs(pauseOf(seen) - ms)).toBeLessThan(0.02);
});

test('a cold start hardly counts, and a call that a twentieth of them make does', () => {
  expect(pauseOf([900, ...Array(9).fill(2)])).toBeCloseTo(2.1);
  expect(pauseOf([...Array(5).fill(300), ...Array(95).fill(0)])).toBe(15);
  expect([pauseOf([1000, 0], 1000), pauseOf([undefined])]).toEqual([0, 0]);
});

test.each([
  [4, 20_000, 4],
  [30, 20_000, 30],
  [2500, 200, 2500],
  [4, 200, 0],
])('from whole seconds, a pause of %f ms in %i calls is taken for %f', (ms, length, foundMs) => {
  const random = new Random(1);
  const seen = Array.from({ length }, () => 1000 * Math.floor(random.fraction() + ms / 1000));
  expect(Math.abs(pauseOf(seen, 1000) - foundMs)).toBeLessThanOrEqual(0.25 * foundMs);
});

test("the recorder's hiccups are no pause where there is usually none, and a real pause keeps its tail", () => {
  expect(pauseOf([...Array(20).fill(0.5), ...Array(80).fill(0.002)], 1, 'pauseMs')).toBeCloseTo(0.002, 5);
  expect(pauseOf([...Array(20).fill(0.5), ...Array(80).fill(0.1)], 1, 'pauseMs')).toBeCloseTo(0.18, 5);
});

test("a proxy's bare gap is as long as its BEGIN, unless that crossed a network", () => {
  expect([bareGapMs('proxy', 0.054), bareGapMs('proxy', 0.8), bareGapMs('hook', 0.054)]).toEqual([0.054, 0.035, 0]);
});

test.each([
  [[0.045, 0.06, 0.4], 0.045],
  [[0.01, 0.07, 0.4], 0.07],
  [[0.3, 5], 0.1],
  [[], 0.1],
])('statements that come after %j ms show a bare gap of %f, in times of whole milliseconds', (gapsMs, bareMs) => {
  const [random, gaps] = [new Random(2), new LogGaps()];
  for (const [shape, ms] of gapsMs.entries())
    for (let call = 0; call < 5000; call++) gaps.see(shape, Math.floor(random.fraction() + ms));
  expect(Math.abs(gaps.bareMs - bareMs)).toBeLessThan(0.01);
});
