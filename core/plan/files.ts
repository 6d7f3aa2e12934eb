// The files that a plan's set-ups load as they run.
import { loadLine, referenceIn, type FileReference } from '../script/load-line.ts';
import type { Plan } from './plan.ts';
import { mapSql, type Workload } from './workload.ts';

/** The plan with each workload of its own changed. */
export function mapWorkloads(plan: Plan, change: (workload: Workload) => Workload): Plan {
  const changed = <T extends Pick<Plan, 'workloads'>>(experiment: T): T => ({
    ...experiment,
    workloads: experiment.workloads.map((each) => (typeof each === 'string' ? each : change(each))),
  });
  return { ...changed(plan), ...(plan.alongside && { alongside: plan.alongside.map(changed) }) };
}

type Repoint = (reference: FileReference) => FileReference;

export function repointWorkload(workload: Workload, repoint: Repoint): Workload {
  const repointed = (line: string): string => {
    const reference = referenceIn(line);
    return reference ? loadLine(repoint(reference)) : line;
  };
  return { ...workload, setup: mapSql(workload.setup, (text) => text.replace(/(?<=^|\n)\\load [^\n]*/g, repointed)) };
}

/** The plan with each of its references replaced, such as by a copy on another machine. */
export const repointFiles = (plan: Plan, repoint: Repoint): Plan =>
  mapWorkloads(plan, (workload) => repointWorkload(workload, repoint));

/** Each file that running the plan reads, once. */
export function referencedFiles(plan: Plan): FileReference[] {
  const found = new Map<string, FileReference>();
  repointFiles(plan, (reference) => (found.set(loadLine(reference), reference), reference));
  return [...found.values()];
}
