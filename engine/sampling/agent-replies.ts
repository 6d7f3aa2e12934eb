// What an agent answers, which is validated and bounded like any import.
import { z } from 'zod';
import { MAX_THREADS } from '../../core/contracts/shared-memory.ts';
import { MAX_SCRIPTS } from '../../core/plan/workload.ts';
import { measuredSchema } from '../../core/run/sample.ts';
import { RING_STEPS } from '../../core/run/step-counts.ts';
import { threadSeenSchema } from '../../core/why/attribute.ts';
import type { ThreadResult } from '../../workers/messages.ts';

const MOST_STEPS = 60;
/** Each of the most processes may have a writer's thread beside its clients'. */
const MOST_RESULTS = 4 * MAX_THREADS;

const { ops: amount, latency, errors, errorMessages, scripts, agents } = measuredSchema.shape;
const timeline = z.object({ stepMs: z.number().positive(), ops: z.array(amount).max(MOST_STEPS) });

const threadResultSchema = z.object({
  timeline,
  latency,
  service: latency.optional(),
  allOps: amount,
  untimedOps: amount,
  errors,
  errorMessages,
  scriptErrors: z.array(errors).max(MAX_SCRIPTS),
  retries: amount,
  unfinished: amount,
  cutOff: latency,
  opsByClient: z.array(amount),
  scripts,
  statements: scripts,
  withRows: z.array(amount),
  rowCounts: z.array(z.object({ withRows: amount, empty: amount, rows: amount })),
  lastMs: z.number(),
  lateMs: z.number().optional(),
  acknowledgedWrites: amount,
  uncertainWrites: amount,
  sequenceEnd: z.number(),
  bytes: amount,
  queue: z.object({ depths: timeline, drainMs: amount }).optional(),
  seen: threadSeenSchema.optional(),
} satisfies Record<Exclude<keyof ThreadResult, 'holds'>, z.ZodType>);

const reportSchema = z.object({
  results: z.array(threadResultSchema.transform((result) => result as ThreadResult)).max(MOST_RESULTS),
  backlog: amount,
  /** The moment on its clock from which the times in `results` count. */
  originMs: z.number(),
  cpu: agents.unwrap().element.shape.cpu,
  missedMs: amount.optional(),
});

export const REPLIES = {
  clock: z.number(),
  open: z.object({ threads: z.int().positive().max(MOST_RESULTS), leadMs: amount.max(10_000), roundTripMs: amount }),
  run: reportSchema,
  peek: reportSchema,
  read: z.object({
    opsDone: amount,
    backlog: amount,
    steps: z.array(z.object({ ops: amount, errors: amount, latency })).max(RING_STEPS),
    seen: z.array(threadSeenSchema).max(MOST_RESULTS),
  }),
  countWrites: z.number(),
  close: z.unknown(),
};

export type Opened = z.output<typeof REPLIES.open>;
export type Report = z.output<typeof reportSchema>;
