// A capacity in the user's terms: how many times their traffic, what gives way first, and what to do.
import { maxBy, unique } from '../base/collections.ts';
import { formatCount, formatMs, formatShare, formatShort } from '../base/format.ts';
import { databaseOf } from '../databases/index.ts';
import { trafficOf, trafficText } from '../plan/traffic.ts';
import { costsAt, type QueryCost } from '../queries/queries.ts';
import { abridged } from '../queries/shape.ts';
import { groupIntoPoints, pointsOf, type Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { coresTakenByOthers } from '../findings/limits.ts';
import { keptUp } from '../findings/rate.ts';
import { clientsOf, p99Of } from './point-text.ts';
import type { Kind, Statement } from './statement.ts';

/** With this many times its traffic in hand, a move would not pay for itself. */
const AMPLE = 3;
/** A search is one trial, so a smaller gap may be the machine's. */
const CLEAR_GAP = 2;
const DECIDING_SHARE = 0.5;

export interface Headroom {
  run: Run;
  point: Point;
  name: string;
  multiple: number;
}

const twoDigits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2, roundingMode: 'floor' });
const times = (multiple: number): string => `${twoDigits.format(multiple)}×`;

/** Of the series whose search found a rate, and whose workload has traffic. */
export const headroomsOf = (run: Run, points: readonly Point[] = pointsOf(run)): Headroom[] =>
  run.capacities.flatMap(({ series, rate }) => {
    const point = points.find((each) => each.series.id === series);
    const workload = point && run.workloads[point.series.workload];
    const traffic = workload && trafficOf(workload);
    return rate && point && traffic?.perSecond
      ? { run, point, name: point.series.label, multiple: rate / traffic.perSecond }
      : [];
  });

const DISTURBED =
  'Other programs were using this machine, so each figure may be several times too low, and their order means little. Ask again when it is quiet.';

/** A try that fails for lack of cores sends the whole search too low. */
const wasDisturbed = ({ run, point }: Headroom): boolean =>
  groupIntoPoints(
    run,
    run.samples.filter(({ series }) => series === point.series.id),
  ).some((tried) => coresTakenByOthers(tried) > 0);

function scanningIn({ run, point }: Headroom): QueryCost | undefined {
  const [costliest] = costsAt(run, point);
  return costliest && costliest.share >= DECIDING_SHARE && costliest.statement.scans?.length ? costliest : undefined;
}

/** From the lowest rate above its capacity that was tried. */
function limitText({ run, point, name }: Headroom): string {
  const tried = run.samples.filter(({ series, rate = 0 }) => series === point.series.id && rate > (point.rate ?? 0));
  const rate = Math.min(...tried.map((sample) => sample.rate ?? Infinity));
  const [next] = groupIntoPoints(
    run,
    tried.filter((sample) => sample.rate === rate),
  );
  const code = next && maxBy(Object.entries(next.errorsByCode), ([, count]) => count)?.[0];
  const what = code
    ? `operations fail with ${code}`
    : next && keptUp(run, next)
      ? 'p99 passes the goal'
      : 'the load falls behind';
  const [costliest, ...others] = costsAt(run, next ?? point);
  const where =
    costliest && others.length > 0
      ? `, and at that rate ${formatShare(costliest.share)} of the time goes to ${abridged(costliest.text, 60)}`
      : '';
  return `Beyond its headroom on ${name}, ${what}${where}.`;
}

function adviceOn(all: readonly Headroom[]): string | undefined {
  const own = all.find(
    ({ run, point }) => run.workloads[point.series.workload]?.origin?.database === point.series.database,
  );
  const [best] = all;
  if (!own || !best || all.filter(({ point }) => point.series.database === own.point.series.database).length > 1)
    return undefined;
  const stay = `Stay on ${databaseOf(own.point.series).name}`;
  const scans = scanningIn(own)?.statement.scans;
  if (own.multiple >= AMPLE) return `${stay}: it has room for ${times(own.multiple)} your traffic.`;
  if (scans) return `${stay}, and try an index on ${scans.join(' and ')} before anything else.`;
  return best.multiple >= CLEAR_GAP * own.multiple
    ? `Move to ${best.name}: it carries ${times(best.multiple / own.multiple)} as much.`
    : undefined;
}

export function headroomStatements(found: readonly Headroom[]): Statement[] {
  const all = found.toSorted((a, b) => b.multiple - a.multiple);
  const [best, ...rest] = all;
  if (!best) return [];
  const { plan, machine } = best.run;
  const goal = plan.p99Ms === undefined ? '' : ` at a p99 of ${formatMs(plan.p99Ms)}`;
  const isDisturbed = all.some(wasDisturbed);
  const atLeast = isDisturbed ? 'at least ' : '';
  const others = rest.slice(0, 2).map(({ name, multiple }) => `, ${name} ${atLeast}${times(multiple)}`);
  const figures = all.map(({ name, multiple, point }) => ({
    value: times(multiple),
    label: name,
    detail: `${formatCount(point.rate ?? 0)} a second, p99 ${p99Of(point)}, ${clientsOf(point)}`,
  }));
  const scannedByBest = costsAt(best.run, best.point).flatMap(({ statement }) => statement.scans ?? []);
  const indexes = rest.flatMap((each): Statement | [] => {
    const query = !isDisturbed && best.multiple >= CLEAR_GAP * each.multiple && scanningIn(each);
    if (!query || query.statement.scans?.some((table) => scannedByBest.includes(table))) return [];
    const text = `One missing index may explain the gap: ${each.name} spends ${formatShare(query.share)} of its time in ${abridged(query.text, 60)}, which reads all of ${query.statement.scans?.join(' and ')}.`;
    return { place: 'overturns', text };
  });
  const isAmple = all.every(({ multiple }) => multiple >= AMPLE);
  const advice = (isDisturbed ? !isAmple : indexes.length > 0 && isAmple) ? undefined : adviceOn(all);
  const here = `That is on ${machine.cpu} with ${machine.cores} cores, and your server may differ.`;
  return [
    {
      place: 'leads',
      text: `${best.name} carries ${atLeast}${times(best.multiple)} your traffic${goal}${others.join('')}.`,
      figures,
      points: all.map(({ point }) => point),
    },
    ...(isDisturbed ? [{ place: 'overturns', text: DISTURBED } as const] : []),
    ...indexes,
    ...(advice ? [{ place: 'under', text: advice } as const] : []),
    ...all.map((each): Statement => ({ place: 'under', text: limitText(each) })),
    {
      place: 'under',
      text: `${here} To measure there, add --on ssh://HOST.`,
      inWindow: `${here} To measure there, choose that machine beside Clients.`,
    },
  ];
}

export const headroom: Kind = (run, points) => {
  const unknown =
    run.capacities.length > 0
      ? run.workloads.flatMap(({ traffic }) => (traffic && 'unknown' in traffic ? trafficText(traffic) : []))
      : [];
  const { traffic: multiple, rate } = run.plan;
  const load = multiple && rate && `That is at ${multiple}× your traffic, or ${formatShort(rate)} operations a second.`;
  return [
    ...(load ? [{ place: 'qualifies', text: load } as const] : []),
    ...headroomStatements(headroomsOf(run, points)),
    ...unique(unknown).map((text): Statement => ({ place: 'under', text: `${text} So this is no multiple of it.` })),
  ];
};
