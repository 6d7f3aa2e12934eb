import { sum } from '../base/collections.ts';
import type { Sample } from './sample.ts';

export type Steps = Sample['timeline'];
type Combine = (a: number, b: number) => number;

const MOST_STEPS = 60;
const FIRST_OPEN_STEP_MS = 4;
export const added: Combine = (a, b) => a + b;

/** A figure for each step of a window. Where the window has no set length, steps double to keep memory flat. */
export class Timeline {
  private readonly values = new Float64Array(MOST_STEPS);
  private readonly combine: Combine;
  private stepMs: number;
  private length: number;

  constructor(windowMs: number, combine: Combine) {
    this.combine = combine;
    this.length = windowMs === Infinity ? 0 : windowMs < 3000 ? MOST_STEPS / 2 : MOST_STEPS;
    this.stepMs = windowMs === Infinity ? FIRST_OPEN_STEP_MS : windowMs / this.length;
  }

  record(elapsedMs: number, value: number): void {
    const step = (elapsedMs / this.stepMs) | 0;
    if (step >= MOST_STEPS) {
      const halved = coarsen({ stepMs: this.stepMs, ops: [...this.values] }, this.stepMs * 2, this.combine);
      this.values.fill(0).set(halved.ops);
      this.stepMs = halved.stepMs;
      this.length = Math.ceil(this.length / 2);
      return this.record(elapsedMs, value);
    }
    if (step >= this.length) this.length = step + 1;
    this.values[step] = this.combine(this.values[step]!, value);
  }

  /** For a level, such as a depth, that held all that time. No step is passed over. */
  recordThroughout(fromMs: number, toMs: number, value: number): void {
    for (let atMs = fromMs; atMs < toMs; atMs += this.stepMs / 2) this.record(atMs, value);
  }

  steps(): Steps {
    return { stepMs: this.stepMs, ops: [...this.values.subarray(0, this.length)] };
  }
}

/** Operations end in bursts when they are slow, or commit together. One step holds one at most. */
export const burstsIn = ({ ops }: Steps): number => ops.filter((count) => count > 0).length;

/** With fewer in a window, its thirds differ by chance. */
export const FEWEST_OPS_FOR_THIRDS = 300;

/** Operations in each third of the window. */
export function thirdsOf({ timeline, seconds }: Pick<Sample, 'timeline' | 'seconds'>): [number, number, number] {
  const steps = Math.min(timeline.ops.length, Math.floor((seconds * 1000) / timeline.stepMs + 1e-6));
  const third = Math.floor(steps / 3);
  const from = (start: number): number => sum(timeline.ops.slice(start, start + third));
  return [from(0), from((steps - third) >> 1), from(steps - third)];
}

export function coarsen({ stepMs, ops }: Steps, toStepMs: number, combine: Combine): Steps {
  const merged: number[] = [];
  ops.forEach((value, step) => {
    const into = Math.floor(step / Math.round(toStepMs / stepMs));
    merged[into] = combine(merged[into] ?? 0, value);
  });
  return { stepMs: toStepMs, ops: merged };
}

export function addTimelines(timelines: readonly Steps[], atLeastStepMs = 0): Steps {
  const stepMs = Math.max(atLeastStepMs, ...timelines.map((timeline) => timeline.stepMs));
  const ops: number[] = [];
  for (const timeline of timelines)
    coarsen(timeline, stepMs, added).ops.forEach((value, step) => (ops[step] = (ops[step] ?? 0) + value));
  return { stepMs, ops };
}
