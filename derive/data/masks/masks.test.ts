import { expect, test } from 'vitest';
import { Random } from '../../../core/script/random.ts';
import { Ladder } from './ladder.ts';
import { DAY_MS, Timeline } from './timeline.ts';

const random = new Random(3);
/** In order, as rows are by the day that they were made. */
const drawn = (count) => Array.from({ length: 3000 }, (_, at) => Math.floor((count * at) / 3000));
const NOW_MS = Date.parse('2030-01-01');

function ages() {
  const values = drawn(63).map((n) => String(18 + n));
  return [values, new Ladder({ values, digits: 0, anchors: [18], keptUpTo: 9, isOrdered: true, random }), '50', Number];
}

function days() {
  const timesMs = drawn(500).map((n) => NOW_MS - n * DAY_MS);
  const values = timesMs.map((ms) => new Date(ms).toISOString().slice(0, 10));
  return [values, new Timeline(timesMs, NOW_MS, [], random).maskFor({ kind: 'day' }), '2029-06-01', Date.parse];
}

test.each([ages, days])('%o with no gaps are not their own disguise, and a range finds as many', (column) => {
  const [values, mask, bound, sizeOf] = column();
  const shareOf = (holds) => values.filter(holds).length / values.length;
  expect(shareOf((value) => mask.of(value) === value)).toBeLessThan(0.25);
  expect(shareOf((value) => sizeOf(mask.of(value)) >= sizeOf(mask.bound(bound)))).toBeCloseTo(
    shareOf((value) => sizeOf(value) >= sizeOf(bound)),
    1,
  );
});
