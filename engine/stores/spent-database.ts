// The files of a large copy on our own server outlive its database, and become the next copy by having only their
// changes undone. The server knows each copy as a new database, with no pages in its buffers and no statistics.
import { link, mkdir, readdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { Admin } from '../postgres/admin.ts';
import { copyFiles, endSessionsIn } from '../postgres/clone.ts';
import type { LocalServer } from '../postgres/local-server.ts';
import { restoreFolder } from './restore.ts';

export class SpentDatabase {
  isKept = false;
  readonly folder: string;
  private readonly server: LocalServer;
  private readonly signal: AbortSignal;

  /** `folder` is on the same disk as the server's data. */
  constructor(server: LocalServer, folder: string, signal: AbortSignal) {
    this.server = server;
    this.folder = folder;
    this.signal = signal;
  }

  /** Just before `database` is dropped. Links, since the server may still write under the old names. */
  async keep(admin: Admin, database: string): Promise<void> {
    if (this.isKept) return;
    const from = await this.folderOf(admin, database);
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    // A file that is missed is only copied again.
    await Promise.allSettled((await readdir(from)).map((name) => link(join(from, name), join(this.folder, name))));
    this.isKept = true;
  }

  /** Creates `database` as a clone of `template`. */
  async restoreAs(admin: Admin, template: string, database: string): Promise<void> {
    this.isKept = false;
    const from = await this.folderOf(admin, template);
    await endSessionsIn(admin, template);
    const holder = await Admin.connect([this.server.login], this.signal);
    try {
      // A renaming that is never committed keeps autovacuum out of the template, as a clone of it would.
      await holder.query(`BEGIN; ALTER DATABASE ${template} RENAME TO ${template}_held`);
      // This also writes out every page of the template, even those of unlogged tables.
      await copyFiles(admin, 'template0', database);
      const to = await this.folderOf(admin, database);
      await Promise.all((await readdir(this.folder)).map((name) => rename(join(this.folder, name), join(to, name))));
      await restoreFolder(from, to, this.signal);
      await holder.query('ROLLBACK');
    } finally {
      holder.close();
    }
  }

  private async folderOf(admin: Admin, database: string): Promise<string> {
    const [row] = await admin.query('SELECT oid FROM pg_database WHERE datname = $1', [database]);
    return join(this.server.dataFolder, 'base', String(row?.oid));
  }
}
