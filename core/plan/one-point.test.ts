import { expect, test } from 'vitest';
import { runOf } from '../../e2e/support/made-up.ts';
import { builtInPresets } from '../../engine/documents/catalog.ts';
import { repeatsOf, spanOf } from './load.ts';
import { sustaining } from './one-point.ts';
import { atItsEffort, editPlan, parsePlan } from './plan.ts';
import { withChange } from './variants.ts';

const MIXED = {
  databases: ['sqlite', 'postgres'],
  settings: { synchronous: 'FULL', work_mem: '8MB' },
  latencyMs: 1,
  batch: 5,
  ops: 100,
  label: 'before',
  variants: [{ name: 'indexed', sql: 'CREATE INDEX more ON posts (id)' }],
  alongside: [{ label: 'after', workloads: ['read-post'], accesses: ['pool:2'] }],
};

test.each([...builtInPresets().map(({ id, plan }) => [id, plan]), ['a mixed plan', MIXED]])(
  'each series of %s can be sustained alone, just as it was',
  (_, plan) => {
    const run = runOf({ plan, samples: [] });
    const essence = ({ workloads }, series) => {
      const names = ['id', 'label', 'side', 'workload', 'variant', 'varied', 'change'];
      const { setup, scripts } = withChange(workloads[series.workload], series);
      return { ...Object.fromEntries(Object.entries(series).filter(([key]) => !names.includes(key))), setup, scripts };
    };
    for (const series of run.series) {
      const changes = sustaining(run, { series, clients: 3, rate: 70 });
      const alone = runOf({ plan: editPlan(atItsEffort(run.plan), changes), samples: [] });
      expect(alone.series.map((each) => essence(alone, each))).toEqual([essence(run, series)]);
      expect(alone.plan).toMatchObject({ clients: [3], rate: 70, capacity: false });
      expect([spanOf(alone.plan).windowMs, repeatsOf(alone.plan)]).toEqual([600_000, 1]);
    }
  },
);

test("sustaining replaces a plan's windows, but not those of a capacity search", () => {
  const sustain = (plan) => parsePlan(editPlan({ durationMs: 200, repeats: 3, ...plan }, { sustainMs: '1h' }));
  expect(spanOf(sustain({})).windowMs).toBe(3_600_000);
  expect(sustain({ capacity: true, p99Ms: 5 })).toMatchObject({ durationMs: 200, repeats: 3, sustainMs: 3_600_000 });
  expect(() => parsePlan({ sustainMs: '1m', ops: 5 })).toThrow('A sustained run is its own window');
  expect(() => parsePlan({ sustainMs: '25h' })).toThrow('A sustained run must be from 1s to 86400s');
});
