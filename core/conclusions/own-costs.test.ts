import { expect, test } from 'vitest';
import { runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { answerOf } from './index.ts';
import { ownCostsOf } from './own-costs.ts';

const workload = { name: 'app', scripts: ['reads', 'writes'].map((name) => ({ name, sql: 'SELECT 1' })) };
const plan = { workloads: [workload], variants: [{ name: 'with-index', sql: 'SELECT 2' }], clients: 1 };
const facts = ({ change }) => ({ seededBytes: change ? 1120 : 1000 });

const alone = (series, script, ms) =>
  Array.from({ length: 8 }, (_, repeat) =>
    sampleOf({ series, script, repeat, purpose: 'own-cost', ms: ms * (1 + (((repeat + series) % 3) - 1) / 200) }),
  );

test("a script's effect comes from its own samples, and not from how it looks in the mix", () => {
  const inMix = (series, writeMs) =>
    sampleOf({ series, scripts: [10, writeMs].map((ms) => ({ count: 1, totalMs: ms, maxMs: ms, errors: 0 })) });
  const samples = [inMix(0, 2), inMix(1, 1), alone(0, 0, 40), alone(1, 0, 1), alone(0, 1, 0.92), alone(1, 1, 1)];
  const run = runOf({ plan, facts, samples });
  const [reads, writes] = ownCostsOf(run);
  expect([reads.rate.outcome, writes.rate.outcome, writes.p99.outcome]).toEqual(['faster', 'slower', 'slower']);
  expect([reads.rate.low < 40, reads.rate.high > 40]).toEqual([true, true]);
  expect(JSON.stringify(answerOf(run))).toMatch(/reads 40(\.\d)?× faster, writes 8 % slower, file 12 % larger/);
});

test('one pair gives no verdict', () => {
  const samples = [sampleOf(), sampleOf({ series: 1 }), alone(0, 0, 40)[0], alone(1, 0, 1)[0]];
  expect(JSON.stringify(answerOf(runOf({ plan, facts, samples })))).toMatch(/reads perhaps \d+(\.\d)?× faster/);
});
