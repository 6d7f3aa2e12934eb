// From the kinds of transaction that read.ts gives to weighted scripts. It settles where each value comes from, writes
// the other dialect, and proves each script alone and among the others. One that fails or differs on the other database
// runs only on its own, and is in `unproven/`.
import { sum } from '../../core/base/collections.ts';
import { formatShare } from '../../core/base/format.ts';
import type { Dialect } from '../../core/databases/index.ts';
import type { Rows } from '../data/index.ts';
import { plainScripts } from '../plain-scripts.ts';
import { checkAlive, type Loaded, type Scripts } from '../scripts.ts';
import type { Source } from '../sources/source.ts';
import type { Watcher } from '../traffic/index.ts';
import type { Transaction } from '../traffic/traffic.ts';
import { coverageOf } from './coverage.ts';
import { Crowds } from './crowds.ts';
import { findHiddenWrites } from './hidden-writes.ts';
import { findLoggedMisses } from './logged-misses.ts';
import { LoggedValues } from './logged-values.ts';
import { findLookups } from './lookups.ts';
import { proveTogether } from './mix.ts';
import { nameOf } from './names.ts';
import { NewParents } from './new-parents.ts';
import type { Outcome } from './outcome.ts';
import { prove } from './proof.ts';
import { leaveOut, reasonFor, shownMessage, type Queries } from './read.ts';
import { reportOn } from './report.ts';
import { scratchOf } from './scratch.ts';
import { scriptOf, withLoggedKeys } from './script.ts';
import { CarriedSettings } from './settings.ts';
import { Supply } from './supply.ts';
import { Turnover } from './turnover.ts';
import { Trials } from './trials.ts';
import { withUpsertVariants } from './upsert-variants.ts';
import type { Workshop } from './workshop.ts';

const MOST_WEIGHT = 1e9;
const FINE_SCALE = 1000;
const UNPROVEN = 'Their scripts fail or differ, and are in unproven/';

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
  const turnover = await Turnover.among(kinds, catalog, supply, scratch);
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
    let script = await scriptOf(kind, workshop).catch((error: unknown) =>
      leaveOut(traffic, kind.transaction, reasonFor(error, queries)),
    );
    let proof = script && (await prove(kind, script, trials, { isTranslated, unalike }));
    // A row may be unfit in a way that the catalog does not show.
    const plainer = script && proof && (proof.problem || proof.failed.length > 0) && withLoggedKeys(script);
    if (plainer) [script, proof] = [plainer, await prove(kind, plainer, trials, { isTranslated, unalike })];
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
  await proveTogether(outcomes, trials).finally(() => checkAlive(loaded));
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
  const supply = new Supply(queries.kinds);
  const logged = new LoggedValues(catalog, rows, queries.isCopy, supply, scratch);
  traffic.doubts.push(...(await findLoggedMisses(queries.kinds, { supply, logged, scratch })));
  const kinds = await withUpsertVariants(queries, { supply, logged, scratch });
  const settings = await CarriedSettings.among(kinds, queries.serverSettings, scratch);
  traffic.doubts.push(...settings.omissionsOn(loaded.dialects.length > 1));
  const trials = new Trials(loaded, settings.usual, watcher.signal);
  const outcomes = await outcomesOf({ ...queries, kinds }, rows, trials, { scratch, settings }, watcher);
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
