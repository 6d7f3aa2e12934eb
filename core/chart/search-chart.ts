import { formatMs } from '../base/format.ts';
import { meetsGoal } from '../conclusions/goal.ts';
import { groupIntoPoints, latencyMs, type Point } from '../run/points.ts';
import { linearScale } from './axes.ts';
import { dotOf, rateLabel } from './dots.ts';
import { curvesOf, type Drawer } from './drawer.ts';
import type { Dot } from './spec.ts';
import { goalGuides, targetGuides } from './goals.ts';

export const capacitySearch: Drawer = (run, points, { log }) => {
  const tried = groupIntoPoints(
    run,
    run.samples.filter(({ rate }) => rate !== undefined),
  );
  const goalMs = run.plan.p99Ms ?? 1;
  const target = targetGuides(run.plan, 'x');
  const dots = (point: Point): Dot[] => {
    const isFound = run.capacities.some(({ series, rate }) => series === point.series.id && rate === point.rate);
    // The capacity's figures are those of its repeats, without the try that led to it.
    const shown = isFound ? points.find(({ series }) => series.id === point.series.id)! : point;
    if (shown.latency.count === 0) return [];
    const dot = dotOf(
      isFound ? run : { ...run, findings: [] },
      shown,
      point.rate! / 1000,
      latencyMs(shown.latency, 'p99')!,
    );
    return [{ ...dot, ringed: isFound, hollow: !meetsGoal(run, shown.samples) }];
  };
  const subject = `the search for p99 under ${formatMs(goalMs)}`;
  return {
    subject,
    note: 'Each mark is a rate that was tried. Hollow ones did not hold, and the ring is the capacity found.',
    curves: curvesOf(run, tried, dots),
    x: linearScale(rateLabel('Rate asked for'), [
      ...tried.map(({ rate }) => rate! / 1000),
      ...target.map(({ at }) => at),
    ]),
    yLabel: 'p99 latency (ms)',
    log: log ?? true,
    guides: [...goalGuides(run.plan, 'p99'), ...target],
  };
};
