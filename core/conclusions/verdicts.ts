import { unique } from '../base/collections.ts';
import { isInterleaved, type Comparison } from './compare.ts';
import { describeMachine, loadText } from '../run/describe.ts';
import { flushesUnalike } from '../findings/conditions.ts';
import { doubtsAbout } from '../findings/index.ts';
import type { FindingCode, Series } from '../run/run.ts';
import { machinesOf } from '../plan/machines.ts';

/** What else, besides the change under test, could explain a difference. */
export type Caution =
  | { kind: 'different machines' | 'different times' | 'different loads' }
  | { kind: 'unequal durability'; series: Series[] }
  | { kind: 'doubts'; side: number; codes: FindingCode[] };

export const hasOneLoad = ({ sides }: Comparison): boolean =>
  unique(sides.map(({ run }) => loadText(run.plan))).length === 1;

export function cautionsOf(comparison: Comparison): Caution[] {
  const { sides, pairs, rows } = comparison;
  const cautions: Caution[] = [];
  if (unique(sides.map(({ run }) => describeMachine(run.machine) + machinesOf(run.plan))).length > 1)
    cautions.push({ kind: 'different machines' });
  else if (!isInterleaved(comparison)) cautions.push({ kind: 'different times' });
  if (!hasOneLoad(comparison)) cautions.push({ kind: 'different loads' });
  const unalike = pairs.map(({ series, baseline }) => [baseline ?? series, series]).find(flushesUnalike);
  if (unalike) cautions.push({ kind: 'unequal durability', series: unalike });
  sides.forEach(({ run }, side) => {
    const points = rows.flatMap(
      ({ pair, before, after }) => (side === 0 ? before : pair.side === side ? after : undefined) ?? [],
    );
    const codes = doubtsAbout(run, points).filter((code) => code !== 'unequal-durability');
    if (codes.length > 0) cautions.push({ kind: 'doubts', side, codes });
  });
  return cautions;
}
