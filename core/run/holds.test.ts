import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { HoldLog, latencyOf, MOST_HOLDS } from './holds.ts';

test('every slow or failed operation is counted, and the longest of each script is exact', () => {
  const operation = fc.record({
    script: fc.nat(3),
    code: fc.constantFrom(undefined, '57014'),
    dueMs: fc.nat(200),
    ms: fc.nat(3000),
  });
  fc.assert(
    fc.property(fc.array(operation, { maxLength: 200 }), (operations) => {
      const log = new HoldLog();
      for (const { script, code, dueMs, ms } of operations) log.see(script, code, dueMs, 0, dueMs + ms);
      for (const script of [0, 1, 2, 3]) {
        const wanted = operations.filter((each) => each.script === script && (each.code || each.ms >= 2));
        const holds = log.list().filter((each) => each.script === script);
        expect(holds.reduce((total, { count }) => total + count, 0)).toBe(wanted.length);
        expect(Math.max(...holds.map(latencyOf))).toBe(Math.max(...wanted.map(({ ms }) => ms)));
      }
    }),
    { seed: 1 },
  );
});

test('an hour of slow operations fits the bound', () => {
  const log = new HoldLog();
  for (let dueMs = 0; dueMs < 3_600_000; dueMs += 40)
    log.see(dueMs % 7, undefined, dueMs, 0, dueMs + (dueMs === 80 ? 31 : 20));
  expect(log.list().length).toBeLessThanOrEqual(MOST_HOLDS);
  expect(log.list().reduce((total, { count }) => total + count, 0)).toBe(90_000);
  expect(log.list().find((hold) => latencyOf(hold) === 31).dueMs).toBe(80);
});
