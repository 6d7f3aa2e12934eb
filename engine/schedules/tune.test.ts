import { expect, test } from 'vitest';
import { answerOf } from '../../core/conclusions/index.ts';
import { fold } from '../../core/run/events.ts';
import { pointsOf } from '../../core/run/points.ts';
import { runSchema } from '../../core/run/run.ts';
import { Random } from '../../core/script/random.ts';
import { tunedPlan } from '../../core/tuning/plans.ts';
import { runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { tune } from './tune.ts';

const SAMPLE_MS = 850;
const index = (id) => ({ id, kind: 'index', sql: `CREATE INDEX ON ${id};`, reason: '', cost: '' });
const idsOf = (changes) => changes.map(({ id }) => id).sort();

/** `speedOf` is given the ids of a series' changes. Noise has heavy tails, and the machine's speed wanders. */
async function simulate({ speedOf = (_ids) => 1, indexes = [], plan = {}, seed = 1, stopAfter = Infinity, ...more }) {
  const random = new Random(seed, 7);
  const normal = () => Math.sqrt(2 * random.exponential()) * Math.cos(2 * Math.PI * random.fraction());
  const facts = () => ({ settings: { synchronous: 'FULL', journal_mode: 'WAL' }, durability: 'full' });
  let run = more.run ?? runOf({ plan: { tune: {}, clients: 1, budgetMs: '3m', ...plan }, samples: [], seed, facts });
  let [elapsedMs, drift] = [0, 0];
  const add = async (event) => void (run = fold(run, event));
  const sampling = {
    get run() {
      return run;
    },
    elapsedMs: () => elapsedMs,
    indexesFor: async ({ change = '' }) => indexes.filter((id) => !change.includes(id)).map(index),
    addSeries: async (asked) => {
      await add({ type: 'series', series: { ...asked, facts: run.series[0].facts } });
      return run.series.at(-1);
    },
    tuned: (tuning) => add({ type: 'tuning', tuning }),
    async takeSample({ series, repeat, purpose, rate }) {
      if (run.samples.length >= stopAfter) throw new Error('Stopped.');
      elapsedMs += SAMPLE_MS;
      drift = 0.9 * drift + 0.04 * normal();
      const noise = Math.exp(drift + 0.07 * normal() * (random.fraction() < 0.1 ? 3 : 1));
      const ids = series.varied[0]?.value.split(' + ') ?? [];
      const speed = speedOf(ids) * noise;
      const measured = rate ? { ops: rate, ms: 10 / speed } : { ops: Math.round(10_000 * speed) };
      const sample = sampleOf({ series: series.id, repeat, purpose, rate, ...measured, ...more.sample?.(ids) });
      await add({ type: 'sample', sample });
      return sample;
    },
  };
  await tune(sampling).catch((error) => expect(error.message).toBe('Stopped.'));
  return { run, tuning: run.tuning, elapsedMs };
}

const product = (gains) => (ids) => ids.reduce((speed, id) => speed * (gains[id] ?? 1), 1);
const IDLE = ['t(a)', 't(b)', 't(c)', 't(d)', 't(e)', 't(f)'];

test('with candidates that do nothing, it recommends a change in at most 5 % of 300 searches', async () => {
  const outcomes = [];
  for (let seed = 1; seed <= 300; seed++) outcomes.push((await simulate({ indexes: IDLE, seed })).tuning.outcome);
  const share = (wanted) => outcomes.filter((outcome) => outcome === wanted).length / outcomes.length;
  expect(share('improved')).toBeLessThanOrEqual(0.05);
  expect(share('nothing')).toBeGreaterThan(0.9);
}, 30_000);

test('it finds a gain of a third among idle candidates, and its interval holds the truth', async () => {
  let [found, covered] = [0, 0];
  for (let seed = 1; seed <= 60; seed++) {
    const { tuning, elapsedMs } = await simulate({ indexes: IDLE, seed, speedOf: product({ 't(d)': 1.33 }) });
    expect(elapsedMs).toBeLessThanOrEqual(180_000);
    found += Number(idsOf(tuning.changes).join() === 't(d)');
    covered += Number(tuning.gain_low <= 1.33 && tuning.gain_high >= 1.33);
  }
  expect(Math.min(found, covered)).toBeGreaterThanOrEqual(54);
}, 30_000);

test('it combines winners, finds one that another hid, and takes out one that the others make idle', async () => {
  // A scan takes 100 units of time without either index on a, and another statement 2 without the one on b.
  const speedOf = (ids) => {
    const first = ids.includes('t(a, c)') ? 0.2 : ids.includes('t(a)') ? 0.2 : 100;
    return 1 / (first + (ids.includes('u(b)') ? 0.2 : 2));
  };
  const { run, tuning } = await simulate({ indexes: ['t(a)', 't(a, c)', 'u(b)', 'v(d)'], speedOf });
  expect(idsOf(tuning.changes).join(' ')).toMatch(/^t\(a(, c)?\) u\(b\)$/);
  expect([tuning.gain_low < 255, tuning.gain_high > 255]).toEqual([true, true]);
  expect(tuning.changes.find(({ id }) => id === 'u(b)').effect).toMatchObject({ ratio: expect.closeTo(5.5, -0.5) });
  // Only the confirming samples are results.
  expect(pointsOf(run).map(({ samples }) => samples.length)).toEqual([tuning.confirmingPairs, tuning.confirmingPairs]);
  expect(answerOf(run).headline).toMatch(/^2 changes make it \d+× as fast at 1 client$/);
  expect(tunedPlan(run).workloads[0].setup).toContain('CREATE INDEX ON u(b);');
  expect(runSchema.parse(JSON.parse(JSON.stringify(run))).tuning).toEqual(tuning);
});

test('what is less safe is measured apart and never recommended, even if the user adds it', async () => {
  const speedOf = product({ 'synchronous=NORMAL': 5, 'foreign_keys=OFF': 2 });
  const { tuning } = await simulate({ speedOf, plan: { vary: [{ name: 'foreign_keys', values: ['off'] }] } });
  expect(tuning).toMatchObject({ changes: [], outcome: 'nothing', gain: 1 });
  expect(tuning.field.filter(({ status }) => status === 'unsafe')).toMatchObject([
    { id: 'foreign_keys=OFF', effect: { ratio: expect.closeTo(2, 0) } },
    { id: 'synchronous=NORMAL', effect: { ratio: expect.closeTo(5, -0.3) } },
  ]);
});

test('a change under which operations fail is no gain', async () => {
  const sample = (ids) => (ids.length > 0 ? { errors: { 23505: 5000 } } : {});
  const { tuning } = await simulate({ indexes: ['t(a)'], speedOf: product({ 't(a)': 3 }), sample });
  expect(tuning).toMatchObject({ changes: [], outcome: 'nothing' });
});

test('at a fixed rate the goal is p99, and candidates can be skipped and pinned', async () => {
  const { run, tuning } = await simulate({
    indexes: ['t(a)', 't(b)', 't(c)'],
    speedOf: product({ 't(a)': 9, 't(b)': 3 }),
    plan: { rate: 500, tune: { skip: ['t(a)'], pin: ['t(c)'] } },
  });
  expect(idsOf(tuning.changes)).toEqual(['t(b)', 't(c)']);
  expect(answerOf(run).headline).toMatch(/make p99 [23]\.?\d*× lower/);
});

test('stopped after any sample, it resumes to the same changes within the one budget', async () => {
  const given = { indexes: ['t(a)', 't(b)', 't(c)'], speedOf: product({ 't(a)': 4, 't(b)': 2 }) };
  const whole = await simulate(given);
  for (let stopAfter = 0; stopAfter < whole.run.samples.length; stopAfter += 3) {
    const { tuning } = await simulate({ ...given, run: (await simulate({ ...given, stopAfter })).run });
    expect(idsOf(tuning.changes)).toEqual(['t(a)', 't(b)']);
    expect(tuning.spentMs).toBeLessThanOrEqual(180_000);
  }
});

test('a budget too short for a proof says so, and recommends nothing', async () => {
  const { run, tuning } = await simulate({ indexes: IDLE, speedOf: product({ 't(a)': 9 }), plan: { budgetMs: '6s' } });
  expect(tuning).toMatchObject({ changes: [], outcome: 'unproven' });
  expect(answerOf(run).headline).toMatch(/budget ran out/);
});

test('on a short budget, a change is advised only if its own interval is a gain, and a likely one is still named', async () => {
  for (let seed = 1; seed <= 10; seed++) {
    let calls = 0;
    const speedOf = (ids) => product({ 't(a)': 30, 't(b)': [2, 8][calls++ % 3 === 0 ? 0 : 1] })(ids);
    const { run, tuning } = await simulate({ indexes: ['t(a)', 't(b)'], speedOf, seed, plan: { budgetMs: '30s' } });
    for (const { effect } of tuning.changes) expect(effect.low).toBeGreaterThan(1);
    expect(idsOf(tuning.changes)).toContain('t(a)');
    if (tuning.changes.length === 1) expect(answerOf(run).sentences[0].text).toMatch(/may help too: t\(b\)/);
  }
});

test('the gain is the ratio of the two figures beside it, however the samples scatter', async () => {
  for (let seed = 1; seed <= 5; seed++) {
    let calls = 0;
    const speedOf = (ids) => (ids.length > 0 ? [10, 10, 25][calls++ % 3] : 1);
    const { run, tuning } = await simulate({ indexes: ['t(a)'], speedOf, seed });
    const [before, after] = pointsOf(run);
    expect([tuning.gain, tuning.changes[0].effect.ratio]).toEqual(Array(2).fill(after.khz / before.khz));
    const { headline, figures } = answerOf(run);
    expect(headline).toContain(figures[0].value);
  }
});

test('what only puts work off is never recommended, even if the user adds it', async () => {
  const plan = { databases: ['postgres'], vary: [{ name: 'max_wal_size', values: ['16GB'] }] };
  const { tuning } = await simulate({ speedOf: product({ 'max_wal_size=16GB': 3 }), plan });
  expect(tuning.changes).toEqual([]);
  expect(tuning.field[0]).toMatchObject({ status: 'unsafe', cost: expect.stringContaining('puts work off') });
});
