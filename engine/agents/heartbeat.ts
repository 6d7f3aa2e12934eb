import type { Readable, Writable } from 'node:stream';

export const SILENT_SECONDS = 8;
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
