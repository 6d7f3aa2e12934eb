import { formatBytes } from '../core/format.ts';
import { spaceIn } from './disk.ts';

const POLL_MS = 50;
const POLLS_AHEAD = 4;

/** Aborts while there is still room: before the reserve would be reached at the rate that space is going. */
export function watchDisk(folder: string, controller: AbortController): () => void {
  let previousBytes = spaceIn(folder).freeBytes;
  const timer = setInterval(() => {
    const { freeBytes, reserveBytes } = spaceIn(folder);
    const goingBytes = Math.min(reserveBytes, Math.max(0, previousBytes - freeBytes));
    previousBytes = freeBytes;
    if (freeBytes - goingBytes * POLLS_AHEAD > reserveBytes) return;
    controller.abort(
      new Error(
        `Stopped before the disk filled: ${formatBytes(freeBytes)} is free under ${folder}. Free some space, choose another folder, or use shorter windows.`,
      ),
    );
  }, POLL_MS);
  return () => clearInterval(timer);
}
