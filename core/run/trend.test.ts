import { expect, test } from 'vitest';
import { trendChart, trendOf } from './trend.ts';

const runAt = (id, khz, machine = 'small') => ({
  id,
  digest: {
    application: 'shop',
    conditions: { machine, workload: 'w', load: 'l' },
    peaks: [{ series: 'SQLite', clients: 1, khz, repeatsKhz: [0, 3, 1, 4, 2, 6, 5].map((n) => khz + n / 1000) }],
  },
});
const LATEST_FIRST = [runAt('d', 9, 'large'), runAt('c', 2), runAt('b', 4), runAt('a', 4)];
const brief = (points) => points.map(({ run, percent, verdict, breaks }) => [run.id, percent, verdict, breaks]);

test('a run is set against the first like it, and never across a change of machine', () => {
  expect(brief(trendOf(LATEST_FIRST, 'shop'))).toEqual([
    ['a', undefined, undefined, []],
    ['b', 0, undefined, []],
    ['c', -50, 'slower', []],
    ['d', undefined, undefined, ['machine']],
  ]);
});

test('a pinned run is the baseline', () => {
  expect(brief(trendOf(LATEST_FIRST, 'shop', 'c'))[0]).toEqual(['a', 100, 'faster', []]);
});

test('a series that the first run lacked has its own baseline', () => {
  const [first] = LATEST_FIRST.slice(-1);
  const other = { ...first, digest: { ...first.digest, peaks: [{ ...first.digest.peaks[0], series: 'PostgreSQL' }] } };
  expect(brief(trendOf([runAt('c', 2), runAt('b', 4), other], 'shop'))[2]).toEqual(['c', -50, 'slower', []]);
});

test('a line goes on past a run that was unlike it, and only what is new is marked', () => {
  const list = [runAt('e', 3), ...LATEST_FIRST].map((run) => ({ ...run, startedAt: '2026-01-01T00:00:00Z' }));
  const points = trendOf(list, 'shop');
  expect(points.map(({ firstAlike }) => firstAlike)).toEqual([0, 0, 0, 3, 0]);
  expect(JSON.stringify(trendChart('shop', points)).match(/new machine/g)).toHaveLength(1);
});
