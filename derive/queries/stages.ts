// The order of the steps in a table's rows' lives, as the log shows it for each row.
import { groupsOf, maxBy, sum, unique } from '../../core/base/collections.ts';
import type { Kind } from './kinds.ts';
import { isNearlyEven } from './queues.ts';

/** The stage of a row as it is inserted. */
export const MADE = 0;
/** A row that was under way when the log began seems to skip its first steps. */
const USUAL_SHARE = 0.75;

/** One occurrence of a step. */
export interface Event {
  kind: Kind;
  occurrence: number;
  row: string;
  /** The same for steps that leave a row in the same state. */
  state: string;
}

export interface Move {
  kind: Kind;
  from: number;
  to: number;
  occurrences: number[];
  /** How often the workload is to make it, for all of the traffic. */
  count: number;
}

export function movesOf(events: readonly Event[]): Move[] {
  const orderOf = ({ kind, occurrence }: Event): number => kind.occurrences[occurrence]?.order ?? 0;
  const inOrder = events.toSorted((a, b) => orderOf(a) - orderOf(b));
  const states = unique(inOrder.map(({ state }) => state));
  const latest = new Map<string, number>();
  const steps = inOrder.map((event) => {
    const [from, to] = [latest.get(event.row) ?? MADE, 1 + states.indexOf(event.state)];
    latest.set(event.row, to);
    return { ...event, from, to };
  });
  const keptShareOf = ({ kind }: Pick<Event, 'kind'>): number => kind.occurrences.length / kind.transaction.count;
  const keptShare = Math.min(...unique(events.map(keptShareOf)));
  for (const alike of groupsOf(steps, ({ to }) => to)) {
    const following = alike.filter(({ from, to }) => from !== MADE && from !== to);
    const firsts = alike.filter(({ from }) => from === MADE);
    const [usual] =
      maxBy(
        groupsOf(following, ({ from }) => from),
        ({ length }) => length,
      ) ?? [];
    const isLater = following.length >= USUAL_SHARE * keptShare * (following.length + firsts.length);
    if (usual && isLater) for (const step of firsts) step.from = usual.from;
  }
  return groupsOf(steps, ({ from, to }) => `${from} ${to}`).map((alike) => {
    const [{ kind, from, to }] = alike;
    const occurrences = alike.map(({ occurrence }) => occurrence);
    return { kind, from, to, occurrences, count: alike.length / keptShareOf({ kind }) };
  });
}

export const isEnd = (stage: number, moves: readonly Move[]): boolean => moves.every(({ from }) => from !== stage);

export const countOf = (moves: readonly Move[]): number => sum(moves.map(({ count }) => count));

/** Whether DELETEs look for their rows there first. */
export const isTakenFrom = (stage: number, moves: readonly Move[], isDeletedLast: boolean): boolean =>
  isDeletedLast ? isEnd(stage, moves) : stage === MADE;

/** The rows that stay behind in a stage. `made` rows start. */
export const restingAt = (stage: number, moves: readonly Move[], made: number): number =>
  (stage === MADE ? made : countOf(moves.filter(({ to }) => to === stage))) -
  countOf(moves.filter(({ from }) => from === stage));

/** Those with more than `fewest` such rows, the fullest first. */
export const restingStagesOf = (moves: readonly Move[], made: number, fewest: number): number[] =>
  unique([MADE, ...moves.map(({ to }) => to)])
    .filter((stage) => restingAt(stage, moves, made) > fewest)
    .sort((a, b) => restingAt(b, moves, made) - restingAt(a, moves, made));

/** Where nearly all rows leave a stage, the rest were still under way when the log ended. `made` rows are to start. */
export function evenOut(moves: readonly Move[], made: number): void {
  const onward = moves.filter(({ from, to }) => from !== to);
  const stages = unique(onward.map(({ from }) => from));
  // A late stage may be seen first, so what one pass adds to it is handed on in the next.
  for (let passesLeft = stages.length; passesLeft > 0; passesLeft--)
    for (const stage of stages) {
      const leaving = onward.filter(({ from }) => from === stage);
      const [came, went] = [stage === MADE ? made : countOf(onward.filter(({ to }) => to === stage)), countOf(leaving)];
      if (came > went && isNearlyEven(came, went)) for (const move of leaving) move.count *= came / went;
    }
}
