import { formatKhz, formatLength, formatMs, plural } from '../base/format.ts';
import { sustaining } from '../plan/one-point.ts';
import { latencyMs, type Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import type { Figure, Offer } from './statement.ts';

export const clientsOf = ({ clients }: { clients: number }): string => plural(clients, 'client');
export const p99Of = ({ latency }: Point): string => formatMs(latencyMs(latency, 'p99') ?? NaN);

/** What a figure for a day or a month rests on. Only a sustained window has met checkpoints and growth. */
export function paceOf({ samples, seconds }: Point): string {
  const length = formatLength((seconds / samples.length) * 1000);
  return samples[0]!.purpose === 'sustained'
    ? `the mean pace of a run sustained for ${length}`
    : `the pace of a ${length} burst`;
}

export const willItLast = (run: Run, point: Point): Offer => ({
  label: 'Will it last?',
  changes: sustaining(run, point),
});

/** Its rate and its latencies, with p99 first where that is the question. */
export function pointFigures(point: Point, latencyLeads = point.rate !== undefined): Figure[] {
  const { khz, khzLow, khzHigh, latency } = point;
  const spread = formatKhz(khzLow) !== formatKhz(khzHigh) ? `${formatKhz(khzLow)} to ${formatKhz(khzHigh)}` : undefined;
  const rate = { value: formatKhz(khz), label: `With ${clientsOf(point)}`, detail: spread };
  const p50 = { value: formatMs(latencyMs(latency, 'p50') ?? NaN), label: 'Median latency' };
  const p99 = { value: p99Of(point), label: 'p99 latency' };
  if (latency.count === 0) return [rate];
  return latencyLeads ? [p99, p50, rate] : [rate, p50, p99];
}
