import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { Settings } from '../../core/databases/database.ts';
import { InputError } from '../../core/base/errors.ts';
import type { PostgresLogin } from '../../core/databases/postgres-client.ts';
import type { Disk, Series } from '../../core/run/run.ts';
import type { Endpoint } from '../../workers/messages.ts';
import { checkRoom, diskUnder } from '../os/disk.ts';
import { bytesIn } from '../os/folders.ts';
import { Admin } from '../postgres/admin.ts';
import { cloneDatabase, COPY_TIMEOUT_MS, isLarge, sizeOf } from '../postgres/clone.ts';
import { FIXED_SETTINGS, LocalServer } from '../postgres/local-server.ts';
import type { Programs } from '../postgres/programs.ts';
import { splitSettings } from '../postgres/server-settings.ts';
import { FIRST_USER_OID, KeptCluster, type Template } from './kept-cluster.ts';
import { SpentDatabase } from './spent-database.ts';
import { FEWEST_REUSED_BYTES, type Checkout, type Seed, type Store } from './store.ts';

const CLIENT_NAME = 'kilohertz client';
const WORKLOAD_ROLE = 'kilohertz_workload';
const SPARE_CONNECTIONS = 10;
const DEFAULT_MAX_CONNECTIONS = 100;
const HAND_ON_MS = 60_000;

/** Code runs with its owner's rights. REASSIGN OWNED refuses the superuser that initdb made. */
const GIVE_ALL_TO_WORKLOAD_ROLE = Object.entries({
  pg_class: 'rel',
  pg_proc: 'pro',
  pg_type: 'typ',
  pg_namespace: 'nsp',
})
  .map(
    ([catalog, prefix]) => `UPDATE ${catalog} SET ${prefix}owner = '${WORKLOAD_ROLE}'::regrole
      WHERE oid >= ${FIRST_USER_OID} AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e');`,
  )
  .join('');

const uniqueName = (kind: string): string => `${kind}_${randomBytes(4).toString('hex')}`;

/** One throwaway server, restarted when a series needs other server settings. Each sample gets a cloned database. */
export class LocalPostgresStore implements Store {
  readonly folder: string;
  disk: Disk | undefined;
  private readonly server: LocalServer;
  private readonly signal: AbortSignal;
  private readonly programs: Programs;
  private readonly spent: SpentDatabase;
  private kept: KeptCluster | undefined;
  private templates = new Map<string, Template>();
  private readonly splits = new Map<number, Awaited<ReturnType<typeof splitSettings>>>();
  private admin!: Admin;
  private connections = 0;
  private runningWith = '';

  constructor(programs: Programs, folder: string, signal: AbortSignal) {
    this.server = new LocalServer(programs, folder);
    this.spent = new SpentDatabase(this.server, join(folder, 'spent'), signal);
    this.programs = programs;
    this.folder = folder;
    this.signal = signal;
  }

  async open(connections: number, seeds: readonly Seed[]): Promise<void> {
    this.connections = connections;
    const kept = (this.kept = new KeptCluster(this.server, this.programs, seeds));
    const borrowed = await kept.borrow();
    if (borrowed) this.templates = borrowed;
    else await this.server.create(this.signal);
    this.disk = await diskUnder(this.folder);
    // Borrowed data can be handed back only by a server that has started, so Stop waits for that.
    await this.runWith({}, borrowed && AbortSignal.timeout(HAND_ON_MS));
    if (!borrowed) await this.createWorkloadRole();
    await kept.check(this.admin);
  }

  async seeded(seed: Seed): Promise<Endpoint> {
    const settings = await this.configureFor(seed.series);
    if (!this.templates.has(seed.key)) {
      const seeding = (): Promise<Template> => this.seed(seed, settings);
      this.templates.set(seed.key, await (seed.from ? seeding() : this.kept!.whileSeeding(this.admin, seed, seeding)));
    }
    const template = this.templates.get(seed.key)!;
    return this.endpoint(template.database, { ...template.settings, ...settings });
  }

  async adopt(seed: Seed, loaded: string): Promise<void> {
    const database = uniqueName('seed');
    await this.admin.query(`ALTER DATABASE ${loaded} RENAME TO ${database}`);
    await this.inDatabase(database, GIVE_ALL_TO_WORKLOAD_ROLE);
    this.kept!.keepOnly(seed);
    await this.kept!.whileSeeding(this.admin, seed, () => this.fill(seed, database, seed.series.settings));
  }

  async checkOut(seed: Seed, writes: boolean): Promise<Checkout> {
    const seeded = await this.seeded(seed);
    const dismiss = (): Promise<void> => this.admin.dismiss(CLIENT_NAME);
    await dismiss();
    if (!writes) return { endpoint: seeded, admin: this.admin, afterClose: dismiss };
    const [template, copy] = [this.templates.get(seed.key)!.database, uniqueName('copy')];
    const seededBytes = await sizeOf(this.admin, template);
    const isReused = seededBytes >= FEWEST_REUSED_BYTES;
    const isRestored = isReused && this.spent.isKept;
    checkRoom(this.folder, seededBytes - (isRestored ? bytesIn(this.spent.folder) : 0));
    if (isRestored) await this.spent.restoreAs(this.admin, template, copy);
    else await cloneDatabase(this.admin, template, copy);
    const checkoutFor = ({ settings }: Endpoint): Checkout => ({
      endpoint: this.endpoint(copy, settings),
      admin: this.admin,
      afterClose: async () => {
        await dismiss();
        if (isReused) await this.spent.keep(this.admin, copy);
        // This also checkpoints, so the next sample starts with nothing left to write.
        await this.admin.query(`DROP DATABASE ${copy} WITH (FORCE)`, [], COPY_TIMEOUT_MS);
      },
      reuse: isReused ? reuse : undefined,
    });
    const reuse: Checkout['reuse'] = {
      seededBytes,
      setAside: async () => {
        await dismiss();
        await this.admin.query('CHECKPOINT', [], COPY_TIMEOUT_MS);
        return sizeOf(this.admin, copy);
      },
      takeUp: async (next) => checkoutFor(await this.seeded(next)),
    };
    return checkoutFor(seeded);
  }

  async pids(): Promise<number[]> {
    const rows = await this.admin.query<{ pid: number }>('SELECT pid FROM pg_stat_activity');
    return [this.server.pid, ...rows.map(({ pid }) => pid)];
  }

  async close(): Promise<void> {
    this.admin?.close();
    // Its own signal and connection, since a run that was stopped has lost both.
    const signal = AbortSignal.timeout(HAND_ON_MS);
    await this.kept?.handOn(() => Admin.connect([this.server.login], signal), signal).catch(() => {});
    await this.server.destroy();
  }

  private async seed(seed: Seed, settings: Settings): Promise<Template> {
    if (seed.from) await this.seeded(seed.from.seed);
    const base = seed.from && this.templates.get(seed.from.seed.key)!;
    const database = uniqueName(base ? 'copy' : 'seed');
    if (base) await cloneDatabase(this.admin, base.database, database);
    else await this.admin.query(`CREATE DATABASE ${database}`);
    const { settings: chosen } = await this.fill(seed, database, { ...base?.settings, ...settings });
    return { database, settings: { ...base?.settings, ...chosen } };
  }

  private async fill(seed: Seed, database: string, settings: Settings): Promise<Template> {
    const chosen = await (seed.from ?? seed).fill(this.endpoint(database, settings));
    // Written out now, or a sample would share the disk with the seed's checkpoint.
    if (await isLarge(this.admin, database)) await this.admin.query('CHECKPOINT', [], COPY_TIMEOUT_MS);
    return { database, settings: chosen };
  }

  private endpoint(database: string, settings: Settings): Endpoint<PostgresLogin> {
    return {
      address: { ...this.server.login, database, applicationName: CLIENT_NAME },
      settings,
      role: WORKLOAD_ROLE,
    };
  }

  /** It owns all that the superuser does, but cannot write a file or run a program, as the user's account could. */
  private createWorkloadRole(): Promise<void> {
    const { user } = this.server.login;
    return this.inDatabase(
      'template1',
      `CREATE ROLE ${WORKLOAD_ROLE} BYPASSRLS IN ROLE ${user}, pg_monitor, pg_signal_backend, pg_read_server_files;
        REVOKE ALL ON FUNCTION lo_export FROM ${user};
        DO $$ BEGIN GRANT pg_checkpoint TO ${WORKLOAD_ROLE}; EXCEPTION WHEN undefined_object THEN END $$`,
    );
  }

  private async inDatabase(database: string, sql: string): Promise<void> {
    const admin = await Admin.connect([{ ...this.server.login, database }], this.signal);
    await admin.query(sql).finally(() => admin.close());
  }

  /** Returns the settings that are left for each session to set. */
  private async configureFor({ id, settings }: Series): Promise<Settings> {
    if (!this.splits.has(id)) {
      const fixed = FIXED_SETTINGS.find((name) => name in settings);
      if (fixed)
        throw new InputError(
          `${fixed} cannot be changed: the local server stays on loopback, in its scratch folder. Use your own server for that.`,
          'settings',
        );
      const allowed = Number(settings.max_connections) - 1;
      if (allowed < this.connections) {
        throw new InputError(
          `This plan needs ${this.connections} connections, and max_connections=${settings.max_connections} leaves room for ${allowed}. Raise it, or use fewer clients or a pool.`,
          'clients',
        );
      }
      this.splits.set(id, await splitSettings(this.admin, settings));
    }
    const { session, server } = this.splits.get(id)!;
    await this.runWith(server);
    return session;
  }

  private async runWith(settings: Settings, signal = this.signal): Promise<void> {
    if (this.runningWith === JSON.stringify(settings)) return;
    this.admin?.close();
    await this.server.stopCleanly(signal);
    await this.server.start(
      { max_connections: String(Math.max(DEFAULT_MAX_CONNECTIONS, this.connections + SPARE_CONNECTIONS)), ...settings },
      signal,
    );
    this.admin = await Admin.connect([this.server.login], this.signal);
    this.runningWith = JSON.stringify(settings);
  }
}
