import { constants, existsSync, statSync } from 'node:fs';
import { chmod, copyFile, open, rename, rm, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../core/base/errors.ts';
import { formatBytes } from '../../core/base/format.ts';
import type { Disk } from '../../core/run/run.ts';
import { targetKind } from '../../core/databases/target.ts';
import type { Endpoint } from '../../workers/messages.ts';
import { unlessAborted } from '../os/waiting.ts';
import { diskUnder, spaceIn } from '../os/disk.ts';
import { userPath } from '../paths.ts';
import { takeThreads } from '../sampling/threads.ts';
import type { Checkout, Seed, StoreContext, Store } from './store.ts';

const SIDE_FILES = ['', '-wal', '-shm', '-journal'];
/** A copy this large may need the room that the last sample's files are still giving back. */
const LARGE_BYTES = 16 * 1024 * 1024;
const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

/** Clients that close at the same moment can each leave the WAL to another, so it moves with its database. */
async function keep(file: string, keptAs: string): Promise<void> {
  for (const suffix of ['', '-wal'].filter((each) => existsSync(file + each)))
    await rename(file + suffix, keptAs + suffix).catch(() => copyFile(file + suffix, keptAs + suffix));
}

/** Seeds one template file, and copies it for each sample. */
export class SqliteStore implements Store {
  readonly folder: string;
  disk: Disk | undefined;
  tidied: Promise<unknown> = Promise.resolve();
  private readonly context: StoreContext;
  /** The user's database, which is only ever copied. */
  private readonly source: string | undefined;
  private readonly templates = new Map<string, string>();
  private readonly handles = new Set<FileHandle>();
  private static fileCount = 0;

  constructor(context: StoreContext, target: string) {
    this.context = context;
    this.source = targetKind(target) === 'file' ? userPath(target) : undefined;
    this.folder = context.scratchUnder(context.scratchRoot).path;
  }

  async open(): Promise<void> {
    const { source } = this;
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
    const { source } = this;
    const { signal, report } = this.context;
    const file = this.templates.get(seed.key) ?? this.newFile('template');
    const endpoint = { address: file, settings: seed.series.settings };
    if (!this.templates.has(seed.key)) {
      if (seed.from) {
        const template = (await this.seeded(seed.from.seed)).address as string;
        this.checkRoom(2 * sizeOf(template));
        await unlessAborted(copyFile(template, file, constants.COPYFILE_FICLONE), signal);
      } else if (source) {
        const [thread] = takeThreads(1);
        thread!.onProgress = (share) => report(`Copying ${source}, ${Math.round(share * 100)} %`);
        await unlessAborted(thread!.call('copyFile', source, file), signal);
      }
      await (seed.from ?? seed).fill(endpoint);
      // The folder may be open to passage for PostgreSQL's sake, and this may be the user's data.
      await chmod(file, 0o600);
      this.templates.set(seed.key, file);
    }
    return endpoint;
  }

  async checkOut(seed: Seed, _writes: boolean, name: string): Promise<Checkout> {
    const template = this.templates.get(seed.key)!;
    const { settings } = seed.series;
    const { plan, signal } = this.context;
    const keptAs = plan.keep && join(userPath(plan.keep), `${name}.db`);
    const file = this.newFile('sample');
    if (sizeOf(template) > LARGE_BYTES) await this.tidied;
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
      endpoint: { address: file, settings },
      wal: () => (settings.journal_mode === 'WAL' ? { bytes: sizeOf(`${file}-wal`), expectedBytes } : undefined),
      // SQLite skips its closing checkpoint for a file that is gone. Windows cannot remove an open one.
      beforeClose: async () => (keptAs || process.platform === 'win32' ? undefined : rm(file, { force: true })),
      afterClose: async (isThrownAway) => {
        const closing = letGo();
        if (keptAs && !isThrownAway) await closing.then(() => keep(file, keptAs));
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

  /** No name is used twice: stores share the folder, and the last sample's files may still be on their way out. */
  private newFile(kind: string): string {
    return join(this.folder, `${kind}-${++SqliteStore.fileCount}.db`);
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
