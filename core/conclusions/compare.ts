import { ascending, groupsOf, sum, unique } from '../base/collections.ts';
import { InputError } from '../base/errors.ts';
import { isAdaptive } from '../plan/load.ts';
import { findingCodesAt, pointsOf, type Point } from '../run/points.ts';
import { reportedSeries, seriesById, type FindingCode, type Run, type Series } from '../run/run.ts';
import { attemptsOf, type Sample } from '../run/sample.ts';
import type { Changes, Testing } from './changes.ts';
import { testingOver, testingWithin } from './planned-contrasts.ts';
import { autoPairs } from './pairing.ts';
import { changesAlong } from './curve-changes.ts';
import { formatDate } from '../base/format.ts';
import { databaseVersionsOf, loadFactsOf, MEASURED_ROUND_TRIP, seriesFactsOf } from '../run/describe.ts';

export { figureAt, METRICS, type Change, type Metric, type Verdict } from './changes.ts';
export const MAX_COMPARED = 8;

/** One party to a comparison: a run, or some of its series. */
export interface Side {
  name: string;
  /** What tells its run from the others. */
  teller?: string;
  run: Run;
  series: Series[];
}

export interface Pair {
  /** Indexes `Comparison.sides`, where the baseline is 0. */
  side: number;
  series: Series;
  baseline: Series | undefined;
}

export interface Row {
  pair: Pair;
  clients: number;
  before: Point | undefined;
  after: Point | undefined;
  changes: Changes;
}

export interface Comparison extends Testing {
  sides: Side[];
  pairs: Pair[];
  rows: Row[];
}

/** The user's own pairs: the baseline's series id, or null for none, under `pairKey`. */
export type Pairings = Record<string, number | null>;
export const pairKey = ({ side, series }: Pick<Pair, 'side' | 'series'>): string => `${side}:${series.id}`;

export const failedShareOf = (samples: readonly Sample[]): number =>
  sum(samples.flatMap(({ errors }) => Object.values(errors))) / Math.max(1, sum(samples.map(attemptsOf)));

export function findingCodesOfRow({ sides }: Comparison, { pair, before, after }: Row): FindingCode[] {
  const at = (side: number, point?: Point): FindingCode[] => (point ? findingCodesAt(sides[side]!.run, point) : []);
  return unique([...at(0, before), ...at(pair.side, after)]);
}

const LONGEST_TELLER = 40;

/** The first thing that is different in every one of the runs: a fact of their plans, a version, or else when they ran. */
function tellersOf(runs: readonly Run[]): string[] {
  const facts = runs.map(
    (run) =>
      new Map(
        groupsOf(
          [...run.series.flatMap(seriesFactsOf), ...databaseVersionsOf(run), ...loadFactsOf(run)],
          ([name]) => name,
        ).map((same) => [same[0][0], unique(same.map(([, value]) => value)).join('/')]),
      ),
  );
  const asked = [...(facts[0]?.keys() ?? [])].filter((name) => name !== MEASURED_ROUND_TRIP);
  const byFact = asked.map((name) => facts.map((each) => `${name.replace(/^:/, '')} ${each.get(name) ?? 'none'}`));
  const dates = runs.map(({ startedAt }) => formatDate(startedAt).split(' '));
  const isOneDay = unique(dates.map(([day]) => day)).length === 1;
  const byDate = dates.map((date) => `run of ${date.slice(Number(isOneDay)).join(' ')}`);
  const bySecond = runs.map(({ startedAt }, at) => `${byDate[at]}:${startedAt.slice(17, 19)}`);
  const tells = (texts: string[]): boolean =>
    unique(texts).length === runs.length && texts.every(({ length }) => length <= LONGEST_TELLER);
  return [...byFact, byDate, bySecond].find(tells) ?? runs.map((_, at) => `run ${at + 1}`);
}

export function sidesOfRuns(runs: readonly Run[]): Side[] {
  if (runs.length < 2 || runs.length > MAX_COMPARED)
    throw new InputError(`Compare from 2 to ${MAX_COMPARED} runs, not ${runs.length}.`);
  const tellers = tellersOf(runs);
  const isAmbiguous = (run: Run): boolean => runs.filter(({ name }) => name === run.name).length > 1;
  return runs.map((run, at) => ({
    name: isAmbiguous(run) ? `${run.name} (${tellers[at]})` : run.name,
    teller: tellers[at],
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

/** Bonferroni's correction spreads the 5 % over all the points. */
function testingFor(sides: readonly Side[], points: number): Testing {
  const runs = sides.map(({ run }) => run);
  const isWithin = unique(runs).length === 1 && sides[0]!.series[0] !== sides[1]!.series[0];
  const between = testingOver(points, runs.some(({ plan }) => isAdaptive(plan)) ? 'in order' : 'ranks', runs);
  if (!isWithin) return between;
  // The user's own pairs may be more than the run planned for.
  const within = testingWithin(runs[0]!, 'table');
  return within.alpha <= between.alpha ? within : { ...between, test: within.test };
}

/** Compares every other side with the first. */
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
  const testing = testingFor(sides, matched.length);
  for (const curve of groupsOf(matched, ({ pair }) => pairKey(pair))) {
    const levels = curve.map(({ before, after }) => ({ before: before!, after: after! }));
    for (const [index, changes] of changesAlong(levels, testing).entries()) curve[index]!.changes = changes;
  }
  return { ...testing, sides, pairs, rows };
}

export const isInterleaved = ({ sides }: Comparison): boolean => sides.every(({ run }) => run.id === sides[0]!.run.id);

/** Two runs of one plan have one name, which would fill a headline and tell nothing. */
export function shortNameOf({ name, run, teller }: Side, comparison: Comparison): string {
  const hasOneName = comparison.sides.every((side) => side.run.name === run.name);
  return hasOneName && !isInterleaved(comparison) ? (teller ?? name) : name;
}
