// PostgreSQL's side of a window, through the engine's own connection. A role may see all of this of its own backends.
// A server that will not say is no reason to fail a sample: what it would have said stays unknown.
import { clockMs } from '../../../core/base/clock.ts';
import { sum } from '../../../core/base/collections.ts';
import type { PostgresLogin } from '../../../core/databases/postgres-client.ts';
import { compileScripts } from '../../../core/script/sources.ts';
import type { ServerSeen } from '../../../core/why/attribute.ts';
import { ownWait, postgresShare } from '../../../core/why/wait-names.ts';
import type { SeriesSpec } from '../../../workers/messages.ts';
import { readIfThere } from '../../documents/files.ts';
import type { Admin } from '../../postgres/admin.ts';
import { coreTimesOf, growthOf } from './linux.ts';
import { gapMsIn, keepLooking, Looks, type Interval } from './looks.ts';
import { statementMatcher } from './statement-matcher.ts';

/** The function under pg_stat_activity, without that view's joins. Behind a pooler, clients have no name. */
const BACKENDS = `pg_stat_get_activity(NULL) WHERE datid = $1 AND (application_name = $2 OR $2 = '')
  AND backend_type = 'client backend' AND pid <> pg_backend_pid()`;
const WAITS = `SELECT wait_event_type || ':' || wait_event AS event, query, count(*)::int AS backends
  FROM ${BACKENDS} AND coalesce(wait_event <> 'ClientRead', state NOT LIKE 'idle%') GROUP BY 1, 2`;
const ADDED_BY_BATCHES = /^(BEGIN|COMMIT|ROLLBACK)$/;
const THIS_MACHINE = /^(\/|localhost$|127\.|::1$)/;

export class ServerWatcher {
  private readonly admin: Admin;
  private readonly spec: SeriesSpec;
  private readonly ours: [databaseOid: number, applicationName: string];
  /** Empty unless the backends are on this machine. */
  private readonly procPaths: string[];
  private readonly statementOf: (text: string) => number | undefined;
  private looks = new Looks();
  private last!: { atMs: number; coreTimes: ServerSeen['coreTimes'] };
  private endMs = 0;

  private constructor(admin: Admin, spec: SeriesSpec, ours: ServerWatcher['ours'], procPaths: string[]) {
    const { workload, series } = spec;
    this.admin = admin;
    this.spec = spec;
    this.ours = ours;
    this.procPaths = procPaths;
    this.statementOf = statementMatcher(compileScripts(workload, series.database, series.variables).statements);
  }

  /** Once the clients have connected. */
  static async open(admin: Admin, spec: SeriesSpec): Promise<ServerWatcher> {
    const { database, applicationName, host } = spec.endpoint.address as PostgresLogin;
    const [row] = await admin.query<{ oid: number }>(
      // A pooler may know the database by another name than its own.
      'SELECT oid FROM pg_database WHERE datname = coalesce($1, current_database())',
      [database === admin.login.database ? null : database],
    );
    const ours: ServerWatcher['ours'] = [row!.oid, admin.pooler ? '' : applicationName];
    const mayBeHere = !admin.pooler && THIS_MACHINE.test(host);
    const backends = mayBeHere ? await admin.query<{ pid: number }>(`SELECT pid FROM ${BACKENDS}`, ours) : [];
    const procPaths = backends.map(({ pid }) => `/proc/${pid}`);
    // Through a tunnel or in a container, its process ids are not ours.
    const areHere = procPaths.every((path) => /^post(gres|master)$/.test(readIfThere(`${path}/comm`) ?? ''));
    return new ServerWatcher(admin, spec, ours, areHere ? procPaths : []);
  }

  /** Returns how to stop. */
  start(window: Interval): () => void {
    this.endMs = window.endMs;
    return keepLooking(window, {
      begin: () => this.begin(),
      gapMs: () => gapMsIn(window),
      look: () => this.look().catch(() => {}),
    });
  }

  /** What was seen since this was last called. */
  take(): ServerSeen | undefined {
    const { looks, last } = this;
    if (looks.count === 0) return undefined;
    this.begin();
    const watchedMs = Math.min(this.endMs, this.last.atMs) - last.atMs;
    return {
      watchedMs,
      waits: looks.waitsOver(watchedMs),
      coreTimes: growthOf(last.coreTimes, this.last.coreTimes),
    };
  }

  private begin(): void {
    const all = this.procPaths.flatMap((path) => coreTimesOf(path) ?? []);
    const total = (part: 'runMs' | 'runnableMs'): number => sum(all.map((times) => times[part]));
    const isWhole = all.length > 0 && all.length === this.procPaths.length;
    this.looks = new Looks();
    this.last = {
      atMs: clockMs(),
      coreTimes: isWhole ? { runMs: total('runMs'), runnableMs: total('runnableMs') } : undefined,
    };
  }

  private async look(): Promise<void> {
    const { admin, spec } = this;
    type Row = { event: string | null; query: string | null; backends: number };
    const rows = await admin.queryOften<Row>('kilohertz_waits', WAITS, this.ours);
    // One that had to queue, as in a full pooler, may have seen the clients after they had stopped.
    if (clockMs() > this.endMs) return;
    for (const { event, query, backends } of rows) {
      const statement = this.statementOf(query ?? '');
      // Behind a pooler, only its statement tells one of our clients from the user's application.
      if (admin.pooler && statement === undefined && !ADDED_BY_BATCHES.test(query ?? '')) continue;
      const share = event && postgresShare(event, spec.series.facts?.settings.wal_sync_method);
      this.looks.add(
        share ? { share, name: event, statement, ms: backends } : ownWait('computing', backends, statement),
      );
    }
    this.looks.count++;
  }
}
