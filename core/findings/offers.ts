// The changes to a plan that findings offer. Each is undefined where the plan has it already.
import { formatMs, plural } from '../base/format.ts';
import type { Offer } from '../conclusions/statement.ts';
import { repeatsOf, spanOf } from '../plan/load.ts';
import type { Plan } from '../plan/plan.ts';
import { modeOf } from '../modes/index.ts';

type Offering = (plan: Plan) => Offer | undefined;

const LONGER = 5;
const SHORTEST_WARMUP_MS = 1000;
const RETRIES = 10;
const FEWEST_REPEATS = 7;
const MOST_REPEATS = 20;
const USUAL_GOAL_MS = 20;

export const longerWindow: Offering = (plan) => {
  if (modeOf(plan).sustainMs !== undefined) return undefined;
  const { windowMs, ops } = spanOf(plan);
  const durationMs = Math.ceil((windowMs * LONGER) / 1000) * 1000;
  return ops === undefined
    ? { label: `Run with a ${formatMs(durationMs)} window`, changes: { durationMs } }
    : { label: `Run ${plural(ops * LONGER, 'operation')}`, changes: { ops: ops * LONGER } };
};

export const longerWarmup: Offering = (plan) => {
  const warmupMs = Math.max(SHORTEST_WARMUP_MS, spanOf(plan).warmupMs * LONGER);
  return { label: `Run with a ${formatMs(warmupMs)} warm-up`, changes: { warmupMs } };
};

export const moreRepeats: Offering = (plan) => {
  if (!modeOf(plan).takesRepeats) return undefined;
  const repeats = Math.min(MOST_REPEATS, Math.max(FEWEST_REPEATS, 2 * repeatsOf(plan)));
  return repeats > repeatsOf(plan) ? { label: `Run ${repeats} repeats`, changes: { repeats } } : undefined;
};

export const withRetries: Offering = ({ retries }) =>
  retries < RETRIES ? { label: `Run with ${RETRIES} retries`, changes: { retries: RETRIES } } : undefined;

export const besideAccess =
  (access: string): Offering =>
  ({ accesses }) =>
    accesses.includes(access)
      ? undefined
      : { label: `Compare with ${access}`, changes: { accesses: [...accesses, access] } };

export const customPlans: Offering = ({ vary }) => {
  const modes = { name: 'plan_cache_mode', values: ['auto', 'force_custom_plan'] };
  return vary.some(({ name }) => name === modes.name)
    ? undefined
    : { label: 'Compare with custom plans', changes: { vary: [...vary, modes] } };
};

export const capacitySearch: Offering = ({ capacity, p99Ms = USUAL_GOAL_MS }) =>
  capacity
    ? undefined
    : {
        label: `Find the capacity at p99 ${formatMs(p99Ms)}`,
        changes: { capacity: true, p99Ms, rate: undefined, ops: undefined },
      };

export const tunedDriver: Offering = ({ driver }) =>
  driver === 'tuned' ? undefined : { label: 'Run with the tuned driver', changes: { driver: 'tuned' } };
