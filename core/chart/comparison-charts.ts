import { unique } from '../base/collections.ts';
import { findingCodesOfRow, type Comparison, type Metric, type Row } from '../conclusions/compare.ts';
import { describeMachine } from '../run/describe.ts';
import { castsDoubt } from '../findings/index.ts';
import { formatChange, formatFigure, plural } from '../base/format.ts';
import { pointsOf } from '../run/points.ts';
import type { Series } from '../run/run.ts';
import { verdictText } from '../conclusions/comparison-text.ts';
import { comparisonNotes } from '../conclusions/verdicts.ts';
import { latencyDots, THROUGHPUT_LABEL, throughputDot } from './dots.ts';
import { layOut, type Curve } from './plot.ts';
import type { Chart, ChartKind, ChartOptions, Dot } from './spec.ts';
import { goalGuides, opensOnLatency, targetGuides } from './goals.ts';
import { labelPartsOf, shadesOf } from './styles.ts';
import { databaseOf } from '../databases/index.ts';

export const COMPARISON_CHARTS: ChartKind[] = ['overlay', 'side-by-side', 'ratio'];

/** With more sides than this, each has a colour of its own, and not a shade of its database's. */
const SHADES_TOLD_APART = 4;

function ratioDots(comparison: Comparison, row: Row, metric: Metric): Dot[] {
  const { pair, clients, changes } = row;
  const change = changes[metric];
  if (!change || change.percent === null) return [];
  const ratio = (percent: number | null): number | undefined => (percent === null ? undefined : 1 + percent / 100);
  const tip = [
    pair.series.label,
    plural(clients, 'client'),
    `${formatChange(change.percent)}: ${verdictText(change, comparison)}`,
  ];
  const codes = findingCodesOfRow(comparison, row);
  if (codes.length > 0) tip.push(codes.join(', '));
  return [
    {
      doubtful: codes.some(castsDoubt),
      x: clients,
      y: ratio(change.percent)!,
      text: `${formatFigure(ratio(change.percent))}×`,
      low: ratio(change.lowPercent),
      high: ratio(change.highPercent),
      tip,
    },
  ];
}

function noteOf(comparison: Comparison, kind: ChartKind, metric: Metric): string {
  const codes = comparisonNotes(comparison).map(({ code }) => code);
  const hasIntervals = comparison.rows.some(
    ({ changes }) => changes[metric] && changes[metric].verdict !== 'too few repeats',
  );
  return [
    codes.includes('different-loads') && 'The sides had different loads.',
    codes.includes('unequal-durability') && 'The sides do not flush alike.',
    kind === 'ratio' &&
      `Ratio of the medians, with ${hasIntervals ? 'a corrected interval' : 'too few repeats for an interval'}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function metricOf({ sides }: Comparison, { statistic, throughput }: ChartOptions): Metric {
  if (statistic) return statistic === 'max' || statistic === 'mean' ? 'khz' : statistic;
  return !throughput && opensOnLatency(sides[0]!.run.plan) ? 'p99' : 'khz';
}

/** In every view a side has one shade, except side by side, where each side has a panel and paired series look alike. */
export function comparisonChart(comparison: Comparison, options: ChartOptions): Chart {
  const { kind = 'overlay', log, bars } = options;
  const { sides, pairs, rows } = comparison;
  const metric = metricOf(comparison, options);
  const dotsOf = (side: number, series: Series): Dot[] => {
    const { run } = sides[side]!;
    if (kind === 'ratio') {
      const own = rows.filter(({ pair }) => pair.side === side && pair.series === series);
      return own.flatMap((row) => ratioDots(comparison, row, metric));
    }
    return pointsOf(run)
      .filter((point) => point.series.id === series.id)
      .flatMap((point) => (metric === 'khz' ? throughputDot(run, point) : latencyDots(run, point, metric)));
  };
  const members = sides.flatMap(({ series: all }, side) =>
    all.map((series) => {
      const partner = pairs.find((pair) => pair.side === side && pair.series === series)?.baseline;
      return { side, series, partner, group: (partner ?? series).label };
    }),
  );
  const hasGroups = unique(members.map(({ group }) => group)).length > 1;
  const isByGroup = kind === 'side-by-side' && hasGroups;
  const named = (side: number): string => sides[side]!.name + (side === 0 ? ' (baseline)' : '');
  const shades = shadesOf(
    members.map(({ side, series, group }) => ({ database: series.database, name: isByGroup ? group : named(side) })),
  );
  const curves = members.flatMap(({ side, series, partner, group }, index): Curve[] => {
    if (kind === 'ratio' && !partner) return [];
    const { name, run, series: all } = sides[side]!;
    const hasTwoHues = all.some(({ database }) => database !== series.database);
    const label = isByGroup ? group : named(side) + (hasTwoHues ? `, ${databaseOf(series).name}` : '');
    const isOneSeries = !isByGroup && name === series.label;
    return [
      {
        panel: kind === 'side-by-side' ? named(side) : hasGroups ? group : '',
        label,
        parts: isOneSeries ? [...labelPartsOf(series, run), ...(side === 0 ? [{ value: 'baseline' }] : [])] : undefined,
        style: !isByGroup && sides.length > SHADES_TOLD_APART ? side : shades[index]!,
        dots: dotsOf(side, series),
      },
    ];
  });
  const { plan } = sides[0]!.run;
  const goals = metric === 'khz' ? targetGuides(plan, 'y') : goalGuides(plan, metric);
  const quantity = metric === 'khz' ? 'Throughput' : `${metric} latency`;
  const levels = unique(rows.map(({ clients }) => clients));
  return layOut({
    title: `${quantity}: ${sides.length === 2 ? sides[1]!.name : plural(sides.length - 1, 'other')} against ${sides[0]!.name}`,
    note: noteOf(comparison, kind, metric),
    machine: unique(sides.map(({ run }) => describeMachine(run.machine))).join(' | '),
    curves,
    x: levels,
    yLabel: kind === 'ratio' ? `${quantity} (× baseline)` : metric === 'khz' ? THROUGHPUT_LABEL : `${quantity} (ms)`,
    log,
    bars: (bars ?? levels.length < 3) && 'grouped',
    guides: kind === 'ratio' ? [{ axis: 'y', at: 1, label: 'baseline' }] : goals,
  });
}
