import os from 'node:os';
import { clockMs } from '../../core/base/clock.ts';
import { sum } from '../../core/base/collections.ts';
import { readIfThere } from '../documents/files.ts';

const MS_PER_JIFFY = 10;

/** Something that uses CPU time, as a running total in milliseconds. */
type CpuClock = () => number;

export const ownCpuMs: CpuClock = () => {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
};

/** Time that the hypervisor gave to another guest counts as busy: it was not there for us. */
export function machineCpuClock(cores: readonly number[] | undefined): CpuClock {
  if (!cores) return () => sum(os.cpus().map(({ times }) => times.user + times.nice + times.sys + times.irq));
  return () => {
    const lines = [...(readIfThere('/proc/stat') ?? '').matchAll(/^cpu(\d+) (.+)$/gm)].filter((match) =>
      cores.includes(Number(match[1])),
    );
    const busyJiffies = (fields: number[]): number => sum(fields.slice(0, 3)) + sum(fields.slice(5, 8));
    return sum(lines.map((match) => busyJiffies(match[2]!.split(' ').map(Number)))) * MS_PER_JIFFY;
  };
}

/** The fields after its name, from its state on. */
export const processStat = (pid: number): string[] | undefined =>
  readIfThere(`/proc/${pid}/stat`)?.split(') ').at(-1)?.split(' ');

/** Of all its threads, but only to a hundredth of a second. */
export function coarseCpuMs(pid: number): number | undefined {
  const fields = processStat(pid);
  return fields && (Number(fields[11]) + Number(fields[12])) * MS_PER_JIFFY;
}

function processCpuMs(pid: number): number | undefined {
  const runNs = readIfThere(`/proc/${pid}/schedstat`)?.split(' ')[0];
  return runNs === undefined ? coarseCpuMs(pid) : Number(runNs) / 1e6;
}

/** Only Linux lets one process read another's CPU time cheaply. */
export function processesCpuClock(pids: readonly number[]): CpuClock | undefined {
  if (process.platform !== 'linux' || pids.length === 0) return undefined;
  const latestMs = pids.map(() => 0);
  return () => sum(pids.map((pid, index) => (latestMs[index] = processCpuMs(pid) ?? latestMs[index]!)));
}

/** How many cores something keeps busy from `startMs` until `endMs`, or until it is read if that comes first. */
export class CpuGauge {
  private readonly readings: { cpuMs: number; atMs: number }[] = [];
  private readonly timers: NodeJS.Timeout[];
  private readonly clock: CpuClock;

  constructor(clock: CpuClock, startMs: number, endMs: number) {
    this.clock = clock;
    this.timers = [startMs, endMs]
      .filter(Number.isFinite)
      .map((atMs) => setTimeout(() => this.take(), Math.max(0, atMs - clockMs())));
  }

  read(): number {
    this.timers.forEach(clearTimeout);
    return this.soFar();
  }

  /** Leaves it running. */
  soFar(): number {
    const now = { cpuMs: this.clock(), atMs: clockMs() };
    const [first = now, last = now] = this.readings;
    return Math.max(0, (last.cpuMs - first.cpuMs) / Math.max(1, last.atMs - first.atMs));
  }

  private take(): void {
    const beforeMs = clockMs();
    this.readings.push({ cpuMs: this.clock(), atMs: (beforeMs + clockMs()) / 2 });
  }
}
