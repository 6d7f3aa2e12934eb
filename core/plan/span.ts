// The one rule for a window's length, and a first guess at what a sample costs in wall time.
import { sum, unique } from '../base/collections.ts';
import { databaseOf, DATABASES, type Dialect } from '../databases/index.ts';
import type { Plan } from './plan.ts';

/** How long one sample runs. With `ops`, the window lasts until they are done. */
export interface Span {
  warmupMs: number;
  windowMs: number;
  ops: number | undefined;
}

/** The window that Kilohertz would choose, and what the user has fixed in its place. */
export interface WindowRule {
  usual: { warmupMs: number; windowMs: number; longestMs?: number };
  fixed: Pick<Plan, 'ops' | 'durationMs' | 'warmupMs'>;
}

export const EFFORT_LOADS = {
  auto: { repeats: 7, warmupMs: 100, windowMs: 350 },
  quick: { repeats: 1, warmupMs: 100, windowMs: 500 },
  standard: { repeats: 7, warmupMs: 200, windowMs: 1000 },
  thorough: { repeats: 10, warmupMs: 1000, windowMs: 5000 },
};

/** A window holds at least this many of a client's operations, and the warm-up one. */
export const LATENCIES_PER_WINDOW = 5;
const MOST_STRETCH = 10;

/** A window that the user did not fix grows to `neededMs`, in whole multiples so that like needs get the same one. */
export function spanBy({ usual, fixed }: WindowRule, neededMs = 0): Span {
  if (fixed.ops !== undefined) return { warmupMs: fixed.warmupMs ?? 0, windowMs: Infinity, ops: fixed.ops };
  if (fixed.durationMs !== undefined)
    return { warmupMs: fixed.warmupMs ?? usual.warmupMs, windowMs: fixed.durationMs, ops: undefined };
  const { longestMs = MOST_STRETCH * usual.windowMs } = usual;
  const windowMs = Math.min(longestMs, Math.max(1, Math.ceil(neededMs / usual.windowMs)) * usual.windowMs);
  const warmupMs = fixed.warmupMs ?? Math.max(usual.warmupMs, windowMs / LATENCIES_PER_WINDOW);
  return { warmupMs, windowMs, ops: undefined };
}

export type Measured = readonly { database: Dialect }[];

const GUESSED_OPS_PER_MS = 10;

/** The engine corrects this as samples finish. */
export function guessSpanMs({ rate }: Plan, span: Span, database: Dialect, clients: number): number {
  const measuredMs = span.ops === undefined ? span.windowMs : span.ops / (rate ? rate / 1000 : GUESSED_OPS_PER_MS);
  return span.warmupMs + measuredMs + DATABASES[database].guessBetweenSamplesMs(clients);
}

/** One sample of each series at each level. */
export const guessPassMs = (plan: Plan, rule: WindowRule, series: Measured, levels = plan.clients): number =>
  sum(series.flatMap(({ database }) => levels.map((clients) => guessSpanMs(plan, spanBy(rule), database, clients))));

export const guessStartUpMs = ({ clients }: Plan, series: Measured): number =>
  sum(unique(series.map(databaseOf)).map((each) => each.guessStartUpMs(clients.at(-1)!)));
