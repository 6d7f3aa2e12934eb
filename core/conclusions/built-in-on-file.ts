// A built-in workload brings its own tables, so on a copy of the user's file it reads none of theirs.
import { unique } from '../base/collections.ts';
import { targetKind, targetName } from '../databases/target.ts';
import { isBuiltIn } from '../plan/kept.ts';
import type { Kind } from './statement.ts';

export const builtInOnFile: Kind = ({ plan }, points) => {
  const affected = points
    .map(({ series }) => series)
    .filter(({ target, workloadName }) => targetKind(target) === 'file' && isBuiltIn(plan, workloadName));
  if (affected.length === 0) return [];
  const files = unique(affected.map(({ target }) => targetName(target))).join(' and ');
  const names = unique(affected.map(({ workloadName }) => workloadName)).join(' and ');
  const fact = `This measures the built-in ${names}, on tables that were added to a copy of ${files}, and none of your own.`;
  return [
    {
      place: 'overturns',
      text: `${fact} For yours, use "kilohertz derive" on the file, or --script.`,
      inWindow: `${fact} For yours, choose Open a SQLite file on the first screen.`,
    },
  ];
};
