import type { Plan } from '../../plan/plan.ts';
import { guessPassMs, guessStartUpMs, type Measured } from '../../plan/span.ts';
import type { Mode } from '../mode.ts';
import { sweep } from '../sweep/mode.ts';

/** Around a knee or a crossover, over the whole run. */
export const MOST_ADDED_LEVELS = 2;

const BUDGET = { leastMs: 30_000, mostMs: 240_000, stepMs: 5000, passes: 3, roundsAtOneLevel: 6 };
/** Each script of a mix is also measured alone under each change to the schema. */
const LEAST_BUDGET_WITH_VARIANTS_MS = 120_000;

/** The user's own budget, or a round figure near the time wanted. */
export function budgetNear({ budgetMs, variants }: Plan, wantedMs: number): number {
  const { leastMs, mostMs, stepMs } = BUDGET;
  const floorMs = variants ? LEAST_BUDGET_WITH_VARIANTS_MS : leastMs;
  return budgetMs ?? Math.min(mostMs, Math.max(floorMs, Math.round(wantedMs / stepMs) * stepMs));
}

/** Measures where the answer is still open. Repeats that the user fixed leave it nothing to choose. */
export function auto(plan: Plan): Mode<'auto'> | undefined {
  if (plan.effort !== 'auto' || plan.repeats !== undefined) return undefined;
  const usual = sweep(plan);
  const passMs = (series: Measured): number => guessPassMs(plan, usual.window, series);
  // About a quarter of Standard's time, and enough for a verdict at one level.
  const passes = Math.max(BUDGET.passes, 1 + BUDGET.roundsAtOneLevel / plan.clients.length);
  const budgetMs = (series: Measured): number => budgetNear(plan, passMs(series) * passes);
  return {
    ...usual,
    name: 'auto',
    isAdaptive: true,
    canMeasureMore: true,
    isOpenEnded: true,
    budgetMs,
    // Most of the start-up is priming, which the budget includes.
    guessMs: (series) => Math.max(budgetMs(series), guessStartUpMs(plan, series) + passMs(series)),
    activityOf: ({ purpose, repeat }) => (purpose === 'result' ? [`sample ${repeat + 1}`] : []),
  };
}
