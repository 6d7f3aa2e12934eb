// A rehearsal over time: how long operations wait, with the steps as bands behind it, and the rate below.
import { formatKhz, formatMs } from '../../base/format.ts';
import { oneLine } from '../../base/text.ts';
import { linesOf, rowOf, timeAxis, type Line, type RowsChart } from '../../chart/course-chart.ts';
import { THROUGHPUT_LABEL } from '../../chart/dots.ts';
import { legendOf } from '../../chart/legend.ts';
import type { Band, Panel } from '../../chart/spec.ts';
import { khzIn, type Stretch } from '../../run/course.ts';
import { longPointOf } from '../../run/lasting.ts';
import type { Run } from '../../run/run.ts';
import { quietMsOf, trafficFor } from './mode.ts';
import type { Rehearsal } from './record.ts';

/** A thinner step could not be seen, so neighbours that are this short make one band. */
const THINNEST_SHARE = 0.01;
const CHARACTERS_ACROSS = 130;

/** While nothing ends, the oldest operation of the backlog is the one that has waited longest. */
const waitMsIn = ({ latency, backlog }: Stretch, rate: number): number =>
  Math.max(latency?.maxMs ?? 0, (1000 * backlog) / rate);

function bandsOf({ steps }: Rehearsal, lengthMs: number): Band[] {
  const groups: { first: number; last: number; from: number; to: number }[] = [];
  const isThin = ({ from, to }: Pick<Band, 'from' | 'to'>): boolean => to - from < THINNEST_SHARE * lengthMs;
  steps.forEach(({ fromMs: from, toMs: to }, at) => {
    const before = groups.at(-1);
    const joins = before && (from < before.to || (isThin(before) && isThin({ from: before.to, to })));
    if (joins) Object.assign(before, { last: at + 1, to: Math.max(before.to, to) });
    else groups.push({ first: at + 1, last: at + 1, from, to });
  });
  return groups.map(({ first, last, from, to }) => {
    const room = Math.floor((CHARACTERS_ACROSS * (to - from)) / lengthMs);
    const name = first === last ? `Step ${first}` : `Steps ${first}–${last}`;
    const whole =
      first === last && room > 24 ? `${name}: ${oneLine(steps[first - 1]!.sql, room - name.length - 2)}` : name;
    return { from, to, label: room >= name.length || groups.length === 1 ? whole : '' };
  });
}

export function rehearsalChart(run: Run): RowsChart {
  const samples = run.series.flatMap(
    ({ id }) =>
      run.samples.findLast(({ series, purpose, course }) => series === id && purpose === 'rehearsal' && course) ?? [],
  );
  const lines = linesOf(
    run,
    samples.map((sample) => longPointOf(run, sample)),
  );
  const lengthMs = Math.max(
    2 * quietMsOf(run.plan, trafficFor(run.plan).rate),
    ...samples.map(({ seconds }) => seconds * 1000),
  );
  const waitsOf = ({ course, sample }: Line): number[] => course.stretches.map((each) => waitMsIn(each, sample.rate!));
  const longestMs = Math.max(0, ...lines.flatMap(waitsOf), ...samples.map(({ rehearsal }) => rehearsal?.stallMs ?? 0));
  const [unit, unitMs] = longestMs < 1000 ? ['ms', 1] : ['s', 1000];

  function waitRow(line: Line): Panel[] {
    const { rehearsal, rate } = line.sample;
    const label = `${lines.length > 1 ? `${line.label}: l` : 'L'}ongest wait (${unit})`;
    const value = (stretch: Stretch): number => waitMsIn(stretch, rate!) / unitMs;
    // The rows share one scale, with room above it for the names of the steps.
    return rowOf([line], { label, weight: 1.4, value, log: false, reaches: (1.3 * longestMs) / unitMs }).map(
      (panel) => {
        if (!rehearsal) return panel;
        const { isStall, stallFromMs: from, stallMs } = rehearsal;
        const stall = isStall
          ? [{ from, to: from + stallMs, label: `Stall, ${formatMs(stallMs)}`, isWarning: true }]
          : [];
        return { ...panel, bands: [...bandsOf(rehearsal, lengthMs), ...stall] };
      },
    );
  }

  const panels = [
    ...lines.flatMap(waitRow),
    ...rowOf(lines, { label: THROUGHPUT_LABEL, weight: 0.9, value: khzIn, log: false }),
  ];
  const rates = new Set(samples.map(({ rate }) => rate!));
  return {
    subject: rates.size === 1 ? `a change under ${formatKhz([...rates][0]! / 1000)}` : 'a change under traffic',
    note: 'A wait counts from when its operation was due. The shaded bands are the steps of the change.',
    x: timeAxis(lengthMs),
    y: { label: '', min: 0, max: 1, ticks: [] },
    panels,
    legend: legendOf(lines.map((line) => ({ ...line, dots: [] }))),
    hasBars: false,
    isEmpty: panels.length === 0,
    isInRows: true,
  };
}
