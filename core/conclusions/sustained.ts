// Will it last? The verdict on each window that was sustained.
import { formatBytes, formatClock, formatKhz, formatLarge, formatLength, formatMs, plural } from '../base/format.ts';
import { keptUp, RATE_KEPT } from '../findings/rate.ts';
import type { BreachKind } from '../run/course.ts';
import { growthOf, sustainedPointsOf, trendOf, type Growth, type LongPoint, type Trend } from '../run/lasting.ts';
import { latencyMs } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { attemptsOf } from '../run/sample.ts';
import { longestStallOf, stallsOf, type Stall } from '../run/stalls.ts';
import { SECONDS_PER_DAY } from './goal.ts';
import type { Figure, Kind, Statement } from './statement.ts';
import { modeOf } from '../modes/index.ts';

const DAY_MS = SECONDS_PER_DAY * 1000;

interface Lasting {
  point: LongPoint;
  /** Among several client counts of its series. */
  needsClients: boolean;
  /** Of a fixed rate. */
  fellBehind: boolean;
  failedOften: boolean;
  stall: Stall | undefined;
  trend: Trend | undefined;
  growth: Growth | undefined;
}

/** The longest stall first, so that it reaches the headline, and then the fastest. */
function lastingOf(run: Run): Lasting[] {
  const points = sustainedPointsOf(run);
  return points
    .map((point) => ({
      point,
      needsClients: points.some((other) => other !== point && other.series === point.series),
      fellBehind: !keptUp(run, point),
      failedOften: point.ops < RATE_KEPT * attemptsOf(point.sample),
      stall: longestStallOf(point.sample),
      trend: trendOf(point.course),
      growth: growthOf(point.course, point.sample.wal),
    }))
    .sort((a, b) => (b.stall?.lengthMs ?? 0) - (a.stall?.lengthMs ?? 0) || b.point.khz - a.point.khz);
}

const nameOf = ({ point, needsClients }: Lasting): string =>
  point.series.label + (needsClients ? ` with ${plural(point.clients, 'client')}` : '');

function paceText({ point, fellBehind, failedOften, stall, trend }: Lasting): string {
  const { khz, rate, seconds, ops } = point;
  const length = formatLength(seconds * 1000);
  const otherwise = stall ? 'otherwise ' : '';
  if (ops === 0) return `completed no operation in ${length}`;
  if (rate !== undefined && failedOften)
    return `completes only ${formatKhz(khz)} of ${formatKhz(rate / 1000)} over ${length}`;
  if (rate !== undefined)
    return fellBehind
      ? `falls behind ${formatKhz(rate / 1000)}, and does ${formatKhz(khz)} over ${length}`
      : `${otherwise}keeps up with ${formatKhz(rate / 1000)} for ${length}`;
  if (trend?.shape === 'falling' || trend?.shape === 'rising')
    return `is ${trend.shape}, from ${formatKhz(trend.firstKhz)} to ${formatKhz(trend.lastKhz)} over ${length}`;
  if (stall) return `averages ${formatKhz(khz)} over ${length}`;
  if (trend?.shape === 'steady') return `holds a steady ${formatKhz(khz)} for ${length}`;
  return `averages ${formatKhz(khz)} over ${length}, ${trend ? 'too unevenly' : 'too short a time'} to show a trend`;
}

function headlineOf(it: Lasting): string {
  const { stall, point } = it;
  if (!stall) return `${nameOf(it)} ${paceText(it)}.`;
  const often = stallsOf(point.sample).length > 1 ? 'more than once, at worst ' : '';
  return `${nameOf(it)} stalls ${often}for ${formatMs(stall.lengthMs)} at ${formatClock(stall.atMs)}, and ${paceText(it)}.`;
}

function figuresOf({ khz, clients, latency, seconds, course: { slowest, laggiest, stepMs } }: LongPoint): Figure[] {
  const step = formatMs(stepMs);
  return [
    {
      value: formatKhz(khz),
      label: `Over ${formatLength(seconds * 1000)}`,
      detail: `with ${plural(clients, 'client')}`,
    },
    { value: formatKhz(slowest.lowestKhz), label: `Worst ${step}`, detail: `at ${formatClock(slowest.fromMs)}` },
    ...(laggiest
      ? [
          {
            value: formatMs(latencyMs(latency, 'p99')!),
            label: 'p99 latency',
            detail: `${formatMs(laggiest.highestP99Ms!)} at worst`,
          },
        ]
      : []),
  ];
}

function worstText({ khz, latency, course: { slowest, laggiest, stepMs } }: LongPoint): string {
  const rate = `The worst ${formatMs(stepMs)} did ${formatKhz(slowest.lowestKhz)}, at ${formatClock(slowest.fromMs)}, against ${formatKhz(khz)} for the whole.`;
  if (!laggiest) return rate;
  return `${rate} p99 reached ${formatMs(laggiest.highestP99Ms!)}, at ${formatClock(laggiest.fromMs)}, against ${formatMs(latencyMs(latency, 'p99')!)}.`;
}

function goalText({ course, seconds, rate }: LongPoint, { plan }: Run): Statement | undefined {
  const { p99Ms = NaN, targetRate = NaN } = plan;
  const what: Record<BreachKind, string> = {
    latency: `p99 was over ${formatMs(p99Ms)}`,
    errors: 'operations failed',
    target: `the rate was under ${formatKhz(targetRate / 1000)}`,
    backlog: `it was over ${formatMs(course.stepMs)} behind its schedule`,
  };
  const breaches = (Object.keys(what) as BreachKind[])
    .flatMap((each) => (course.breaches[each] ? { ...course.breaches[each], what: what[each] } : []))
    .sort((a, b) => a.firstMs - b.firstMs);
  // At a fixed rate the target is not put to the test, and the goal's own conclusion says how it stands.
  const goals = [
    p99Ms && `p99 under ${formatMs(p99Ms)}`,
    rate === undefined && targetRate && formatKhz(targetRate / 1000),
  ].filter(Boolean);
  if (!breaches[0])
    return goals[0]
      ? { place: 'under', text: `The goal of ${goals.join(' and ')} held in every ${formatMs(course.stepMs)}.` }
      : undefined;
  const all = breaches.map((each) => `${each.what} for ${formatLength(each.totalMs)}`).join(', and ');
  const broken = goals[0] ? 'The goal was first broken' : 'The rate first slipped';
  return {
    place: 'overturns',
    text: `${broken} at ${formatClock(breaches[0].firstMs)}: ${all} of the ${formatLength(seconds * 1000)}.`,
  };
}

function timeToFill(ms: number): string {
  const days = ms / DAY_MS;
  if (days > 730) return 'more than 2 years';
  if (days >= 2) return plural(Math.round(days), 'day');
  return ms >= 7_200_000
    ? `${Math.round(ms / 3_600_000)} h`
    : formatLength(ms >= 120_000 ? Math.round(ms / 60_000) * 60_000 : ms);
}

function diskText({ point, growth }: Lasting): Statement | undefined {
  const { freeBytes } = point.course;
  if (!growth) return undefined;
  if (growth.bytesPerMs === undefined)
    return {
      place: 'qualifies',
      text: 'The window was too short to tell how fast the disk fills.',
    };
  if (growth.bytesPerMs === 0)
    return { place: 'qualifies', text: 'The database did not grow in the later half, so the disk would not fill.' };
  const grows = `The database grows by ${formatBytes(growth.bytesPerMs * 3_600_000)} an hour`;
  if (growth.fillsInMs === undefined)
    return { place: 'under', text: `${grows}. The server does not say how much disk is free.` };
  const text = `${grows}, and would fill the ${formatBytes(freeBytes!)} that is free in ${timeToFill(growth.fillsInMs)}.`;
  return { place: 'under', text };
}

/** Only a pace that held is multiplied out. */
function dayText({ point, fellBehind, failedOften, trend, growth }: Lasting): Statement | undefined {
  const { rate, khz, seconds, ops } = point;
  if (ops === 0 || (rate === undefined ? trend?.shape !== 'steady' : fellBehind || failedOften)) return undefined;
  const room = (growth?.fillsInMs ?? Infinity) < DAY_MS ? ', given a larger disk' : '';
  const perDay = formatLarge((rate ?? khz * 1000) * SECONDS_PER_DAY);
  return {
    place: 'qualifies',
    text: `At the pace sustained for ${formatLength(seconds * 1000)}, that is ${perDay} operations a day${room}.`,
  };
}

function detailsOf(it: Lasting, run: Run): Statement[] {
  const worst: Statement = { place: 'qualifies', text: worstText(it.point) };
  return [goalText(it.point, run), diskText(it), worst, dayText(it)].filter((each) => each !== undefined);
}

/** Every headline comes before any detail. Among several windows a detail says whose it is. */
export const sustained: Kind = (run) => {
  const all = lastingOf(run);
  return [
    ...all.map((it): Statement => ({
      place: 'leads',
      text: headlineOf(it),
      figures: figuresOf(it.point),
      // The findings of a capacity search are about its short windows.
      points: modeOf(run.plan).findsRate ? [] : [it.point],
    })),
    ...all.flatMap((it) =>
      detailsOf(it, run).map((each) => (all.length > 1 ? { ...each, text: `${nameOf(it)}: ${each.text}` } : each)),
    ),
  ];
};
