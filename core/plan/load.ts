import { sum, unique } from '../base/collections.ts';
import { databaseOf, DATABASES, type Dialect } from '../databases/index.ts';
import { sustainsPoints, type Plan } from './plan.ts';

const EFFORT_LOADS = {
  auto: { repeats: 7, warmupMs: 100, windowMs: 350 },
  quick: { repeats: 1, warmupMs: 100, windowMs: 500 },
  standard: { repeats: 7, warmupMs: 200, windowMs: 1000 },
  thorough: { repeats: 10, warmupMs: 1000, windowMs: 5000 },
};
export const DEFAULT_TIMEOUT_MS = 60_000;
const LATENCIES_PER_WINDOW = 5;
const MOST_STRETCH = 10;

/** How long one sample runs. With `ops`, the window lasts until they are done. */
export interface Span {
  warmupMs: number;
  windowMs: number;
  ops: number | undefined;
}

/** Repeats that the user fixed leave Auto nothing to choose, and a tuning or a sustained run has its own schedule. */
export const isAdaptive = (plan: Plan): boolean =>
  plan.effort === 'auto' && plan.repeats === undefined && !plan.tune && !sustainsPoints(plan);

/** Around a knee or a crossover, over the whole run. */
export const MOST_ADDED_LEVELS = 2;

/** A capacity search has nothing left open once it ends. */
export const canMeasureMore = (plan: Plan): boolean => isAdaptive(plan) && !plan.capacity;

export function repeatsOf(plan: Plan): number {
  return plan.repeats ?? (sustainsPoints(plan) ? 1 : EFFORT_LOADS[plan.effort].repeats);
}

/** A window that the user did not fix is lengthened when it would be short beside the latency expected. */
export function spanOf(plan: Plan, expectedLatencyMs = 0, isSustained = sustainsPoints(plan)): Span {
  // A backlog takes time to show, so Auto confirms a capacity in Standard's windows.
  const { warmupMs, windowMs } = EFFORT_LOADS[plan.capacity && plan.effort === 'auto' ? 'standard' : plan.effort];
  if (isSustained) return { warmupMs: plan.warmupMs ?? warmupMs, windowMs: plan.sustainMs!, ops: undefined };
  if (plan.ops !== undefined) return { warmupMs: plan.warmupMs ?? 0, windowMs: Infinity, ops: plan.ops };
  if (plan.durationMs !== undefined)
    return { warmupMs: plan.warmupMs ?? warmupMs, windowMs: plan.durationMs, ops: undefined };
  const stretch = Math.min(MOST_STRETCH, Math.max(1, Math.ceil((LATENCIES_PER_WINDOW * expectedLatencyMs) / windowMs)));
  return { warmupMs: plan.warmupMs ?? warmupMs * stretch, windowMs: windowMs * stretch, ops: undefined };
}

/** Leaves room, on both sides of a pair, to show that they are the same within 5 %. */
const FINE_ROUNDING = 0.02;

/** For a close comparison of slow operations, where counting whole ones moved a rate by `rounding` in `windowMs`. */
export function finerSpanOf(plan: Plan, rounding: number, windowMs: number): Span | undefined {
  if (plan.durationMs !== undefined || plan.ops !== undefined) return undefined;
  const wantedMs = (windowMs * rounding) / FINE_ROUNDING;
  const span = spanOf(plan, wantedMs / LATENCIES_PER_WINDOW);
  return { ...span, warmupMs: plan.warmupMs ?? Math.max(spanOf(plan).warmupMs, span.windowMs / MOST_STRETCH) };
}

export const CAPACITY_SEARCH_STEPS = 7;
const GUESSED_OPS_PER_MS = 10;

/** A first guess at one sample's wall time. The engine corrects it as samples finish. */
export function guessSampleMs(plan: Plan, database: Dialect, clients: number): number {
  const { warmupMs, windowMs, ops } = spanOf(plan);
  const measuredMs = ops === undefined ? windowMs : ops / (plan.rate ? plan.rate / 1000 : GUESSED_OPS_PER_MS);
  return warmupMs + measuredMs + DATABASES[database].guessBetweenSamplesMs(clients);
}

type Measured = readonly { database: Dialect }[];

const guessPassMs = (plan: Plan, series: Measured, levels = plan.clients): number =>
  sum(series.flatMap(({ database }) => levels.map((clients) => guessSampleMs(plan, database, clients))));

function guessSamplesMs(plan: Plan, series: Measured): number {
  if (!plan.capacity) return guessPassMs(plan, series) * repeatsOf(plan);
  const searchMs = guessPassMs(plan, series, plan.clients.slice(0, 1)) * (CAPACITY_SEARCH_STEPS + repeatsOf(plan));
  return guessPassMs(plan, series) + searchMs;
}

const TUNING_BUDGET_MS = 300_000;
const AUTO_BUDGET = { leastMs: 30_000, mostMs: 240_000, stepMs: 5000, passes: 3, roundsAtOneLevel: 6 };
/** Each script of a mix is also measured alone under each change to the schema. */
const LEAST_BUDGET_WITH_VARIANTS_MS = 120_000;

/** Auto's default grows with the plan: about a quarter of Standard's time, and enough for a verdict at one level. */
export function budgetMsOf(plan: Plan, series: Measured = []): number {
  if (plan.budgetMs !== undefined || plan.tune) return plan.budgetMs ?? TUNING_BUDGET_MS;
  const { leastMs, mostMs, stepMs, passes, roundsAtOneLevel } = AUTO_BUDGET;
  const wantedMs = plan.capacity
    ? guessSamplesMs(plan, series)
    : guessPassMs(plan, series) * Math.max(passes, 1 + roundsAtOneLevel / plan.clients.length);
  const floorMs = plan.variants ? LEAST_BUDGET_WITH_VARIANTS_MS : leastMs;
  return Math.min(mostMs, Math.max(floorMs, Math.round(wantedMs / stepMs) * stepMs));
}

/** At Auto effort, this is about the most that it will take. */
export function guessRunMs(plan: Plan, series: Measured): number {
  const startUpMs = sum(unique(series.map(databaseOf)).map((each) => each.guessStartUpMs(plan.clients.at(-1)!)));
  if (plan.tune) return startUpMs + budgetMsOf(plan);
  // Most of the start-up is priming, which Auto's budget includes.
  // A capacity search runs to its end, whatever the budget.
  const ownMs = canMeasureMore(plan)
    ? Math.max(budgetMsOf(plan, series), startUpMs + guessPassMs(plan, series))
    : startUpMs + guessSamplesMs(plan, series);
  return ownMs + (plan.capacity ? series.length * (plan.sustainMs ?? 0) : 0);
}
