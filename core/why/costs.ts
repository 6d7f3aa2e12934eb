import { sum } from '../base/collections.ts';
import type { Point } from '../run/points.ts';

export const COSTS = ['flushes', 'diskFlushes', 'walBytes', 'writtenBytes', 'cacheMisses'] as const;
export type Cost = (typeof COSTS)[number];
/** Each is absent where the database or the OS does not count it. */
export type Costs = Partial<Record<Cost, number>>;

/** Its name among a sample's `metrics`. */
export const metricOf = (cost: Cost): string => `${cost}PerOp`;

/** For each operation that succeeded. With SQLite, `clientCpuMs` includes the database's. */
export function costsOf({ samples }: Point): Costs & Partial<Record<`${'client' | 'http' | 'database'}CpuMs`, number>> {
  type Sample = Point['samples'][number];
  const perOp = (totalOf: (sample: Sample) => number | null | undefined): number | undefined => {
    const known = samples.filter((sample) => typeof totalOf(sample) === 'number');
    const knownOps = sum(known.map((sample) => sample.ops));
    return knownOps > 0 ? sum(known.map((sample) => totalOf(sample)!)) / knownOps : undefined;
  };
  const cpuMs = (part: 'clients' | 'http' | 'database'): number | undefined =>
    perOp(({ cpu, seconds }) => cpu[part] && cpu[part] * seconds * 1000);
  const counted = (cost: Cost): number | undefined =>
    perOp((sample) => sample.metrics?.[metricOf(cost)] && sample.metrics[metricOf(cost)]! * sample.ops);
  return {
    ...Object.fromEntries(COSTS.map((cost) => [cost, counted(cost)])),
    clientCpuMs: cpuMs('clients'),
    httpCpuMs: cpuMs('http'),
    databaseCpuMs: cpuMs('database'),
  };
}
