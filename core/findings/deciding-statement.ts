// One statement that makes the difference between two series. The comparison is then about it, and not about them.
import { maxBy, sum, unique } from '../base/collections.ts';
import { formatFigure, formatMs } from '../base/format.ts';
import { abridged } from '../queries/shape.ts';
import { plannedContrastsOf } from '../conclusions/planned-contrasts.ts';
import type { Point } from '../run/points.ts';
import { addTimings } from '../run/sample.ts';
import { placesOf } from './rows.ts';
import { namingTryOnce, whereOf, type AdvisedFinding, type Rule } from './rule.ts';
import { modeOf } from '../modes/index.ts';

const LEAST_GAP = 1.25;
/** It decides if, without it, the gap as a ratio keeps at most this part of its logarithm. */
const MOST_GAP_LEFT = 0.25;
/** The rest must be a workload to speak of, and not a trifle beside the one statement on both sides. */
const LEAST_REST = 0.1;

interface Cost {
  key: string;
  script: number;
  text: string;
  scans: string[];
  msPerCall: number;
  msPerOp: number;
}

export interface Decider {
  onSlower: Cost;
  onFaster: Cost;
  /** The other statements' time on the slower side over that on the faster. Absent if they hardly count. */
  restRatio: number | undefined;
  /** The tables that it scans on the slower side alone. */
  scans: string[];
}

/** Of the statements that read or write. BEGIN and COMMIT wait for the others' locks and flushes. */
function costsOf({ series, samples, ops }: Point): Cost[] {
  const timings = addTimings(samples.map(({ statements }) => statements));
  return placesOf(series).flatMap(({ index, place, script, text, scans = [] }) => {
    const { count = 0, totalMs = 0 } = timings[index] ?? {};
    const key = `${script} ${place}`;
    return count > 0 ? { key, script, text, scans, msPerCall: totalMs / count, msPerOp: totalMs / ops } : [];
  });
}

export function deciderOf(faster: Point, slower: Point): Decider | undefined {
  // A change to the schema is meant to move few statements, and its own answer names them.
  const isChange = faster.series.change !== slower.series.change;
  if (isChange || slower.ops === 0 || faster.khz < slower.khz * LEAST_GAP) return undefined;
  const [fast, slow] = [costsOf(faster), costsOf(slower)];
  const [fastMs, slowMs] = [sum(fast.map(({ msPerOp }) => msPerOp)), sum(slow.map(({ msPerOp }) => msPerOp))];
  const pairs = slow.flatMap((onSlower) =>
    fast.filter(({ key }) => key === onSlower.key).map((onFaster) => ({ onSlower, onFaster })),
  );
  const widest = maxBy(pairs, ({ onSlower, onFaster }) => onSlower.msPerOp - onFaster.msPerOp);
  if (!widest || slowMs < fastMs * LEAST_GAP) return undefined;
  const { onSlower, onFaster } = widest;
  const scans = faster.series.facts?.statements.some(({ plan }) => plan)
    ? onSlower.scans.filter((table) => !onFaster.scans.includes(table))
    : [];
  const [restFastMs, restSlowMs] = [fastMs - onFaster.msPerOp, slowMs - onSlower.msPerOp];
  const callsOf = ({ msPerOp, msPerCall }: Cost): number => msPerOp / msPerCall || 0;
  const hasRest = restFastMs > 0 && restSlowMs > 0 && callsOf(onSlower) <= (1 - LEAST_REST) * sum(slow.map(callsOf));
  // Where it is all that there is, naming it says something only if its plans differ.
  if (!hasRest) return scans.length > 0 ? { ...widest, restRatio: undefined, scans } : undefined;
  const restRatio = restSlowMs / restFastMs;
  return restRatio <= (slowMs / fastMs) ** MOST_GAP_LEFT ? { ...widest, restRatio, scans } : undefined;
}

export function deciderText({ onSlower, onFaster, restRatio, scans }: Decider, faster: string, slower: string): string {
  const scanning = scans.length > 0 ? `, which scans ${scans.join(' and ')} for it,` : '';
  const times = `"${abridged(onSlower.text, 70)}" takes ${formatMs(onSlower.msPerCall)} on ${slower}${scanning} and ${formatMs(onFaster.msPerCall)} on ${faster}.`;
  if (restRatio === undefined) return times;
  const [ratio, side] = restRatio >= 1 ? [restRatio, slower] : [1 / restRatio, faster];
  return `${times} The other statements take ${formatFigure(ratio)}× as long on ${side}.`;
}

const ADVICE = namingTryOnce(
  (tryOnce) =>
    `The comparison is about this statement. See its plan on each side with ${tryOnce}: an index or another wording may close the gap.`,
);

/** Each pair is judged at its fewest clients, where a statement's time holds the least waiting for others. */
export const oneStatement: Rule = (points, run) =>
  plannedContrastsOf(run).flatMap(({ baseline, series }): AdvisedFinding[] => {
    const own = points.filter((point) => [baseline.id, series.id].includes(point.series.id));
    const both = unique(own.map(({ clients }) => clients))
      .sort((a, b) => a - b)
      .map((level) => own.filter(({ clients }) => clients === level).sort((a, b) => b.khz - a.khz))
      .find(({ length }) => length === 2);
    const [faster, slower] = both ?? [];
    const { makesChanges, findsRate } = modeOf(run.plan);
    const decider = faster && slower && !makesChanges && !findsRate && deciderOf(faster, slower);
    if (!decider) return [];
    const { name } = run.workloads[slower.series.workload]!.scripts[decider.onSlower.script]!;
    const evidence = `In ${name}, ${deciderText(decider, faster.series.label, slower.series.label)}`;
    return [
      {
        code: 'one-statement',
        where: whereOf([faster, slower].sort((a, b) => a.series.id - b.series.id)),
        evidence,
        ...ADVICE,
      },
    ];
  });
