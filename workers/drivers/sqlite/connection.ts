import type Database from 'better-sqlite3';
import { codeOf, messageOf } from '../../../core/base/errors.ts';
import { hasLists, spread } from '../../../core/script/lists.ts';
import { spellsAmount, type Pasting } from '../../../core/script/literal.ts';
import { renderSql, type Statement } from '../../../core/script/statement.ts';
import { interpret, narrow, Real, ValueList, type Value } from '../../../core/script/value.ts';
import { lineOf, PULSE } from '../../../core/contracts/shared-memory.ts';
import type { Scheduler, Task } from '../../runtime/scheduler.ts';
import {
  ABANDONED,
  fatal,
  type Caller,
  type Connecting,
  type Connection,
  type Failure,
  type Reader,
} from '../connection.ts';
import { attachingReadOnly, isAttach, refuseVacuumInto, writeToAttached } from './attach.ts';
import { WaningTimeout } from './waning-timeout.ts';
import { answerWatcher, isCallAskedAbout, countCall, BACKING_OFF, RUNNING } from '../../runtime/activity.ts';

/** The schedule of SQLite's own busy handler; the last delay repeats. */
const BUSY_DELAYS_MS = [1, 2, 5, 10, 15, 20, 25, 25, 25, 50, 50, 100];
const EMPTY_CALLS = 100;
const FATAL_CODES = /^SQLITE_(FULL|IOERR|CANTOPEN|CORRUPT|NOMEM|NOTADB)/;
const DOUBLE_QUOTES_HINT = ' - should this be a string literal in single-quotes?';
const DOUBLE_QUOTES_CAUSE =
  '. Stock SQLite would take this double-quoted name for a string, and better-sqlite3, which Kilohertz uses, does not. Put it in single quotes, here or in the trigger or view that this statement uses';

interface Prepared {
  handle: Database.Statement;
  returnsRows: boolean;
  /** Reused for every call. */
  parameters: unknown[];
  /** What `parameters` were made from, since converting an integer allocates. */
  sources: (Value | undefined)[];
}

/** better-sqlite3 binds numbers as doubles and refuses booleans, so integers go as BigInt. */
function toParameter(given: Value, pasting: Pasting): unknown {
  const value = pasting === 'value' && typeof given === 'string' && spellsAmount(given) ? interpret(given) : given;
  if (typeof value === 'number' || typeof value === 'boolean') return BigInt(value);
  return value instanceof Real ? value.value : value;
}

function toValue(column: unknown): Value {
  if (typeof column === 'bigint') return narrow(column);
  if (typeof column === 'number') return new Real(column);
  return Buffer.isBuffer(column) ? column.toString('hex') : (column as string | null);
}

/** run() and get() would stop at the first row. */
const allRows = (handle: Database.Statement, parameters: readonly unknown[]): unknown[] =>
  parameters.length === 0
    ? handle.all()
    : parameters.length === 1
      ? handle.all(parameters[0])
      : handle.all(...parameters);

function countRows(statement: Statement, rows: number): void {
  statement.rowsMet += rows;
  if (rows > 0) statement.callsWithRows++;
  else statement.emptyCalls++;
}

export function sqliteFailure(error: unknown): Failure {
  const code = codeOf(error) ?? 'SQLITE_ERROR';
  const message = messageOf(error);
  if (FATAL_CODES.test(code)) {
    const fix =
      code === 'SQLITE_CANTOPEN'
        ? 'Kilohertz may be out of file descriptors: raise ulimit -n, or use fewer clients.'
        : 'Check the free space in the scratch folder.';
    return fatal(`SQLite failed with ${code}: ${message}. ${fix}`, code);
  }
  if (message.endsWith(DOUBLE_QUOTES_HINT))
    return { code, message: message.replace(DOUBLE_QUOTES_HINT, DOUBLE_QUOTES_CAUSE), kind: 'error' };
  return { code, message, kind: code.startsWith('SQLITE_BUSY') ? 'retryable' : 'error' };
}

export class SqliteConnection implements Connection, Task {
  inTransaction = false;
  readonly database: Database.Database;
  private readonly scheduler: Scheduler;
  private readonly words: Int32Array;
  private readonly pulse: number;
  private readonly prepared: (Prepared | undefined)[];
  private readonly preparedForms = new Map<Statement, Prepared>();
  private readonly rowsAsArrays: boolean;
  /** How long this connection backs off for by itself; 0 when SQLite's own handler does the waiting. */
  private readonly backOffMs: number;
  /** A transaction that has read cannot wait for the write lock: the holder may be waiting for it. */
  private hasReadInTransaction = false;
  private readonly isReadOnly: boolean;
  private readonly isShell: boolean;
  private mayHaveAttached = false;
  private readonly timeout: WaningTimeout;
  private busyCount = 0;
  private busyMs = 0;
  private waiting: { statement: Statement; values: readonly Value[]; caller: Caller } | undefined;

  constructor(
    database: Database.Database,
    { spec, scheduler, statements, isSetup, isShell = false }: Connecting,
    backOffMs: number,
  ) {
    this.database = database;
    this.scheduler = scheduler;
    this.words = scheduler.words;
    this.pulse = lineOf(scheduler.thread) + PULSE;
    this.backOffMs = backOffMs;
    const isTimeoutOurs =
      !backOffMs && !isSetup && !isShell && !statements.some(({ sql }) => /busy_timeout/i.test(sql));
    this.timeout = new WaningTimeout(database, isTimeoutOurs ? Number(spec.endpoint.settings.busy_timeout) : 0);
    this.isReadOnly = spec.series.readOnly && !isSetup;
    this.isShell = isShell;
    this.rowsAsArrays = spec.series.driver === 'tuned';
    this.prepared = statements.map((statement) =>
      spec.series.prepare && !statement.pasted && statement.protocol === 'prepared'
        ? this.prepare(statement, statement.sql)
        : undefined,
    );
  }

  execute(statement: Statement, values: readonly Value[], caller: Caller): boolean {
    const { callsWithRows } = statement;
    const { nowMs } = this.scheduler;
    if (nowMs >= this.timeout.nextTrimMs) this.timeout.trim(nowMs, caller.deadlineMs);
    countCall(statement.index);
    this.words[this.pulse]!++;
    let failure: Failure | undefined;
    try {
      this.call(statement, values, caller);
    } catch (error) {
      failure = sqliteFailure(error);
      if (failure.code === 'SQLITE_READONLY' && this.mayHaveAttached) failure = writeToAttached;
    }
    this.words[this.pulse]!++;
    if (failure !== undefined) return this.fail(failure, statement, values, caller);
    if (isCallAskedAbout() && !this.database.inTransaction) {
      const hasChanged = statement.writes && statement.callsWithRows > callsWithRows;
      if (hasChanged || (statement.control === 'end' && !statement.rollsBack)) answerWatcher();
    }
    this.busyCount = 0;
    if (statement.writes) this.timeout.begin();
    if (statement.control !== undefined || statement.pasted || this.inTransaction) {
      this.inTransaction = this.database.inTransaction;
      this.hasReadInTransaction = this.inTransaction && statement.control === undefined;
    }
    return true;
  }

  /** Each branch counts here, since the processor has forgotten them all by the end of a call into SQLite. */
  readerOf(statement: Statement, caller: Caller): Reader | undefined {
    const { index, slots, pastings, keepsRows } = statement;
    const prepared = this.prepared[index];
    if (!prepared?.returnsRows || keepsRows) return undefined;
    const { handle, parameters, sources } = prepared;
    const { words, pulse } = this;
    const count = slots.length;
    return (variables) => {
      for (let at = 0; at < count; at++) {
        const value = variables[slots[at]!];
        if (value === sources[at] && value !== undefined) continue;
        if (value === undefined || value instanceof ValueList) return false;
        parameters[at] = toParameter((sources[at] = value), pastings[at]!);
      }
      countCall(index);
      words[pulse]!++;
      try {
        countRows(statement, allRows(handle, parameters).length);
      } catch (error) {
        caller.statementFailure = sqliteFailure(error);
      }
      words[pulse]!++;
      return true;
    };
  }

  /** Tries again after backing off. */
  run(): void {
    const { statement, values, caller } = this.waiting!;
    caller.activity.mark(RUNNING);
    const isTooLate = this.scheduler.nowMs >= caller.deadlineMs;
    if (isTooLate) {
      caller.statementFailure = ABANDONED;
      this.busyCount = 0;
    }
    if (!isTooLate && !this.execute(statement, values, caller)) return;
    this.scheduler.tick();
    caller.resume();
  }

  timeEmptyCall(): number {
    const handle = this.database.prepare('SELECT 1').raw(this.rowsAsArrays);
    const startMs = this.scheduler.tick();
    for (let call = 0; call < EMPTY_CALLS; call++) handle.all();
    return (this.scheduler.tick() - startMs) / EMPTY_CALLS;
  }

  close(): void {
    this.database.close();
  }

  private prepare(statement: Statement, sql: string): Prepared {
    if (!this.isShell) refuseVacuumInto(this.database, sql);
    const attaches = isAttach(this.database, sql);
    const handle = this.database.prepare(attaches ? attachingReadOnly(this.database, sql) : sql);
    this.mayHaveAttached ||= attaches && !this.isReadOnly;
    const returnsRows = handle.reader;
    if (returnsRows && (this.rowsAsArrays || statement.keepsRows)) handle.raw(true).safeIntegers(statement.keepsRows);
    return { handle, returnsRows, sources: [], parameters: statement.pasted ? [] : statement.slots.map(() => null) };
  }

  /** A statement that is kept prepared is so for each length of its lists. */
  private preparedFor(statement: Statement, form: Statement, values: readonly Value[]): Prepared {
    if (form.pasted) return this.prepare(form, renderSql(form, values));
    const kept = this.prepared[statement.index];
    if (form === statement || !kept) return kept ?? this.prepare(form, form.sql);
    const prepared = this.preparedForms.get(form) ?? this.prepare(form, form.sql);
    this.preparedForms.set(form, prepared);
    return prepared;
  }

  private call(statement: Statement, given: readonly Value[], caller: Caller): void {
    const listed = hasLists(statement, given) ? spread(statement, given) : undefined;
    const form = listed?.form ?? statement;
    const values = listed?.values ?? given;
    const { handle, returnsRows, parameters, sources } = this.preparedFor(statement, form, values);
    const count = parameters.length;
    for (let index = 0; index < count; index++) {
      if (sources[index] !== values[index])
        parameters[index] = toParameter((sources[index] = values[index]!), form.pastings[index]!);
    }
    if (!returnsRows) {
      const { changes } = count === 1 ? handle.run(parameters[0]) : handle.run(...parameters);
      countRows(statement, changes);
      if (statement.keepsRows) caller.results = [{ columns: [], rows: [], changed: changes }];
      return;
    }
    const rows = allRows(handle, parameters) as unknown[][];
    countRows(statement, rows.length);
    if (statement.keepsRows)
      caller.results = [{ columns: this.columnsOf(handle), rows: rows.map((row) => row.map(toValue)) }];
  }

  private readonly columnNames = new WeakMap<Database.Statement, string[]>();

  private columnsOf(handle: Database.Statement): string[] {
    if (!this.columnNames.has(handle))
      this.columnNames.set(
        handle,
        handle.columns().map(({ name }) => name),
      );
    return this.columnNames.get(handle)!;
  }

  private fail(failure: Failure, statement: Statement, values: readonly Value[], caller: Caller): boolean {
    this.inTransaction = this.database.inTransaction;
    if (this.busyCount === 0) this.busyMs = 0;
    const mayWait =
      failure.kind === 'retryable' &&
      (!this.inTransaction || !this.hasReadInTransaction || statement.control === 'end');
    if (!mayWait || this.busyMs >= this.backOffMs) {
      caller.statementFailure = mayWait && this.scheduler.tick() >= this.timeout.cutAtMs ? ABANDONED : failure;
      this.busyCount = 0;
      return true;
    }
    const delayMs = Math.min(
      BUSY_DELAYS_MS[Math.min(this.busyCount++, BUSY_DELAYS_MS.length - 1)]!,
      this.backOffMs - this.busyMs,
    );
    this.busyMs += delayMs;
    this.waiting = { statement, values, caller };
    caller.activity.mark(BACKING_OFF);
    this.scheduler.at(Math.min(this.scheduler.tick() + delayMs, caller.deadlineMs), this);
    return false;
  }
}
