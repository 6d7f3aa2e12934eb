// From logs and files of queries to weighted scripts for both databases.
//
// 1. `readQueries` streams the sources into `Traffic`, and reads each kind of transaction against the catalog.
// 2. `writeScripts` settles where each value comes from, writes the other dialect, and proves it. A script that fails
//    or differs goes to `unproven/`, and is not in the plan.
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { loadModule } from 'libpg-query';
import { maxBy, sum } from '../../../core/base/collections.ts';
import { InputError, messageOf } from '../../../core/base/errors.ts';
import { formatShare } from '../../../core/base/format.ts';
import { oneLine } from '../../../core/base/text.ts';
import type { DeriveRequest } from '../../../core/contracts/derive.ts';
import { MAX_SCRIPTS } from '../../../core/plan/workload.ts';
import { readStart, readText } from '../../documents/files.ts';
import type { Constant } from '../catalog.ts';
import { plainScripts } from '../plain-scripts.ts';
import type { Loaded, Scripts } from '../scripts.ts';
import type { ReadingSession } from '../sources/postgres-session.ts';
import { numbered, wordOf, type Ask } from './draws.ts';
import { chunksOf } from '../traffic/log-entries.ts';
import { readLog } from '../traffic/logs.ts';
import { disproof } from './proof.ts';
import {
  countedOn,
  isStatStatements,
  parseStatStatements,
  readCounted,
  readQueryFile,
} from '../traffic/query-files.ts';
import { reportOn, type Outcome } from './report.ts';
import { scriptOf, type Step } from './script.ts';
import { constantsOf, readStatement, type Context } from './statements.ts';
import { Traffic, type Transaction } from '../traffic/traffic.ts';
import { Unusable } from './tree.ts';

export interface Queries extends Context {
  traffic: Traffic;
  kinds: { transaction: Transaction; steps: Step[] }[];
  constants: Constant[];
}

export interface Watcher {
  signal: AbortSignal;
  report: (activity: string) => void;
}

const MAX_FILE_BYTES = 64 * 2 ** 20;
const MOST_WEIGHT = 1e9;
/** Some will fail their proof, so more are read than a workload can hold. */
const MOST_KINDS_READ = 2 * MAX_SCRIPTS;
const TOO_RARE = `A workload holds ${MAX_SCRIPTS} scripts, and these are rarer`;

async function trafficOf(
  { logs = [], queries = [], pastedQueries }: DeriveRequest,
  { catalog }: Context,
  watcher: Watcher,
): Promise<Traffic> {
  const traffic = new Traffic();
  const readWhole = (text: string, source: string): void =>
    isStatStatements(text)
      ? readCounted(parseStatStatements(text, source), source, traffic)
      : readQueryFile(text, source, catalog.dialect, traffic);
  for (const path of logs) {
    if (catalog.dialect !== 'postgres')
      throw new InputError(
        `${path} is given as a PostgreSQL log, but the source is SQLite's. Give its statements with --queries.`,
        'logs',
      );
    const bytes = statSync(path, { throwIfNoEntry: false })?.size;
    const activity = `Reading ${basename(path)}`;
    const chunks = chunksOf(path, watcher.signal, (done) =>
      watcher.report(bytes ? `${activity}, ${formatShare(done / bytes)}` : activity),
    );
    if (bytes && isStatStatements(readStart(path, 4000).toString()))
      readWhole(readText(path, MAX_FILE_BYTES), basename(path));
    else await readLog(path, chunks, traffic);
  }
  for (const path of queries) readWhole(readText(path, MAX_FILE_BYTES), basename(path));
  if (pastedQueries?.trim()) readWhole(pastedQueries, 'The pasted queries');
  return traffic;
}

/** One strange statement must not cost the user the rest of the log. */
const reasonFor = (error: unknown): string =>
  error instanceof Unusable ? error.message : `Kilohertz could not make a script of them: ${messageOf(error)}`;

function leaveOut(
  traffic: Traffic,
  { statements, shapes }: Transaction,
  reason: string,
  shape = shapes.find(({ role }) => role === 'work')!,
): void {
  traffic.leaveOut(reason, statements, shape.text, shape.place);
}

/** Undefined when there are no queries to go by. If none are given, a live `server`'s pg_stat_statements is read. */
export async function readQueries(
  request: DeriveRequest,
  context: Context,
  watcher: Watcher,
  server?: ReadingSession,
): Promise<Queries | undefined> {
  const traffic = await trafficOf(request, context, watcher);
  const areGiven = traffic.statements > 0;
  if (!areGiven && server) readCounted(await countedOn(server), 'pg_stat_statements', traffic);
  await loadModule();
  const kinds: Queries['kinds'] = [];
  for (const transaction of traffic.transactions) {
    let reading = transaction.shapes[0]!;
    try {
      if (kinds.length === MOST_KINDS_READ) throw new Unusable(TOO_RARE);
      const steps = transaction.shapes.map((shape, at): Step => {
        reading = shape;
        if (shape.role !== 'work' || /^(savepoint|release|rollback)\b/i.test(shape.text)) return shape.text;
        return readStatement(
          shape,
          transaction.samples.map((sample) => sample[at]!),
          context,
        );
      });
      kinds.push({ transaction, steps });
    } catch (error) {
      leaveOut(traffic, transaction, reasonFor(error), reading);
    }
  }
  const queries = kinds.flatMap(({ steps }) => steps.filter((step) => typeof step !== 'string'));
  if (areGiven && kinds.length === 0) {
    const [reason, { place, example }] = maxBy([...traffic.leftOut], ([, { statements }]) => statements)!;
    throw new InputError(
      { ...place, reason: `none of the statements can be used. ${reason}, as here: ${oneLine(example, 120)}` },
      'queries',
    );
  }
  if (!areGiven && queries.every(({ tree }) => tree.uses.length === 0)) return undefined;
  const constants = new Map(queries.flatMap(constantsOf).map((constant) => [JSON.stringify(constant), constant]));
  return { ...context, traffic, kinds, constants: [...constants.values()] };
}

/** Such as insert-comments: its first write, or else its first read. */
function nameOf(steps: readonly Step[]): string {
  const queries = steps.filter((step) => typeof step !== 'string');
  const { verb, tree } = queries.find((query) => query.verb !== 'select') ?? queries[0] ?? {};
  return `${verb ?? 'savepoint'} ${(tree?.target ?? tree?.uses[0])?.relation.id ?? ''}`;
}

function askerOf({ postgres }: Loaded): Ask {
  const answers = new Map<string, ReturnType<Ask>>();
  return (text) => {
    if (!answers.has(text))
      answers.set(
        text,
        postgres.query<(string | null)[]>({ text, rowMode: 'array' }).then(
          ({ rows }) => rows[0],
          () => undefined,
        ),
      );
    return answers.get(text)!;
  };
}

export async function writeScripts(queries: Queries, loaded: Loaded, watcher: Watcher): Promise<Scripts> {
  const { traffic, kinds } = queries;
  const ask = askerOf(loaded);
  // PostgreSQL respells a made-up range or amount of money, and SQLite keeps it as it was made.
  const columns = queries.isCopy ? [] : queries.catalog.tables.flatMap((table) => table.columns);
  const unalike = new Set(
    columns.filter(({ kind }) => kind === 'other' || kind === 'interval').map(({ name }) => name),
  );
  const names = new Set<string>();
  const outcomes: Outcome[] = [];
  const proven = (): Outcome[] => outcomes.filter(({ problem }) => !problem);
  for (const [index, { transaction, steps }] of kinds.entries()) {
    if (proven().length === MAX_SCRIPTS) {
      leaveOut(traffic, transaction, TOO_RARE);
      continue;
    }
    watcher.report(`Proving scripts on both databases, ${formatShare(index / kinds.length)}`);
    const name = numbered(wordOf(transaction.name ?? nameOf(steps)).replaceAll('_', '-'), names);
    const script = await scriptOf(steps, queries, ask).catch((error: unknown) =>
      leaveOut(traffic, transaction, reasonFor(error)),
    );
    if (!script) continue;
    const problem = script.unwritten ?? (await disproof(name, script.rehearsal, loaded, unalike, watcher.signal));
    if (problem) leaveOut(traffic, transaction, 'They fail or differ on one database, and are in unproven/');
    outcomes.push({ name, script, problem, weight: transaction.count });
  }
  const scale = Math.min(1, MOST_WEIGHT / sum(outcomes.map(({ weight }) => weight)));
  const written = {
    scripts: proven().map(({ name, weight, script }) => ({ name, weight: Math.ceil(weight * scale), sql: script.sql })),
    files: Object.fromEntries(
      outcomes.flatMap(({ name, script, problem }) =>
        Object.entries(problem ? script.sql : {}).map(([dialect, sql]) => [
          `unproven/${name}.${dialect}.sql`,
          sql as string,
        ]),
      ),
    ),
    unproven: outcomes.flatMap(({ name, weight, script: { sql }, problem }) =>
      problem
        ? {
            name,
            weight: Math.ceil(weight * scale),
            sql,
            reason: typeof problem === 'string' ? problem : problem.reason,
          }
        : [],
    ),
    ...reportOn(traffic, outcomes),
  };
  if (written.scripts.length > 0) return written;
  // The folder is still of use, for editing what failed.
  const plain = await plainScripts(queries.catalog, loaded);
  const { omissions, report, files, unproven } = written;
  return {
    ...plain,
    files,
    unproven,
    omissions: [...omissions, ...plain.omissions],
    report: [...report, ...plain.report],
  };
}
