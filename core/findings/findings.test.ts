import { describe, expect, test } from 'vitest';
import { sustainedOf } from '../../e2e/support/made-up-course.ts';
import { histogramOf, repeatsOf, runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { parseCsv } from '../../e2e/support/sandbox.ts';
import { exportText } from '../export/index.ts';
import { FINDING_CODES, runSchema } from '../run/run.ts';
import { findingNotes } from './index.ts';
import { editPlan, parsePlan } from '../plan/plan.ts';

const BOTH = { databases: ['sqlite', 'postgres'] };
const POSTGRES = { databases: ['postgres'] };
const QUEUE = { accesses: 'write-behind', queue: { batchSize: 100, flushMs: 50 } };
const REMOTE = { http: 'http://127.0.0.1:8080' };

const MIX = {
  workloads: [
    {
      name: 'mix',
      scripts: [
        { name: 'add', sql: 'DELETE FROM t' },
        { name: 'report', sql: 'SELECT 1' },
      ],
    },
  ],
};
const WAL = { bytes: 9 * 2 ** 22, expectedBytes: 2 ** 22 };
const GENERIC = {
  generic: 'Seq Scan on t',
  custom: 'Index Scan on t',
  values: ['7'],
  pages: { generic: 443, custom: 3 },
};

const timing = (count, ms, errors = 0) => ({ count, totalMs: count * ms, maxMs: ms, errors });
const one = (fields, plan = {}) => ({ plan, samples: [sampleOf(fields)] });
const atRate = (rate, fields, plan = {}) => one({ rate, ...fields }, { rate, ...plan });
const repeats = (...counts) => ({ samples: counts.map((ops, repeat) => sampleOf({ ops, repeat })) });
const two = (plan, first = {}, second = {}) => ({
  plan,
  samples: [sampleOf(first), sampleOf({ series: 1, ...second })],
});
const queue = (fields) => ({ accepted: 1000, bursts: 20, maxDepth: 100, depths: [], drainMs: 10, ...fields });
const mixOf = (...texts) => ({
  plan: { ...BOTH, ...MIX },
  facts: () => ({
    statements: texts.map(([script, text]) => ({ script, line: 1, text, writes: false, prepared: true })),
  }),
});
const READS = mixOf([0, 'SELECT a FROM t'], [1, 'SELECT b FROM u']);
const ofBoth = (first, second) => ({ samples: [sampleOf(first), sampleOf({ series: 1, ...second })] });
const taking = (ops, ...ms) => ({ ops, statements: ms.map((each) => timing(ops / ms.length, each)) });
const EMPTY = { ...taking(1000, 1, 1), emptyStatements: [0] };
const lasting = (steps, rate?) => ({
  plan: { sustainMs: '20s', clients: 1, rate },
  samples: [sustainedOf(20, (step) => steps[step] ?? {}, { goal: { rate } })],
});
const bursts = (count) => ({ stepMs: 1000 / 30, ops: Array.from({ length: 30 }, (_, at) => (at < count ? 5 : 0)) });
const statement =
  (text, more = {}) =>
  () => ({ statements: [{ script: 0, line: 1, text, writes: false, prepared: true, ...more }] });
const flushesOn = (isChosen) => (series) =>
  isChosen(series) ? { durability: 'full', settings: { synchronous: 'FULL', synchronous_commit: 'on' } } : {};

/** A sample for each list, which holds the operations of each step in the window's three thirds. */
const thirds = (...lists) => ({
  samples: lists.map((counts, repeat) =>
    sampleOf({
      repeat,
      ops: (counts[0] + counts[1] + counts[2]) * 10,
      timeline: { stepMs: 1000 / 30, ops: counts.flatMap((count) => Array(10).fill(count)) },
    }),
  ),
});

/** For each rule: runs that raise it, with the evidence, and runs just the other side of its threshold. */
const CASES = {
  errors: {
    raised: {
      'one failure': [
        one({ ops: 999, errors: { SQLITE_BUSY: 1 }, errorMessages: { SQLITE_BUSY: 'database is locked' } }),
        '1 operation, 0.1 %, failed with SQLITE_BUSY: database is locked',
      ],
      'a rare script that fails half the time': [
        one(
          {
            ops: 980,
            errors: { 23505: 20 },
            scripts: [timing(960, 1), timing(20, 1, 20)],
            scriptErrors: [{}, { 23505: 20 }],
          },
          MIX,
        ),
        '20 operations, 2 % (50 % of report), failed with 23505',
      ],
    },
    quiet: { 'retries that succeeded': one({ retries: 50 }) },
  },
  'no-operations': {
    raised: {
      'an operation longer than the window': [one({ ops: 0, cutOff: histogramOf([2000, 1]) }), 'one had taken 2 s'],
    },
    quiet: { 'one operation': one({ ops: 1 }), 'operations that all failed': one({ ops: 0, errors: { 57014: 1 } }) },
  },
  'generic-plan': {
    raised: {
      'a sixth call': [
        { ...one({ ops: 6 }, POSTGRES), facts: statement('SELECT :s', { genericPlan: GENERIC }) },
        '(Seq Scan on t). Planned for 7, it would use Index Scan on t: 3 pages read, against 443.',
      ],
    },
    quiet: { 'five calls': { ...one({ ops: 5 }, POSTGRES), facts: statement('SELECT :s', { genericPlan: GENERIC }) } },
  },
  'no-rows': {
    raised: {
      'a write that changed nothing in 50 runs': [one({ ops: 50, emptyStatements: [0] }), 'never changed a row.'],
      'a write that nearly always changed nothing': [one({ emptyShares: [0.998] }), 'in only 0.2 % of its calls.'],
      'a read that finds rows on one database only': [
        { ...two(BOTH, { emptyStatements: [0] }), facts: statement('SELECT 1') },
        '"SELECT 1" never returned a row, though on PostgreSQL it did.',
      ],
    },
    quiet: {
      'a write that changes a row one time in five': one({ emptyShares: [0.8] }),
      'a COMMIT': { ...two(BOTH, { emptyStatements: [0] }), facts: statement('COMMIT') },
      'a read that found two rows in 85 calls on the other database': {
        plan: BOTH,
        samples: [
          sampleOf({ ops: 85, emptyStatements: [0] }),
          sampleOf({ series: 1, ops: 85, emptyShares: [83 / 85] }),
        ],
        facts: statement('SELECT 1'),
      },
      'only 49 runs': one({ ops: 49, emptyStatements: [0] }),
      'a read that finds nothing anywhere': { ...one({ emptyStatements: [0] }), facts: statement('SELECT 1') },
      'a row in one repeat': { samples: [sampleOf({ emptyStatements: [0] }), sampleOf({ repeat: 1 })] },
    },
  },
  'empty-reads': {
    raised: {
      'a read that finds nothing on either database': [
        { ...READS, ...ofBoth(EMPTY, EMPTY) },
        '1 statement never found a row, in 50 % of all reads: "SELECT a FROM t" in add.',
      ],
    },
    quiet: {
      'rows on one database': { ...READS, ...ofBoth(EMPTY, taking(1000, 1, 1)) },
      'a check before a write': {
        ...mixOf([0, 'SELECT a FROM t'], [0, 'INSERT INTO t VALUES (1)']),
        ...ofBoth(EMPTY, EMPTY),
      },
      'a built-in workload': { ...one({ emptyStatements: [0] }), facts: statement('SELECT 1') },
    },
  },
  'one-statement': {
    raised: {
      'one slow statement of two': [
        { ...READS, ...ofBoth(taking(1000, 1, 1), taking(100, 19, 1)) },
        'In add, "SELECT a FROM t" takes 19 ms on PostgreSQL and 1 ms on SQLite. The other statements take 1',
      ],
    },
    quiet: {
      'every statement slower': { ...READS, ...ofBoth(taking(1000, 1, 1), taking(100, 14, 6)) },
      'a workload of one statement': two(BOTH, { ops: 1000, ms: 1 }, { ops: 100, ms: 10 }),
    },
  },
  stall: {
    raised: {
      'a freeze across two steps': [
        lasting({ 7: { ops: 500 }, 8: { ops: 500, latency: histogramOf([1, 499], [1000, 1]) } }),
        'held up for 1 s at 0:07.',
      ],
      'a freeze that a fixed rate makes up for': [
        lasting(
          { 7: { ops: 900, backlog: 100 }, 8: { ops: 1100, latency: histogramOf([1, 100], [1000, 1000]) } },
          1000,
        ),
        'held up for 1 s at 0:07.',
      ],
      'a freeze that outlasts the window': [lasting({ 18: { ops: 0 }, 19: { ops: 0 } }), 'for 2 s at 0:18.'],
    },
    quiet: {
      'one slow operation among the usual': lasting({ 8: { latency: histogramOf([1, 999], [3000, 1]) } }),
      'a slow second in which nothing is held up': lasting({ 8: { ops: 300, ms: 3 } }),
      'operations that always take a second': lasting(Array(20).fill({ ops: 2, ms: 1000 }).with(8, { ops: 0 })),
    },
  },
  'rate-missed': {
    raised: {
      '2.5 % left waiting': [
        atRate(1000, { ops: 975, unfinished: 25 }),
        '1.00 kHz was asked for and 975 op/s reached, with 25 operations still waiting',
      ],
      'a fixed count that overran': [atRate(1000, { seconds: 1.03 }, { ops: 1000 }), '971 op/s reached.'],
      'a queue that drained late': [
        atRate(1000, { queue: queue({ drainMs: 160 }) }, QUEUE),
        'the queue took 160 ms more to empty',
      ],
      'clients that only wait for a pool': [
        atRate(115, { ops: 100, unfinished: 15, clients: 32, ms: 150, service: histogramOf([10, 100]) }),
        '15 operations still waiting',
      ],
    },
    quiet: {
      '1.5 % left waiting': atRate(1000, { ops: 985, unfinished: 15 }),
      'a fixed count on time': atRate(1000, { seconds: 1.02 }, { ops: 1000 }),
      'a queue with its last batch to do': atRate(1000, { queue: queue({ drainMs: 140 }) }, QUEUE),
      'slow operations under way': atRate(100, { ops: 100, unfinished: 30, clients: 64, ms: 300 }),
      'an open batch': atRate(530, { ops: 500, unfinished: 30, ms: 48 }, { batch: 50 }),
      "Poisson's chance": atRate(50, { ops: 45, unfinished: 5, clients: 8, ms: 10 }, { arrivals: 'poisson' }),
      'flat out': one({ unfinished: 500 }),
    },
  },
  uncommitted: {
    raised: {
      "a remote server's queue": [one({}, { ...REMOTE, accesses: 'write-behind' }), 'what it accepted in 1 s'],
    },
    quiet: {
      'a remote server with no queue': one({}, REMOTE),
      'a queue behind our own server': one({ queue: queue() }, { ...QUEUE, http: true }),
      'a remote queue that is never written to': {
        ...one({}, { ...REMOTE, accesses: 'write-behind' }),
        facts: statement('SELECT 1'),
      },
    },
  },
  'unequal-durability': {
    raised: {
      'only one database flushes': [
        { ...two(BOTH), facts: flushesOn(({ id }) => id === 1) },
        'SQLite with synchronous=NORMAL (no flush on commit), against PostgreSQL with synchronous_commit=on',
      ],
      'a variant of something else flushes': [
        { ...two({ vary: [{ name: 'profile', values: ['default', 'tuned'] }] }), facts: flushesOn(({ id }) => id) },
        'do not flush alike',
      ],
    },
    quiet: {
      'both flush': { ...two(BOTH), facts: flushesOn(() => true) },
      'flushing is what varies': {
        ...two({ vary: [{ name: 'synchronous', values: ['NORMAL', 'FULL'] }] }),
        facts: flushesOn(({ id }) => id === 1),
      },
      'different workloads': {
        ...two({ workloads: ['write-post', 'insert-user'] }),
        facts: flushesOn(({ id }) => id === 1),
      },
      'nothing is written': {
        ...two(BOTH),
        facts: (series) => ({ ...flushesOn(({ id }) => id === 1)(series), ...statement('SELECT 1')() }),
      },
    },
  },
  'memory-disk': {
    raised: {
      tmpfs: [{ facts: () => ({ disk: { fileSystem: 'tmpfs', device: 'tmpfs', inMemory: true } }) }, 'on tmpfs'],
    },
    quiet: { 'a disk that is not known': { facts: () => ({ disk: undefined }) } },
  },
  starved: {
    raised: { 'one client of 16': [one({ clients: 16, starvedClients: 1 }), '1 of 16 clients finished under a tenth'] },
    quiet: {
      'one repeat of three': {
        samples: [5, 0, 0].map((starvedClients, repeat) => sampleOf({ clients: 16, starvedClients, repeat })),
      },
    },
  },
  'wal-growth': {
    raised: { 'nine checkpoints': [one({ wal: { bytes: 9 * 2 ** 22, expectedBytes: 2 ** 22 } }), 'grew to 36 MiB'] },
    quiet: { 'eight checkpoints': one({ wal: { bytes: 8 * 2 ** 22, expectedBytes: 2 ** 22 } }) },
  },
  'short-window': {
    raised: {
      'a tail that was cut off': [one({ cutOff: histogramOf([400, 20]) }), 'p99 is at least 400 ms, not 1 ms'],
      'nine commits': [one({ queue: queue({ bursts: 9 }) }, QUEUE), 'The queue committed in only 9 bursts'],
      'no commit beside many reads': [
        one({ ops: 500, queue: queue({ committed: 0, bursts: 0 }) }, QUEUE),
        'The queue committed nothing in a window of 1 s',
      ],
      'nine bursts': [one({ ops: 45, timeline: bursts(9) }), 'Operations ended in only 9 bursts'],
      'no operation': [one({ ops: 0 }), 'No operation ended in a window of 1 s'],
      'a rate kept up, but not shown': [
        atRate(100, { ops: 90, unfinished: 30, clients: 64, ms: 300 }),
        '100 op/s was kept up, but 90 op/s ended inside',
      ],
      'under three turns each': [one({ clients: 64, ops: 191 }), '64 clients finished only 191 operations'],
      'under three batches each': [one({ clients: 4 }, { batch: 100 }), '4 clients finished only 1,000 operations'],
      'under ten counted turns each': [one({ clients: 101 }, { ops: 1000 }), '101 clients finished only 1,000'],
      'a goal judged on 99': [one({ ops: 99 }, { p99Ms: 10 }), 'rests on only 99 operations'],
    },
    quiet: {
      'under 1 % cut off': one({ cutOff: histogramOf([400, 5]) }),
      'ten commits': one({ queue: queue({ bursts: 10 }) }, QUEUE),
      'ten bursts': one({ ops: 50, timeline: bursts(10) }),
      'few bursts that match the rate': atRate(4, { ops: 4, timeline: bursts(4) }),
      'a rate shown within 5 %': atRate(100, { ops: 96, unfinished: 30, clients: 64, ms: 300 }),
      'three turns each': one({ clients: 64, ops: 192 }),
      'ten counted turns each': one({ clients: 100 }, { ops: 1000 }),
      'a goal judged on 100': one({ ops: 100 }, { p99Ms: 10 }),
    },
  },
  drift: {
    raised: {
      'a fall in one repeat': [thirds([160, 130, 100]), 'Throughput fell by 38 %'],
      'a smaller rise in three': [thirds(...Array(3).fill([100, 115, 130])), 'Throughput rose by 30 %'],
      'a queue that grew by over two batches': [
        one({ queue: queue({ accepted: 1201 }) }, QUEUE),
        'The queue grew by 201 writes',
      ],
      'a small queue whose writer is behind': [
        one({ queue: queue({ accepted: 1050, committed: 20, drainMs: 2000 }) }, QUEUE),
        'The queue grew by 50 writes',
      ],
    },
    quiet: {
      'a smaller fall in one repeat': thirds([159, 130, 100]),
      'a smaller rise still in three': thirds(...Array(3).fill([100, 115, 129])),
      'a stall': thirds([200, 200, 100]),
      'repeats that disagree': thirds([200, 150, 100], [200, 150, 100], [100, 150, 200]),
      'too few operations': thirds([14, 9, 4]),
      'a queue that holds two batches': one({ queue: queue({ accepted: 1200 }) }, QUEUE),
    },
  },
  noisy: {
    raised: {
      'repeats a quarter apart': [repeats(870, 1000, 1130), 'The repeats ranged from 870 op/s to 1.13 kHz'],
      'other programs': [one({ cpu: { machine: 1.75 } }), 'Other programs used 1.25 of 4 cores'],
    },
    quiet: {
      'repeats less far apart': repeats(880, 1000, 1120),
      'a stray at each end of five': repeats(400, 990, 1000, 1010, 2000),
      'other programs under 30 %': one({ cpu: { machine: 1.6 } }),
      'a server whose CPU cannot be seen': one({ cpu: { machine: 3 } }, POSTGRES),
      'a remote HTTP server': one({ cpu: { machine: 3 } }, REMOTE),
    },
  },
  'client-bound': {
    raised: {
      'a full thread': [one({ cpu: { clients: 0.9, machine: 0.9 } }, POSTGRES), '1 thread ran at 90 % of a core'],
      'a full thread that loads HTTP': [one({ cpu: { clients: 1, machine: 1 } }, { http: true }), 'ran at 100 %'],
      'a server crowded out': [
        one({ threads: 4, cpu: { clients: 2.4, database: 1.5, machine: 3.9 } }, POSTGRES),
        'Kilohertz used 2.4 cores and the server 1.5',
      ],
    },
    quiet: {
      'a thread with room': one({ cpu: { clients: 0.89, machine: 0.89 } }, POSTGRES),
      "SQLite, whose work is the thread's": one({ cpu: { clients: 1, machine: 1 } }),
      'a machine that others fill': one({ cpu: { clients: 0.1, database: 0.02, machine: 4 } }, POSTGRES),
      'a machine shared evenly': one({ threads: 4, cpu: { clients: 2.1, database: 1.8, machine: 3.9 } }, POSTGRES),
    },
  },
  'setting-ignored': {
    raised: {
      'a capped value': [
        { facts: () => ({ ignored: [{ name: 'mmap_size', asked: '30', inForce: '2' }] }) },
        'mmap_size=30 was asked for, but 2 was in force.',
      ],
    },
    quiet: { 'a value in force': one({}, { settings: { mmap_size: '30' } }) },
  },
  interrupted: {
    raised: { 'two pauses': [one({ pausesMs: [600, 2000] }), 'paused for about 2 s'] },
    quiet: { 'no pause': one({ pausesMs: [] }) },
  },
  'cpu-bound': {
    raised: { 'a full machine': [one({ cpu: { clients: 3.7, machine: 3.7 } }), '93 % busy across 4 cores'] },
    quiet: {
      'a machine 90 % busy': one({ cpu: { clients: 3.6, machine: 3.6 } }),
      'a machine that others fill': one({ cpu: { clients: 2, machine: 4 } }),
    },
  },
};

const found = (made, code) => runOf(made).findings.filter((finding) => finding.code === code);

test('every rule has cases, and a healthy run is valid and raises none', () => {
  expect(Object.keys(CASES).sort()).toEqual([...FINDING_CODES].sort());
  expect(runSchema.parse(runOf({ samples: repeatsOf(5) })).findings).toEqual([]);
  expect(runOf(atRate(1000, {})).findings).toEqual([]);
});

describe.each(Object.entries(CASES))('%s', (code, { raised, quiet }) => {
  test.each(Object.entries(raised))('is raised by %s', (_, [made, evidence]) => {
    expect(found(made, code)).toMatchObject([
      { evidence: expect.stringContaining(evidence), nextStep: expect.stringMatching(/^[A-Z].{20,}\.$/) },
    ]);
  });

  test.each(Object.entries(raised))(
    'names no flag in the window, and offers only a valid change, for %s',
    (_, [made]) => {
      const run = runOf(made);
      for (const { next, offer } of findingNotes(run)) {
        expect(next.inWindow).not.toMatch(/--\w|kilohertz \w/);
        if (offer) expect(parsePlan(editPlan(run.plan, offer.changes))).not.toEqual(run.plan);
      }
    },
  );

  test.each(Object.entries(quiet))('is not raised by %s', (_, made) => {
    expect(found(made, code)).toEqual([]);
  });

  test('reaches the exports, and only when raised', () => {
    const [run, healthy] = [runOf(Object.values(raised)[0][0]), runOf()];
    const column = (each) => parseCsv(exportText([each], 'csv'))[0].findings;
    expect([column(run), column(healthy)]).toEqual([expect.stringContaining(code), '']);
    for (const format of ['markdown', 'html']) {
      expect(exportText([run], format)).toContain(`${code} (`);
      expect(exportText([healthy], format)).not.toContain(`${code} (`);
    }
  });
});

test('a finding is said once for all its points, and the worst speaks for them', () => {
  const samples = [
    sampleOf({ clients: 4 }),
    sampleOf({ clients: 8, starvedClients: 2 }),
    sampleOf({ clients: 16, starvedClients: 9 }),
    sampleOf({ series: 1, clients: 16, starvedClients: 3 }),
  ];
  expect(found({ plan: BOTH, samples }, 'starved')).toMatchObject([
    {
      evidence: expect.stringMatching(/^9 of 16 .*\(the worst: SQLite, 16 clients\)\.$/),
      where: [
        { series: 0, clients: [8, 16] },
        { series: 1, clients: [16] },
      ],
    },
  ]);
});

test('an offer follows from the plan, is never stored, and is dropped where it would reach one side alone', () => {
  const starving = (plan) => runOf({ plan, samples: [sampleOf({ clients: 8, starvedClients: 2 })] });
  const offerFor = (plan) => findingNotes(starving(plan))[0].offer;
  expect(offerFor({})).toEqual({ label: 'Compare with rwlock', changes: { accesses: ['direct', 'rwlock'] } });
  expect([offerFor({ accesses: 'direct,rwlock' }), offerFor({ alongside: [{}] })]).toEqual([undefined, undefined]);
  expect(Object.keys(starving({}).findings[0])).toEqual(['code', 'where', 'evidence', 'nextStep']);
});

test('each error code has a finding of its own, which names its usual cause', () => {
  expect(found(one({ errors: { SQLITE_BUSY: 5, 23505: 1, constructor: 1 } }), 'errors')).toMatchObject([
    { nextStep: expect.stringContaining('the same key') },
    { nextStep: expect.stringContaining('BEGIN IMMEDIATE') },
    { nextStep: expect.stringContaining('Try once') },
  ]);
});

test('a growing WAL is put down to a long reader where there is one, and otherwise to the writers', () => {
  const advice = (readMs) => found(one({ wal: WAL, scripts: [timing(990, 1), timing(10, readMs)] }, MIX), 'wal-growth');
  expect([...advice(300), ...advice(2)]).toMatchObject([
    {
      evidence: expect.stringContaining('report read for 300 ms'),
      nextStep: expect.stringContaining('Shorten the read'),
    },
    { nextStep: expect.stringContaining('Serialise the writers') },
  ]);
});

test('no finding advises a lock to an app of several processes', () => {
  const troubled = { clients: 4, starvedClients: 1, errors: { SQLITE_BUSY: 1 }, wal: { bytes: 9e9, expectedBytes: 1 } };
  const advisingLock = (concurrency) =>
    runOf({ plan: { concurrency }, samples: [sampleOf(troubled)] }).findings.map(({ code, nextStep }) => [
      code,
      /rwlock|Serialise/.test(nextStep),
    ]);
  const all = (advises) => ['errors', 'starved', 'wal-growth'].map((code) => [code, advises]);
  expect([advisingLock('tasks'), advisingLock('processes:1'), advisingLock('processes')]).toEqual([
    all(true),
    all(true),
    all(false),
  ]);
});
