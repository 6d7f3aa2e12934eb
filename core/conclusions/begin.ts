// On SQLite, a transaction that reads and then writes fails as locked under a plain BEGIN, and not under BEGIN IMMEDIATE.
import { unique } from '../base/collections.ts';
import { plural } from '../base/format.ts';
import { beginModeOf } from '../plan/begin.ts';
import type { Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { sqlFor } from '../script/sources.ts';
import type { Statement } from './statement.ts';
import { modeOf } from '../modes/index.ts';

const PLAIN_BEGIN = /^\s*begin(\s+deferred)?(\s+transaction)?\s*;/im;
const MOST_NAMED = 2;

function offering(said: string, label: string, values: string[], { plan }: Run): Statement {
  const canVary = !modeOf(plan).makesChanges && !plan.alongside;
  return {
    place: 'overturns',
    text: `${said} Compare the two with --vary begin=${values.join()}.`,
    inWindow: said,
    offer: canVary ? { label, changes: { vary: [...plan.vary, { name: 'begin', values }] } } : undefined,
  };
}

export function beginCaveats(run: Run, points: readonly Point[]): Statement[] {
  const asWritten = points.filter(({ series }) => series.database === 'sqlite' && !beginModeOf(series));
  const workloadsOf = (some: readonly Point[]): Run['workloads'] =>
    unique(some.map(({ series }) => run.workloads[series.workload]!));

  // With no timeout, BEGIN IMMEDIATE would not wait either.
  const locked = asWritten.filter(
    ({ errorsByCode, series }) =>
      (errorsByCode.SQLITE_BUSY ?? errorsByCode.SQLITE_BUSY_SNAPSHOT) && series.facts?.settings.busy_timeout !== '0',
  );
  if (workloadsOf(locked).some(({ scripts }) => scripts.some(({ sql }) => PLAIN_BEGIN.test(sqlFor(sql, 'sqlite'))))) {
    const said =
      'After a plain BEGIN, a transaction that reads and then writes fails at once with "database is locked". BEGIN IMMEDIATE waits its turn instead.';
    return [offering(said, 'Try BEGIN IMMEDIATE', ['deferred', 'immediate'], run)];
  }

  const names = workloadsOf(asWritten.filter(({ clients }) => clients > 1)).flatMap(({ coverage, scripts }) =>
    scripts
      .filter(({ name, sql }) => coverage?.needImmediate.includes(name) && !PLAIN_BEGIN.test(sqlFor(sql, 'sqlite')))
      .map(({ name }) => name),
  );
  if (names.length === 0) return [];
  const named = names.length > MOST_NAMED ? plural(names.length, 'script') : names.join(' and ');
  const said = `SQLite's result depends on BEGIN IMMEDIATE in ${named}. With a plain BEGIN, which most drivers send, a read and then a write can fail with "database is locked".`;
  return [offering(said, 'Try a plain BEGIN', ['immediate', 'deferred'], run)];
}
