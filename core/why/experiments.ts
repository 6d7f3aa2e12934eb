// The run that would confirm a bottleneck: its point alone, flat out, beside the same with the cause eased.
import { InputError } from '../base/errors.ts';
import { formatMs, plural } from '../base/format.ts';
import type { Offer } from '../conclusions/statement.ts';
import { databaseOf } from '../databases/index.ts';
import { targetKind } from '../databases/target.ts';
import { poolSizeOf } from '../plan/access.ts';
import { onlySeries } from '../plan/one-point.ts';
import { atItsEffort, editPlan, parsePlan, type Plan, type PlanInput } from '../plan/plan.ts';
import { expandPlan } from '../plan/series.ts';
import type { Run } from '../run/run.ts';
import { sqlFor } from '../script/sources.ts';
import type { Explanation } from './explanation.ts';
import { whyOf, type Bottleneck } from './shares.ts';
import { withheldIn } from '../sharing/withheld.ts';

const MORE = 10;
const BATCH = 100;
/** Easing less than this much of a lock's holder's time would move the rate too little to confirm anything. */
const LEAST_HELD = 0.25;

/** One thing to vary, from what it was to what would ease the bottleneck, or any other change. */
type Trial = { label: string } & (
  { vary: [name: string, from: string | number, to: string | number] } | { changes: PlanInput }
);
type Trier = (explanation: Explanation, run: Run) => Trial | false | undefined;

const withoutFlush: Trier = ({ point: { series } }) => {
  const name = databaseOf(series).isEmbedded ? 'synchronous' : 'synchronous_commit';
  const value = series.facts?.settings[name];
  // A transaction pooler would pass a session's setting on to other clients.
  if (!value || /^off$/i.test(value) || series.facts?.pooler === 'transaction') return undefined;
  return { label: 'Compare without the flush', vary: [name, value, 'off'] };
};

/** A variable that sizes the data and bounds the script's draws, as pgbench's scale does. */
const moreRows: Trier = ({ point: { series }, cause, statement }, run) => {
  const { setup, scripts } = run.workloads[series.workload]!;
  const script = statement && scripts[series.facts?.statements[statement.index]?.script ?? -1];
  if (cause !== 'row' || !script || series.inPlace) return undefined;
  const isIn = (sql: typeof setup, name: string): boolean =>
    sqlFor(sql, series.database)
      .match(/(?<=:)[\p{L}\d_]+/gu)
      ?.includes(name) ?? false;
  const [name, value] =
    Object.entries(series.variables).find(
      ([name, value]) => /^[1-9]\d{0,2}$/.test(value) && isIn(setup, name) && isIn(script.sql, name),
    ) ?? [];
  return (
    name !== undefined && { label: `Compare with ${MORE}× the ${name}`, vary: [name, value!, Number(value) * MORE] }
  );
};

const inBatches: Trier = ({ point: { series } }) => {
  const batch = series.batch ?? 1;
  const larger = Math.max(BATCH, batch * MORE);
  return { label: `Compare with batches of ${larger}`, vary: ['batch', batch, larger] };
};

const besideAccess =
  (access: string): Trier =>
  ({ point: { series } }) =>
    series.access !== access && { label: `Compare with ${access}`, changes: { accesses: [series.access, access] } };

const largerPool: Trier = ({ point: { series, clients } }) => {
  const size = poolSizeOf(series.access) ?? Infinity;
  return size < clients && { label: `Compare with a pool of ${clients}`, vary: ['pool', size, clients] };
};

const moreClients: Trier = ({ point: { clients } }) => ({
  label: `Compare with ${plural(2 * clients, 'client')}`,
  changes: { clients: [clients, 2 * clients] },
});

/** A real network cannot be taken away, but if it is the limit then twice as much of it halves the rate. */
const otherLatency: Trier = ({ point: { series } }) => {
  const { latencyMs, facts } = series;
  if (latencyMs > 0) return { label: 'Compare without the latency', vary: ['latency', `${latencyMs}ms`, '0ms'] };
  const addedMs = Number(facts?.roundTripMs?.toPrecision(2));
  return (
    addedMs > 0 && { label: `Compare with ${formatMs(addedMs)} more latency`, vary: ['latency', '0ms', `${addedMs}ms`] }
  );
};

const searchForIndex: Trier = ({ point: { series }, statement }) => {
  const scans = statement && series.facts?.statements[statement.index]?.scans;
  return scans && !series.inPlace && { label: 'Search for an index', changes: { tune: {} } };
};

const otherCores: Trier = ({ point: { series } }, { machine }) => {
  const cores = series.cores ?? machine.cores;
  const other = cores < machine.cores ? machine.cores : Math.floor(cores / 2);
  const isOurs = targetKind(series.target) !== 'server';
  return isOurs && other > 0 && { label: `Compare on ${plural(other, 'core')}`, vary: ['cores', cores, other] };
};

const largerCache: Trier = ({ point: { series } }) => {
  const name = databaseOf(series).isEmbedded ? 'cache_size' : 'shared_buffers';
  const [value, size, unit] = /^(-?\d+)(\D*)$/.exec(series.facts?.settings[name] ?? '') ?? [];
  const isOurs = targetKind(series.target) !== 'server';
  return (
    isOurs &&
    value !== undefined && { label: 'Compare with 4× the cache', vary: [name, value, `${Number(size) * 4}${unit}`] }
  );
};

const otherDriver: Trier = ({ point: { series } }) => {
  const other = series.driver === 'tuned' ? 'stock' : 'tuned';
  return { label: `Compare with the ${other} driver`, vary: ['driver', series.driver, other] };
};

const withoutHttp: Trier = ({ point: { series } }) =>
  series.http === true && { label: 'Run without HTTP', changes: { http: false } };

const when =
  (cause: Explanation['cause'], trier: Trier): Trier =>
  (explanation, run) =>
    explanation.cause === cause && trier(explanation, run);

/** Clients that do not wait for a lock hold it, or may. `share` must be a good part of what they do. */
const whenHeldFor =
  (share: Bottleneck, trier: Trier): Trier =>
  (explanation, run) => {
    const { shares } = whyOf(explanation.point.samples)!;
    return shares[share] >= LEAST_HELD * (1 - shares.lock - shares.access) && trier(explanation, run);
  };

/** The first that applies, and that the plan allows, is offered. */
const TRIERS: Record<Bottleneck, Trier[]> = {
  cpu: [searchForIndex, otherCores],
  flush: [withoutFlush, inBatches],
  io: [searchForIndex, largerCache],
  lock: [
    moreRows,
    when('write lock', inBatches),
    when('write lock', besideAccess('rwlock')),
    whenHeldFor('flush', withoutFlush),
    whenHeldFor('network', otherLatency),
  ],
  access: [largerPool, inBatches, besideAccess('direct')],
  network: [otherLatency],
  client: [when('sleep', moreClients), when('http', withoutHttp), otherDriver],
};

/** The plan of `offer`, as the window's button makes it. */
export const planFor = (run: Run, { changes }: Offer): Plan => parsePlan(editPlan(atItsEffort(run.plan), changes));

function isAllowed(run: Run, offer: Offer): boolean {
  // It is checked when it is run, once the data is back.
  if (withheldIn(run.plan).length > 0) return true;
  const builtIns = Object.fromEntries(run.workloads.map((workload) => [workload.name, workload]));
  try {
    expandPlan(planFor(run, offer), builtIns, run.machine);
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

export function experimentFor(explanation: Explanation, run: Run): Offer | undefined {
  const { series, clients } = explanation.point;
  for (const trier of TRIERS[explanation.bottleneck]) {
    const trial = trier(explanation, run);
    if (!trial) continue;
    const [name, ...values] = 'vary' in trial ? trial.vary : [];
    const changes: PlanInput = {
      ...onlySeries(run, series),
      name: `${trial.label}: ${series.label}`.slice(0, 200),
      clients: [clients],
      rate: undefined,
      sustainMs: undefined,
      ...('changes' in trial ? trial.changes : { vary: [{ name: name!, values: values.map(String) }] }),
    };
    if (isAllowed(run, { label: trial.label, changes })) return { label: trial.label, changes };
  }
  return undefined;
}
