import { againstQuota } from '../os/machine.ts';
import { CpuGauge, machineCpuClock, ownCpuMs, processesCpuClock } from './cpu.ts';
import type { Probe } from './probe.ts';

export const cpuProbe: Probe = ({ series, startMs, endMs, cores, databasePids }) => {
  const clocks = [ownCpuMs, againstQuota(machineCpuClock(cores), series.cores), processesCpuClock(databasePids)];
  const [clients, machine, database] = clocks.map((clock) => clock && new CpuGauge(clock, startMs, endMs));
  return () => ({ clientCores: clients!.read(), machineCores: machine!.read(), databaseCores: database?.read() });
};
