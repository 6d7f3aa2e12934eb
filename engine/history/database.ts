import {
  accessSync,
  constants,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import writeFileAtomic from 'write-file-atomic';
import { codeOf } from '../../core/base/errors.ts';
import { plural } from '../../core/base/format.ts';
import { makeWritableFolder, reasonOf } from '../documents/files.ts';
import { tryLock } from '../os/file-lock.ts';
import { homePath, PACKAGE_ROOT } from '../paths.ts';
import { isDamage, openBytes, salvage } from './salvage.ts';

const MIGRATIONS = join(PACKAGE_ROOT, 'sql', 'history');
const BUSY_TIMEOUT_MS = 15_000;

/** The history can be read, and not changed. */
export class UnwritableError extends Error {}

const lacksSpace = (error: unknown): boolean => /^(SQLITE_(FULL|IOERR)|ENOSPC|EDQUOT)/.test(codeOf(error) ?? '');
const lacksPermission = (error: unknown): boolean =>
  /^(SQLITE_(READONLY|CANTOPEN)|EACCES|EPERM|EROFS)/.test(codeOf(error) ?? '');
const inodeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;

function migrate(database: Database.Database, path: string): void {
  const migrations = readdirSync(MIGRATIONS).sort();
  const version = (): number => database.pragma('user_version', { simple: true }) as number;
  if (version() > migrations.length)
    throw new Error(
      `The history at ${path} was written by a newer Kilohertz. Upgrade, or set KILOHERTZ_HOME to another folder.`,
    );
  if (version() === migrations.length) return;
  // The version is read again inside the transaction, since another process may have got there first.
  const upgrade = (): void => {
    for (const file of migrations.slice(version())) database.exec(readFileSync(join(MIGRATIONS, file), 'utf8'));
    database.pragma(`user_version = ${migrations.length}`);
  };
  database.transaction(upgrade).immediate();
}

/** Switching to WAL does not wait for other connections, so two first starts at once must take turns. */
function useWal(database: Database.Database): void {
  for (let tries = 1; ; tries++) {
    try {
      return void database.pragma('journal_mode = WAL');
    } catch (error) {
      if (codeOf(error) !== 'SQLITE_BUSY' || tries === 100) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    }
  }
}

/** The file's bytes, with what its WAL holds. SQLite applies a WAL only where it can write. */
function contentsOf(path: string): Buffer {
  if (!statSync(`${path}-wal`, { throwIfNoEntry: false })?.size) return readFileSync(path);
  const folder = mkdtempSync(join(tmpdir(), 'history-'));
  const copy = join(folder, 'copy');
  try {
    for (const suffix of ['', '-wal']) writeFileSync(copy + suffix, readFileSync(path + suffix));
    const database = new Database(copy);
    try {
      database.pragma('wal_checkpoint');
    } catch (error) {
      if (!isDamage(error)) throw error;
    } finally {
      database.close();
    }
    return readFileSync(copy);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/**
 * The history's SQLite file: opened on first use, migrated, and rebuilt if it turns out to be damaged. Even reading it
 * makes files beside it, so where nothing can be written, a copy in memory is read.
 */
export class HistoryDatabase {
  readonly notify: (notice: string) => void;
  private database: Database.Database | undefined;
  private inode: number | undefined;
  /** Why `database` is only a copy. */
  private obstacle: unknown;

  constructor(notify: (notice: string) => void) {
    this.notify = notify;
  }

  private get path(): string {
    return homePath('history.db');
  }

  /** To ask before reading, where a history must not be created just to find it empty. */
  get exists(): boolean {
    return existsSync(this.path);
  }

  /** `action` may be run again, so one that writes twice must be a transaction. */
  use<T>(action: (database: Database.Database) => T): T {
    if (this.database?.inTransaction) return action(this.database);
    try {
      try {
        return action(this.open());
      } catch (error) {
        if (isDamage(error)) this.rebuild();
        // What stood in the way of writing may have gone.
        else if (this.obstacle && lacksPermission(error)) this.close();
        else throw error;
        return action(this.open());
      }
    } catch (error) {
      if (!lacksSpace(error) && !lacksPermission(error)) throw error;
      const cause = this.obstacle ?? error;
      const advice = lacksSpace(cause)
        ? 'Free some space; what it already holds is safe'
        : 'Check its permissions, or set KILOHERTZ_HOME to another folder';
      const failed = this.database || lacksSpace(cause) ? 'written' : 'opened';
      throw new UnwritableError(`The history at ${this.path} could not be ${failed}: ${reasonOf(cause)}. ${advice}.`, {
        cause,
      });
    }
  }

  rows<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.use((database) => database.prepare(sql).all(...values) as Row[]);
  }

  change(sql: string, ...values: unknown[]): number {
    return this.use((database) => database.prepare(sql).run(...values).changes);
  }

  close(): void {
    this.database?.close();
    this.database = this.obstacle = undefined;
  }

  private open(): Database.Database {
    // Another process may have rebuilt the file, and what went into the old one would be lost.
    if (this.database && this.inode === inodeOf(this.path)) return this.database;
    this.close();
    const exists = existsSync(this.path);
    if (!exists) {
      makeWritableFolder(homePath());
      // It holds set-ups, rows and all.
      writeFileSync(this.path, '', { flag: 'a', mode: 0o600 });
    }
    try {
      // Asked first, or SQLite would leave read-only files beside a read-only history, which outlast a chmod.
      if (exists) accessSync(this.path, constants.W_OK);
      return this.adopt(new Database(this.path, { timeout: BUSY_TIMEOUT_MS }));
    } catch (error) {
      if (!exists || !(lacksSpace(error) || lacksPermission(error))) throw error;
      return this.adopt(openBytes(contentsOf(this.path)), error);
    }
  }

  private adopt(database: Database.Database, obstacle?: unknown): Database.Database {
    this.inode = inodeOf(this.path);
    try {
      migrate(database, this.path);
      useWal(database);
      database.exec(`PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA query_only = ${Boolean(obstacle)}`);
      // The first read is what makes the files beside it.
      database.pragma('schema_version');
    } catch (error) {
      database.close();
      throw error;
    }
    this.obstacle = obstacle;
    return (this.database = database);
  }

  private rebuild(): void {
    this.close();
    // Another process got there first.
    if (this.inode !== inodeOf(this.path)) return;
    const fresh = new Database(':memory:');
    migrate(fresh, this.path);
    salvage(contentsOf(this.path), fresh);
    // The rows may be those of any earlier version.
    fresh.pragma('user_version = 1');
    migrate(fresh, this.path);
    const runs = fresh.prepare<[], number>('SELECT count(*) FROM runs WHERE deleted_at IS NULL').pluck().get()!;
    const found = `The history was damaged. What could be read of it lists ${plural(runs, 'run')}.`;
    try {
      const aside = this.replaceWith(fresh.serialize());
      fresh.close();
      if (aside) this.notify(`${found} The damaged file has been set aside as ${aside}.`);
    } catch (error) {
      this.adopt(fresh, error);
      this.notify(`${found} ${this.path} could not be repaired: ${reasonOf(error)}.`);
    }
  }

  /** Returns where the old file went, or nothing if another process has replaced it already. */
  private replaceWith(contents: Buffer): string | undefined {
    accessSync(this.path, constants.W_OK);
    const lock = tryLock(homePath('repair.lock'), BUSY_TIMEOUT_MS);
    try {
      if (!lock || this.inode !== inodeOf(this.path)) return undefined;
      const aside = homePath(`history.damaged-${new Date().toISOString().replaceAll(':', '-')}.db`);
      writeFileAtomic.sync(`${this.path}.new`, contents, { mode: statSync(this.path).mode });
      for (const suffix of ['', '-wal', '-shm'])
        if (existsSync(this.path + suffix)) renameSync(this.path + suffix, aside + suffix);
      renameSync(`${this.path}.new`, this.path);
      return aside;
    } finally {
      lock?.release();
    }
  }
}
