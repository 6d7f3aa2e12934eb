// The shares of the application's time, writes and statements that the proven scripts hold.
import { sum } from '../../core/base/collections.ts';
import { plural } from '../../core/base/format.ts';
import { oneLine } from '../../core/base/text.ts';
import type { Dialect } from '../../core/databases/index.ts';
import type { Coverage, Shares } from '../../core/plan/coverage.ts';
import type { Source } from '../sources/source.ts';
import { exampleIn, msIn, statementsIn, type Costs, type Missing } from '../traffic/ledger.ts';
import { FAILED, type Traffic } from '../traffic/traffic.ts';
import type { Step } from './kinds.ts';
import { likenessOf } from './likeness.ts';
import type { Outcome } from './outcome.ts';
import { shownShape } from './shapes.ts';
import { timeEmptyCall, timeOnCopy } from './timing.ts';
import type { Trials } from './trials.ts';

/** A log's last statements may lack the durations that would have followed them. */
const MOST_UNTIMED = 0.01;
const MOST_STORED = 20;
const LONGEST_STATEMENT = 120;

/** An ORM's list of columns would fill the line, and say nothing. */
export const shortened = (statement: string): string =>
  oneLine(
    statement
      .replace(/(?:"\w+"\."\w+"(?: AS "\w+")?, ){2,}(?:"\w+"\."\w+"(?: AS "\w+")?)?/g, '… ')
      .replace(/"\w+"\.(?=")/g, ''),
    LONGEST_STATEMENT,
  );

/** A write that failed changed nothing, so no script owes it. */
const amountsOf = ({ costs, reason }: { costs: Costs; reason?: string }): Shares => ({
  time: msIn(costs),
  writes: sum([...costs].map(([shape, { statements }]) => (shape?.isWrite && reason !== FAILED ? statements : 0))),
  statements: statementsIn(costs),
});

/** `source` is given where the workload is as large as it is, so that the two can be compared. */
export async function coverageOf(
  traffic: Traffic,
  outcomes: readonly Outcome[],
  dialect: Dialect,
  trials: Trials,
  source: Source | undefined,
): Promise<Coverage> {
  const { missing } = traffic.ledger;
  const shown = (example: string): string => shortened(traffic.ledger.masked(example));
  const proven = outcomes.filter(({ problem }) => !problem);
  const parts = [...proven.map(({ kind }) => kind.transaction), ...missing];
  const hasDurations = traffic.untimed <= MOST_UNTIMED * sum(parts.map(({ costs }) => statementsIn(costs)));
  const emptyCallMs = await timeEmptyCall(dialect, trials);
  const untimed = hasDurations ? [] : await timeOnCopy(traffic, outcomes, dialect, trials, emptyCallMs);

  const whole = (key: keyof Shares): number => sum(parts.map((part) => amountsOf(part)[key]));
  const wholes = { time: whole('time'), writes: whole('writes'), statements: whole('statements') };
  const lost = missing.map((each: Missing) => {
    const { time, writes, statements } = amountsOf(each);
    return {
      statement: shown(exampleIn(each.costs)),
      reason: each.reason,
      script: each.script,
      time: time / wholes.time || 0,
      writes: writes / wholes.writes || 0,
      statements: statements / wholes.statements || 0,
    };
  });
  const covered = (key: keyof Shares): number =>
    proven.length === 0 ? 0 : Math.max(0, 1 - sum(lost.map((each) => each[key])));
  const unknown = untimed.slice(0, 1).map(({ text }) => ({
    what: `The time of ${plural(untimed.length, 'missing statement')} is unknown`,
    effect: `No script could be made, and they would not run as given, so they could be most of the work. The first is ${shown(shownShape(text))}. Give a log with durations, or a file of queries with their values written in.`,
  }));
  const shownStep = ({ shape }: Step): string => shown(shownShape(shape.text));
  const measured = outcomes.filter(({ runsOn }) => runsOn.length > 0);
  return {
    ...(source &&
      (await likenessOf(measured, { source, wholeMs: wholes.time, hasDurations, emptyCallMs, shown: shownStep }))),
    time: covered('time'),
    writes: covered('writes'),
    statements: covered('statements'),
    timedBy: hasDurations ? 'log' : 'scratch copy',
    missing: lost.sort((a, b) => b.time - a.time).filter(({ script }, at) => script ?? at < MOST_STORED),
    gaps: [...traffic.gaps, ...unknown],
    needImmediate: outcomes.filter(({ script }) => script.needsImmediate).map(({ name }) => name),
  };
}
