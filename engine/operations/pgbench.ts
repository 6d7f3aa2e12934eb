import { execFile } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { InputError } from '../../core/base/errors.ts';
import type { Caller, EngineRequest, PgbenchCheck } from '../../core/contracts/engine.ts';
import { forPgbench, whyNotPgbench } from '../../core/script/pgbench-script.ts';
import { place } from '../../core/plan/placement.ts';
import type { PostgresLogin } from '../../core/databases/postgres-client.ts';
import { seriesById, type Series } from '../../core/run/run.ts';
import { khzOf } from '../../core/run/sample.ts';
import type { Endpoint } from '../../workers/messages.ts';
import { HOST } from '../os/machine.ts';
import { libpqEnvironment } from '../postgres/libpq-environment.ts';
import { findPgbench } from '../postgres/programs.ts';
import { Sampler } from '../sampling/sampler.ts';
import { withPreparedPlan, type PreparedPlan } from '../sampling/prepared-plan.ts';

export async function runPgbench(
  program: string,
  { resources, data }: PreparedPlan,
  series: Series,
  clients: number,
  seconds: number,
): Promise<number> {
  const { signal, scratchRoot, scratchUnder } = resources.context;
  const folder = mkdtempSync(join(scratchUnder(scratchRoot).path, 'pgbench-'));
  const checkout = await data.checkOut(series, 'pgbench');
  const { endpoint, workload, timeoutMs } = data.spec(series, checkout.endpoint, []);
  const { address: login, settings, role } = endpoint as Endpoint<PostgresLogin>;
  const { scripts, variables } = forPgbench(workload, series.variables);
  const files = await Promise.all(
    scripts.map(async ({ text, weight }, index) => {
      await writeFile(join(folder, `${index}.sql`), text);
      return `--file=${index}.sql@${weight}`;
    }),
  );
  const sessionOptions = Object.entries({
    statement_timeout: String(Math.ceil(timeoutMs)),
    ...settings,
    ...(role && { role }),
    ...(series.readOnly && { default_transaction_read_only: 'on' }),
  }).map(([name, value]) => `-c ${name}=${value.replace(/[\\ ]/g, '\\$&')}`);
  const env = await libpqEnvironment({ ...login, options: [login.options, ...sessionOptions].join(' ') }, folder);
  const threads = place(series, clients, HOST.cores).clientThreads.length;
  const options = [
    '--no-vacuum',
    `--protocol=${series.prepare ? 'prepared' : 'extended'}`,
    `--client=${clients}`,
    `--jobs=${threads}`,
    `--time=${seconds}`,
    ...files,
    ...Object.entries(variables).map(([name, value]) => `--define=${name}=${value}`),
  ];
  const { stdout } = await promisify(execFile)(program, options, { cwd: folder, env, signal }).catch(
    (error: { stderr?: string }) => {
      signal.throwIfAborted();
      throw new Error(`pgbench could not run this workload: ${error.stderr?.trim().split('\n')[0]}`);
    },
  );
  await checkout.afterClose();
  return Number([...stdout.matchAll(/^tps = ([\d.]+)/gm)].at(-1)?.[1] ?? 0) / 1000;
}

/** Alternates Kilohertz and pgbench on one point: the same server, data, SQL, settings and threads, and no warm-up. */
export async function checkPgbench(request: EngineRequest<'checkPgbench'>, caller: Caller): Promise<PgbenchCheck> {
  // By default long enough to steady, and short enough to wait for.
  const { stored, clients, rounds = 3, seconds = 2 } = request;
  const series = seriesById(stored, request.series);
  const program = findPgbench(request.postgresBin);
  const objection = program ? whyNotPgbench(series) : 'pgbench is not installed. It comes with PostgreSQL.';
  if (objection) throw new InputError(objection);
  const plan = { ...stored.plan, clients: [clients], keep: undefined, quick: undefined };
  return withPreparedPlan({ ...request, plan, stored: { ...stored, series: [series] } }, caller, async (prepared) => {
    // A pooler refuses the start-up options that keep pgbench in the scratch space, or worse, ignores them.
    if (prepared.series[0]!.facts!.pooler)
      throw new InputError(
        'pgbench cannot be given its settings through a pooler. Run against the server directly, and check that run.',
      );
    const sampler = new Sampler(prepared, stored);
    const span = { warmupMs: 0, windowMs: seconds * 1000, ops: undefined };
    const check: PgbenchCheck = { kilohertzKhz: [], pgbenchKhz: [] };
    for (let repeat = 0; repeat < rounds; repeat++) {
      const turns = [
        async () =>
          check.kilohertzKhz.push(khzOf(await sampler.take({ series, clients, repeat, rate: undefined, span }))),
        async () => check.pgbenchKhz.push(await runPgbench(program!, prepared, series, clients, seconds)),
      ];
      for (const turn of repeat % 2 ? turns.reverse() : turns) await turn();
    }
    return check;
  });
}
