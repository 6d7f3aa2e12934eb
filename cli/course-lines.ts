import { formatBytes, formatKhz, formatMs } from '../core/base/format.ts';
import { eventsText, spanText } from '../core/export/course-table.ts';
import { joinStretches, khzIn } from '../core/run/course.ts';
import type { RunEvent } from '../core/run/events.ts';
import { whyIn } from '../core/run/lasting.ts';
import { say } from './terminal.ts';

/** Each line covers at least this share of the time before it, so that a day takes about a hundred. */
const LEAST_SHARE = 0.1;

/** Returns a listener that logs a long window's course as it goes. */
export function courseLogger(): (event: RunEvent & { type: 'part' }) => void {
  let said = { position: -1, untilMs: 0 };
  return ({ sample, position }) => {
    if (!sample?.course) return;
    const { stretches } = sample.course;
    const untilMs = stretches.at(-1)!.toMs;
    const fromMs = said.position === position && said.untilMs <= untilMs ? said.untilMs : 0;
    // The last stretch may still be growing.
    const isFull = ({ fromMs: from, toMs }: (typeof stretches)[number]): boolean =>
      toMs - from > stretches[0]!.toMs * 0.999;
    const fresh = stretches.filter((stretch) => stretch.toMs > fromMs && isFull(stretch));
    if (fresh.length === 0 || fresh.at(-1)!.toMs - fromMs < fromMs * LEAST_SHARE) return;
    const stretch = joinStretches(fresh);
    said = { position, untilMs: stretch.toMs };
    const { highestP99Ms, errors, databaseBytes, walBytes } = stretch;
    const bottleneck = whyIn(stretch)?.bottleneck;
    const parts = [
      formatKhz(khzIn(stretch)),
      highestP99Ms && `${fresh.length > 1 ? 'worst ' : ''}p99 ${formatMs(highestP99Ms)}`,
      errors && `${errors} failed`,
      bottleneck && `bottleneck ${bottleneck}`,
      databaseBytes && `database ${formatBytes(databaseBytes)}`,
      walBytes && `WAL ${formatBytes(walBytes)}`,
      eventsText(stretch),
    ];
    say(`${spanText(stretch).padStart(15)}  ${parts.filter(Boolean).join(', ')}`);
  };
}
