// A report in the terminal: one screen, or with --full all of it.
import { explanationsOf } from '../core/conclusions/bottlenecks.ts';
import type { Comparison } from '../core/conclusions/compare.ts';
import { heading, notes, type Block } from '../core/export/blocks.ts';
import { modeOf } from '../core/modes/index.ts';
import { shellWord } from '../core/plan/command.ts';
import { comparisonReport } from '../core/report/comparison-report.ts';
import { answerBlocks, wholeReport, type Report, type Section } from '../core/report/report.ts';
import { runReport } from '../core/report/run-report.ts';
import { pointsOf } from '../core/run/points.ts';
import type { Run } from '../core/run/run.ts';
import { confirmingBlocks } from './confirming.ts';
import { blocksText } from './layout.ts';

export const FULL_FLAG = ['--full', 'print the whole report, not its first screen'] as const;

/** These tables name themselves in their first row. */
const UNTITLED: Section['id'][] = ['points', 'queries', 'changes'];

/** About six lines. The window folds what follows the answer too. */
const SENTENCE_CHARACTERS = 520;

/** Parts are set apart by an empty line, and the blocks within one are not. */
function firstScreen(report: Report, next: Block[], command: string[]): string {
  const { byline, title, answer, sections } = report;
  let room = SENTENCE_CHARACTERS;
  const sentences = answer.sentences.filter(({ text }, at) => (room -= text.length) >= 0 || at === 0);
  const pointer = `The whole report: ${['kilohertz', ...command, '--full'].map(shellWord).join(' ')}`;
  const parts: Block[][] = [
    byline ? [heading(1, `${title.replace(/(?<![.?!])$/, '.')} ${byline}`)] : [],
    answerBlocks({ ...report, answer: { ...answer, sentences } }),
    notes(answer.qualifications.filter(({ gravity }) => gravity === 'doubts')),
    ...sections.map(({ id, title: name, brief = [] }) =>
      brief.length > 0 && !UNTITLED.includes(id) ? [heading(2, name), ...brief] : brief,
    ),
    [...next, { kind: 'code', text: pointer }],
  ];
  return parts.flatMap((blocks) => (blocks.length > 0 ? blocksText(blocks, '\n') : [])).join('\n');
}

const textOf = (report: Report, isFull: boolean, next: Block[], command: string[]): string =>
  isFull ? blocksText([...wholeReport(report), ...next]) : firstScreen(report, next, command);

/** `name` is how another command is to find the run. */
export function runText(run: Run, isFull: boolean, name = run.id): string {
  const confirming = confirmingBlocks(
    run,
    modeOf(run.plan).makesChanges ? [] : explanationsOf(run, pointsOf(run)),
    name,
  );
  return textOf(runReport(run), isFull, confirming, ['show', name === 'last' ? run.id : name]);
}

export const comparisonText = (comparison: Comparison, isFull: boolean, names: readonly string[]): string =>
  textOf(comparisonReport(comparison), isFull, [], ['compare', ...names]);
