import { plural } from '../base/format.ts';
import type { Difference, Side, Trial } from '../run/trial.ts';
import { paragraph, table, type Block } from './blocks.ts';
import { plainTable, type Table } from './tables.ts';

/** A column for each database. */
function sideBySide({ sides }: Difference): Table {
  const row = (title: string, cell: (side: Side) => string): string[] => [title, ...sides.map(cell)];
  const lines = Math.max(...sides.map(({ rows }) => rows.length));
  const steps = Math.max(...sides.map(({ plan }) => plan?.length ?? 0));
  return plainTable(
    ['', ...sides.map(({ database }) => database)],
    [
      row('SQL', ({ text }) => text),
      row('values', ({ values }) => values),
      row('result', ({ outcome }) => outcome),
      ...Array.from({ length: lines }, (_, at) => row(at === 0 ? 'only here' : '', ({ rows }) => rows[at] ?? '')),
      ...Array.from({ length: steps }, (_, at) => row(at === 0 ? 'plan' : '', ({ plan }) => plan?.[at] ?? '')),
    ].filter((cells) => cells.slice(1).some(Boolean)),
  );
}

/** Undefined where no workload was tried on two kinds of database. */
export function verdictOn(trials: readonly Trial[]): { text: string; differences: Difference[] } | undefined {
  const differences = trials.flatMap((trial) => trial.differences ?? []);
  const hasFailed = trials.some(({ statements }) => statements.some(({ error }) => error));
  if (trials.every((trial) => !trial.differences) || (hasFailed && differences.length === 0)) return undefined;
  const text =
    differences.length === 0
      ? 'With the same values, the databases gave the same rows.'
      : `The databases differ in ${plural(differences.length, 'script')}, so a run would not measure the same work on both. Check the SQL, and that the set-up gives both the same rows.`;
  return { text, differences };
}

export const differenceBlocks = (difference: Difference): Block[] => [
  paragraph(difference.reason),
  table(sideBySide(difference)),
];
