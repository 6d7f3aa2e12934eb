// The rows that derive has loaded are those that the folder's set-up would load, so the first run need not.
import { join } from 'node:path';
import { expandPlan } from '../core/plan/series.ts';
import { pinFiles } from '../engine/documents/named-files.ts';
import { builtInWorkloads } from '../engine/documents/catalog.ts';
import { readPlanFile } from '../engine/documents/plan-file.ts';
import { HOST } from '../engine/os/machine.ts';
import type { Resources } from '../engine/sampling/resources.ts';
import { Seeder } from '../engine/sampling/seeder.ts';
import { PLAN_FILE } from './folder.ts';
import type { Target } from './target.ts';

/** Once the folder is in its place, by which a run knows its files. */
export async function keepAsSeeds(out: string, targets: readonly Target[], resources: Resources): Promise<void> {
  if (targets.length === 0) return;
  const plan = await pinFiles(readPlanFile(join(out, PLAN_FILE)).plan, resources.context.signal);
  const { series: all, workloads } = expandPlan(plan, builtInWorkloads(), HOST);
  const seeder = new Seeder(resources, workloads, undefined);
  for (const series of all) {
    const target = targets.find(({ dialect }) => dialect === series.database);
    if (!target?.untouched) continue;
    const seed = seeder.loadedSeedOf(series, target.ending, target.readsClock ? 'clock' : undefined);
    await resources.storeOf(series).adopt?.(seed, target.untouched);
  }
}
