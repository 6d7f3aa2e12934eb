// A rehearsal step by step: as sections of the report, and as rows for a spreadsheet.
import { formatBytes, formatCount, formatMs, NO_VALUE, plural } from '../../base/format.ts';
import { oneLine } from '../../base/text.ts';
import { list, paragraph, table, type Block } from '../../export/blocks.ts';
import type { Cell } from '../../export/csv.ts';
import { plainTable } from '../../export/tables.ts';
import { leading, type Section } from '../../report/report.ts';
import { seriesById, type Run } from '../../run/run.ts';
import { blockedBy } from './answer.ts';
import { rehearsalsOf, type ChangeStep, type Held, type Rehearsal } from './record.ts';

const SQL_CHARACTERS = 90;
/** Past this, the first screen has only the steps that took longest, held traffic up or failed. */
const MOST_BRIEF_STEPS = 8;
const MOST_NAMED_SCRIPTS = 3;
const CAUSES: Record<Held['cause'], string> = {
  lock: 'by its lock',
  connection: 'for a connection',
  load: 'by its load',
};

/** Without the comments before it, which would fill its cell. */
const shortSql = ({ sql, calls }: ChangeStep): string =>
  oneLine(sql.replace(/^(\s*--.*\n)+/, ''), SQL_CHARACTERS) + (calls > 1 ? ` (${formatCount(calls)} times)` : '');

function locksText({ locks, calls, isCommand }: ChangeStep): string {
  if (calls === 0) return 'skipped';
  if (!locks) return isCommand ? 'not seen' : NO_VALUE;
  const [worst] = locks;
  if (!worst) return 'nothing';
  const since = worst.takenBy ? `, since step ${worst.takenBy}` : '';
  return `${worst.blocks === 'nothing' ? 'nothing' : blockedBy(locks)} (${worst.mode}${since})`;
}

function stepsTable(all: readonly ChangeStep[], shown: readonly ChangeStep[]): Block {
  const rewrites = all.some(({ rewrote }) => rewrote.length > 0);
  const titles = ['Step', 'SQL', 'Blocks', ...(rewrites ? ['Rewrites'] : []), 'Took', 'Longest wait'];
  const rows = shown.map((step) => [
    `${all.indexOf(step) + 1}${step.error ? ', failed' : ''}`,
    shortSql(step),
    locksText(step),
    ...(rewrites ? [step.rewrote.join(', ') || NO_VALUE] : []),
    formatMs(step.ms),
    step.held.length > 0 ? formatMs(step.stallMs) : NO_VALUE,
  ]);
  return table(plainTable(titles, rows, titles.length - 2));
}

function heldTexts(all: readonly ChangeStep[], shown: readonly ChangeStep[]): string[] {
  return shown.flatMap((step) => {
    const parts = [...Map.groupBy(step.held, ({ cause }) => cause)].map(([cause, held]) => {
      const names = held
        .slice(0, MOST_NAMED_SCRIPTS)
        .map(({ script, longestMs }) => `${script} ${formatMs(longestMs)}`);
      const more = held.length > names.length ? ` and ${held.length - names.length} more` : '';
      // The locks of a command that was not heard are unknown.
      return `${cause === 'load' && step.isCommand ? 'in the database' : CAUSES[cause]}, ${names.join(', ')}${more}`;
    });
    const queued = step.queuedMs > step.ms / 2 ? ` It waited ${formatMs(step.queuedMs)} for its own lock.` : '';
    return parts.length > 0 ? `Step ${all.indexOf(step) + 1} held up: ${parts.join('; ')}.${queued}` : [];
  });
}

function aftermathText({ phase, peakDiskBytes, walBytes, recoveryMs, isStall }: Rehearsal): Block[] {
  if (phase !== 'done') return [];
  const cleared = isStall && recoveryMs !== undefined ? ` The backlog cleared ${formatMs(recoveryMs)} after it.` : '';
  return [
    paragraph(
      `The database's files grew by at most ${formatBytes(peakDiskBytes)}, with ${formatBytes(walBytes)} of WAL or journal.${cleared}`,
    ),
  ];
}

function stepsSection(rehearsal: Rehearsal, title: string): Section {
  const { steps, touched } = rehearsal;
  const weightOf = ({ error, held, stallMs, ms }: ChangeStep, at: number): number =>
    error || steps.some((step) => step.held.length > 0 && step.locks?.[0]?.takenBy === at + 1)
      ? Infinity
      : (held.length > 0 ? 1000 * stallMs : 0) + ms;
  const weights = new Map(steps.map((step, at) => [step, weightOf(step, at)]));
  const gravest = new Set(steps.toSorted((a, b) => weights.get(b)! - weights.get(a)!).slice(0, MOST_BRIEF_STEPS));
  const blocksOf = (shown: readonly ChangeStep[]): Block[] =>
    steps.length === 0 || touched === false
      ? []
      : [
          stepsTable(steps, shown),
          ...(shown.length < steps.length ? [paragraph(`Of ${plural(steps.length, 'step')}, these matter most.`)] : []),
          ...list(heldTexts(steps, shown)),
          ...aftermathText(rehearsal),
        ];
  return { title, blocks: blocksOf(steps), brief: blocksOf(steps.filter((step) => gravest.has(step))) };
}

function movedSection({ moved, series }: Rehearsal, run: Run, title: string): Section {
  const statements = seriesById(run, series).facts?.statements ?? [];
  const rows = moved.map(({ statement, beforeMs, afterMs }) => [
    oneLine(statements[statement]?.text ?? '', SQL_CHARACTERS),
    formatMs(beforeMs),
    formatMs(afterMs),
  ]);
  const roles = moved.map(({ beforeMs, afterMs }) => (afterMs < beforeMs ? ('faster' as const) : ('slower' as const)));
  return leading(
    title,
    rows.length > 0 ? [table({ ...plainTable(['Query', 'Before', 'After'], rows, 1), roles })] : [],
  );
}

const saferBlocks = (sql: string): Block[] => [
  { kind: 'code', text: sql, language: 'sql' },
  ...(sql.includes('…') ? [paragraph('Its values are left out. To have them, add --with-data.')] : []),
];

export function rehearsalSections(run: Run): Section[] {
  const all = rehearsalsOf(run);
  const isOneSeries = all.filter(({ saferThan }) => !saferThan).length === 1;
  return all.flatMap((rehearsal) => {
    const { saferThan, saferSql, isStall } = rehearsal;
    const on = isOneSeries ? '' : ` on ${seriesById(run, saferThan?.series ?? rehearsal.series).label}`;
    if (saferThan) return { ...stepsSection(rehearsal, `Steps of the safer way${on}`), brief: undefined };
    const safer = leading(`A safer way${on}`, saferSql ? saferBlocks(saferSql) : []);
    return [
      stepsSection(rehearsal, `Steps${on}`),
      movedSection(rehearsal, run, `Queries that moved${on}`),
      isStall ? safer : { ...safer, brief: undefined },
    ];
  });
}

// A contract: columns may be added at the end, and never moved, renamed or removed.
const COLUMNS: Record<string, (step: ChangeStep) => Cell> = {
  sql: ({ sql }) => oneLine(sql),
  calls: ({ calls }) => calls,
  ms: ({ ms }) => ms,
  queued_ms: ({ queuedMs }) => queuedMs,
  stall_ms: ({ stallMs }) => stallMs,
  locks: ({ locks }) => locks?.map(({ table: name, mode }) => `${name}:${mode}`).join(' '),
  rewrote: ({ rewrote }) => rewrote.join(' '),
  held: ({ held }) => held.map(({ script, cause }) => `${script}:${cause}`).join(' '),
  error: ({ error }) => error?.message,
};

export const stepRows = (runs: readonly Run[]): Cell[][] => [
  ['run', 'series', 'step', ...Object.keys(COLUMNS)],
  ...runs.flatMap((run) =>
    rehearsalsOf(run).flatMap(({ series, steps }) =>
      steps.map((step, at) => [
        run.id,
        seriesById(run, series).label,
        at + 1,
        ...Object.values(COLUMNS).map((cell) => cell(step)),
      ]),
    ),
  ),
];
