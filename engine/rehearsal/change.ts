// Makes the change to one scratch database, and watches it while it lasts.
import { setTimeout as delay } from 'node:timers/promises';
import type { Dialect } from '../../core/databases/index.ts';
import type { Change } from '../../core/modes/rehearsal/change.ts';
import { statementsOf } from '../../core/modes/rehearsal/migration.ts';
import type { Rehearsal } from '../../core/modes/rehearsal/record.ts';
import type { SeriesSpec } from '../../workers/messages.ts';
import { runCommand } from './command.ts';
import { openPostgresStage } from './postgres/stage.ts';
import { Session } from './session.ts';
import { openSqliteStage } from './sqlite.ts';
import type { OpenStage, Stage } from './stage.ts';
import type { StepLog } from './step-log.ts';

export const STAGES: Record<Dialect, OpenStage> = { sqlite: openSqliteStage, postgres: openPostgresStage };

const LOOK_EVERY_MS = 20;
const SIZE_EVERY_MS = 200;

export interface Scene {
  spec: SeriesSpec;
  stage: Stage;
  log: StepLog;
  /** The change's own. */
  session: Session;
  signal: AbortSignal;
}

export type Ending = Pick<Rehearsal, 'error' | 'touched'>;

/** It stops at the first error, as a migration tool does. */
export async function makeChange(change: Change, { spec, stage, log, session, signal }: Scene): Promise<Ending> {
  if (change.kind === 'command') {
    await using entrance = await stage.admit(change.command);
    return { error: await runCommand(change.command, entrance, signal), touched: await entrance.wasUsed() };
  }
  for (const statement of statementsOf(change.sql, spec.series.database)) {
    if (statement.isSkipped) log.skip(statement.sql, statement.line);
    const error = statement.isSkipped ? undefined : await stage.run(session, statement);
    if (!error) continue;
    if (session.inTransaction) await session.query('ROLLBACK');
    return { error };
  }
  return {};
}

/** Does `action` again and again until `isOver` aborts. */
async function repeatedly(everyMs: number, isOver: AbortSignal, action: () => Promise<unknown>): Promise<void> {
  while (!isOver.aborted) {
    await action();
    await delay(everyMs, undefined, { signal: isOver }).catch(() => {});
  }
}

/** Looks at the locks and the disk until `isOver` aborts, keeping `peaks` up to date. */
export async function watch(
  { stage }: Scene,
  isOver: AbortSignal,
  first: Awaited<ReturnType<Stage['sizes']>>,
  peaks: Pick<Rehearsal, 'peakDiskBytes' | 'walBytes'>,
): Promise<void> {
  async function measure(): Promise<void> {
    const { diskBytes, walBytes } = await stage.sizes();
    peaks.peakDiskBytes = Math.max(peaks.peakDiskBytes, diskBytes - first.diskBytes);
    peaks.walBytes = walBytes - first.walBytes;
  }
  await Promise.all([
    repeatedly(LOOK_EVERY_MS, isOver, () => stage.look()),
    delay(SIZE_EVERY_MS, undefined, { signal: isOver }).then(
      () => repeatedly(SIZE_EVERY_MS, isOver, measure),
      () => {},
    ),
  ]);
  await measure();
}

/** Ends the long transaction `behindMs` after the change first waits for it, so that a slow start does not use it up. */
export async function letGoAfter(
  behindMs: number,
  reader: Session,
  { stage, log }: Scene,
  isOver: AbortSignal,
): Promise<void> {
  const wait = (ms: number): Promise<void> => delay(ms, undefined, { signal: isOver }).catch(() => {});
  const queuedMs = (): number => log.current?.queuedMs ?? 0;
  while (stage.showsQueues && queuedMs() === 0 && !isOver.aborted) await wait(LOOK_EVERY_MS / 4);
  await wait(Math.max(0, behindMs - queuedMs()));
  await reader.query('ROLLBACK');
}
