import { formatKhz } from '../../base/format.ts';
import type { Plan } from '../../plan/plan.ts';
import { EFFORT_LOADS, guessPassMs, guessStartUpMs, type Measured } from '../../plan/span.ts';
import { auto, budgetNear } from '../auto/mode.ts';
import type { Mode } from '../mode.ts';
import { sweep } from '../sweep/mode.ts';

export const CAPACITY_SEARCH_STEPS = 7;

/** Searches for the highest rate that meets the goal, in short windows. It can then sustain the rate that it found. */
export function capacity(plan: Plan): Mode<'capacity'> | undefined {
  if (!plan.capacity) return undefined;
  const usual = auto(plan) ?? sweep(plan);
  const { sustainMs } = plan;
  // A backlog takes time to show, so Auto confirms a capacity in Standard's windows.
  const window = plan.effort === 'auto' ? { usual: EFFORT_LOADS.standard, fixed: plan } : usual.window;
  const searchMs = (series: Measured): number =>
    guessPassMs(plan, window, series) +
    guessPassMs(plan, window, series, plan.clients.slice(0, 1)) * (CAPACITY_SEARCH_STEPS + usual.repeats);
  return {
    ...usual,
    name: 'capacity',
    command: 'capacity',
    findsRate: true,
    window,
    sustainMs,
    takesRepeats: usual.takesRepeats && sustainMs === undefined,
    // Nothing is left open once a search ends.
    canMeasureMore: false,
    isOpenEnded: false,
    budgetMs: usual.isAdaptive ? (series) => budgetNear(plan, searchMs(series)) : undefined,
    guessMs: (series) => guessStartUpMs(plan, series) + searchMs(series) + series.length * (sustainMs ?? 0),
    isResult: (sample, { capacities }) =>
      sample.purpose === 'result' &&
      capacities.some(({ series, rate }) => series === sample.series && rate === sample.rate),
    activityOf: (sample) => [
      sample.rate
        ? `${sample.purpose === 'sustained' ? 'sustaining' : 'trying'} ${formatKhz(sample.rate / 1000)}`
        : 'flat out',
      ...(sample.purpose === 'result' ? usual.activityOf(sample) : []),
    ],
  };
}
