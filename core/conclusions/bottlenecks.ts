import { groupsOf, maxBy } from '../base/collections.ts';
import { formatShare, plural } from '../base/format.ts';
import { poolSizeIn } from '../plan/placement.ts';
import { pointsBySeries, type Point } from '../run/points.ts';
import type { Run, Series } from '../run/run.ts';
import { briefSql } from '../queries/brief.ts';
import { experimentFor } from '../why/experiments.ts';
import { explainCurve, type Cause, type CurveExplanation } from '../why/explanation.ts';
import { SHARE_WORDS } from '../why/wait-names.ts';
import { kind } from './statement.ts';

/** Of more series than this, only the fastest on each database is spoken of. The table and the chart have them all. */
const MOST_SERIES = 3;

const DOING: Record<Exclude<Cause, 'turn'>, string> = {
  row: 'waiting for a locked row',
  table: 'waiting for a locked table',
  advisory: 'waiting for an advisory lock',
  'write lock': "waiting for SQLite's write lock",
  writer: 'waiting for the single writer',
  queue: 'waiting for room in the queue',
  sleep: "in the script's \\sleep",
  http: "in Kilohertz's HTTP server and load generator, not in the database",
};

const turnText = (series: Series): string =>
  poolSizeIn(series) ? 'waiting for a connection from the pool' : "waiting for the application's lock";

function placeText({ point, statement, bottleneck }: CurveExplanation): string {
  const { text, scans = [] } = (statement && point.series.facts?.statements[statement.index]) ?? {};
  if (text === undefined) return '';
  const scanning = scans.length > 0 && (bottleneck === 'cpu' || bottleneck === 'io');
  return `, ${statement!.isAlone ? '' : 'mostly '}in ${briefSql(text)}${scanning ? `, which scans ${scans.join(' and ')}` : ''}`;
}

export function explanationText(it: CurveExplanation): string {
  const { point, past, cause, bottleneck, fraction } = it;
  const [lowest, highest] = [formatShare(past?.lowest ?? fraction), formatShare(past?.highest ?? fraction)];
  const share = lowest === highest ? highest : `${parseInt(lowest)}–${highest}`;
  const when = past ? `Past ${plural(past.clients, 'client')}` : `At ${plural(point.clients, 'client')}`;
  const doing = cause === 'turn' ? turnText(point.series) : cause ? DOING[cause] : SHARE_WORDS[bottleneck].doing;
  return `${when}, ${share} of the time is spent ${doing}${placeText(it)}.`;
}

/** The curves that the answer explains. */
export function explanationsOf(run: Run, points: readonly Point[]): CurveExplanation[] {
  const curves = pointsBySeries(points.filter(({ ops }) => ops > 0));
  const fastest = (group: Point[][]): Point[] => maxBy(group, (curve) => Math.max(...curve.map(({ khz }) => khz)))!;
  const chosen =
    run.series.length > MOST_SERIES ? groupsOf(curves, ([{ series }]) => series.target).map(fastest) : curves;
  return chosen.flatMap((curve) => explainCurve(curve) ?? []);
}

export const bottlenecks = kind(explanationsOf, (it, run) => {
  const text = explanationText(it);
  return {
    // At a rate that was set, nothing holds the rate back.
    place: run.plan.rate === undefined ? 'under' : 'qualifies',
    text: run.series.length > 1 ? `${it.point.series.label}: ${text[0]!.toLowerCase()}${text.slice(1)}` : text,
    explains: true,
    // Checking a plan takes time, and the answer is made anew for each sample.
    offer: run.status === 'running' ? undefined : experimentFor(it, run),
  };
});
