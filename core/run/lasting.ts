// Whether a rate lasts: what the course of a long window comes to, as data.
import { groupsOf, maxBy } from '../base/collections.ts';
import { ALPHA, mannWhitneyP } from '../base/statistics.ts';
import { whyOf, type Why } from '../why/shares.ts';
import { inAtMost, joinStretches, khzIn, type Course, type Stretch } from './course.ts';
import { groupIntoPoints, type Point } from './points.ts';
import type { Run } from './run.ts';
import { khzOf, outrunsCheckpoints, type Sample } from './sample.ts';
import { longestStallOf } from './stalls.ts';
import type { Share } from './waits.ts';

/** A smaller change from the first third to the last is called steady. */
const LEAST_CHANGE = 0.1;
/** Neighbouring seconds are alike, so each third is tested as a few long blocks. Four against four can reach 5 %. */
const FEWEST_BLOCKS = 4;
const MOST_BLOCKS = 8;
/** Less growth than this is a few pages, which say nothing of a pace. */
const LEAST_GROWTH_BYTES = 256 * 1024;

export interface Trend {
  /** `uneven` is a change that the swings inside each third could explain, or a middle unlike both ends. */
  shape: 'steady' | 'falling' | 'rising' | 'uneven';
  firstKhz: number;
  lastKhz: number;
}

/** One long window, as a point of its own. */
export interface LongPoint extends Point {
  sample: Sample;
  course: Course;
}

export const longPointOf = (run: Run, sample: Sample): LongPoint => ({
  ...groupIntoPoints(run, [sample])[0]!,
  sample,
  course: sample.course!,
});

/** For each point that was sustained, its whole window with the longest stall, or the slowest, or its longest part. */
export function sustainedPointsOf(run: Run): LongPoint[] {
  const sustained = run.samples.filter((sample) => sample.purpose === 'sustained' && sample.course);
  return groupsOf(sustained, ({ series, clients }) => `${series} ${clients}`)
    .map((same) =>
      maxBy(same, (sample) =>
        sample.partial ? -1 / sample.seconds : (longestStallOf(sample)?.lengthMs ?? 1 / (1 + khzOf(sample))),
      )!,
    )
    .sort((a, b) => a.series - b.series || a.clients - b.clients)
    .map((sample) => longPointOf(run, sample));
}

/** Undefined when there are too few stretches to tell. */
export function trendOf({ stretches }: Course): Trend | undefined {
  const third = Math.ceil(stretches.length / 3);
  if (third < FEWEST_BLOCKS) return undefined;
  const ends = [stretches.slice(0, third), stretches.slice(-third)];
  const [firstKhz, lastKhz] = ends.map((end) => khzIn(joinStretches(end))) as [number, number];
  const [first, last] = ends.map((end) => inAtMost(MOST_BLOCKS, end).map(khzIn));
  const isNearFirst = (khz: number): boolean => Math.abs(khz - firstKhz) <= firstKhz * LEAST_CHANGE;
  if (isNearFirst(lastKhz))
    return { shape: isNearFirst(khzIn(joinStretches(stretches))) ? 'steady' : 'uneven', firstKhz, lastKhz };
  const direction = lastKhz < firstKhz ? 'falling' : 'rising';
  return { shape: mannWhitneyP(first!, last!) <= ALPHA ? direction : 'uneven', firstKhz, lastKhz };
}

export interface Growth {
  /** Undefined when the window was too short to show a pace. */
  bytesPerMs: number | undefined;
  fillsInMs?: number | undefined;
}

/** Over the later half, by when caches and files have settled. Undefined where sizes could not be seen. */
export function growthOf({ stretches, freeBytes }: Course, wal: Sample['wal']): Growth | undefined {
  const sized = stretches.filter(({ databaseBytes }) => databaseBytes !== undefined);
  if (sized.length < 2) return undefined;
  const later = sized.slice((sized.length - 1) >> 1);
  // A WAL is reused once it has reached its limit. Only SQLite's can outrun its checkpoints and go on growing.
  const walGrows = wal !== undefined && outrunsCheckpoints(wal);
  // Until a checkpoint, new pages are in SQLite's WAL, so only then does the file show the database's size.
  const telling = wal?.bytes && !walGrows ? later.filter(({ checkpoints }) => checkpoints) : later;
  if (telling.length < 2) return { bytesPerMs: undefined };
  const [from, to] = [telling[0]!, telling.at(-1)!];
  const bytesAt = ({ databaseBytes, walBytes = 0 }: Stretch): number => databaseBytes! + (walGrows ? walBytes : 0);
  const grownBytes = bytesAt(to) - bytesAt(from);
  if (grownBytes < LEAST_GROWTH_BYTES) return { bytesPerMs: grownBytes > 0 ? undefined : 0 };
  const bytesPerMs = grownBytes / (to.toMs - from.toMs);
  return { bytesPerMs, fillsInMs: freeBytes && freeBytes / bytesPerMs };
}

export function whyIn({ sharesMs = {}, sightings }: Stretch): Why | undefined {
  const waits = Object.entries(sharesMs).map(([share, ms]) => ({ share: share as Share, name: share, ms }));
  return whyOf([{ waits, sightings }]);
}
