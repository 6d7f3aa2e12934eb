import { withoutRolePasswords } from '../databases/passwords.ts';
import { splitPassword } from '../databases/target.ts';
import type { Experiment, Passwords, Plan } from './plan.ts';
import { mapSql } from './workload.ts';

export function withoutPasswords(plan: Plan): { plan: Plan; passwords: Passwords } {
  const passwords: Passwords = {};
  const strip = <T extends Experiment>(experiment: T): T => ({
    ...experiment,
    workloads: experiment.workloads.map((each) =>
      typeof each === 'string' ? each : { ...each, setup: mapSql(each.setup, withoutRolePasswords) },
    ),
    ...(experiment.variants && {
      variants: experiment.variants.map((each) => ({ ...each, sql: mapSql(each.sql, withoutRolePasswords) })),
    }),
    databases: experiment.databases.map(splitPassword).map(({ target, password }) => {
      if (password !== undefined) passwords[target] = password;
      return target;
    }),
  });
  const { alongside, rehearsal } = plan;
  const others = {
    ...(alongside && { alongside: alongside.map(strip) }),
    ...(rehearsal?.migration && {
      rehearsal: { ...rehearsal, migration: mapSql(rehearsal.migration, withoutRolePasswords) },
    }),
  };
  return { plan: { ...strip(plan), ...others }, passwords };
}
