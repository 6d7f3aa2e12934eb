import { clockMs } from '../../../core/base/clock.ts';
import { addWaits, type Wait } from '../../../core/run/waits.ts';

/** On two cores, looking twice as often cost 2 % of the rate. */
const USUAL_GAP_MS = 40;
const FEWEST_LOOKS_IN_WINDOW = 15;

/** Moments on this process's clock. Under a fixed count `endMs` is Infinity. */
export interface Interval {
  startMs: number;
  endMs: number;
}

export const gapMsIn = ({ startMs, endMs }: Interval): number =>
  Math.min(USUAL_GAP_MS, (endMs - startMs) / FEWEST_LOOKS_IN_WINDOW);

/** Looks at random moments, so as not to fall into step with the load, and never twice at once. Returns how to stop. */
export function keepLooking(
  { startMs, endMs }: Interval,
  watcher: { begin(): void; gapMs(): number; look(): void | Promise<void> },
): () => void {
  let isStopped = false;
  let timer = setTimeout(() => (watcher.begin(), lookAfter(Math.random())), Math.max(0, startMs - clockMs()));
  function lookAfter(gaps: number): void {
    if (!isStopped) timer = setTimeout(() => void look(), gaps * watcher.gapMs());
  }
  async function look(): Promise<void> {
    if (clockMs() >= endMs) return;
    await watcher.look();
    lookAfter(0.5 + Math.random());
  }
  return () => {
    isStopped = true;
    clearTimeout(timer);
  };
}

/** Clients counted at each look, by what they were waiting for. */
export class Looks {
  count = 0;
  sightings = 0;
  /** `ms` holds clients until the stretch's length is known. */
  private readonly seen = new Map<string, Wait>();

  add(wait: Wait): void {
    const key = `${wait.name} ${wait.statement}`;
    this.seen.set(key, { ...wait, ms: wait.ms + (this.seen.get(key)?.ms ?? 0) });
    this.sightings += wait.ms;
  }

  /** Each look stands for an equal part of the stretch. */
  waitsOver(stretchMs: number): Wait[] {
    return addWaits([...this.seen.values()].map((wait) => ({ ...wait, ms: (wait.ms * stretchMs) / this.count })));
  }
}
