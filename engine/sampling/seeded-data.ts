import { randomInt } from 'node:crypto';
import { sum } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import type { Settings } from '../../core/databases/database.ts';
import { databaseOf } from '../../core/databases/index.ts';
import { modeOf } from '../../core/modes/index.ts';
import { DEFAULT_TIMEOUT_MS } from '../../core/plan/load.ts';
import type { Workload } from '../../core/plan/workload.ts';
import type { Series } from '../../core/run/run.ts';
import { withSetupFile } from '../../core/script/setup-files.ts';
import { compileScripts, setupSource, sqlFor } from '../../core/script/sources.ts';
import type { Endpoint, Inspection, SeriesSpec } from '../../workers/messages.ts';
import type { Checkout, Seed } from '../stores/store.ts';
import type { Resources } from './resources.ts';
import { ThreadGroup } from './thread-group.ts';
import { variantName, withChange } from '../../core/plan/variants.ts';
import type { TableKeys } from '../../workers/messages.ts';
import { filesIn } from '../../core/script/load-line.ts';
import { checkRoom } from '../os/disk.ts';
import { hashOf, type SeedNotes } from '../stores/kept-seeds.ts';
import { isArchive, pinFile, stampOf } from '../documents/named-files.ts';
import { findPgRestore } from '../postgres/pg-restore.ts';

const DEFAULT_SETUP_TIMEOUT_MS = 600_000;
/** Rows that were dated by the clock grow old. */
const CLOCKED_ROWS_LAST_MS = 15 * 60_000;
/** The settings under which one set-up makes other rows. The rest change only its speed. */
const SHAPES_ROWS =
  /^(timezone|\w+style|search_path|default_(?!transaction)\w+|session_replication_role|\w+\.\w+|foreign_keys|recursive_triggers|ignore_check_constraints|case_sensitive_like|wal_level)$/i;

/** Each series' data and statements, made ready for a thread to run. */
export class SeededData {
  private readonly resources: Resources;
  private readonly workloads: readonly Workload[];
  private chosenSeed: number | undefined;
  private readonly notes = new Map<string, SeedNotes>();
  private readonly rowCounts = new Map<string, number>();
  private readonly inspections = new Map<number, Pick<Inspection, 'inspected' | 'lists'>>();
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

  /** Seeds a series' data, has the database check its statements, and adds what is really in force. */
  async prepare(series: Series): Promise<Series> {
    const { signal } = this.resources.context;
    const store = this.resources.storeOf(series);
    const seed = this.seedOf(series);
    if (store.describe) return store.describe(series, seed.workload);
    const terms = await store.checkScripts?.(seed);
    const { inspected, lists, facts, variables } = await ThreadGroup.runJob(
      'inspect',
      { ...this.spec(series, await store.seeded(seed), []), readsVariables: this.variablesToRead(series) },
      signal,
    ).catch((error: unknown) => {
      if (series.change === undefined || !(error instanceof InputError && error.mistake)) throw error;
      const after = `That is after the variant ${variantName(series)}.`;
      throw new InputError(
        error.mistakes.map((each) => ({ ...each, reason: `${each.reason} ${after}` })),
        error.field,
      );
    });
    this.inspections.set(series.id, { inspected, lists });
    if (terms?.needsDryRun) {
      // In a scratch schema it is rolled back, which spares a second seeding.
      const isRolledBack = (await store.seeded(seed)).isolation?.schemas !== undefined;
      const checkout = await store.checkOut(seed, !isRolledBack, 'dry-run');
      await ThreadGroup.runJob('dryRun', this.spec(series, checkout.endpoint, [0]), signal);
      await checkout.afterClose();
    }
    // As the user wrote them, not as scratch schemas had them renamed.
    const written = compileScripts(seed.workload, series.database, series.variables).statements;
    const statements = facts.statements.map((statement, index) =>
      written[index]!.control === 'begin' ? statement : { ...statement, text: written[index]!.text },
    );
    return {
      ...series,
      variables: { ...series.variables, ...variables },
      facts: { ...facts, statements, disk: store.disk },
    };
  }

  async tablesOf(series: Series): Promise<TableKeys[]> {
    const endpoint = await this.resources.storeOf(series).seeded(this.seedOf(series));
    return ThreadGroup.runJob('listTables', this.spec(series, endpoint, []), this.resources.context.signal);
  }

  /** As seeded. `table` is as the scripts write it. */
  async rowsIn(series: Series, table: string): Promise<number> {
    const key = this.keyOf(series) + table;
    if (!this.rowCounts.has(key)) {
      const spec = {
        ...this.spec(series, await this.resources.storeOf(series).seeded(this.seedOf(series)), []),
        table,
      };
      this.rowCounts.set(key, await ThreadGroup.runJob('countRows', spec, this.resources.context.signal));
    }
    return this.rowCounts.get(key)!;
  }

  checkOut(series: Series, name: string, isChanged = false): Promise<Checkout> {
    const writes =
      isChanged || (this.inspections.get(series.id)?.inspected.some((statement) => statement.writes) ?? false);
    return this.resources.storeOf(series).checkOut(this.seedOf(series), writes, name);
  }

  spec(series: Series, endpoint: Endpoint, stream: number[], onlyScript?: number): SeriesSpec {
    const workload = endpoint.workload ?? this.workloadOf(series);
    const scripts = workload.scripts.map((each, index) =>
      onlyScript === undefined ? each : { ...each, weight: Number(index === onlyScript) },
    );
    return {
      series: { ...series, prepare: series.prepare && endpoint.pooler !== 'transaction' },
      workload: { ...workload, scripts },
      endpoint,
      ...(this.inspections.get(series.id) ?? { inspected: [] }),
      seeding: { seed: this.randomSeed, stream, sequenceStart: this.sequenceEnds.get(this.keyOf(series)) ?? 0 },
      timeoutMs: this.resources.context.plan.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    };
  }

  /** For data that is never reset, whose next sample must not meet the same keys. */
  continueSequence(series: Series, sequenceEnd: number): void {
    this.sequenceEnds.set(this.keyOf(series), sequenceEnd);
  }

  private variablesToRead({ inPlace, workload, variables, varied }: Series): string[] {
    const { plan } = this.resources.context;
    const given = [...Object.keys(plan.variables), ...varied.map(({ name }) => name)];
    return Object.entries(this.workloads[workload]!.variables).flatMap(([name, variable]) =>
      inPlace && variable.inPlace && variables[name] === variable.default && !given.includes(name) ? name : [],
    );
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
    const { report, signal } = this.resources.context;
    const key = this.keyOf(series);
    const base = series.change === undefined ? undefined : this.seedOf({ ...series, change: undefined });
    const fill = async (endpoint: Endpoint, isOnlyTheChange = false): Promise<Settings> => {
      const activity = isOnlyTheChange ? `Applying ${variantName(series)}` : `Seeding ${series.workloadName}`;
      report(activity);
      this.sequenceEnds.set(key, (isOnlyTheChange && this.sequenceEnds.get(base!.key)) || 0);
      const spec = await this.setupSpec(series, endpoint);
      const { folder } = this.resources.storeOf(series);
      // A database and its copy, and each is seldom smaller than the text that it was loaded from.
      const bytes = 2 * sum(filesIn(sqlFor(spec.workload.setup, series.database)).map(({ bytes = 0 }) => bytes));
      if (folder && !isOnlyTheChange) checkRoom(folder, bytes, `Loading ${series.workloadName}`);
      if (isOnlyTheChange)
        spec.workload = { ...spec.workload, name: `the variant ${variantName(series)}`, setup: series.change! };
      const source = setupSource(spec.workload, series.database);
      const { sequenceEnd, settings, variables, dependsOn, isRandom } = await ThreadGroup.runJob(
        'setUp',
        spec,
        signal,
        (share) => report(`${activity}, ${Math.floor(share * 100)} %`),
      ).catch((error: unknown) => {
        throw withSetupFile(error, source);
      });
      const notes: SeedNotes = {
        name: series.workloadName,
        sequenceEnd,
        settings,
        variables,
        randomSeed: isRandom ? this.randomSeed : undefined,
        expiresAtMs: dependsOn && Date.now() + CLOCKED_ROWS_LAST_MS,
        files: filesIn(source.text).map(({ file, sha256 = '' }) => ({ file, sha256, stamp: stampOf(file) })),
      };
      note(notes);
      if (dependsOn !== 'outside') this.notes.set(key, notes);
      return settings;
    };
    const note = ({ files, variables, sequenceEnd }: SeedNotes): void => {
      if (files.length > 0) this.fileSeedings.push({ key, given: series.variables, used: variables });
      this.sequenceEnds.set(key, sequenceEnd);
    };
    return {
      key,
      identity: hashOf([key, Object.entries(series.settings).filter(([name]) => SHAPES_ROWS.test(name))]),
      series,
      workload: this.workloadOf(series),
      outline: () => this.outlineOf(series),
      fill,
      from: base && { seed: base, fill: (endpoint: Endpoint) => fill(endpoint, true) },
      notes: () => this.notes.get(key),
      takeUp: (notes) => {
        if (notes.randomSeed !== undefined && notes.randomSeed !== (this.chosenSeed ??= notes.randomSeed)) return false;
        note(notes);
        return true;
      },
    };
  }
}
