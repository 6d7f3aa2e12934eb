import { InputError, messageOf } from '../../core/base/errors.ts';
import { routeOf } from '../../core/contracts/route.ts';
import type { Facts } from '../../core/run/run.ts';
import { isOneQuery } from '../../core/script/classify.ts';
import { fillDraws } from '../../core/script/draws.ts';
import { Scope } from '../../core/script/scope.ts';
import { ValueList, type Value } from '../../core/script/value.ts';
import { median } from '../../core/base/statistics.ts';
import { DelayedConnection } from '../drivers/delayed.ts';
import { query } from '../drivers/query.ts';
import type { Inspected, Inspection, SeriesSpec } from '../messages.ts';
import { compileSpec } from '../clients/program.ts';
import { examine } from './examine.ts';
import { drawExamples, type Example } from './examples.ts';
import { timed, withConnection, type JobContext, type OneOffJob } from './job.ts';
import { readLists } from './read-lists.ts';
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

const firstOf = (value: Value | undefined): Value | undefined => (value instanceof ValueList ? value.items[0] : value);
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
  const own = program.statements.slice(0, program.ownStatements);
  const scriptsCreateTables = own.some(({ text }) => /^create\b/i.test(text));
  const dropsPrepared = own.some(({ text }) => /(^|\\;)\s*(discard|deallocate(\s+prepare)?)\s+all\b/i.test(text));
  const routes = spec.series.http ? spec.workload.scripts.map((_, script) => routeOf(spec.workload, script)) : [];
  const requested = new Set(
    routes.flatMap(({ parameters }) => Object.keys(parameters).map((name) => program.slots.find(name))),
  );
  const given = new Scope(program.slots, spec.series.variables, spec.seeding);
  return withConnection(job, {}, async (context) => {
    const lists = await readLists(context, program, given);
    fillDraws(program.draws, lists);
    const examples = drawExamples(program, spec);
    const inspected: Inspected[] = [];
    const statements: Facts['statements'] = [];
    for (const statement of own) {
      const { index, script, line, text, slots } = statement;
      const example = examples[index]![0] ?? slots.map((slot) => given.variables[slot]);
      const found = await examine(context, statement, {
        example: example.map(firstOf),
        requested,
        scriptsCreateTables,
      });
      found.pasted ||= dropsPrepared || statement.protocol === 'simple';
      inspected.push(found);
      const runs = spec.workload.scripts[script]!.weight > 0;
      const prepared = spec.series.prepare && !found.pasted && statement.protocol === 'prepared';
      const calls = examples[index]!.filter(isComplete);
      const mayBeGeneric = runs && prepared && slots.length > 0 && calls.length > 0 && isOneQuery(text);
      const genericPlan = mayBeGeneric
        ? await context.driver.findCostlyPlan?.(context.connection, { ...statement, ...found }, calls, spec)
        : undefined;
      const plan = runs ? await planOf(context, { ...statement, ...found }, example, spec) : undefined;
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
