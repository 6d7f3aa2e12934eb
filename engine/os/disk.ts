import { existsSync, realpathSync, statfsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { maxBy } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import { formatBytes } from '../../core/base/format.ts';
import type { Disk } from '../../core/run/run.ts';
import { readIfThere } from '../documents/files.ts';

const TMPFS = 0x01021994;
const RAMFS = 0x858458f6;
const MOST_RESERVE_BYTES = 2 * 1024 ** 3;

export const isInMemory = (folder: string): boolean =>
  process.platform === 'linux' && [TMPFS, RAMFS].includes(statfsSync(folder).type);

interface Mount {
  point: string;
  fileSystem: string;
  device: string;
}

function linuxMounts(): Mount[] {
  return (readIfThere('/proc/self/mounts') ?? '').split('\n').map((line) => {
    const [device = '', point = '', fileSystem = ''] = line
      .split(' ')
      .map((field) => field.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))));
    return { point, fileSystem, device };
  });
}

function linuxModelOf(device: string): string | undefined {
  const block = `/sys/class/block/${basename(device)}`;
  if (!existsSync(block)) return undefined;
  return readIfThere(`${block}/device/model`) ?? readIfThere(`${dirname(realpathSync(block))}/device/model`);
}

async function otherMounts(): Promise<Mount[]> {
  const { fsSize } = await import('systeminformation');
  return (await fsSize()).map(({ mount, type, fs }) => ({ point: mount, fileSystem: type, device: fs }));
}

export async function diskUnder(folder: string): Promise<Disk> {
  const path = realpathSync(folder);
  const mounts = process.platform === 'linux' ? linuxMounts() : await otherMounts();
  const holds = ({ point }: Mount): boolean =>
    point === '/' || path === point || /^[/\\]/.test(path.startsWith(point) ? path.slice(point.length) : '');
  // Reversed, because of two mounts on one point the later is the one in view.
  const { fileSystem = 'unknown', device = 'unknown' } =
    maxBy(mounts.filter(holds).reverse(), ({ point }) => point.length) ?? {};
  const model = process.platform === 'linux' ? linuxModelOf(device) : undefined;
  return {
    fileSystem,
    device: model ? `${device} (${model})` : device,
    inMemory: isInMemory(path) || /^\/dev\/z?ram/.test(device),
  };
}

/** `reserveBytes` is what Kilohertz leaves free for everything else. */
export function spaceIn(folder: string): { freeBytes: number; reserveBytes: number } {
  const { bavail, blocks, bsize } = statfsSync(folder);
  return { freeBytes: bavail * bsize, reserveBytes: Math.min(MOST_RESERVE_BYTES, blocks * bsize * 0.1) };
}

export function checkRoom(folder: string, bytes: number, doing = 'Copying the database'): void {
  const { freeBytes, reserveBytes } = spaceIn(folder);
  if (bytes <= freeBytes - reserveBytes) return;
  throw new InputError(
    `${doing} needs ${formatBytes(bytes)} of disk, and ${formatBytes(Math.max(0, freeBytes - reserveBytes))} would fit. Free some space, or choose another folder.`,
    'dir',
  );
}
