import { InputError, suggest } from '../../base/errors.ts';
import { remoteUrlOf } from '../../databases/target.ts';
import type { Plan } from '../../plan/plan.ts';
import { isHealthCheck, type Workload } from '../../plan/workload.ts';
import type { Series } from '../../run/run.ts';
import { ADVICE } from '../../tuning/advice.ts';
import { givenCandidates } from '../../tuning/candidates.ts';
import { CHANGE_KINDS, subjectOf } from '../../tuning/tuning.ts';

/** `all` is the plan's series with nothing varied, since what a tuning varies is its candidates. */
export function checkTuning(plan: Plan, all: readonly Series[], workloads: readonly Workload[]): void {
  const refuse = (reason: string, field: string): never => {
    throw new InputError(reason, field);
  };
  const [series] = all as [Series];
  if (plan.inPlace)
    refuse(
      'Tuning never runs in place, since it changes the schema. Give it a set-up, or a dump of the database.',
      'inPlace',
    );
  if (remoteUrlOf(series) || isHealthCheck(workloads[0]!))
    refuse('Tuning needs a database that it can change. Choose one, and a workload that uses it.', 'http');
  if (plan.capacity || plan.sustainMs !== undefined)
    refuse('Tuning takes short samples of its own. Tune first, then measure the plan that it gives.', 'tune');
  if (all.length > 1)
    refuse(
      `Tuning starts from one workload, database and access, and this plan has ${all.length}. Choose one of each.`,
      'databases',
    );
  const given = givenCandidates(plan, series).flatMap((each) => [each.id, subjectOf(each)]);
  const known = [...CHANGE_KINDS, 'rwlock', ...ADVICE[series.database].map(({ name }) => name), ...given];
  // An index, or a setting or pool with its value, is known only once the run has begun.
  const stray = [...plan.tune!.skip, ...plan.tune!.pin].find((word) => !/[(=:]/.test(word) && !known.includes(word));
  if (stray !== undefined) refuse(`Unknown candidate "${stray}". ${suggest(stray, known)}`, 'tune');
}
