import { castsDoubt, doubtsAbout } from '../findings/index.ts';
import { formatKhz, formatMs, plural, rateUnitFor } from '../base/format.ts';
import { findingCodesAt, latencyMs, type LatencyStatistic, type Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import type { AxisLabel } from './axes.ts';
import { DOTS_PER_DENSE_MARKER, type Dot } from './spec.ts';

export const rateLabel =
  (quantity: string): AxisLabel =>
  (highestKhz) => {
    const { name, perKhz } = rateUnitFor(highestKhz || 1);
    return { label: `${quantity} (${name === 'kHz' ? 'kHz = 1,000 op/s' : name})`, factor: perKhz };
  };

export const THROUGHPUT_LABEL = rateLabel('Throughput');

export function dotOf(run: Run, point: Point, x: number, y: number): Dot {
  const codes = findingCodesAt(run, point);
  const range = point.samples.length > 1 ? ` (${formatKhz(point.khzLow)} to ${formatKhz(point.khzHigh)})` : '';
  const percentile = (name: 'p50' | 'p99'): string =>
    `${name} ${point.latency.count ? formatMs(latencyMs(point.latency, name)!) : '–'}`;
  const tip = [
    point.series.label,
    `${plural(point.clients, 'client')} on ${plural(point.threads, 'thread')}`,
    formatKhz(point.khz) + range,
    `${percentile('p50')}, ${percentile('p99')}`,
  ];
  return {
    x,
    y,
    point: { series: point.series.id, clients: point.clients },
    doubtful: codes.some(castsDoubt),
    tip: codes.length > 0 ? [...tip, codes.join(', ')] : tip,
  };
}

/** A curve drawn from one point carries that point's doubt, on its last marker. */
export function withDoubt(run: Run, point: Point, dots: Dot[]): Dot[] {
  const marked = dots.length - 1 - ((dots.length - 1) % DOTS_PER_DENSE_MARKER);
  const doubtful = doubtsAbout(run, [point]).length > 0;
  return dots.map((dot, index) => (index === marked ? { ...dot, doubtful } : dot));
}

export const throughputDot = (run: Run, point: Point): Dot => ({
  ...dotOf(run, point, point.clients, point.khz),
  text: formatKhz(point.khz),
  low: point.khzLow,
  high: point.khzHigh,
});

/** None for a point where no operation was timed. */
export function latencyDots(run: Run, point: Point, statistic: LatencyStatistic, x = point.clients): Dot[] {
  const ms = latencyMs(point.latency, statistic);
  return point.latency.count ? [{ ...dotOf(run, point, x, ms!), text: formatMs(ms!) }] : [];
}
