// The application's own time between two statements of a transaction, for which its locks are held too.
import { ascending, mean } from '../../core/base/collections.ts';
import type { Omission } from '../../core/plan/omission.ts';
import type { Occurrence } from './occurrences.ts';

/** The part of a gap that is not the application's. A proxy's is about what sysbench and go-tpc show on loopback. */
const BARE_GAP_MS = { hook: 0, proxy: 0.035 };
/** A BEGIN that takes longer has been over a network, or was held up. */
const LONGEST_BARE_BEGIN_MS = 0.15;

/** The server does next to nothing for BEGIN, so the proxy's time for it is this machine's bare gap at that moment. */
export const bareGapMs = (seenBy: keyof typeof BARE_GAP_MS, beginMs = Infinity): number =>
  seenBy === 'proxy' && beginMs < LONGEST_BARE_BEGIN_MS ? beginMs : BARE_GAP_MS[seenBy];

/** In a log, a quicker statement came in one packet with the last. A slower one has waited for a network or for work. */
const BARE_LOG_GAP_MS = { least: 0.03, most: 0.1 };
const FEWEST_GAPS = 100;
const LONGEST_COUNTED_GAP_MS = 2;

/** A pause that is shorter than a tick of the log's clock shows only in how often the clock ticks during it. */
const TICK_MS = { fine: 1, coarse: 1000 };
/** With fewer ticks of a whole second, a pause could be any size. */
const FEWEST_TICKS = 5;

/** A log's bare gap includes the writing of it, and differs twofold between machines. Its quickest statement shows it. */
export class LogGaps {
  private readonly byShape = new Map<number, { count: number; totalMs: number; squares: number }>();

  /** The finest of any log so far. Undefined where none had times. */
  tickMs: number | undefined;

  seeTime(atMs: number | undefined): void {
    if (atMs === undefined || this.tickMs === TICK_MS.fine) return;
    this.tickMs = atMs % TICK_MS.coarse === 0 ? TICK_MS.coarse : TICK_MS.fine;
  }

  /** What the times hide of the pauses, if anything. */
  get doubt(): Omission | undefined {
    if (this.tickMs === TICK_MS.fine) return undefined;
    const [what, lost] = this.tickMs
      ? ["The log's times are in whole seconds", 'are rough, so locks may be held too briefly or too long']
      : ['The log has no times', 'are missing, so locks are held too briefly'];
    return {
      what,
      effect: `The application's pauses inside transactions ${lost}. Put %m in log_line_prefix, or make a recording.`,
    };
  }

  see(shape: number, gapMs: number): void {
    const gaps = this.byShape.get(shape) ?? { count: 0, totalMs: 0, squares: 0 };
    const ms = Math.min(gapMs, LONGEST_COUNTED_GAP_MS);
    gaps.count++;
    gaps.totalMs += ms;
    gaps.squares += ms * ms;
    this.byShape.set(shape, gaps);
  }

  get bareMs(): number {
    let bareMs = BARE_LOG_GAP_MS.most;
    for (const { count, totalMs, squares } of this.byShape.values()) {
      const meanMs = totalMs / count;
      // Each has its standard error added, or the least of many would be the luckiest.
      const errorMs = Math.sqrt(Math.max(0, squares / count - meanMs ** 2) / count);
      if (count >= FEWEST_GAPS && meanMs >= BARE_LOG_GAP_MS.least) bareMs = Math.min(bareMs, meanMs + errorMs);
    }
    return bareMs;
  }
}

/** Where the usual pause is too short to tell from none, one that is a little longer is the recorder taking the core. */
const HICCUP_MS = { least: 0.02, most: 0.9 };

/** The longest, and this share of the longest, are mostly a cold start. They count as no longer than the rest. */
const RARE_SHARE = 0.005;

/**
 * The mean before the statement at `place` in the outline, in the passes of its loop from `start` up to `end`. Noise
 * can make it negative, which the others make up for.
 */
export function pauseBefore(
  place: number,
  occurrences: readonly Occurrence[],
  { bareMs, tickMs = TICK_MS.fine }: Pick<LogGaps, 'bareMs' | 'tickMs'>,
  start = 0,
  end = Infinity,
): number {
  const calls = occurrences.flatMap(({ sent }) => sent[place]?.slice(start, end) ?? []);
  const pausesMs = ascending(
    calls.flatMap(({ pauseMs, gapMs }) => (gapMs === undefined ? (pauseMs ?? []) : gapMs - bareMs)),
  );
  const isCoarse = tickMs === TICK_MS.coarse && calls.some(({ gapMs }) => gapMs !== undefined);
  if (isCoarse && pausesMs.filter((ms) => ms > tickMs / 2).length < FEWEST_TICKS) return 0;
  const longestMs =
    (pausesMs.at(-1 - Math.ceil(RARE_SHARE * pausesMs.length)) ?? Infinity) + (isCoarse ? tickMs : TICK_MS.fine);
  const usualMs = pausesMs[pausesMs.length >> 1] ?? 0;
  const isHiccup = (ms: number): boolean => Math.abs(usualMs) < HICCUP_MS.least && Math.abs(ms) < HICCUP_MS.most;
  return mean(pausesMs.map((ms) => (isHiccup(ms) ? usualMs : Math.min(ms, longestMs)))) || 0;
}
