// A script must run on the source's database. On the other it must give the same rows, and find them in the same way.
import { groupsOf, unique } from '../../core/base/collections.ts';
import { forEachDialect, type Dialect } from '../../core/databases/index.ts';
import { differencesBetween } from '../../core/run/agreement.ts';
import type { Difference, Trial, TriedStatement } from '../../core/run/trial.ts';
import type { Relation } from '../catalog.ts';
import { otherDialect } from '../translation/translate.ts';
import { lostIndex, scannedToTheEnd } from './access.ts';
import { isCount } from './conditions.ts';
import type { Kind, Step } from './kinds.ts';
import type { Script } from './script.ts';
import type { Trials } from './trials.ts';

/** One call of an application's statement, on the source's kind of database. */
export interface Call {
  step: Step;
  /** Its place among the kind's. Absent where the values were drawn. */
  occurrence?: number;
  /** Returned, changed or counted. */
  rows: number;
  ms: number;
  /** The tables that it read from end to end, where its plan was asked for. */
  scanned: Relation[];
}

export interface Proof {
  /** The source's first. */
  runsOn: Dialect[];
  problem?: Difference | string;
  calls: Call[];
  /** Makes the same calls again, on the data as it then is. */
  again?: () => Promise<Call[]>;
  /** The occurrences that failed, while most others did not. */
  failed: number[];
}

/** Drawn values cost nothing to get, and a rare NULL or label needs many. */
const DRAWN_ROUNDS = 24;
const SPREAD_ROUNDS = 8;
const MOST_ROUNDS = 16;
/** A long transaction has fewer rounds, and never under the fewest. */
const MOST_STATEMENTS = 120;
const FEWEST_ROUNDS = 3;

/** Where in its stretch of the sample each is taken. At equal steps, they could all be at one point of a cycle. */
const offsetIn = (stretch: number): number => (0.5 + (stretch * (Math.sqrt(5) - 1)) / 2) % 1;

/** Evenly through the sample, and then the first with each pattern of NULLs, truths and empty lists. */
function occurrencesToTry(lines: readonly string[], most: number): number[] {
  const count = Math.min(SPREAD_ROUNDS, most, lines.length);
  const spread = Array.from({ length: count }, (_, at) => Math.floor(((at + offsetIn(at)) * lines.length) / count));
  const patternOf = (at: number): string =>
    (JSON.parse(lines[at] ?? '[]') as unknown[])
      .map((value) => /^(null|true|false|\[\]|""|"[tf]")$/.exec(JSON.stringify(value))?.[0])
      .join();
  const patterns = groupsOf([...spread, ...lines.keys()].slice(0, 2000), patternOf).map(([first]) => first);
  return unique([...spread, ...patterns]).slice(0, Math.min(most, MOST_ROUNDS));
}

const roundsOf = ({ statements }: Trial): TriedStatement[][] => groupsOf(statements, ({ script }) => script);

/** `unalike` names the columns whose values are not compared. */
function differenceOf(
  sides: Record<Dialect, Trial>,
  script: Script,
  unalike: ReadonlySet<string>,
): Difference | undefined {
  forEachDialect((dialect) => {
    for (const { columns, compared, line } of sides[dialect].statements) {
      const { query } = script.trialSteps[dialect][line - 1] ?? {};
      const skipped = (query && script.skipping.get(query)) ?? [];
      for (const row of [...(compared?.rows ?? []), ...(compared?.untied ?? [])])
        for (const [at, column] of columns.entries())
          if (unalike.has(column) || skipped.includes(column)) row[at] = '…';
    }
  });
  return differencesBetween(sides.postgres, sides.sqlite, true)[0];
}

export async function prove(
  kind: Kind,
  script: Script,
  trials: Trials,
  { isTranslated, unalike }: { isTranslated: boolean; unalike: ReadonlySet<string> },
): Promise<Proof> {
  const [own, other] = [kind.catalog.dialect, otherDialect(kind.catalog)];
  const { logged, trialSteps } = script;
  const most = Math.max(FEWEST_ROUNDS, Math.floor(MOST_STATEMENTS / kind.steps.length));
  const varies = /^\\(set|draw)|\\draw/m.test(script.trial[own]);
  const tried = logged
    ? occurrencesToTry(logged[own], most)
    : Array.from({ length: varies ? Math.min(most, DRAWN_ROUNDS) : FEWEST_ROUNDS }, () => undefined);
  const run = (dialect: Dialect, isCompared: boolean, start = ''): Promise<Trial | string> =>
    trials.once(
      start + script.trial[dialect],
      tried.map((at) => (at === undefined ? at : logged?.[dialect][at])),
      dialect,
      { isCompared, needsPlans: script.outgrown.size > 0 },
    );

  const isCompared = isTranslated && !script.unwritten;
  const [ours, theirs] = await Promise.all([run(own, isCompared), isCompared ? run(other, true) : script.unwritten]);
  if (typeof ours === 'string') return { runsOn: [], problem: ours, calls: [], failed: [] };
  const failedRounds = roundsOf(ours).flatMap((round, at) => (round.some(({ error }) => error) ? at : []));
  const isKept = ({ script: round }: TriedStatement): boolean => !failedRounds.includes(Number(round));
  const callsIn = (trial: Trial | string): Call[] =>
    (typeof trial === 'string' ? [] : trial.statements.filter((each) => isKept(each) && !each.error)).flatMap(
      (each) => {
        const step = trialSteps[own][each.line - 1];
        if (!step) return [];
        const rows = isCount(step.query) ? Number(each.rows[0]?.[0] ?? 0) : each.rowCount;
        const scanned = scannedToTheEnd(each, step, own);
        return { step, occurrence: tried[Number(each.script)], rows, ms: each.ms, scanned };
      },
    );
  const calls = callsIn(ours);
  if (failedRounds.length > (logged ? tried.length / 2 : 0)) {
    const error = ours.statements.find((each) => each.error)?.error;
    const fix = logged && /foreign key/i.test(error ?? '') ? '. If the data is older than the log, take it again' : '';
    return { runsOn: [], problem: `${ours.database} says: ${error}${fix}`, calls, failed: [] };
  }
  const proof = {
    runsOn: [own],
    calls,
    again: () => run(own, false).then(callsIn),
    failed: failedRounds.flatMap((at) => tried[at] ?? []),
  };
  if (theirs === undefined) return proof;
  if (typeof theirs === 'string') return { ...proof, problem: theirs };
  const kept = (trial: Trial): Trial => ({ ...trial, statements: trial.statements.filter(isKept) });
  const sides = { [own]: kept(ours), [other]: kept(theirs) } as Record<Dialect, Trial>;
  let problem = differenceOf(sides, script, unalike);
  if (problem) return { ...proof, problem };
  problem = lostIndex(sides, trialSteps, own, trials.loaded.sqlite);
  // PostgreSQL may prefer to scan or sort. It is our fault only if it has no other way.
  const forced =
    problem && other === 'postgres' && (await run(other, true, 'SET enable_seqscan = off; SET enable_sort = off; '));
  if (forced && typeof forced !== 'string')
    problem = lostIndex({ ...sides, postgres: kept(forced) }, trialSteps, own, trials.loaded.sqlite);
  return problem ? { ...proof, problem } : { ...proof, runsOn: [own, other] };
}
