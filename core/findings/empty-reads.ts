// Where nothing says how many rows the application's reads found, this says only what is sure: that ours found none.
import { groupsOf, sum, unique } from '../base/collections.ts';
import { formatShare, plural } from '../base/format.ts';
import { abridged } from '../queries/shape.ts';
import { isBuiltIn } from '../plan/kept.ts';
import type { Point } from '../run/points.ts';
import { addTimings } from '../run/sample.ts';
import { rowEffectOf } from '../script/classify.ts';
import { callsOf, isVainInApplication, observationsOf, type Observed } from './rows.ts';
import { namingTryOnce, whereOf, type Rule } from './rule.ts';

const MOST_NAMED = 2;
const ADVICE = namingTryOnce(
  (tryOnce) =>
    `If your application's find nothing too, as a poll may, the figures stand. Otherwise check the values against the data with ${tryOnce}, or derive with a copy of the real rows.`,
);

/** A read before a write in one script is often a check that the row is new, which should find nothing. */
const isPlainRead = ({ point, script, index, text }: Observed): boolean =>
  rowEffectOf(text) === 'returned' &&
  !point.series.facts!.statements.some(
    (later, at) => at > index && later.script === script && rowEffectOf(later.text) === 'changed',
  );

const callsOfReads = ({ samples, series }: Point): number =>
  sum(
    addTimings(samples.map(({ statements }) => statements)).map(({ count }, index) =>
      rowEffectOf(series.facts?.statements[index]?.text ?? '') === 'returned' ? count : 0,
    ),
  );

/** Reads of the user's own that returned no row on any database. The built-in workloads mean theirs. */
export const emptyReads: Rule = (points, run) =>
  groupsOf(
    points.filter(({ series }) => !isBuiltIn(run.plan, series.workloadName)),
    ({ series }) => series.workload,
  ).flatMap((work) => {
    const reads = work.flatMap(observationsOf).filter((each) => isPlainRead(each) && !isVainInApplication(each, run));
    const empty = groupsOf(reads, ({ point, script, place }) => JSON.stringify([point.series.variables, script, place]))
      .filter((same) => same.every(({ emptyShare }) => emptyShare >= 1))
      .sort((a, b) => callsOf(b) - callsOf(a));
    if (empty.length === 0) return [];
    const affected = unique(empty.flat().map(({ point }) => point));
    const { scripts } = run.workloads[work[0].series.workload]!;
    const all = unique(empty.map(([{ script, text }]) => `"${abridged(text, 70)}" in ${scripts[script]!.name}`));
    const more = all.length > MOST_NAMED ? `, and ${all.length - MOST_NAMED} more` : '';
    const share = formatShare(callsOf(empty.flat()) / sum(affected.map(callsOfReads)));
    const evidence = `${plural(all.length, 'statement')} never found a row, in ${share} of all reads: ${all.slice(0, MOST_NAMED).join(', ')}${more}. Finding nothing is cheaper than what an application that finds rows pays.`;
    return [{ code: 'empty-reads', where: whereOf(affected), evidence, ...ADVICE }];
  });
