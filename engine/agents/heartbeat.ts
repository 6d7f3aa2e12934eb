import type { Readable, Writable } from 'node:stream';
import { clockMs } from '../../core/base/clock.ts';

export const SILENT_SECONDS = 8;
const SHORTEST_OUTAGE_MS = 2000;
/** Begins each line that a far shell, or the agent that it starts, says before the protocol begins. */
export const MARK = 'kilohertz-says:';

/**
 * A cut cable closes nothing, so each end sends an empty line every second, and gives up on one that falls silent.
 * Silence is counted in our own beats, so that time for which we were paused is not held against the other end.
 */
export function keepInTouch(input: Readable, output: Writable, onSilence: () => void): () => void {
  let silentBeats = 0;
  input.on('data', () => (silentBeats = 0));
  const timer = setInterval(() => {
    if (++silentBeats <= SILENT_SECONDS) return void output.write('\n');
    clearInterval(timer);
    onSilence();
  }, 1000);
  return () => clearInterval(timer);
}

/** Returns how to ask how long the other end has lately been silent for, if that was long enough to be an outage. */
export function watchForOutages(input: Readable): () => number | undefined {
  let heardMs = clockMs();
  let outage = { ms: 0, endMs: -Infinity };
  function note(): number | undefined {
    const nowMs = clockMs();
    if (nowMs - heardMs >= SHORTEST_OUTAGE_MS) outage = { ms: nowMs - heardMs, endMs: nowMs };
    return nowMs - outage.endMs < SILENT_SECONDS * 1000 ? outage.ms : undefined;
  }
  input.on('data', () => (note(), (heardMs = clockMs())));
  return note;
}
