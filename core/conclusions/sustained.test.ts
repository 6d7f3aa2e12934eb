import { expect, test } from 'vitest';
import { histogramOf, runOf } from '../../e2e/support/made-up.ts';
import { sustainedOf } from '../../e2e/support/made-up-course.ts';
import { runChart } from '../chart/run-charts.ts';
import { exportText } from '../export/index.ts';
import { answerOf } from './index.ts';
import { sustained } from './sustained.ts';

const runWith = (stepAt, goal = {}, fields = {}) =>
  runOf({
    plan: { sustainMs: '10m', clients: '1', ...goal },
    samples: [sustainedOf(600, stepAt, { goal, freeBytes: 50 * 2 ** 30, ...fields })],
  });
const said = (run) => sustained(run, []).map(({ text }) => text);
const stallAt192 = (step) => ({ databaseBytes: step * 2 ** 20, ...(step === 192 && { ops: 100, ms: 80 }) });

test('a steady run gives its whole, its worst, its goal, its disk and its day', () => {
  const run = runWith(stallAt192, { p99Ms: 20 });
  expect(said(run)).toEqual([
    'SQLite holds a steady 999 op/s for 10 min.',
    'The goal was first broken at 3:12: p99 was over 20 ms for 1 s of the 10 min.',
    'The database grows by 3.52 GiB an hour, and would fill the 50 GiB that is free in 14 h.',
    'The worst 1 s did 100 op/s, at 3:12, against 999 op/s for the whole. p99 reached 80 ms, at 3:12, against 1 ms.',
    'At the pace sustained for 10 min, that is 86.3 million operations a day, given a larger disk.',
  ]);
  expect(answerOf(run)).toMatchObject({
    headline: 'SQLite holds a steady 999 op/s for 10 min',
    figures: [
      { value: '999 op/s' },
      { value: '100 op/s', detail: 'at 3:12' },
      { value: '1 ms', detail: '80 ms at worst' },
    ],
  });
});

test('a goal that held is said to, and a rate that did not last is not multiplied out', () => {
  expect(said(runWith(undefined, { p99Ms: 20, targetRate: 900 }))).toContain(
    'The goal of p99 under 20 ms and 900 op/s held in every 1 s.',
  );
  const falling = said(runWith((step) => ({ ops: step < 300 ? 2000 : 1000 })));
  expect(falling[0]).toBe('SQLite is falling, from 2.00 kHz to 1.00 kHz over 10 min.');
  const behind = said(runWith((step) => ({ backlog: (step + 1) * 100 }), { rate: 1100 }, { unfinished: 60_000 }));
  expect(behind.slice(0, 2)).toEqual([
    'SQLite falls behind 1.10 kHz, and does 1.00 kHz over 10 min.',
    'The rate first slipped at 0:11: it was over 1 s behind its schedule for 9 min 49 s of the 10 min.',
  ]);
  expect([...falling, ...behind].join()).not.toContain('a day');
});

test('a stall is in the headline, whichever series had it, and the p99 line breaks there', () => {
  const frozen = { 192: { ops: 0, backlog: 1000 }, 193: { ops: 2000, latency: histogramOf([1, 1000], [1000, 1000]) } };
  const run = runOf({
    plan: { sustainMs: '10m', clients: '1', rate: 1000, databases: ['sqlite', 'postgres'] },
    samples: [{}, frozen].map((steps, series) =>
      sustainedOf(600, (step) => steps[step] ?? {}, { goal: { rate: 1000 }, series }),
    ),
  });
  expect(answerOf(run).headline).toBe(
    'PostgreSQL stalls for 1 s at 3:12, and otherwise keeps up with 1.00 kHz for 10 min',
  );
  const { panels, note } = runChart(run, { kind: 'timeline' });
  const lines = panels[1].traces.filter(({ dense, label }) => dense && label === 'PostgreSQL');
  expect(lines.map(({ dots }) => [dots[0].x, dots.at(-1).x])).toEqual([
    [2000, 190_000],
    [194_000, 598_000],
  ]);
  expect(note).toContain('breaks at a stall');
});

test('a fixed rate of which much failed was not kept up with', () => {
  const failing = said(
    runWith((step) => step >= 200 && { ops: 0, errors: 1000 }, { rate: 1000 }, { errors: { X: 4e5 } }),
  );
  expect(failing[0]).toBe('SQLite completes only 333 op/s of 1.00 kHz over 10 min.');
  expect(failing.join()).not.toContain('a day');
});

test("any other figure for a day is labelled as a burst's, with the run that would test it", () => {
  const [day] = answerOf(runOf({ plan: { clients: '1' } })).qualifications;
  expect(day).toMatchObject({
    text: '1.00 kHz is 86.4 million operations a day, at the pace of a 1 s burst.',
    offer: { label: 'Will it last?', changes: { sustainMs: 600_000, clients: [1] } },
  });
  expect(JSON.stringify(answerOf(runWith(undefined, { monthlyPrice: 40 })))).not.toContain('burst');
});

test('the chart marks the worst step, each bottleneck and each event, and the reports carry it', () => {
  const run = runWith((step) => ({
    ...stallAt192(step),
    checkpoints: Number(step === 192),
    sharesMs: step < 300 ? { cpu: 900, flush: 100 } : { cpu: 100, flush: 900 },
    sightings: 50,
  }));
  const { panels } = runChart(run, {});
  const spans = ({ bars }) => bars.map(({ x, halfWidth, caption }) => [x - halfWidth, x + halfWidth, caption]);
  expect(panels.map(({ title }) => title.split(' ')[0])).toEqual([
    'Throughput',
    'p99',
    'Bottleneck',
    'Checkpoints',
    'Database',
  ]);
  expect(panels[0].traces[1].dots).toMatchObject([{ x: 192_500, y: 0.1, ringed: true }]);
  expect(spans(panels[2])).toEqual([
    [0, 300_000, 'CPU'],
    [300_000, 600_000, 'Flush'],
  ]);
  expect(spans(panels[3])).toEqual([[192_000, 196_000, undefined]]);
  expect(exportText([run], 'html')).toMatch(/holds a steady.*>Checkpoints<.*1 checkpoint/s);
  expect(exportText([run], 'stretches').split('\n')[49]).toMatch(
    /,192,196,3100,0,0.775,1\.\d+,80,80,0.1,80,0,204472320,,1,,cpu,0.9,0.1,/,
  );
});

test('the CSV of the samples tells a part from the whole window that resumed it', () => {
  const samples = [sustainedOf(5, undefined, { partial: true }), sustainedOf(14)];
  const rows = exportText([runOf({ plan: { sustainMs: '14s', clients: '1' }, samples })], 'samples').trim();
  expect(rows.split('\n').map((row) => row.split(',').at(-1))).toEqual(['partial', 'true', 'false']);
});
