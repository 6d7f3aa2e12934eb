import type { Plan, PlanInput } from '../../core/plan/plan.ts';
import { call } from '../api.ts';
import { replaceDraft } from './draft.ts';
import { Store } from './store.ts';
import { attempt } from './toasts.ts';

type OpenDialog =
  | { kind: 'workload'; isNew: boolean }
  | { kind: 'connection'; url: string; reason?: string }
  | { kind: 'review'; plan: Plan; isForeign: boolean; proceed(changes?: Partial<Plan>): void }
  | { kind: 'change'; index: number | undefined }
  | { kind: 'derive'; source?: string }
  | { kind: 'doctor' | 'machine' | 'preset' | 'rehearse' };

/** With no ids the first screen, an application or the plan is shown, with one a run, and with more, or `compares`, a comparison. */
export const viewStore = new Store<{ ids: string[]; compares?: boolean; isStart?: boolean; application?: string }>({
  ids: [],
  isStart: true,
});
/** Whether the pane of advanced controls is open. */
export const advancedStore = new Store(false);
export const dialogStore = new Store<OpenDialog | undefined>(undefined);

export const editWorkload = (): void => dialogStore.set({ kind: 'workload', isNew: false });

export const tryChange = (index?: number): void => dialogStore.set({ kind: 'change', index });

export const rehearseChange = (): void => dialogStore.set({ kind: 'rehearse' });

export const showStart = (): void => viewStore.set({ ids: [], isStart: true });

export const showApplication = (application: string): void => viewStore.set({ ids: [], application });

export function showPlan(plan: PlanInput, isForeign = false): void {
  replaceDraft(plan, isForeign);
  viewStore.set({ ids: [] });
}

/** Several are compared. The plan on screen becomes the first one's. */
export function showRuns(...ids: string[]): void {
  viewStore.set({ ids, compares: ids.length > 1 });
  attempt(() => call('loadPlan', ids[0]!).then(({ plan, imported }) => replaceDraft(plan, imported)));
}
