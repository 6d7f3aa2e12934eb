import { stringify } from 'csv-stringify/browser/esm/sync';
import { failedShareOf, figureAt, findingCodesOfRow, METRICS, type Comparison } from '../conclusions/compare.ts';
import { findingsOf } from '../findings/index.ts';
import { standardDeviationMs } from '../run/histogram.ts';
import {
  findingCodesAt,
  groupIntoPoints,
  latencyMs,
  meanWaitMs,
  pointsOf,
  type LatencyStatistic,
  type Point,
} from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { hasOneLoad } from '../conclusions/verdicts.ts';
import { concurrencyKind, processCount } from '../plan/concurrency.ts';
import { remoteUrlOf } from '../databases/target.ts';
import { sum } from '../base/collections.ts';
import { SHARES } from '../run/waits.ts';
import { whyOf } from '../why/shares.ts';
import { agentsRoundTripMs } from '../run/agents.ts';
import { isProbe } from '../run/sample.ts';

export type Cell = string | number | boolean | null | undefined;

/** Nothing is measured as finely as the twelfth place, so what lies beyond it is the error of arithmetic. */
const plainNumber = new Intl.NumberFormat('en-US', {
  useGrouping: false,
  maximumSignificantDigits: 7,
  maximumFractionDigits: 12,
  roundingPriority: 'lessPrecision',
  signDisplay: 'negative',
});

function cellText(cell: Cell): string {
  if (typeof cell === 'number')
    return Number.isInteger(cell) || !Number.isFinite(cell) ? String(cell) : plainNumber.format(cell);
  // A spreadsheet would run text that starts like a formula. The apostrophe keeps it text.
  return String(cell ?? '')
    .replaceAll(' · ', ' / ')
    .replace(/^(?=\s*[=+\-@]|[\t\r])/, "'");
}

/** Quoted also where a spreadsheet set to another separator would split the cell. */
export const csv = (rows: Cell[][]): string =>
  stringify(
    rows.map((row) => row.map(cellText)),
    { quoted_match: /[;\t\r]/ },
  );

const entriesCsv = (entries: Entry[], columns: typeof POINT_COLUMNS): string =>
  csv([Object.keys(columns), ...entries.map((entry) => Object.values(columns).map((value) => value(entry)))]);

type Entry = { run: Run; point: Point };
const latency =
  (statistic: LatencyStatistic) =>
  ({ point }: Entry): Cell =>
    latencyMs(point.latency, statistic);
const service =
  (statistic: LatencyStatistic) =>
  ({ point }: Entry): Cell =>
    point.service && latencyMs(point.service, statistic);

// A contract: columns may be added at the end, and never moved, renamed or removed.
const POINT_COLUMNS: Record<string, (entry: Entry) => Cell> = {
  run: ({ run }) => run.id,
  series: ({ point }) => point.series.label,
  workload: ({ point }) => point.series.workloadName,
  database: ({ point }) => point.series.database,
  access: ({ point }) => point.series.access,
  clients: ({ point }) => point.clients,
  threads: ({ point }) => point.threads,
  repeats: ({ point }) => point.samples.length,
  ops: ({ point }) => point.ops,
  errors: ({ point }) => point.errors,
  seconds: ({ point }) => point.seconds,
  khz: ({ point }) => point.khz,
  khz_low: ({ point }) => point.khzLow,
  khz_high: ({ point }) => point.khzHigh,
  min_ms: latency('min'),
  mean_ms: latency('mean'),
  p50_ms: latency('p50'),
  p95_ms: latency('p95'),
  p99_ms: latency('p99'),
  max_ms: latency('max'),
  findings: ({ run, point }) => findingCodesAt(run, point).join(' '),
  variant: ({ point }) => point.series.variant,
  p999_ms: latency('p99.9'),
  stddev_ms: ({ point }) => standardDeviationMs(point.latency),
  confidence: ({ point }) => point.confidence,
  rate: ({ point }) => point.rate,
  wait_mean_ms: ({ point }) => meanWaitMs(point),
  service_p50_ms: service('p50'),
  service_p99_ms: service('p99'),
  unfinished: ({ point }) => point.unfinished,
  retries: ({ point }) => point.retries,
  error_codes: ({ point }) =>
    Object.entries(point.errorsByCode)
      .map(([code, count]) => `${code}:${count}`)
      .join(' '),
  accepted_khz: ({ point }) => point.acceptedKhz,
  queue_max_depth: ({ point }) => point.queueMaxDepth,
  bytes_per_second: ({ point }) => point.bytes / point.seconds || undefined,
  cpu_clients: ({ point }) => point.cpu.clients,
  cpu_http: ({ point }) => point.cpu.http,
  cpu_database: ({ point }) => point.cpu.database,
  cpu_machine: ({ point }) => point.cpu.machine,
  durability: ({ point }) => point.series.facts?.durability,
  round_trip_ms: ({ point }) => point.series.facts?.roundTripMs ?? agentsRoundTripMs(point.samples),
  checked: ({ point }) => point.samples.every(({ checkedWrites }) => checkedWrites !== undefined),
  timed_share: ({ point }) => point.timedShare,
  name: ({ run }) => run.name,
  concurrency: ({ point }) => concurrencyKind(point.series),
  processes: ({ point }) => {
    const { series, samples } = point;
    const machines = series.http ? [point] : (samples[0]!.agents ?? [point]);
    return remoteUrlOf(series) ? undefined : sum(machines.map(({ clients }) => processCount(series, clients)));
  },
  agents: ({ point }) => point.samples[0]!.agents?.length ?? 0,
  bottleneck: ({ point }) => whyOf(point.samples)?.bottleneck,
  ...Object.fromEntries(
    SHARES.map((share) => [`share_${share}`, ({ point }: Entry) => whyOf(point.samples)?.shares[share]]),
  ),
};

export function pointsCsv(runs: readonly Run[]): string {
  return entriesCsv(
    runs.flatMap((run) => pointsOf(run).map((point) => ({ run, point }))),
    POINT_COLUMNS,
  );
}

/** The same columns, for each sample alone. */
export function samplesCsv(runs: readonly Run[]): string {
  const entries = runs.flatMap((run) => {
    const inResults = new Set(pointsOf(run).flatMap(({ samples }) => samples));
    return run.samples.map((sample) => {
      const points = groupIntoPoints(run, [sample]);
      // The run's findings are about its results, and a step of a search is not one.
      return { run: inResults.has(sample) ? run : { ...run, findings: findingsOf(run, points) }, point: points[0]! };
    });
  });
  const shared = Object.entries(POINT_COLUMNS).filter(
    ([name]) => !['repeats', 'khz_low', 'khz_high', 'confidence'].includes(name),
  );
  const own: typeof POINT_COLUMNS = {
    repeat: ({ point }) => point.samples[0]!.repeat + 1,
    probe: ({ point }) => isProbe(point.samples[0]!),
  };
  return entriesCsv(entries, {
    ...Object.fromEntries([...shared.slice(0, 7), ...Object.entries(own), ...shared.slice(7)]),
    only_script: ({ run, point: { series, samples } }) =>
      run.workloads[series.workload]!.scripts[samples[0]!.script ?? -1]?.name,
    partial: ({ point }) => point.samples[0]!.partial ?? false,
  });
}

/** One record for each point and metric. A level that only one side has keeps its value and has no verdict. */
export function comparisonRecords(comparison: Comparison): Record<string, Cell>[] {
  const { rows, sides, repeatsNeeded } = comparison;
  const sameLoad = hasOneLoad(comparison);
  return rows.flatMap((row) =>
    METRICS.map((metric) => {
      const { pair, clients, before, after, changes } = row;
      const change = changes[metric];
      return {
        baseline_run: sides[0]!.run.id,
        run: sides[pair.side]!.run.id,
        baseline_series: pair.baseline?.label ?? null,
        series: pair.series.label,
        clients,
        metric: metric === 'khz' ? metric : `${metric.replace('.', '')}_ms`,
        before: change?.before ?? figureAt(before, metric) ?? null,
        after: change?.after ?? figureAt(after, metric) ?? null,
        change_percent: change?.percent ?? null,
        change_low_percent: change?.lowPercent ?? null,
        change_high_percent: change?.highPercent ?? null,
        p_value: change?.p ?? null,
        verdict: change?.verdict ?? 'only one side',
        repeats_needed: change?.repeatsNeeded ?? repeatsNeeded,
        findings: findingCodesOfRow(comparison, row).join(' '),
        same_load: sameLoad,
        baseline_workload: pair.baseline?.workloadName ?? null,
        workload: pair.series.workloadName,
        baseline_failed_share: before ? failedShareOf(before.samples) : null,
        failed_share: after ? failedShareOf(after.samples) : null,
      };
    }),
  );
}

export function comparisonCsv(comparison: Comparison): string {
  const records = comparisonRecords(comparison);
  return csv([Object.keys(records[0] ?? {}), ...records.map((record) => Object.values(record))]);
}

/** Excel reads a CSV file as UTF-8 only after a byte-order mark. Plain ASCII needs none, and other tools prefer none. */
export const forSpreadsheets = (text: string): string => (/[\u0080-\uffff]/.test(text) ? `\uFEFF${text}` : text);
