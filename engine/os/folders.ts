import { chownSync, cpSync, readdirSync, statSync } from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { sum } from '../../core/base/collections.ts';
import { codeOf } from '../../core/base/errors.ts';

const pathsIn = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));

/** The file itself, or those in the folder. */
function filesAt(path: string): { file: string; bytes: number }[] {
  return (statSync(path).isDirectory() ? pathsIn(path) : [path]).flatMap((file) => {
    const stats = statSync(file);
    return stats.isFile() ? { file, bytes: stats.size } : [];
  });
}

export const bytesIn = (path: string): number => sum(filesAt(path).map(({ bytes }) => bytes));

export async function flush(path: string): Promise<void> {
  for (const { file } of filesAt(path)) {
    const handle = await open(file, 'r+');
    await handle.sync().finally(() => handle.close());
  }
}

export function giveFolder(folder: string, { uid, gid }: { uid?: number; gid?: number }): void {
  if (uid === undefined || gid === undefined || statSync(folder).uid === uid) return;
  for (const path of [folder, ...pathsIn(folder)]) chownSync(path, uid, gid);
}

/** Between two disks it is copied, and the original stays. Returns whether it was moved. */
export async function moveOrCopy(from: string, to: string): Promise<boolean> {
  try {
    await rename(from, to);
    return true;
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    cpSync(from, to, { recursive: true, preserveTimestamps: true });
    return false;
  }
}
