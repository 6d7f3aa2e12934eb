import type { MigrationStatement } from '../../core/modes/rehearsal/migration.ts';
import type { ChangeError, ChangeStep } from '../../core/modes/rehearsal/record.ts';
import type { SeriesSpec } from '../../workers/messages.ts';
import type { Session } from './session.ts';
import type { StepLog } from './step-log.ts';

/** How a command reaches the scratch database. */
export interface Entrance extends AsyncDisposable {
  environment: NodeJS.ProcessEnv;
  /** To be kept out of whatever the command prints. */
  secrets: string[];
  /** Asked once it has ended. Undefined where that cannot be told. */
  wasUsed(): Promise<boolean | undefined>;
}

/** One scratch database, as a change is made to it and watched. */
export interface Stage extends AsyncDisposable {
  /** Begins a transaction that has read every table. */
  readonly longTransaction: string[];
  /** Whether a step can be seen to wait for a lock. */
  readonly showsQueues: boolean;
  /** Runs one statement of a file as the database's shell would, and logs it. */
  run(session: Session, statement: MigrationStatement): Promise<ChangeError | undefined>;
  admit(command: string): Promise<Entrance>;
  /** Adds to the log what can be seen now. */
  look(): Promise<void>;
  /** `walBytes` only grows. */
  sizes(): Promise<{ diskBytes: number; walBytes: number }>;
  rowsIn(table: string): number | undefined;
  saferWay(steps: readonly ChangeStep[], isStall: boolean): Promise<string | undefined>;
}

export type OpenStage = (spec: SeriesSpec, log: StepLog, signal: AbortSignal) => Promise<Stage>;
