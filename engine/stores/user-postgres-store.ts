import { InputError } from '../../core/base/errors.ts';
import type { Settings } from '../../core/databases/database.ts';
import type { PostgresLogin } from '../../core/databases/postgres-client.ts';
import { targetName } from '../../core/databases/target.ts';
import type { Series } from '../../core/run/run.ts';
import type { Endpoint } from '../../workers/messages.ts';
import { Admin } from '../postgres/admin.ts';
import { analyse, openSandbox } from '../postgres/isolation/index.ts';
import { refuseWaysOutOfReadOnly } from '../postgres/isolation/read-only.ts';
import { hasUnreadSql } from '../postgres/isolation/read-workload.ts';
import type { Analysis, Sandbox, Server } from '../postgres/isolation/sandbox.ts';
import { ScratchSpace } from '../postgres/isolation/scratch-space.ts';
import { refuseSessionState } from '../postgres/isolation/session-state.ts';
import { survey } from '../postgres/isolation/survey.ts';
import { loginsFor } from '../postgres/login.ts';
import { roomInPool } from '../postgres/pooler.ts';
import { sessionSettingsFor } from '../postgres/server-settings.ts';
import type { Checkout, Seed, Store, StoreContext } from './store.ts';

const CLEAN_UP_MS = 60_000;
const STOPPED_CLEAN_UP_MS = 10_000;

/** The user's own server. Kilohertz works in a sandbox there, or in place on the user's word. */
export class UserPostgresStore implements Store {
  readonly disk = undefined;
  private readonly url: string;
  private readonly context: StoreContext;
  private readonly space = new ScratchSpace();
  private readonly sandboxes = new Map<string, Sandbox>();
  /** By series. */
  private readonly prepared = new Map<number, { settings: Settings; analysis: Analysis | undefined }>();
  private admin!: Admin;
  private server: Server | undefined;
  private connections = 0;
  private readonly poolsChecked = new Set<boolean>();

  constructor(context: StoreContext, url: string) {
    this.url = url;
    this.context = context;
  }

  async open(connections: number): Promise<void> {
    const { passwords, signal, notices } = this.context;
    const logins = await loginsFor(this.url, passwords[this.url]);
    this.admin = await Admin.connect(
      logins.map((login) => ({ ...login, applicationName: this.space.clientName })),
      signal,
    );
    this.connections = connections;
    const { pooler } = this.admin;
    const terms =
      " Statements ran unprepared, under the server's own settings and timeout, and latency includes any wait for the pool.";
    if (pooler)
      return void notices.push(
        `${targetName(this.url)} is behind a pooler in ${pooler} mode.${pooler === 'transaction' ? terms : ''}`,
      );
    const free = await this.admin.freeConnections();
    if (connections > free) {
      throw new InputError(
        `This plan needs ${connections} connections, and the server has ${free} free. Use at most ${free} clients, or a pool, or raise max_connections.`,
        'clients',
      );
    }
  }

  async seeded(seed: Seed): Promise<Endpoint> {
    const { series } = seed;
    if (!this.prepared.has(series.id)) await this.prepare(seed);
    if (series.inPlace)
      return this.forSeries({ address: this.admin.login, settings: {}, pooler: this.admin.pooler }, series);
    const sandbox = await this.sandboxFor(seed);
    return this.forSeries({ ...sandbox.endpoint, workload: sandbox.rewrite?.(seed.workload) }, series);
  }

  async checkScripts(seed: Seed): Promise<{ needsDryRun: boolean }> {
    if (!this.prepared.has(seed.series.id)) await this.prepare(seed);
    const { analysis, settings } = this.prepared.get(seed.series.id)!;
    if (!analysis) return { needsDryRun: false };
    const terms = await (await this.sandboxFor(seed)).checkScripts(seed, analysis);
    if (terms.isReadOnly) settings.default_transaction_read_only = 'on';
    return terms;
  }

  async checkOut(seed: Seed, writes: boolean): Promise<Checkout> {
    const { admin, space } = this;
    const seeded = await this.seeded(seed);
    const dismiss = (): Promise<void> => admin.dismiss(space.clientName);
    await dismiss();
    if (!writes || seed.series.inPlace) return { endpoint: seeded, admin, afterClose: dismiss };
    const sandbox = this.sandboxes.get(this.keyOf(seed))!;
    const copy = await sandbox.clone();
    return {
      endpoint: copy ? this.forSeries(copy.endpoint, seed.series) : seeded,
      admin,
      afterClose: async () => {
        await dismiss();
        await space.drop(admin, (copy ?? sandbox).name);
        if (!copy) this.sandboxes.delete(this.keyOf(seed));
      },
    };
  }

  pids(): Promise<number[]> {
    return Promise.resolve([]);
  }

  /** On a new connection, since the old one may be lost or stopped. What this cannot drop, the next run does. */
  async close(): Promise<void> {
    if (!this.admin) return;
    this.admin.close();
    const { aborted } = this.context.signal;
    const cleaner = await Admin.connect(
      [{ ...this.admin.login, connectTimeoutMs: aborted ? 1000 : 5000 }],
      AbortSignal.timeout(aborted ? STOPPED_CLEAN_UP_MS : CLEAN_UP_MS),
    );
    try {
      await cleaner.dismiss(this.space.clientName);
      if (this.server) await this.space.drop(cleaner);
    } finally {
      cleaner.close();
    }
  }

  private forSeries(endpoint: Endpoint<PostgresLogin>, { id }: Series): Endpoint {
    return { ...endpoint, settings: { ...endpoint.settings, ...this.prepared.get(id)!.settings } };
  }

  /** All that can be refused before anything is made. */
  private async prepare(seed: Seed): Promise<void> {
    const { admin, space, context } = this;
    const { series, workload } = seed;
    if (admin.pooler === 'transaction' && !series.inPlace)
      throw new InputError(
        `${targetName(this.url)} is a pooler in transaction mode. It passes connections between clients, so a set-up or a script could land on your real tables. Use the server's direct URL or a pooler in session mode, or run on the existing tables with --in-place.`,
        'databases',
      );
    const settings = await sessionSettingsFor(admin, series.settings, context.notices);
    if (admin.pooler === 'transaction') await refuseSessionState(admin, workload, series.variables);
    if (series.inPlace && series.readOnly) await refuseWaysOutOfReadOnly(admin, workload, series.variables);
    if (series.inPlace) await this.checkPool(admin.login);
    else if (!this.server) {
      await space.claim(admin);
      this.server = { admin, space, survey: await survey(admin), signal: context.signal };
    }
    this.prepared.set(series.id, {
      settings,
      analysis: series.inPlace ? undefined : await analyse(this.server!, seed),
    });
  }

  /** Workloads with one set-up share its data only if their scripts name the same schemas and extensions, and need the same role. */
  private keyOf({ key, series }: Seed): string {
    const { footprint, workload } = this.prepared.get(series.id)!.analysis!;
    return key + JSON.stringify([footprint, hasUnreadSql(workload)]);
  }

  private async sandboxFor(seed: Seed): Promise<Sandbox> {
    const { admin, space, sandboxes } = this;
    const key = this.keyOf(seed);
    if (sandboxes.has(key)) return sandboxes.get(key)!;
    if (await space.holdsSingletons(admin)) {
      await space.drop(admin);
      sandboxes.clear();
    }
    const sandbox = await openSandbox(this.server!, seed, this.prepared.get(seed.series.id)!.analysis!);
    await this.checkPool(sandbox.endpoint.address);
    await sandbox.fill(seed);
    sandboxes.set(key, sandbox);
    if (sandbox.notice && !this.context.notices.includes(sandbox.notice)) this.context.notices.push(sandbox.notice);
    return sandbox;
  }

  /** A pooler has a pool for each database, and the user's may differ in size from a scratch one's. */
  private async checkPool(login: PostgresLogin): Promise<void> {
    const { admin, connections, poolsChecked } = this;
    const isUsers = login.database === admin.login.database;
    if (admin.pooler !== 'session' || poolsChecked.has(isUsers)) return;
    const room = await roomInPool(login, connections, this.context.signal);
    if (room < connections)
      throw new InputError(
        `This plan needs ${connections} connections, and the pooler, in session mode, has room for ${room}. Use at most ${room} clients, or a pool, or enlarge the pooler's.`,
        'clients',
      );
    poolsChecked.add(isUsers);
  }
}
