// To add a mode, write a folder here with a `mode.ts` and a `view.ts`, and a schedule in the engine. Once it is in this
// list, the type checker asks for the other two lines.
import type { Plan } from '../plan/plan.ts';
import { auto } from './auto/mode.ts';
import { capacity } from './capacity/mode.ts';
import type { Mode } from './mode.ts';
import { rehearsal } from './rehearsal/mode.ts';
import { sustained } from './sustained/mode.ts';
import { sweep } from './sweep/mode.ts';
import { tune } from './tune/mode.ts';

/** The first that takes a plan has it, and a sweep takes the rest. */
const MODES = [rehearsal, tune, capacity, sustained, auto];

export type ModeName = NonNullable<ReturnType<(typeof MODES)[number] | typeof sweep>>['name'];

const known = new WeakMap<Plan, Mode<ModeName>>();

export function modeOf(plan: Plan): Mode<ModeName> {
  const mode = known.get(plan) ?? MODES.map((read) => read(plan)).find(Boolean) ?? sweep(plan);
  known.set(plan, mode);
  return mode;
}
