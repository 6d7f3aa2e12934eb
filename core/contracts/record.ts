// Recording an application's traffic: what is asked, and the live view that the terminal and the window share.
import { z } from 'zod';
import { formatCount, formatTimeSpan, plural } from '../base/format.ts';

/** Paths are absolute. */
export const recordRequest = z.object({
  out: z.string(),
  /** The PostgreSQL to stand in front of. Without one, the command's SQLite drivers are hooked. */
  url: z.string().optional(),
  /** For a URL that has none in it. */
  password: z.string().optional(),
  listen: z.string().optional(),
  /** A program and its arguments, or a line for the shell. */
  command: z.union([z.array(z.string()), z.string()]).optional(),
  /** Where the command runs. */
  folder: z.string().optional(),
});

export type RecordRequest = z.output<typeof recordRequest>;

export interface RecordingStatus {
  elapsedMs: number;
  statements: number;
  failed: number;
  /** Statements, and kinds that were new, in each of the last seconds. */
  seconds: { statements: number; newKinds: number }[];
  kinds: number;
  sinceNewKind: { statements: number; ms: number };
  /** New kinds have stopped appearing. */
  isSettled: boolean;
  /** The proxy's, without a password. */
  url?: string;
  /** Why nothing more is being recorded, though the application goes on. */
  stopped?: string;
  /** The end of what the command printed, where it has no terminal. */
  output?: string;
}

export interface Recorded {
  status: RecordingStatus;
  /** The command's, as a shell would give it. */
  exitCode: number;
  /** What to derive from: the busiest SQLite file, or the server's URL without its password. */
  source?: string;
  /** Why there is no recording. */
  unheard?: string;
}

const RATE_SECONDS = 3;

export function rateOf({ seconds }: RecordingStatus): number {
  const last = seconds.slice(-RATE_SECONDS);
  return last.reduce((total, { statements }) => total + statements, 0) / (last.length || 1);
}

/** Whether to go on. */
export function adviceOf({ statements, sinceNewKind, isSettled, stopped }: RecordingStatus): string {
  if (stopped) return `${stopped} The recording has stopped, and the application goes on.`;
  if (statements === 0) return 'Nothing heard yet. Use the application.';
  return isSettled
    ? `No new kind for ${formatTimeSpan(sinceNewKind.ms)}: stop when you have used every part.`
    : 'New kinds may still appear: keep going.';
}

export function countsOf({ statements, kinds, failed }: RecordingStatus): string {
  return `${plural(statements, 'statement')} of ${plural(kinds, 'kind')}${failed > 0 ? ` (${formatCount(failed)} failed)` : ''}`;
}
