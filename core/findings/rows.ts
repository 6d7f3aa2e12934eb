import { groupsOf, sum } from '../base/collections.ts';
import type { Point } from '../run/points.ts';
import type { Facts, Run, Series } from '../run/run.ts';
import { targetName } from '../databases/target.ts';
import { abridged } from '../queries/shape.ts';
import { formatShort } from '../base/format.ts';
import { rowEffectOf } from '../script/classify.ts';
import { namingTryOnce, whereOf, type Rule } from './rule.ts';

/** With fewer runs than this, a statement that often finds nothing could look like one that never does. */
const FEWEST_RUNS_TO_JUDGE = 50;
const FEWEST_EXPECTED_FINDS = 10;
const NEARLY_ALWAYS = 0.9;
const ADVICE = namingTryOnce(
  (tryOnce) =>
    `Finding nothing is cheaper than doing the work. Check the seed data and the keys with ${tryOnce}. In SQLite only INTEGER PRIMARY KEY numbers rows by itself; serial leaves them NULL.`,
);

type Placed = Facts['statements'][number] & {
  index: number;
  /** Among its script's reads and writes, such as "2 of 3". Its text and its index may differ between databases. */
  place: string;
};

/** A series' reads and writes. */
export const placesOf = ({ facts }: Series): Placed[] =>
  groupsOf(
    (facts?.statements ?? []).map((each, index) => ({ ...each, index })).filter(({ text }) => rowEffectOf(text)),
    ({ script }) => script,
  ).flatMap((ofScript) => ofScript.map((each, at) => ({ ...each, place: `${at + 1} of ${ofScript.length}` })));

export interface Observed extends Placed {
  point: Point;
  calls: number;
  /** The share of its calls that met no row. */
  emptyShare: number;
}

export const callsOf = (some: readonly Observed[]): number => sum(some.map(({ calls }) => calls));

/** Each statement that ran often enough at a point to say how often it meets a row. */
export function observationsOf(point: Point): Observed[] {
  return placesOf(point.series).flatMap((placed) => {
    const { index } = placed;
    const counts = point.samples.map(({ statements }) => statements[index]?.count ?? 0);
    if (sum(counts) < FEWEST_RUNS_TO_JUDGE) return [];
    const empties = point.samples.map(
      ({ emptyStatements, emptyShares }, at) =>
        counts[at]! * (emptyStatements?.includes(index) ? 1 : (emptyShares?.[index] ?? 0)),
    );
    return [{ ...placed, point, calls: sum(counts), emptyShare: sum(empties) / sum(counts) }];
  });
}

/** Derive saw the application's own statement meet no row. */
export const isVainInApplication = ({ point, script }: Observed, { workloads }: Run): boolean => {
  const { coverage, scripts = [] } = workloads[point.series.workload] ?? {};
  return coverage?.inVain?.includes(scripts[script]?.name ?? '') ?? false;
};

/** A read that seldom finds a row, such as a check before an insert, may find none in one sample and a few in the next. */
function mayBeChance(empty: readonly Observed[], all: readonly Observed[]): boolean {
  const others = all.filter((each) => !empty.includes(each));
  const foundShare = sum(others.map(({ calls, emptyShare }) => calls * (1 - emptyShare))) / callsOf(others);
  return foundShare * callsOf(empty) < FEWEST_EXPECTED_FINDS;
}

/** A write that hardly ever changes a row, or a read that finds rows on one database and never on another. */
export const noRows: Rule = (points, run) =>
  groupsOf(points.flatMap(observationsOf), ({ point: { series }, script, place, text }) =>
    JSON.stringify([series.workload, series.variables, script, place, rowEffectOf(text)]),
  ).flatMap((group) => {
    const { script, text, point } = group[0];
    const effect = rowEffectOf(text)!;
    const isEmpty = ({ emptyShare }: Observed): boolean => emptyShare >= (effect === 'changed' ? NEARLY_ALWAYS : 1);
    const findsOn = new Set(group.filter((each) => !isEmpty(each)).map((each) => each.point.series.target));
    const affected = group.filter(
      (each) => isEmpty(each) && (effect === 'changed' || !findsOn.has(each.point.series.target)),
    );
    for (const each of affected) findsOn.delete(each.point.series.target);
    if (affected.length === 0 || (effect === 'returned' && (findsOn.size === 0 || mayBeChance(affected, group))))
      return [];
    if (findsOn.size === 0 && isVainInApplication(group[0], run)) return [];
    const name = run.workloads[point.series.workload]!.scripts[script]!.name;
    const foundShare = 1 - Math.min(...affected.map(({ emptyShare }) => emptyShare));
    const outcome =
      foundShare > 0
        ? `changed a row in only ${formatShort(foundShare * 100)} % of its calls`
        : `never ${effect} a row`;
    const elsewhere =
      findsOn.size > 0
        ? `, though on ${[...findsOn].map(targetName).join(' and ')} it ${foundShare > 0 ? 'did so more often' : 'did'}`
        : '';
    const evidence = `In ${name}, "${abridged(text, 70)}" ${outcome}${elsewhere}.`;
    return [
      {
        code: 'no-rows',
        where: whereOf([...new Set(affected.map((each) => each.point))]),
        evidence,
        ...ADVICE,
      },
    ];
  });
