import { InputError, problemOf, type Problem } from '../../core/base/errors.ts';
import { atItsEffort, editPlan, parsePlan, type Plan, type PlanInput } from '../../core/plan/plan.ts';
import type { Series } from '../../core/run/run.ts';
import { expandPlan } from '../../core/plan/series.ts';
import { catalogStore } from './catalog.ts';
import { Store } from './store.ts';

/** The plan on screen, as typed. */
export interface Draft {
  typed: PlanInput;
  /** With the Quick form applied, as the controls show it. */
  shown: PlanInput;
  /** Undefined while it has a mistake. */
  plan: Plan | undefined;
  series: Series[];
  problem: Problem | undefined;
  /** It came from a file, so it is shown before it runs. */
  isForeign: boolean;
  /** Changes when the plan is replaced, so that fields holding their own text start afresh. */
  edition: number;
}

/** Filled before the window is drawn. */
export const draftStore = new Store({ edition: 0 } as Draft);

export function checkPlan(typed: PlanInput): Pick<Draft, 'plan' | 'series' | 'problem'> {
  const { workloads, host } = catalogStore.value;
  try {
    const plan = parsePlan(atItsEffort(typed));
    return { plan, series: expandPlan(plan, workloads, host).series, problem: undefined };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { plan: undefined, series: [], problem: problemOf(error) };
  }
}

const update = (changes: Partial<Draft>): void => draftStore.set({ ...draftStore.value, ...changes });

export function replaceDraft(typed: PlanInput, isForeign = false, edition = draftStore.value.edition + 1): void {
  update({ typed, shown: atItsEffort(typed), isForeign, edition, ...checkPlan(typed) });
}

export function editDraft(changes: PlanInput): void {
  const { typed, isForeign, edition } = draftStore.value;
  replaceDraft(editPlan(typed, changes), isForeign, edition);
}

/** Shows why the engine turned the plan down, until it is edited or started again. */
export const refuseDraft = (problem: Problem): void => update({ problem });

export const trustDraft = (): void =>
  update({ isForeign: false, ...(draftStore.value.plan && { problem: undefined }) });

export const errorAt = ({ problem }: Draft, field: string): string | undefined =>
  problem?.field === field ? problem.message : undefined;
