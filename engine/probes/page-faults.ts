import { sum } from '../../core/base/collections.ts';
import { CpuGauge, processStat } from './cpu.ts';
import type { Probe } from './probe.ts';

/** Reading a thousand processes would be felt in the window, so a few stand for all. */
const MOST_READ = 32;
const MINOR_FAULTS_FIELD = 7;

/** How often the server's processes touch memory for the first time. Only Linux tells. */
export const pageFaultProbe: Probe = ({ startMs, endMs, databasePids }) => {
  if (process.platform !== 'linux' || databasePids.length === 0) return () => ({});
  const stride = Math.ceil(databasePids.length / MOST_READ);
  const pids = databasePids.filter((_, at) => at % stride === 0);
  const faults = (): number => stride * sum(pids.map((pid) => Number(processStat(pid)?.[MINOR_FAULTS_FIELD] ?? 0)));
  const gauge = new CpuGauge(faults, startMs, endMs);
  return () => ({ serverFaultsPerMs: Number(gauge.read().toPrecision(3)) });
};
