// The application's own time between two statements of a transaction, for which its locks are held too.
import { ascending, mean } from '../../core/base/collections.ts';
import type { Occurrence } from './occurrences.ts';

/**
 * The part of a gap that is not the application's, by where it was seen. A server's is about what sysbench, a C program
 * that does next to nothing between statements, shows there on loopback.
 */
export const BARE_GAP_MS = { hook: 0, proxy: 0.035, log: 0.045 };

/** Longer pauses than this share of them are mostly a cold start or a collection, and count as no longer. */
const USUAL_SHARE = 0.9;
/** A log's times are in whole milliseconds, so a short pause shows only in how often the clock ticks during it. */
const TICK_MS = 1;

/** Before the statement at `place` in the outline. Noise can make it negative, which the others make up for. */
export function pauseBefore(place: number, occurrences: readonly Occurrence[]): number {
  // A log of whole seconds cannot tell.
  if (occurrences.every(({ atMs = 0 }) => Math.round(atMs) % 1000 === 0)) return 0;
  const pausesMs = ascending(
    occurrences.flatMap(({ sent }) => sent[place]?.flatMap(({ pauseMs }) => pauseMs ?? []) ?? []),
  );
  const longestMs = pausesMs[Math.floor(USUAL_SHARE * (pausesMs.length - 1))]! + TICK_MS;
  return mean(pausesMs.map((ms) => Math.min(ms, longestMs))) || 0;
}
