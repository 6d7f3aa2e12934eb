// `share_client` promises that the rate would be 1 / (1 - share) times as high without our cost. pgbench has a cost of
// its own, so it is not that limit. The CPU that the server spends on each of its operations is.
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { clockMs } from '../core/base/clock.ts';
import { sum } from '../core/base/collections.ts';
import { formatFigure, formatShare } from '../core/base/format.ts';
import { median } from '../core/base/statistics.ts';
import { parsePlan } from '../core/plan/plan.ts';
import { khzOf, type Sample } from '../core/run/sample.ts';
import { whyOf } from '../core/why/shares.ts';
import { runPgbench } from '../engine/operations/pgbench.ts';
import { findPgbench } from '../engine/postgres/programs.ts';
import { CpuGauge, processesCpuClock } from '../engine/probes/cpu.ts';
import { withPreparedPlan, type PreparedPlan } from '../engine/sampling/prepared-plan.ts';
import { Sampler } from '../engine/sampling/sampler.ts';
import { report, SILENT } from './harness.ts';

const ROUNDS = 5;
const PGBENCH_SECONDS = 3;
const WINDOW_MS = 2000;
const AGREEMENT = { atLeast: 0.8, atMost: 1.25 };

/** Of this process's children that have ended. */
function childrenCpuSeconds(): number {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1)!.split(' ');
  return sum(fields.slice(13, 15).map(Number)) / 100;
}

async function underPgbench(
  prepared: PreparedPlan,
  clients: number,
): Promise<Record<'khz' | 'serverCores' | 'ownCores', number>> {
  const series = prepared.series[0]!;
  const store = prepared.resources.storeOf(series);
  const [secondsBefore, pidsBefore] = [childrenCpuSeconds(), await store.pids()];
  let hasEnded = false;
  const running = runPgbench(findPgbench(undefined)!, prepared, series, clients, PGBENCH_SECONDS).finally(() => {
    hasEnded = true;
  });
  // Starting a backend is no part of an operation's cost.
  let pids = pidsBefore;
  while (!hasEnded && pids.filter((pid) => !pidsBefore.includes(pid)).length < clients)
    pids = await delay(50).then(() => store.pids());
  const server = new CpuGauge(processesCpuClock(pids)!, clockMs(), clockMs() + WINDOW_MS);
  const khz = await running;
  return { khz, serverCores: server.read(), ownCores: (childrenCpuSeconds() - secondsBefore) / PGBENCH_SECONDS };
}

export async function clientShare(): Promise<void> {
  const plan = parsePlan({ workloads: ['read-post'], databases: ['postgres'], clients: '16, 64' });
  await withPreparedPlan({ plan }, SILENT, async (prepared) => {
    const sampler = new Sampler(prepared, { id: 'client-share', samples: [] });
    const span = { warmupMs: 200, windowMs: WINDOW_MS, ops: undefined };
    for (const clients of plan.clients) {
      const take = (repeat: number): Promise<Sample> =>
        sampler.take({ series: prepared.series[0]!, clients, repeat, rate: undefined, span });
      // Compiling our code is no part of an operation's cost either.
      await take(0);
      const rounds: Record<'share' | 'byCpu' | 'byRate', number>[] = [];
      for (let repeat = 0; repeat < ROUNDS; repeat++) {
        const ours = await take(repeat);
        const { khz, serverCores, ownCores } = await underPgbench(prepared, clients);
        rounds.push({
          share: whyOf([ours])!.shares.client,
          byCpu: (ours.cpu.clients + ours.cpu.database!) / khzOf(ours) / (serverCores / khz),
          byRate: (khz / khzOf(ours)) * (1 + ownCores / serverCores),
        });
      }
      const share = formatShare(median(rounds.map((round) => round.share)));
      for (const [by, name] of [
        ['byCpu', 'by CPU time'],
        ['byRate', 'by rate'],
      ] as const)
        report(
          `read-post at ${clients}: promised / pgbench's, ${name}`,
          rounds.map((round) => 1 / (1 - round.share) / round[by]),
          AGREEMENT,
          `share ${share}; a client that cost nothing gains ${formatFigure(median(rounds.map((round) => round[by])))}×`,
        );
    }
  });
}
