import { z } from 'zod';
import { groupsOf, sum } from '../base/collections.ts';

/** Where clients' time can go, on any database. The CSV has a column for each, in this order. */
export const SHARES = ['cpu', 'flush', 'io', 'lock', 'access', 'network', 'client', 'unknown'] as const;

export const waitSchema = z.object({
  share: z.enum(SHARES),
  /** One of Kilohertz's own, or PostgreSQL's type and event, such as `Lock:tuple`. */
  name: z.string(),
  /** An index into the series' statements. */
  statement: z.int().nonnegative().optional(),
  /** Added up over the clients. */
  ms: z.number().nonnegative({ abort: true }),
});

export type Share = (typeof SHARES)[number];
export type Wait = z.output<typeof waitSchema>;

export const totalMsOf = (waits: readonly Wait[]): number => sum(waits.map(({ ms }) => ms));

/** The same waits, in proportion, adding up to `ms`. */
export function scaledTo(waits: readonly Wait[], ms: number): Wait[] {
  const factor = Math.max(0, ms) / (totalMsOf(waits) || 1);
  return waits.map((wait) => ({ ...wait, ms: wait.ms * factor }));
}

/** One entry for each name and statement, the longest first. */
export function addWaits(waits: readonly Wait[]): Wait[] {
  return groupsOf(waits, ({ name, statement }) => `${name} ${statement}`)
    .map((same) => ({ ...same[0], ms: totalMsOf(same) }))
    .filter(({ ms }) => ms > 0)
    .sort((a, b) => b.ms - a.ms);
}

export const msByShare = (waits: readonly Wait[]): Partial<Record<Share, number>> =>
  Object.fromEntries(groupsOf(waits, ({ share }) => share).map((same) => [same[0].share, totalMsOf(same)]));
