// Where the traffic has no durations, the source's own statements are timed on its scratch copy.
import { groupsOf, mean, sum } from '../../core/base/collections.ts';
import { median } from '../../core/base/statistics.ts';
import type { Dialect } from '../../core/databases/index.ts';
import type { TriedStatement } from '../../core/run/trial.ts';
import { isOneQuery } from '../../core/script/classify.ts';
import { statementsIn, type Costs, type Counted } from '../traffic/ledger.ts';
import { FAILED, type Traffic } from '../traffic/traffic.ts';
import type { Outcome } from './outcome.ts';
import { asSent } from './shapes.ts';
import type { Trials } from './trials.ts';

const ROUNDS = Array<undefined>(3).fill(undefined);
const MOST_TIMED_AS_LOGGED = 100;
/** A call that does nothing is taken off each time, but this share of it always stays. */
const LEAST_SHARE_OF_A_CALL = 0.25;

async function triedAlone(sql: string, dialect: Dialect, trials: Trials): Promise<TriedStatement[]> {
  const trial = await trials.once(`BEGIN;\n${sql};\nROLLBACK;\n`, ROUNDS, dialect);
  return typeof trial === 'string' ? [] : trial.statements.filter(({ text }) => isOneQuery(text));
}

export async function timeEmptyCall(dialect: Dialect, trials: Trials): Promise<number> {
  return median((await triedAlone('SELECT 1;\nSELECT 2;\nSELECT 3', dialect, trials)).map(({ ms }) => ms));
}

/** Gives every cost in `traffic` its time. Returns the missing statements on the source's tables that would not run. */
export async function timeOnCopy(
  traffic: Traffic,
  outcomes: readonly Outcome[],
  dialect: Dialect,
  trials: Trials,
  emptyCallMs: number,
): Promise<Counted[]> {
  const timesMs = new Map<Counted, number>();
  const refused = new Set<Counted>();
  const leastMs = LEAST_SHARE_OF_A_CALL * emptyCallMs;
  const note = (shape: Counted, calls: readonly { ms: number }[]): unknown =>
    timesMs.set(shape, Math.max(leastMs, median(calls.map(({ ms }) => ms)) - emptyCallMs));

  for (const calls of groupsOf(
    outcomes.flatMap((outcome) => outcome.calls),
    ({ step }) => step.shape,
  ))
    note(calls[0].step.shape, calls);
  const isQuery = ({ role, text }: Counted): boolean => role === 'work' && isOneQuery(text);
  const missed = traffic.ledger.missing
    .filter(({ reason }) => reason !== FAILED)
    .sort((a, b) => statementsIn(b.costs) - statementsIn(a.costs))
    .flatMap(({ costs }) => [...costs.keys()].flatMap((shape) => shape ?? []));
  const matters = ({ role, text, namesATable }: Counted): boolean =>
    namesATable ? role === 'work' : /^(call|do|copy|refresh)\b/i.test(text);
  const untimed = [...new Set(missed)].filter((shape) => !timesMs.has(shape));
  for (const shape of untimed.filter(isQuery).slice(0, MOST_TIMED_AS_LOGGED)) {
    const sql = asSent(shape.text, shape.first);
    const tried = sql ? await triedAlone(sql, dialect, trials) : [];
    if (tried.length > 0 && tried.every(({ error }) => !error)) note(shape, tried);
    // Such as a logged key that the copy has already. The statement itself is sound.
    else if (/^(23|SQLITE_CONSTRAINT)/.test(tried[0]?.error ?? '')) refused.add(shape);
  }

  const all: Costs[] = [...traffic.transactions, ...traffic.ledger.missing].map(({ costs }) => costs);
  const timed = all.flatMap((costs) => [...costs].filter(([shape]) => timesMs.has(shape!)));
  const usualMs =
    sum(timed.map(([shape, { statements }]) => statements * timesMs.get(shape!)!)) /
      sum(timed.map(([, { statements }]) => statements)) || 1;
  const controlMs = Math.min(leastMs, mean([...timesMs.values()]) || 1);
  for (const [shape, cost] of all.flatMap((costs) => [...costs])) {
    const isControl = shape?.role === 'begin' || shape?.role === 'end';
    cost.ms = cost.statements * (timesMs.get(shape!) ?? (isControl ? controlMs : usualMs));
  }
  return untimed.filter((shape) => matters(shape) && !timesMs.has(shape) && !refused.has(shape));
}
