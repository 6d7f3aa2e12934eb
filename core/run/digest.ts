// What a list needs to know of a run, small enough to keep for each.
import { z } from 'zod';
import { maxBy } from '../base/collections.ts';
import { fingerprintOfSql } from '../conclusions/differences.ts';
import { answerOf } from '../conclusions/index.ts';
import { modeOf } from '../modes/index.ts';
import { isBuiltIn } from '../plan/kept.ts';
import { describeMachine } from './describe.ts';
import { pointsBySeries, pointsOf } from './points.ts';
import type { Run } from './run.ts';
import { khzOf } from './sample.ts';

export const digestSchema = z.object({
  /** The name of the user's own workload, if it ran one. */
  application: z.string().optional(),
  mode: z.string(),
  headline: z.string(),
  /** For a run that measured how much can be done: each series at its best, and what that depends on. */
  peaks: z.array(z.object({ series: z.string(), clients: z.int(), khz: z.number(), repeatsKhz: z.array(z.number()) })),
  conditions: z.object({ machine: z.string(), workload: z.string(), load: z.string() }),
});

export type Digest = z.output<typeof digestSchema>;

export const applicationOf = ({ plan, series }: Run): string | undefined =>
  series.find(({ workloadName }) => !isBuiltIn(plan, workloadName))?.workloadName;

export function digestOf(run: Run): Digest {
  const { plan, status } = run;
  const mode = modeOf(plan);
  const hasPeaks = status === 'done' && plan.rate === undefined && !mode.makesChanges;
  const peaks = (hasPeaks ? pointsBySeries(pointsOf(run)) : []).flatMap((curve) => {
    const peak = maxBy(curve, ({ khz }) => khz);
    if (!peak || peak.series.change !== undefined) return [];
    const { varied, label } = peak.series;
    // The baseline of a change is the workload as it is.
    const name =
      varied.length === 1 && varied[0]?.name === 'variant' ? label.replace(` · ${peak.series.variant}`, '') : label;
    return {
      series: name,
      clients: peak.clients,
      khz: peak.khz,
      repeatsKhz: mode.findsRate ? [] : peak.samples.map(khzOf),
    };
  });
  return {
    application: applicationOf(run),
    mode: mode.name,
    headline: answerOf(run).headline,
    peaks,
    conditions: {
      machine: describeMachine(run.machine),
      workload: fingerprintOfSql(plan.workloads),
      load: JSON.stringify([
        mode.findsRate && plan.p99Ms,
        plan.clients,
        plan.durability,
        plan.concurrency,
        plan.settings,
        plan.variables,
        ...[plan.latencyMs, plan.batch, plan.cores, plan.threads, plan.retries],
        ...[plan.driver, plan.prepare, plan.profile, plan.http, plan.accesses],
      ]),
    },
  };
}
