import { ascending, groupsOf, sum, unique } from '../base/collections.ts';
import { InputError } from '../base/errors.ts';
import { findingCodesAt, latencyMs, PERCENTILES, pointsOf, type Percentile, type Point } from '../run/points.ts';
import { reportedSeries, seriesById, type FindingCode, type Run, type Series } from '../run/run.ts';
import { attemptsOf, khzOf, type Sample } from '../run/sample.ts';
import { autoPairs } from './pairing.ts';
import { ALPHA, mannWhitneyP, median, ratioInterval, repeatsNeeded } from '../base/statistics.ts';

export const MAX_COMPARED = 8;
export const METRICS = ['khz', ...(Object.keys(PERCENTILES) as Percentile[])] as const;
export type Metric = (typeof METRICS)[number];
export type Verdict = 'faster' | 'slower' | 'no clear difference' | 'too few repeats';

/** One party to a comparison: a run, or some of its series. */
export interface Side {
  name: string;
  run: Run;
  series: Series[];
}

export interface Pair {
  /** Indexes `Comparison.sides`, where the baseline is 0. */
  side: number;
  series: Series;
  baseline: Series | undefined;
}

export interface Change {
  before: number;
  after: number;
  /** Null where the baseline is zero, or where the repeats allow no interval. */
  percent: number | null;
  lowPercent: number | null;
  highPercent: number | null;
  p: number;
  verdict: Verdict;
}

export interface Row {
  pair: Pair;
  clients: number;
  before: Point | undefined;
  after: Point | undefined;
  changes: Partial<Record<Metric, Change>>;
}

export interface Comparison {
  sides: Side[];
  pairs: Pair[];
  rows: Row[];
  /** The level at which each point is tested. */
  alpha: number;
  /** The repeats that each side needs before any point can be called different. */
  repeatsNeeded: number;
}

/** The user's own pairs: the baseline's series id, or null for none, under `pairKey`. */
export type Pairings = Record<string, number | null>;
export const pairKey = ({ side, series }: Pick<Pair, 'side' | 'series'>): string => `${side}:${series.id}`;

const percentOf = (ratio: number | undefined): number | null =>
  ratio !== undefined && Number.isFinite(ratio) ? (ratio - 1) * 100 : null;

export function judge(
  before: readonly number[],
  after: readonly number[],
  alpha: number,
  higherIsFaster: boolean,
): Change {
  const [from, to] = [median(before), median(after)];
  const p = mannWhitneyP(before, after);
  const interval = ratioInterval(before, after, alpha);
  const clear: Verdict = to > from === higherIsFaster ? 'faster' : 'slower';
  return {
    before: from,
    after: to,
    percent: percentOf(from === to ? 1 : to / from),
    lowPercent: percentOf(interval?.[0]),
    highPercent: percentOf(interval?.[1]),
    p,
    verdict: !interval ? 'too few repeats' : p <= alpha && from !== to ? clear : 'no clear difference',
  };
}

export function valuesOf(point: Point, metric: Metric): number[] {
  return point.samples.flatMap((sample) =>
    metric === 'khz' ? khzOf(sample) : (latencyMs(sample.latency, metric) ?? []),
  );
}

/** Over all of a point's repeats, for where the other side has no point to judge it against. */
export const figureAt = (point: Point | undefined, metric: Metric): number | null | undefined =>
  point && (metric === 'khz' ? point.khz : latencyMs(point.latency, metric));

export const failedShareOf = (samples: readonly Sample[]): number =>
  sum(samples.flatMap(({ errors }) => Object.values(errors))) / Math.max(1, sum(samples.map(attemptsOf)));

export function findingCodesOfRow({ sides }: Comparison, { pair, before, after }: Row): FindingCode[] {
  const at = (side: number, point?: Point): FindingCode[] => (point ? findingCodesAt(sides[side]!.run, point) : []);
  return unique([...at(0, before), ...at(pair.side, after)]);
}

/** A search is one trial, however often the rate that it found was then repeated. */
function trialsOf({ plan }: Run, point: Point, metric: Metric): number[] {
  const values = valuesOf(point, metric);
  return plan.capacity && values.length > 0 ? [median(values)] : values;
}

export function sidesOfRuns(runs: readonly Run[]): Side[] {
  if (runs.length < 2 || runs.length > MAX_COMPARED)
    throw new InputError(`Compare from 2 to ${MAX_COMPARED} runs, not ${runs.length}.`);
  const isAmbiguous = (run: Run): boolean => runs.filter(({ name }) => name === run.name).length > 1;
  return runs.map((run) => ({
    name: isAmbiguous(run) ? `${run.name} (${run.id})` : run.name,
    run,
    series: reportedSeries(run),
  }));
}

/** Within one run, the sides are its interleaved experiments, or else each of its series. */
export function sidesWithin(run: Run): Side[] {
  const experiments = groupsOf(reportedSeries(run), ({ side }) => side);
  if (experiments.length > 1) return experiments.map((series) => ({ name: series[0].side, run, series }));
  if (reportedSeries(run).length < 2)
    throw new InputError('This run has one series, so there is nothing in it to compare. Name a second run.');
  return reportedSeries(run).map((series) => ({ name: series.label, run, series: [series] }));
}

function rowsOf(pair: Pair, before: readonly Point[], after: readonly Point[]): Row[] {
  const at = (points: readonly Point[], clients: number): Point | undefined =>
    points.find((point) => point.clients === clients);
  const levels = ascending(unique([...before, ...after].map(({ clients }) => clients)));
  return levels.map((clients) => ({
    pair,
    clients,
    before: at(before, clients),
    after: at(after, clients),
    changes: {},
  }));
}

/** Compares every other side with the first. Bonferroni's correction spreads the 5 % over all the points. */
export function compare(sides: Side[], pairings: Pairings = {}): Comparison {
  const base = sides[0]!;
  const points = sides.map(({ run }) => pointsOf(run));
  const pointsFor = (side: number, series: Series | undefined): Point[] =>
    points[side]!.filter((point) => point.series.id === series?.id);
  const pairs = sides.slice(1).flatMap(({ series: others }, index) => {
    const automatic = autoPairs(base.series, others);
    return others.map((series): Pair => {
      const chosen = pairings[pairKey({ side: index + 1, series })];
      return {
        side: index + 1,
        series,
        baseline:
          chosen === undefined ? automatic.get(series) : chosen === null ? undefined : seriesById(base.run, chosen),
      };
    });
  });
  const unpaired = base.series.filter((series) => !pairs.some(({ baseline }) => baseline?.id === series.id));
  const rows = [
    ...pairs.flatMap((pair) => rowsOf(pair, pointsFor(0, pair.baseline), pointsFor(pair.side, pair.series))),
    ...unpaired.flatMap((series) => rowsOf({ side: 0, series, baseline: series }, pointsFor(0, series), [])),
  ];
  const matched = rows.filter(({ before, after }) => before && after);
  const alpha = ALPHA / Math.max(1, matched.length);
  for (const row of matched) {
    for (const metric of METRICS) {
      const [before, after] = [
        trialsOf(base.run, row.before!, metric),
        trialsOf(sides[row.pair.side]!.run, row.after!, metric),
      ];
      if (before.length > 0 && after.length > 0) row.changes[metric] = judge(before, after, alpha, metric === 'khz');
    }
  }
  return { sides, pairs, rows, alpha, repeatsNeeded: repeatsNeeded(alpha) };
}

export const isInterleaved = ({ sides }: Comparison): boolean => sides.every(({ run }) => run.id === sides[0]!.run.id);

export const hasSearch = ({ sides }: Comparison): boolean => sides.some(({ run }) => run.plan.capacity);
