import { sum, unique } from '../base/collections.ts';
import { databaseOf, DATABASES, type Dialect } from '../databases/index.ts';
import { sustainsPoints, type Plan } from './plan.ts';

const EFFORT_LOADS = {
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

const DEFAULT_BUDGET_MS = 300_000;
export const budgetMsOf = (plan: Plan): number => plan.budgetMs ?? DEFAULT_BUDGET_MS;

export function repeatsOf(plan: Plan): number {
  return plan.repeats ?? (sustainsPoints(plan) ? 1 : EFFORT_LOADS[plan.effort].repeats);
}

/** A window that the user did not fix is lengthened when it would be short beside the latency expected. */
export function spanOf(plan: Plan, expectedLatencyMs = 0, isSustained = sustainsPoints(plan)): Span {
  const { warmupMs, windowMs } = EFFORT_LOADS[plan.effort];
  if (isSustained) return { warmupMs: plan.warmupMs ?? warmupMs, windowMs: plan.sustainMs!, ops: undefined };
  if (plan.ops !== undefined) return { warmupMs: plan.warmupMs ?? 0, windowMs: Infinity, ops: plan.ops };
  if (plan.durationMs !== undefined)
    return { warmupMs: plan.warmupMs ?? warmupMs, windowMs: plan.durationMs, ops: undefined };
  const stretch = Math.min(MOST_STRETCH, Math.max(1, Math.ceil((LATENCIES_PER_WINDOW * expectedLatencyMs) / windowMs)));
  return { warmupMs: plan.warmupMs ?? warmupMs * stretch, windowMs: windowMs * stretch, ops: undefined };
}

export const CAPACITY_SEARCH_STEPS = 7;
const GUESSED_OPS_PER_MS = 10;

/** A first guess at one sample's wall time. The engine corrects it as samples finish. */
export function guessSampleMs(plan: Plan, database: Dialect, clients: number): number {
  const { warmupMs, windowMs, ops } = spanOf(plan);
  const measuredMs = ops === undefined ? windowMs : ops / (plan.rate ? plan.rate / 1000 : GUESSED_OPS_PER_MS);
  return warmupMs + measuredMs + DATABASES[database].guessBetweenSamplesMs(clients);
}

export function guessRunMs(plan: Plan, series: readonly { database: Dialect }[]): number {
  const startUpMs = sum(unique(series.map(databaseOf)).map((each) => each.guessStartUpMs(plan.clients.at(-1)!)));
  if (plan.tune) return startUpMs + budgetMsOf(plan);
  const sweepMs = (levels: number[]): number =>
    series.reduce(
      (total, { database }) => levels.reduce((ms, clients) => ms + guessSampleMs(plan, database, clients), total),
      0,
    );
  if (!plan.capacity) return startUpMs + sweepMs(plan.clients) * repeatsOf(plan);
  return (
    startUpMs +
    sweepMs(plan.clients) +
    sweepMs(plan.clients.slice(0, 1)) * (CAPACITY_SEARCH_STEPS + repeatsOf(plan)) +
    series.length * (plan.sustainMs ?? 0)
  );
}
