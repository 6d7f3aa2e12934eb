// Compiling a derived workload in 64 threads takes longer than a sample does. So each keeps its programs for the next.
import { isDeepStrictEqual } from 'node:util';
import { beginModeOf } from '../../core/plan/begin.ts';
import { scriptSources } from '../../core/script/sources.ts';
import type { SeriesSpec } from '../messages.ts';
import { compileSpec, type RunnableProgram } from './program.ts';

/** Enough for the sides of a comparison. Each may hold megabytes of logged values, in each of 64 threads. */
const MOST_KEPT = 2;
const IDLE_MS = 30_000;

let kept: { madeFrom: unknown[]; program: RunnableProgram }[] = [];
let forgetting: NodeJS.Timeout | undefined;

/** Its counts start from nothing. `keepsAllRows` is for clients that must hand on whatever they read. */
export function programFor(spec: SeriesSpec, keepsAllRows: boolean): RunnableProgram {
  const { series, workload, inspected, lists } = spec;
  const { database, variables } = series;
  const sources = scriptSources(workload, database);
  const madeFrom = [database, variables, beginModeOf(series), keepsAllRows, inspected, lists, sources];
  const entry = kept.find((each) => isDeepStrictEqual(each.madeFrom, madeFrom)) ?? {
    madeFrom,
    program: compileSpec(spec),
  };
  kept = [entry, ...kept.filter((each) => each !== entry)].slice(0, MOST_KEPT);
  clearTimeout(forgetting);
  for (const statement of entry.program.statements) {
    statement.callsWithRows = statement.emptyCalls = statement.rowsMet = 0;
    statement.keepsRows ||= keepsAllRows;
  }
  // A driver keeps what it has prepared by the list of statements, and another sample's connections have none of that.
  return { ...entry.program, statements: [...entry.program.statements] };
}

export function forgetProgramsWhenIdle(): void {
  clearTimeout(forgetting);
  forgetting = setTimeout(() => (kept = []), IDLE_MS).unref();
}
