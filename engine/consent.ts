import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../core/base/errors.ts';
import { oneLine } from '../core/base/text.ts';
import { remoteUrlOf } from '../core/databases/target.ts';
import type { Plan } from '../core/plan/plan.ts';
import { isInPlace, reachOf } from '../core/plan/reach.ts';
import { expandPlan } from '../core/plan/series.ts';
import type { Run, Series } from '../core/run/run.ts';
import { builtInWorkloads } from './documents/catalog.ts';
import { HOST } from './os/machine.ts';

/** What the user has agreed to, just now. It is never stored, and never read from a file. */
export interface Consent {
  inPlace?: boolean;
  /** To SQL and targets that came with somebody else's run. */
  foreign?: boolean;
}

/** As JSON, where a field that is undefined is one that is absent. */
export const isSameData = (a: unknown, b: unknown): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));

/** Consent is asked for a plan, but what runs is the series, and a file can say one thing in each. */
function followsItsPlan(run: Run): boolean {
  // A tuning's candidates become series, with SQL that no plan shows.
  if (run.tuning?.field.length) return false;
  const expanded = expandPlan({ ...run.plan, on: undefined }, builtInWorkloads(), run.plan.on ? run.machine : HOST);
  const termsOf = (series: Series, { workloads }: Pick<Run, 'workloads'>): unknown => {
    const { http, target, inPlace, readOnly, settings, variables, workload, change } = series;
    // A remote server chose the rest.
    return [http, workloads[workload], remoteUrlOf(series) ?? [target, inPlace, readOnly, settings, variables, change]];
  };
  return run.series.every((series) => {
    const planned = expanded.series[series.id];
    return planned && isSameData(termsOf(series, run), termsOf(planned, expanded));
  });
}

export function checkConsent(plan: Plan, stored: Run | undefined, isForeign: boolean, consent: Consent): void {
  if (isForeign && stored && !followsItsPlan(stored))
    throw new InputError(
      'The series of this run are not those of its plan, so it was edited or is from another version or machine. Run its plan again instead.',
    );
  const reach = isForeign && !consent.foreign ? reachOf(plan) : [];
  if (reach.length > 0)
    throw new InputError(
      `This ${stored ? 'run' : 'plan'} came from a file, and would use ${oneLine(reach.join(', '), 400)}. Its SQL never runs unseen: read it first, then run it again in the app, or add --trust on the command line.`,
    );
  if ((isInPlace(plan) || stored?.series.some(({ inPlace }) => inPlace)) && !consent.inPlace)
    throw new InputError(
      stored
        ? 'That run was on the existing tables of a database. Add --in-place to agree again.'
        : 'This plan runs on the existing tables of a database. Read it, then add --in-place to agree.',
    );
}
