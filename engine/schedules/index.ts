// A schedule decides which sample comes next, and when to stop. It knows no clock, thread or database, so each is
// tested with a made-up sampler. To add one, write a file and choose it here.
import type { Plan } from '../../core/plan/plan.ts';
import { isAdaptive } from '../../core/plan/load.ts';
import { adaptive } from './adaptive.ts';
import { capacity } from './capacity.ts';
import type { Schedule } from './schedule.ts';
import { sweep } from './sweep.ts';
import { ownCosts } from './own-costs.ts';
import { sustain } from './sustain.ts';
import { tune } from './tune.ts';

const inTurn =
  (...schedules: Schedule[]): Schedule =>
  async (sampling) => {
    for (const schedule of schedules) await schedule(sampling);
  };

export const scheduleFor = (plan: Plan): Schedule => {
  if (plan.tune) return tune;
  if (plan.sustainMs !== undefined) return sustain;
  return plan.capacity ? capacity : inTurn(isAdaptive(plan) ? adaptive : sweep, ownCosts);
};
