import { z } from 'zod';
import { sum } from '../base/collections.ts';
import { rehearsalSchema } from '../modes/rehearsal/record.ts';
import { waitSchema } from './waits.ts';
import { courseSchema } from './course.ts';

// A check that aborts lets a long list of bad numbers be refused at its first.
const amount = z.number().nonnegative({ abort: true });

const histogramSchema = z
  .object({
    count: amount,
    minMs: amount,
    maxMs: amount,
    sumMs: amount,
    sumOfSquares: amount,
    /** Pairs of a bucket's distance from the one before it and its count. */
    buckets: z.array(amount),
  })
  .refine(
    ({ count, buckets }) => buckets.reduce((total, each, at) => total + (at % 2) * each, 0) === count,
    'its buckets do not add up to its count',
  );

const timingSchema = z.object({
  count: amount,
  totalMs: amount,
  maxMs: amount,
  errors: amount,
  /** Of a statement that ran: how its times are spread, and the rows that a call returned or changed on average. */
  spread: z.array(amount).optional(),
  rows: amount.optional(),
});

/** In cores kept busy, averaged over the window. Null where the OS does not say. */
const cpuSchema = z.object({
  clients: amount,
  http: amount.nullable(),
  database: amount.nullable(),
  machine: amount,
  available: amount,
});

const queueSchema = z.object({
  /** Every operation that was answered, reads too. */
  accepted: amount,
  /** The operations that the queue committed, and in how many steps of the timeline. */
  committed: amount.optional(),
  bursts: amount.optional(),
  maxDepth: amount,
  depths: z.array(amount),
  drainMs: amount,
});

/** One agent's part in a sample. */
const agentSchema = z.object({
  name: z.string(),
  clients: z.int().positive(),
  threads: z.int().positive(),
  ops: amount,
  /** Of its own machine. */
  cpu: cpuSchema.pick({ clients: true, machine: true, available: true }),
  /** From it to the server. */
  roundTripMs: amount,
  /** How long after the first agent it began, and by how much its clock may have been misjudged. */
  beganMs: amount,
  clockErrorMs: amount,
});

/**
 * Why a sample was taken. A `search` leads to a result and is none, an `own-cost` runs one script of a mix alone, and a
 * `sustained` one is an unbroken window. In a `rehearsal`, the database is changed under the clients.
 */
const purposeSchema = z.enum(['result', 'search', 'own-cost', 'sustained', 'rehearsal']);

export const measuredSchema = z.object({
  series: z.int().nonnegative(),
  clients: z.int().positive(),
  repeat: z.int().nonnegative(),
  /** At Auto effort. The samples of a round were taken one after another in a random order, so they pair. */
  round: z.int().nonnegative().optional(),
  /** Operations a second asked for; absent when flat out. */
  rate: amount.optional(),
  /** The one script that ran, where its own cost was measured. */
  script: z.int().nonnegative().optional(),
  /** What a long window had measured when it was last saved, before it ended or its writes were checked. */
  partial: z.boolean().optional(),
  threads: z.int().positive(),
  seconds: z.number().positive(),
  ops: amount,
  errors: z.record(z.string(), amount),
  errorMessages: z.record(z.string(), z.string()),
  retries: amount,
  latency: histogramSchema,
  /** Latency less the wait for a lock, connection, thread or turn; absent when there is no such wait. */
  service: histogramSchema.optional(),
  /** The share of operations that were timed one by one. */
  timedShare: amount,
  timeline: z.object({ stepMs: z.number().positive(), ops: z.array(amount) }),
  /** Of a long window. */
  course: courseSchema.optional(),
  rehearsal: rehearsalSchema.optional(),
  /** Begun or due, but not finished, when the window closed. */
  unfinished: amount,
  /** How long those that were begun had taken when last seen, which their latency is at least. */
  cutOff: histogramSchema.optional(),
  starvedClients: amount,
  cpu: cpuSchema,
  /** Where the clients ran, if on other machines. `cpu` is then of the machine that has the run. */
  agents: z.array(agentSchema).optional(),
  /** Absent when the workload declares no check. */
  checkedWrites: amount.optional(),
  /** Its database was an earlier sample's, whose writes it could not feel. */
  carriedOn: z.boolean().optional(),
  /** The highest value that sequence() has given, where the data is never reset. */
  sequenceEnd: amount.optional(),
  scripts: z.array(timingSchema),
  /** For each of several scripts, its failures by code. Absent when none failed. */
  scriptErrors: z.array(z.record(z.string(), amount)).optional(),
  statements: z.array(timingSchema),
  /** The indexes of those that never returned or changed a row, in the warm-up or the window. */
  emptyStatements: z.array(z.int().nonnegative({ abort: true })).optional(),
  /** For each statement, the share of its calls after the warm-up that met no row. Absent when all are 0. */
  emptyShares: z.array(amount).optional(),
  queue: queueSchema.optional(),
  bytes: amount.optional(),
  wal: z.object({ bytes: amount, expectedBytes: amount }).optional(),
  /** Where the clients' time went, and how often one was seen at work. Absent when nothing watched them. */
  waits: z.array(waitSchema).optional(),
  sightings: amount.optional(),
  /** Whatever else the probes saw, by name. */
  metrics: z.record(z.string(), z.number()).optional(),
  /** The pauses, in milliseconds, that made Kilohertz take this sample again. */
  pausesMs: z.array(amount).optional(),
});

/** Runs that were stored before samples had a purpose have two flags in its place. */
export const sampleSchema = measuredSchema
  .extend({ purpose: purposeSchema.optional(), probe: z.boolean().optional(), sustained: z.boolean().optional() })
  .transform(({ purpose, probe, sustained, ...sample }) => {
    const ofProbe: Purpose = sample.script === undefined ? 'search' : 'own-cost';
    return { ...sample, purpose: purpose ?? (probe ? ofProbe : sustained ? 'sustained' : 'result') };
  });

export type Purpose = z.output<typeof purposeSchema>;
export type StoredHistogram = z.output<typeof histogramSchema>;
export type Timing = z.output<typeof timingSchema>;
export type Cpu = z.output<typeof cpuSchema>;
export type AgentPart = z.output<typeof agentSchema>;
export type Sample = z.output<typeof sampleSchema>;

/** The `probe` of exports: a sample that is no result. */
export const isProbe = ({ purpose }: Sample): boolean => purpose === 'search' || purpose === 'own-cost';

/** As other programs read it, with the two flags that say part of its purpose. */
export const sampleRecord = (sample: Sample): Sample & { probe?: true; sustained?: true } => ({
  ...sample,
  ...(isProbe(sample) && { probe: true }),
  ...(sample.purpose === 'sustained' && { sustained: true }),
});

export const isWhole = ({ partial }: Sample): boolean => !partial;

export const khzOf = (sample: Sample): number => sample.ops / sample.seconds / 1000;

/** The operations that clients saw to an end, whether or not they succeeded or have been committed. */
export const attemptsOf = ({ ops, queue, errors }: Sample): number =>
  Math.max(ops, queue?.accepted ?? 0) + sum(Object.values(errors));

export function addTimings(lists: readonly Timing[][]): Timing[] {
  const length = Math.max(0, ...lists.map((list) => list.length));
  return Array.from({ length }, (_, index) =>
    lists
      .flatMap((list) => list[index] ?? [])
      .reduce((a, b) => ({
        count: a.count + b.count,
        totalMs: a.totalMs + b.totalMs,
        maxMs: Math.max(a.maxMs, b.maxMs),
        errors: a.errors + b.errors,
      })),
  );
}

/** Checkpoints that keep up hold SQLite's WAL within a few times the size at which they begin. */
export const outrunsCheckpoints = ({ bytes, expectedBytes }: NonNullable<Sample['wal']>): boolean =>
  bytes > expectedBytes * 8;
