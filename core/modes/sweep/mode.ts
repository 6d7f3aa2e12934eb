import type { Plan } from '../../plan/plan.ts';
import { EFFORT_LOADS, guessPassMs, guessStartUpMs } from '../../plan/span.ts';
import type { Mode } from '../mode.ts';

/** Every series at every client count, a fixed number of times. The other modes say how they differ from it. */
export function sweep(plan: Plan): Mode<'sweep'> {
  const window = { usual: EFFORT_LOADS[plan.effort], fixed: plan };
  const repeats = plan.repeats ?? EFFORT_LOADS[plan.effort].repeats;
  return {
    name: 'sweep',
    command: 'run',
    flags: [],
    seriesPlan: plan,
    makesChanges: false,
    findsRate: false,
    window,
    sustainMs: undefined,
    repeats,
    takesRepeats: plan.effort !== 'auto',
    isAdaptive: false,
    canMeasureMore: false,
    isOpenEnded: false,
    guessMs: (series) => guessStartUpMs(plan, series) + guessPassMs(plan, window, series) * repeats,
    isResult: ({ purpose }) => purpose === 'result',
    activityOf: ({ purpose, repeat }) =>
      purpose !== 'own-cost' && repeats > 1 ? [`repeat ${repeat + 1} of ${repeats}`] : [],
  };
}
