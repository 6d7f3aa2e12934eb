// A schedule decides which sample comes next, and when to stop. It knows no clock, thread or database, so each is
// tested with a made-up sampler. Each mode has one.
import type { Plan } from '../../core/plan/plan.ts';
import { adaptive } from './adaptive.ts';
import { capacity } from './capacity.ts';
import { rehearse } from './rehearse.ts';
import type { Schedule } from './schedule.ts';
import { sweep } from './sweep.ts';
import { ownCosts } from './own-costs.ts';
import { sustainCapacities, sustained } from './sustain.ts';
import { tune } from './tune.ts';
import { modeOf, type ModeName } from '../../core/modes/index.ts';

const inTurn =
  (...schedules: Schedule[]): Schedule =>
  async (sampling) => {
    for (const schedule of schedules) await schedule(sampling);
  };

const SCHEDULES: Record<ModeName, Schedule> = {
  sweep: inTurn(sweep, ownCosts),
  auto: inTurn(adaptive, ownCosts),
  sustained,
  capacity: inTurn(capacity, sustainCapacities),
  tune,
  rehearsal: rehearse,
};

export const scheduleFor = (plan: Plan): Schedule => SCHEDULES[modeOf(plan).name];
