import { InputError, messageOf } from '../../core/base/errors.ts';
import type { Facts } from '../../core/run/run.ts';
import { isOneQuery } from '../../core/script/classify.ts';
import type { Value } from '../../core/script/value.ts';
import { median } from '../../core/base/statistics.ts';
import { DelayedConnection } from '../drivers/delayed.ts';
import { query } from '../drivers/query.ts';
import type { Inspection, SeriesSpec } from '../messages.ts';
import { compileSpec } from '../clients/program.ts';
import { examineProgram } from './examine-scripts.ts';
import { drawExamples, type Example } from './examples.ts';
import { timed, withConnection, type JobContext, type OneOffJob } from './job.ts';
import { planOf } from './plan-of.ts';

const ROUND_TRIPS_TIMED = 11;

async function measureRoundTripMs({ connection, scheduler }: JobContext, latencyMs: number): Promise<number> {
  const path = latencyMs > 0 ? new DelayedConnection(connection, scheduler, latencyMs) : connection;
  const times: number[] = [];
  const measure = async (): Promise<void> => {
    while (times.length < (latencyMs > 50 ? 3 : ROUND_TRIPS_TIMED))
      times.push((await timed(() => query(path, 'SELECT 1')))[1]);
  };
  let isDone = false;
  const measured = measure().finally(() => {
    isDone = true;
    scheduler.wake({ run() {} });
  });
  await Promise.all([scheduler.runUntil(() => isDone), measured]);
  return median(times);
}

const isComplete = (example: Example): example is Value[] => !example.includes(undefined);

/** The values that tables used in place give to variables, as pgbench reads its scale from them. */
async function readVariables(
  { connection }: JobContext,
  { workload, readsVariables = [] }: SeriesSpec,
): Promise<Record<string, string>> {
  const variables: Record<string, string> = {};
  for (const name of readsVariables) {
    const sql = workload.variables[name]!.inPlace!;
    const refuse = (reason: string): never => {
      throw new InputError(
        `The ${name} of ${workload.name} could not be read with "${sql}": ${reason}. Fill the tables, or give -D ${name}=VALUE.`,
        'variables',
      );
    };
    const rows = await query(connection, sql).catch((error: unknown) => refuse(messageOf(error)));
    variables[name] = rows[0]?.[0] ?? refuse('it found nothing');
  }
  return variables;
}

export function inspect(job: OneOffJob): Promise<Inspection> {
  const { spec } = job;
  const program = compileSpec(spec);
  return withConnection(job, {}, async (context) => {
    const { inspected, lists, firstExamples } = await examineProgram(context, program, spec);
    const examples = drawExamples(program, spec);
    const statements: Facts['statements'] = [];
    for (const [index, found] of inspected.entries()) {
      const statement = program.statements[index]!;
      const { script, line, text, slots } = statement;
      const runs = spec.workload.scripts[script]!.weight > 0;
      const prepared = spec.series.prepare && !found.pasted && statement.protocol === 'prepared';
      const calls = examples[index]!.filter(isComplete);
      const mayBeGeneric = runs && prepared && slots.length > 0 && calls.length > 0 && isOneQuery(text);
      const genericPlan = mayBeGeneric
        ? await context.driver.findCostlyPlan?.(context.connection, { ...statement, ...found }, calls, spec)
        : undefined;
      const plan = runs ? await planOf(context, { ...statement, ...found }, firstExamples[index]!, spec) : undefined;
      const protocol = statement.protocol === 'prepared' ? undefined : statement.protocol;
      statements.push({ script, line, text, writes: found.writes && runs, prepared, protocol, genericPlan, ...plan });
    }
    const roundTripMs = context.driver.database.isEmbedded
      ? undefined
      : await measureRoundTripMs(context, spec.series.latencyMs);
    return {
      inspected,
      lists,
      variables: await readVariables(context, spec),
      facts: {
        ...(await context.driver.readSettings(context.connection, spec)),
        roundTripMs,
        seededBytes: spec.series.inPlace ? undefined : await context.driver.dataBytes(context.connection, spec),
        pooler: spec.endpoint.pooler,
        statements,
      },
    };
  });
}
