import { parsePlan, type Plan } from '../../core/plan/plan.ts';
import { planFor } from '../../core/plan/questions.ts';
import type { Workload } from '../../core/plan/workload.ts';
import { call } from '../api.ts';
import { catalogStore, loadCatalog } from './catalog.ts';
import { Store } from './store.ts';
import { toast } from './toasts.ts';

/** The name of the kept workload that the presets ask their questions of, if any. */
export const subjectStore = new Store('');

export const keepWorkload = (workload: Workload): Promise<void> => call('saveWorkload', workload).then(loadCatalog);

export async function forgetWorkload(workload: Workload): Promise<void> {
  await call('deleteWorkload', workload.name);
  await loadCatalog();
  toast({ text: `Deleted the workload "${workload.name}".`, undo: () => keepWorkload(workload) });
}

/** The plan that a workload starts with. */
export const firstPlanOf = (workload: Workload): Plan =>
  parsePlan(planFor(workload, !!catalogStore.value.postgres.version));
