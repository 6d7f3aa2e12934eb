import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { clockMs } from '../../core/base/clock.ts';
import { Tidying } from './tidying.ts';

test('tidying goes on into a warm-up until it has once been too slow, and never into a window unseen', async () => {
  const tidying = new Tidying();
  const slow = delay(40);
  const wasOver = await tidying.beside(10, slow);
  const windowStartMs = clockMs();
  await slow;
  expect([wasOver(windowStartMs), wasOver(clockMs())]).toEqual([false, true]);
  expect((await tidying.beside(10, delay(5)))(clockMs())).toBe(true);
});

test('with no warm-up it is always waited for', async () => {
  expect((await new Tidying().beside(0, delay(5)))(clockMs())).toBe(true);
});
