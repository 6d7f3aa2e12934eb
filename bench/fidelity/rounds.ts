// One round of a workload against its program. The machine's speed jumps by half from one second to the next, so the
// two are measured in the same seconds, each on a server of its own.
import { setTimeout as delay } from 'node:timers/promises';
import { clockMs } from '../../core/base/clock.ts';
import { sum } from '../../core/base/collections.ts';
import type { PlanInput } from '../../core/plan/plan.ts';
import type { Sample } from '../../core/run/sample.ts';
import { readPlanFile } from '../../engine/documents/plan-file.ts';
import { coarseCpuMs } from '../../engine/probes/cpu.ts';
import { runHere } from '../harness.ts';
import { descendantsOf, holdTo, isPostgres, signalAll } from './processes.ts';
import { SETTINGS, type Server } from './server.ts';
import type { Site } from './site.ts';

const TURN_MS = 100;
const WARMUP_MS = 2000;
const WINDOW_MS = { inTurns: 8000, atOnce: 12_000 };
/** The sample that primes a run's threads is over before it has given this many live rates. */
const RATES_PAST_PRIMING = 3;
/** The last turn ends inside our window, whose start is heard of this late at most. */
const MARGIN_MS = 500;
/** A program says each second how much it did. */
const REPORTED_MS = 1200;
const LONGEST_ROUND_SECONDS = 300;

export interface Costs {
  /** For each operation. */
  serverCpuMs: number;
  clientCpuMs: number;
  perSecond: number;
}

export interface Round {
  real: Costs;
  derived: Costs;
  errors: number;
}

/** The processes of the server that the run has started. */
function ourServerBeside(other: Server): number[] {
  const theirs = other.pids;
  return descendantsOf(process.pid).filter((pid) => isPostgres(pid) && !theirs.includes(pid));
}

/**
 * `beside` is called as the window opens. The run's server gets the same cores as `other`. Undefined if the run took its
 * sample again, with nothing beside it.
 */
async function sampleOf(
  planFile: string,
  other: Server,
  changes: PlanInput,
  beside: () => Promise<unknown>,
): Promise<Sample | undefined> {
  const { plan } = readPlanFile(planFile);
  const ratesAtMs: number[] = [];
  const held: number[] = [];
  let besides: Promise<unknown> | undefined;
  const { samples } = await runHere(
    { ...plan, settings: SETTINGS, repeats: 1, warmupMs: WARMUP_MS, ...changes },
    (event) => {
      if (other.cores && !besides) {
        const started = ourServerBeside(other).filter((pid) => !held.includes(pid));
        holdTo(other.cores, started);
        held.push(...started);
      }
      if (event.type !== 'progress' || event.liveKhz === undefined) return;
      if (clockMs() - (ratesAtMs.at(-1) ?? 0) > WARMUP_MS / 2 && !besides) ratesAtMs.length = 0;
      if (ratesAtMs.push(clockMs()) === RATES_PAST_PRIMING) besides = beside();
    },
  );
  await besides;
  const measuredMs = (ratesAtMs.at(-1) ?? 0) - (ratesAtMs[0] ?? 0);
  return samples.find(({ seconds }) => measuredMs <= 1000 * seconds + MARGIN_MS);
}

function roundOf(real: Costs, { ops, seconds, cpu, errors }: Sample, stoppedMs = 0): Round {
  const windowMs = 1000 * seconds;
  return {
    real,
    derived: {
      serverCpuMs: ((cpu.database ?? NaN) * windowMs) / ops,
      clientCpuMs: (cpu.clients * windowMs) / ops,
      perSecond: (1000 * ops) / (windowMs - stoppedMs),
    },
    errors: sum(Object.values(errors)),
  };
}

/** An application leaves most of the machine free, so its workload runs beside it, at its traffic. */
export async function atOnce(
  site: Site,
  server: Server,
  planFile: string,
  operations: number,
): Promise<Round | undefined> {
  const beforeMs = await server.cpuMs();
  const changes = { traffic: 1, clients: [1], durationMs: WINDOW_MS.atOnce };
  const sample = await sampleOf(planFile, server, changes, () => site.start(site.driveLine(1)));
  const serverCpuMs = ((await server.cpuMs()) - beforeMs) / operations;
  return sample && roundOf({ serverCpuMs, clientCpuMs: NaN, perSecond: NaN }, sample);
}

/** Returns how long the other server had in all. Ours runs before and after. */
async function takeTurns(other: Server): Promise<number> {
  const untilMs = clockMs() + WINDOW_MS.inTurns - MARGIN_MS - TURN_MS;
  // Listing them at each turn would count as our client's work.
  const [ours, theirs] = [ourServerBeside(other), other.pids];
  let givenMs = 0;
  while (clockMs() < untilMs) {
    signalAll(ours, 'SIGSTOP');
    const beganMs = clockMs();
    signalAll(theirs, 'SIGCONT');
    await delay(TURN_MS);
    signalAll(theirs, 'SIGSTOP');
    givenMs += clockMs() - beganMs;
    signalAll(ours, 'SIGCONT');
    await delay(TURN_MS);
  }
  return givenMs;
}

/** A program that goes flat out needs the whole machine, so each server is stopped while the other has its turn. */
export async function inTurns(
  site: Site,
  server: Server,
  planFile: string,
  clients: number,
): Promise<Round | undefined> {
  const driving = site.start(site.driveLine(clients, LONGEST_ROUND_SECONDS));
  const { child } = driving;
  let output = '';
  child.stdout?.on('data', (text: string) => (output += text));
  const readTotals = async (): Promise<{ operations: number; serverMs: number; clientMs: number }> => {
    await delay(REPORTED_MS);
    return {
      operations: site.program.countIn?.(output) ?? NaN,
      serverMs: await server.cpuMs(),
      clientMs: coarseCpuMs(child.pid ?? NaN) ?? NaN,
    };
  };
  try {
    // go-tpc's first second on a new database is a third slower than its fifth.
    await delay(WARMUP_MS);
    signalAll(server.pids, 'SIGSTOP');
    const before = await readTotals();
    let givenMs = 0;
    const changes = { clients: [clients], durationMs: WINDOW_MS.inTurns };
    const sample = await sampleOf(planFile, server, changes, async () => (givenMs = await takeTurns(server)));
    const after = await readTotals();
    const operations = after.operations - before.operations;
    const real = {
      serverCpuMs: (after.serverMs - before.serverMs) / operations,
      clientCpuMs: (after.clientMs - before.clientMs) / operations,
      perSecond: (1000 * operations) / givenMs,
    };
    return sample && roundOf(real, sample, givenMs);
  } finally {
    child.kill('SIGKILL');
    await driving.catch(() => {});
    signalAll(server.pids, 'SIGCONT');
  }
}
