import { oneLine } from '../base/text.ts';
import { costsAt } from '../queries/queries.ts';
import { pointsOf } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { csv } from './csv.ts';

// A contract: columns may be added at the end, and never moved, renamed or removed.
const COLUMNS = ['series', 'clients', 'query', 'calls', 'share', 'mean_ms', 'p99_ms', 'rows'];

/** A row for each query of each point, costliest first. Among several runs, a series is named with its run. */
export function queriesCsv(runs: readonly Run[]): string {
  const rows = runs.flatMap((run) =>
    pointsOf(run).flatMap((point) => {
      const series = runs.length > 1 ? `${run.name} (${run.id}): ${point.series.label}` : point.series.label;
      return costsAt(run, point).map(({ text, calls, share, meanMs, p99Ms, rows: rowsPerCall }) => [
        ...[series, point.clients, oneLine(text)],
        ...[calls, share, meanMs, p99Ms, rowsPerCall],
      ]);
    }),
  );
  return csv([COLUMNS, ...rows]);
}
