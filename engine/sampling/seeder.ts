import { randomInt } from 'node:crypto';
import { sum } from '../../core/base/collections.ts';
import type { Settings } from '../../core/databases/database.ts';
import { databaseOf } from '../../core/databases/index.ts';
import { modeOf } from '../../core/modes/index.ts';
import { DEFAULT_TIMEOUT_MS } from '../../core/plan/load.ts';
import { variantName, withChange } from '../../core/plan/variants.ts';
import type { Workload } from '../../core/plan/workload.ts';
import type { Series } from '../../core/run/run.ts';
import { filesIn } from '../../core/script/load-line.ts';
import { withSetupFile } from '../../core/script/setup-files.ts';
import { setupSource, sqlFor } from '../../core/script/sources.ts';
import type { Endpoint, SeriesSpec, SetUp } from '../../workers/messages.ts';
import { isArchive, pinFile, stampOf } from '../documents/named-files.ts';
import { checkRoom } from '../os/disk.ts';
import { findPgRestore } from '../postgres/pg-restore.ts';
import { hashOf, type SeedNotes } from '../stores/kept-seeds.ts';
import type { Seed } from '../stores/store.ts';
import type { Resources } from './resources.ts';
import { ThreadGroup } from './thread-group.ts';

const DEFAULT_SETUP_TIMEOUT_MS = 600_000;
/** Rows that were dated by the clock grow old. */
const CLOCKED_ROWS_LAST_MS = 15 * 60_000;
/** The settings under which one set-up makes other rows. The rest change only its speed. */
const SHAPES_ROWS =
  /^(timezone|\w+style|search_path|default_(?!transaction)\w+|session_replication_role|\w+\.\w+|foreign_keys|recursive_triggers|ignore_check_constraints|case_sensitive_like|wal_level)$/i;

/** Runs set-ups, and knows which series share the rows of one. */
export class Seeder {
  protected readonly resources: Resources;
  protected readonly workloads: readonly Workload[];
  private chosenSeed: number | undefined;
  private readonly notes = new Map<string, SeedNotes>();
  /** The last value that sequence() gave, by seed. */
  private readonly sequenceEnds = new Map<string, number>();
  private readonly fileSeedings: { key: string; given: Record<string, string>; used: string[] }[] = [];
  private readonly outlines = new Map<string, string>();

  constructor(resources: Resources, workloads: readonly Workload[], randomSeed: number | undefined) {
    this.resources = resources;
    this.workloads = workloads;
    this.chosenSeed = randomSeed;
  }

  /** Unless the plan gave one, that of a kept seeding or else a new one. */
  get randomSeed(): number {
    return (this.chosenSeed ??= randomInt(2 ** 32));
  }

  spec(series: Series, endpoint: Endpoint, stream: number[]): SeriesSpec {
    return {
      series: { ...series, prepare: series.prepare && endpoint.pooler !== 'transaction' },
      workload: endpoint.workload ?? this.workloadOf(series),
      endpoint,
      inspected: [],
      seeding: { seed: this.randomSeed, stream, sequenceStart: this.sequenceEnds.get(this.keyOf(series)) ?? 0 },
      timeoutMs: this.resources.context.plan.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    };
  }

  /** For data that is never reset, whose next sample must not meet the same keys. */
  continueSequence(series: Series, sequenceEnd: number): void {
    this.sequenceEnds.set(this.keyOf(series), sequenceEnd);
  }

  private workloadOf(series: Series): Workload {
    return withChange(this.workloads[series.workload]!, series);
  }

  /** Only a seeding shows which variables a file uses, so until then each may matter. */
  keyOf(series: Series): string {
    const setup = sqlFor(this.workloadOf(series).setup, series.database);
    const loadsFiles = filesIn(setup).length > 0;
    const variables = Object.entries(series.variables).filter(
      ([name]) => loadsFiles || [':', ':{?', ":'", ':"'].some((opener) => setup.includes(opener + name)),
    );
    const fixed = Object.entries(series.settings).filter((each) => databaseOf(series).isFixedBySeeding(...each));
    const keyWith = (variables: [string, string][]): string =>
      JSON.stringify([series.target, series.inPlace, setup, variables, fixed]);
    const alike = this.fileSeedings.find(
      ({ key, given, used }) =>
        key === keyWith(Object.entries(given)) && used.every((name) => given[name] === series.variables[name]),
    );
    return alike?.key ?? keyWith(variables);
  }

  /** Checks the set-up's files again, since they are read again. */
  private async setupSpec(series: Series, endpoint: Endpoint): Promise<SeriesSpec> {
    const { plan, signal, programs } = this.resources.context;
    const spec = this.spec(series, endpoint, [-1]);
    const files = filesIn(sqlFor(spec.workload.setup, series.database));
    for (const file of files) await pinFile(file, signal);
    const pgRestore = files.some(({ file }) => isArchive(file))
      ? findPgRestore(programs.get(series.target))
      : undefined;
    return { ...spec, pgRestore, timeoutMs: plan.timeoutMs ?? DEFAULT_SETUP_TIMEOUT_MS };
  }

  private async outlineOf(series: Series): Promise<Workload> {
    const { plan, report, signal } = this.resources.context;
    const later = modeOf(plan).laterSql?.(series.database);
    const workload = withChange(this.workloadOf(series), { ...series, change: later }, 'the change');
    const text = sqlFor(workload.setup, series.database);
    if (filesIn(text).length === 0) return workload;
    const key = workload.name + text;
    if (!this.outlines.has(key)) {
      const spec = await this.setupSpec(series, { address: undefined, settings: {} });
      const setup = await ThreadGroup.runJob('outline', spec, signal, (share) =>
        report(`Checking the set-up of ${workload.name}, ${Math.floor(share * 100)} %`),
      );
      this.outlines.set(key, setup);
    }
    return { ...workload, setup: this.outlines.get(key)! };
  }

  seedOf(series: Series): Seed {
    const key = this.keyOf(series);
    const base = series.change === undefined ? undefined : this.seedOf({ ...series, change: undefined });
    return {
      key,
      identity: hashOf([key, Object.entries(series.settings).filter(([name]) => SHAPES_ROWS.test(name))]),
      series,
      workload: this.workloadOf(series),
      outline: () => this.outlineOf(series),
      fill: (endpoint) => this.fill(series, key, endpoint),
      from: base && { seed: base, fill: (endpoint) => this.applyChange(series, key, base.key, endpoint) },
      notes: () => this.notes.get(key),
      takeUp: (notes) => {
        if (notes.randomSeed !== undefined && notes.randomSeed !== (this.chosenSeed ??= notes.randomSeed)) return false;
        this.remember(series, key, notes);
        return true;
      },
    };
  }

  /** For a database that already holds what the set-up would load. `setup` is what that leaves set in its session. */
  loadedSeedOf(series: Series, setup: string, dependsOn: SetUp['dependsOn']): Seed {
    const seed = this.seedOf(series);
    const fill = async (endpoint: Endpoint): Promise<Settings> => {
      const spec = await this.setupSpec(series, endpoint);
      const setUp = await this.run({ ...spec, workload: { ...spec.workload, setup } }, 'Keeping the rows for a run');
      return this.note(spec, seed.key, { ...setUp, dependsOn });
    };
    return { ...seed, fill };
  }

  private async fill(series: Series, key: string, endpoint: Endpoint): Promise<Settings> {
    this.sequenceEnds.set(key, 0);
    const spec = await this.setupSpec(series, endpoint);
    const { folder } = this.resources.storeOf(series);
    // A database and its copy, and each is seldom smaller than the text that it was loaded from.
    const bytes = 2 * sum(filesIn(sqlFor(spec.workload.setup, series.database)).map(({ bytes = 0 }) => bytes));
    if (folder) checkRoom(folder, bytes, `Loading ${series.workloadName}`);
    return this.note(spec, key, await this.run(spec, `Seeding ${series.workloadName}`));
  }

  private async applyChange(series: Series, key: string, baseKey: string, endpoint: Endpoint): Promise<Settings> {
    this.sequenceEnds.set(key, this.sequenceEnds.get(baseKey) ?? 0);
    const whole = await this.setupSpec(series, endpoint);
    const workload = { ...whole.workload, name: `the variant ${variantName(series)}`, setup: series.change! };
    const spec = { ...whole, workload };
    return this.note(spec, key, await this.run(spec, `Applying ${variantName(series)}`));
  }

  private run(spec: SeriesSpec, activity: string): Promise<SetUp> {
    const { report, signal } = this.resources.context;
    report(activity);
    return ThreadGroup.runJob('setUp', spec, signal, (share) =>
      report(`${activity}, ${Math.floor(share * 100)} %`),
    ).catch((error: unknown) => {
      throw withSetupFile(error, setupSource(spec.workload, spec.series.database));
    });
  }

  /** Returns the settings that the set-up chose. */
  private note({ series, workload }: SeriesSpec, key: string, setUp: SetUp): Settings {
    const { sequenceEnd, settings, variables, dependsOn, isRandom } = setUp;
    const files = filesIn(sqlFor(workload.setup, series.database));
    const notes: SeedNotes = {
      name: series.workloadName,
      sequenceEnd,
      settings,
      variables,
      randomSeed: isRandom ? this.randomSeed : undefined,
      expiresAtMs: dependsOn && Date.now() + CLOCKED_ROWS_LAST_MS,
      files: files.map(({ file, sha256 = '' }) => ({ file, sha256, stamp: stampOf(file) })),
    };
    this.remember(series, key, notes);
    if (dependsOn !== 'outside') this.notes.set(key, notes);
    return settings;
  }

  private remember(series: Series, key: string, { files, variables, sequenceEnd }: SeedNotes): void {
    if (files.length > 0) this.fileSeedings.push({ key, given: series.variables, used: variables });
    this.sequenceEnds.set(key, sequenceEnd);
  }
}
