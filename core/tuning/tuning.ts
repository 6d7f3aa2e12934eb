// Tuning: a search among changes to one series, and then a proof of the winner on samples that did not choose it.
// Nothing that makes data less safe is ever among its changes.
import { z } from 'zod';

export const CHANGE_KINDS = ['pragma', 'setting', 'index', 'sql', 'access', 'driver'] as const;

const candidateSchema = z.object({
  /** Such as `cache_size=-65536`, `pool:8` or `orders(customer_id)`. */
  id: z.string(),
  kind: z.enum(CHANGE_KINDS),
  /** Ready to paste. For a change to the application, it is a comment. */
  sql: z.string(),
  reason: z.string(),
  cost: z.string(),
  setting: z.object({ name: z.string(), value: z.string() }).optional(),
  access: z.string().optional(),
  /** The name of the index, by which a statement's plan shows that it is used. */
  index: z.string().optional(),
});

/** Speed with the change, over speed without it. The ends are absent while there are too few pairs. */
const effectSchema = z.object({ ratio: z.number(), low: z.number().optional(), high: z.number().optional() });

const entrantSchema = candidateSchema.extend({
  status: z.enum(['waiting', 'racing', 'kept', 'dropped', 'unused', 'refused', 'unsafe']),
  effect: effectSchema.optional(),
  /** Why it was refused, or kept or dropped against its effect. */
  note: z.string().optional(),
});

export const tuningSchema = z.object({
  /** Empty unless the confirming samples showed a gain. */
  changes: z.array(entrantSchema),
  /** Over the baseline, from the confirming samples alone: the rate, or at a fixed rate the inverse of p99. 1 with no changes. */
  gain: z.number(),
  gain_low: z.number(),
  gain_high: z.number(),
  phase: z.enum(['searching', 'pruning', 'confirming', 'relaxing', 'done']),
  /** `unproven`: something led the search, and the budget ended before its proof did. */
  outcome: z.enum(['improved', 'nothing', 'unproven']).optional(),
  field: z.array(entrantSchema),
  /** The first `repeat` of the confirming samples. */
  confirmsFrom: z.int().optional(),
  confirmingPairs: z.int(),
  spentMs: z.number(),
});

export type Candidate = z.output<typeof candidateSchema>;
export type Effect = z.output<typeof effectSchema>;
export type Entrant = z.output<typeof entrantSchema>;
export type Tuning = z.output<typeof tuningSchema>;

/** The note of a change that led by far, and that the budget left too few pairs for. */
export const NOT_PROVEN = 'may help, but was not proven';

export const NO_TUNING: Tuning = {
  changes: [],
  gain: 1,
  gain_low: 1,
  gain_high: 1,
  phase: 'searching',
  field: [],
  confirmingPairs: 0,
  spentMs: 0,
};

/** What a candidate sets. Two that set the same thing cannot both be applied. */
export const subjectOf = ({ id, setting, access }: Candidate): string => setting?.name ?? (access ? 'access' : id);

/** Whether the user's word names it: its id, its setting, or its kind. */
export const isNamedBy = (words: readonly string[], candidate: Candidate): boolean => {
  const plain = (text: string): string => text.toLowerCase().replace(/["\s]/g, '');
  return words.some((word) => [candidate.id, subjectOf(candidate), candidate.kind].map(plain).includes(plain(word)));
};

export const changesSchema = (candidate: Candidate): boolean => candidate.kind === 'index' || candidate.kind === 'sql';
