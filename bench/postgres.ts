import { checkPgbench } from '../engine/operations/pgbench.ts';
import { SILENT, reportPairs, ROUNDS, runHere } from './harness.ts';

export async function postgres(): Promise<void> {
  // This short run also gets the threads' code compiled, as a real run's priming would.
  const run = await runHere({
    workloads: ['select-1', 'read-post', 'write-post'],
    databases: 'postgres',
    clients: 8,
    effort: 'quick',
  });
  for (const series of run.series) {
    for (const clients of [1, 8, 64]) {
      // pgbench spends part of its time connecting, which would leave little of one second at 64 clients.
      const { kilohertzKhz, pgbenchKhz } = await checkPgbench(
        { plan: run.plan, stored: run, series: series.id, clients, rounds: ROUNDS, seconds: clients > 8 ? 2 : 1 },
        SILENT,
      );
      reportPairs(`PostgreSQL ${series.workloadName} at ${clients} / pgbench`, kilohertzKhz, pgbenchKhz, 0.95);
    }
  }
}
