import { sum } from '../../core/base/collections.ts';
import { joinSteps, type StepCounts } from '../../core/run/step-counts.ts';
import type { ThreadSeen } from '../../core/why/attribute.ts';

/** What a window that is under way has done. It holds no clock time, and survives JSON. */
export interface Reading {
  /** Since the window began. */
  opsDone: number;
  /** The operations of a fixed rate that are due and not yet begun. */
  backlog: number;
  /** Those that were asked for, in order. */
  steps: StepCounts[];
  /** Where the clients' time went since steps were last asked for. Empty when none are. */
  seen: ThreadSeen[];
}

export const joinReadings = (all: readonly Reading[]): Reading => ({
  opsDone: sum(all.map(({ opsDone }) => opsDone)),
  backlog: sum(all.map(({ backlog }) => backlog)),
  seen: all.flatMap(({ seen }) => seen),
  steps: joinSteps(all.map(({ steps }) => steps)),
});
