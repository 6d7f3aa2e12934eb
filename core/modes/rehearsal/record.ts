// What a rehearsal found, as it is stored. Moments count from the start of its window.
import { z } from 'zod';

const amount = z.number().nonnegative();

const lockSchema = z.object({
  table: z.string(),
  mode: z.string(),
  blocks: z.enum(['reads and writes', 'writes', 'writes to the same rows', 'nothing']),
  /** The number of the earlier step of its transaction that took it. */
  takenBy: z.int().positive().optional(),
});

/** One script's operations that a step held up. */
const heldSchema = z.object({
  script: z.string(),
  writes: z.boolean(),
  ops: amount,
  longestMs: amount,
  /** From the step's start to the first of them. */
  afterMs: amount,
  /** With `load` they had a connection and met no lock, but shared the CPU or the disk with the step. */
  cause: z.enum(['lock', 'connection', 'load']),
});

const errorSchema = z.object({ code: z.string(), message: z.string() });

const stepSchema = z.object({
  sql: z.string(),
  /** `sql` is then a whole command, whose statements could not be seen. */
  isCommand: z.boolean().optional(),
  line: z.int().optional(),
  /** More than 1 where a command repeated it. */
  calls: z.int().nonnegative(),
  fromMs: amount,
  /** In a transaction, the time until the next statement counts too, since its locks are still held. */
  toMs: amount,
  ms: amount,
  /** Of `ms`, how long it waited for a lock itself. */
  queuedMs: amount,
  /** The longest that one operation was held up while it ran. */
  stallMs: amount,
  /** Absent where they could not be seen. */
  locks: z.array(lockSchema).optional(),
  /** A client was seen to wait for one of them. */
  blockedClients: z.boolean(),
  rewrote: z.array(z.string()),
  held: z.array(heldSchema),
  error: errorSchema.optional(),
});

export const rehearsalSchema = z.object({
  series: z.int().nonnegative(),
  phase: z.enum(['changing', 'recovering', 'done']),
  clients: z.int().positive(),
  rate: amount,
  fromMs: amount,
  ms: amount,
  steps: z.array(stepSchema),
  /** Why the change failed. */
  error: errorSchema.optional(),
  /** Whether a command used the scratch database. Absent where that could not be seen. */
  touched: z.boolean().optional(),
  /** The longest that any operation was held up, beyond its script's usual time. */
  stallMs: amount,
  stallFromMs: amount,
  /** The same, in the time before the change. */
  noiseMs: amount,
  isStall: z.boolean(),
  heldOps: amount,
  /** From the change's end until the backlog had cleared. Absent if it did not. */
  recoveryMs: amount.optional(),
  /** Only those that the time before gives no reason to expect. */
  failedOps: amount,
  failures: z.array(errorSchema.extend({ ops: amount, scripts: z.array(z.string()), afterwards: z.boolean() })),
  /** The most by which the database grew, and the WAL that was written meanwhile. */
  peakDiskBytes: amount,
  walBytes: amount,
  /** The mean times of the statements that are clearly faster or slower afterwards. */
  moved: z.array(z.object({ statement: z.int(), beforeMs: amount, afterMs: amount })),
  /** Estimates, for the tables that it locked. */
  rows: z.array(z.object({ table: z.string(), count: amount })),
  /** A safer way to make the same change, where one is known. */
  saferSql: z.string().optional(),
  /** This is the safer way of that series' change, and leaves these parts of the schema and the rows otherwise. */
  saferThan: z.object({ series: z.int(), differences: z.array(z.string()) }).optional(),
});

export type Rehearsal = z.output<typeof rehearsalSchema>;
export type ChangeStep = z.output<typeof stepSchema>;
export type Lock = z.output<typeof lockSchema>;
export type Held = z.output<typeof heldSchema>;
export type ChangeError = z.output<typeof errorSchema>;

/** Such a lock waits for any transaction that is in its way, and all that it would block waits behind it. */
export const queues = ({ blocks }: Lock): boolean => blocks === 'reads and writes' || blocks === 'writes';

/** The latest of each series. */
export function rehearsalsOf({ samples }: { samples: readonly { rehearsal?: Rehearsal }[] }): Rehearsal[] {
  const bySeries = new Map(
    samples.flatMap(({ rehearsal }) => (rehearsal ? [[rehearsal.series, rehearsal] as const] : [])),
  );
  return [...bySeries.values()].sort((a, b) => a.series - b.series);
}
