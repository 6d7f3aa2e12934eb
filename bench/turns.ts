// How much of the gap to pgbench is our code, and how much is that our clients take fair turns.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { clockMs } from '../core/base/clock.ts';
import { sum } from '../core/base/collections.ts';
import type { PostgresLogin } from '../core/databases/postgres-client.ts';
import { place } from '../core/plan/placement.ts';
import { parsePlan } from '../core/plan/plan.ts';
import { khzOf } from '../core/run/sample.ts';
import { runPgbench } from '../engine/operations/pgbench.ts';
import { HOST } from '../engine/os/machine.ts';
import { findPgbench } from '../engine/postgres/programs.ts';
import { withPreparedPlan } from '../engine/sampling/prepared-plan.ts';
import { Sampler } from '../engine/sampling/sampler.ts';
import type { SocketJob } from './bare-socket-loop.ts';
import { reportPairs, ROUNDS, SILENT } from './harness.ts';

const CLIENTS = [8, 64];
const SPAN = { warmupMs: 100, windowMs: 1000, ops: undefined };
const CONNECT_MS_PER_CLIENT = 10;
const LONG_TURN = 8;

export async function turns(): Promise<void> {
  const plan = parsePlan({ workloads: ['select-1'], databases: 'postgres', clients: CLIENTS });
  const workers = Array.from({ length: HOST.cores }, () => new Worker(new URL('bare-socket-loop.ts', import.meta.url)));
  await withPreparedPlan({ plan }, SILENT, async (prepared) => {
    const [sampler, series] = [new Sampler(prepared, { id: 'bench', samples: [] }), prepared.series[0]!];
    for (const clients of CLIENTS) {
      const bare = async (turn: number): Promise<number> => {
        const checkout = await prepared.data.checkOut(series, 'bare');
        const startMs = clockMs() + SPAN.warmupMs + clients * CONNECT_MS_PER_CLIENT;
        const job = {
          login: checkout.endpoint.address as PostgresLogin,
          turn,
          startMs,
          endMs: startMs + SPAN.windowMs,
        };
        const counts = place(series, clients, HOST.cores).clientThreads.map(async (share, at) => {
          workers[at]!.postMessage({ ...job, clients: share.clients } satisfies SocketJob);
          return (await once(workers[at]!, 'message'))[0] as number;
        });
        return sum(await Promise.all(counts).finally(() => checkout.afterClose())) / SPAN.windowMs;
      };
      const ways = [
        async () => khzOf(await sampler.take({ series, clients, repeat: 0, rate: undefined, span: SPAN })),
        () => bare(1),
        () => bare(LONG_TURN),
        () => runPgbench(findPgbench(undefined)!, prepared, series, clients, 2),
      ].map((measure) => ({ measure, khz: [] as number[] }));
      for (let round = 0; round < ROUNDS; round++)
        for (const { measure, khz } of round % 2 ? ways.toReversed() : ways) khz.push(await measure());
      const [ours = [], fair = [], staying = [], pgbench = []] = ways.map(({ khz }) => khz);
      reportPairs(`select-1 at ${clients} / a bare loop with fair turns`, ours, fair, 0.95);
      reportPairs('  that loop / pgbench', fair, pgbench, 0);
      reportPairs(`  with turns of up to ${LONG_TURN} / pgbench`, staying, pgbench, 0);
    }
  });
  await Promise.all(workers.map((worker) => worker.terminate()));
}
