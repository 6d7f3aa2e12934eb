import { constants, existsSync, statSync } from 'node:fs';
import { chmod, copyFile, open, rename, rm, type FileHandle } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { formatBytes } from '../../core/format.ts';
import type { Disk } from '../../core/run.ts';
import type { Endpoint } from '../../workers/messages.ts';
import { unlessAborted } from '../calls.ts';
import { diskUnder, spaceIn } from '../disk.ts';
import { takeThreads } from '../threads.ts';
import type { Checkout, Seed, Store } from './store.ts';

const SIDE_FILES = ['', '-wal', '-shm', '-journal'];
/** A copy this large may need the room that the last sample's files are still giving back. */
const LARGE_BYTES = 16 * 1024 * 1024;
const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

export interface SqliteSite {
  folder: string;
  /** The user's database, which is only ever copied. */
  source: string | undefined;
  keepFolder: string | undefined;
  signal: AbortSignal;
  report(activity: string): void;
}

/** Clients that close at the same moment can each leave the WAL to another, so it moves with its database. */
async function keep(file: string, folder: string): Promise<void> {
  for (const path of [file, `${file}-wal`].filter(existsSync)) {
    const kept = join(folder, basename(path));
    await rename(path, kept).catch(() => copyFile(path, kept));
  }
}

/** Seeds one template file, and copies it for each sample. */
export class SqliteStore implements Store {
  readonly folder: string;
  disk: Disk | undefined;
  tidied: Promise<unknown> = Promise.resolve();
  private readonly site: SqliteSite;
  private readonly templates = new Map<string, string>();
  private readonly handles = new Set<FileHandle>();
  private latestName = '';
  private static templateCount = 0;

  constructor(site: SqliteSite) {
    this.site = site;
    this.folder = site.folder;
  }

  async open(): Promise<void> {
    const { source } = this.site;
    if (source && !statSync(source, { throwIfNoEntry: false })?.isFile()) {
      throw new InputError(
        `There is no SQLite database at ${source}. Check the path, or use "sqlite" for a scratch one.`,
        'databases',
      );
    }
    // A template and one sample's copy exist at once.
    if (source) this.checkRoom(2 * sizeOf(source));
    this.disk = await diskUnder(this.folder);
  }

  async seeded(seed: Seed): Promise<Endpoint> {
    const { source, signal, report } = this.site;
    const file = this.templates.get(seed.key) ?? join(this.folder, `template-${++SqliteStore.templateCount}.db`);
    const endpoint: Endpoint = { database: 'sqlite', file, settings: seed.series.settings };
    if (!this.templates.has(seed.key)) {
      if (source)
        await unlessAborted(
          takeThreads(1)[0]!.call('copyFile', [source, file], (share) =>
            report(`Copying ${source}, ${Math.round(share * 100)} %`),
          ),
          signal,
        );
      await seed.fill(endpoint);
      // The folder may be open to passage for PostgreSQL's sake, and this may be the user's data.
      await chmod(file, 0o600);
      this.templates.set(seed.key, file);
    }
    return endpoint;
  }

  async checkOut(seed: Seed, _writes: boolean, name: string): Promise<Checkout> {
    const template = this.templates.get(seed.key)!;
    const { settings } = seed.series;
    const { keepFolder, signal } = this.site;
    const file = join(this.folder, `${name}.db`);
    // The last sample's files may still be on their way out, and must not take this one with them.
    if (sizeOf(template) > LARGE_BYTES || name === this.latestName) await this.tidied;
    this.latestName = name;
    this.checkRoom(sizeOf(template));
    // Safe with fs only because no connection has either file open.
    await unlessAborted(copyFile(template, file, constants.COPYFILE_FICLONE), signal);
    // Flushed now, or the sample's first checkpoint would pay for the copy.
    // It stays open until every connection has closed, so that freeing the file falls to us and not to a client.
    const handle = await open(file, 'r+');
    this.handles.add(handle);
    await unlessAborted(handle.sync(), signal);
    const letGo = (): Promise<void> => (this.handles.delete(handle), handle.close());
    const expectedBytes = (Number(settings.wal_autocheckpoint) || 1000) * (Number(settings.page_size) || 4096);
    return {
      endpoint: { database: 'sqlite', file, settings },
      wal: () => (settings.journal_mode === 'WAL' ? { bytes: sizeOf(`${file}-wal`), expectedBytes } : undefined),
      // SQLite skips its closing checkpoint for a file that is gone. Windows cannot remove an open one.
      beforeClose: async () => (keepFolder || process.platform === 'win32' ? undefined : rm(file, { force: true })),
      afterClose: async (isThrownAway) => {
        const closing = letGo();
        if (keepFolder && !isThrownAway) await closing.then(() => keep(file, keepFolder));
        // Freeing a large file takes a tenth of a second, so it goes on while the next sample connects.
        const removals = SIDE_FILES.map((suffix) => rm(file + suffix, { force: true, maxRetries: 5 }));
        this.tidied = Promise.allSettled([this.tidied, closing, ...removals]).then(() => {});
      },
    };
  }

  pids(): Promise<number[]> {
    return Promise.resolve([]);
  }

  /** The files go with the scratch folder. */
  async close(): Promise<void> {
    await Promise.allSettled([this.tidied, ...[...this.handles].map((handle) => handle.close())]);
  }

  private checkRoom(bytes: number): void {
    const { freeBytes, reserveBytes } = spaceIn(this.folder);
    if (bytes <= freeBytes - reserveBytes) return;
    throw new InputError(
      `Copying the database needs ${formatBytes(bytes)} of disk, and ${formatBytes(Math.max(0, freeBytes - reserveBytes))} would fit. Free some space, or choose another folder.`,
      'dir',
    );
  }
}
