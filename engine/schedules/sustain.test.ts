import { expect, test } from 'vitest';
import { fold } from '../../core/run/events.ts';
import { pointsOf } from '../../core/run/points.ts';
import { runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { scheduleFor } from './index.ts';

/** Against a database that does 10,000 a second, and whose second series is never quick enough. */
async function schedule(plan, stored = {}) {
  const sampling = {
    run: runOf({ plan: { accesses: 'direct,rwlock', sustainMs: '1m', ...plan }, samples: [], ...stored }),
    async takeSample({ series, ...step }) {
      const sample = sampleOf({ ...step, series: series.id, ops: step.rate ?? 10_000, ms: series.id ? 50 : 0.1 });
      sampling.run = fold(sampling.run, { type: 'sample', sample });
      return sample;
    },
    elapsedMs: () => 0,
    leftMs: () => Infinity,
    found: async (capacity) => void (sampling.run = fold(sampling.run, { type: 'capacity', capacity })),
  };
  await scheduleFor(sampling.run.plan)(sampling);
  return sampling.run;
}

test('each point is sustained once', async () => {
  const { samples } = await schedule({ clients: '1,4', rate: 50 });
  expect(samples.map(({ series, clients, rate, purpose }) => [series, clients, rate, purpose].join())).toEqual([
    '0,1,50,sustained',
    '1,1,50,sustained',
    '0,4,50,sustained',
    '1,4,50,sustained',
  ]);
});

test('each capacity that is found is sustained once, and that is not one of its repeats', async () => {
  const plan = { capacity: true, p99Ms: 10, clients: '2', repeats: 3 };
  const run = await schedule(plan);
  const { samples, capacities } = run;
  expect(samples.filter(({ purpose }) => purpose === 'sustained')).toMatchObject([capacities[0]]);
  expect(pointsOf(run).map((point) => point.samples.length)).toEqual([3]);
  expect((await schedule(plan, { samples, capacities })).samples).toEqual(samples);
  expect((await schedule(plan, { samples: samples.slice(0, -1), capacities })).samples).toEqual(samples);
});

test('a part gives way to the next, and stands for its point only until a whole sample does', () => {
  const part = (seconds) => sampleOf({ seconds, partial: true });
  const secondsAfter = (...events) =>
    pointsOf(events.reduce(fold, runOf({ samples: [part(9)] }))).flatMap(({ samples }) =>
      samples.map(({ seconds }) => seconds),
    );
  const at = (type, sample) => ({ type, sample, position: 1 });
  expect(secondsAfter(at('part', part(2)))).toEqual([9]);
  expect(secondsAfter(at('part', part(2)), at('part', part(12)))).toEqual([12]);
  expect(secondsAfter(at('part', part(12)), at('part', undefined))).toEqual([9]);
  expect(secondsAfter(at('part', part(12)), at('sample', sampleOf({ seconds: 60 })))).toEqual([60]);
});
