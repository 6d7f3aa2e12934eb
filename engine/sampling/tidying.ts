import { clockMs } from '../../core/base/clock.ts';

/** Of a warm-up, what the freeing of the last sample's files may be expected to take. */
const MOST_OF_WARMUP = 0.6;
/** So that one slow time is forgotten after a few samples. */
const DECAY = 0.7;

/** Files are freed in the next sample's warm-up where they have gone quickly, and otherwise before it. */
export class Tidying {
  private expectedMs = 0;

  /** Gives a test of whether it was over by a moment. A window that it reached into must be taken again. */
  async beside(warmupMs: number, tidied: Promise<void>): Promise<(byMs: number) => boolean> {
    const startMs = clockMs();
    let endMs = Infinity;
    const ended = tidied.then(() => {
      endMs = clockMs();
      this.expectedMs = Math.max(endMs - startMs, DECAY * this.expectedMs);
    });
    if (this.expectedMs >= MOST_OF_WARMUP * warmupMs) await ended;
    // Only Stop rejects it, and the sample hears of that itself.
    else ended.catch(() => {});
    return (byMs) => endMs <= byMs;
  }
}
