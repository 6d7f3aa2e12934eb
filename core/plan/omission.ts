import { z } from 'zod';
import { strictKeys } from '../base/validate.ts';

export const omissionSchema = strictKeys({
  /** Such as "Trigger audit on orders is not on SQLite". */
  what: z.string(),
  /** What that is likely to do to the numbers. */
  effect: z.string(),
});

/** Something of the user's database that a workload lacks, on one database or on both. */
export type Omission = z.output<typeof omissionSchema>;
