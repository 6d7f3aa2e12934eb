import { expect, onTestFinished, test, vi } from 'vitest';
import { parsePlan } from '../../core/plan/plan.ts';
import { sandbox } from '../../e2e/support/sandbox.ts';
import { withPreparedPlan } from './prepared-plan.ts';
import { Sampler } from './sampler.ts';
import { Settling } from './settling.ts';

const windowOf = (serverFaultsPerMs, ops = [400, 400, 400], database = 1) => ({
  timeline: { stepMs: 100, ops },
  seconds: 0.3,
  ops: ops.reduce((a, b) => a + b),
  metrics: { serverFaultsPerMs },
  cpu: { database },
});

/** How many of `windows` are taken, at 500 ms each. */
const takenOf = (windows, settling = new Settling()) =>
  windows.findIndex((_, at) => !settling.needsAnother(windows.slice(0, at + 1), 500 * (at + 1))) + 1;
const faulting = (...rates) => rates.map((rate) => windowOf(rate));

test('windows go on while the faults fall, until they are few for the busy cores, or 4 s are spent', () => {
  expect(takenOf(faulting(72, 37, 25, 11, 7))).toBe(4);
  expect(takenOf(faulting(3, 2))).toBe(1);
  expect(takenOf([windowOf(72, undefined, 8), windowOf(37)])).toBe(1);
  expect(takenOf(faulting(...Array.from({ length: 12 }, (_, at) => 1000 * 0.8 ** at)))).toBe(8);
});

test('faults that never fall cost one more window, once', () => {
  const settling = new Settling();
  expect(takenOf(faulting(50, 49, 50), settling)).toBe(2);
  expect(takenOf(faulting(52, 49), settling)).toBe(1);
  expect(takenOf(faulting(90, 51, 50), settling)).toBe(2);
});

test('a workload that slows as it runs is measured near its seed', () => {
  expect(takenOf([windowOf(72, [600, 400, 300]), windowOf(20)])).toBe(1);
});

test('where the faults cannot be seen, windows go on while the rate rises in them', () => {
  const rates = [
    [200, 300, 400],
    [400, 450, 500],
    [500, 490, 510],
  ];
  expect(takenOf(rates.map((ops) => windowOf(undefined, ops)))).toBe(3);
  expect(takenOf([windowOf(undefined, [2, 3, 5]), windowOf(undefined)])).toBe(1);
});

test.each([
  [undefined, 600],
  [100, undefined],
])(
  'with a warm-up of %s, windows that do not stand add %s ms, and their writes are checked',
  async (warmupMs, addedMs) => {
    const box = sandbox();
    vi.stubEnv('KILOHERTZ_HOME', box.path('home'));
    const judged = vi.spyOn(Settling.prototype, 'needsAnother').mockImplementation((windows) => windows.length < 3);
    onTestFinished(() => (judged.mockRestore(), box.remove()));
    const plan = parsePlan({ workloads: ['write-post'], databases: ['postgres'], clients: 2, warmupMs });
    const sample = await withPreparedPlan({ plan }, { signal: new AbortController().signal, emit() {} }, (prepared) =>
      new Sampler(prepared, { id: 'settling', samples: [] }).take({
        ...{ series: prepared.series[0], clients: 2, repeat: 0, rate: undefined },
        span: { warmupMs: 100, windowMs: 200, ops: undefined },
      }),
    );
    expect(sample.seconds).toBeCloseTo(0.2);
    expect(sample.metrics.settlingMs).toBe(addedMs);
    expect(sample.checkedWrites).toBeGreaterThanOrEqual(sample.ops);
    expect('serverFaultsPerMs' in sample.metrics).toBe(process.platform === 'linux');
  },
  60_000,
);
