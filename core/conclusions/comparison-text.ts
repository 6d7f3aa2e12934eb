import { unique } from '../base/collections.ts';
import { resumeCommand } from '../run/resume-command.ts';
import { formatShort, plural } from '../base/format.ts';
import { oneLine } from '../base/text.ts';
import type { Point } from '../run/points.ts';
import { isInterleaved, failedShareOf, type Change, type Comparison, type Pair, type Row } from './compare.ts';
import type { Gate } from './gate.ts';
import { loadsText } from './verdicts.ts';
import { speedText } from '../queries/moved.ts';
import { abridged } from '../queries/shape.ts';

export const SINGLE_TRIAL = 'A capacity search is a single trial. For a verdict, run both at one fixed rate.';

export function verdictText({ verdict, repeatsNeeded }: Change, comparison: Comparison): string {
  if (verdict === 'same') return 'the same within 5 %';
  if (verdict !== 'too few repeats') return verdict;
  return `too few repeats (${comparison.isSearch ? 'one search' : `needs ${repeatsNeeded ?? comparison.repeatsNeeded}`})`;
}

/** Both series of a pair by name. A label leaves out a workload that its own run does not vary. */
export function pairNames({ series, baseline }: Pair): { name: string; against: string | undefined } {
  const differ = baseline && baseline.workloadName !== series.workloadName;
  const nameOf = ({ label, workloadName }: Pair['series']): string =>
    differ && !label.split(' · ').includes(workloadName) ? `${workloadName} · ${label}` : label;
  return { name: nameOf(series), against: baseline && nameOf(baseline) };
}

const MOST_NAMED = 5;

const pointText = ({ series, clients }: Point): string => `${oneLine(series.label)} at ${plural(clients, 'client')}`;

function pointsText(points: readonly Point[]): string {
  const texts = unique(
    points.map((point) => {
      const { label, workloadName } = point.series;
      return `${label.includes(workloadName) ? '' : `${oneLine(workloadName)} on `}${pointText(point)}`;
    }),
  );
  return (
    texts.slice(0, MOST_NAMED).join('; ') + (texts.length > MOST_NAMED ? `; and ${texts.length - MOST_NAMED} more` : '')
  );
}

function failuresText(rows: readonly Row[]): string {
  const percent = (point: Point): string => `${formatShort(failedShareOf(point.samples) * 100)} %`;
  return rows
    .map(({ before, after }) => `${pointText(after!)}, from ${percent(before!)} to ${percent(after!)}`)
    .join('; ');
}

export function gateText(gate: Exclude<Gate, { outcome: 'passed' }>, comparison: Comparison): string {
  if (gate.outcome === 'regressed') {
    const { rows, failing, queries, allowedPercent } = gate;
    const slower = `Clearly slower by more than ${allowedPercent} %: ${rows.map(({ after }) => pointText(after!)).join('; ')}.`;
    const failed = `Clearly more operations failed: ${failuresText(failing)}.`;
    const moved = queries
      .slice(0, MOST_NAMED)
      .map((move) => `This query is ${speedText(move)}: ${abridged(move.after.text, 80)}`);
    return [rows.length > 0 && slower, failing.length > 0 && failed, ...moved].filter(Boolean).join(' ');
  }
  if (gate.reason === 'unfinished')
    return `${gate.side.name} did not finish, so it may lack the points that got slower. Resume it.`;
  if (gate.reason === 'more failures')
    return `More operations failed, but these repeats cannot rule out chance: ${failuresText(gate.rows)}. Fix the failures, or run both with more repeats.`;
  if (gate.reason === 'not ruled out') {
    const next = isInterleaved(comparison)
      ? `Measure more with "${resumeCommand(comparison.sides[0]!.run)}"`
      : 'Run both with --effort standard, or interleave them by piping "compare --format plan" to "run -"';
    return `Auto effort took too few samples to rule out a slowdown of more than ${gate.allowedPercent} %: ${pointsText(gate.points)}. ${next}.`;
  }
  if ('points' in gate) {
    return gate.reason === 'no operations'
      ? `No operation succeeded in ${gate.side.name}, so it cannot be judged: ${pointsText(gate.points)}. Its findings say why.`
      : `${gate.side.name} lacks some of the baseline, which may have got slower: ${pointsText(gate.points)}. Run both with one plan.`;
  }
  return {
    'different loads': `${loadsText(comparison)} Run both at one load.`,
    'nothing in common': 'These runs have no point in common, so there is nothing to judge.',
    'single trial': SINGLE_TRIAL,
    'too few repeats': `Too few repeats to tell. Run both with --repeats ${comparison.repeatsNeeded}.`,
  }[gate.reason];
}
