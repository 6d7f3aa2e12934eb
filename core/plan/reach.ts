import { unique } from '../base/collections.ts';
import { remoteUrlOf, targetKind, targetName } from '../databases/target.ts';
import { experimentsOf, type Experiment, type Plan } from './plan.ts';
import { referencedFiles } from './files.ts';
import { machineFlagsOf } from './machines.ts';

/** Whether any of it runs on the existing tables of the user's server. */
export const isInPlace = (plan: Plan): boolean => experimentsOf(plan).some(({ inPlace }) => inPlace);

export const hasTarget = (plan: Plan, kind: ReturnType<typeof targetKind>): boolean =>
  experimentsOf(plan).some(({ databases }) => databases.some((target) => targetKind(target) === kind));

export const hasOwnSql = (plan: Plan): boolean =>
  plan.rehearsal !== undefined ||
  experimentsOf(plan).some(
    ({ workloads, variants }) => variants?.length || workloads.some((each) => typeof each !== 'string'),
  );

function reachOfExperiment(experiment: Experiment): (string | false | undefined)[] {
  const { databases, settings, variables, vary } = experiment;
  // A server's setting can name a program to run, and a variable can hold SQL. A number or a word does neither.
  const values = [
    ...Object.entries({ ...settings, ...variables }),
    ...vary.flatMap(({ name, values }) => values.map((value) => [name, value])),
  ];
  return [
    ...databases.map((target) => ['server', 'file'].includes(targetKind(target)) && targetName(target)),
    remoteUrlOf(experiment),
    ...values.map(
      ([name, value]) => (/_(command|libraries)$/i.test(name!) || !/^[\w. -]*$/.test(value!)) && `${name}=${value}`,
    ),
  ];
}

/** All by which a plan could do more than load scratch databases, which is what a stranger's plan needs consent for. */
export function reachOf(plan: Plan): string[] {
  const folders = [plan.dir, plan.keep].map((folder) => folder && `the folder ${folder}`);
  const files = referencedFiles(plan).map(({ file }) => `the file ${file}`);
  const all = [
    ...machineFlagsOf(plan).map((words) => words.join(' ')),
    plan.rehearsal?.command && `the command ${plan.rehearsal.command}`,
    hasOwnSql(plan) && 'SQL of its own',
    ...files,
    ...experimentsOf(plan).flatMap(reachOfExperiment),
    ...folders,
  ];
  return unique(all.filter((each) => typeof each === 'string'));
}
