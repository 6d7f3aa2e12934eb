import type { Program } from './program.ts';
import { BRANCH, type Step } from './steps.ts';

/** Whether a write can be reached from the step after `begin`, by any branch, before the transaction ends. */
function reachesWrite(steps: readonly Step[], begin: number): boolean {
  const reachable = new Set([begin + 1]);
  for (const index of reachable) {
    const current = steps[index];
    if (current?.statement?.writes) return true;
    if (!current || current.statement?.control === 'end') continue;
    reachable.add(index + 1);
    if (current.kind === BRANCH) reachable.add(index + 1 + current.skip);
  }
  return false;
}

/** A transaction with any write in it is a write, and must be known as one at its BEGIN. */
export function markWritingTransactions(program: Program): void {
  for (const steps of program.scripts) {
    steps.forEach(({ statement }, index) => {
      if (!statement) return;
      const takesWriteLock =
        statement.control === 'begin' &&
        (/\b(immediate|exclusive)\b/i.test(statement.text) || reachesWrite(steps, index));
      statement.needsWriter = statement.writes || takesWriteLock;
    });
  }
}
