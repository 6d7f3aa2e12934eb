// A local server's whole data folder, borrowed from an earlier run and handed on to the next if it is as it was seeded.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sum, unique } from '../../core/base/collections.ts';
import type { Settings } from '../../core/databases/database.ts';
import { readIfThere } from '../documents/files.ts';
import { bytesIn, moveOrCopy } from '../os/folders.ts';
import type { Admin } from '../postgres/admin.ts';
import { buildOf } from '../postgres/blank-cluster.ts';
import { COPY_TIMEOUT_MS } from '../postgres/clone.ts';
import type { LocalServer } from '../postgres/local-server.ts';
import type { Programs } from '../postgres/programs.ts';
import { FEWEST_KEPT_BYTES, hashOf, KeptPlace, type SeedNotes } from './kept-seeds.ts';
import type { Seed } from './store.ts';

export interface Template {
  database: string;
  settings: Settings;
}

interface More {
  password: string;
  /** By the hash of each seed's key. */
  templates: Record<string, Template>;
}

export const FIRST_USER_OID = 16384;
const LARGE_OBJECT_FILES = ['2613', '2995'];
/** What a variant or a script may change outside its own database. */
const SERVER_WIDE_SQL = `SELECT
  (SELECT string_agg(r::text, ',' ORDER BY oid) FROM pg_roles r),
  (SELECT string_agg(m::text, ',' ORDER BY m::text) FROM pg_auth_members m) AS members,
  (SELECT string_agg(s::text, ',' ORDER BY s::text) FROM pg_db_role_setting s
    WHERE setdatabase NOT IN (SELECT oid FROM pg_database WHERE datname LIKE 'copy\\_%')) AS settings`;

export class KeptCluster {
  private readonly server: LocalServer;
  private readonly programs: Programs;
  private seeds: readonly Seed[];
  private templates: More['templates'] = {};
  private notes: Record<string, SeedNotes> = {};
  private isWorthKeeping = false;
  private isSpoiled = false;
  private stateWhenSeeded: string | undefined;

  /** `seeds` are all that the run needs, but for its variants. */
  constructor(server: LocalServer, programs: Programs, seeds: readonly Seed[]) {
    this.server = server;
    this.programs = programs;
    this.seeds = seeds;
  }

  private get place(): KeptPlace {
    return new KeptPlace([buildOf(this.programs), unique(this.seeds.map(({ identity }) => identity)).sort()]);
  }

  /** What was seeded before is dropped, and the server is kept for a run that needs this seed alone. */
  keepOnly(seed: Seed): void {
    [this.seeds, this.templates, this.notes] = [[seed], {}, {}];
  }

  /** Gives the server its data folder, and returns the templates in it by key. Undefined if there is none to give. */
  async borrow(): Promise<Map<string, Template> | undefined> {
    const kept = this.place.read();
    if (!kept) return undefined;
    const seeds = this.seeds.filter(({ key }) => kept.seeds[hashOf(key)]);
    if (!seeds.every((seed) => seed.takeUp(kept.seeds[hashOf(seed.key)]!))) return undefined;
    const { password, templates } = kept.more as More;
    // A copy from another disk leaves the original, which then need not be handed back.
    await this.server.adopt(password, async (to) => void (this.isWorthKeeping = await moveOrCopy(this.place.data, to)));
    Object.assign(this.templates, templates);
    Object.assign(this.notes, kept.seeds);
    return new Map(seeds.map(({ key }) => [key, templates[hashOf(key)]!]));
  }

  /** Runs `seeding`, which makes the template of `seed`, and notes what it left. */
  async whileSeeding(admin: Admin, seed: Seed, seeding: () => Promise<Template>): Promise<Template> {
    await this.check(admin);
    const template = await seeding();
    const notes = seed.notes();
    if (!notes) this.isSpoiled = true;
    else [this.notes[hashOf(seed.key)], this.templates[hashOf(seed.key)]] = [notes, template];
    const sizes = await admin.query(
      "SELECT pg_database_size(oid) AS bytes FROM pg_database WHERE datname LIKE 'seed%'",
    );
    this.isWorthKeeping = !this.isSpoiled && sum(sizes.map(({ bytes }) => Number(bytes))) >= 2 * FEWEST_KEPT_BYTES;
    // Its files must have stopped changing before their state is noted.
    if (this.isWorthKeeping) await admin.query('CHECKPOINT', [], COPY_TIMEOUT_MS);
    this.stateWhenSeeded = await this.stateOf(admin);
    return template;
  }

  /** Notes the state to hold the server to, the first time, and whether it has changed since. */
  async check(admin: Admin): Promise<void> {
    const state = await this.stateOf(admin);
    if (state !== (this.stateWhenSeeded ??= state)) this.isSpoiled = true;
  }

  /** Stops the server, if its data is to be kept. */
  async handOn(connect: () => Promise<Admin>, signal: AbortSignal): Promise<void> {
    if (!this.isWorthKeeping || this.isSpoiled) return;
    const admin = await connect();
    await this.tidy(admin).finally(() => admin.close());
    if (this.isSpoiled) return;
    const { dataFolder, login } = this.server;
    await this.server.stopCleanly(signal);
    const more: More = { password: login.password, templates: this.templates };
    const notes = { database: `PostgreSQL ${parseInt(this.programs.version)}`, seeds: this.notes, more };
    await this.place.keep(dataFolder, bytesIn(dataFolder), notes);
  }

  private async tidy(admin: Admin): Promise<void> {
    const names = Object.values(this.templates).map(({ database }) => database);
    const others = await admin.query<{ name: string }>(
      'SELECT quote_ident(datname) AS name FROM pg_database WHERE oid >= $1 AND datname <> ALL ($2)',
      [FIRST_USER_OID, names],
    );
    for (const { name } of others) await admin.query(`DROP DATABASE ${name} WITH (FORCE)`, [], COPY_TIMEOUT_MS);
    await admin.query('CHECKPOINT', [], COPY_TIMEOUT_MS);
    await this.check(admin);
  }

  /** Scripts that only read are run on the template itself, and a function of theirs may write after all. */
  private async stateOf(admin: Admin): Promise<string> {
    const { dataFolder } = this.server;
    const names = this.isWorthKeeping ? Object.values(this.templates).map(({ database }) => database) : [];
    const oids = await admin.query('SELECT oid FROM pg_database WHERE datname = ANY ($1) ORDER BY 1', [names]);
    const files = oids.flatMap(({ oid }) => {
      const folder = join(dataFolder, 'base', String(oid));
      const isTable = (name: string): boolean =>
        /^[\d.]+$/.test(name) && (parseInt(name) >= FIRST_USER_OID || LARGE_OBJECT_FILES.includes(name));
      return readdirSync(folder)
        .filter(isTable)
        .map((name) => [name, statSync(join(folder, name), { throwIfNoEntry: false })] as const)
        .flatMap(([name, stats]) => (stats?.size ? [[name, stats.mtimeMs]] : []));
    });
    return hashOf([await admin.query(SERVER_WIDE_SQL), readIfThere(join(dataFolder, 'postgresql.auto.conf')), files]);
  }
}
