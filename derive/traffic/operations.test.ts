import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { editPlan, parsePlan } from '../../core/plan/plan.ts';
import { protocolOf } from './kinds.ts';
import { msIn } from './ledger.ts';
import { readLog } from './logs.ts';
import { foldLoops } from './loops.ts';
import { Sampler } from './occurrences.ts';
import { Traffic } from './traffic.ts';

/** Each line is when it ended, its session and its message. Every one took 1 ms. */
async function read(lines) {
  const stamp = (ms) => new Date(1e12 + ms).toISOString().replace('T', ' ').slice(0, -1);
  const log = lines.map(([ms, pid, text]) => `${stamp(ms)} UTC [${pid}] LOG:  duration: 1.000 ms  ${text}\n`);
  const traffic = new Traffic();
  await readLog('a.log', ReadableStream.from([log.join('')]), traffic);
  return traffic;
}
const sent = (...statements) => statements.map((sql, at) => [10 * at, 1, `statement: ${sql}`]);
const every = (gapMs, count, fromMs = 0, pidOf = () => 1) =>
  Array.from({ length: count }, (_, n) => [fromMs + n * gapMs, pidOf(n), 'statement: SELECT a FROM t']);

test.each([
  ['abc', 'abc', []],
  ['abbbc', 'abc', [[1, 1]]],
  ['abcbcbcd', 'abcd', [[1, 2]]],
  [
    'aabcbc',
    'abc',
    [
      [0, 1],
      [1, 2],
    ],
  ],
])('%s is %s with loops', (calls, outline, loops) => {
  const folded = foldLoops([...calls]);
  expect([folded.outline.join(''), folded.loops.map(({ start, length }) => [start, length])]).toEqual([outline, loops]);
});

test('folding loses no call', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(2), { maxLength: 60 }), (calls) => {
      const { outline, places } = foldLoops(calls);
      expect(places.flat().sort((a, b) => a - b)).toEqual([...calls.keys()]);
      places.forEach((passes, at) => passes.forEach((place) => expect(calls[place]).toBe(outline[at])));
    }),
    { seed: 1 },
  );
});

test('a loop of any length is one kind, with the values and the pause of each pass', async () => {
  const order = (count) => [
    'BEGIN',
    ...Array.from({ length: count }, (_, n) => `DELETE FROM t WHERE a = ${n}`),
    'COMMIT',
  ];
  const { transactions } = await read(sent(...order(1), ...order(3), ...order(40)));
  expect(transactions.map(({ count, loops }) => [count, loops])).toEqual([[3, [{ start: 1, length: 1 }]]]);
  expect(transactions[0].sample.read()[1].sent[1]).toEqual(
    ['0', '1', '2'].map((a) => ({ slots: [[a]], ms: 1, gapMs: 9 })),
  );
});

test.each([
  ['statement', 'simple'],
  ['execute <unnamed>', 'extended'],
  ['execute S_1', 'prepared'],
])('"%s" is %s', async (step, protocol) => {
  expect(protocolOf((await read([[0, 1, `${step}: SELECT a FROM t`]])).transactions[0].shapes[0])).toBe(protocol);
});

test('cursors of any name are their query, with the time of their fetches', async () => {
  const use = (name) => [
    `DECLARE ${name} CURSOR WITH HOLD FOR SELECT a FROM t`,
    `FETCH 50 FROM ${name}`,
    `FETCH 50 FROM ${name}`,
    `CLOSE ${name}`,
  ];
  const [{ count, shapes, costs }, ...others] = (await read(sent(...use('c1'), ...use('"c_2"')))).transactions;
  expect([count, msIn(costs), others]).toEqual([2, 8, []]);
  expect(shapes).toMatchObject([{ text: 'SELECT a FROM t', cursor: { options: 'CURSOR WITH HOLD', mostRows: 100 } }]);
});

test('a common kind gives up room to a rare one, and stays a fair sample', () => {
  const sampler = new Sampler();
  const [common, rare] = [sampler.start(), sampler.start()];
  const occurrence = (atMs) => () => ({ atMs, sent: [[{ slots: [['x'.repeat(10_000)]] }]] });
  for (let n = 0; n < 5000; n++) sampler.offer(common, occurrence(n));
  for (let n = 0; n < 100; n++) sampler.offer(rare, occurrence(n));
  const late = common.read().filter(({ atMs }) => atMs >= 2500);
  expect(rare.texts).toHaveLength(100);
  expect(common.texts.length).toBeLessThan(1300);
  expect(late.length / common.texts.length).toBeCloseTo(0.5, 1);
});

test('results leave room for values, and a count is always kept', () => {
  const sampler = new Sampler();
  const sample = sampler.start();
  const calls = () => [[{ slots: [['1']], result: [['x'.repeat(10_000)]] }], [{ slots: [], result: [['7']] }]];
  for (let n = 0; n < 5000; n++) sampler.offer(sample, () => ({ sent: calls() }));
  const all = sample.read();
  expect(all.map(({ sent }) => sent[1][0].result)).toEqual(Array(5000).fill([['7']]));
  expect(all.filter(({ sent }) => sent[0][0].result).length).toBeCloseTo(590, -2);
});

test.each([
  [
    'a burst',
    [...every(1000, 60), ...every(50, 200, 100_001, (n) => 2 + (n % 4))],
    { perSecond: 20, stretchSeconds: 10, connections: 4 },
  ],
  [
    'a connection for each request',
    every(100, 51, 0, (n) => n + 1),
    { perSecond: 10, stretchSeconds: 5, connections: 1 },
  ],
  ['a moment', every(1, 500), { unknown: 'too short' }],
  ['a trickle', every(5000, 10), { unknown: 'too quiet' }],
])('the traffic of %s', async (_, lines, traffic) => {
  expect((await read(lines)).pace.traffic(1)).toEqual(traffic);
});

test('a multiple of the traffic is a rate, on the connections of the log', () => {
  const planOf = (traffic) => ({ workloads: [{ name: 'app', scripts: [{ name: 'a', sql: 'SELECT 1' }], traffic }] });
  const base = planOf({ perSecond: 40, stretchSeconds: 10, connections: 6 });
  const plan = parsePlan({ ...base, traffic: '2.5x' });
  expect(plan).toMatchObject({ rate: 100, clients: [6] });
  expect(parsePlan(plan)).toEqual(plan);
  expect(parsePlan(editPlan(plan, { rate: 7 })).rate).toBe(7);
  expect(parsePlan({ ...plan, capacity: true, p99Ms: 5 })).toMatchObject({ rate: undefined, targetRate: 100 });
  expect(() => parsePlan({ ...planOf({ unknown: 'too short' }), traffic: 2 })).toThrow('too short to tell');
  expect(() => parsePlan({ traffic: 2 })).toThrow('derived from a log');
});
