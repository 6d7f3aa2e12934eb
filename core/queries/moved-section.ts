import { formatFigure, formatShare, plural } from '../base/format.ts';
import type { Comparison } from '../conclusions/compare.ts';
import { paragraph, table, type Block } from '../export/blocks.ts';
import { plainTable } from '../export/tables.ts';
import type { Section } from '../report/report.ts';
import { MOST_TESTED, movesIn, speedText } from './moved.ts';
import { abridged } from './shape.ts';

const MOST_PLANS = 5;

export function movedSection(comparison: Comparison): Section {
  const moves = movesIn(comparison);
  const hasSeveral = comparison.pairs.length > 1;
  const hasOneBaseline = comparison.pairs.every(
    ({ series, baseline }, _, [first]) => baseline === first?.baseline || baseline?.label === series.label,
  );
  const rows = moves.slice(0, MOST_TESTED).map((move) => {
    const { before, after, row, planChange } = move;
    return [
      ...(hasSeveral
        ? [hasOneBaseline ? row.pair.series.label : `${row.pair.baseline?.label} → ${row.pair.series.label}`]
        : []),
      abridged(after.text, 56),
      speedText(move) + (planChange ? ', new plan' : ''),
      `${formatFigure(before.meanMs)} → ${formatFigure(after.meanMs)}`,
      `${formatShare(before.share)} → ${formatShare(after.share)}`,
    ];
  });
  const titles = [...(hasSeveral ? ['Series'] : []), 'Query that moved', 'Change', 'Mean ms', 'Time'];
  const tableOf = (most: number): Block => table(plainTable(titles, rows.slice(0, most), titles.length - 2));
  const plans = moves.flatMap(({ after, planChange }): Block[][] =>
    planChange ? [[paragraph(`The plan of ${abridged(after.text, 90)}`), { kind: 'diff', lines: planChange }]] : [],
  );
  const [first] = moves;
  const names =
    first && first.row.pair.baseline?.label !== first.row.pair.series.label && !hasSeveral
      ? `From ${first.row.pair.baseline?.label} to ${first.row.pair.series.label}, at`
      : 'At';
  return {
    title: 'Queries that moved',
    caption: first && `${names} ${plural(first.row.clients, 'client')}, largest effect first.`,
    blocks: first ? [tableOf(MOST_TESTED), ...plans.slice(0, MOST_PLANS).flat()] : [],
    brief: first && [
      tableOf(MOST_PLANS),
      ...(moves.slice(0, MOST_PLANS).some(({ planChange }) => planChange) ? (plans[0] ?? []) : []),
    ],
  };
}
