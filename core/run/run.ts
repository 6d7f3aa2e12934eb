// Runs: a plan, its series and their samples, as they are stored.
// Every figure is worked out from the samples, and whatever an earlier version stored still opens.
import { z } from 'zod';
import { DIALECTS } from '../databases/index.ts';
import { DURABILITY_LEVELS } from '../databases/durability.ts';
import { planSchema, queueSchema } from '../plan/plan.ts';
import { sampleSchema } from './sample.ts';
import { workloadSchema } from '../plan/workload.ts';
import { tuningSchema } from '../tuning/tuning.ts';

export const RUN_FORMAT = 'kilohertz-run';
export const RUN_VERSION = 1;
const RUN_STATUSES = ['running', 'done', 'stopped', 'failed', 'interrupted'] as const;
export const FINDING_CODES = [
  'errors',
  'no-operations',
  'no-rows',
  'empty-reads',
  'stall',
  'generic-plan',
  'rate-missed',
  'uncommitted',
  'unequal-durability',
  'memory-disk',
  'starved',
  'wal-growth',
  'short-window',
  'drift',
  'noisy',
  'client-bound',
  'one-statement',
  'setting-ignored',
  'interrupted',
  'cpu-bound',
] as const;

const texts = z.record(z.string(), z.string());
const diskSchema = z.object({ fileSystem: z.string(), device: z.string(), inMemory: z.boolean() });

const machineSchema = z.object({
  cpu: z.string(),
  cores: z.int().positive(),
  memoryBytes: z.number(),
  platform: z.string(),
  os: z.string(),
  disk: diskSchema,
});

/** A plan that a prepared statement settles on, and the better one for some of its values. Each is its scans, in words. */
const genericPlanSchema = z.object({
  generic: z.string(),
  custom: z.string(),
  values: z.array(z.string()),
  /** What each read for those values. Absent where the statement could not be run to find out. */
  pages: z.object({ generic: z.number(), custom: z.number() }).optional(),
});

/** What was really in force for a series, read back from its database. */
const factsSchema = z.object({
  version: z.string(),
  settings: texts,
  ignored: z.array(z.object({ name: z.string(), asked: z.string(), inForce: z.string() })),
  durability: z.enum(DURABILITY_LEVELS).optional(),
  disk: diskSchema.optional(),
  roundTripMs: z.number().optional(),
  /** The size of its tables and indexes after the set-up. */
  seededBytes: z.number().optional(),
  /** The mode of the pooler in front of the server, if there is one. */
  pooler: z.enum(['session', 'transaction']).optional(),
  statements: z.array(
    z.object({
      script: z.int(),
      line: z.int(),
      text: z.string(),
      /** Tells apart statements that read alike only because an export left out their values. */
      twin: z.int().optional(),
      writes: z.boolean(),
      prepared: z.boolean(),
      /** Where its script asks for one that does not prepare it. */
      protocol: z.enum(['simple', 'extended']).optional(),
      genericPlan: genericPlanSchema.optional(),
      /** The lines of its plan on the seeded data. */
      plan: z.array(z.string()).optional(),
      /** The tables that it reads whole. */
      scans: z.array(z.string()).optional(),
    }),
  ),
});

const seriesSchema = z.object({
  id: z.int().nonnegative(),
  label: z.string(),
  /** Which of several interleaved experiments it belongs to. */
  side: z.string(),
  workload: z.int().nonnegative(),
  workloadName: z.string(),
  database: z.enum(DIALECTS),
  target: z.string(),
  access: z.string(),
  /** Threads, if absent. */
  concurrency: planSchema.shape.concurrency,
  /** `varied` as one text, such as `batch=100`. It is for showing, and is empty when nothing varies. */
  variant: z.string(),
  /** `value` is as typed, and `canonical` is the same for all its spellings. */
  varied: z.array(z.object({ name: z.string(), value: z.string(), canonical: z.string() })).default([]),
  /** SQL applied after the set-up. */
  change: z.string().optional(),
  settings: texts,
  variables: texts,
  driver: z.enum(['tuned', 'stock']),
  prepare: z.boolean(),
  batch: z.int().optional(),
  queue: queueSchema.optional(),
  http: z.union([z.boolean(), z.string()]),
  latencyMs: z.number(),
  cores: z.int().optional(),
  threads: z.int().optional(),
  retries: z.int(),
  inPlace: z.boolean(),
  readOnly: z.boolean(),
  facts: factsSchema.optional(),
});

const findingSchema = z.object({
  code: z.enum(FINDING_CODES),
  where: z.array(z.object({ series: z.int(), clients: z.array(z.int()) })),
  evidence: z.string(),
  nextStep: z.string(),
});

/** `rate` is null when no rate met the goal. */
const capacitySchema = z.object({ series: z.int(), clients: z.int(), rate: z.number().nullable() });

export const runSchema = z.object({
  format: z.literal(RUN_FORMAT),
  version: z.literal(RUN_VERSION),
  id: z.string().regex(/^[\w-]{1,64}$/),
  name: z.string().max(200),
  notes: z.string().max(20_000),
  // A tool that rewrites JSON may give the time an offset, and the history sorts by this text.
  startedAt: z.iso.datetime({ offset: true }).transform((time) => new Date(time).toISOString()),
  status: z.enum(RUN_STATUSES),
  /** Why it failed. */
  message: z.string().optional(),
  notices: z.array(z.string()),
  plan: planSchema,
  seed: z.number(),
  machine: machineSchema,
  versions: texts,
  workloads: z.array(workloadSchema),
  series: z.array(seriesSchema),
  samples: z.array(sampleSchema),
  capacities: z.array(capacitySchema),
  tuning: tuningSchema.optional(),
  findings: z.array(findingSchema),
});

export type Run = z.output<typeof runSchema>;
export type RunStatus = Run['status'];
export type Series = z.output<typeof seriesSchema>;
export type Facts = z.output<typeof factsSchema>;
export type GenericPlan = z.output<typeof genericPlanSchema>;
export type Machine = z.output<typeof machineSchema>;
export type Disk = z.output<typeof diskSchema>;
export type Finding = z.output<typeof findingSchema>;
export type FindingCode = Finding['code'];
export type Capacity = z.output<typeof capacitySchema>;

/** A row of the history's list. */
export interface RunSummary {
  id: string;
  name: string;
  notes: string;
  startedAt: string;
  status: RunStatus;
  /** Its workloads, databases and accesses, in words. */
  subject: string;
  machine: string;
  samples: number;
}

/** Those that a report speaks of. A tuning also holds every candidate that it tried. */
export const reportedSeries = ({ series, samples, tuning }: Run): Series[] =>
  series.filter(
    ({ id }) => !tuning || id === 0 || samples.some((each) => each.series === id && each.purpose === 'result'),
  );

export function seriesById(run: Pick<Run, 'series'>, id: number): Series {
  return run.series.find((series) => series.id === id)!;
}
