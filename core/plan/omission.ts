import { z } from 'zod';
import { groupsOf } from '../base/collections.ts';
import { strictKeys } from '../base/validate.ts';

export const omissionSchema = strictKeys({
  /** Such as "Trigger missing on SQLite: audit on orders". */
  what: z.string(),
  /** What that is likely to do to the numbers. */
  effect: z.string(),
  /** It was done on one database only, so a comparison of the two is not of like with like. */
  isOneSided: z.boolean().optional(),
});

/** Something of the user's database that a workload lacks, on one database or on both. */
export type Omission = z.output<typeof omissionSchema>;

export const NO_QUERIES = "The application's own queries are missing";

export const omissionText = ({ what, effect }: Omission): string => `${what}. ${effect}`;

type Workloads = readonly { omissions?: Omission[] }[];

/** Each once, since the variants of a workload share theirs. */
export function omissionsIn(workloads: Workloads): Omission[] {
  const all = workloads.flatMap(({ omissions = [] }) => omissions);
  return groupsOf(all, ({ what }) => what).map(([first]) => first);
}
