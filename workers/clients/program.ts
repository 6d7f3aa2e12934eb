import { DATABASES } from '../../core/databases/index.ts';
import { beginAs } from '../../core/plan/begin.ts';
import { fillDraws } from '../../core/script/draws.ts';
import { addStatement, compile, type Program } from '../../core/script/program.ts';
import type { Statement } from '../../core/script/statement.ts';
import { SQL, step, type Step } from '../../core/script/steps.ts';
import { markWritingTransactions } from '../../core/script/transactions.ts';
import { scriptSources } from '../../core/script/sources.ts';
import type { SeriesSpec, ThreadResult, Window } from '../messages.ts';
import type { Scheduler } from '../runtime/scheduler.ts';

/** A series' scripts, with the statements that batches, queues and errors add to them. */
export interface RunnableProgram extends Program {
  names: string[];
  /** How many of `statements` are the scripts' own. */
  ownStatements: number;
  begin: Statement;
  commit: Statement;
  rollback: Statement;
  /** Each script with a BEGIN before it. */
  openingScripts: Step[][];
  commitSteps: Step[];
  rollbackSteps: Step[];
}

/** Call it as a window opens. What it returns tells how often each statement has met a row. */
export function watchRows(
  { statements }: Program,
  scheduler: Scheduler,
  window: Window,
): () => Pick<ThreadResult, 'withRows' | 'rowCounts'> {
  const read = (): ThreadResult['rowCounts'] =>
    statements.map((each) => ({ withRows: each.callsWithRows, empty: each.emptyCalls, rows: each.rowsMet }));
  let before = read();
  if (window.startMs > window.warmupStartMs) scheduler.at(window.startMs, { run: () => void (before = read()) });
  return () => ({
    withRows: statements.filter(({ callsWithRows }) => callsWithRows > 0).map(({ index }) => index),
    rowCounts: read().map(({ withRows, empty, rows }, index) => ({
      withRows: withRows - before[index]!.withRows,
      empty: empty - before[index]!.empty,
      rows: rows - before[index]!.rows,
    })),
  });
}

export function compileSpec({ series, workload, inspected, lists }: SeriesSpec): RunnableProgram {
  const dialect = series.database;
  const program = compile(scriptSources(workload, dialect), { dialect, variables: series.variables });
  inspected.forEach((facts, index) => Object.assign(program.statements[index]!, facts));
  fillDraws(program.draws, lists);
  markWritingTransactions(program);
  beginAs(series, program.statements);

  const ownStatements = program.statements.length;
  const anyWrites = program.statements.some(({ writes }) => writes);
  const { batchBegin } = DATABASES[dialect];
  const begin = addStatement(program, batchBegin.sql, dialect);
  begin.needsWriter = anyWrites || batchBegin.takesWriteLock;
  const commit = addStatement(program, 'COMMIT', dialect);
  const rollback = addStatement(program, 'ROLLBACK', dialect);
  const stepFor = (statement: Statement): Step => step(SQL, statement, { statement });
  return {
    ...program,
    names: workload.scripts.map(({ name }) => name),
    ownStatements,
    begin,
    commit,
    rollback,
    openingScripts: program.scripts.map((steps) => [stepFor(begin), ...steps]),
    commitSteps: [stepFor(commit)],
    rollbackSteps: [stepFor(rollback)],
  };
}
