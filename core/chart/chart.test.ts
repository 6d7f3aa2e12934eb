import { expect, test } from 'vitest';
import { readRunFile } from '../../engine/run-file.ts';
import { clientsScale, ticksThatFit } from './axes.ts';
import { runChart } from './run-charts.ts';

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

test('a narrow axis of clients is thinned evenly, and keeps both ends', () => {
  const { axis } = clientsScale(
    Array.from({ length: 11 }, (_, power) => 2 ** power),
    false,
  );
  expect(ticksThatFit(axis, 280).map(({ label }) => label)).toEqual(['1', '4', '16', '64', '256', '1024']);
  expect(ticksThatFit(axis, 900)).toHaveLength(11);
});
