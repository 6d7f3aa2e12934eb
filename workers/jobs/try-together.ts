// A script that works once may fail when it is repeated, or when another has removed what it needs.
import { clockMs } from '../../core/base/clock.ts';
import type { Repeated } from '../../core/run/trial.ts';
import { REPLAYED_LINE } from '../../core/script/replay.ts';
import { Scope } from '../../core/script/scope.ts';
import type { Statement } from '../../core/script/statement.ts';
import type { Step } from '../../core/script/steps.ts';
import { Mix } from '../clients/mix.ts';
import { compileSpec } from '../clients/program.ts';
import { capture } from '../clients/variables.ts';
import type { Connection } from '../drivers/connection.ts';
import { execute, query, QueryError } from '../drivers/query.ts';
import { walk, withConnection, type OneOffJob } from './job.ts';

/** Each script has these first, however rare it is. */
const TURNS_OF_EACH = 4;
const MOST_OPERATIONS_OF_A_SCRIPT = 400;
/** A count ends it, and time only at worst, so that a busy machine gives the same match. */
const MOST_STATEMENTS = 12_000;
const LONGEST_MS = 6000;
/** A read whose result is not used changes nothing, so it is sent only often enough to see it start failing. */
const READS_EVERY = 8;

const isUnusedRead = ({ writes, capture, text }: Statement): boolean => !writes && !capture && /^select\b/i.test(text);

/** Runs the scripts by their weights on one connection, and keeps what they write. */
export function tryTogether(job: OneOffJob): Promise<Repeated[]> {
  const { spec } = job;
  const program = compileSpec(spec);
  const scope = new Scope(program.slots, spec.series.variables, spec.seeding);
  for (const statement of program.statements) statement.keepsRows ||= statement.writes;
  const weights = spec.workload.scripts.map(({ weight }) => weight);
  const mix = new Mix(weights, program);
  const lineSlot = program.slots.find(REPLAYED_LINE);
  let sent = 0;

  async function errorOf(
    steps: readonly Step[],
    connection: Connection,
    { changed, operations, failures }: Repeated,
  ): Promise<string | undefined> {
    const sendsReads = failures > 0 || operations < TURNS_OF_EACH || operations % READS_EVERY === 0;
    try {
      for (const { statement, values } of walk(steps, scope, program.slots)) {
        if (statement) sent++;
        if (statement && !sendsReads && isUnusedRead(statement)) continue;
        const results = statement ? await execute(connection, statement, values) : [];
        const { rows = [], changed: count = 0 } = results.at(-1) ?? {};
        if (statement?.writes) (changed[statement.line] ??= []).push(Math.max(rows.length, count));
        const failure = statement?.capture && capture(statement, results, scope, program.slots);
        if (failure) return failure.message;
      }
      return undefined;
    } catch (error) {
      if (!(error instanceof QueryError) || error.failure.kind === 'fatal') throw error;
      return `${error.failure.code}: ${error.message}`;
    } finally {
      if (connection.inTransaction) await query(connection, 'ROLLBACK');
    }
  }

  return withConnection(job, { statements: program.statements }, async ({ connection }) => {
    const outcomes = weights.map((): Repeated => ({ operations: 0, failures: 0, passed: [], failed: [], changed: {} }));
    const deadlineMs = clockMs() + LONGEST_MS;
    for (let done = 0; done < MOST_OPERATIONS_OF_A_SCRIPT * weights.length; done++) {
      const isInTurn = done < TURNS_OF_EACH * weights.length;
      if (!isInTurn && (sent > MOST_STATEMENTS || clockMs() > deadlineMs)) break;
      const script = isInTurn ? mix.ready(done % weights.length, scope) : mix.pick(scope);
      const [outcome, steps] = [outcomes[script], program.scripts[script]];
      if (!outcome || !steps) continue;
      if (lineSlot !== undefined) scope.variables[lineSlot] = undefined;
      const error = await errorOf(steps, connection, outcome);
      const line = lineSlot === undefined ? undefined : scope.variables[lineSlot];
      outcome.operations++;
      if (typeof line === 'number') outcome[error ? 'failed' : 'passed'].push(line);
      if (error) outcome.failures++;
      outcome.error ??= error;
    }
    return outcomes;
  });
}
