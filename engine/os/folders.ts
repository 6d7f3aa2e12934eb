import { chownSync, cpSync, readdirSync, statSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { sum } from '../../core/base/collections.ts';
import { codeOf } from '../../core/base/errors.ts';

const pathsIn = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));

/** Of a file, or of the files in a folder. */
export function bytesIn(path: string): number {
  const all = (statSync(path).isDirectory() ? pathsIn(path) : [path]).map((each) => statSync(each));
  return sum(all.map((stats) => (stats.isFile() ? stats.size : 0)));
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
