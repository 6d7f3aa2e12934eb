import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { Random } from '../../../core/script/random.ts';
import { WaningTimeout } from './waning-timeout.ts';

test('a wait could always last to the end of its window or for the whole timeout, and never long past the end', () => {
  const database = new Database(':memory:', { timeout: 500 });
  const timeout = new WaningTimeout(database, 500);
  const random = new Random(1);
  timeout.begin();
  let nowMs = 0;
  for (const endMs of [900, 1100, 3000, Infinity])
    for (; nowMs < Math.min(endMs, 3100); nowMs += 7 * random.fraction()) {
      if (nowMs >= timeout.nextTrimMs) timeout.trim(nowMs, endMs);
      const timeoutMs = database.pragma('busy_timeout', { simple: true });
      expect(timeoutMs).toBeGreaterThanOrEqual(Math.min(500, endMs - nowMs));
      expect(timeoutMs).toBeLessThanOrEqual(Math.min(500, endMs - nowMs + 22));
      expect(timeout.cutAtMs).toBe(timeoutMs < 500 ? endMs : Infinity);
    }
});
