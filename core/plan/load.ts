// How much a plan measures, and for how long, as its mode has it.
import type { Dialect } from '../databases/index.ts';
import { modeOf } from '../modes/index.ts';
import type { Plan } from './plan.ts';
import { guessSpanMs, LATENCIES_PER_WINDOW, spanBy, type Measured, type Span } from './span.ts';

export const DEFAULT_TIMEOUT_MS = 60_000;

export const isAdaptive = (plan: Plan): boolean => modeOf(plan).isAdaptive;
export const canMeasureMore = (plan: Plan): boolean => modeOf(plan).canMeasureMore;
export const repeatsOf = (plan: Plan): number => modeOf(plan).repeats;

export const spanOf = (plan: Plan, expectedLatencyMs = 0): Span =>
  spanBy(modeOf(plan).window, LATENCIES_PER_WINDOW * expectedLatencyMs);

export const guessSampleMs = (plan: Plan, database: Dialect, clients: number): number =>
  guessSpanMs(plan, spanOf(plan), database, clients);

export const budgetMsOf = (plan: Plan, series: Measured = []): number => modeOf(plan).budgetMs?.(series) ?? Infinity;

export const guessRunMs = (plan: Plan, series: Measured): number => modeOf(plan).guessMs(series);
