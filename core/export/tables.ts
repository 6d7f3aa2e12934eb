import { sum } from '../base/collections.ts';
import { figureAt, type Change, type Comparison, type Metric } from '../conclusions/compare.ts';
import { pairNames, verdictText } from '../conclusions/comparison-text.ts';
import { rateUnitFor, formatChange, formatCount, formatFigure, formatShare, NO_VALUE } from '../base/format.ts';
import { standardDeviationMs } from '../run/histogram.ts';
import { findingCodesAt, latencyMs, meanWaitMs, type LatencyStatistic, type Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { addTimings } from '../run/sample.ts';
import { abridged } from '../queries/shape.ts';
import { whyOf } from '../why/shares.ts';

export interface Table {
  columns: { title: string; numeric: boolean }[];
  rows: string[][];
  /** What each row is, for the window to set it apart. */
  roles?: ('script' | 'statement' | 'faster' | 'slower' | undefined)[];
}

export interface PointColumn {
  title: string;
  numeric: boolean;
  /** The terminal has room only for these. */
  essential: boolean;
  value(point: Point): number | string | null | undefined;
  text(point: Point): string;
}

export function plainTable(titles: string[], rows: string[][], firstNumeric = Infinity): Table {
  return { columns: titles.map((title, index) => ({ title, numeric: index >= firstNumeric })), rows };
}

/** The columns of a run's table of points. One that no point has a value for is left out. */
export function pointColumns(run: Run, points: readonly Point[]): PointColumn[] {
  const figure = (
    title: string,
    value: (point: Point) => number | null | undefined,
    essential = false,
    format: (value: number) => string = formatFigure,
  ): PointColumn => ({
    title,
    numeric: true,
    essential,
    value,
    text: (point) => (typeof value(point) === 'number' ? format(value(point)!) : NO_VALUE),
  });
  const words = (title: string, text: (point: Point) => string): PointColumn => ({
    title,
    numeric: false,
    essential: true,
    value: (point) => text(point) || undefined,
    text,
  });
  const latency = (statistic: LatencyStatistic, essential = false): PointColumn =>
    figure(`${statistic} ms`, (point) => latencyMs(point.latency, statistic), essential);
  const { name: unit, perKhz } = rateUnitFor(Math.max(...points.map(({ khz }) => khz)) || 1);
  return [
    words('Series', ({ series }) => series.label),
    figure('Clients', ({ clients }) => clients, true, formatCount),
    figure('Threads', ({ threads }) => threads, false, formatCount),
    figure(unit, ({ khz }) => khz * perKhz, true),
    {
      ...figure('Interval', (point) => (point.samples.length > 1 ? point.khzHigh - point.khzLow : undefined), true),
      text: ({ khzLow, khzHigh, samples }: Point) =>
        samples.length > 1 ? `${formatFigure(khzLow * perKhz)}–${formatFigure(khzHigh * perKhz)}` : NO_VALUE,
    },
    figure(
      'Elapsed s',
      ({ seconds, samples }) => (run.plan.ops === undefined ? undefined : seconds / samples.length),
      true,
    ),
    figure(`Accepted ${unit}`, ({ acceptedKhz }) => acceptedKhz && acceptedKhz * perKhz, true),
    figure('Writes at risk', ({ queueMaxDepth }) => queueMaxDepth, true, formatCount),
    latency('min'),
    latency('mean'),
    latency('p50', true),
    latency('p95'),
    latency('p99', true),
    latency('p99.9'),
    latency('max', true),
    figure(
      'σ ms',
      ({ series, latency: histogram }) => (series.http ? standardDeviationMs(histogram) : undefined),
      true,
    ),
    figure('Wait ms', meanWaitMs, true),
    figure('Service ms', ({ service }) => service && latencyMs(service, 'mean')),
    figure('MB/s', ({ bytes, seconds }) => bytes / seconds / 1e6 || undefined, true),
    figure('Left waiting', ({ rate, unfinished }) => (rate === undefined ? undefined : unfinished), true, formatCount),
    figure('Retries', ({ retries }) => retries || undefined, true, formatCount),
    figure('Errors', ({ errors }) => errors, true, formatCount),
    figure('CPU', ({ cpu }) => cpu.machine / cpu.available, true, formatShare),
    words('Bottleneck', ({ samples }) => {
      const why = whyOf(samples);
      return why?.bottleneck ? `${why.bottleneck} ${formatShare(why.shares[why.bottleneck])}` : '';
    }),
    words('Findings', (point) => findingCodesAt(run, point).join(', ')),
  ].filter((column) => points.some((point) => column.value(point) !== undefined && column.value(point) !== null));
}

export function pointsTable(columns: readonly PointColumn[], points: readonly Point[]): Table {
  return { columns: [...columns], rows: points.map((point) => columns.map((column) => column.text(point))) };
}

/** Where one point's time went, by script and by statement. */
export function breakdownTable(run: Run, { series, samples }: Point): Table {
  const scripts = addTimings(samples.map((sample) => sample.scripts));
  const statements = addTimings(samples.map((sample) => sample.statements));
  const allMs = sum(statements.map(({ totalMs }) => totalMs));
  const figures = ({ count, totalMs, maxMs, errors }: (typeof scripts)[number]): string[] => [
    formatCount(count),
    formatFigure(totalMs / count),
    formatFigure(maxMs),
    formatCount(errors),
  ];
  const groups = run.workloads[series.workload]!.scripts.map(({ name, weight }, script) => {
    const own = (series.facts?.statements ?? []).flatMap((statement, index) =>
      statement.script === script && statements[index] ? [{ ...statement, timing: statements[index] }] : [],
    );
    if (weight === 0 || !scripts[script]) return [];
    const share = (ms: number): string => (allMs > 0 ? formatShare(ms / allMs) : NO_VALUE);
    return [
      [
        samples[0]!.service ? `${name}, with its waits` : name,
        share(sum(own.map(({ timing }) => timing.totalMs))),
        ...figures(scripts[script]),
      ],
      ...own.map(({ line, text, timing }) => [
        `line ${line}: ${abridged(text, 90)}`,
        share(timing.totalMs),
        ...figures(timing),
      ]),
    ];
  });
  return {
    ...plainTable(
      ['Script or statement', 'Share of SQL time', 'Count', 'mean ms', 'max ms', 'Errors'],
      groups.flat(),
      1,
    ),
    roles: groups.flatMap((rows) => rows.map((_, index) => (index === 0 ? 'script' : 'statement'))),
  };
}

function intervalText({ lowPercent, highPercent }: Change): string {
  return lowPercent === null && highPercent === null
    ? ''
    : `${formatChange(lowPercent)} to ${formatChange(highPercent)}`;
}

/** The change in one metric at every point. */
export function changesTable(comparison: Comparison, metric: Metric): Table {
  const { rows, sides } = comparison;
  const rate = rateUnitFor(Math.max(...rows.flatMap(({ before, after }) => [before?.khz ?? 0, after?.khz ?? 0])) || 1);
  const [unit, factor] = metric === 'khz' ? [rate.name, rate.perKhz] : [`${metric} ms`, 1];
  const inUnit = (value: number | null | undefined): string => formatFigure(value && value * factor);
  const cells = rows.map(({ pair, clients, before, after, changes }) => {
    const change = changes[metric];
    const { name, against } = pairNames(pair);
    const side = sides.length > 2 && sides[pair.side]!.name !== pair.series.label ? `${sides[pair.side]!.name}: ` : '';
    const outcome = change
      ? [formatChange(change.percent), intervalText(change) || NO_VALUE, verdictText(change, comparison)]
      : [NO_VALUE, NO_VALUE, before ? 'only in the baseline' : 'not in the baseline'];
    return [
      pair.side === 0 ? NO_VALUE : side + name,
      against ?? NO_VALUE,
      formatCount(clients),
      inUnit(change?.before ?? figureAt(before, metric)),
      inUnit(change?.after ?? figureAt(after, metric)),
      ...outcome,
    ];
  });
  const table = plainTable(
    ['Series', 'Against', 'Clients', `Baseline ${unit}`, unit, 'Change', 'Interval', 'Verdict'],
    cells,
    2,
  );
  table.columns.at(-1)!.numeric = false;
  const roles = rows.map(({ changes }) =>
    (['faster', 'slower'] as const).find((each) => each === changes[metric]?.verdict),
  );
  return { ...table, roles };
}
