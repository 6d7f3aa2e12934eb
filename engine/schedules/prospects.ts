// Guesses how many more pairs each comparison needs. The guess chooses what to measure next, and is no part of a verdict.
import { sum } from '../../core/base/collections.ts';
import {
  noiseOf,
  reachAmid,
  WIDE_GAPS,
  SAME_WITHIN,
  standardErrorsFor,
  type PairSummary,
} from '../../core/base/paired.ts';
import type { Testing } from '../../core/conclusions/changes.ts';
import { isWon, type Contrast, type ComparedLevel } from '../../core/conclusions/contrasts.ts';
import { sequentialAlphas, summaryAt } from '../../core/conclusions/curve-changes.ts';

/** Stands in for the machine's noise until some pairs have shown it. */
const USUAL_DEVIATION = 0.15;
/** How many pairs a borrowed figure counts for. */
const BORROWED_PAIRS = { noise: 3, gap: 0.5 };
const MOST_PAIRS_GUESSED = 200;

function deviationOf(summaries: readonly PairSummary[], borrowed: number): number {
  const squares = sum(summaries.map(({ squares }) => squares)) + BORROWED_PAIRS.noise * borrowed ** 2;
  return Math.sqrt(squares / (sum(summaries.map(({ pairs }) => Math.max(0, pairs - 1))) + BORROWED_PAIRS.noise));
}

/** Among many levels, one pair is bound to be lucky. A real gap also shows at the levels beside it. */
function gapOf({ pairs, centre }: PairSummary, beside: readonly PairSummary[]): number {
  const weight = beside.length * BORROWED_PAIRS.gap;
  return (pairs * centre + BORROWED_PAIRS.gap * sum(beside.map((each) => each.centre))) / (pairs + weight || 1);
}

export function pairsToDecide(contrasts: readonly Contrast[], testing: Testing): Map<ComparedLevel, number> {
  const curves = contrasts.map(({ levels }) =>
    levels.map((level) => ({ level, ...summaryAt(level, testing.metric, testing) })),
  );
  const machineDeviation = deviationOf(curves.flat(), USUAL_DEVIATION);
  return new Map(
    curves.flatMap((curve) => {
      const alphas = sequentialAlphas(testing.alpha, curve.length);
      const noise = noiseOf(curve);
      // Wide gaps are measured in turn, and each pair at one of them tells the others more of their noise.
      const wide = curve.filter(({ centre, level }) => !isWon(level) && Math.abs(centre) >= Math.log(WIDE_GAPS.ratio));
      return curve.map((own, index) => {
        const gap = Math.abs(gapOf(own, [curve[index - 1] ?? [], curve[index + 1] ?? []].flat()));
        const margin = Math.max(gap, Math.log(SAME_WITHIN) - gap);
        const deviation = deviationOf([own], machineDeviation);
        function reachAfter(more: number): number {
          const [pairs, degrees] = [own.pairs + more, noise.degrees + more * wide.length];
          const expected = { degrees, squares: degrees * deviationOf(curve, machineDeviation) ** 2 };
          return Math.min(
            (deviation * standardErrorsFor(pairs, alphas.own)) / Math.sqrt(pairs),
            reachAmid({ ...own, pairs }, expected, alphas.amid),
          );
        }
        let more = 1;
        while (more < MOST_PAIRS_GUESSED && reachAfter(more) >= margin) more++;
        return [own.level, more] as const;
      });
    }),
  );
}
