// A long window's counts, a step at a time, in memory that a thread shares with the engine. The thread files each
// operation under the step in which it ended, so the counts are exact however late they are read, and a thread that is
// stuck in a statement need not answer.
import { sum } from '../base/collections.ts';
import { Histogram, HISTOGRAM_FLOATS, mergeHistograms } from './histogram.ts';
import type { StoredHistogram } from './sample.ts';

export interface StepCounts {
  ops: number;
  errors: number;
  latency: StoredHistogram;
}

/** A step must be read before this many more have begun. */
export const RING_STEPS = 16;
const SLOT_BYTES = (2 + HISTOGRAM_FLOATS) * 8;
export const RING_BYTES = RING_STEPS * SLOT_BYTES;
const OPS = 0;
const ERRORS = 1;

export const addStepCounts = (all: readonly StepCounts[]): StepCounts => ({
  ops: sum(all.map(({ ops }) => ops)),
  errors: sum(all.map(({ errors }) => errors)),
  latency: mergeHistograms(all.map(({ latency }) => latency)),
});

/** Joins the same steps, as several threads, processes or machines counted them. */
export const joinSteps = (lists: readonly StepCounts[][]): StepCounts[] =>
  (lists[0] ?? []).map((_, step) => addStepCounts(lists.map((list) => list[step]!)));

export class StepRing {
  private readonly slots: { totals: Float64Array; latency: Histogram }[];
  private readonly startMs: number;
  private readonly stepsPerMs: number;

  constructor({ buffer, byteOffset }: Uint8Array, startMs: number, stepMs: number) {
    this.startMs = startMs;
    this.stepsPerMs = 1 / stepMs;
    this.slots = Array.from({ length: RING_STEPS }, (_, slot) => {
      const floats = new Float64Array(buffer, byteOffset + slot * SLOT_BYTES, SLOT_BYTES / 8);
      return { totals: floats.subarray(0, 2), latency: new Histogram(floats.subarray(2)) };
    });
  }

  count(nowMs: number, ops: number): void {
    this.slotAt(nowMs).totals[OPS]! += ops;
  }

  fail(nowMs: number): void {
    this.slotAt(nowMs).totals[ERRORS]!++;
  }

  latencyAt(nowMs: number): Histogram {
    return this.slotAt(nowMs).latency;
  }

  /** Empties a step that has ended. */
  take(step: number): StepCounts {
    const { totals, latency } = this.slots[step % RING_STEPS]!;
    const counts = { ops: totals[OPS]!, errors: totals[ERRORS]!, latency: latency.take() };
    totals.fill(0);
    return counts;
  }

  private slotAt(nowMs: number): StepRing['slots'][number] {
    return this.slots[(Math.max(0, nowMs - this.startMs) * this.stepsPerMs) & (RING_STEPS - 1)]!;
  }
}
