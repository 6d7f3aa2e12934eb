import { khzIn, type Stretch } from '../run/course.ts';
import { whyIn } from '../run/lasting.ts';
import { seriesById, type Run } from '../run/run.ts';
import type { Sample } from '../run/sample.ts';
import { SHARES } from '../run/waits.ts';
import { csv, type Cell } from './csv.ts';

type Column = (stretch: Stretch, sample: Sample, run: Run) => Cell;

// A contract: columns may be added at the end, and never moved, renamed or removed.
const COLUMNS: Record<string, Column> = {
  run: (_, __, { id }) => id,
  series: (_, { series }, run) => seriesById(run, series).label,
  clients: (_, { clients }) => clients,
  rate: (_, { rate }) => rate,
  repeat: (_, { repeat }) => repeat + 1,
  partial: (_, { partial = false }) => partial,
  from_seconds: ({ fromMs }) => fromMs / 1000,
  to_seconds: ({ toMs }) => toMs / 1000,
  ops: ({ ops }) => ops,
  errors: ({ errors }) => errors,
  khz: khzIn,
  p50_ms: ({ latency }) => latency?.p50Ms,
  p99_ms: ({ latency }) => latency?.p99Ms,
  max_ms: ({ latency }) => latency?.maxMs,
  worst_khz: ({ lowestKhz }) => lowestKhz,
  worst_p99_ms: ({ highestP99Ms }) => highestP99Ms,
  backlog: ({ backlog }) => backlog,
  database_bytes: ({ databaseBytes }) => databaseBytes,
  wal_bytes: ({ walBytes }) => walBytes,
  checkpoints: ({ checkpoints }) => checkpoints,
  vacuums: ({ vacuums }) => vacuums,
  bottleneck: (stretch) => whyIn(stretch)?.bottleneck,
  ...Object.fromEntries(
    SHARES.map((share): [string, Column] => [`share_${share}`, (stretch) => whyIn(stretch)?.shares[share]]),
  ),
};

/** A row for each stretch of each long window. */
export function stretchesCsv(runs: readonly Run[]): string {
  const rows = runs.flatMap((run) =>
    run.samples.flatMap((sample) =>
      (sample.course?.stretches ?? []).map((stretch) =>
        Object.values(COLUMNS).map((cell) => cell(stretch, sample, run)),
      ),
    ),
  );
  return csv([Object.keys(COLUMNS), ...rows]);
}
