// The headline of a plan that asks for a figure, and not for a winner. It gives what was measured on each database.
import { groupsOf, maxBy } from '../base/collections.ts';
import { formatCount, formatKhz, formatMs, formatShare } from '../base/format.ts';
import { targetName } from '../databases/target.ts';
import type { Plan } from '../plan/plan.ts';
import { isHealthCheck } from '../plan/workload.ts';
import { costsAt } from '../queries/queries.ts';
import { abridged } from '../queries/shape.ts';
import { latencyMs, type Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { bestOf } from './curves.ts';
import { clientsOf } from './point-text.ts';
import type { Figure, Kind } from './statement.ts';

/** A rate that stays this near its peak has lost nothing to speak of. */
const STILL_NEAR_PEAK = 0.8;

interface Part {
  clause: string;
  figure: Figure;
  points: Point[];
}

const fastestOf = (points: readonly Point[]): Point => maxBy(points, ({ khz }) => khz)!;
const rateFigure = (point: Point): Figure => ({
  value: formatKhz(point.khz),
  label: point.series.label,
  detail: `with ${clientsOf(point)}`,
});

/** Each is given the points of one database. */
const PARTS: Record<NonNullable<Plan['headline']>, (points: readonly Point[], index: number, run: Run) => Part> = {
  latency(points, index) {
    const meanOf = ({ latency }: Point): number => latencyMs(latency, 'mean') ?? Infinity;
    const point = maxBy(points, (each) => -meanOf(each))!;
    const value = formatMs(meanOf(point));
    const figure = { ...rateFigure(point), value };
    return {
      clause: `${index === 0 ? 'A call takes ' : ''}${value} on ${point.series.label}`,
      figure,
      points: [point],
    };
  },
  rate(points) {
    const point = fastestOf(points);
    const clause = `${point.series.label} does up to ${formatCount(point.khz * 1000)} a second`;
    return { clause, figure: rateFigure(point), points: [point] };
  },
  clients(points) {
    const curve = points.filter(({ series }) => series === fastestOf(points).series);
    const { point: peak, knee, shape } = bestOf(curve);
    const fallen = curve[curve.findLastIndex(({ khz }) => khz >= peak.khz * STILL_NEAR_PEAK) + 1];
    const fall = fallen ? ` and is down to ${formatShare(fallen.khz / peak.khz)} at ${fallen.clients}` : '';
    const verb = { climbing: 'still gains at', peaked: 'gains nothing past', single: 'was tried only with' }[shape];
    const clause = `${peak.series.label} ${verb} ${clientsOf(knee)}${fall}`;
    return { clause, figure: rateFigure(peak), points: [knee, fallen ?? peak] };
  },
  query(points, _, run) {
    const point = fastestOf(points);
    const [costliest] = costsAt(run, point);
    if (!costliest) return PARTS.rate(points, 0, run);
    const [share, scans] = [formatShare(costliest.share), costliest.statement.scans];
    const why = scans?.length ? `, which reads all of ${scans.join(' and ')}` : '';
    const clause = `${point.series.label} spends ${share} of its time in ${abridged(costliest.text, 60)}${why}`;
    return { clause, figure: { value: formatMs(costliest.meanMs ?? 0), label: 'a call' }, points: [point] };
  },
  best(points) {
    const point = fastestOf(points);
    const { variant, access, target } = point.series;
    const clause = `${variant || access} measured fastest on ${targetName(target)}`;
    return { clause, figure: rateFigure(point), points: [point] };
  },
};

export const asked: Kind = (run, points) => {
  const { plan, workloads } = run;
  const measured = points.filter(({ series, khz }) => khz > 0 && !isHealthCheck(workloads[series.workload]!));
  const { headline } = plan;
  // A rate that was set, or the best of unlike workloads, is no answer.
  const isOneWorkload = groupsOf(measured, ({ series }) => series.workloadName).length === 1;
  if (!headline || plan.rate !== undefined || !isOneWorkload) return [];
  const parts = groupsOf(measured, ({ series }) => series.target).map((each, at) => PARTS[headline](each, at, run));
  return [
    {
      place: 'leads',
      text: `${parts.map(({ clause }) => clause).join(', and ')}.`,
      figures: parts.map(({ figure }) => figure),
      points: parts.flatMap((part) => part.points),
    },
  ];
};
