// Runs scripts on a scratch database, through the drivers that a run uses.
import { InputError, messageOf } from '../../core/base/errors.ts';
import type { Settings } from '../../core/databases/database.ts';
import { databaseOf, type Dialect } from '../../core/databases/index.ts';
import { parsePlan } from '../../core/plan/plan.ts';
import { expandPlan } from '../../core/plan/series.ts';
import type { Workload } from '../../core/plan/workload.ts';
import type { Repeated, Trial } from '../../core/run/trial.ts';
import { HOST } from '../../engine/os/machine.ts';
import { ThreadGroup, type JobName } from '../../engine/sampling/thread-group.ts';
import type { SeriesSpec } from '../../workers/messages.ts';
import type { Loaded } from '../scripts.ts';

type PlanScript = Workload['scripts'][number];

const TIMEOUT_MS = 20_000;
/** The keys that the scripts made together stay, and a later trial must not make them again. */
const PAST_KEPT_KEYS = 10_000_000;

export class Trials {
  readonly loaded: Loaded;
  /** PostgreSQL's. */
  private readonly settings: Settings;
  private readonly signal: AbortSignal;
  private readonly specs = new Map<string, SeriesSpec>();
  private sequenceStart = 0;

  constructor(loaded: Loaded, settings: Settings, signal: AbortSignal) {
    this.settings = settings;
    this.loaded = loaded;
    this.signal = signal;
  }

  /** Runs a script once for each of `rounds`, which are its logged values. A text is why it would not even start. */
  once(
    sql: string,
    rounds: readonly (string | undefined)[],
    dialect: Dialect,
    { isCompared = false, needsPlans = false } = {},
  ): Promise<Trial | string> {
    const scripts = rounds.map((logged, at) => ({ name: String(at), weight: 0, sql, logged }));
    return this.unlessRefused(async () => {
      const key = `${dialect} ${sql}`;
      const spec = this.specs.get(key) ?? (await this.inspected(scripts.slice(0, 1), dialect));
      // One that draws would keep its lists in memory.
      if (!sql.includes('\\draw')) this.specs.set(key, spec);
      const job = {
        ...spec,
        isCompared,
        keepsConnection: true,
        seeding: { ...spec.seeding, sequenceStart: this.sequenceStart },
        skipsPlans: !isCompared && !needsPlans,
        workload: { ...spec.workload, scripts },
        inspected: scripts.flatMap(() => spec.inspected),
      };
      return {
        database: databaseOf(spec.series).name,
        statements: await this.run('tryOnce', job),
      };
    });
  }

  /** What they write is kept. */
  together(scripts: PlanScript[], dialect: Dialect): Promise<Repeated[] | string> {
    return this.unlessRefused(async () => {
      const spec = await this.inspected(
        scripts.map((script) => ({ ...script, weight: 0 })),
        dialect,
      );
      this.sequenceStart = PAST_KEPT_KEYS;
      return this.run('tryTogether', { ...spec, workload: { ...spec.workload, scripts } });
    });
  }

  private async inspected(scripts: PlanScript[], dialect: Dialect): Promise<SeriesSpec> {
    const { sqlite, postgres } = this.loaded;
    const workload = { name: 'trial', scripts: [{ name: 'trial', sql: 'SELECT 1' }] };
    const plan = parsePlan({ workloads: [workload], databases: [dialect], durability: 'none' });
    const { series: all, workloads } = expandPlan(plan, {}, HOST);
    const series = all[0]!;
    const spec: SeriesSpec = {
      series,
      workload: { ...workloads[0]!, scripts },
      endpoint:
        dialect === 'postgres' && postgres
          ? { address: postgres.login, settings: this.settings }
          : { address: sqlite.name, settings: series.settings },
      inspected: [],
      seeding: { seed: 1, stream: [], sequenceStart: 0 },
      timeoutMs: TIMEOUT_MS,
    };
    return { ...spec, ...(await this.run('examineScripts', spec)) };
  }

  /** Each database has a thread, so that both can be tried at once. */
  private run<Name extends JobName>(name: Name, spec: SeriesSpec): ReturnType<typeof ThreadGroup.runJob<Name>> {
    return ThreadGroup.runJob(name, spec, this.signal, undefined, this.loaded.dialects.indexOf(spec.series.database));
  }

  private async unlessRefused<T>(action: () => Promise<T>): Promise<T | string> {
    try {
      return await action();
    } catch (error) {
      this.signal.throwIfAborted();
      const reason = error instanceof InputError ? error.mistake?.reason : undefined;
      return reason?.replace(/\. If the databases need.*|\.$/s, '') ?? messageOf(error);
    }
  }
}
