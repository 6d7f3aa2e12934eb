import { mean } from '../base/collections.ts';
import { formatKhz, formatMs, plural } from '../base/format.ts';
import { meanMs } from '../run/histogram.ts';
import type { Point } from '../run/points.ts';
import { seriesById, type Run, type Series } from '../run/run.ts';
import { attemptsOf, type Sample } from '../run/sample.ts';
import { queueFellBehind } from './queue.ts';
import { perPoint } from './rule.ts';
import { capacitySearch } from './offers.ts';

export const RATE_KEPT = 0.98;

/** Poisson arrivals stray from their mean, so what counts is how much was left undone, not the rate reached. */
function leftLittleUndone(sample: Sample, { batch = 1 }: Series, isPoisson: boolean): boolean {
  const { unfinished, clients, seconds, service, latency } = sample;
  const attempted = attemptsOf(sample);
  // By Little's law, on service time: those that only wait for a lock or a connection are a backlog.
  const usuallyUnderWay = ((attempted / seconds) * (meanMs(service ?? latency) ?? 0)) / 1000;
  const chance = isPoisson ? 3 * Math.sqrt(usuallyUnderWay) + 2 : 0;
  // A batch is half full on average, and may be nearly full at the end. A backlog inside the database is twice its mean.
  const underWay = Math.min(clients * batch, (batch > 1 ? 2 : 1.5) * usuallyUnderWay + 2) + chance;
  return unfinished <= Math.max(underWay, (attempted + unfinished) * (1 - RATE_KEPT));
}

/** A fixed count leaves nothing undone, but takes longer than its schedule. */
function finishedOnTime(sample: Sample, isPoisson: boolean): boolean {
  const { rate, seconds, service, latency } = sample;
  const attempted = attemptsOf(sample);
  const chance = isPoisson ? 3 * Math.sqrt(attempted) : 0;
  return seconds <= (attempted / RATE_KEPT + chance) / rate! + (service ?? latency).maxMs / 1000;
}

export function keptRate(run: Run, sample: Sample): boolean {
  const { ops, arrivals } = run.plan;
  if (ops !== undefined) return finishedOnTime(sample, arrivals === 'poisson');
  const series = seriesById(run, sample.series);
  return leftLittleUndone(sample, series, arrivals === 'poisson') && !queueFellBehind(sample, series);
}

/** Flat out there is no rate to miss. */
export const keptUp = (run: Run, { rate, samples }: Point): boolean =>
  rate === undefined || samples.every((sample) => keptRate(run, sample));

export const rateMissed = perPoint(
  'rate-missed',
  {
    nextStep: 'The backlog grows with the length of the window. Lower the rate, add clients, or run a capacity search.',
    offer: capacitySearch,
  },
  (point, run) => {
    const { rate, samples, series, khz } = point;
    if (rate === undefined || keptUp(run, point)) return false;
    const waiting = Math.round(mean(samples.map(({ unfinished }) => unfinished)));
    const behind = samples.find((sample) => queueFellBehind(sample, series));
    const left = behind
      ? `, and the queue took ${formatMs(behind.queue!.drainMs)} more to empty`
      : waiting > 0 && `, with ${plural(waiting, 'operation')} still waiting at the end of an average window`;
    return {
      severity: rate / Math.max(1, khz * 1000),
      evidence: `${formatKhz(rate / 1000)} was asked for and ${formatKhz(khz)} reached${left || ''}`,
    };
  },
);
