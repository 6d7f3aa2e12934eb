import { expect, test } from 'vitest';
import { measureTickMs, tickNotices } from './timer-tick.ts';

const noticesAfter = (...napsMs) => tickNotices(measureTickMs(() => napsMs.shift()));

test('a coarse timer is named, though the first nap ends early', () => {
  expect(noticesAfter(0.4, 15.7, 15.6, 31.2, 15.6)).toEqual([expect.stringContaining('ticks every 15.6 ms')]);
});

test('a busy machine is not taken for a coarse timer', () => {
  expect(noticesAfter(20, 35, 0.2, 18, 9)).toEqual([]);
});
