import { closeSync, fdatasyncSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { clockMs } from '../../core/base/clock.ts';
import { messageOf } from '../../core/base/errors.ts';
import { formatBytes, formatCount, formatMs, plural } from '../../core/base/format.ts';
import type { Diagnosis, EngineRequest } from '../../core/contracts/engine.ts';
import { median } from '../../core/base/statistics.ts';
import { spaceIn } from '../os/disk.ts';
import { descriptorLimit, probeMachine, QUOTA_CORES, softwareVersions, usableMemoryBytes } from '../os/machine.ts';
import { userPath } from '../paths.ts';
import { findPrograms, installAdvice, installedVersions } from '../postgres/programs.ts';
import { defaultScratchRoot, removeLeftovers, Scratch } from '../os/scratch.ts';

const FLUSHES = 40;
const FLUSH_BUDGET_MS = 1000;
/** Few drives really flush this fast. */
const SUSPECT_FLUSH_MS = 0.1;
const DESCRIPTORS_FOR_PRESETS = 8192;

async function measureFlushMs(root: string): Promise<number> {
  const scratch = new Scratch(root);
  const descriptor = openSync(join(scratch.path, 'flush'), 'w');
  try {
    const times: number[] = [];
    for (const untilMs = clockMs() + FLUSH_BUDGET_MS; times.length < FLUSHES && clockMs() < untilMs;) {
      const startMs = clockMs();
      writeSync(descriptor, Buffer.alloc(8192, times.length), 0, 8192, 0);
      fdatasyncSync(descriptor);
      times.push(clockMs() - startMs);
    }
    return median(times);
  } finally {
    closeSync(descriptor);
    await scratch.remove();
  }
}

function postgresDiagnosis(postgresBin: string | undefined): Diagnosis {
  try {
    const programs = findPrograms(postgresBin);
    if (programs)
      return {
        name: 'PostgreSQL',
        value: installedVersions(postgresBin)
          .map(({ version, folder }) => `${version} in ${folder}`)
          .join('; '),
        meaning: `The local server is ${programs.version}, unless another is named as in postgres@17. It shares these cores with the clients, and has no network in between.`,
        ok: true,
      };
    return {
      name: 'PostgreSQL',
      value: 'not installed',
      meaning: `Local PostgreSQL series are left out. ${installAdvice()}`,
      ok: false,
    };
  } catch (error) {
    return { name: 'PostgreSQL', value: 'not found', meaning: messageOf(error), ok: false };
  }
}

/** What this machine means for results. */
export async function doctor({ dir, postgresBin }: EngineRequest<'doctor'>): Promise<Diagnosis[]> {
  await removeLeftovers();
  const root = dir ? userPath(dir) : defaultScratchRoot();
  const flushMs = await measureFlushMs(root);
  const { cpu, cores, memoryBytes, os, disk } = await probeMachine(root);
  const { freeBytes, reserveBytes } = spaceIn(root);
  const descriptors = descriptorLimit();
  const flushMeaning = `One client that flushes each commit can make about ${formatCount(1000 / flushMs)} a second at most.`;
  return [
    {
      name: 'CPU',
      value: `${cpu}, ${QUOTA_CORES ? `a quota of ${plural(QUOTA_CORES, 'core')}` : plural(cores, 'core')}`,
      meaning: `Work that only needs CPU stops gaining at about ${plural(Math.ceil(QUOTA_CORES ?? cores), 'client')}.${QUOTA_CORES ? ' Past the quota, every client is paused, which shows in p99.' : ''}`,
      ok: true,
    },
    {
      name: 'Memory',
      value: `${formatBytes(usableMemoryBytes())} free of ${formatBytes(memoryBytes)}`,
      meaning: 'Data smaller than this is read from the cache, not the disk.',
      ok: true,
    },
    {
      name: 'Disk',
      value: `${root} on ${disk.device}, ${disk.fileSystem}`,
      meaning: disk.inMemory
        ? 'This is memory, so writes look far faster than on a disk. Choose another folder.'
        : 'Scratch databases go here. Use the disk that your service will use.',
      ok: !disk.inMemory,
    },
    {
      name: 'Free space',
      value: formatBytes(freeBytes),
      meaning: `A run stops when ${formatBytes(reserveBytes)} is left. A fast write sample can take gigabytes.`,
      ok: freeBytes > 2 * reserveBytes,
    },
    {
      name: 'Flush latency',
      value: `${formatMs(flushMs)} (median 8 KiB write and flush)`,
      meaning:
        flushMs < SUSPECT_FLUSH_MS
          ? `${flushMeaning} That is fast enough to suggest a cache, which may not survive a power cut.`
          : flushMeaning,
      ok: flushMs >= SUSPECT_FLUSH_MS,
    },
    {
      name: 'File descriptors',
      value: descriptors === Infinity ? 'no limit' : formatCount(descriptors),
      meaning: 'A SQLite client takes two, a PostgreSQL or HTTP client one. Raise it with ulimit -n.',
      ok: descriptors >= DESCRIPTORS_FOR_PRESETS,
    },
    postgresDiagnosis(postgresBin),
    {
      name: 'Software',
      value: [os, ...Object.entries(softwareVersions()).map((entry) => entry.join(' '))].join(', '),
      meaning: 'Every run records these.',
      ok: true,
    },
  ];
}
