import { ascending, unique, addCounts, groupsOf, maxBy, mean, sum } from '../base/collections.ts';
import { databaseOf } from '../databases/index.ts';
import { meanMs, mergeHistograms, quantileMs } from './histogram.ts';
import { seriesById, type FindingCode, type Run, type Series } from './run.ts';
import { isWhole, khzOf, type Cpu, type Sample, type StoredHistogram } from './sample.ts';
import { median, medianInterval } from '../base/statistics.ts';
import { concurrencyKind } from '../plan/concurrency.ts';
import { modeOf } from '../modes/index.ts';

export const PERCENTILES = { p50: 0.5, p95: 0.95, p99: 0.99, 'p99.9': 0.999 } as const;
export type Percentile = keyof typeof PERCENTILES;
export type LatencyStatistic = Percentile | 'min' | 'mean' | 'max';

interface Totals {
  samples: Sample[];
  clients: number;
  rate: number | undefined;
  threads: number;
  ops: number;
  errors: number;
  errorsByCode: Record<string, number>;
  retries: number;
  unfinished: number;
  bytes: number;
  seconds: number;
  khz: number;
  khzLow: number;
  khzHigh: number;
  confidence: number;
  latency: StoredHistogram;
  /** Latency counts only what finished, and the slowest operations are the likeliest not to have. */
  p99WithCutOffMs: number | null;
  service: StoredHistogram | undefined;
  acceptedKhz: number | undefined;
  /** The least of its samples'. */
  timedShare: number;
  queueMaxDepth: number | undefined;
  cpu: Cpu;
}

/** All the repeats of one series at one client count. */
export interface Point extends Totals {
  series: Series;
}

/** The samples' latency, with the operations that their windows' ends cut off. */
export const withCutOff = (latency: StoredHistogram, samples: readonly Sample[]): StoredHistogram =>
  mergeHistograms([latency, ...samples.flatMap(({ cutOff }) => cutOff ?? [])]);

// A live run gains one sample at a time, so every other point's merged histograms can be kept.
const totalsByFirstSample = new WeakMap<Sample, Totals>();

function totalsOf(samples: Sample[]): Totals {
  const last = samples.at(-1)!;
  const known = totalsByFirstSample.get(samples[0]!);
  if (known?.samples.length === samples.length && known.samples.at(-1) === last) return known;
  const rates = samples.map(khzOf);
  const { low, high, confidence } = medianInterval(rates);
  const errorsByCode = addCounts(samples.map(({ errors }) => errors));
  const total = (field: keyof Sample & keyof Totals): number =>
    sum(samples.map((sample) => Number(sample[field] ?? 0)));
  const cpuMean = (part: keyof Cpu): number => mean(samples.map(({ cpu }) => cpu[part] ?? 0));
  const latency = mergeHistograms(samples.map((sample) => sample.latency));
  const totals: Totals = {
    samples,
    clients: last.clients,
    rate: last.rate,
    threads: last.threads,
    ops: total('ops'),
    errors: sum(Object.values(errorsByCode)),
    errorsByCode,
    retries: total('retries'),
    unfinished: total('unfinished'),
    bytes: total('bytes'),
    seconds: total('seconds'),
    khz: median(rates),
    khzLow: low,
    khzHigh: high,
    confidence,
    latency,
    p99WithCutOffMs: latencyMs(withCutOff(latency, samples), 'p99'),
    service: last.service && mergeHistograms(samples.map((sample) => sample.service ?? sample.latency)),
    acceptedKhz: last.queue && median(samples.map(({ queue, seconds }) => (queue?.accepted ?? 0) / seconds / 1000)),
    timedShare: Math.min(...samples.map(({ timedShare }) => timedShare)),
    queueMaxDepth: last.queue && Math.max(...samples.map(({ queue }) => queue?.maxDepth ?? 0)),
    cpu: {
      clients: cpuMean('clients'),
      http: last.cpu.http === null ? null : cpuMean('http'),
      database: last.cpu.database === null ? null : cpuMean('database'),
      machine: cpuMean('machine'),
      available: last.cpu.available,
    },
  };
  totalsByFirstSample.set(samples[0]!, totals);
  return totals;
}

/** Part of a window is no repeat. The longest stands for a point only until that has a whole one. */
const withoutSpareParts = (samples: Sample[]): Sample[] =>
  samples.some(isWhole) ? samples.filter(isWhole) : [maxBy(samples, ({ seconds }) => seconds)!];

export function groupIntoPoints(run: Run, samples: readonly Sample[]): Point[] {
  return groupsOf(samples, ({ series, clients, rate }) => `${series} ${clients} ${rate}`)
    .map(withoutSpareParts)
    .map((group) => ({ ...totalsOf(group), series: seriesById(run, group[0]!.series) }))
    .sort((a, b) => a.series.id - b.series.id || a.clients - b.clients || (a.rate ?? Infinity) - (b.rate ?? Infinity));
}

/** A run's results. For a capacity search, that is one point a series, at the rate found. */
export function pointsOf(run: Run): Point[] {
  const { isResult } = modeOf(run.plan);
  return groupIntoPoints(
    run,
    run.samples.filter((sample) => isResult(sample, run)),
  );
}

/** The plan's client counts, with those that Auto effort added. */
export const levelsOf = ({ plan, samples }: Run): number[] =>
  ascending(
    unique([...plan.clients, ...samples.flatMap(({ round, clients }) => (round === undefined ? [] : clients))]),
  );

export function pointsBySeries(points: readonly Point[]): [Point, ...Point[]][] {
  return groupsOf(points, ({ series }) => series.id);
}

export function latencyMs(histogram: StoredHistogram, statistic: LatencyStatistic): number | null {
  if (histogram.count === 0) return null;
  if (statistic === 'mean') return meanMs(histogram);
  if (statistic === 'min' || statistic === 'max') return histogram[`${statistic}Ms`];
  return quantileMs(histogram, PERCENTILES[statistic]);
}

export function meanWaitMs({ latency, service }: Point): number | null {
  return service && latency.count > 0 ? Math.max(0, latency.sumMs - service.sumMs) / latency.count : null;
}

export function findingCodesAt(run: Run, point: Point): FindingCode[] {
  const marks = run.findings.filter(({ where }) =>
    where.some(({ series, clients }) => series === point.series.id && clients.includes(point.clients)),
  );
  return [...new Set(marks.map(({ code }) => code))];
}

/** Whether SQLite clients with connections of their own had to take turns on threads. */
export function sharesThreads({ series, clients, threads }: Point): boolean {
  // Tasks that wait in the application hold no thread in any runtime.
  const needsOne =
    concurrencyKind(series) !== 'tasks' ||
    series.access === 'direct' ||
    !series.facts?.statements.some(({ writes }) => writes);
  return (
    needsOne && databaseOf(series).isEmbedded && !series.http && !series.access.startsWith('pool') && threads < clients
  );
}

export const latencyKind = (run: Run): string =>
  run.plan.rate !== undefined || modeOf(run.plan).findsRate ? 'from when each operation was due' : 'flat out';
