import { basename } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { quoteText } from '../../core/base/sql-quotes.ts';
import { InputError, type Place } from '../../core/base/errors.ts';
import type { SeriesSpec, SetUp } from '../messages.ts';
import { countLines, piecesOf, type Piece } from '../../core/script/dump-pieces.ts';
import { compile, type CompileOptions, type Program } from '../../core/script/program.ts';
import { visitSchemas } from '../../core/script/schemas.ts';
import { Scope } from '../../core/script/scope.ts';
import { renamingTo } from '../../core/script/stand-ins.ts';
import { renderSql } from '../../core/script/statement.ts';
import { PROGRESS } from '../../core/script/steps.ts';
import { toDouble } from '../../core/script/value.ts';
import { setupSource } from '../../core/script/sources.ts';
import type { ResultSet, Rows, Runner } from '../drivers/connection.ts';
import { query, QueryError } from '../drivers/query.ts';
import { capture, scriptFault } from '../clients/variables.ts';
import { Dependence } from './dependence.ts';
import { dumpText } from './dump-text.ts';
import { refusal, walk, withConnection, type JobContext, type OneOffJob } from './job.ts';
import type { Mender } from './mending/mender.ts';

const ROUND_TRIP_CHARACTERS = 256 * 1024;
const REPORT_EVERY_MS = 100;
/** Older dumps create `public`, which is already there, as is the scratch schema that stands in for it. */
const CREATES_DEFAULT_SCHEMA = /^create\s+schema\s+(?=("?public"?|kilohertz_[\da-f]{12}_\d+_0)(\s|$))/i;
const POLICY_FOR_ROLES = /^create\s+policy\s[^(]*\sto\s/i;
/** A virtual table makes these itself, and a newer sqlite3 lists them without IF NOT EXISTS. */
const CREATES_SHADOW_TABLE =
  /^CREATE TABLE (?=(['"]).+?_(data|idx|content|docsize|config|segments|segdir|stat|rowid|node|parent)\1\()/;
const USES_SEED = /:(default|random)_seed\b|^\s*\\set\b.*\b(hash\w*|permute)\s*\(/im;
const SOUNDS_LIKE_PG_DUMP = /^(unknown database|near "SET": syntax error)/;

/** A dump's statement as it must be in a database that it did not come from. */
function adapted(sql: string, { series, isSource }: SeriesSpec): string {
  if (series.database === 'sqlite') return sql.replace(CREATES_SHADOW_TABLE, '$&IF NOT EXISTS ');
  // A policy for a role that this server lacks would apply to no client.
  if (!isSource && POLICY_FOR_ROLES.test(sql))
    return `DO $kilohertz$ BEGIN ${sql}; EXCEPTION WHEN undefined_object THEN IF SQLERRM NOT LIKE 'role %' THEN RAISE; END IF; END $kilohertz$`;
  return sql.replace(CREATES_DEFAULT_SCHEMA, 'CREATE SCHEMA IF NOT EXISTS ');
}

const optionsFor = ({ series }: SeriesSpec): CompileOptions => ({
  dialect: series.database,
  variables: series.variables,
  isSetup: true,
  splitsJoins: true,
});

/** Runs a set-up's text, and the files that it loads, on one connection and with one set of variables. */
class Loader {
  private readonly spec: SeriesSpec;
  private readonly context: JobContext;
  private readonly report: (share: number) => void;
  private readonly whole: Program;
  private readonly runner: Runner | Mender;
  private readonly scope: Scope;
  private readonly dependence: Dependence;
  private reportedMs = 0;

  constructor(spec: SeriesSpec, whole: Program, context: JobContext, runner: Runner, report: (share: number) => void) {
    this.spec = spec;
    this.context = context;
    this.report = report;
    this.whole = whole;
    this.runner = runner;
    this.scope = new Scope(whole.slots, spec.series.variables, spec.seeding);
    this.dependence = new Dependence(setupSource(spec.workload, spec.series.database).text);
  }

  async runAll(name: string): Promise<SetUp> {
    const { driver, connection } = this.context;
    await this.run(this.whole);
    return this.blaming({ source: name, line: this.whole.scripts[0]!.at(-1)?.line ?? 0 }, async () => {
      await this.runner.finish();
      const settings: Record<string, string> = {};
      for (const name of this.whole.databaseSettings)
        settings[name] = (await query(connection, `SELECT current_setting(${quoteText(name)}, true)`))[0]![0]!;
      const unused = new Scope(this.whole.slots, {}, this.spec.seeding).random;
      const { text } = setupSource(this.spec.workload, this.spec.series.database);
      return {
        dependsOn: this.dependence.value,
        isRandom: this.scope.random.uint32() !== unused.uint32() || USES_SEED.test(text),
        missing: 'missing' in this.runner ? this.runner.missing : [],
        sequenceEnd: this.scope.sequenceEnd,
        settings: { ...settings, ...(await driver.finishSetup(connection, this.spec)) },
        variables: this.whole.slots.names,
      };
    });
  }

  /** Turns what the database says into a mistake at `place`, or at the line of the row that it names. */
  private async blaming<T>(place: Place, action: () => Promise<T>, lineOf?: (row: number) => number): Promise<T> {
    try {
      return await action();
    } catch (error) {
      if (!(error instanceof QueryError) || error.failure.kind === 'fatal') throw error;
      const { code, row, message } = error.failure;
      const said = SOUNDS_LIKE_PG_DUMP.test(message)
        ? `${refusal(this.context.driver, message)}. To take a PostgreSQL dump to SQLite, use "kilohertz derive"`
        : refusal(this.context.driver, message);
      const line = (row && lineOf?.(row)) || place.line;
      throw scriptFault({ source: place.source, line }, code === 'ISOLATION' ? message : said);
    }
  }

  /** Reports now and then, and throws once stopped. Returns whether it was time to. */
  private tick(share?: () => number): boolean {
    const { scheduler } = this.context;
    if (scheduler.tick() - this.reportedMs <= REPORT_EVERY_MS) return false;
    this.reportedMs = scheduler.nowMs;
    if (scheduler.isStopped) throw new Error('Stopped.');
    if (share) this.report(share());
    return true;
  }

  /** `streamed` are the rows of a COPY that ends the program. */
  private async run(program: Program, streamed?: Rows): Promise<void> {
    const { runner, scope } = this;
    const steps = program.scripts[0]!;
    const send = (place: Place, sql: string, rows?: Rows): Promise<ResultSet[]> =>
      this.blaming(place, () => runner.run(sql, rows), rows && ((row) => place.line + countLines(sql) + row));
    /** Inside a loop, rows go in one transaction, and to a server many to a round trip. */
    let loop: { lastStep: number; ownsTransaction: boolean } | undefined;
    let unsent = '';
    let latest: Place = steps[0]!;
    const flush = async (): Promise<void> => {
      if (unsent) await send(latest, unsent);
      unsent = '';
    };
    const places = new Map(steps.map((step, index) => [step, index]));
    const seen = new Set<unknown>();
    const leaveLoop = async (): Promise<void> => {
      await flush();
      if (loop?.ownsTransaction && runner.inTransaction) await send(latest, 'COMMIT');
      loop = undefined;
    };

    for (const { step, statement, values } of walk(steps, scope, program.slots)) {
      const place = places.get(step)!;
      if (loop && place > loop.lastStep) await leaveLoop();
      if (step.kind === PROGRESS && !loop) {
        const lastStep = place - 1 + steps[place - 1]!.skip;
        const hasOwnControl = steps.slice(place, lastStep).some((each) => each.statement?.control);
        loop = { lastStep, ownsTransaction: !runner.inTransaction && !hasOwnControl };
        if (loop.ownsTransaction) await send(step, 'BEGIN');
      }
      if (this.tick(step.kind === PROGRESS ? () => toDouble(step.expression(scope)) : undefined))
        await yieldToEventLoop();
      const input = program.inputs.get(step);
      if (typeof input === 'object') {
        await flush();
        await this.load(input.file);
      }
      if (!statement) continue;
      const sql = adapted(renderSql(statement, values), this.spec);
      if (!seen.has(statement)) this.dependence.see(sql);
      seen.add(statement);
      const rows =
        typeof input === 'string' ? (step === steps.at(-1) && streamed) || (input ? [input] : []) : undefined;
      // A guard must see each statement that defines something or ends a transaction.
      const mayBeJoined = !this.spec.endpoint.isolation || /^(insert|update|delete|select|with)\b/i.test(sql);
      if (loop && !this.context.driver.database.isEmbedded && !statement.capture && !rows && mayBeJoined) {
        latest = statement;
        if ((unsent += `${sql};`).length > ROUND_TRIP_CHARACTERS) await flush();
        continue;
      }
      await flush();
      const results = await send((latest = statement), sql, rows);
      const failure = statement.capture && capture(statement, results, scope, program.slots);
      if (failure) await this.blaming(statement, () => Promise.reject(new QueryError(failure)));
    }
    await leaveLoop();
  }

  private async load(file: string): Promise<void> {
    const { spec } = this;
    const name = basename(file);
    const blocks = dumpText(file, spec.pgRestore, (share) => this.tick(() => share));
    for await (const piece of piecesOf(blocks, name, spec.series.database)) {
      if (piece.kind === 'inserts') await this.insert(name, piece);
      else await this.runPiece(name, piece);
    }
  }

  private renamed(sql: string): string {
    const standIns = this.spec.endpoint.isolation?.schemas?.standIns;
    return standIns ? visitSchemas(sql, renamingTo(standIns)) : sql;
  }

  private insert(source: string, { line, head, tails, lines }: Piece & { kind: 'inserts' }): Promise<unknown> {
    const { driver, connection } = this.context;
    const renamedHead = this.renamed(head);
    this.dependence.seeRows(tails[0]!.slice(0, 2000));
    const statements = tails.map((tail) => renamedHead + tail);
    return this.blaming<unknown>(
      { source, line },
      () => driver.insertRows?.(connection, statements) ?? this.runner.run(statements.join('')),
      (row) => lines[row - 1]!,
    );
  }

  private async runPiece(name: string, { line, text, rows }: Piece & { kind: 'script' }): Promise<void> {
    const { spec, whole, scope } = this;
    const source = { name, text: this.renamed(text), linesBefore: line - 1 };
    const program = compile([source], { ...optionsFor(spec), partOf: whole });
    if (whole.slots.names.length > scope.variables.length) {
      const { variables } = new Scope(whole.slots, spec.series.variables, spec.seeding);
      scope.variables.push(...variables.slice(scope.variables.length));
    }
    await this.run(program, rows);
  }
}

async function runnerFor(spec: SeriesSpec, { driver, connection }: JobContext): Promise<Runner> {
  const runner = driver.runnerFor(connection, spec);
  if (!spec.isSource) return runner;
  return spec.series.database === 'sqlite'
    ? (await import('./mending/sqlite.ts')).sqliteMender(runner, connection)
    : (await import('./mending/postgres.ts')).postgresMender(runner);
}

/** Runs a workload's set-up. */
export function setUp(job: OneOffJob, report: (share: number) => void): Promise<SetUp> {
  const { workload, series } = job.spec;
  if (series.inPlace) throw new InputError('A set-up is never run on tables used in place.', 'inPlace');
  const source = setupSource(workload, series.database);
  const program = compile([source], optionsFor(job.spec));
  return withConnection(job, { isSetup: true }, async (context) =>
    new Loader(job.spec, program, context, await runnerFor(job.spec, context), report).runAll(source.name),
  );
}
