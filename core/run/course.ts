// The course of a long window, as it is stored: a bounded list of stretches, and what must not be lost by merging them.
import { z } from 'zod';
import { addCounts, sum } from '../base/collections.ts';
import { SHARES } from './waits.ts';

const amount = z.number().nonnegative({ abort: true });

/** One step of a window, or several in a row. */
const stretchSchema = z.object({
  fromMs: amount,
  toMs: amount,
  ops: amount,
  errors: amount,
  /** Absent when no operation was timed. */
  latency: z.object({ p50Ms: amount, p99Ms: amount, maxMs: amount }).optional(),
  /** Of any one of its steps. */
  lowestKhz: amount,
  highestP99Ms: amount.optional(),
  /** The most operations of a fixed rate that were due and not begun. */
  backlog: amount,
  /** The clients' time by share, and how often one was seen at work. */
  sharesMs: z.partialRecord(z.enum(SHARES), amount).optional(),
  sightings: amount.optional(),
  /** At its end. These four are absent where they cannot be seen. */
  databaseBytes: amount.optional(),
  walBytes: amount.optional(),
  checkpoints: amount.optional(),
  vacuums: amount.optional(),
});

/** p99 over its goal, failures, a rate under the target, or a fixed rate that was a whole step behind. */
const BREACH_KINDS = ['latency', 'errors', 'target', 'backlog'] as const;

export const courseSchema = z.object({
  stepMs: z.number().positive(),
  stretches: z.array(stretchSchema).min(1),
  /** The steps with the lowest rate and the highest p99. */
  slowest: stretchSchema,
  laggiest: stretchSchema.optional(),
  /** When each part of the goal was first broken, and for how long in all. */
  breaches: z.partialRecord(z.enum(BREACH_KINDS), z.object({ firstMs: amount, totalMs: amount })),
  /** On the database's disk, when last seen. Absent for a server that is not ours. */
  freeBytes: amount.optional(),
});

export type Stretch = z.output<typeof stretchSchema>;
export type Course = z.output<typeof courseSchema>;
export type BreachKind = (typeof BREACH_KINDS)[number];

export const khzIn = ({ ops, fromMs, toMs }: Pick<Stretch, 'ops' | 'fromMs' | 'toMs'>): number => ops / (toMs - fromMs);

/** Neighbours as one. It has no `latency`, since percentiles merge only by their histograms. */
export function joinStretches(all: readonly Stretch[]): Stretch {
  const known = <Key extends keyof Stretch>(key: Key): NonNullable<Stretch[Key]>[] =>
    all.map((each) => each[key]).filter((value) => value !== undefined);
  const ifAny = <T>(values: T[], join: (values: T[]) => T): T | undefined =>
    values[0] === undefined ? undefined : join(values);
  return {
    fromMs: all[0]!.fromMs,
    toMs: all.at(-1)!.toMs,
    ops: sum(known('ops')),
    errors: sum(known('errors')),
    lowestKhz: Math.min(...known('lowestKhz')),
    highestP99Ms: ifAny(known('highestP99Ms'), (values) => Math.max(...values)),
    backlog: Math.max(...known('backlog')),
    sharesMs: ifAny<Record<string, number>>(known('sharesMs'), addCounts),
    sightings: ifAny(known('sightings'), sum),
    databaseBytes: known('databaseBytes').at(-1),
    walBytes: known('walBytes').at(-1),
    checkpoints: ifAny(known('checkpoints'), sum),
    vacuums: ifAny(known('vacuums'), sum),
  };
}

/** The same time in `most` stretches or fewer. */
export function inAtMost(most: number, stretches: readonly Stretch[]): Stretch[] {
  const size = Math.ceil(stretches.length / most);
  return [...Map.groupBy(stretches, (_, index) => Math.floor(index / size)).values()].map(joinStretches);
}
