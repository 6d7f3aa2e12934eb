import { unique } from '../base/collections.ts';
import type { Point } from '../run/points.ts';
import { isInterleaved, shortNameOf, type Comparison } from './compare.ts';
import { pairNames, SINGLE_TRIAL } from './comparison-text.ts';
import { contrastStatements } from './contrast-text.ts';
import { contrastOf, gapOf, isWon, type Contrast } from './contrasts.ts';
import { withCoverage } from './coverage.ts';
import { withFailures } from './doubts.ts';
import { arrange, metricOf, type Answer, type Statement } from './statement.ts';
import { comparisonNotes, DIFFERENT_TIMES } from './verdicts.ts';
import { rentStatements } from './rent.ts';
import type { Note } from '../report/note.ts';
import { headroomsOf, headroomStatements } from './headroom.ts';

/** A machine's speed wanders by about this much between one sitting and another. */
const MOOD_RATIO = 1.5;

function contrastsIn(comparison: Comparison, metric: Answer['metric']): Contrast[] {
  const { sides, pairs, rows } = comparison;
  return pairs.flatMap((pair): Contrast[] => {
    const levels = rows.flatMap(({ pair: own, clients, before, after, changes }) =>
      own === pair && changes[metric] ? { clients, before: before!, after: after!, change: changes[metric] } : [],
    );
    if (levels.length === 0) return [];
    const side = sides[pair.side]!;
    const context = side.series.length > 1 ? `for ${pairNames(pair).name}` : '';
    const names: Contrast['names'] = [shortNameOf(sides[0]!, comparison), shortNameOf(side, comparison)];
    const planned = { series: pair.series, baseline: pair.baseline!, names, context, isAsked: true };
    return [contrastOf(planned, levels, metric, comparison)];
  });
}

/** Workloads that differ, as two recordings of one application do, still compare by the multiples of their traffic. */
function multiplesIn(comparison: Comparison): Statement[] {
  const found = comparison.sides.map((side) =>
    headroomsOf(side.run)
      .filter(({ point }) => side.series.includes(point.series))
      .map((each) => ({ each, side })),
  );
  const all = found.flat();
  if (found.some(({ length }) => length === 0) || unique(all.map(({ each }) => each.run.plan.p99Ms)).length > 1)
    return [];
  const isAmbiguous = unique(all.map(({ each }) => each.name)).length < all.length;
  return headroomStatements(
    all.map(({ each, side }) =>
      isAmbiguous ? { ...each, name: `${each.name} in ${shortNameOf(side, comparison)}` } : each,
    ),
  );
}

export function comparisonAnswer(comparison: Comparison): Answer {
  const { sides, rows, repeatsNeeded } = comparison;
  const isTimed = rows.some(({ changes }) => changes.p99) && !comparison.isSearch;
  const metric = isTimed ? metricOf(sides[0]!.run.plan) : 'khz';
  // A fixed rate is a cap, so flat out would win by being asked for more.
  const isUnfair = unique(sides.map(({ run }) => run.plan.rate === undefined)).length > 1;
  const contrasts = isUnfair ? [] : contrastsIn(comparison, metric);
  const levels = contrasts.flatMap((contrast) => contrast.levels);
  const strangers = sides
    .slice(1)
    .filter((_, index) => !rows.some((row) => row.pair.side === index + 1 && row.changes.khz));
  const few = levels.find(({ change }) => change.verdict === 'too few repeats');
  const needs = comparison.isSearch
    ? SINGLE_TRIAL
    : `A verdict needs ${few?.change.repeatsNeeded ?? repeatsNeeded} repeats on each side.`;
  const overturns = (note: Note): boolean =>
    note === DIFFERENT_TIMES
      ? levels.some((level) => isWon(level) && gapOf(level) < MOOD_RATIO)
      : note.gravity === 'overturns';
  const multiples = multiplesIn(comparison);
  const statements: Statement[] = [
    ...rentStatements(comparison),
    ...multiples,
    ...(multiples.length > 0 ? [] : contrastStatements(contrasts)),
    ...(isUnfair
      ? [{ place: 'leads', text: 'A run at a fixed rate cannot be ranked against one without.' } as const]
      : []),
    ...(multiples.length > 0 ? [] : strangers).map(({ name }): Statement => ({
      place: 'leads',
      text: `${name} has no point in common with ${sides[0]!.name}.`,
    })),
    ...(few ? [{ place: 'under', text: needs } as const] : []),
    ...comparisonNotes(comparison).map((note): Statement => ({
      ...note,
      place: overturns(note) ? 'overturns' : 'doubts',
    })),
  ];
  const points = unique(rows.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()));
  function nameOf(point: Point): string {
    const side = sides[rows.find(({ after }) => after === point)?.pair.side ?? 0]!;
    return isInterleaved(comparison) ? point.series.label : `${point.series.label} in ${shortNameOf(side, comparison)}`;
  }
  const workloads = sides.flatMap(({ run }) => run.workloads);
  return arrange(withFailures(withCoverage(statements, workloads, points), points, nameOf), metric);
}
