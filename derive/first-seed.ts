// The rows that derive has loaded are those that the folder's set-up would load, so the first run need not.
import type { Derivation } from '../core/contracts/derive.ts';
import { expandPlan } from '../core/plan/series.ts';
import { pinFiles } from '../engine/documents/named-files.ts';
import { builtInWorkloads } from '../engine/documents/catalog.ts';
import { readPlanFile } from '../engine/documents/plan-file.ts';
import { HOST } from '../engine/os/machine.ts';
import { Seeder } from '../engine/sampling/seeder.ts';
import type { Opened } from './sources/open.ts';
import type { Target } from './target.ts';

/** Once the folder is in its place, by which a run knows its files. */
export async function keepAsSeeds(
  { planFile }: Derivation,
  all: readonly Target[],
  { resources }: Opened,
  report: (activity: string) => void,
): Promise<void> {
  const targets = all.filter(({ untouched }) => untouched);
  if (targets.length === 0) return;
  report('Keeping the rows for a run');
  const plan = await pinFiles(readPlanFile(planFile).plan, resources.context.signal);
  const { series: planned, workloads } = expandPlan(plan, builtInWorkloads(), HOST);
  const seeder = new Seeder(resources, workloads, undefined);
  for (const series of planned) {
    const target = targets.find(({ dialect }) => dialect === series.database);
    if (!target?.untouched) continue;
    const seed = seeder.loadedSeedOf(series, target.ending, target.readsClock ? 'clock' : undefined);
    await resources.storeOf(series).adopt?.(seed, target.untouched);
  }
}
