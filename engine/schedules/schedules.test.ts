import { expect, test } from 'vitest';
import { fold } from '../../core/run/events.ts';
import { runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { scheduleFor } from './index.ts';

/** Runs a plan's schedule against `model`, which says how each step would have gone. */
async function schedule(plan, model = () => ({}), stored = {}) {
  const sampling = {
    run: runOf({ plan, samples: [], ...stored }),
    steps: [],
    leftMs: () => Infinity,
    elapsedMs: () => 0,
    async takeSample({ series, ...step }, later) {
      const sample = sampleOf({ ...step, series: series.id, ...model({ ...step, series: series.id }) });
      sampling.steps.push({ ...step, series: series.id, later: later.length });
      sampling.run = fold(sampling.run, { type: 'sample', sample });
      return sample;
    },
    found: async (capacity) => void (sampling.run = fold(sampling.run, { type: 'capacity', capacity })),
  };
  await scheduleFor(sampling.run.plan)(sampling);
  return sampling;
}

const TWO_BY_TWO = { accesses: 'direct,rwlock', clients: '1,4', repeats: 2 };
const order = ({ steps }) => steps.map(({ series, clients, repeat }) => `${repeat}:${clients}:${series}`).join(' ');

test('a sweep finishes a pass before the next, and reverses the series in every other', async () => {
  const swept = await schedule({ ...TWO_BY_TWO, rate: 50 });
  expect(order(swept)).toBe('0:1:0 0:1:1 0:4:0 0:4:1 1:1:1 1:1:0 1:4:1 1:4:0');
  expect(swept.steps.map(({ later, rate }) => [later, rate])).toEqual(
    [7, 6, 5, 4, 3, 2, 1, 0].map((later) => [later, 50]),
  );
});

test('a resumed sweep takes only what is missing', async () => {
  const samples = (await schedule(TWO_BY_TWO)).run.samples.slice(0, 5);
  expect(order(await schedule(TWO_BY_TWO, undefined, { samples }))).toBe('1:1:0 1:4:1 1:4:0');
});

const SEARCH = { capacity: true, p99Ms: 10, clients: '1,4,16', repeats: 3 };
/** Peaks at 10,000 a second from 4 clients, and is slow from `knee` up. */
const server =
  (knee) =>
  ({ clients, rate }) =>
    rate === undefined
      ? { ops: { 1: 3000, 4: 9800, 16: 10_000 }[clients] }
      : { ops: Math.round(rate), ms: rate < knee ? 0.1 : 50 };

test.each([700, 2500, 6000, 9500])(
  'a search ends just under a knee at %i, on the fewest clients near the peak',
  async (knee) => {
    const { run, steps } = await schedule(SEARCH, server(knee));
    const [{ clients, rate }] = run.capacities;
    expect(clients).toBe(4);
    expect(rate).toBeLessThan(knee);
    // Seven halvings of 10,400 leave steps of 81, and the search stops once it is within 4 %.
    expect(rate).toBeGreaterThan(Math.min(knee - 82, knee / 1.04));
    expect(steps.filter(({ purpose }) => purpose === 'result')).toMatchObject(
      [0, 1, 2].map((repeat) => ({ repeat, rate, clients })),
    );
  },
);

test('a rate that held once by luck is lowered until all its repeats hold', async () => {
  const { run } = await schedule(SEARCH, (step) => server(step.purpose === 'search' ? 6000 : 4500)(step));
  expect(run.capacities[0].rate).toBeLessThan(4500);
  expect(run.capacities[0].rate).toBeGreaterThanOrEqual(4500 * 0.85);
});

test.each([
  ['its peak', [0, 1, 2]],
  ['its first step', [3]],
  ['five steps', [3, 4, 5, 6, 7]],
])('a stall during %s does not cap a search', async (_, stalled) => {
  let taken = 0;
  const { run } = await schedule(SEARCH, (step) => {
    const usual = server(9000)(step);
    return stalled.includes(taken++) ? { ops: Math.round(usual.ops / 10), ms: 50 } : usual;
  });
  expect(run.capacities[0].rate).toBeGreaterThan(9000 / 1.3);
  expect(run.capacities[0].rate).toBeLessThan(9000);
});

test('a goal that no rate meets has no capacity, and a series that has one is not searched again', async () => {
  const capacities = [{ series: 0, clients: 4, rate: 100 }];
  const { run, steps } = await schedule({ ...SEARCH, accesses: 'direct,rwlock' }, server(0), { capacities });
  expect(run.capacities).toEqual([...capacities, { series: 1, clients: 4, rate: null }]);
  expect(new Set(steps.map(({ series, purpose }) => `${series} ${purpose}`))).toEqual(new Set(['1 search']));
});
