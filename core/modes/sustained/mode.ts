import type { Plan } from '../../plan/plan.ts';
import { guessPassMs, guessStartUpMs, type WindowRule } from '../../plan/span.ts';
import type { Mode } from '../mode.ts';
import { sweep } from '../sweep/mode.ts';

export const lasting = ({ usual, fixed }: WindowRule, sustainMs: number): WindowRule => ({
  usual,
  fixed: { warmupMs: fixed.warmupMs, durationMs: sustainMs },
});

/** One unbroken window for each point. */
export function sustained(plan: Plan): Mode<'sustained'> | undefined {
  const { sustainMs, repeats = 1 } = plan;
  if (sustainMs === undefined) return undefined;
  const usual = sweep({ ...plan, repeats });
  const window = lasting(usual.window, sustainMs);
  return {
    ...usual,
    name: 'sustained',
    window,
    sustainMs,
    takesRepeats: false,
    guessMs: (series) => guessStartUpMs(plan, series) + guessPassMs(plan, window, series) * repeats,
    isResult: () => true,
  };
}
