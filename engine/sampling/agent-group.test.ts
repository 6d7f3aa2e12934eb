import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { clockMs } from '../../core/base/clock.ts';
import { sum } from '../../core/base/collections.ts';
import { MAX_SCRIPTS } from '../../core/plan/workload.ts';
import { Scope, Slots } from '../../core/script/scope.ts';
import { madeUpAgent, resultOf } from '../../e2e/support/made-up-agents.ts';
import { histogramOf, runOf } from '../../e2e/support/made-up.ts';
import { agentClients } from './agent-group.ts';
import { Agents } from './agents.ts';
import { tally } from './tally.ts';

const HOUR_MS = 3_600_000;
const SPEC = { series: runOf().series[0], seeding: { seed: 1, stream: [0], sequenceStart: 10 } };
const WINDOW = { warmupStartMs: 0, startMs: 0, endMs: 1, ops: undefined, rate: undefined, poisson: false };
const steady = (skewMs = 0) => madeUpAgent(skewMs, [resultOf(histogramOf([1, 100]))]);

async function open(members, clients = members.length) {
  const asked = [];
  const ask = async (agent, name, parameters) => {
    asked.push({ agent, name, parameters });
    return members[agent][name](...parameters);
  };
  const agents = new Agents({ ask }, { names: members.map((_, index) => `agent ${index}`) });
  const group = agentClients(agents, new AbortController().signal, SPEC, clients);
  await group.open();
  return { group, given: (name) => asked.filter((each) => each.name === name).map(({ parameters }) => parameters) };
}

test('counts and histograms merge as if one machine had recorded them all', async () => {
  const pairs = [
    [0.5, 900],
    [8, 90],
    [200, 10],
  ];
  const { group } = await open(pairs.map((pair) => madeUpAgent(0, [resultOf(histogramOf(pair))])));
  expect(tally(await group.run(WINDOW), WINDOW)).toMatchObject({ ops: 1000, latency: histogramOf(...pairs) });
});

test('each agent is told one window on its own clock', async () => {
  const skewsMs = [5 * HOUR_MS, -HOUR_MS];
  const { group, given } = await open(skewsMs.map(steady));
  const beforeMs = clockMs();
  const { agents } = await group.run(WINDOW);
  const startsMs = given('run').map(([{ startMs }], agent) => startMs - skewsMs[agent]);
  const errorMs = sum(agents.map(({ clockErrorMs }) => clockErrorMs));
  expect(Math.abs(startsMs[0] - startsMs[1])).toBeLessThanOrEqual(errorMs + 1e-3);
  expect(startsMs[0]).toBeGreaterThanOrEqual(beforeMs - errorMs);
  expect(startsMs[0]).toBeLessThanOrEqual(clockMs() + errorMs);
});

test('however clients are split, the count and the rate add up, and ids and sequences are unique', () =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 30 }), async (count, clients) => {
      const { group, given } = await open(
        Array.from({ length: count }, () => steady()),
        clients,
      );
      await group.run({ ...WINDOW, ops: 101, rate: 70 });
      expect(sum(given('run').map(([{ ops }]) => ops))).toBe(101);
      expect(sum(given('run').map(([{ rate }]) => rate))).toBeCloseTo(70);
      const scopes = given('open').flatMap(([{ seeding }, own]) =>
        Array.from({ length: own }, (_, client) => new Scope(new Slots(), {}, seeding, client, own)),
      );
      expect(scopes.map(({ variables }) => variables[0])).toEqual([...Array(clients).keys()]);
      const values = [1, 2].flatMap(() => scopes.map((scope) => scope.nextInSequence()));
      expect(values).toEqual(Array.from({ length: 2 * clients }, (_, index) => 11 + index));
    }),
    { seed: 1, numRuns: 25 },
  ));

test('a window that an agent missed part of is taken again from further ahead, and then given up on', async () => {
  const late = steady();
  const { group } = await open([steady(), { ...late, run: () => ({ ...late.peek(), missedMs: 30 }) }]);
  for (let tries = 0; tries < 3; tries++) {
    const { leadMs } = group;
    expect((await group.run(WINDOW)).pauseMs).toBe(30);
    expect(group.leadMs).toBeGreaterThan(leadMs);
  }
  await expect(group.run(WINDOW)).rejects.toThrow(/^agent 1 was late, paused or cut off in 4 tries/);
});

test.each([
  ['no results', []],
  ['a negative count', [resultOf(histogramOf([1, 5]), { unfinished: -1 })]],
  ['buckets that do not add up', [resultOf({ ...histogramOf([1, 5]), count: 6 })]],
  ['an endless timeline', [resultOf(histogramOf(), { timeline: { stepMs: 1, ops: Array(1e5).fill(0) } })]],
])('a reply with %s fails the sample, and names its agent', async (_, results) => {
  const faulty = steady();
  const { group } = await open([steady(), { ...faulty, run: () => ({ ...faulty.peek(), results }) }]);
  await expect(group.run(WINDOW)).rejects.toThrow(/^agent 1 sent/);
});

test('an agent reports on as many scripts as a workload may hold', async () => {
  const result = resultOf(histogramOf([1, 5]));
  const many = { scripts: Array(MAX_SCRIPTS).fill(result.scripts[0]), scriptErrors: Array(MAX_SCRIPTS).fill({}) };
  const { group } = await open([madeUpAgent(0, [{ ...result, ...many }])]);
  expect(tally(await group.run(WINDOW), WINDOW).scripts).toHaveLength(MAX_SCRIPTS);
});
