import type { Statement } from '../../core/script/statement.ts';
import { toText, type Value } from '../../core/script/value.ts';
import type { Caller, Connection, Failure, ResultSet, Rows, Runner } from './connection.ts';
import { UNWATCHED, type Activity } from '../runtime/activity.ts';

/** A caller outside the measuring loop. */
export class PlainCaller implements Caller {
  statementFailure: Failure | undefined;
  results: ResultSet[] = [];
  waitedMs = 0;
  readonly wrote = false;
  readonly deadlineMs = Infinity;
  readonly resume: () => void;
  readonly activity: Activity;

  constructor(resume: () => void, activity = UNWATCHED) {
    this.activity = activity;
    this.resume = resume;
  }
}

export class QueryError extends Error {
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.message);
    this.failure = failure;
  }
}

/** Starts something that answers a caller, and gives its results as a promise. */
export function awaited(start: (caller: Caller) => boolean): Promise<ResultSet[]> {
  return new Promise((resolve, reject) => {
    const caller: PlainCaller = new PlainCaller(() =>
      caller.statementFailure ? reject(new QueryError(caller.statementFailure)) : resolve(caller.results),
    );
    if (start(caller)) caller.resume();
  });
}

export function execute(connection: Connection, statement: Statement, values: readonly Value[]): Promise<ResultSet[]> {
  return awaited((caller) => connection.execute(statement, values, caller));
}

export function adHoc(sql: string): Statement {
  const place = { index: -1, script: -1, source: 'Kilohertz', line: 0 };
  const effects = { control: undefined, rollsBack: false, writes: false, needsWriter: false, capture: undefined };
  return {
    ...place,
    text: sql,
    sql,
    slots: [],
    pieces: [sql],
    pastings: [],
    likelyTypes: [],
    needsType: [],
    pasted: true,
    protocol: 'simple',
    repeatables: [],
    ...effects,
    keepsRows: true,
    callsWithRows: 0,
    emptyCalls: 0,
    rowsMet: 0,
  };
}

export const send = (connection: Connection, sql: string, rows?: Rows): Promise<ResultSet[]> =>
  rows ? connection.copy!(sql, rows) : execute(connection, adHoc(sql), []);

/** The rows of `sql`, as text. */
export async function query(connection: Connection, sql: string): Promise<string[][]> {
  const results = await execute(connection, adHoc(sql), []);
  return results.at(-1)?.rows.map((row) => row.map(toText)) ?? [];
}

export const plainRunner = (connection: Connection): Runner => ({
  get inTransaction() {
    return connection.inTransaction;
  },
  run: (sql, rows) => send(connection, sql, rows),
  finish: async () => void (connection.inTransaction && (await query(connection, 'COMMIT'))),
});
