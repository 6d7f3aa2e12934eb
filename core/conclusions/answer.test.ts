// Through the Markdown report, so that these hold however an answer is put together.
import { describe, expect, test } from 'vitest';
import { histogramOf, repeatsOf, runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { answerOf, comparisonAnswer } from './index.ts';
import { comparisonOf, exportText } from '../export/index.ts';
import { interleavedPlan } from '../plan/interleave.ts';

const BOTH = { databases: ['sqlite', 'postgres'] };

const said = (plan, samples, more = {}) =>
  exportText([runOf({ plan, samples, ...more })], 'markdown').replaceAll('\\', '');
/** Operations at 1, 2, 4… clients. */
const curve = (counts, { repeats = 1, ...fields } = {}) =>
  counts.flatMap((ops, level) => repeatsOf(repeats, { ops, clients: 2 ** level, ...fields }));
const twoCurves = (first, second, repeats) => [...curve(first, { repeats }), ...curve(second, { repeats, series: 1 })];

describe('a curve', () => {
  test.each([
    [[1000], '**SQLite does 1.00 kHz with 1 client.**'],
    [[1000], '1.00 kHz is 86.4 million operations a day, at the pace of a 1 s burst.'],
    [[1000, 2000, 4000], 'SQLite is still climbing at 4.00 kHz with 4 clients'],
    [[1000, 4000, 3000], 'SQLite peaks at 4.00 kHz with 2 clients'],
    [[1000, 3850, 4000], 'SQLite is within 5 % of its peak with 2 clients.'],
    [[4000, 1900, 1000], 'SQLite collapses from 2 clients, to 48 % of its peak.'],
    [[0], 'SQLite completed no operation.'],
  ])('of %j says: %s', (counts, sentence) => expect(said({}, curve(counts))).toContain(sentence));

  test.each([
    ['half its peak', [4000, 2000, 2000]],
    ['a dip', [4000, 1000, 1000, 3000]],
    ['one low sample', [4000, 4000, 1000]],
  ])('does not collapse by %s', (_, counts) => expect(said({}, curve(counts))).not.toContain('collapses'));

  test('carries the findings that doubt its peak, and no others', () => {
    expect(said({}, [sampleOf({ clients: 4, starvedClients: 1 })])).toContain('doubt on the headline: starved.');
    expect(said({}, [sampleOf({ pausesMs: [900] })])).not.toContain('doubt');
    expect(said({}, [sampleOf({ ops: 2000 }), sampleOf({ clients: 4, starvedClients: 1 })])).not.toContain('doubt');
  });

  test('at a fixed rate is judged by latency', () => {
    const samples = [9, 2, 5].map((ms, level) => sampleOf({ rate: 1000, ms, clients: 2 ** level }));
    expect(said({ rate: 1000 }, samples)).toContain(
      'Asked for 1.00 kHz, SQLite does 1.00 kHz with p99 at 2 ms, using 2 clients.',
    );
  });

  test('of a fixed count gives the time taken', () =>
    expect(said({ ops: 1000 }, [sampleOf({ seconds: 0.25 })])).toContain('1,000 operations in 250 ms'));

  test('says when few operations were timed', () => {
    expect(said({}, [sampleOf({ timedShare: 1 / 16 })])).toContain('as few as 1 in 16');
    expect(said({}, [sampleOf()])).not.toContain('as few as');
  });
});

const answer = (plan, samples, more = {}) => answerOf(runOf({ plan, samples, ...more }));
const texts = (sentences) => sentences.map(({ text }) => text);
/** One client, and a count of operations for each series. */
const level = (counts, repeats = 7) => counts.flatMap((ops, series) => repeatsOf(repeats, { ops, series }));

describe('a contrast', () => {
  test('has a winner only with enough repeats, which grow with the points compared', () => {
    const one = { ...BOTH, clients: 1 };
    expect(said(one, twoCurves([4000], [1000], 3))).toContain('Naming a winner needs 4 repeats');
    expect(answer(one, twoCurves([4000], [1000], 4))).toMatchObject({
      headline: 'SQLite is 4.0× as fast as PostgreSQL',
      figures: [{ value: '4.0×' }, { value: '4.00 kHz' }, { value: '1.00 kHz' }],
    });
    expect(said({ ...BOTH, clients: '1,2' }, twoCurves([4000, 4000], [1000, 1000], 4))).toContain('needs 5 repeats');
  });

  test.each([
    [{ ...BOTH, clients: 1 }],
    [{ ...BOTH, workloads: ['read-post', 'write-post'], clients: '1,2,4' }],
    [{ ...BOTH, accesses: 'direct,rwlock,pool:2', clients: '1,2' }],
  ])('asks for the same repeats in the answer, its tables and the comparison of its series: %j', (plan) => {
    const { series, plan: parsed } = runOf({ plan });
    const samples = series.flatMap(({ id }) => parsed.clients.map((clients) => sampleOf({ series: id, clients })));
    const run = runOf({ plan, samples });
    const text =
      exportText([run], 'markdown') + exportText([run], 'markdown', { comparing: { baseline: 0, pairings: {} } });
    const counts = [...text.matchAll(/needs (\d+)/g)].map(([, count]) => count);
    expect(counts.length).toBeGreaterThan(4);
    expect(new Set(counts).size).toBe(1);
  });

  test('says in its headline where the winner changes', () => {
    const { headline, sentences } = answer(BOTH, twoCurves([9000, 6000, 3000, 1000], [3000, 3000, 3000, 4000], 6));
    expect(headline).toBe('SQLite is faster at 1–2 clients (2.0–3.0×), and PostgreSQL at 8 clients (4.0×)');
    expect(texts(sentences)).toContain('Between SQLite and PostgreSQL: no clear difference at 4 clients.');
  });

  test('is drawn where the repeats overlap', () =>
    expect(said(BOTH, twoCurves([1001], [1000], 7))).toContain(
      'SQLite and PostgreSQL are about the same (1.00× apart).',
    ));

  test('is not held between workloads', () =>
    expect(said({ workloads: ['read-post', 'write-post'] }, level([4000, 1000]))).not.toContain('as fast as'));

  test.each([
    ['batch', ['1', '9'], 'write-post'],
    ['comment_rate', ['1', '0.5'], 'read-and-comment'],
  ])('is about the %s that was varied, on each database', (name, values, workload) => {
    const plan = { ...BOTH, workloads: [workload], clients: 1, vary: [{ name, values }] };
    const { headline, qualifications } = answer(plan, level([1000, 7000, 2000, 6000]));
    expect(headline).toBe(`${name}=${values[1]} is 7.0× as fast as ${name}=1 on SQLite, and 3.0× on PostgreSQL`);
    expect(texts(qualifications).join()).toContain(`PostgreSQL · ${name}=1 is 2.0× as fast as SQLite · ${name}=1`);
  });

  test('is about a pragma on the database that has it', () => {
    const plan = { ...BOTH, clients: 1, vary: [{ name: 'cache_size', values: ['10', '9000'] }] };
    expect(answer(plan, level([1000, 3000, 9000])).headline).toBe(
      'cache_size=9000 is 3.0× as fast as cache_size=10 on SQLite',
    );
  });

  test('is about latency at a fixed rate, in the run and in its comparison', () => {
    const samples = [1, 10].flatMap((ms, series) =>
      [0, 1, 2, 3].map((repeat) => sampleOf({ series, repeat, rate: 1000, ms: ms * (1 + repeat / 1000) })),
    );
    const run = runOf({ plan: { ...BOTH, rate: 1000, clients: 1 }, samples });
    const expected = { headline: 'SQLite has 10× lower p99 than PostgreSQL', metric: 'p99' };
    expect([answerOf(run), comparisonAnswer(comparisonOf([run]))]).toMatchObject([expected, expected]);
  });

  test('has failures in its headline, and never folds them away', () => {
    const samples = [...repeatsOf(4, { ops: 4000, errors: { SQLITE_BUSY: 1000 } }), ...repeatsOf(4, { series: 1 })];
    const { headline, overturning } = answer({ ...BOTH, clients: 1 }, samples);
    expect(headline).toBe('SQLite is 4.0× as fast as PostgreSQL; 4,000 operations failed');
    expect(overturning[0].text).toContain(
      'SQLite failed 20 % of its operations at 1 client, most often with SQLITE_BUSY.',
    );
  });

  test('is overturned by unequal durability only where the databases are the question', () => {
    const more = { facts: ({ database }) => (database === 'sqlite' ? {} : { durability: 'full' }) };
    expect(texts(answer(BOTH, level([4000, 1000]), more).overturning).join()).toContain('do not flush alike');
    expect(answer({ ...BOTH, accesses: 'direct,rwlock' }, level([4000, 1000, 4000, 1000]), more).overturning).toEqual(
      [],
    );
  });

  test('gives no ratio to a side that completed nothing', () => {
    const samples = [...repeatsOf(7), ...repeatsOf(7).map(({ repeat }) => sampleOf({ series: 1, repeat, ops: 0 }))];
    expect(answer(BOTH, samples).headline).toBe('SQLite carries on where PostgreSQL completes nothing');
  });
});

describe('a headline', () => {
  const ONE = { clients: 1 };
  const BATCH = { name: 'batch', values: ['1', '9'] };
  const ACCESSES = { accesses: 'direct,rwlock,write-behind' };
  const AUTO = { ...BOTH, effort: 'auto', clients: '1,2' };
  const inRounds = (samples) => samples.map((sample) => ({ ...sample, round: sample.repeat }));

  test('names both winners where a change helps one database and hurts the other', () =>
    expect(answer({ ...BOTH, ...ONE, vary: [BATCH] }, level([1000, 1200, 8000, 2000])).headline).toBe(
      'batch=9 is faster on SQLite (1.20×), and batch=1 on PostgreSQL (4.0×)',
    ));

  test('passes over a crossover that a third series leaves behind', () => {
    const headlineWith = (third) =>
      answer({ ...ACCESSES, clients: '1,2' }, [
        ...twoCurves([2000, 1000], [1000, 2000], 7),
        ...curve(third, { repeats: 7, series: 2 }),
      ]).headline;
    expect(headlineWith([8000, 8000])).toBe('write-behind is 4.0–8.0× as fast as direct');
    expect(headlineWith([1500, 1000])).toMatch(/^(direct|rwlock) is faster at 1 client .* at 2 clients/);
  });

  test('with no verdict is about the series that looks best', () =>
    expect(answer({ ...ACCESSES, ...ONE }, level([1000, 1100, 9000], 1)).headline).toBe(
      'write-behind is likely 9.0× as fast as direct',
    ));

  test('credits a setting with its own effect alone, where two vary', () => {
    const vary = [BATCH, { name: 'cache_size', values: ['10', '90'] }];
    const { headline, sentences } = answer({ ...ONE, vary }, level([1000, 2000, 5000, 8000]));
    expect([headline, ...texts(sentences)]).toEqual([
      'batch=9 is 5.0× as fast as batch=1 with cache_size=10',
      'batch=9 is 4.0× as fast as batch=1 with cache_size=90.',
      'cache_size=90 is 2.0× as fast as cache_size=10 with batch=1.',
    ]);
  });

  const withOpenLevel = (ops) =>
    answer(
      AUTO,
      inRounds([...level([2000, 2000], 9), ...[1000, ops].map((ops, series) => sampleOf({ series, clients: 2, ops }))]),
    );

  test('of sameness has the figures that were the same, and says where an open comparison leans', () =>
    expect(withOpenLevel(1150)).toMatchObject({
      headline: 'SQLite and PostgreSQL are the same within 5 % at 1 client',
      figures: [{ value: '2.00 kHz' }, { value: '2.00 kHz' }],
      sentences: [
        { text: 'Between SQLite and PostgreSQL: undecided at 2 clients, where PostgreSQL looks 1.15× better.' },
      ],
    }));

  test('puts a likely gap before sameness elsewhere', () =>
    expect(withOpenLevel(9000)).toMatchObject({
      headline: 'PostgreSQL is likely 9.0× as fast as SQLite at 2 clients',
      sentences: [{ text: 'Between SQLite and PostgreSQL: the same within 5 % at 1 client.' }],
    }));

  test.each([
    [1150, 1, 'SQLite and PostgreSQL are about the same (1.15× apart)'],
    [1600, 1, 'PostgreSQL may be 1.6× as fast as SQLite'],
    [3000, 1, 'PostgreSQL is likely 3.0× as fast as SQLite'],
    [1600, 3, 'PostgreSQL is likely 1.6× as fast as SQLite'],
    [1600, 4, 'PostgreSQL is 1.6× as fast as SQLite'],
  ])('always has the estimate, and its verb says how sure: %i against 1000, %i times', (ops, repeats, headline) =>
    expect(answer({ ...BOTH, ...ONE }, level([1000, ops], repeats)).headline).toBe(headline),
  );

  test('gives the ratio of its figures, though the pairs scatter', () => {
    const slow = [100, 100, 100, 100, 100, 200, 200, 200, 200].map((ops, repeat) =>
      sampleOf({ series: 1, repeat, ops }),
    );
    const { headline, qualifications } = answer(AUTO, inRounds([...level([10_000], 9), ...slow]));
    expect(headline).toBe('SQLite is 100× as fast as PostgreSQL');
    expect(texts(qualifications).join()).not.toContain('The two figures');
  });

  test('is overturned by a missed rate in the name of the series that missed it', () => {
    const behind = sampleOf({ series: 1, rate: 1000, ops: 500, unfinished: 500 });
    const { overturning } = answer({ ...BOTH, ...ONE, rate: 1000 }, [sampleOf({ rate: 1000 }), behind]);
    expect(overturning[0].text).toMatch(/^PostgreSQL, 1 client: 1.00 kHz was asked for/);
  });

  test('is the goal at a fixed rate when every series misses it', () => {
    const samples = [90, 9].flatMap((ms, series) => repeatsOf(7, { series, rate: 1000, ms }));
    expect(answer({ ...BOTH, ...ONE, rate: 1000, p99Ms: 5 }, samples).headline).toBe(
      'PostgreSQL misses the goal of p99 under 5 ms: its best is 9 ms, at 1 client',
    );
  });

  test('of a comparison tells runs of one name apart without their ids, and does not rank a fixed rate against flat out', () => {
    const headlineOf = (plan, fields) =>
      comparisonAnswer(
        comparisonOf([runOf({ samples: level([4000]) }), runOf({ id: 'r2', plan, samples: repeatsOf(7, fields) })]),
      ).headline;
    expect(headlineOf({})).toBe('Run 1 is 4.0× as fast as run 2');
    expect(headlineOf({ rate: 1000 }, { rate: 1000 })).toBe(
      'A run at a fixed rate cannot be ranked against one without',
    );
  });
});

test('runs of one name are interleaved under names that differ', () =>
  expect(interleavedPlan(comparisonOf([runOf(), runOf({ id: 'r2' })]))).toMatchObject({
    label: 'run 1',
    alongside: [{ label: 'run 2' }],
  }));

test('the HTML report has a chart under its answer, before its findings', () =>
  expect(exportText([runOf({ samples: [sampleOf({ clients: 4, starvedClients: 1 })] })], 'html')).toMatch(
    /SQLite does[^]*<svg[^]*>Findings<\/h2>/,
  ));

describe('a goal', () => {
  const spread = [900, 1000, 1100].map((ops, repeat) => sampleOf({ ops, repeat }));
  const atRate = (fields) => [sampleOf({ rate: 1000, ...fields })];

  test.each([
    [{ targetRate: 500 }, spread, 'SQLite meets the goal with 2.00× the target rate: 1.00 kHz at 1 client.'],
    [{ targetRate: 950 }, spread, 'SQLite is too close to the target to call'],
    [{ targetRate: 1200 }, spread, 'SQLite misses the target of 1.20 kHz'],
    [{ targetRate: 1000, rate: 1000 }, atRate({ ops: 990 }), 'meets the goal with headroom not measured: 1.00 kHz'],
    [{ targetRate: 2000, rate: 1000 }, atRate(), 'SQLite was not tried at the target of 2.00 kHz'],
    [{ targetRate: 500, rate: 1000 }, atRate({ ops: 900, unfinished: 100 }), 'it did not keep up with 1.00 kHz.'],
    [
      { targetRate: 500 },
      [sampleOf({ errors: { SQLITE_BUSY: 1 } })],
      'no point was free of errors; 1 operation failed.',
    ],
    [{ p99Ms: 5 }, [sampleOf({ ms: 6 })], 'misses the goal of p99 under 5 ms: its best is 6 ms, at 1 client.'],
    [
      { p99Ms: 5 },
      [sampleOf({ cutOff: histogramOf([400, 20]) })],
      'misses the goal of p99 under 5 ms: its best is 400 ms',
    ],
    [
      { p99Ms: 5 },
      [sampleOf(), sampleOf({ clients: 8, ops: 4000, ms: 6 })],
      'SQLite carries 1.00 kHz at 1 client with p99 under 5 ms.',
    ],
    // 1,000 a second are 2,592 million in 30 days.
    [{ monthlyPrice: 259.2 }, spread, 'costs $0.1 per million operations, or $0.26 a month per op/s.'],
  ])('of %j, case %#', (plan, samples, sentence) => expect(said(plan, samples)).toContain(sentence));

  test('for latency is doubted flat out, and not at a fixed rate', () => {
    expect(said({ p99Ms: 5 }, spread)).toContain('Flat-out latency understates');
    expect(said({ p99Ms: 5, rate: 1000 }, atRate())).not.toContain('Flat-out latency understates');
  });

  test('is not spoken of when none was set', () =>
    expect(said({}, spread)).not.toMatch(/SQLite (meets|misses|carries)/));
});

describe('a capacity search', () => {
  const plan = { capacity: true, p99Ms: 20, targetRate: 250 };
  const tries = [
    sampleOf({ ops: 9000, purpose: 'search' }),
    sampleOf({ rate: 2000, ops: 2000, ms: 50, purpose: 'search' }),
  ];

  test('answers with the rate found, and not with the rates tried', () => {
    const text = said(plan, [...tries, ...repeatsOf(2, { rate: 1000, ms: 4 })], {
      capacities: [{ series: 0, clients: 1, rate: 1000 }],
    });
    expect(text).toContain(
      'SQLite takes 1,000 operations a second (86.4 million a day, at the pace of a 1 s burst) with p99 under 20 ms, using 1 client; p99 was 4 ms over 2 repeats.',
    );
    expect(text).toContain('meets the goal with 4.00× the target rate');
  });

  test('says when its budget left a wide range untried', () => {
    const foundAt = (rate) =>
      said({ ...plan, effort: 'auto' }, [...tries, sampleOf({ rate, ops: rate })], {
        capacities: [{ series: 0, clients: 1, rate }],
      });
    expect(foundAt(1000)).toContain('SQLite may take more: no rate between 1,000 and 2,000 was confirmed.');
    expect(foundAt(1700)).not.toContain('may take more');
  });

  test('says when errors, and not time, set the limit', () => {
    const locked = sampleOf({ purpose: 'search', rate: 1100, ops: 1090, errors: { SQLITE_BUSY: 10 } });
    expect(
      said(plan, [locked, sampleOf({ rate: 1000 })], { capacities: [{ series: 0, clients: 1, rate: 1000 }] }),
    ).toContain('Errors set the limit of SQLite: at 1,100 a second, operations fail with SQLITE_BUSY.');
  });

  test('is overturned by unequal durability', () => {
    const samples = [0, 1].map((series) => sampleOf({ series, rate: 1000 }));
    const { overturning } = answer({ ...plan, ...BOTH }, samples, {
      capacities: [0, 1].map((series) => ({ series, clients: 1, rate: 1000 })),
      facts: ({ database }) => (database === 'sqlite' ? {} : { durability: 'full' }),
    });
    expect(texts(overturning).join()).toContain('do not flush alike');
  });

  test('says when no rate held', () =>
    expect(said(plan, tries, { capacities: [{ series: 0, clients: 1, rate: null }] })).toContain(
      'SQLite did not hold p99 under 20 ms without errors at any rate tried, with 1 client.',
    ));
});

describe('a conclusion that turns on concurrency', () => {
  const reads = {
    facts: () => ({
      settings: { journal_mode: 'WAL' },
      statements: [{ script: 0, line: 1, text: 'SELECT 1 FROM t', writes: false }],
    }),
  };
  const four = (fields = {}) => [sampleOf({ clients: 4, threads: 4, ...fields })];

  test('says so for several SQLite readers in one process, unless processes were measured', () => {
    expect(said({}, four(), reads)).toMatch(/holds for threads.*share their locks.*over threads and processes/);
    expect(said({}, [sampleOf()], reads)).not.toContain('holds for');
    const vary = [{ name: 'concurrency', values: ['threads', 'processes'] }];
    expect(said({ vary }, [...four(), ...four({ series: 1 })], reads)).not.toContain('holds for');
  });

  test('says so where threads spend over a fifth of their latency waiting for the lock', () => {
    const waiting = (serviceMs) => four({ service: histogramOf([serviceMs, 1000]) });
    expect(said({ accesses: 'rwlock' }, waiting(0.75))).toMatch(/holds for threads.*over threads and tasks/);
    expect(said({ accesses: 'rwlock' }, waiting(0.85))).not.toContain('holds for');
    expect(said({ accesses: 'rwlock', concurrency: 'tasks' }, waiting(0.1))).not.toContain('holds for');
  });
});
