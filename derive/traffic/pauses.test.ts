import { expect, test } from 'vitest';
import { Random } from '../../core/script/random.ts';
import { pauseBefore } from './pauses.ts';

const pauseOf = (pausesMs, atMs = 1234) =>
  pauseBefore(
    0,
    pausesMs.map((pauseMs) => ({ atMs, sent: [[{ pauseMs }]] })),
  );

test.each([0.02, 0.2, 0.7, 30])('a pause of %f ms is found from times in whole milliseconds', (ms) => {
  const random = new Random(1);
  const seen = Array.from({ length: 5000 }, () => Math.floor(random.fraction() + ms));
  expect(Math.abs(pauseOf(seen) - ms)).toBeLessThan(0.02);
});

test('a cold start hardly counts, a call that a twentieth of them make does, and whole seconds tell nothing', () => {
  expect(pauseOf([900, ...Array(9).fill(2)])).toBeCloseTo(2.1);
  expect(pauseOf([...Array(5).fill(300), ...Array(95).fill(0)])).toBe(15);
  expect([pauseOf([1000, 0], 5000), pauseOf([undefined])]).toEqual([0, 0]);
});
