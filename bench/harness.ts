import { formatFigure } from '../core/base/format.ts';
import { fold, type RunEvent } from '../core/run/events.ts';
import { parsePlan, type PlanInput } from '../core/plan/plan.ts';
import type { Run } from '../core/run/run.ts';
import { median, medianInterval } from '../core/base/statistics.ts';
import { run as runPlan } from '../engine/operations/run.ts';

/** Many short pairs, since a noisy machine changes speed between one second and the next. */
export const ROUNDS = 15;
export const SILENT = { signal: new AbortController().signal, emit: (): void => {} };

export type Target = { atLeast?: number; atMost?: number };

export function report(name: string, values: readonly number[], target: Target, detail = ''): void {
  const middle = median(values);
  const { atLeast, atMost } = target;
  const isMet = middle >= (atLeast ?? -Infinity) && middle <= (atMost ?? Infinity);
  const { low, high } = medianInterval(values);
  const range = (from: number, to: number): string => `${formatFigure(from)}–${formatFigure(to)}`;
  const spread = values.length > 1 ? `${range(low, high)} (${range(Math.min(...values), Math.max(...values))})` : '';
  const goal = atMost === undefined ? `≥ ${atLeast}` : atLeast === undefined ? `≤ ${atMost}` : `${atLeast}–${atMost}`;
  console.log(
    name.padEnd(52),
    formatFigure(middle).padStart(6),
    spread.padEnd(27),
    `${goal} ${isMet ? 'met' : 'MISSED'}`.padEnd(14),
    detail,
  );
  if (!isMet) process.exitCode = 1;
}

export function reportPairs(name: string, ours: readonly number[], theirs: readonly number[], atLeast: number): void {
  report(
    name,
    ours.map((khz, round) => khz / theirs[round]!),
    { atLeast },
    `${formatFigure(median(ours))} against ${formatFigure(median(theirs))} kHz`,
  );
}

/** Measures the two in turn, swapping who goes first, and reports the ratio of each pair. */
export async function alternate(
  name: string,
  atLeast: number,
  ours: () => Promise<number>,
  theirs: () => Promise<number>,
  rounds = ROUNDS,
): Promise<void> {
  const results: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    for (const side of round % 2 ? [1, 0] : [0, 1]) results[side]!.push(await [ours, theirs][side]!());
  }
  reportPairs(name, ...results, atLeast);
}

export async function runHere(plan: PlanInput, listen?: (event: RunEvent) => void): Promise<Run> {
  let run: Run | undefined;
  function emit(event: unknown): void {
    run = fold(run, event as RunEvent);
    listen?.(event as RunEvent);
  }
  await runPlan({ plan: parsePlan(plan) }, { ...SILENT, emit });
  if (run!.status !== 'done') throw new Error(run!.message);
  return run!;
}
