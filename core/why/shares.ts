// Why a rate is what it is: where the clients' time went, and which share of it is the bottleneck.
// What could not be seen is `unknown`, and a sample that was not watched has no shares at all.
import { groupsOf, maxBy, sum } from '../base/collections.ts';
import type { Sample } from '../run/sample.ts';
import { addWaits, SHARES, totalMsOf, type Share, type Wait } from '../run/waits.ts';

/** With fewer, as at a very low rate, the largest share would be a matter of luck. */
const FEWEST_SIGHTINGS = 10;

export type Shares = Record<Share, number>;
export type Bottleneck = Exclude<Share, 'unknown'>;
/** A sample, or a step of one. */
export type Watched = Pick<Sample, 'waits' | 'sightings'>;

export interface Why {
  /** Fractions that sum to 1. */
  shares: Shares;
  /** The largest share, unless that is what could not be seen. */
  bottleneck: Bottleneck | undefined;
  /** The longest first. */
  waits: (Wait & { fraction: number })[];
  /** Those that took any time, the longest first. Their shares are fractions of all the clients' time too. */
  statements: { index: number; fraction: number; shares: Shares }[];
}

const sharesIn = (waits: readonly Wait[], totalMs: number): Shares =>
  Object.fromEntries(
    SHARES.map((name) => [name, totalMsOf(waits.filter(({ share }) => share === name)) / totalMs]),
  ) as Shares;

export const largestOf = (shares: Shares): Share => maxBy(SHARES, (share) => shares[share])!;

/** Of one sample, or of a point's `samples`. Undefined if they were not watched, or too little was seen. */
export function whyOf(samples: readonly Watched[]): Why | undefined {
  const waits = addWaits(samples.flatMap((sample) => sample.waits ?? []));
  const totalMs = totalMsOf(waits);
  if (totalMs === 0 || sum(samples.map(({ sightings = 0 }) => sightings)) < FEWEST_SIGHTINGS) return undefined;
  const shares = sharesIn(waits, totalMs);
  const largest = largestOf(shares);
  return {
    shares,
    bottleneck: largest === 'unknown' ? undefined : largest,
    waits: waits.map((wait) => ({ ...wait, fraction: wait.ms / totalMs })),
    statements: groupsOf(
      waits.filter(({ statement }) => statement !== undefined),
      ({ statement }) => statement,
    )
      .map((own) => ({ index: own[0].statement!, fraction: totalMsOf(own) / totalMs, shares: sharesIn(own, totalMs) }))
      .sort((a, b) => b.fraction - a.fraction),
  };
}
