import { accessKind } from './access.ts';
import { own } from '../base/collections.ts';
import type { Database, Host } from '../databases/database.ts';
import { databaseOf, DATABASES } from '../databases/index.ts';
import { InputError, suggest } from '../base/errors.ts';
import type { Experiment } from './plan.ts';
import type { Series } from '../run/run.ts';
import type { Program } from '../script/program.ts';
import { interpret, Real } from '../script/value.ts';
import { scriptSources } from '../script/sources.ts';
import { remoteUrlOf, dialectOf, targetKind } from '../databases/target.ts';
import { DIMENSION_NAMES } from './vary.ts';
import { isHealthCheck, type Workload } from './workload.ts';
import { concurrencyKind } from './concurrency.ts';
import { END_PIPELINE } from '../script/steps.ts';
import { VARIANT } from './variants.ts';

function refuseIf(condition: unknown, field: string, reason: string): void {
  if (condition) throw new InputError(reason, field);
}

/** What a remote server runs is its own choice, so asking for it here would label series with things that never were. */
function checkRemote(experiment: Experiment, variables: ReadonlySet<string>): void {
  const { databases, accesses, settings, vary, profile, durability, driver, prepare, latencyMs, retries } = experiment;
  const comparesServers = databases.length > 1 || accesses.length > 1 || vary.some(({ name }) => !variables.has(name));
  const setsServer =
    Object.keys(settings).length > 0 ||
    profile !== 'default' ||
    durability ||
    concurrencyKind(experiment) === 'processes' ||
    driver !== 'tuned' ||
    !prepare ||
    latencyMs ||
    retries;
  refuseIf(
    comparesServers || setsServer,
    'http',
    'A remote server decides its own database, access, driver and settings. Give those to "kilohertz serve", one run for each, and compare the runs.',
  );
}

function checkSetting(name: string, inPlan: readonly Database[], field: string, alsoKnown: string[]): void {
  if (inPlan.some(({ ownsSetting }) => ownsSetting(name))) return;
  const owner = Object.values(DATABASES).find(({ ownsSetting }) => ownsSetting(name))!;
  refuseIf(
    owner.settingNames.length > 0,
    field,
    `${name} is a ${owner.name} ${owner.settingNoun}, and this plan has no ${owner.name} series. Remove it, or add ${owner.name}.`,
  );
  const hint = suggest(name, [...inPlan.flatMap(({ settingNames }) => settingNames), ...alsoKnown]);
  throw new InputError(
    `Unknown ${field === 'vary' ? 'setting or variable' : inPlan[0]!.settingNoun} "${name}". ${hint} For a ${owner.name} ${owner.settingNoun}, add ${owner.name} to the plan.`,
    field,
  );
}

/** Names that would otherwise be ignored in silence. PostgreSQL's own are checked against the server. */
export function checkNames(experiment: Experiment, variables: ReadonlySet<string>): void {
  if (remoteUrlOf(experiment)) checkRemote(experiment, variables);
  const databases = experiment.databases.map((target) => DATABASES[dialectOf(target)]);
  for (const name of Object.keys(experiment.settings)) checkSetting(name, databases, 'settings', []);
  for (const { name } of experiment.vary) {
    if (!variables.has(name) && !DIMENSION_NAMES.includes(name))
      checkSetting(name, databases, 'vary', [...DIMENSION_NAMES, ...variables]);
  }
  // pgbench command lines often define more than their script uses, so only built-in workloads are strict.
  for (const name of experiment.workloads.every((workload) => typeof workload === 'string')
    ? Object.keys(experiment.variables)
    : []) {
    refuseIf(
      !variables.has(name),
      'variables',
      `No workload here has a variable "${name}". ${suggest(name, [...variables])}`.trim(),
    );
  }
  const addsLatency =
    experiment.latencyMs > 0 || experiment.vary.some(({ name }) => name === 'latency' && !variables.has(name));
  refuseIf(
    addsLatency && databases.every(({ isEmbedded }) => isEmbedded),
    'latencyMs',
    'Latency is added to PostgreSQL round trips, and SQLite has none. Add PostgreSQL, or remove it.',
  );
  refuseIf(
    experiment.vary.some(({ name }) => name === 'pipeline' && !variables.has(name)) &&
      (!experiment.accesses.includes('write-behind') || databases.every(({ isEmbedded }) => isEmbedded)),
    'vary',
    'pipeline is how the write-behind queue sends a batch to PostgreSQL. Add both, or vary something else.',
  );
  refuseIf(
    experiment.variants?.length && (experiment.inPlace || remoteUrlOf(experiment)),
    'variants',
    'A variant changes the schema, so it never runs on existing tables or a remote server. Use a scratch database with a set-up.',
  );
  refuseIf(
    experiment.variants?.length && experiment.vary.some(({ name }) => name === VARIANT),
    'vary',
    `"${VARIANT}" names the changes to the schema here. Rename the variable.`,
  );
  const hasServer = experiment.databases.some((target) => targetKind(target) === 'server');
  refuseIf(
    experiment.inPlace && !hasServer,
    'inPlace',
    'Running in place needs a postgres:// URL. A SQLite file is always copied first.',
  );
}

function checkVariables(workload: Workload, values: Record<string, string>): void {
  for (const [name, text] of Object.entries(values)) {
    const { min, max = Infinity, whole } = own(workload.variables, name) ?? {};
    if (min === undefined) continue;
    const value = interpret(text);
    const number = value instanceof Real && !whole ? value.value : typeof value === 'number' ? value : NaN;
    const range = max === Infinity ? `of at least ${min}` : `from ${min} to ${max}`;
    refuseIf(
      !(number >= min && number <= max),
      'variables',
      `${name} must be a ${whole ? 'whole ' : ''}number ${range}, not "${text}".`,
    );
  }
}

/** Refuses a combination that has no meaning, with the reason. */
export function checkSeries(series: Series, workload: Workload, program: Program, host: Host): void {
  checkVariables(workload, series.variables);
  for (const { name } of series.varied.filter(({ name }) => Object.hasOwn(series.variables, name))) {
    const overwrites = new RegExp(`^\\\\set\\s+${name}\\s(?!.*:${name}\\b)`, 'imu');
    refuseIf(
      scriptSources(workload, series.database).some(({ text }) => overwrites.test(text)),
      'vary',
      `${workload.name} sets :${name} itself, so varying it would change nothing. Remove that \\set.`,
    );
  }
  refuseIf(
    (series.cores ?? 0) > host.cores,
    'cores',
    `This machine has ${host.cores} cores. Ask for ${host.cores} or fewer.`,
  );
  refuseIf(
    series.cores && series.cores < host.cores && host.platform !== 'linux',
    'cores',
    'Only Linux lets Kilohertz confine an experiment to some cores. Remove the limit, or run in a virtual machine of that size.',
  );
  if (isHealthCheck(workload)) return;

  const parts = { 'the set-up': workload.setup, 'the check': workload.check };
  for (const [part, sql] of [
    ...Object.entries(parts),
    ...workload.scripts.map(({ name, sql }) => [name, sql] as const),
  ]) {
    refuseIf(
      typeof sql === 'object' && sql[series.database] === undefined,
      'workloads',
      `In ${workload.name}, ${part} has no SQL for ${databaseOf(series).name}. Add it under "${series.database}", or leave that database out.`,
    );
  }

  refuseIf(
    workload.scripts.every(({ weight }) => weight === 0),
    'workloads',
    `Every script of ${workload.name} has weight 0. Give one a weight of 1 or more.`,
  );
  workload.scripts.forEach(({ name }, index) => {
    refuseIf(!program.scripts[index]!.length, 'workloads', `${name} is empty. Write at least one statement.`);
  });
  const ownTransaction = program.statements.some(({ control, text }) => control || /^begin\b/i.test(text));
  const queued = accessKind(series.access) === 'write-behind';
  if (program.scripts.flat().some(({ kind }) => kind === END_PIPELINE)) {
    refuseIf(
      queued || accessKind(series.access) === 'single-writer',
      'accesses',
      `${series.access} cannot be used with ${workload.name}: a pipeline needs the client's own connection. Choose another access.`,
    );
    refuseIf(
      series.driver === 'stock',
      'driver',
      `The stock driver cannot send the pipeline of ${workload.name}. Choose the tuned driver.`,
    );
  }
  if (series.batch) {
    refuseIf(
      series.http,
      'batch',
      'A batch cannot be used with HTTP: each request is answered before the next is sent. Remove one of them.',
    );
    refuseIf(
      queued,
      'batch',
      "A batch cannot be used with write-behind, which makes its own batches. Set the queue's batch size instead.",
    );
    refuseIf(
      series.retries,
      'batch',
      'A batch cannot be used with retries: one failure rolls back all its operations. Remove one of them.',
    );
    refuseIf(
      ownTransaction,
      'batch',
      `A batch cannot be used with ${workload.name}, which has its own BEGIN. Remove one of them.`,
    );
  }
  if (queued) {
    refuseIf(
      ownTransaction,
      'accesses',
      `write-behind cannot be used with ${workload.name}: a transaction cannot be queued. Choose another access.`,
    );
    const usesResult = program.statements.some(({ writes, capture }) => writes && capture);
    refuseIf(
      usesResult,
      'accesses',
      `write-behind cannot be used with ${workload.name}: it uses the result of a write, and a queued write has none yet.`,
    );
  }
}
