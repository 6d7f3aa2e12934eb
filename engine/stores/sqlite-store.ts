import { constants, existsSync, statSync } from 'node:fs';
import { chmod, copyFile, open, rename, rm, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../core/base/errors.ts';
import type { Settings } from '../../core/databases/database.ts';
import type { Disk } from '../../core/run/run.ts';
import { targetKind } from '../../core/databases/target.ts';
import type { Endpoint } from '../../workers/messages.ts';
import { unlessAborted } from '../os/waiting.ts';
import { checkRoom, diskUnder } from '../os/disk.ts';
import { userPath } from '../paths.ts';
import { takeThreads } from '../sampling/threads.ts';
import { hashOf, KeptPlace } from './kept-seeds.ts';
import { restoreFiles } from './restore.ts';
import { FEWEST_REUSED_BYTES, type Checkout, type Seed, type Store, type StoreContext } from './store.ts';

const SIDE_FILES = ['', '-wal', '-shm', '-journal'];
/** A copy this large may need the room that the last sample's files are still giving back. */
const LARGE_BYTES = 16 * 1024 * 1024;
/** Of disk and of cache, what the last sample's files may hold on to through the next. */
const MOST_LINGERING_BYTES = 512 * 1024 * 1024;
const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

const checkpointBytesOf = (settings: Settings): number =>
  (Number(settings.wal_autocheckpoint) || 1000) * (Number(settings.page_size) || 4096);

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
  /** A large copy that a sample has finished with, from which the next is made. */
  private spent: string | undefined;
  /** Frees the last sample's files. That takes a tenth of a second, for which there is most room just after a window. */
  private lingering: (() => Promise<void>[]) | undefined;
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
    if (source) checkRoom(this.folder, 2 * sizeOf(source));
    this.disk = await diskUnder(this.folder);
  }

  async seeded(seed: Seed): Promise<Endpoint> {
    if (!this.templates.has(seed.key)) this.templates.set(seed.key, await this.templateFor(seed));
    return { address: this.templates.get(seed.key)!, settings: seed.series.settings };
  }

  async adopt(seed: Seed, file: string): Promise<void> {
    await this.keepIn(new KeptPlace(seed.identity), seed, await this.fill(seed, file));
  }

  async checkOut(seed: Seed, _writes: boolean, name: string): Promise<Checkout> {
    const template = this.templates.get(seed.key)!;
    const { plan, signal } = this.context;
    const keptAs = plan.keep && join(userPath(plan.keep), `${name}.db`);
    const file = this.newFile('sample');
    if (sizeOf(template) > LARGE_BYTES) await this.freeLingering();
    const isReused = !keptAs && sizeOf(template) >= FEWEST_REUSED_BYTES;
    const made = await this.copy(template, file, isReused ? this.spent : undefined);
    const isKeptWhenSpent = isReused && made !== 'cloned';
    // Flushed now, or the sample's first checkpoint would pay for the copy.
    // It stays open until every connection has closed, so that freeing the file falls to us and not to a client.
    const handle = await open(file, 'r+');
    this.handles.add(handle);
    await unlessAborted(handle.sync(), signal);
    const letGo = (): Promise<void> => (this.handles.delete(handle), handle.close());
    const checkoutFor = ({ series: { settings } }: Seed): Checkout => ({
      endpoint: { address: file, settings },
      wal: () =>
        settings.journal_mode === 'WAL'
          ? { bytes: sizeOf(`${file}-wal`), expectedBytes: checkpointBytesOf(settings) }
          : undefined,
      reuse: isReused ? reuse : undefined,
      afterWindow: () => void this.freeLingering(),
      // SQLite skips its closing checkpoint for a file that is gone. Windows cannot remove an open one.
      beforeClose: async () =>
        keptAs || isKeptWhenSpent || process.platform === 'win32' ? undefined : rm(file, { force: true }),
      afterClose: async (isThrownAway) => {
        const { nlink, size } = await handle.stat();
        if (keptAs && !isThrownAway) await letGo().then(() => keep(file, keptAs));
        if (isKeptWhenSpent) this.spent ??= file;
        const files = SIDE_FILES.map((suffix) => file + suffix).filter((each) => each !== this.spent);
        void this.freeLingering();
        this.lingering = () => [letGo(), ...files.map((each) => rm(each, { force: true, maxRetries: 5 }))];
        // Pages that were never flushed might be written during the next window.
        const isSettled = nlink === 0 && settings.synchronous !== 'OFF';
        if (!isSettled || size + sizeOf(`${file}-wal`) > MOST_LINGERING_BYTES) void this.freeLingering();
      },
    });
    const reuse: Checkout['reuse'] = {
      seededBytes: sizeOf(template),
      setAside: () => handle.sync().then(() => sizeOf(file) + sizeOf(`${file}-wal`)),
      takeUp: (next) => Promise.resolve(checkoutFor(next)),
    };
    return checkoutFor(seed);
  }

  pids(): Promise<number[]> {
    return Promise.resolve([]);
  }

  /** The files go with the scratch folder. */
  async close(): Promise<void> {
    await Promise.allSettled([this.tidied, ...[...this.handles].map((handle) => handle.close())]);
  }

  private freeLingering(): Promise<unknown> {
    const removals = this.lingering?.() ?? [];
    this.lingering = undefined;
    return (this.tidied = Promise.allSettled([this.tidied, ...removals]).then(() => {}));
  }

  /** Safe with fs only because no connection has any of the files open. */
  private async copy(template: string, file: string, spent?: string): Promise<'restored' | 'cloned' | 'copied'> {
    const { signal } = this.context;
    checkRoom(this.folder, sizeOf(template) - (spent ? sizeOf(spent) : 0));
    if (spent) {
      this.spent = undefined;
      await restoreFiles([{ original: template, copy: spent }], signal);
      await rename(spent, file);
      return 'restored';
    }
    const isCloned = await copyFile(template, file, constants.COPYFILE_FICLONE_FORCE).then(
      () => true,
      () => false,
    );
    if (!isCloned) await unlessAborted(copyFile(template, file), signal);
    return isCloned ? 'cloned' : 'copied';
  }

  /** One that is kept is used where it lies, since a template is only ever looked at and copied. */
  private async templateFor(seed: Seed): Promise<string> {
    const place = this.source || seed.from ? undefined : new KeptPlace(seed.identity);
    const earlier = place?.read()?.seeds[hashOf(seed.key)];
    if (place && earlier && seed.takeUp(earlier)) return place.data;
    return this.keepIn(place, seed, await this.seed(seed));
  }

  /** Returns where the file is then. */
  private async keepIn(place: KeptPlace | undefined, seed: Seed, file: string): Promise<string> {
    const notes = seed.notes();
    const isWhole = sizeOf(`${file}-wal`) === 0;
    const kept = notes && isWhole && { database: 'SQLite', seeds: { [hashOf(seed.key)]: notes } };
    return place && kept && (await place.keep(file, sizeOf(file), kept)) ? place.data : file;
  }

  private async seed(seed: Seed): Promise<string> {
    const { source } = this;
    const { signal, report } = this.context;
    const file = this.newFile('template');
    if (seed.from) {
      const template = (await this.seeded(seed.from.seed)).address as string;
      checkRoom(this.folder, 2 * sizeOf(template));
      await unlessAborted(copyFile(template, file, constants.COPYFILE_FICLONE), signal);
    } else if (source) {
      const [thread] = takeThreads(1);
      thread!.onProgress = (share) => report(`Copying ${source}, ${Math.round(share * 100)} %`);
      await unlessAborted(thread!.call('copyFile', source, file), signal);
    }
    return this.fill(seed, file);
  }

  private async fill(seed: Seed, file: string): Promise<string> {
    await (seed.from ?? seed).fill({ address: file, settings: seed.series.settings });
    // The folder may be open to passage for PostgreSQL's sake, and this may be the user's data.
    await chmod(file, 0o600);
    return file;
  }

  /** No name is used twice: stores share the folder, and the last sample's files may still be on their way out. */
  private newFile(kind: string): string {
    return join(this.folder, `${kind}-${++SqliteStore.fileCount}.db`);
  }
}
