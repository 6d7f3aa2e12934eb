// An application's runs over time. Each is set against the baseline, unless something else has changed between them.
import { groupsOf } from '../base/collections.ts';
import { formatChange, formatDate, formatKhz, plural } from '../base/format.ts';
import { pairedVerdict } from '../base/paired.ts';
import { ALPHA } from '../base/statistics.ts';
import { THROUGHPUT_LABEL } from '../chart/dots.ts';
import { layOut } from '../chart/plot.ts';
import type { Chart } from '../chart/spec.ts';
import { shadesOf } from '../chart/styles.ts';
import type { Cell } from '../export/csv.ts';
import { plainTable, type Table } from '../export/tables.ts';
import type { Digest } from './digest.ts';
import type { RunSummary } from './run.ts';

export type Listed = RunSummary & { digest?: Digest };

export interface TrendPoint {
  run: RunSummary;
  /** Among the runs of the trend, the oldest first. */
  place: number;
  series: string;
  clients: number;
  khz: number;
  isBaseline: boolean;
  /** What differs from the run before. */
  breaks: string[];
  /** The place of the first run that was like it, whose line it is on. */
  firstAlike: number;
  /** Against the baseline, where nothing but time lies between them. */
  percent?: number;
  verdict?: 'faster' | 'slower';
}

const differing = (a: Digest, b: Digest): string[] =>
  (['machine', 'workload', 'load'] as const).filter((key) => a.conditions[key] !== b.conditions[key]);

/** `list` has the latest first. Without a pinned baseline, each run's is the first that was like it. */
export function trendOf(list: readonly Listed[], application: string, pinned?: string): TrendPoint[] {
  const runs = list
    .flatMap(({ digest, ...run }) =>
      digest?.application === application && digest.peaks.length > 0 ? { run, digest } : [],
    )
    .reverse();
  const points = runs.flatMap(({ digest }) => digest.peaks).length;
  return runs.flatMap(({ run, digest }, place) => {
    const alike = runs.filter((each) => differing(each.digest, digest).length === 0);
    const previous = runs[place - 1];
    return digest.peaks.map(({ series, clients, khz, repeatsKhz }): TrendPoint => {
      const withIt = alike.filter((each) => each.digest.peaks.some((peak) => peak.series === series));
      const baseline = withIt.find((each) => each.run.id === pinned) ?? withIt[0];
      const isBaseline = baseline?.run === run;
      const before = isBaseline ? undefined : baseline?.digest.peaks.find((each) => each.series === series);
      const pairs = Math.min(before?.repeatsKhz.length ?? 0, repeatsKhz.length);
      const outcome =
        before &&
        pairs > 0 &&
        pairedVerdict(before.repeatsKhz.slice(0, pairs), repeatsKhz.slice(0, pairs), ALPHA / points, true).outcome;
      return {
        ...{ run, place, series, clients, khz, isBaseline },
        breaks: previous ? differing(previous.digest, digest) : [],
        firstAlike: runs.indexOf(alike[0]!),
        percent: before && 100 * (khz / before.khz - 1),
        verdict: outcome === 'faster' || outcome === 'slower' ? outcome : undefined,
      };
    });
  });
}

const changeText = ({ isBaseline, percent, verdict }: TrendPoint): string =>
  isBaseline
    ? 'baseline'
    : percent === undefined
      ? ''
      : `${formatChange(percent)}${verdict ? `, clearly ${verdict}` : ''}`;

export function trendChart(application: string, points: readonly TrendPoint[]): Chart {
  const runs = groupsOf(points, ({ place }) => place).map(([first]) => first);
  const series = groupsOf(points, (point) => point.series);
  const shades = shadesOf(
    series.map(([{ series: name }]) => ({ name, database: name.includes('PostgreSQL') ? 'postgres' : 'sqlite' })),
  );
  const curves = series.flatMap((own, at) =>
    groupsOf(own, ({ firstAlike }) => firstAlike).map((stretch) => ({
      panel: '',
      label: own[0].series,
      style: shades[at] ?? 0,
      dots: stretch.map((point) => ({
        x: point.place,
        y: point.khz,
        ringed: !!point.verdict,
        hollow: point.isBaseline,
        tip: [
          point.run.name,
          formatDate(point.run.startedAt),
          `${formatKhz(point.khz)} at ${plural(point.clients, 'client')}`,
          changeText(point),
        ].filter(Boolean),
      })),
    })),
  );
  const ticks = runs.map(({ place, run }) => ({ at: place, label: formatDate(run.startedAt).slice('2000-'.length) }));
  return layOut({
    title: `${application}: its best rate, run by run`,
    note: 'A hollow mark is a baseline, and a ring a clear change from it.',
    machine: runs.at(-1)?.run.machine ?? '',
    curves,
    x: { place: (at) => at, axis: { label: 'Run', min: -0.5, max: Math.max(1, runs.length) - 0.5, ticks } },
    yLabel: THROUGHPUT_LABEL,
    log: undefined,
    guides: runs.flatMap(({ place, breaks, firstAlike }) =>
      breaks.length > 0 && firstAlike === place
        ? { axis: 'x', at: place - 0.5, label: `new ${breaks.join(', ')}` }
        : [],
    ),
  });
}

export const trendTable = (points: readonly TrendPoint[]): Table =>
  plainTable(
    ['Run', 'Date', 'Series', 'New', 'Clients', 'Rate', 'Change'],
    points.map((point) => [
      point.run.id,
      formatDate(point.run.startedAt),
      point.series,
      point.breaks.join(', '),
      String(point.clients),
      formatKhz(point.khz),
      changeText(point),
    ]),
    4,
  );

export const trendRows = (points: readonly TrendPoint[]): Cell[][] => [
  ['run', 'started_at', 'series', 'clients', 'khz', 'baseline', 'change_percent', 'verdict', 'breaks'],
  ...points.map(({ run, series, clients, khz, isBaseline, percent, verdict, breaks }) => [
    run.id,
    run.startedAt,
    series,
    clients,
    khz,
    isBaseline,
    percent,
    verdict,
    breaks.join(' '),
  ]),
];
