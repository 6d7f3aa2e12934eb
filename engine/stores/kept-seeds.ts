// Seeded databases that took long to make, kept between runs under a hash of what made them. They may hold the user's
// rows, so only the user can read them, and they go when the files that they were made from do.
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { KeptSeed } from '../../core/contracts/engine.ts';
import type { Settings } from '../../core/databases/database.ts';
import { buildStamp } from '../agents/copy.ts';
import { readIfThere } from '../documents/files.ts';
import { spaceIn } from '../os/disk.ts';
import { bytesIn, flush, moveOrCopy } from '../os/folders.ts';
import { homePath } from '../paths.ts';

/** Anything smaller is made again in about the time that it takes to fetch. */
export const FEWEST_KEPT_BYTES = 32 * 2 ** 20;
const DEFAULT_LIMIT_GB = 25;
const LONGEST_UNUSED_MS = 30 * 86_400_000;
const NOTES_FILE = 'notes.json';

/** What a seeding left outside its database, and how long that database may stand for another seeding. */
export interface SeedNotes {
  name: string;
  sequenceEnd: number;
  settings: Settings;
  variables: string[];
  /** Absent if it drew no random number. */
  randomSeed?: number;
  /** Present if it read the clock. */
  expiresAtMs?: number;
  files: { file: string; stamp: string; sha256: string }[];
}

export interface Notes {
  database: string;
  /** By the hash of each seed's key. */
  seeds: Record<string, SeedNotes>;
  /** The store's own. */
  more?: unknown;
}

export const hashOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);

export function keptLimitBytes(): number {
  const given = parseFloat(process.env.KILOHERTZ_KEEP_GB ?? '');
  return (given >= 0 ? given : DEFAULT_LIMIT_GB) * 2 ** 30;
}

/** Whatever is kept must leave room for a run on a copy of it. */
export function mayBeKept(bytes: number, folder: string): boolean {
  const { freeBytes, reserveBytes } = spaceIn(folder);
  return bytes >= FEWEST_KEPT_BYTES && bytes <= keptLimitBytes() && freeBytes - reserveBytes >= 2 * bytes;
}

function notesIn(folder: string): (Notes & { bytes: number }) | undefined {
  try {
    const notes = JSON.parse(readIfThere(join(folder, NOTES_FILE)) ?? '') as Notes & { bytes: number };
    const isCurrent = ({ expiresAtMs = Infinity, files }: SeedNotes): boolean =>
      Date.now() < expiresAtMs && files.every(({ file }) => existsSync(file));
    return existsSync(join(folder, 'data')) && Object.values(notes.seeds).every(isCurrent) ? notes : undefined;
  } catch {
    // It is lent out, or was cut off as it was written.
    return undefined;
  }
}

const folders = (): string[] =>
  existsSync(homePath('seeds')) ? readdirSync(homePath('seeds')).map((name) => homePath('seeds', name)) : [];
const remove = (folder: string): void => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
const usedMsOf = (folder: string): number => lstatSync(folder).mtimeMs;
const latestFirst = (): string[] => folders().sort((a, b) => usedMsOf(b) - usedMsOf(a));

export const listKeptSeeds = (): KeptSeed[] =>
  latestFirst().flatMap((folder) => {
    const notes = notesIn(folder);
    if (!notes) return [];
    const workloads = Object.values(notes.seeds).map(({ name }) => name);
    const usedAt = new Date(usedMsOf(folder)).toISOString();
    return { workloads, database: notes.database, bytes: notes.bytes, usedAt };
  });

/** Like all that removes any, only under the run lock. */
export const clearKeptSeeds = (): void => folders().forEach(remove);

/** Removes what is stale, and then the least recently used of what is over the limit. */
export function pruneKeptSeeds(): void {
  let bytes = 0;
  for (const folder of latestFirst()) {
    const notes = notesIn(folder);
    const isStale = !notes || Date.now() - usedMsOf(folder) > LONGEST_UNUSED_MS;
    if (isStale || (bytes += notes.bytes) > keptLimitBytes()) remove(folder);
  }
}

/** A file's hash from when it was last loaded, if nothing has touched it since. */
export const keptHashOf = (stamp: string): string | undefined =>
  folders()
    .flatMap((folder) => Object.values(notesIn(folder)?.seeds ?? {}))
    .flatMap(({ files }) => files)
    .find((each) => each.stamp === stamp)?.sha256;

/** The place for one database, which may or may not be there. */
export class KeptPlace {
  /** A file, or a folder. */
  readonly data: string;
  private readonly folder: string;

  constructor(identity: unknown) {
    this.folder = homePath('seeds', hashOf([buildStamp(), identity]));
    this.data = join(this.folder, 'data');
  }

  read(): Notes | undefined {
    const notes = keptLimitBytes() > 0 ? notesIn(this.folder) : undefined;
    if (!notes || bytesIn(this.data) !== notes.bytes) return undefined;
    utimesSync(this.folder, new Date(), new Date());
    return notes;
  }

  /** Returns whether it was kept. A run loses nothing if not. */
  async keep(path: string, bytes: number, notes: Notes): Promise<boolean> {
    try {
      if (!mayBeKept(bytes, homePath())) return false;
      remove(this.folder);
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      // A set-up does not flush, and after a power cut the notes must not vouch for rows that were lost.
      await flush(path);
      if (!(await moveOrCopy(path, this.data))) await flush(this.data);
      writeFileSync(join(this.folder, NOTES_FILE), JSON.stringify({ ...notes, bytes }), { mode: 0o600 });
      return true;
    } catch {
      return false;
    }
  }
}
