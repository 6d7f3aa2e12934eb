// The application's own time between two statements of a transaction, for which its locks are held too.
import { ascending, mean } from '../../core/base/collections.ts';
import type { Occurrence } from './occurrences.ts';

/**
 * The part of a gap that is not the application's, by where it was seen. A server's is about what sysbench and go-tpc,
 * which do next to nothing between statements, show there on loopback. A log's includes the writing of it, and
 * ranges from 0.06 to 0.1 with the machine's load.
 */
const BARE_GAP_MS = { hook: 0, proxy: 0.035, log: 0.1 };
/** A BEGIN that takes longer has been over a network, or was held up. */
const LONGEST_BARE_BEGIN_MS = 0.15;

/** The server does next to nothing for BEGIN, so the proxy's time for it is this machine's bare gap at that moment. */
export const bareGapMs = (seenBy: keyof typeof BARE_GAP_MS, beginMs = Infinity): number =>
  seenBy === 'proxy' && beginMs < LONGEST_BARE_BEGIN_MS ? beginMs : BARE_GAP_MS[seenBy];

/** Where the usual pause is too short to tell from none, one that is a little longer is the recorder taking the core. */
const HICCUP_MS = { least: 0.02, most: 0.9 };

/** The longest, and this share of the longest, are mostly a cold start. They count as no longer than the rest. */
const RARE_SHARE = 0.005;
/** A log's times are in whole milliseconds, so a short pause shows only in how often the clock ticks during it. */
const TICK_MS = 1;

/**
 * The mean before the statement at `place` in the outline, in the passes of its loop from `start` up to `end`. Noise
 * can make it negative, which the others make up for.
 */
export function pauseBefore(place: number, occurrences: readonly Occurrence[], start = 0, end = Infinity): number {
  // A log of whole seconds cannot tell.
  if (occurrences.every(({ atMs = 0 }) => Math.round(atMs) % 1000 === 0)) return 0;
  const calls = occurrences.flatMap(({ sent }) => sent[place]?.slice(start, end) ?? []);
  const pausesMs = ascending(calls.flatMap(({ pauseMs }) => pauseMs ?? []));
  const longestMs = (pausesMs.at(-1 - Math.ceil(RARE_SHARE * pausesMs.length)) ?? Infinity) + TICK_MS;
  const usualMs = pausesMs[pausesMs.length >> 1] ?? 0;
  const isHiccup = (ms: number): boolean => Math.abs(usualMs) < HICCUP_MS.least && Math.abs(ms) < HICCUP_MS.most;
  return mean(pausesMs.map((ms) => (isHiccup(ms) ? usualMs : Math.min(ms, longestMs)))) || 0;
}
