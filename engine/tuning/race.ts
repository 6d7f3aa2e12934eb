import { ALPHA } from '../../core/base/statistics.ts';
import type { Series } from '../../core/run/run.ts';
import type { Entrant } from '../../core/tuning/tuning.ts';
import { verdictOf, type Pair, type Trials } from './trials.ts';

/** The gain that a candidate must show after each round to stay in. One sample is noisy, so it starts low. */
const LEAST_RATIOS = [0.7, 0.93, 1, 1.02, 1.04, 1.05];
/** From the second round the field is halved, down to this. */
const FINALISTS = 3;
/** A leader that gains this much in each of two rounds needs no third. */
const RUNAWAY_RATIO = 1.5;

export interface Runner {
  entrant: Entrant;
  series: Series;
}

/**
 * Sets each against the incumbent, round by round, and drops those that fall behind. It returns the leader, if one is
 * left. That is a guess, not a finding: the best of many noisy samples flatters itself.
 */
export async function race(
  trials: Trials,
  incumbent: Series,
  runners: readonly Runner[],
  untilShare: number,
  report: () => Promise<void>,
): Promise<Entrant | undefined> {
  const ratioOf = ({ entrant }: Runner): number => entrant.effect!.ratio;
  let left = runners.map((runner) => ({ ...runner, pairs: [] as Pair[] }));
  for (const [round, leastRatio] of LEAST_RATIOS.entries()) {
    if (left.length === 0 || (round > 0 && trials.samplesUntil(untilShare) <= left.length)) break;
    const [before, ...after] = await trials.round([incumbent, ...left.map(({ series }) => series)]);
    for (const [at, { entrant, pairs }] of left.entries()) {
      pairs.push([before!, after[at]!]);
      entrant.effect = { ratio: verdictOf(pairs, ALPHA).ratio };
    }
    const staying = left.filter((each) => ratioOf(each) >= leastRatio).sort((a, b) => ratioOf(b) - ratioOf(a));
    const next = staying.slice(0, round === 0 ? undefined : Math.max(FINALISTS, Math.ceil(left.length / 2)));
    for (const each of left) if (!next.includes(each)) each.entrant.status = 'dropped';
    left = next;
    await report();
    if (round > 0 && left[0]?.pairs.every((pair) => verdictOf([pair], ALPHA).ratio >= RUNAWAY_RATIO)) break;
  }
  for (const { entrant } of left) entrant.status = 'dropped';
  return left[0] && ratioOf(left[0]) >= LEAST_RATIOS.at(-1)! ? left[0].entrant : undefined;
}
