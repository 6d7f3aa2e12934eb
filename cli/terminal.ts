import TextTable from 'cli-table3';
import type { Progress } from '../core/events.ts';
import type { Block } from '../core/export/report.ts';
import type { Table } from '../core/export/tables.ts';
import { formatKhz, formatTimeSpan } from '../core/format.ts';
import { oneLine } from '../core/text.ts';

const PROSE_WIDTH = 110;
const LOG_EVERY_MS = 1000;
const LAUNCHER_POLL_MS = 200;
const NO_BORDERS = Object.fromEntries(
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid'
    .split(' ')
    .map((name) => [name, '']),
);

function wrap(text: string, indent: string): string {
  const width = Math.min(PROSE_WIDTH, process.stdout.columns || PROSE_WIDTH) - indent.length;
  // Through oneLine, so that a name cannot carry escape codes to the terminal.
  return (oneLine(text).match(new RegExp(`\\S.{0,${Math.max(20, width) - 1}}(?= |$)|\\S+`, 'g')) ?? []).join(
    `\n${indent}`,
  );
}

export function tableText({ columns, rows }: Table): string {
  const table = new TextTable({
    head: columns.map(({ title }) => oneLine(title, 60)),
    colAligns: columns.map(({ numeric }) => (numeric ? 'right' : 'left')),
    chars: { ...NO_BORDERS, middle: '  ' },
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0, compact: true },
  });
  for (const row of rows) table.push(row.map((cell) => oneLine(cell, 100)));
  return table.toString().replace(/ +$/gm, '');
}

export function blocksText(blocks: readonly Block[]): string {
  const texts = blocks.flatMap((block) => {
    if (block.kind === 'chart') return [];
    if (block.kind === 'table') return tableText(block.table);
    return block.kind === 'list' ? block.items.map((item) => `- ${wrap(item, '  ')}`).join('\n') : wrap(block.text, '');
  });
  return `${texts.join('\n\n')}\n`;
}

export function say(message: string): void {
  clearProgress();
  process.stderr.write(`${message}\n`);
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

/** Aborts on Ctrl-C, or when the terminal or a supervisor asks us to end. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => controller.abort());
  // On an old Node, the process that the user sees is a launcher, and kill -9 of that should end the run too.
  const launcherPid = Number(process.env.KILOHERTZ_LAUNCHER_PID);
  if (launcherPid)
    setInterval(() => process.ppid !== launcherPid && process.kill(process.pid, 'SIGKILL'), LAUNCHER_POLL_MS).unref();
  return controller.signal;
}
