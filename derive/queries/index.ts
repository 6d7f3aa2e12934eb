// From logs and files of queries to weighted scripts for both databases.
//
// 1. `readQueries` reads each kind of transaction in the traffic against the catalog.
// 2. `writeScripts` settles where each value comes from, writes the other dialect, and proves it. A script that fails
//    or differs goes to `unproven/`, and is not in the plan.
import { sum } from '../../core/base/collections.ts';
import { InputError, messageOf } from '../../core/base/errors.ts';
import { formatShare } from '../../core/base/format.ts';
import { oneLine } from '../../core/base/text.ts';
import type { DeriveRequest } from '../../core/contracts/derive.ts';
import { MAX_SCRIPTS } from '../../core/plan/workload.ts';
import { loadParsers } from '../../engine/sql/parse.ts';
import type { Constant } from '../catalog.ts';
import type { Sighted } from '../data/disguise.ts';
import { plainScripts } from '../plain-scripts.ts';
import { checkAlive, type Loaded, type Scripts } from '../scripts.ts';
import type { ReadingSession } from '../sources/postgres-session.ts';
import { readTraffic, type Watcher } from '../traffic/index.ts';
import { msIn } from '../traffic/ledger.ts';
import type { Shape, Traffic, Transaction } from '../traffic/traffic.ts';
import { coverageOf } from './coverage.ts';
import { numbered, wordOf, type Ask } from './draws.ts';
import { disproof } from './proof.ts';
import { reasonsIn, reportOn, type Outcome } from './report.ts';
import { scriptOf, type Step } from './script.ts';
import { constantsOf, knownIn, readStatement, type Context } from './statements.ts';
import { Unusable } from '../translation/tree.ts';

export interface Queries extends Context {
  traffic: Traffic;
  kinds: { transaction: Transaction; steps: Step[] }[];
  constants: Constant[];
  sighted: Sighted[];
}

export type { Watcher };

const MOST_WEIGHT = 1e9;
/** Some will fail their proof, so more are read than a workload can hold. */
const MOST_KINDS_READ = 2 * MAX_SCRIPTS;
const UNPROVEN = 'They fail or differ on one database, and are in unproven/';
const TOO_RARE = `A workload holds ${MAX_SCRIPTS} scripts, and these cost less`;

/** One strange statement must not cost the user the rest of the log. */
function reasonFor(error: unknown, { strangers }: Context): string {
  const message = strangers?.maskedInQuotes(messageOf(error)) ?? messageOf(error);
  return error instanceof Unusable ? message : `Kilohertz could not make a script of them: ${message}`;
}

function leaveOut(
  traffic: Traffic,
  { costs, shapes }: Transaction,
  reason: string,
  { shape = shapes.find(({ role }) => role === 'work')!, script }: { shape?: Shape; script?: string } = {},
): void {
  traffic.ledger.missing.push({ reason, costs, place: shape.place, culprit: shape.text, script });
}

/** Where there are too many, those with the largest share of the time or of the statements come first. */
function inOrderOfWorth({ transactions }: Traffic): Transaction[] {
  if (transactions.length <= MAX_SCRIPTS) return transactions;
  const allMs = sum(transactions.map(({ costs }) => msIn(costs))) || Infinity;
  const allStatements = sum(transactions.map(({ statements }) => statements));
  const worths = new Map(
    transactions.map((each) => [each, msIn(each.costs) / allMs + each.statements / allStatements]),
  );
  return transactions.sort((a, b) => worths.get(b)! - worths.get(a)!);
}

/** A bare name is looked up as the transaction's session did. */
const contextOf = ({ searchPath }: Transaction, context: Context): Context =>
  searchPath ? { ...context, catalog: { ...context.catalog, searchPath } } : context;

/** Undefined when there are no queries to go by. If none are given, a live `server`'s pg_stat_statements is read. */
export async function readQueries(
  request: DeriveRequest,
  context: Context,
  watcher: Watcher,
  server?: ReadingSession,
): Promise<Queries | undefined> {
  const { traffic, isGiven } = await readTraffic(request, context.catalog, watcher, server);
  const { strangers } = context;
  if (strangers) traffic.ledger.masked = (example) => strangers.masked(example);
  await loadParsers();
  const kinds: Queries['kinds'] = [];
  for (const transaction of inOrderOfWorth(traffic)) {
    let reading = transaction.shapes[0]!;
    try {
      if (kinds.length === MOST_KINDS_READ) throw new Unusable(TOO_RARE);
      const samples = transaction.sample.read().slice(0, 400);
      const steps = transaction.shapes.map((shape, at): Step => {
        reading = shape;
        if (shape.role !== 'work' || /^(savepoint|release|rollback)\b/i.test(shape.text)) return shape.text;
        return readStatement(
          { ...shape, text: strangers?.replacedIn(shape.text) ?? shape.text },
          samples.map(({ sent }) => sent[at]![0]!.slots),
          contextOf(transaction, context),
        );
      });
      kinds.push({ transaction, steps });
    } catch (error) {
      leaveOut(traffic, transaction, reasonFor(error, context), { shape: reading });
    }
  }
  const queries = kinds.flatMap(({ steps }) => steps.filter((step) => typeof step !== 'string'));
  if (isGiven && kinds.length === 0) {
    const { missing, aside } = reasonsIn(traffic);
    const { reason, place, example } = [...missing, ...aside][0]!;
    throw new InputError(
      {
        ...place,
        reason: `none of the statements can be used. ${reason}${example ? `, as here: ${oneLine(example, 120)}` : '.'}`,
      },
      'queries',
    );
  }
  if (!isGiven && queries.every(({ tree }) => tree.uses.length === 0)) return undefined;
  const constants = new Map(queries.flatMap(constantsOf).map((constant) => [JSON.stringify(constant), constant]));
  const sighted = queries.map(({ sql, mentions }) => ({ sql, values: mentions.flatMap(knownIn) }));
  return { ...context, traffic, kinds, constants: [...constants.values()], sighted };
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
    const script = await scriptOf(steps, contextOf(transaction, queries), ask).catch((error: unknown) =>
      leaveOut(traffic, transaction, reasonFor(error, queries)),
    );
    const problem =
      script && (script.unwritten ?? (await disproof(name, script.rehearsal, loaded, unalike, watcher.signal)));
    if (!script || problem) await checkAlive(loaded);
    if (!script) continue;
    if (problem) leaveOut(traffic, transaction, UNPROVEN, { script: name });
    outcomes.push({ name, transaction, script, problem: problem ?? undefined, weight: transaction.count });
  }
  watcher.report('Weighing what the scripts cover');
  const coverage = await coverageOf(traffic, outcomes, queries.catalog.dialect, loaded, watcher.signal);
  await checkAlive(loaded);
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
    coverage,
    traffic: traffic.pace.traffic(
      sum(proven().map(({ weight }) => weight)) / sum(traffic.transactions.map(({ count }) => count)),
    ),
    ...reportOn(traffic, outcomes, coverage),
  };
  if (written.scripts.length > 0) return written;
  // The folder is still of use, for editing what failed.
  const plain = await plainScripts(queries.catalog, loaded);
  const { omissions, report, files, unproven, lead } = written;
  return {
    ...plain,
    files,
    unproven,
    coverage,
    lead,
    omissions: [...omissions, ...plain.omissions],
    report: [...report, ...plain.report],
  };
}
