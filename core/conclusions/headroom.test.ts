import { expect, test } from 'vitest';
import { runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { answerOf } from './index.ts';

const KNOWN = { perSecond: 100, stretchSeconds: 10, connections: 2 };

function answerFor(rates, { traffic = KNOWN, time = 1, busyCores = 1 } = {}) {
  const coverage = { time, writes: 1, statements: 1, timedBy: 'log', missing: [], gaps: [], needImmediate: [] };
  const workload = { name: 'shop', scripts: [{ name: 's', sql: 'SELECT 1' }], origin: { database: 'sqlite' } };
  const plan = {
    workloads: [{ ...workload, traffic, coverage }],
    databases: ['sqlite', 'postgres'],
    ...{ clients: 1, capacity: true, p99Ms: 50 },
  };
  const cpu = { clients: 1, http: null, database: 0, machine: busyCores, available: 2 };
  const samples = rates.map((rate, series) => sampleOf({ series, rate, ops: rate, cpu }));
  const capacities = rates.map((rate, series) => ({ series, clients: 1, rate }));
  return JSON.stringify(answerOf(runOf({ plan, samples, capacities })));
}

test('headroom is a multiple of the traffic, rounded down', () => {
  expect(answerFor([4090, 2599])).toMatch(/SQLite carries 40× your traffic at a p99 of 50(\.0)? ms, PostgreSQL 25×/);
});

test.each([
  [[400, 4000], 'Stay on SQLite'],
  [[150, 400], 'Move to PostgreSQL'],
  [[150, 200], undefined],
])('with capacities of %j the advice is %s', (rates, advice) => {
  expect(/Stay on SQLite|Move to PostgreSQL/.exec(answerFor(rates))?.[0]).toBe(advice);
});

test.each([{ traffic: { unknown: 'too short' } }, { time: 0.5 }])('%j gives no multiple and no advice', (fields) => {
  expect(answerFor([4000, 2500], fields)).not.toMatch(/\d×|Stay on|Move to/);
});

test('beside other programs it is a lower bound, and no reason to move', () => {
  const answer = answerFor([150, 400], { busyCores: 2 });
  expect(answer).toMatch(/carries at least 4×.*Other programs were using this machine/);
  expect(answer).not.toContain('Move to');
});
