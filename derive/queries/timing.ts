// Where the traffic has no durations, the source's own statements are timed on its scratch copy.
import { mean, sum } from '../../core/base/collections.ts';
import type { Dialect } from '../../core/databases/index.ts';
import type { TriedStatement } from '../../core/run/trial.ts';
import { isOneQuery } from '../../core/script/classify.ts';
import type { Loaded } from '../scripts.ts';
import { statementsIn, type Costs, type Counted } from '../traffic/ledger.ts';
import { FAILED, type Traffic } from '../traffic/traffic.ts';
import { onBoth, type Texts } from './literals.ts';
import { trialOf } from './proof.ts';
import type { Outcome } from './report.ts';
import { CLOSE, isKnown, MARK, OPEN } from './shapes.ts';

const ROUNDS = 3;
const MOST_TIMED_AS_LOGGED = 100;
/** A call that does nothing is taken off each time, but this share of it always stays. */
const LEAST_SHARE_OF_A_CALL = 0.25;
const MARKS_AND_REPEATS = new RegExp(`${OPEN}([^${CLOSE}]*)${CLOSE}|${MARK}`, 'g');

/** As it was first sent. Undefined if a value is unknown. */
function asSent({ text, first }: Counted): string | undefined {
  if (!first.flat().every(isKnown)) return undefined;
  let next = 0;
  return text.replace(MARKS_AND_REPEATS, (whole, unit: string = whole) => {
    const start = next;
    return first[start]!.map((_, item) => {
      next = start;
      return unit.replace(new RegExp(MARK, 'g'), () => first[next++]![item]!);
    }).join(', ');
  });
}

/** Gives every cost in `traffic` its time. Returns the missing statements on the source's tables that would not run. */
export async function timeOnCopy(
  traffic: Traffic,
  outcomes: readonly Outcome[],
  dialect: Dialect,
  loaded: Loaded,
  signal: AbortSignal,
): Promise<Counted[]> {
  const timesMs = new Map<Counted, number>();
  const refused = new Set<Counted>();
  let leastMs = Infinity;

  /** `shapes` are the last queries of the script, after any rows that it adds. */
  async function time(shapes: readonly Counted[], sql: Texts): Promise<void> {
    const withEmptyCall = onBoth(`SELECT 1;\n${sql[dialect]}`);
    const trial = await trialOf('timing', withEmptyCall, dialect, loaded, ROUNDS, signal);
    const tried = typeof trial === 'string' ? [] : trial.statements.filter(({ text }) => isOneQuery(text));
    const perRound = tried.length / ROUNDS;
    if (!Number.isInteger(perRound) || perRound <= shapes.length) return;
    const rounds = (at: number): TriedStatement[] => tried.filter((_, index) => index % perRound === at);
    const fastestMs = (at: number): number => Math.min(...rounds(at).map(({ ms, error }) => (error ? Infinity : ms)));
    leastMs = Math.min(leastMs, LEAST_SHARE_OF_A_CALL * fastestMs(0));
    shapes.forEach((shape, index) => {
      const at = perRound - shapes.length + index;
      if (fastestMs(at) < Infinity) timesMs.set(shape, Math.max(leastMs, fastestMs(at) - fastestMs(0)));
      // Such as a logged key that the copy has already. The statement itself is sound.
      else if (/^(23|SQLITE_CONSTRAINT)/.test(rounds(at)[0]!.error!)) refused.add(shape);
    });
  }

  const isQuery = ({ role, text }: Counted): boolean => role === 'work' && isOneQuery(text);
  for (const { transaction, script } of outcomes) {
    const shapes = transaction.shapes.filter(isQuery);
    if (shapes.some((shape) => !timesMs.has(shape))) await time(shapes, script.rehearsal);
  }
  const missed = traffic.ledger.missing
    .filter(({ reason }) => reason !== FAILED)
    .sort((a, b) => statementsIn(b.costs) - statementsIn(a.costs))
    .flatMap(({ costs }) => [...costs.keys()].flatMap((shape) => shape ?? []));
  const matters = ({ role, text, namesATable }: Counted): boolean =>
    namesATable ? role === 'work' : /^(call|do|copy|refresh)\b/i.test(text);
  const untimed = [...new Set(missed)].filter((shape) => !timesMs.has(shape));
  for (const shape of untimed.filter(isQuery).slice(0, MOST_TIMED_AS_LOGGED)) {
    const sql = asSent(shape);
    if (sql) await time([shape], onBoth(`BEGIN;\n${sql};\nROLLBACK;\n`));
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
