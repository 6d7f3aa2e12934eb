// A query is a statement, however many scripts hold it. The queries of a point are ranked by their share of its time.
import { groupsOf, sum, unique } from '../base/collections.ts';
import type { Point } from '../run/points.ts';
import type { Facts, Run, Series } from '../run/run.ts';
import { addTimings, type Sample, type Timing } from '../run/sample.ts';
import { spreadQuantileMs } from '../run/spread.ts';
import { rowEffectOf } from '../script/classify.ts';
import { shapeOf } from './shape.ts';

type Statement = Facts['statements'][number];

export interface Query {
  /** The same for the same statement, whatever its variables are called. */
  key: string;
  text: string;
  /** Into the series' statements, and so into each sample's timings. */
  indexes: number[];
  scripts: string[];
  /** Where it stands in each script. That finds it again after a translation or a rewrite. */
  places: string[];
}

export interface QueryCost extends Query {
  point: Point;
  calls: number;
  errors: number;
  totalMs: number;
  /** Of the time in all the point's statements. */
  share: number;
  meanMs: number | undefined;
  /** These two are absent from runs that were stored without them. Rows are those returned or changed by a call. */
  p99Ms: number | undefined;
  rows: number | undefined;
  /** Of the script that spent longest in it. */
  statement: Statement;
}

// A live run is reported anew after each sample, and a derived workload has thousands of statements.
const queriesByStatements = new WeakMap<Statement[], Query[]>();
const costsBySamples = new WeakMap<Sample[], QueryCost[]>();

export function queriesOf(run: Run, { facts, workload }: Series): Query[] {
  if (!facts) return [];
  const known = queriesByStatements.get(facts.statements);
  if (known) return known;
  const { scripts } = run.workloads[workload]!;
  const placed = groupsOf([...facts.statements.entries()], ([, { script }]) => script).flatMap((ofScript) =>
    ofScript.map(([index, { text, script, twin = 0 }], at) => {
      const name = scripts[script]?.name ?? '';
      const place = `${scripts.length > 1 ? name : ''} ${at} of ${ofScript.length}`;
      return { index, text, name, place, key: `${shapeOf(text)} ${twin}` };
    }),
  );
  const queries = groupsOf(placed, ({ key }) => key).map((same) => ({
    key: same[0].key,
    text: same[0].text,
    indexes: same.map(({ index }) => index),
    scripts: unique(same.map(({ name }) => name)),
    places: same.map(({ place }) => place),
  }));
  queriesByStatements.set(facts.statements, queries);
  return queries;
}

/** In one sample, over all the scripts that hold it. */
export function meanMsIn({ statements }: Sample, { indexes }: Query): number | null {
  const timings = indexes.flatMap((index) => statements[index] ?? []);
  const calls = sum(timings.map(({ count }) => count));
  return calls > 0 ? sum(timings.map(({ totalMs }) => totalMs)) / calls : null;
}

function rowsPerCall(timings: readonly Timing[]): number | undefined {
  const counted = timings.filter(({ count, rows }) => count > 0 && rows !== undefined);
  const calls = sum(counted.map(({ count }) => count));
  return calls > 0 ? sum(counted.map(({ count, rows = 0 }) => count * rows)) / calls : undefined;
}

/** Those that ran, costliest first. */
export function costsAt(run: Run, point: Point): QueryCost[] {
  const { series, samples } = point;
  const known = costsBySamples.get(samples);
  if (known?.[0]?.point.series === series) return known;
  const timings = addTimings(samples.map(({ statements }) => statements));
  const allMs = sum(timings.map(({ totalMs }) => totalMs));
  const costs = queriesOf(run, series)
    .map((query): QueryCost => {
      const { indexes } = query;
      const parts = samples.flatMap(({ statements }) => indexes.flatMap((index) => statements[index] ?? []));
      const total = (field: 'count' | 'totalMs' | 'errors'): number => sum(parts.map((part) => part[field]));
      const [calls, totalMs] = [total('count'), total('totalMs')];
      const longest = indexes.reduce((a, b) => ((timings[b]?.totalMs ?? 0) > (timings[a]?.totalMs ?? 0) ? b : a));
      return {
        ...{ ...query, point, calls, totalMs, errors: total('errors') },
        share: allMs > 0 ? totalMs / allMs : 0,
        meanMs: calls > 0 ? totalMs / calls : undefined,
        p99Ms: spreadQuantileMs(parts, 0.99),
        rows: rowEffectOf(query.text) && rowsPerCall(parts),
        statement: series.facts!.statements[longest]!,
      };
    })
    .filter(({ calls, errors }) => calls + errors > 0)
    .sort((a, b) => b.totalMs - a.totalMs);
  costsBySamples.set(samples, costs);
  return costs;
}

/** For each of `ours`, the same query among `theirs`: by its text, or else by where it stands in a script. */
export function counterparts<T extends Query>(ours: readonly T[], theirs: readonly T[]): Map<T, T> {
  const byKey = new Map(theirs.map((query) => [query.key, query]));
  const found = new Map(ours.flatMap((query) => (byKey.has(query.key) ? [[query, byKey.get(query.key)!]] : [])));
  const taken = new Set(found.values());
  const byPlace = new Map(theirs.flatMap((query) => query.places.map((place) => [place, query])));
  for (const query of ours.filter((each) => !found.has(each))) {
    const other = query.places.map((place) => byPlace.get(place)).find((each) => each && !taken.has(each));
    if (other) found.set(query, other);
    if (other) taken.add(other);
  }
  return found;
}

/** One query across some points, with a hole where a point lacks it. */
export type QueryRow = (QueryCost | undefined)[];

export const costsIn = (row: QueryRow): QueryCost[] => row.filter((cost) => cost !== undefined);

/** Ranked by the largest share that a query has at any of the points. */
export function sideBySide(run: Run, points: readonly Point[]): QueryRow[] {
  const rows: QueryRow[] = [];
  for (const [column, point] of points.entries()) {
    const costs = costsAt(run, point);
    // Two workloads may have scripts of one name, and nothing else in common.
    const rowOf = new Map(
      rows.flatMap((row) => {
        const last = costsIn(row).at(-1)!;
        return [[last.point.series.workloadName === point.series.workloadName ? last : { ...last, places: [] }, row]];
      }),
    );
    const earlier = counterparts(costs, [...rowOf.keys()]);
    for (const cost of costs) {
      const row = earlier.has(cost)
        ? rowOf.get(earlier.get(cost)!)!
        : rows[rows.push(points.map(() => undefined)) - 1]!;
      row[column] = cost;
    }
  }
  const largestShare = (row: QueryRow): number => Math.max(...costsIn(row).map(({ share }) => share));
  return rows.sort((a, b) => largestShare(b) - largestShare(a));
}

/** Each series at that many clients, or else at its last. */
export function pointsForQueries(points: readonly Point[], clients?: number): Point[] {
  const timed = points.filter(({ samples }) => samples.some(({ statements }) => statements.length > 0));
  return groupsOf(timed, ({ series }) => series.id).flatMap((curve) =>
    clients === undefined ? curve.slice(-1) : curve.filter((point) => point.clients === clients),
  );
}
