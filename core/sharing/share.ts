// What of a plan or a run may leave in an export. Every format is made from what this returns.
import { DIALECTS, type Dialect } from '../databases/index.ts';
import { dialectOf, remoteUrlOf, targetKind } from '../databases/target.ts';
import { findingsOf } from '../findings/index.ts';
import { dialectsOf, experimentsOf, type Experiment, type Plan } from '../plan/plan.ts';
import type { SchemaVariant } from '../plan/variant-schema.ts';
import { mapSql, type Sql, type Workload } from '../plan/workload.ts';
import type { RunEvent } from '../run/events.ts';
import type { Facts, GenericPlan, Run, Series } from '../run/run.ts';
import type { Sample } from '../run/sample.ts';
import { referenceIn } from '../script/load-line.ts';
import { sqlFor } from '../script/sources.ts';
import type { Entrant, Tuning } from '../tuning/tuning.ts';
import { blankMessage, blankPlanLine } from './messages.ts';
import { withTwins } from './twins.ts';
import { each, fields, keep, type Rules } from './policy.ts';
import { commandWithoutValues, NAMES_ROWS, sharedRehearsal } from './rehearsal.ts';
import { BLANK, blankStatement, drawsListedValues, holdsRows, isCutShort, outlineOf } from './sql.ts';
import { mapParts, partsIn, withheldBy, withheldLine, type Withheld } from './withheld.ts';

/** Gives a text's file, size and hash. `name` stands for a file that is not known. */
export type Naming = (text: string, name: string) => Withheld;

const ownWorkloads = ({ workloads }: Experiment): Workload[] => workloads.filter((named) => typeof named !== 'string');
const isDerived = ({ omissions }: Workload): boolean => omissions !== undefined;

/** Whether a value in its SQL may be one of the user's: it is derived, brings rows, or is about existing ones. */
function hasPrivateSql(experiment: Experiment): boolean {
  const { databases, inPlace, variants = [] } = experiment;
  const kinds = databases.map(targetKind);
  const isAny = (sql: Sql, test: (text: string, dialect: Dialect) => boolean): boolean =>
    (typeof sql === 'string' ? databases.map(dialectOf) : DIALECTS).some((of) => test(sqlFor(sql, of), of));
  return (
    inPlace ||
    kinds.includes('file') ||
    variants.some(({ sql }) => isAny(sql, holdsRows)) ||
    ownWorkloads(experiment).some(
      (workload) =>
        isDerived(workload) ||
        (kinds.includes('server') && !isAny(workload.setup, (text) => text.trim() !== '')) ||
        workload.scripts.some(({ sql, logged }) => logged !== undefined || isAny(sql, drawsListedValues)) ||
        isAny(workload.setup, holdsRows),
    )
  );
}

/** SQL on a server can read any table there, and a remote server answers from its own database. */
const mayMeetRows = (experiment: Experiment): boolean =>
  remoteUrlOf(experiment) !== undefined ||
  (experiment.databases.some((target) => targetKind(target) === 'server') &&
    ownWorkloads(experiment).length + (experiment.variants?.length ?? 0) > 0);

/** The rules for one plan, and for what a run of it holds. */
export class Redactor {
  private readonly source: Plan;
  private readonly naming: Naming;
  private readonly hidesSql: boolean;
  private readonly migrationBringsRows: boolean;
  private readonly hidesAnswers: boolean;
  /** A run holds each text twice, and a large one is slow to read. */
  private readonly done = new Map<string, string>();

  constructor(plan: Plan, naming: Naming) {
    this.source = plan;
    this.naming = naming;
    const isPrivate = experimentsOf(plan).some(hasPrivateSql);
    this.migrationBringsRows = DIALECTS.some((of) => {
      const migration = sqlFor(plan.rehearsal?.migration ?? '', of);
      return holdsRows(migration, of) || (isPrivate && NAMES_ROWS.test(migration));
    });
    this.hidesSql = this.migrationBringsRows || isPrivate;
    this.hidesAnswers = this.hidesSql || experimentsOf(plan).some(mayMeetRows);
  }

  private text(text: string, dialect: Dialect, name: string, isSetup: boolean, from?: Workload): string {
    if (!this.hidesSql) return text;
    const keepsRanges = !from || !isDerived(from);
    const withhold = (part: string, partName = name): string => {
      if (withheldBy(part) || referenceIn(part)) return part;
      const outline = outlineOf(part, { dialect, isSetup, keepsRanges });
      if (outline === undefined) return part;
      const line = withheldLine(this.naming(part, keepsRanges ? partName : `${from.name}/${partName}`));
      return `${line}\n${outline}`.trimEnd();
    };
    if (!this.done.has(text)) {
      // A row may have a line that looks like the start of another file.
      const isMiscut = partsIn(text).some((part) => !withheldBy(part) && isCutShort(part, dialect));
      this.done.set(text, isMiscut ? withheldLine(this.naming(text, name)) : mapParts(text, withhold));
    }
    return this.done.get(text)!;
  }

  private sql(sql: Sql, nameFor: (dialect: Dialect) => string, isSetup: boolean, from?: Workload): Sql {
    const change = (text: string, dialect: Dialect): string =>
      this.text(text, dialect, nameFor(dialect), isSetup, from);
    if (typeof sql === 'string') return change(sql, dialectsOf(this.source).at(-1)!);
    return Object.fromEntries(Object.entries(sql).map(([of, text]) => [of, text && change(text, of as Dialect)]));
  }

  private change(text: string): string {
    return this.text(text, dialectsOf(this.source).at(-1)!, 'a variant', true);
  }

  private readonly message = (text: string): string => (this.hidesAnswers ? blankMessage(text) : text);

  workload(workload: Workload): Workload {
    type Script = Workload['scripts'][number];
    const fileOf = ({ name }: Script, dialect: Dialect): string =>
      isDerived(workload) ? `scripts/${name}.${dialect}.sql` : name;
    const script = (one: Script): Script =>
      fields<Script>({
        name: keep,
        route: keep,
        logged: (logged) =>
          mapSql(logged, (text) =>
            withheldBy(text) ? text : withheldLine(this.naming(text, `the logged values of ${one.name}`)),
          ),
        sql: (sql) => this.sql(sql, (dialect) => fileOf(one, dialect), false, workload),
      })(one);
    return fields<Workload>({
      name: keep,
      description: keep,
      variables: keep,
      settings: keep,
      omissions: keep,
      coverage: keep,
      origin: keep,
      setup: (sql) => this.sql(sql, () => 'the set-up', true, workload),
      check: (sql) => this.sql(sql, () => 'the check', false, workload),
      scripts: each(script),
    })(workload);
  }

  plan(plan: Plan): Plan {
    const experiment: Rules<Experiment> = {
      ...{ label: keep, databases: keep, accesses: keep, concurrency: keep, http: keep },
      ...{ vary: keep, settings: keep, variables: keep },
      workloads: each((named) => (typeof named === 'string' ? named : this.workload(named))),
      variants: each(fields<SchemaVariant>({ name: keep, sql: (sql) => this.sql(sql, () => 'a variant', true) })),
    };
    return fields<Plan>({
      ...experiment,
      ...{ $schema: keep, name: keep, description: keep, published: keep, tune: keep, dir: keep, keep },
      ...{ on: keep, loadFrom: keep, sshConfig: keep, image: keep, listen: keep },
      alongside: each(fields<Experiment>(experiment)),
      rehearsal: fields<NonNullable<Plan['rehearsal']>>({
        migration: (sql) => (this.migrationBringsRows ? this.sql(sql, () => 'the migration', true) : sql),
        command: this.hidesSql ? commandWithoutValues : keep,
      }),
    })(plan);
  }

  private isBuiltIn(name: string): boolean {
    return !experimentsOf(this.source).some((one) => ownWorkloads(one).some((own) => own.name === name));
  }

  private series(series: Series): Series {
    const { hidesAnswers } = this;
    const hidesText = this.hidesSql && !this.isBuiltIn(series.workloadName);
    const statement = fields<Facts['statements'][number]>({
      scans: keep,
      text: (text) => (hidesText ? blankStatement(text, series.database) : text),
      plan: hidesAnswers ? each(blankPlanLine) : keep,
      genericPlan: fields<GenericPlan>({
        generic: keep,
        custom: keep,
        values: hidesAnswers ? each(() => BLANK) : keep,
      }),
    });
    return fields<Series>({
      ...{ label: keep, side: keep, workloadName: keep, target: keep, access: keep, concurrency: keep, http: keep },
      ...{ variant: keep, varied: keep, settings: keep, variables: keep },
      change: (text) => this.change(text),
      facts: fields<Facts>({
        version: keep,
        settings: keep,
        ignored: keep,
        disk: keep,
        statements: (all) => withTwins(all, all.map(statement)),
      }),
    })(series);
  }

  private readonly sample = fields<Sample>({
    agents: keep,
    waits: keep,
    rehearsal: (rehearsal) =>
      sharedRehearsal(
        rehearsal,
        this.migrationBringsRows || (this.hidesSql && this.source.rehearsal?.command !== undefined),
        this.message,
      ),
    errorMessages: (all) => Object.fromEntries(Object.entries(all).map(([code, text]) => [code, this.message(text)])),
  });

  private tuning(tuning: Tuning): Tuning {
    const entrant = (one: Entrant): Entrant =>
      fields<Entrant>({
        ...{ id: keep, reason: keep, cost: keep, setting: keep, access: keep, index: keep },
        // Kilohertz writes every other kind, from names alone.
        sql: (sql) => (one.kind === 'sql' ? this.change(sql) : sql),
        note: this.message,
      })(one);
    return fields<Tuning>({ changes: each(entrant), field: each(entrant) })(tuning);
  }

  run(run: Run): Run {
    const shared = fields<Run>({
      ...{ id: keep, name: keep, notes: keep, startedAt: keep, notices: keep, machine: keep, versions: keep },
      message: this.message,
      plan: (plan) => this.plan(plan),
      workloads: each((workload) => (this.isBuiltIn(workload.name) ? workload : this.workload(workload))),
      series: each((series) => this.series(series)),
      samples: each(this.sample),
      tuning: (tuning) => this.tuning(tuning),
      findings: this.hidesAnswers ? () => [] : keep,
    })(run);
    // Findings quote statements and messages, so they are found again in what is left.
    return this.hidesAnswers && run.findings.length > 0 ? { ...shared, findings: findingsOf(shared) } : shared;
  }

  event(event: RunEvent): RunEvent {
    switch (event.type) {
      case 'started':
        return { ...event, run: this.run(event.run) };
      case 'sample':
        return { ...event, sample: this.sample(event.sample) };
      case 'part':
        return { ...event, sample: event.sample && this.sample(event.sample) };
      case 'series':
        return { ...event, series: this.series(event.series) };
      case 'tuning':
        return { ...event, tuning: this.tuning(event.tuning) };
      case 'finished':
        return { ...event, message: event.message && this.message(event.message) };
      case 'capacity':
      case 'progress':
        return event;
    }
  }
}
