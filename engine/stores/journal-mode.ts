import { open } from 'node:fs/promises';
import { targetKind } from '../../core/databases/target.ts';
import { experimentsOf, type Plan } from '../../core/plan/plan.ts';
import type { Workload } from '../../core/plan/workload.ts';
import type { Series } from '../../core/run/run.ts';
import { userPath } from '../paths.ts';

/** In a SQLite file's header, this byte is 1 for a rollback journal and 2 for WAL. */
const WRITE_VERSION_AT = 18;

/** A file that cannot be read gets its message from the store. */
async function usesRollbackJournal(path: string): Promise<boolean> {
  const file = await open(path).catch(() => undefined);
  const read = await file?.read(Buffer.alloc(1), 0, 1, WRITE_VERSION_AT).catch(() => undefined);
  await file?.close();
  return read?.buffer[0] === 1;
}

/**
 * A copy of the user's file keeps its journal mode, since WAL can be many times as fast as what their application has.
 * A plan that names a mode decides, and so does one that asks for a durability, since only WAL can be relaxed.
 */
export async function inOwnJournalMode(series: Series, plan: Plan, workload: Workload): Promise<Series> {
  const experiments = experimentsOf(plan);
  const named = [
    ...Object.keys(workload.settings),
    ...experiments.flatMap(({ settings, vary }) => [...Object.keys(settings), ...vary.map(({ name }) => name)]),
  ];
  const isDecided =
    named.some((name) => /^(journal_mode|durability)$/i.test(name)) || experiments.some(({ durability }) => durability);
  if (targetKind(series.target) !== 'file' || isDecided || !(await usesRollbackJournal(userPath(series.target))))
    return series;
  return { ...series, settings: { ...series.settings, journal_mode: 'DELETE' } };
}
