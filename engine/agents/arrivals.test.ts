import { expect, test } from 'vitest';
import { runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { checkedResult, eventChecker } from './arrivals.ts';

const run = runOf({ samples: [] });
const started = (fields = {}) => ({ type: 'started', run: { ...run, ...fields } });
const sample = (fields = {}) => ({ type: 'sample', sample: sampleOf(fields) });
const checker = (stored?) =>
  eventChecker({ host: 'ssh://far', plan: run.plan, stored, isInHistory: (id) => id === 'mine' });

test("a host's run is dated by our calendar, and a resumed one keeps the samples that we have", () => {
  const since = new Date().toISOString();
  expect(checker()(started({ startedAt: '1999-01-01T00:00:00.000Z' })).run.startedAt >= since).toBe(true);
  const stored = runOf();
  expect(checker(stored)(started()).run).toMatchObject({ startedAt: stored.startedAt, samples: stored.samples });
});

test('a series that a tuning adds can then have samples', () => {
  const events = [started(), { type: 'series', series: { ...run.series[0], id: 1 } }, sample({ series: 1 })];
  expect(events.map(checker()).slice(1)).toEqual(events.slice(1));
});

test.each([
  ['a series twice', [started(), { type: 'series', series: run.series[0] }], /does not fit/],
  ["another run's id", [started({ id: 'mine' })], /not asked for/],
  ['a plan that reaches further', [started({ plan: { ...run.plan, sshConfig: '/tmp/config' } })], /not asked for/],
  ['a series with no workload', [started({ workloads: [] })], /damaged/],
  ['a sample before its run', [sample()], /out of order/],
  ['a second run', [started(), started()], /out of order/],
  ['a sample after the end', [started(), { type: 'finished', status: 'done' }, sample()], /out of order/],
  ['a sample of no series', [started(), sample({ series: 7 })], /series that the run lacks/],
  [
    'samples without end',
    [started(), ...Array(11).fill(sample({ errorMessages: { X: 'x'.repeat(1e7) } }))],
    /more than/,
  ],
])('%s is refused', (_, events, message) => {
  const check = checker();
  events.slice(0, -1).forEach(check);
  expect(() => check(events.at(-1))).toThrow(message);
});

test('a result of the wrong shape is refused', () => {
  expect(() => checkedResult('doctor', [{ name: 'CPU' }])).toThrow(/value/);
});

test("a host's trial keeps where the databases differ", () => {
  const side = (database) => ({ database, text: 'SELECT 1 / 2.0', values: '', outcome: '1 row', rows: [database] });
  const differences = [{ script: 'read', reason: 'different rows', sides: [side('SQLite'), side('PostgreSQL')] }];
  const trials = [{ database: 'PostgreSQL', statements: [], differences }];
  expect(checkedResult('tryOnce', trials)).toEqual(trials);
});
