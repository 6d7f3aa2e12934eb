import { createInterface } from 'node:readline/promises';
import type { Progress } from '../core/run/events.ts';
import { formatKhz, formatTimeSpan } from '../core/base/format.ts';
import { oneLine, printable } from '../core/base/text.ts';
import { hidePasswords } from '../core/databases/passwords.ts';

const LOG_EVERY_MS = 1000;

/** A message may echo what was typed, alone or as --flag=value, and that may have a password in it. */
const typedWords = (): string[] => process.argv.slice(2).map((word) => word.replace(/^--[\w-]+=/, ''));

export function say(message: string): void {
  clearProgress();
  process.stderr.write(`${printable(hidePasswords(message, typedWords()))}\n`);
}

function clearProgress(): void {
  if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
}

let logged = { activity: '', atMs: -Infinity };

/** One line that rewrites itself on a terminal. In a log, a new line when something new has begun. */
export function showProgress({ activity, share, remainingMs, liveKhz }: Progress): void {
  const timing =
    remainingMs === undefined
      ? ''
      : `${String(Math.floor(share * 100)).padStart(3)} %, ${formatTimeSpan(remainingMs)} left  `;
  if (process.stderr.isTTY) {
    const line = `${timing}${oneLine(activity)}${liveKhz === undefined ? '' : `, ${formatKhz(liveKhz)}`}`;
    process.stderr.write(`\r\x1b[K${line.slice(0, (process.stderr.columns || 80) - 1)}`);
  } else if (
    activity !== logged.activity &&
    (remainingMs !== undefined || !activity.endsWith('%') || Date.now() - logged.atMs > LOG_EVERY_MS)
  ) {
    logged = { activity, atMs: Date.now() };
    say(timing + oneLine(activity));
  }
}

/** No, where there is nobody to ask. */
export async function confirm(question: string, signal: AbortSignal): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  clearProgress();
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  return /^y/i.test(await terminal.question(`${question} [y/N] `, { signal }).finally(() => terminal.close()));
}
