import { maxBy } from './collections.ts';
import { doubtsAbout } from './findings/index.ts';
import { keptRate } from './findings/steadiness.ts';
import { formatCount, formatFigure, formatKhz, formatLarge, formatMs, plural } from './format.ts';
import { mergeHistograms, quantileMs } from './histogram.ts';
import { latencyMs, pointsBySeries, type Point } from './points.ts';
import { seriesById, type Run } from './run.ts';
import type { Sample } from './sample.ts';

export const SECONDS_PER_DAY = 86_400;
const DAYS_PER_MONTH = 30;
const twoDigits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2 });

export function costOf(
  monthlyPrice: number,
  opsPerSecond: number,
): { perMillionOps: number; monthlyPerOpsPerSecond: number } {
  return {
    perMillionOps: (monthlyPrice * 1e6) / (opsPerSecond * SECONDS_PER_DAY * DAYS_PER_MONTH),
    monthlyPerOpsPerSecond: monthlyPrice / opsPerSecond,
  };
}

/** Whether a fixed rate held: kept up, with no errors, and p99 within the goal. */
export function meetsGoal(samples: readonly Sample[], p99Ms: number): boolean {
  const isSound = (sample: Sample): boolean => keptRate(sample) && Object.keys(sample.errors).length === 0;
  return (
    samples.every(isSound) &&
    (quantileMs(mergeHistograms(samples.map(({ latency }) => latency)), 0.99) ?? Infinity) <= p99Ms
  );
}

export function capacityAnswer(run: Run, points: readonly Point[]): string[] {
  const goal = `p99 under ${formatMs(run.plan.p99Ms!)}`;
  return run.capacities.map(({ series, clients, rate }) => {
    const point = points.find((each) => each.series.id === series);
    const { label } = seriesById(run, series);
    if (rate === null || !point)
      return `${label} did not hold ${goal} without errors at any rate tried, with ${plural(clients, 'client')}.`;
    const evidence = `p99 was ${formatMs(latencyMs(point.latency, 'p99')!)} over ${plural(point.samples.length, 'repeat')}`;
    return `${label} takes ${formatCount(rate)} operations a second (${formatLarge(rate * SECONDS_PER_DAY)} a day) with ${goal}, using ${plural(clients, 'client')}; ${evidence}${doubtsAbout(run, [point])}.`;
  });
}

function judgeSeries(run: Run, curve: readonly Point[]): string {
  const { p99Ms = Infinity, targetRate, monthlyPrice } = run.plan;
  const { label } = curve[0]!.series;
  const best = maxBy(
    curve.filter(
      ({ latency, errors }) => errors === 0 && (latencyMs(latency, 'p99') ?? Infinity) <= p99Ms && latency.count > 0,
    ),
    ({ khz }) => khz,
  );
  if (!best)
    return `${label} misses the goal: no point was free of errors${p99Ms < Infinity ? ` with p99 under ${formatMs(p99Ms)}` : ''}.`;

  const rate = best.khz * 1000;

  let verdict = `carries ${formatKhz(best.khz)}`;
  if (targetRate !== undefined) {
    // A fixed rate is kept to within a hair, not exceeded.
    const margin = best.rate === undefined ? 1 : 0.98;
    if (best.khzLow * 1000 >= targetRate * margin)
      verdict = `meets the goal with ${best.rate === undefined || run.plan.capacity ? `${formatFigure(rate / targetRate)}× the target rate` : 'headroom not measured'}: ${formatKhz(best.khz)}`;
    else if (best.khzHigh * 1000 >= targetRate) verdict = `is too close to the target to call: ${formatKhz(best.khz)}`;
    else
      verdict = `${best.rate === undefined || run.plan.capacity ? 'misses the target' : 'was not tried at the target'} of ${formatKhz(targetRate / 1000)}: ${formatKhz(best.khz)}`;
  }
  const cost = monthlyPrice !== undefined && rate > 0 && costOf(monthlyPrice, rate);
  const price = cost
    ? ` Fully used, that costs $${twoDigits.format(cost.perMillionOps)} per million operations, or $${twoDigits.format(cost.monthlyPerOpsPerSecond)} a month per op/s.`
    : '';
  return `${label} ${verdict} at ${plural(best.clients, 'client')}${doubtsAbout(run, [best])}.${price}`;
}

/** Sets each series against the user's target rate, latency goal and price, where given. */
export function goalAnswer(run: Run, points: readonly Point[]): string[] {
  const { p99Ms, targetRate, monthlyPrice, capacity, rate } = run.plan;
  if ((targetRate ?? monthlyPrice ?? (capacity ? undefined : p99Ms)) === undefined || points.length === 0) return [];
  const caveat =
    p99Ms !== undefined && !capacity && rate === undefined
      ? [
          'Flat-out latency understates what callers arriving on their own schedule would see. Confirm with a capacity search.',
        ]
      : [];
  return [...pointsBySeries(points).map((curve) => judgeSeries(run, curve)), ...caveat];
}
