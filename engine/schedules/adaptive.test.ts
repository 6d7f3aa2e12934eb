import { describe, expect, test } from 'vitest';
import { maxBy, mean } from '../../core/base/collections.ts';
import { regressionGate } from '../../core/conclusions/gate.ts';
import { answerOf } from '../../core/conclusions/index.ts';
import { verdictRecords } from '../../core/conclusions/verdict-records.ts';
import { comparisonOf } from '../../core/export/index.ts';
import { budgetMsOf } from '../../core/plan/load.ts';
import { fold } from '../../core/run/events.ts';
import { levelsOf } from '../../core/run/points.ts';
import { Random } from '../../core/script/random.ts';
import { histogramOf, runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { scheduleFor } from './index.ts';

const SAMPLE_MS = 500;
const TWO = { accesses: 'direct,rwlock', clients: '1,4,16' };
const blank = sampleOf();

/** One sitting at Auto effort. `model` gives a step's operations or its fields, and `noise` multiplies the first. */
async function measure(plan, model, { noise = 0.03, seed = 1, primingMs = 0, ...stored } = {}) {
  const random = new Random(seed, stored.samples?.length ?? 0);
  const sampling = {
    run: runOf({ plan: { effort: 'auto', ...plan }, samples: [], seed, ...stored }),
    steps: [],
    spentMs: 0,
    elapsedMs: () => sampling.spentMs,
    leftMs: () =>
      budgetMsOf(sampling.run.plan, sampling.run.series) - sampling.spentMs - (sampling.steps[0] ? primingMs : 0),
    async takeSample({ series, span, ...rest }) {
      const step = { ...rest, series: series.id };
      const made = model(step, sampling.steps.length, span);
      const ops = Math.round(made * Math.exp(typeof noise === 'number' ? noise * random.normal() : noise(random)));
      const sample = typeof made === 'number' ? { ...blank, ...step, ops } : sampleOf({ ...step, ...made });
      sampling.steps.push(step);
      sampling.spentMs += Math.max(SAMPLE_MS, span ? span.warmupMs + span.windowMs : 0);
      sampling.run = fold(sampling.run, { type: 'sample', sample });
      return sample;
    },
    found: async (capacity) => void (sampling.run = fold(sampling.run, { type: 'capacity', capacity })),
  };
  await scheduleFor(sampling.run.plan)(sampling);
  return sampling;
}

const times = (ratio) => (step) => 10_000 * (step.series === 1 ? ratio(step.clients) : 1);
const verdictsOf = (run) => Object.fromEntries(verdictRecords(run).map(({ clients, verdict }) => [clients, verdict]));
const countAt = (steps, clients) => steps.filter((step) => step.clients === clients).length;

test('a large gap is decided at every level in three pairs at most, after one pass over the whole curve', async () => {
  const { run, steps } = await measure(
    TWO,
    times(() => 7),
  );
  expect(steps.slice(0, 6).map(({ clients }) => clients)).toEqual([1, 1, 4, 4, 16, 16]);
  expect(verdictsOf(run)).toEqual({ 1: 'faster', 4: 'faster', 16: 'faster' });
  expect(steps).toHaveLength(16);
});

test('samples go where the answer is open, and stop with the budget', async () => {
  const { run, steps } = await measure(
    { ...TWO, budgetMs: '40s' },
    times((clients) => (clients === 4 ? 1 : 7)),
    { noise: 0.1 },
  );
  expect(verdictsOf(run)).toEqual({ 1: 'faster', 4: 'undecided', 16: 'faster' });
  expect(steps).toHaveLength(80);
  expect(countAt(steps, 4)).toBeGreaterThan(4 * countAt(steps, 1));
  expect(JSON.stringify(answerOf(run))).toContain('Undecided when the budget ran out: 1 of 3 comparisons.');

  const firsts = steps.filter((_, index) => index % 2 === 0);
  expect(firsts.map(({ round }) => round)).toEqual(steps.filter((_, index) => index % 2).map(({ round }) => round));
  expect(firsts.filter(({ series }) => series === 0).length).toBeGreaterThan(10);
  expect(firsts.filter(({ series }) => series === 1).length).toBeGreaterThan(10);
});

test('among many levels on a noisy machine, samples go to the real gaps and not to lucky first pairs', async () => {
  const plan = { ...TWO, workloads: ['read-post', 'write-post'], clients: '1..1024', budgetMs: '65s' };
  const gaps = { 128: 1.2, 256: 1.5, 512: 2, 1024: 2.1 };
  const model = ({ series, clients }) => 10_000 * ((series === 3 && gaps[clients]) || 1);
  const counts = [];
  for (let seed = 1; seed <= 20; seed++) {
    const { run } = await measure(plan, model, { noise: 0.17, seed });
    counts.push(verdictRecords(run).filter(({ verdict }) => verdict === 'faster').length);
  }
  expect(mean(counts)).toBeGreaterThan(2.6);
});

test('every level gets its verdict before any interval is narrowed', async () => {
  const { run } = await measure(TWO, (step) => times(() => 7)(step) / step.clients, { noise: 0.13 });
  const verdictsAfter = (count) => verdictsOf({ ...run, samples: run.samples.slice(0, count) });
  const decidedAt =
    run.samples.findIndex((_, count) => !Object.values(verdictsAfter(count + 6)).includes('undecided')) + 6;
  expect(run.samples.length).toBeGreaterThan(decidedAt);
  for (const [count, { clients }] of run.samples.slice(0, decidedAt).entries())
    expect(verdictsAfter(count)[clients]).not.toBe('faster');
});

test('the end of a short budget goes to narrowing the ratio that the headline quotes', async () => {
  const plan = { ...TWO, workloads: ['read-post', 'write-post'], clients: '1,4,16,64', budgetMs: '28s' };
  const model = ({ series, clients }) => 10_000 * [1, 11, 1, 1 + 2.2 / Math.sqrt(clients)][series];
  const widths = [];
  for (let seed = 1; seed <= 20; seed++) {
    const { run } = await measure(plan, model, { noise: 0.15, seed });
    const won = verdictRecords(run).filter(({ verdict }) => verdict === 'faster');
    const { low, high } = maxBy(won, ({ ratio }) => ratio);
    widths.push(high / low);
  }
  expect(mean(widths)).toBeLessThan(4);
});

test('the first pass is finished whatever the budget, and fixed repeats are taken as given', async () => {
  expect((await measure({ ...TWO, budgetMs: '1s' }, () => 1000)).steps).toHaveLength(6);
  expect((await measure({ ...TWO, repeats: 2 }, () => 1000)).steps).toHaveLength(12);
});

test('a slow first sample does not leave the rest of the budget unspent', async () => {
  const { steps } = await measure({ ...TWO, clients: 1, budgetMs: '20s' }, () => 10_000, {
    noise: 0.3,
    primingMs: 12_000,
  });
  expect(steps).toHaveLength(16);
});

test('quiet equals are the same within 5 %, which passes the gate', async () => {
  const { run } = await measure(TWO, () => 10_000, { noise: 0.005 });
  expect(answerOf(run).headline).toBe('direct and rwlock are the same within 5 %');
  expect(regressionGate(comparisonOf([run]), 5)).toEqual({ outcome: 'passed' });
});

test('levels are added where the winner changes, and the headline says where', async () => {
  const { run } = await measure(
    { ...TWO, budgetMs: '2min' },
    times((clients) => (clients < 10 ? 0.5 : 3)),
  );
  expect(levelsOf(run)).toEqual([1, 4, 8, 11, 16]);
  expect(answerOf(run).headline).toMatch(/^direct is faster at 1–8 clients \(.*\), and rwlock at 11–16 clients/);
});

test('a curve with no rival gains levels below its knee, and six samples at its peak', async () => {
  const { run, steps } = await measure({ clients: '1,4,64' }, ({ clients }) => 1000 * Math.min(clients, 8), {
    noise: 0,
  });
  expect(levelsOf(run)).toEqual([1, 4, 8, 16, 64]);
  expect([1, 8].map((clients) => countAt(steps, clients))).toEqual([2, 6]);
});

describe('windows that err the same way every time', () => {
  const ONE_LEVEL = { ...TWO, clients: '1' };

  test('a tail that most windows miss does not win on p99', async () => {
    const tailShare = 0.014;
    const verdicts = [];
    let missing = 0;
    for (let seed = 1; seed <= 30; seed++) {
      const random = new Random(seed);
      const spiky = () => Array.from({ length: 35 }, () => [random.fraction() < tailShare ? 40 : 0.5, 1]);
      const { run } = await measure(
        { ...ONE_LEVEL, rate: 100 },
        ({ series }) => ({ ops: 35, seconds: 0.35, latency: histogramOf(...(series ? spiky() : [[20, 35]])) }),
        { seed },
      );
      verdicts.push(verdictsOf(run)[1]);
      const windows = run.samples.filter(({ series }) => series === 1).slice(0, 3);
      if (windows.every(({ latency }) => latency.maxMs < 1)) missing++;
    }
    // The pairs alone would have named the wrong winner in each of these.
    expect(missing).toBeGreaterThan(3);
    expect(verdicts).not.toContain('faster');
  });

  /** One client whose every operation takes `ms`, counted as a real window would. */
  function steady(ms, { warmupMs, windowMs } = { warmupMs: 100, windowMs: 350 }) {
    const endedBy = (step) => Math.floor((warmupMs + (step * windowMs) / 30) / ms);
    const timeline = {
      stepMs: windowMs / 30,
      ops: Array.from({ length: 30 }, (_, at) => endedBy(at + 1) - endedBy(at)),
    };
    return { ops: endedBy(30) - endedBy(0), seconds: windowMs / 1000, ms, unfinished: 1, timeline };
  }
  const verdictOn = async (sides, plan = {}) => {
    const model = ({ series }, _, span) => steady(sides[series], span);
    return verdictsOf((await measure({ ...ONE_LEVEL, ...plan }, model)).run)[1];
  };

  test.each([[[32.6, 33.9]], [[45.2, 50.2]], [[45.2, 44.2]]])('rounding decides nothing at %j ms', async (sides) => {
    expect(await verdictOn(sides, { durationMs: '350ms' })).toBe('undecided');
  });

  test('longer windows tell slow operations apart, unless the gap is too wide to need them', async () => {
    expect(await verdictOn([45.2, 50.2])).toBe('slower');
    const { run } = await measure(ONE_LEVEL, ({ series }, _, span) => steady([45.2, 1][series], span));
    expect(verdictsOf(run)).toEqual({ 1: 'faster' });
    expect(new Set(run.samples.map(({ seconds }) => seconds))).toEqual(new Set([0.35]));
  });
});

test('the samples that a goal needs are paired while a rival is undecided', async () => {
  const plan = { ...TWO, clients: '1,4', rate: 1000, p99Ms: 50 };
  const { run, steps } = await measure(plan, ({ series, clients }) => ({ ms: series ? 720 / clients : 3 * clients }));
  expect(verdictsOf(run)).toEqual({ 1: 'slower', 4: 'slower' });
  const early = steps.filter(({ clients }) => clients === 4).slice(0, 4);
  expect(early.map(({ series }) => series).sort()).toEqual([0, 0, 1, 1]);
});

test('with no verdict, the change is that of the figures shown', () => {
  const samples = [
    [0, 0, 823],
    [1, 0, 837],
    [0, 1, 3000],
    [0, 2, 3348],
  ].map(([series, round, ops]) => sampleOf({ series, round, repeat: round, ops }));
  const [{ verdict, ratio }] = verdictRecords(runOf({ plan: { ...TWO, clients: '1', effort: 'auto' }, samples }));
  expect(verdict).toBe('undecided');
  expect(ratio).toBeCloseTo(837 / 3000);
});

test('at a fixed rate the verdict is on p99', async () => {
  const { run } = await measure({ ...TWO, rate: 1000 }, ({ series }) => ({ ms: series ? 1 : 10 }));
  expect(answerOf(run).headline).toBe('rwlock has 10× lower p99 than direct');
});

test('series that complete nothing do not use up the budget', async () =>
  expect((await measure(TWO, () => ({ ops: 0 }))).steps.length).toBeLessThan(30));

describe('carried on', () => {
  const model = times(() => 1.25);

  test('a run closes what its budget left open, and then narrows everything', async () => {
    const { run } = await measure({ ...TWO, budgetMs: '5s' }, model);
    expect(Object.values(verdictsOf(run))).toContain('undecided');
    const more = await measure(TWO, model, { samples: run.samples });
    expect(verdictsOf(more.run)).toEqual({ 1: 'faster', 4: 'faster', 16: 'faster' });
    expect((await measure(TWO, model, { samples: more.run.samples })).steps).toHaveLength(6);
  });

  test('half a pair is never matched with a sample from another sitting', async () => {
    const samples = (await measure(TWO, model)).run.samples.slice(0, 7);
    const { steps } = await measure(TWO, model, { samples });
    expect(Math.min(...steps.map(({ round }) => round))).toBe(samples.at(-1).round + 1);
  });
});

test('between adaptive runs the gate fails a clear slowdown, passes what it rules out, and else cannot tell', async () => {
  const one = async (id, ops, noise) => (await measure({ clients: 1 }, () => ops, { id, seed: ops, noise })).run;
  const gate = async (ops, noise) =>
    regressionGate(comparisonOf([await one('a', 10_000, noise), await one('b', ops, noise)]), 5);
  expect(await gate(5000, 0.03)).toMatchObject({ outcome: 'regressed' });
  expect(await gate(10_001, 0.003)).toEqual({ outcome: 'passed' });
  expect(await gate(9000, 0.2)).toMatchObject({ outcome: 'undecided', reason: 'not ruled out' });
});

describe('a capacity search', () => {
  const SEARCH = { capacity: true, p99Ms: 10, clients: '1,4' };
  const server = ({ rate }) => (rate ? { ops: Math.round(rate), ms: rate < 6000 ? 0.1 : 50 } : { ops: 10_000 });

  test('stops confirming once p99 is clearly within the goal, at the rate that Standard finds', async () => {
    const [auto, standard] = [await measure(SEARCH, server), await measure({ ...SEARCH, effort: 'standard' }, server)];
    expect(auto.run.capacities).toEqual(standard.run.capacities);
    expect([auto, standard].map(({ steps }) => steps.filter(({ purpose }) => purpose === 'result').length)).toEqual([
      3, 7,
    ]);
  });

  test.each([6, 7, 8])(
    'keeps to a budget of %i s, though the rate that it found fails its repeats',
    async (seconds) => {
      const tiring = (step) => server({ rate: step.rate && step.rate * (step.purpose === 'result' ? 1.12 : 1) });
      const sampling = await measure({ ...SEARCH, budgetMs: `${seconds}s` }, (step) => ({
        ...tiring(step),
        ...(step.rate && { ops: Math.round(step.rate) }),
      }));
      expect(sampling.run.capacities[0].rate).toBeGreaterThan(3500);
      expect(sampling.leftMs()).toBeGreaterThanOrEqual(0);
    },
  );

  test('keeps to its budget though three rates fail their repeats', async () => {
    const sampling = await measure({ ...SEARCH, budgetMs: '8s' }, ({ rate, purpose }) => ({
      ...server({ rate: rate && rate * (purpose === 'result' ? 1.6 : 1) }),
      ...(rate && { ops: Math.round(rate) }),
    }));
    expect(sampling.run.capacities[0].rate).toBeGreaterThan(2500);
    expect(sampling.leftMs()).toBeGreaterThanOrEqual(0);
  });

  test('is not halved by two operations that were due as a short window ended', async () => {
    const slow = ({ rate, purpose }) =>
      purpose === 'search' && rate
        ? { ops: Math.round(0.35 * rate), seconds: 0.35, ms: 6, unfinished: 2 }
        : { ops: rate ?? 400, ms: 2.5 };
    expect((await measure({ ...SEARCH, clients: 1 }, slow)).run.capacities[0].rate).toBeGreaterThan(350);
  });

  test.each(['auto', 'standard'])('resumed at %s effort repeats no probe', async (effort) => {
    const whole = await measure({ ...SEARCH, effort }, server);
    for (const kept of [1, 4, whole.steps.length - 1]) {
      const { steps } = await measure({ ...SEARCH, effort }, server, { samples: whole.run.samples.slice(0, kept) });
      expect(steps).toEqual(whole.steps.slice(kept));
    }
  });
});

describe('over whole runs on a machine that drifts, stalls and favours whoever goes second', () => {
  const machine = (_, taken) => 10_000 * Math.exp(Math.sin(taken / 9) / 3) * (taken % 2 ? 1.1 : 1);
  const noiseOf = (deviation) => (random) =>
    deviation * random.normal() - (random.fraction() < 0.05 ? random.exponential() : 0);

  test.each([0.05, 0.25])(
    'equals have a winner, certain or likely, in at most 5 %% at a noise of %f',
    async (deviation) => {
      let wrong = 0;
      for (let seed = 0; seed < 60; seed++) {
        const { run } = await measure({ ...TWO, budgetMs: '20s' }, machine, { seed, noise: noiseOf(deviation) });
        const isWrong = verdictRecords(run).some(({ low, high }) => low > 1 || (high ?? 1) < 1);
        if (isWrong || / is /.test(answerOf(run).headline)) wrong++;
      }
      expect(wrong).toBeLessThanOrEqual(3);
    },
    60_000,
  );

  test('the levels together settle a gap that none of them does alone', async () => {
    const plan = { ...TWO, clients: '1,2,4,8,16,32', budgetMs: '24s' };
    const model = (step, taken) => machine(step, taken) * (step.series ? 1.8 : 1);
    const headlines = [];
    for (let seed = 0; seed < 10; seed++)
      headlines.push(answerOf((await measure(plan, model, { seed, noise: 0.15 })).run).headline);
    expect(
      headlines.filter((text) => /^rwlock is [\d.–]+× as fast as direct overall$/.test(text)).length,
    ).toBeGreaterThan(7);
  });
});
