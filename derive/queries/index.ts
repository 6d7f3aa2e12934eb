// From logs and files of queries to weighted scripts.
//
// 1. `readQueries` reads each kind of transaction in the traffic against the catalog.
// 2. `writeScripts` settles where each value comes from, writes the other dialect, and proves each script alone and
//    among the others. One that fails or differs on the other database runs only on its own, and is in `unproven/`.
import { sum, unique } from '../../core/base/collections.ts';
import { InputError, messageOf } from '../../core/base/errors.ts';
import { formatShare } from '../../core/base/format.ts';
import { oneLine } from '../../core/base/text.ts';
import type { DeriveRequest } from '../../core/contracts/derive.ts';
import type { Settings } from '../../core/databases/database.ts';
import type { Dialect } from '../../core/databases/index.ts';
import { MAX_SCRIPTS } from '../../core/plan/workload.ts';
import type { Constant } from '../catalog.ts';
import type { Sighted } from '../data/disguise.ts';
import type { Rows } from '../data/index.ts';
import { plainScripts } from '../plain-scripts.ts';
import { checkAlive, type Loaded, type Scripts } from '../scripts.ts';
import type { ReadingSession } from '../sources/postgres-session.ts';
import type { Source } from '../sources/source.ts';
import { readTraffic, type Watcher } from '../traffic/index.ts';
import { msIn } from '../traffic/ledger.ts';
import type { Shape, Traffic, Transaction } from '../traffic/traffic.ts';
import { Unusable } from '../translation/tree.ts';
import { coverageOf } from './coverage.ts';
import { Crowds } from './crowds.ts';
import { findHiddenWrites } from './hidden-writes.ts';
import { readKind, Unreadable, type Kind } from './kinds.ts';
import { LoggedValues } from './logged-values.ts';
import { findLookups } from './lookups.ts';
import { proveTogether } from './mix.ts';
import { nameOf } from './names.ts';
import { NewParents } from './new-parents.ts';
import type { Outcome } from './outcome.ts';
import { partnersIn } from './partners.ts';
import { prove } from './proof.ts';
import { reasonsIn, reportOn } from './report.ts';
import { scratchOf } from './scratch.ts';
import { scriptOf } from './script.ts';
import { CarriedSettings } from './settings.ts';
import { textOf } from './shapes.ts';
import { constantsOf, knownIn, type Context, type Mention } from './statements.ts';
import { Supply } from './supply.ts';
import { Turnover } from './turnover.ts';
import { variantsOf } from './variants.ts';
import { Trials } from './trials.ts';
import type { Workshop } from './workshop.ts';

export interface Queries extends Context {
  traffic: Traffic;
  kinds: Kind[];
  constants: Constant[];
  sighted: Sighted[];
  serverSettings: Settings;
}

export type { Watcher };

const MOST_WEIGHT = 1e9;
const FINE_SCALE = 1000;
const UNPROVEN = 'Their scripts fail or differ, and are in unproven/';
const TOO_RARE = `A workload holds ${MAX_SCRIPTS} scripts, and these cost less`;

/** SQLite's users write text in double quotes too, and reports must not hold it. */
function withoutQuotedText(text: string, { catalog: { dialect, tables, views } }: Context): string {
  const isName = (word: string): boolean =>
    [...tables, ...views].some((each) => [each, ...each.columns].some(({ name }) => name.toLowerCase() === word));
  return dialect === 'sqlite'
    ? text.replace(/"([^"]*)"/g, (whole, word: string) => (isName(word.toLowerCase()) ? whole : '"…"'))
    : text;
}

const shownMessage = (message: string, context: Context): string =>
  context.strangers?.maskedInQuotes(message) ?? withoutQuotedText(message, context);

/** One strange statement must not cost the user the rest of the log. */
function reasonFor(error: unknown, context: Context): string {
  const message = shownMessage(messageOf(error), context);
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

const valuesOf = (mention: Mention): string[] =>
  mention.sent ? unique(mention.sent.flat(2)).flatMap((raw) => textOf(raw) ?? []) : knownIn(mention);

const thresholdsIn = (mentions: readonly Mention[]): Sighted['thresholds'] =>
  mentions.flatMap(({ role, column, constant }) =>
    column && constant && /^(low|high|equal|unequal)$/.test(role)
      ? { column: column.name, value: textOf(constant) ?? '' }
      : [],
  );

/** Not the tie of a page's last row, the guard of a value that is replaced, or a 0 for never. */
const matchedIn = (mentions: readonly Mention[]): Sighted['matched'] =>
  mentions.flatMap((mention) => {
    const { role, column, through } = mention;
    const isAlone = mentions.every((each) => each.column !== column || each.role === role);
    return column && role === 'equal' && !through && isAlone && knownIn(mention).some((text) => text !== '0')
      ? column
      : [];
  });

/** Undefined when there are no queries to go by. If none are given, a live `server`'s pg_stat_statements is read. */
export async function readQueries(
  request: DeriveRequest,
  context: Context,
  followsRows: boolean,
  watcher: Watcher,
  server?: ReadingSession,
): Promise<Queries | undefined> {
  const { traffic, isGiven, serverSettings } = await readTraffic(request, context.catalog, watcher, server);
  traffic.ledger.masked = (example) => context.strangers?.masked(example) ?? withoutQuotedText(example, context);
  const kinds: Kind[] = [];
  for (const transaction of inOrderOfWorth(traffic)) {
    try {
      const whole = kinds.length < MAX_SCRIPTS ? readKind(transaction, followsRows, context) : undefined;
      const variants = whole && variantsOf(whole)?.map(([each, part]) => readKind(each, followsRows, context, part));
      if (whole && kinds.length + (variants?.length ?? 1) <= MAX_SCRIPTS) kinds.push(...(variants ?? [whole]));
      else leaveOut(traffic, transaction, TOO_RARE);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      leaveOut(traffic, transaction, reasonFor(error.cause, context), error);
    }
  }
  const queries = kinds.flatMap((kind) => kind.queries);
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
  const sighted = kinds.flatMap((kind) => {
    const partners = context.isCopy ? [] : partnersIn(kind);
    return kind.queries.map(({ sql, mentions }) => ({
      // SQLite's clock is a literal.
      sql: sql.replace(/\$(\d+)/g, (mark, number) =>
        /^'now'$/i.test(mentions[number - 1]?.constant ?? '') ? "'now'" : mark,
      ),
      partners,
      matched: matchedIn(mentions),
      values: mentions.flatMap(valuesOf),
      thresholds: thresholdsIn(mentions),
    }));
  });
  return {
    ...context,
    traffic,
    kinds,
    constants: [...constants.values()],
    sighted,
    serverSettings,
  };
}

/** Whole numbers, and the counts themselves where they can be. */
function weightsOf(counts: readonly number[]): number[] {
  const areWhole = counts.every((count) => Math.abs(count - Math.round(count)) < 1 / FINE_SCALE);
  const scale = Math.min(areWhole ? 1 : FINE_SCALE, MOST_WEIGHT / sum(counts));
  return counts.map((count) => Math.max(1, Math.round(count * scale)));
}

async function outcomesOf(
  queries: Queries,
  rows: Rows,
  trials: Trials,
  { scratch, settings }: Pick<Workshop, 'scratch' | 'settings'>,
  { report }: Watcher,
): Promise<Outcome[]> {
  const { traffic, kinds, catalog, isCopy } = queries;
  const { loaded } = trials;
  await findHiddenWrites(kinds, scratch, trials);
  const lookups = await findLookups(kinds, scratch);
  const supply = new Supply(kinds);
  const isTranslated = loaded.dialects.length > 1;
  const logged = new LoggedValues(catalog, rows, isCopy, supply, scratch);
  logged.replayMovingTimes(kinds);
  await logged.placeOwnParents(kinds);
  const turnover = new Turnover(kinds, catalog, supply);
  const crowds = await Crowds.among(kinds, lookups, supply, logged, scratch);
  const parents = await NewParents.among(kinds, supply, turnover, crowds, scratch);
  const workshop = {
    scratch,
    supply,
    logged,
    parents,
    turnover,
    crowds,
    settings,
    felt: rows.felt,
    code: rows.code,
    dialects: loaded.dialects,
  };
  // PostgreSQL respells a made-up range or amount of money, and SQLite keeps it as it was made.
  const columns = isCopy ? [] : catalog.tables.flatMap((table) => table.columns);
  const unalike = new Set(
    columns.filter(({ kind }) => kind === 'other' || kind === 'interval').map(({ name }) => name),
  );
  const weights = weightsOf(kinds.map((kind) => turnover.evenCountOf(kind)));
  const names = new Set<string>();
  const outcomes: Outcome[] = [];
  for (const [index, kind] of kinds.entries()) {
    report(`Proving the scripts, ${formatShare(index / kinds.length)}`);
    const script = await scriptOf(kind, workshop).catch((error: unknown) =>
      leaveOut(traffic, kind.transaction, reasonFor(error, queries)),
    );
    const proof = script && (await prove(kind, script, trials, { isTranslated, unalike }));
    if (!proof || proof.problem) await checkAlive(loaded);
    if (!script || !proof) continue;
    const kept = [...(script.logged?.[catalog.dialect].keys() ?? [])].filter((at) => !proof.failed.includes(at));
    outcomes.push({
      ...proof,
      name: nameOf(kind, names),
      weight: weights[index] ?? 1,
      kind,
      script,
      kept,
      rowsAmongOthers: new Map(),
    });
  }
  report('Running the scripts together');
  for (const dialect of loaded.dialects)
    await proveTogether(outcomes, dialect, trials).finally(() => checkAlive(loaded));
  for (const outcome of outcomes) {
    if (typeof outcome.problem === 'string') outcome.problem = shownMessage(outcome.problem, queries);
    if (outcome.problem) leaveOut(traffic, outcome.kind.transaction, UNPROVEN, { script: outcome.name });
  }
  return outcomes;
}

function writtenFor(dialects: readonly Dialect[], { name, weight, script, kept }: Outcome): Scripts['scripts'][number] {
  const { sql, logged } = script;
  const each = (text: (dialect: Dialect) => string): Partial<Record<Dialect, string>> =>
    Object.fromEntries(dialects.map((dialect) => [dialect, text(dialect)]));
  return {
    name,
    weight,
    sql: each((dialect) => sql[dialect]),
    logged: logged && each((dialect) => kept.map((at) => `${logged[dialect][at]}\n`).join('')),
  };
}

/** `source` is given where the workload is as large as it is. */
export async function writeScripts(
  queries: Queries,
  rows: Rows,
  loaded: Loaded,
  source: Source | undefined,
  watcher: Watcher,
): Promise<Scripts> {
  const { traffic, catalog } = queries;
  const scratch = scratchOf(loaded, catalog.dialect);
  const settings = await CarriedSettings.among(queries.kinds, queries.serverSettings, scratch);
  traffic.doubts.push(...settings.omissionsOn(loaded.dialects.length > 1));
  const trials = new Trials(loaded, settings.usual, watcher.signal);
  const outcomes = await outcomesOf(queries, rows, trials, { scratch, settings }, watcher);
  watcher.report('Comparing the scripts with the application');
  const coverage = await coverageOf(traffic, outcomes, catalog.dialect, trials, source);
  await checkAlive(loaded);
  const measured = outcomes.filter(({ runsOn }) => runsOn.length > 0);
  const countOf = (transactions: readonly Transaction[]): number => sum(transactions.map(({ count }) => count));
  const written = {
    scripts: measured.map((outcome) => writtenFor(outcome.runsOn, outcome)),
    unproven: outcomes.flatMap((outcome) => {
      const { problem } = outcome;
      return problem
        ? { ...writtenFor(loaded.dialects, outcome), reason: typeof problem === 'string' ? problem : problem.reason }
        : [];
    }),
    coverage,
    settings: settings.usual,
    traffic: traffic.pace.traffic(
      countOf(measured.map(({ kind }) => kind.transaction)) / countOf(traffic.transactions),
    ),
    ...reportOn(traffic, outcomes, coverage, catalog.dialect),
  };
  if (measured.length > 0) return written;
  // The folder is still of use, for editing what failed.
  const plain = await plainScripts(catalog, loaded);
  const { omissions, report, unproven, lead } = written;
  return {
    ...plain,
    unproven,
    coverage,
    lead,
    omissions: [...omissions, ...plain.omissions],
    report: [...report, ...plain.report],
  };
}
