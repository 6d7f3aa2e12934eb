import type { Database, Settings } from '../../core/databases/database.ts';
import type { Facts, GenericPlan } from '../../core/run/run.ts';
import type { LiteralType } from '../../core/script/literal.ts';
import type { Statement } from '../../core/script/statement.ts';
import type { Value } from '../../core/script/value.ts';
import type { SeriesSpec } from '../messages.ts';
import type { Activity } from '../runtime/activity.ts';
import type { LeanSocket } from '../runtime/lean-socket.ts';
import type { Scheduler } from '../runtime/scheduler.ts';

export interface Failure {
  /** Of a COPY's rows, or of statements sent together, the one that failed. The first is 1. */
  row?: number;
  code: string;
  message: string;
  /** An `error` is counted. A `fatal` one, such as a lost connection or a full disk, ends the sample. */
  kind: 'error' | 'retryable' | 'fatal';
}

/** Only ever happens after the window has closed, so it is never counted. */
export const ABANDONED: Failure = { code: 'ABANDONED', message: 'The window closed.', kind: 'error' };

export interface ResultSet {
  columns: string[];
  rows: Value[][];
  /** How many rows an INSERT, UPDATE or DELETE changed. */
  changed?: number;
}

/** Whoever gave a connection a statement. */
export interface Caller {
  readonly activity: Activity;
  statementFailure: Failure | undefined;
  /** Set for a statement that keeps its rows. All rows are fetched and decoded either way. */
  results: ResultSet[];
  waitedMs: number;
  /** An earlier statement of this operation wrote. */
  readonly wrote: boolean;
  /** After this, waiting for a busy database is pointless. */
  readonly deadlineMs: number;
  resume(): void;
}

/** A statement of a pipeline, or with none a sync. The connection fills in what became of it. */
export interface Call {
  statement: Statement | undefined;
  values: readonly Value[];
  hasSucceeded?: boolean;
  /** Of a sync. */
  leftTransactionOpen?: boolean;
}

/** The text that follows a COPY … FROM stdin, in blocks of whole lines. */
export type Rows = AsyncIterable<string> | readonly string[];

export type Reader = (variables: readonly (Value | undefined)[]) => boolean;

export interface Connection {
  readonly socket?: LeanSocket;
  readonly inTransaction: boolean;
  /** Returns true if the statement has finished. Otherwise `caller.resume` follows, and `values` must stay as they are. */
  execute(statement: Statement, values: readonly Value[], caller: Caller): boolean;
  /** A quicker `execute` for a read that cannot wait. Its function returns false if it was given what it cannot bind. */
  readerOf?(statement: Statement, caller: Caller): Reader | undefined;
  /** The same for many calls in one round trip, the last of them a sync. The caller hears of the first failure. */
  pipeline?(calls: readonly Call[], caller: Caller): boolean;
  /** What a call costs when the database has nothing to do: its time if that blocks, or else the wait for its answer. */
  timeEmptyCall?(): number | Promise<number>;
  /** Only a set-up copies. */
  copy?(sql: string, rows: Rows): Promise<ResultSet[]>;
  close(): void;
}

export interface Connecting {
  spec: SeriesSpec;
  scheduler: Scheduler;
  /** Prepared before the clock starts. */
  statements: readonly Statement[];
  /** Other connections live on this thread, so this one must never wait by blocking. */
  hasNeighbours: boolean;
  isSetup?: boolean;
  /** It stands for the database's own shell, and may do all that a file of SQL can do there. */
  isShell?: boolean;
}

/** Runs the user's SQL outside any window. On the user's server, it stands guard over what that may change. */
export interface Runner {
  readonly inTransaction: boolean;
  run(sql: string, rows?: Rows): Promise<ResultSet[]>;
  /** Commits what is still open. In a scratch schema, `commits` false takes it all back instead. */
  finish(commits?: boolean): Promise<void>;
}

export interface Explanation {
  lines: string[];
  scannedTables: string[];
  hints: string[];
}

/** All that a thread knows of a database. */
export interface Driver {
  database: Database;
  /** A statement is prepared for its parameters' types, and may be refused for them. */
  typesParameters: boolean;
  connect(connecting: Connecting): Promise<Connection>;
  /** Makes a tuned connection like a new one, where connecting costs more. */
  startOver?(connection: Connection, connecting: Connecting): Promise<void>;
  /** A dump's statements, where there is a quicker way than to send them together. */
  insertRows?(connection: Connection, statements: readonly string[]): Promise<void>;
  /** Throws if the statement cannot be prepared. Otherwise says whether it writes, if the database knows. */
  examine(connection: Connection, sql: string, types: LiteralType[]): Promise<boolean | undefined>;
  readSettings(
    connection: Connection,
    spec: SeriesSpec,
  ): Promise<Pick<Facts, 'version' | 'settings' | 'ignored' | 'durability'>>;
  /** The plan that a run would use for these values, after the `earlier` calls. */
  explain(
    connection: Connection,
    statement: Statement,
    values: Value[],
    earlier: readonly Value[][],
    spec: SeriesSpec,
  ): Promise<Explanation>;
  /** A plan that these calls would settle on, though it is much worse for some of them. */
  findCostlyPlan?(
    connection: Connection,
    statement: Statement,
    calls: readonly Value[][],
    spec: SeriesSpec,
  ): Promise<GenericPlan | undefined>;
  /** A query for the workload's tables: for each, its name, its columns and its indexes, as one JSON text. */
  tablesSql(spec: SeriesSpec): string;
  /** The size of the workload's tables and indexes. */
  dataBytes(connection: Connection, spec: SeriesSpec): Promise<number>;
  runnerFor(connection: Connection, spec: SeriesSpec): Runner;
  /** Leaves freshly seeded data in the state that every sample starts from. Returns the settings that go with it. */
  finishSetup(connection: Connection, spec: SeriesSpec): Promise<Settings>;
}

export function fatal(message: string, code = 'FATAL'): Failure {
  return { code, message, kind: 'fatal' };
}
