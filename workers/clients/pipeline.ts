import type { Call } from '../drivers/connection.ts';

/** What a finished pipeline did to transactions, in order: each write that ran, and each end of one. */
export function* effectsOf(calls: readonly Call[]): Generator<'write' | 'commit' | 'rollback'> {
  let isAborted = false;
  for (const { statement, hasSucceeded, leftTransactionOpen } of calls) {
    isAborted ||= !hasSucceeded;
    if (statement?.writes && hasSucceeded) yield 'write';
    if (statement ? statement.control !== 'end' || !hasSucceeded : leftTransactionOpen) continue;
    yield isAborted || statement?.rollsBack ? 'rollback' : 'commit';
    isAborted = false;
  }
}
