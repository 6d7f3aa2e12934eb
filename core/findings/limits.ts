import { maxBy, mean } from '../base/collections.ts';
import { databaseOf } from '../databases/index.ts';
import { formatShare, formatShort, plural } from '../base/format.ts';
import type { Point } from '../run/points.ts';
import { partsByAgent } from '../run/agents.ts';
import { perPoint, type Rule } from './rule.ts';
import { remoteUrlOf } from '../databases/target.ts';
import { tunedDriver } from './offers.ts';

const FULL_MACHINE = 0.92;
const FULL_THREAD = 0.9;
const OTHER_PROGRAMS_SHARE = 0.3;

/** The cores that other programs kept busy, or 0 when that was too little to matter. */
export function coresTakenByOthers({ cpu, series }: Point): number {
  // Where the server's own CPU cannot be seen, it would pass for another program.
  const serverIsSeen = !remoteUrlOf(series) && (databaseOf(series).isEmbedded || cpu.database !== null);
  const others = cpu.machine - cpu.clients - (cpu.http ?? 0) - (cpu.database ?? 0);
  return serverIsSeen && others >= 0.4 && others / cpu.available >= OTHER_PROGRAMS_SHARE ? others : 0;
}

export const cpuBound = perPoint(
  'cpu-bound',
  'More parallelism cannot help here. Use more cores, or do less work per operation.',
  (point) => {
    const { cpu, samples, series } = point;
    // This machine then has neither the clients nor the server.
    if (samples[0]!.agents && series.http !== true) return false;
    const share = Math.min(1, cpu.machine / cpu.available);
    // More clients would win CPU from other programs, so a machine that they fill is only noisy.
    return (
      share >= FULL_MACHINE &&
      coresTakenByOthers(point) === 0 && {
        severity: share,
        evidence: `The CPU was ${formatShare(share)} busy across ${plural(cpu.available, 'core')}`,
      }
    );
  },
);

/** An agent is at its limit when its threads are, or its machine is. */
const agentBound = perPoint(
  'client-bound',
  'Read this as a floor for the server. Add agents, or give them more cores.',
  ({ samples }) => {
    const agents = partsByAgent(samples).map((parts) => {
      const threadShare = mean(parts.map(({ cpu, threads }) => Math.min(1, cpu.clients / threads)));
      const machineShare = mean(parts.map(({ cpu }) => cpu.machine / cpu.available));
      const [{ name, threads, cpu }] = parts;
      const evidence =
        threadShare >= FULL_THREAD
          ? `On ${name}, Kilohertz's ${plural(threads, 'thread')} ran at ${formatShare(threadShare)} of a core each`
          : `On ${name}, the CPU was ${formatShare(machineShare)} busy across ${plural(cpu.available, 'core')}`;
      const isBound = threadShare >= FULL_THREAD || machineShare >= FULL_MACHINE;
      return isBound ? { severity: threadShare + machineShare, evidence } : [];
    });
    return maxBy(agents.flat(), ({ severity }) => severity) ?? false;
  },
);

const boundHere = perPoint(
  'client-bound',
  {
    nextStep:
      'Read this as a floor for the server. Use the tuned driver, more threads, or another machine for the clients.',
    offer: tunedDriver,
  },
  (point) => {
    const { cpu, series, threads, samples } = point;
    if (samples[0]!.agents || (databaseOf(series).isEmbedded && !series.http)) return false;
    const server = (cpu.http ?? 0) + (cpu.database ?? 0);
    const threadShare = Math.min(1, cpu.clients / threads);
    if (threadShare >= FULL_THREAD) {
      return {
        severity: 1 + threadShare,
        evidence: `Kilohertz's ${plural(threads, 'thread')} ran at ${formatShare(threadShare)} of a core each`,
      };
    }
    const isFull = cpu.machine / cpu.available >= FULL_MACHINE && coresTakenByOthers(point) === 0;
    const crowdsOutServer = isFull && server > 0 && cpu.clients > server * 1.25;
    const evidence = `On a full machine, Kilohertz used ${formatShort(cpu.clients)} cores and the server ${formatShort(server)}`;
    return crowdsOutServer && { severity: cpu.clients / cpu.available, evidence };
  },
);

export const clientBound: Rule = (points, run) => [...boundHere(points, run), ...agentBound(points, run)];
