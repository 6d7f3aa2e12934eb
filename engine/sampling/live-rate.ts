import { clockMs } from '../../core/base/clock.ts';
import type { ClientGroup } from './client-group.ts';

const LIVE_EVERY_MS = 100;
/** Asking wakes a process inside the window, so the more there are, the more seldom they are asked. */
const LIVE_MS_PER_PROCESS = 25;

/** Says the window's rate so far, again and again. Returns how to stop. */
export function followRate(
  group: ClientGroup,
  startMs: number,
  endMs: number,
  say: (khz: number | undefined) => void,
): () => void {
  let state: 'idle' | 'asking' | 'over' = 'idle';
  async function ask(): Promise<void> {
    const elapsedMs = Math.min(clockMs(), endMs) - startMs;
    if (elapsedMs <= LIVE_EVERY_MS / 2) return say(undefined);
    state = 'asking';
    const { opsDone } = await group.read(0);
    if (state !== 'asking') return;
    state = 'idle';
    say(opsDone / elapsedMs);
  }
  // A group that cannot answer has failed, and its window will say why.
  const timer = setInterval(
    () => state === 'idle' && void ask().catch(() => {}),
    Math.max(LIVE_EVERY_MS, (group.pids.length + (group.agents ?? 0)) * LIVE_MS_PER_PROCESS),
  );
  return () => {
    state = 'over';
    clearInterval(timer);
  };
}
