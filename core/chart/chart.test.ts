import { expect, test } from 'vitest';
import { readRunFile } from '../../engine/documents/run-file.ts';
import { comparisonOf } from '../export/index.ts';
import { clientsScale, ticksThatFit } from './axes.ts';
import { comparisonChart } from './comparison-charts.ts';
import { legendOf } from './legend.ts';
import { runChart } from './run-charts.ts';
import { chartSvg } from './svg.ts';
import { lookOf, THEMES } from './theme.ts';
import { runOf, sampleOf } from '../../e2e/support/made-up.ts';

const [run] = readRunFile('e2e/fixtures/run-v1.json');

test('the caption counts the repeats taken, not those planned', () => {
  const [sample] = run.samples;
  const noteAfter = (taken) =>
    runChart(
      {
        ...run,
        plan: { ...run.plan, repeats: 7 },
        findings: [],
        samples: Array.from({ length: taken }, (_, repeat) => ({ ...sample, repeat })),
      },
      { kind: 'throughput' },
    ).note;
  expect([0, 1, 3, 7].map(noteAfter)).toEqual([
    '',
    'One repeat a point, so no interval.',
    'Median of 3 repeats, with their range.',
    'Median of 7 repeats, with a 95 % interval.',
  ]);
});

test('the caption holds for every point, where their repeats differ', () => {
  const [sample] = run.samples;
  const noteWith = (counts) => {
    const samples = counts.flatMap((length, level) =>
      Array.from({ length }, (_, repeat) => ({ ...sample, clients: level + 1, repeat })),
    );
    const plan = { ...run.plan, clients: [1, 2, 3] };
    return runChart({ ...run, plan, findings: [], samples }, { kind: 'throughput' }).note;
  };
  expect(noteWith([1, 2, 5])).toBe('Median of 1–5 repeats, with their range.');
  expect(noteWith([1, 2, 12])).toBe('Median of 1–12 repeats, with their range or, from 6, a 95 % interval.');
  expect(noteWith([6, 8, 12])).toBe('Median of 6–12 repeats, with a 95 % interval.');
});

test('a narrow axis of clients is thinned evenly, and keeps both ends', () => {
  const { axis } = clientsScale(
    Array.from({ length: 11 }, (_, power) => 2 ** power),
    false,
  );
  expect(ticksThatFit(axis, 280).map(({ label }) => label)).toEqual(['1', '4', '16', '64', '256', '1024']);
  expect(ticksThatFit(axis, 900)).toHaveLength(11);
});

test('a long legend says once what its entries share, unless that would leave one nameless', () => {
  const legendFor = (plan) => {
    const { shared, entries } = runChart(runOf({ plan }), {}).legend;
    return [shared, ...entries.map(({ label }) => label)];
  };
  const vary = [
    { name: 'cache_size', values: [1, 2, 3] },
    { name: 'temp_store', values: ['MEMORY'] },
  ];
  expect(legendFor({ accesses: 'direct,pool:2', vary }).slice(0, 3)).toEqual([
    'SQLite · … · cache_size=… · temp_store=MEMORY · no flush on commit',
    'direct · 1',
    'pool:2 · 1',
  ]);
  expect(legendFor({ accesses: 'direct,pool:2' })).toEqual([
    '',
    'SQLite · direct (no flush on commit)',
    'SQLite · pool:2 (no flush on commit)',
  ]);
  const long = { value: 'a · b=c (d) '.repeat(20) };
  const traces = [[long], [long, { value: 'more' }]].map((parts, style) => ({ label: long.value, parts, style }));
  expect(legendOf(traces).shared).toBe('');
});

const withRates = (plan, rates) => runOf({ plan, samples: rates.map((ops, series) => sampleOf({ series, ops })) });

test('panels whose peaks differ more than fourfold get their own y-axes, and say so', () => {
  const chartAt = (ops) => runChart(withRates({ workloads: ['read-post', 'write-post'] }, [40_000, ops]), {});
  expect(chartAt(10_000).panels.map(({ y }) => y)).toEqual([undefined, undefined]);
  expect(chartAt(9000).panels.map(({ y }) => y.max)).toEqual([40, 10]);
  expect([10_000, 9000].map((ops) => chartSvg(chartAt(ops), THEMES.light).includes('own y-axis'))).toEqual([
    false,
    true,
  ]);
});

test('bars carry their values, and a slow rate is given in operations a second', () => {
  const svg = chartSvg(runChart(withRates({ clients: 1 }, [500]), {}), THEMES.light);
  expect(svg).toMatch(/>600<[^]*>500 op\/s<[^]*Throughput \(op\/s\)/);
  expect(svg).not.toContain('kHz');
});

test('a database keeps its hue whatever it is drawn with, in runs and in comparisons', () => {
  const colorsOf = ({ legend }) => legend.entries.map(({ style }) => lookOf(style, THEMES.light).color);
  const [sqlite, postgres] = THEMES.light.hues;
  const drawn = (plan) => colorsOf(runChart(runOf({ plan }), {}));
  expect(drawn({ databases: ['postgres', 'sqlite'] })).toEqual([postgres[0], sqlite[0]]);
  expect(drawn({ accesses: 'direct,rwlock' })).toEqual(sqlite.slice(0, 2));
  const runs = ['postgres', 'sqlite', 'postgres'].map((each, id) => ({ ...runOf({ plan: { databases: each } }), id }));
  expect(colorsOf(comparisonChart(comparisonOf(runs), {}))).toEqual([postgres[0], sqlite[0], postgres[1]]);
});

test('at a fixed rate or with a goal, a run and its comparison open on latency, with the goal drawn', () => {
  const openings = (plan, options = {}) => {
    const made = withRates({ ...plan, accesses: 'direct,rwlock' }, [2000, 2000]);
    return [runChart(made, {}), comparisonChart(comparisonOf([made]), options)].map(({ y, panels }) =>
      [y.label.split(' ')[0], ...panels[0].guides.map(({ label }) => label)].join(),
    );
  };
  expect(openings({})).toEqual(['Throughput', 'Throughput']);
  expect(openings({ rate: 2000 })).toEqual(['p99', 'p99']);
  expect(openings({ rate: 2000 }, { throughput: true })[1]).toBe('Throughput');
  expect(openings({ p99Ms: 20 })).toEqual(['p99,goal, 20 ms', 'p99,goal, 20 ms']);
});

test('a doubt about either side marks the ratio', () => {
  const [{ series, clients }] = run.samples;
  const doubtful = (findings) =>
    comparisonChart(comparisonOf([{ ...run, findings }]), { kind: 'ratio', bars: false }).panels[0].traces[0].dots.map(
      (dot) => dot.doubtful,
    );
  expect(doubtful([])).toEqual([false, false]);
  expect(doubtful([{ code: 'noisy', where: [{ series, clients: [clients] }] }])).toEqual([true, false]);
});

test("a curve drawn from one point carries that point's doubt, on a marker", () => {
  for (const kind of ['timeline', 'percentiles', 'queue']) {
    const marks = (findings) =>
      chartSvg(runChart({ ...run, findings }, { kind }), THEMES.light).split('>!<').length - 1;
    expect([marks([]), marks([{ code: 'noisy', where: [{ series: 1, clients: [2] }] }])]).toEqual([0, 1]);
  }
});

test('the search chart rings the capacity, at the rate asked for, and hollows what failed', () => {
  const tried = (rate, unfinished) => ({ ...run.samples[0], rate, unfinished, errors: {} });
  const searched = {
    ...run,
    plan: { ...run.plan, capacity: true, p99Ms: 1e6 },
    samples: [{ ...tried(3000, 1e6), purpose: 'search' }, tried(2000, 0)],
    capacities: [{ series: 0, clients: 1, rate: 2000 }],
  };
  expect(runChart(searched, {}).panels[0].traces[0].dots).toMatchObject([
    { x: 2, ringed: true, hollow: false },
    { x: 3, ringed: false, hollow: true },
  ]);
});
