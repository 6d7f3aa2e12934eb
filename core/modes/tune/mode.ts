import type { Plan } from '../../plan/plan.ts';
import { guessStartUpMs } from '../../plan/span.ts';
import type { Mode } from '../mode.ts';
import { sweep } from '../sweep/mode.ts';
import { checkTuning } from './check.ts';

const USUAL_BUDGET_MS = 300_000;

/** Searches for the changes that help, and proves them on fresh pairs. */
export function tune(plan: Plan): Mode<'tune'> | undefined {
  const { tune: lists, budgetMs = USUAL_BUDGET_MS } = plan;
  if (!lists) return undefined;
  return {
    ...sweep(plan),
    name: 'tune',
    command: 'tune',
    flags: (['skip', 'pin'] as const).flatMap((list) => lists[list].flatMap((word) => [`--${list}`, word])),
    // What it varies are its candidates, which join it as it goes.
    seriesPlan: { ...plan, vary: [], variants: undefined },
    check: (series, workloads) => checkTuning(plan, series, workloads),
    makesChanges: true,
    takesRepeats: false,
    isOpenEnded: true,
    budgetMs: () => budgetMs,
    guessMs: (series) => guessStartUpMs(plan, series) + budgetMs,
    activityOf: () => [],
  };
}
