import { assert, array, constantFrom, double, property, record } from 'fast-check';
import { describe, expect, test } from 'vitest';
import { runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { sum } from '../base/collections.ts';
import { chartKindsOf, runChart } from '../chart/run-charts.ts';
import { bottlenecks } from '../conclusions/bottlenecks.ts';
import { pointsCsv } from '../export/csv.ts';
import { costFacts } from '../export/why-tables.ts';
import { pointsOf } from '../run/points.ts';
import { totalMsOf } from '../run/waits.ts';
import { attribute } from './attribute.ts';
import { planFor } from './experiments.ts';
import { whyOf } from './shares.ts';
import { ownWait, postgresShare } from './wait-names.ts';

/** From milliseconds by name, all in statement 0. */
const waitsOf = (byName) =>
  Object.entries(byName).map(([name, ms]) =>
    name.includes(':') ? { share: postgresShare(name), name, statement: 0, ms } : ownWait(name, ms, 0),
  );
const onCore = (runMs, runnableMs = 0) => ({ runMs, runnableMs });

/** A second of one thread. */
const thread = (byName, fields = {}) => ({
  role: 'clients',
  watchedMs: 1000,
  sightings: 50,
  waits: waitsOf(byName),
  clients: 8,
  calls: 1000,
  emptyCallMs: 0,
  ...fields,
});

function attributed(threads, server?) {
  const byName = {};
  for (const { name, ms } of attribute(threads, server)) byName[name] = Math.round((byName[name] ?? 0) + ms);
  return byName;
}

describe("a client's wait for PostgreSQL", () => {
  test("goes to the server's waits, and what nobody was seen to do stays unknown", () => {
    const server = { waits: waitsOf({ 'Lock:tuple': 6000, computing: 500 }) };
    expect(attributed([thread({ sent: 8000 })], server)).toEqual({ 'Lock:tuple': 6000, computing: 500, sent: 1500 });
    expect(attributed([thread({ sent: 8000 })])).toEqual({ sent: 8000 });
  });

  test('is never exceeded, though the server may be seen at other moments', () => {
    const server = { waits: waitsOf({ 'IO:WALSync': 1500, computing: 500 }) };
    expect(attributed([thread({ sent: 1000 })], server)).toEqual({ 'IO:WALSync': 750, computing: 250 });
  });

  test("goes to the network by the time of an empty trip, however busy the client's thread is", () => {
    const far = thread({ sent: 8000 }, { calls: 1500, emptyCallMs: 5.1, coreTimes: onCore(900) });
    expect(attributed([far], { waits: waitsOf({ computing: 200 }) })).toEqual({
      'round-trip': 7500,
      computing: 200,
      driver: 300,
    });
  });

  test('goes to the client when its thread is full, and only in part when it is not', () => {
    const server = { waits: waitsOf({ computing: 300 }) };
    const busyFor = (ms) => attributed([thread({ sent: 8000 }, { coreTimes: onCore(ms) })], server);
    expect(busyFor(1000)).toEqual({ driver: 7700, computing: 300 });
    expect(busyFor(500)).toEqual({ driver: 1000, computing: 300, sent: 6700 });
  });

  test('goes to the CPU for backends that call themselves idle while they wait for a core', () => {
    const server = { waits: waitsOf({ computing: 1000 }), coreTimes: onCore(1500, 6000) };
    expect(attributed([thread({ sent: 8000 })], server)).toEqual({ computing: 1000, waking: 6500, sent: 500 });
  });
});

describe('the wait for a core', () => {
  const clientShare = (threads, server, busy, available = 2) =>
    whyOf([{ waits: attribute(threads, server, { available, busy }), sightings: 50 }]).shares.client;
  const crowded = [0, 1].map(() => thread({ sent: 8000 }, { coreTimes: onCore(400, 600) }));
  const backends = (runMs) => ({ watchedMs: 1000, waits: waitsOf({ computing: 900 }), coreTimes: onCore(runMs, 500) });

  test("is everybody's doing on a full machine, by the CPU that each uses", () => {
    expect(clientShare(crowded, backends(1200), 2)).toBeCloseTo(0.4);
    const queued = { ...backends(1200), waits: waitsOf({ computing: 16_000 }) };
    expect(clientShare(crowded, queued, 2)).toBeCloseTo(0.4);
  });

  test('is ours where our one thread is full and cores are idle', () => {
    const full = [thread({ sent: 8000 }, { coreTimes: onCore(1000) })];
    expect(clientShare(full, { ...backends(400), coreTimes: onCore(400) }, 1.4, 16)).toBeGreaterThan(0.85);
  });

  test('is not all ours because the server is in a container, and none of ours because it is far away', () => {
    expect(clientShare(crowded, { ...backends(0), coreTimes: undefined }, 2)).toBeCloseTo(0.4);
    const light = [thread({ sent: 8000 }, { coreTimes: onCore(400) })];
    expect(clientShare(light, { watchedMs: 1000, waits: waitsOf({ computing: 8000 }) }, 0.4)).toBe(0);
  });

  test('is shared with SQLite behind our HTTP server', () => {
    const threads = [
      thread({ request: 100_000 }, { role: 'load', coreTimes: onCore(1000) }),
      thread({ computing: 500, script: 500 }, { coreTimes: onCore(1000) }),
      thread({}, { role: 'listener', coreTimes: onCore(0) }),
    ];
    expect(clientShare(threads, undefined, 2)).toBeCloseTo(0.75);
  });
});

test("an empty call's time in SQLite is the driver's, waiting for a core or not", () => {
  const calling = (calls, runMs) =>
    thread({ computing: 900, script: 100 }, { calls, emptyCallMs: 0.001, coreTimes: onCore(runMs, 1000 - runMs) });
  expect(attributed([calling(800_000, 1000)])).toEqual({ driver: 800, computing: 100, script: 100 });
  expect(attributed([calling(200_000, 250)])).toEqual({ driver: 800, computing: 100, script: 100 });
  expect(attributed([calling(1000, 1000)])).toEqual({ driver: 1, computing: 899, script: 100 });
});

test("the single writer's work is one client's time, and the others wait for it", () => {
  const threads = [thread({ writer: 8000 }), thread({ flush: 900 }, { role: 'single-writer' })];
  expect(attributed(threads)).toEqual({ writer: 7100, flush: 900 });
});

test("a request's time is its handler's, then our own server's, or unknown at a remote one", () => {
  const load = thread({ request: 7000, script: 1000 }, { role: 'load' });
  const served = [thread({ busy: 4000 }), thread({}, { role: 'listener' })];
  expect(attributed([load, ...served])).toEqual({ busy: 4000, http: 3000, script: 1000 });
  expect(attributed([load, ...served, thread({ flush: 500 }, { role: 'queue-writers' })])).toMatchObject({
    http: 3000,
  });
  expect(attributed([load])).toEqual({ request: 7000, script: 1000 });
  const far = { ...load, emptyCallMs: 2.1 };
  expect(attributed([far])).toEqual({ 'round-trip': 2000, request: 5000, script: 1000 });
  expect(attributed([far, ...served])).toEqual({ 'round-trip': 2000, busy: 4000, http: 1000, script: 1000 });
});

test('attribution neither makes nor loses time, and shares sum to 1', () => {
  const ms = double({ min: 0, max: 1e4, noNaN: true }).map(Math.round);
  const coreTimes = record({ runMs: ms, runnableMs: ms });
  const seen = record({ calls: ms, emptyCallMs: constantFrom(0, 0.02, 5), coreTimes });
  const threads = array(record({ spent: record({ sent: ms, turn: ms, computing: ms, script: ms }), seen }), {
    minLength: 1,
  });
  assert(
    property(threads, record({ computing: ms, 'Lock:tuple': ms }), coreTimes, (all, inServer, times) => {
      const made = all.map(({ spent, seen }) => thread({ ...spent, sleep: 1 }, seen));
      const waits = attribute(
        made,
        { watchedMs: 1000, waits: waitsOf(inServer), coreTimes: times },
        { available: 4, busy: 3 },
      );
      expect(totalMsOf(waits)).toBeCloseTo(totalMsOf(made.flatMap((each) => each.waits)), 5);
      expect(sum(Object.values(whyOf([{ waits, sightings: 50 }]).shares))).toBeCloseTo(1, 9);
    }),
    { seed: 19 },
  );
});

test.each([
  ['IO:WALSync IO:WalSync LWLock:WALWrite IO:DataFileSync IPC:SyncRep', 'flush'],
  ['IO:WALWrite IO:WalWrite IO:DataFileRead IPC:BufferIO LWLock:BufferIO IPC:BufferIo IO:AioIoCompletion', 'io'],
  ['Lock:tuple Lock:extend LWLock:WALInsert BufferPin:BufferPin IPC:ProcarrayGroupUpdate', 'lock'],
  ['IPC:ExecuteGather IPC:BgworkerShutdown', 'cpu'],
  ['Client:ClientWrite', 'network'],
  ['Timeout:PgSleep Extension:Extension Future:Event', 'unknown'],
])('%s count as %s', (events, share) => {
  expect(new Set(events.split(' ').map((event) => postgresShare(event)))).toEqual(new Set([share]));
});

test('a write that is its own flush counts as one', () => {
  expect(postgresShare('IO:WalWrite', 'open_datasync')).toBe('flush');
});

const watched = (byName, fields = {}) => sampleOf({ waits: waitsOf(byName), sightings: 50, ...fields });

test('the CSV names the largest share, and nothing that was not seen', () => {
  const tailOf = (sample) => {
    const [names, cells] = pointsCsv([runOf({ samples: [sample] })])
      .split('\n', 2)
      .map((line) => line.split(','));
    return cells.slice(names.indexOf('bottleneck'), names.indexOf('share_unknown') + 1).join();
  };
  expect(tailOf(watched({ busy: 600, flush: 300, computing: 100 }))).toBe('lock,0.1,0.3,0,0.6,0,0,0,0');
  expect(tailOf(watched({ call: 900, script: 100 }))).toBe(',0,0,0,0,0,0,0.1,0.9');
  expect(tailOf(watched({ busy: 600 }, { sightings: 3 }))).toBe(',,,,,,,,');
  expect(tailOf(sampleOf())).toBe(',,,,,,,,');
});

test('the chart stacks the shares to 100, and a run without them has no such chart', () => {
  const run = runOf({ plan: { clients: 1 }, samples: [watched({ busy: 750, computing: 250 })] });
  const { panels, legend } = runChart(run, { kind: 'why' });
  expect(legend.entries.map(({ label }) => label)).toEqual(['CPU', 'Lock']);
  expect(panels[0].bars.map(({ from, y }) => [from, y])).toEqual([
    [0, 25],
    [25, 100],
  ]);
  expect([run, runOf()].map((each) => chartKindsOf(each).includes('why'))).toEqual([true, false]);
});

test('costs are weighed by operations, and one that was not counted is left out', () => {
  const samples = [1, 3].map((flushesPerOp, repeat) =>
    sampleOf({ repeat, ops: 1000 * flushesPerOp, metrics: { flushesPerOp, cacheMissesPerOp: 0 } }),
  );
  expect(costFacts(pointsOf(runOf({ samples }))[0])).toEqual([
    ['WAL flushes', '2.5'],
    ['Cache misses', '0'],
    ['CPU', '0.25 ms'],
  ]);
});

describe('the answer', () => {
  const UPDATE = { script: 0, line: 1, text: 'UPDATE accounts SET n = n + 1', writes: true, prepared: true };
  function said(plan, samples, facts = {}) {
    const run = runOf({ plan, samples, facts: () => ({ statements: [UPDATE], ...facts }) });
    return bottlenecks(run, pointsOf(run)).map(({ text, offer }) => ({
      text,
      label: offer?.label,
      plan: offer && planFor(run, offer),
    }));
  }

  test('says past how many clients one cause takes the time, and where', () => {
    const samples = [
      watched({ 'IO:WALSync': 900 }, { clients: 1, ops: 500 }),
      watched({ 'Lock:tuple': 50, computing: 50 }, { clients: 4, ops: 980 }),
      watched({ 'Lock:tuple': 30, 'Lock:transactionid': 40, computing: 30 }, { clients: 8, ops: 1000 }),
      watched({ 'Lock:transactionid': 78, 'LWLock:LockManager': 12, computing: 10 }, { clients: 16, ops: 900 }),
    ];
    expect(said({ workloads: ['tpcb-like'], databases: ['postgres'], clients: '1,4,8,16' }, samples)).toMatchObject([
      {
        text: 'Past 4 clients, 70–78 % of the time is spent waiting for a locked row, in UPDATE accounts.',
        plan: { clients: [16], vary: [{ name: 'scale', values: ['1', '10'] }] },
      },
    ]);
  });

  test('claims no bend in a curve that still rises, and no cause that was not seen', () => {
    const rising = (byName) => [1, 2].map((clients) => watched(byName, { clients, ops: 100 * clients }));
    const plan = { databases: ['postgres'], clients: '1,2', latencyMs: 5 };
    expect(said(plan, rising({ latency: 95, computing: 5 }))[0].text).toBe(
      'At 2 clients, 95 % of the time is spent on round trips.',
    );
    expect(said(plan, rising({ sent: 95, computing: 5 }))).toEqual([]);
  });

  test.each([
    ['IO:WALSync', 'Compare without the flush'],
    ['latency', 'Compare without the latency'],
    ['sleep', undefined],
  ])('eases a row that is held for %s only by what would free it sooner', (wait, label) => {
    const samples = [watched({ 'Lock:transactionid': 75, 'LWLock:WALWrite': 2, [wait]: 23 }, { clients: 4 })];
    const plan = { databases: ['postgres'], clients: 4, latencyMs: 5 };
    expect(said(plan, samples, { settings: { synchronous_commit: 'on' } })[0].label).toBe(label);
  });

  const onPostgres = { databases: ['postgres'] };
  test.each([
    ['flush', {}, { settings: { synchronous: 'FULL' } }, { vary: [{ name: 'synchronous', values: ['FULL', 'off'] }] }],
    ['IO:WALSync', onPostgres, { settings: { synchronous_commit: 'on' } }, { vary: [{ values: ['on', 'off'] }] }],
    ['busy', {}, {}, { vary: [{ name: 'batch', values: ['1', '100'] }] }],
    ['busy', { workloads: ['tpcb-like'] }, {}, { accesses: ['direct', 'rwlock'] }],
    ['turn', { ...onPostgres, accesses: ['pool:2'] }, {}, { vary: [{ name: 'pool', values: ['2', '8'] }] }],
    ['latency', { ...onPostgres, latencyMs: 5 }, {}, { vary: [{ name: 'latency', values: ['5ms', '0ms'] }] }],
    ['round-trip', onPostgres, { roundTripMs: 2.04 }, { vary: [{ name: 'latency', values: ['0ms', '2ms'] }] }],
    ['computing', {}, { statements: [{ ...UPDATE, scans: ['accounts'] }] }, { tune: {} }],
    ['computing', {}, {}, { vary: [{ name: 'cores', values: ['4', '2'] }] }],
    ['read', {}, { settings: { cache_size: '-2000' } }, { vary: [{ values: ['-2000', '-8000'] }] }],
    ['driver', { driver: 'stock' }, {}, { vary: [{ name: 'driver', values: ['stock', 'tuned'] }] }],
    ['http', { http: true }, {}, { http: false }],
    ['sleep', {}, {}, { clients: [8, 16] }],
  ])('offers an experiment for %s, which the plan allows', (wait, plan, facts, experiment) => {
    const [offered] = said(
      { ...plan, clients: 8, rate: 100 },
      [watched({ [wait]: 1 }, { clients: 8, rate: 100 })],
      facts,
    );
    expect(offered.plan).toMatchObject({ clients: [8], ...experiment });
    expect(offered.plan.rate).toBeUndefined();
  });
});
