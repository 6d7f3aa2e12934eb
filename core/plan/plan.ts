// Plans: what to measure, and the series that this comes to.
// A mistake that can be seen without a database is refused before anything starts, with the field that it is in.
import { z } from 'zod';
import { parseAccess } from './access.ts';
import { unique } from '../base/collections.ts';
import { InputError } from '../base/errors.ts';
import { formatCount } from '../base/format.ts';
import { MAX_THREADS } from '../contracts/shared-memory.ts';
import { DIALECTS, type Dialect } from '../databases/index.ts';
import { dialectOf, parseTarget } from '../databases/target.ts';
import { durationText, parseClients, parseDurationMs, parseNumber, splitList } from '../base/typed-values.ts';
import { choiceOf, parsedBy, strictKeys, validate } from '../base/validate.ts';
import { scalarText, sqlSchema, workloadSchema } from './workload.ts';
import { parseConcurrency } from './concurrency.ts';
import { machineShape } from './machines.ts';
import { holdsPassword } from '../databases/passwords.ts';
import { trafficToMultiply } from './traffic.ts';
import { variantsSchema } from './variant-schema.ts';

export const PLAN_VERSION = 1;
export const EFFORTS = ['auto', 'quick', 'standard', 'thorough'] as const;
const DURABILITIES = ['none', 'relaxed', 'full'] as const;
const PROFILES = ['default', 'tuned'] as const;

const DAY_MS = 864e5;

type Typed<T> = z.ZodType<T, number | string>;
const numberOrText = z.union([z.number(), z.string()]);

function numberWithin(what: string, min: number, max: number, kind: 'a whole number' | 'a number'): Typed<number> {
  return numberOrText.transform(
    parsedBy((typed) => {
      const value = typeof typed === 'string' ? parseNumber(typed) : typed;
      if (value >= min && value <= max && (kind === 'a number' || Number.isInteger(value))) return value;
      throw new InputError(`${what} must be ${kind} from ${min} to ${formatCount(max)}, not ${typed}.`);
    }),
  );
}
const count = (what: string, min: number, max: number): Typed<number> => numberWithin(what, min, max, 'a whole number');

function duration(what: string, minMs: number, maxMs: number): Typed<number> {
  return numberOrText.transform(
    parsedBy((typed) => {
      const ms = typeof typed === 'string' ? parseDurationMs(typed) : typed;
      if (ms >= minMs && ms <= maxMs) return ms;
      throw new InputError(
        `${what} must be from ${durationText(minMs)} to ${durationText(maxMs)}, not ${durationText(ms)}.`,
      );
    }),
  );
}

function listOf(
  what: string,
  parse: (item: string) => string,
  split: (text: string) => string[],
): z.ZodType<string[], string | string[]> {
  return z.union([z.string(), z.array(z.string()).max(64)]).transform(
    parsedBy((typed) => {
      const items = unique((typeof typed === 'string' ? split(typed) : typed).map(parse));
      if (items.length === 0) throw new InputError(`Choose at least one ${what}.`);
      return items;
    }),
  );
}

function parseHttpUrl(text: string): string {
  const url = URL.parse(text.includes('://') ? text.trim() : `http://${text.trim()}`);
  if (url?.protocol !== 'http:' || url.username || url.password) {
    throw new InputError('Give the address of "kilohertz serve" as http://host:port, with no user name or password.');
  }
  return url.origin;
}

const clients = z.union([z.string(), z.number(), z.array(numberOrText).max(200)]).transform(parsedBy(parseClients));
const namedValues = z.record(z.string().regex(/^[\p{L}_][\p{L}\d_.]*$/u), scalarText);
const candidateNames = z.array(z.string().trim().min(1).max(400)).max(64).default([]);
const windowMs = duration('The duration', 10, DAY_MS);
const ops = count('The number of operations', 1, 1e9);

/** Single fields, which `vary` validates its values with. */
export const dimensions = {
  batch: count('The batch size', 1, 1e6),
  concurrency: z.string().transform(parsedBy(parseConcurrency)).describe('threads, tasks, processes or processes:N'),
  cores: count('The number of cores', 1, 4096),
  threads: count('The number of threads', 1, MAX_THREADS),
  latencyMs: duration('The added latency', 0, 10_000),
  profile: choiceOf('profile', PROFILES),
  durability: choiceOf('durability', DURABILITIES),
  driver: choiceOf('driver', ['tuned', 'stock']),
};

export const queueSchema = strictKeys({
  batchSize: count("The queue's batch size", 1, 1e6).default(500),
  flushMs: duration('The flush interval', 1, 60_000).default(200),
  capacity: count("The queue's capacity", 1, 1e7).default(10_000),
  writers: count('The number of writers', 1, 256).default(1),
  readPool: count('The pool for reads', 1, 4096).optional(),
  pipeline: choiceOf('value of pipeline', ['on', 'off'])
    .optional()
    .describe('On, a batch goes to PostgreSQL in one round trip. Off, each write makes its own'),
});

const experimentShape = {
  label: z.string().max(200).optional(),
  workloads: z
    .array(z.union([z.string(), workloadSchema]))
    .min(1, 'Choose at least one workload.')
    .max(32)
    .default(['read-and-comment-steady']),
  databases: listOf('database', parseTarget, (text) => [text]).default(['sqlite']),
  accesses: listOf('access', parseAccess, splitList).default(['direct']),
  concurrency: dimensions.concurrency.optional(),
  vary: z
    .array(
      strictKeys({
        name: z.string().min(1),
        values: z.array(scalarText).min(1, 'Give the values to compare.').max(32),
      }),
    )
    .max(3)
    .default([]),
  variants: variantsSchema.optional(),
  settings: namedValues.default({}),
  variables: namedValues.default({}),
  profile: dimensions.profile.default('default'),
  durability: dimensions.durability.optional(),
  driver: dimensions.driver.default('tuned'),
  prepare: z.boolean().default(true),
  batch: dimensions.batch.optional(),
  queue: queueSchema.prefault({}),
  http: z.union([z.boolean(), z.string().transform(parsedBy(parseHttpUrl))]).default(false),
  latencyMs: dimensions.latencyMs.default(0),
  cores: dimensions.cores.optional(),
  threads: dimensions.threads.optional(),
  retries: count('The number of retries', 0, 1000).default(0),
  inPlace: z.boolean().default(false),
  readOnly: z.boolean().default(false),
};
const experimentSchema = strictKeys(experimentShape);

const budgetMs = duration('The budget', 1000, DAY_MS).optional();
const shorterForm = { clients: clients.optional(), durationMs: windowMs.optional(), ops: ops.optional() };

export const planSchema = strictKeys({
  $schema: z.string().optional(),
  version: z
    .literal(
      [PLAN_VERSION, `${PLAN_VERSION}`],
      `This Kilohertz reads plans of version ${PLAN_VERSION}. Upgrade it, or correct "version".`,
    )
    .transform((): typeof PLAN_VERSION => PLAN_VERSION)
    .default(PLAN_VERSION),
  name: z.string().max(200).default(''),
  description: z.string().max(2000).optional(),
  headline: choiceOf('headline', ['latency', 'rate', 'clients', 'best', 'query'])
    .optional()
    .describe('What the name asks for, where that is not which series wins'),
  published: z.array(z.string().max(1000)).max(20).optional(),
  ...experimentShape,
  alongside: z.array(experimentSchema).max(7).optional().describe('More experiments, interleaved with this one'),
  clients: clients.default([1, 2, 4, 8, 16]),
  effort: choiceOf('effort', EFFORTS).default('standard'),
  budgetMs: budgetMs.describe('The most time for Auto effort, or for a tuning'),
  durationMs: windowMs.optional(),
  ops: ops.optional(),
  sustainMs: duration('A sustained run', 1000, DAY_MS)
    .optional()
    .describe('One unbroken window this long for each point, or for each capacity found'),
  warmupMs: duration('The warm-up', 0, DAY_MS).optional(),
  repeats: count('The number of repeats', 1, 50).optional(),
  rate: numberWithin('The rate', 0.01, 1e8, 'a number').optional(),
  traffic: z
    .preprocess(
      (typed) => (typeof typed === 'string' ? typed.replace(/\s*[x×]\s*$/i, '') : typed),
      numberWithin('The traffic', 0.001, 1e6, 'a number'),
    )
    .optional()
    .describe("A multiple of the log's traffic, such as 3x. It sets the rate, or a capacity search's target rate"),
  arrivals: choiceOf('arrivals', ['even', 'poisson']).default('even'),
  timeoutMs: duration('The statement timeout', 10, DAY_MS).optional(),
  seed: count('The seed', 0, Number.MAX_SAFE_INTEGER).optional(),
  watch: z.boolean().optional().describe("False stops Kilohertz from watching where the clients' time goes"),
  capacity: z.boolean().default(false).describe('Search for the highest rate that keeps p99 within p99Ms'),
  tune: strictKeys({
    skip: candidateNames.describe('Candidates never to try: a setting, a kind, or a name from the results'),
    pin: candidateNames.describe('Candidates to keep, whatever the search says of them'),
  })
    .optional()
    .describe('Search for changes that help, at the last of the client counts. vary and variants add candidates'),
  rehearsal: strictKeys({
    migration: sqlSchema.optional().describe('SQL, run as psql or sqlite3 would run it'),
    command: z
      .string()
      .trim()
      .min(1)
      .max(8000)
      .refine(
        (command) => !holdsPassword(command),
        'The command has a password in it, and commands are saved. Put that in a variable of the environment, which the command is given',
      )
      .optional()
      .describe('A program that names $KILOHERTZ_DB or $DATABASE_URL'),
    behindMs: duration('The long transaction', 10, DAY_MS).optional().describe('Start behind a transaction this long'),
    failOnStallMs: duration('The longest stall', 0, DAY_MS).optional(),
    safer: z.boolean().optional().describe('Also rehearse a safer way, where one is known'),
  })
    .optional()
    .describe('Make this change under traffic, on a scratch database'),
  p99Ms: duration('The p99 goal', 0.001, DAY_MS).optional(),
  targetRate: numberWithin('The target rate', 0.01, 1e9, 'a number').optional(),
  monthlyPrice: numberWithin('The monthly price', 0, 1e9, 'a number').optional(),
  dir: z.string().min(1).optional(),
  keep: z.string().min(1).optional(),
  ...machineShape,
  quick: strictKeys(shorterForm).optional().describe('What Quick effort changes'),
  auto: strictKeys({ ...shorterForm, budgetMs })
    .optional()
    .describe('What Auto effort changes, where that is not what Quick does'),
});

export type Experiment = z.output<typeof experimentSchema>;
export type Plan = z.output<typeof planSchema>;
/** A plan as typed: "2 s" and "1..64" stand where numbers will. */
export type PlanInput = z.input<typeof planSchema>;

/** A capacity search keeps its short windows, and sustains only the rate that it finds. */
export const sustainsPoints = ({ sustainMs, capacity }: PlanInput): boolean => sustainMs !== undefined && !capacity;

/** With the rate that its traffic comes to, and the application's connections unless it names its own clients. */
function atItsTraffic(plan: Plan, { clients }: PlanInput): Plan {
  if (plan.traffic === undefined) return plan;
  const { perSecond, connections } = trafficToMultiply(plan.workloads, dialectsOf(plan));
  const rate = Math.max(0.01, Number((plan.traffic * perSecond).toPrecision(4)));
  if (plan.capacity) return { ...plan, rate: undefined, targetRate: rate };
  return { ...plan, rate, clients: clients === undefined ? [connections] : plan.clients };
}

export function parsePlan(input: unknown): Plan {
  const plan = atItsTraffic(validate(planSchema, input), input as PlanInput);
  if (plan.ops !== undefined && plan.durationMs !== undefined) {
    throw new InputError('Give a duration or a number of operations, not both.', 'ops');
  }
  if (sustainsPoints(plan) && (plan.ops ?? plan.durationMs) !== undefined) {
    throw new InputError(
      'A sustained run is its own window. Remove the duration or the number of operations.',
      'sustainMs',
    );
  }
  if (plan.capacity && plan.p99Ms === undefined)
    throw new InputError('A capacity search needs a p99 goal, such as 20ms.', 'p99Ms');
  if (plan.capacity && (plan.rate ?? plan.ops) !== undefined) {
    throw new InputError(
      'A capacity search chooses the rate itself and runs by time. Remove the rate and the operation count.',
      'rate',
    );
  }
  return plan;
}

/** The plan with its shorter form applied, if Quick or Auto is chosen. */
export function atItsEffort<T extends PlanInput>(plan: T): T {
  const { quick, auto = quick, ...rest } = plan;
  const form = plan.effort === 'quick' ? quick : plan.effort === 'auto' ? auto : undefined;
  if (sustainsPoints(plan)) return { ...rest, ...(form?.clients && { clients: form.clients }) } as T;
  // Auto may time what the plan counts: a small count is mostly its stragglers, and understates the rate.
  if (plan.effort === 'auto' && form?.durationMs !== undefined) delete rest.ops;
  return { ...rest, ...form } as T;
}

/** What a plan's description speaks of. */
const DESCRIBED = [
  'workloads',
  'databases',
  'accesses',
  'vary',
  'durability',
  'settings',
  'profile',
  'concurrency',
] as const;

/** Whether the changes may have made the plan's description untrue. */
function outdatesDescription(plan: PlanInput, changes: PlanInput): boolean {
  const isChanged = (key: (typeof DESCRIBED)[number]): boolean =>
    key in changes && JSON.stringify(changes[key]) !== JSON.stringify(plan[key]);
  return DESCRIBED.some(isChanged);
}

/** A name that quotes the goal follows it. */
const withGoal = (name: string, p99: string | number): string =>
  name.replace(/(?<=p99 under ).*?(?=\??$)/, () => String(p99).replace(/^([\d.]+) ?(ms)?$/, '$1 ms'));

/** What the user sets wins over the shorter forms, and a duration, a count and a sustained run replace each other. */
export function editPlan(plan: PlanInput, changes: PlanInput): PlanInput {
  const { sustainMs, capacity = plan.capacity } = changes;
  if (changes.rate !== undefined && changes.traffic !== undefined)
    throw new InputError('Give a rate or a multiple of the traffic, not both.', 'traffic');
  const displaced = {
    ...(sustainsPoints({ sustainMs, capacity }) && { durationMs: undefined, ops: undefined, repeats: undefined }),
    ...(!capacity && (changes.ops ?? changes.durationMs) !== undefined && { sustainMs: undefined }),
    ...(outdatesDescription(plan, changes) && { description: undefined }),
    ...(changes.p99Ms !== undefined && plan.name && { name: withGoal(plan.name, changes.p99Ms) }),
    ...('rate' in changes && { traffic: undefined }),
    ...('traffic' in changes &&
      (plan.traffic ?? changes.traffic) !== undefined && { rate: undefined, targetRate: undefined }),
    ...(changes.ops !== undefined && { durationMs: undefined }),
    ...(changes.durationMs !== undefined && { ops: undefined }),
  };
  const edits = { ...displaced, ...changes };
  const [quick, auto] = [plan.quick, plan.auto].map(
    (form) => form && Object.fromEntries(Object.entries(form).filter(([key]) => !(key in edits))),
  );
  return Object.fromEntries(
    Object.entries({ ...plan, quick, auto, ...edits }).filter(([, value]) => value !== undefined),
  );
}

export const experimentsOf = (plan: Plan): Experiment[] => [plan, ...(plan.alongside ?? [])];

export const dialectsOf = (plan: Plan): Dialect[] =>
  DIALECTS.filter((dialect) => experimentsOf(plan).some(({ databases }) => databases.map(dialectOf).includes(dialect)));

export function experimentOf(plan: Experiment): Experiment {
  return Object.fromEntries(Object.entries(plan).filter(([key]) => key in experimentShape)) as Experiment;
}

/** Passwords by the URL that they were taken from. They travel beside a plan, never in it. */
export type Passwords = Record<string, string>;
