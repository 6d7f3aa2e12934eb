import { unique } from '../base/collections.ts';
import { isInterleaved, type Comparison } from './compare.ts';
import { describeMachine, loadText } from '../run/describe.ts';
import { durabilityCaution, flushesUnalike, MATCH_DURABILITY, MATCH_IN_WINDOW } from '../findings/conditions.ts';
import { doubtsAbout } from '../findings/index.ts';
import type { Note } from '../report/note.ts';
import { machinesOf } from '../plan/machines.ts';

export const hasOneLoad = ({ sides }: Comparison): boolean =>
  unique(sides.map(({ run }) => loadText(run.plan))).length === 1;

export const loadsText = ({ sides }: Comparison): string =>
  `These runs had different loads (${unique(sides.map(({ run }) => loadText(run.plan))).join('; against ')}), so neither their kHz nor their latencies measure the same thing.`;

const DIFFERENT_MACHINES: Note = {
  gravity: 'overturns',
  code: 'different-machines',
  text: 'These runs were taken on different machines, so the change includes the machine.',
};

export const DIFFERENT_TIMES: Note = {
  gravity: 'doubts',
  code: 'different-times',
  text: "These runs were taken at different times, so they also differ by the machine's mood. Running them again, interleaved, settles it.",
};

/** What else, besides the change under test, could explain a difference. */
export function comparisonNotes(comparison: Comparison): Note[] {
  const { sides, pairs, rows } = comparison;
  const notes: Note[] = [];
  if (unique(sides.map(({ run }) => describeMachine(run.machine) + machinesOf(run.plan))).length > 1)
    notes.push(DIFFERENT_MACHINES);
  else if (!isInterleaved(comparison)) notes.push(DIFFERENT_TIMES);
  if (!hasOneLoad(comparison))
    notes.push({ gravity: 'overturns', code: 'different-loads', text: loadsText(comparison) });
  const unalike = pairs.map(({ series, baseline }) => [baseline ?? series, series]).find(flushesUnalike);
  if (unalike)
    notes.push({
      gravity: 'overturns',
      code: 'unequal-durability',
      text: `unequal-durability: ${durabilityCaution(unalike, MATCH_DURABILITY)}`,
      inWindow: durabilityCaution(unalike, MATCH_IN_WINDOW),
    });
  sides.forEach(({ run, name }, side) => {
    const points = rows.flatMap(
      ({ pair, before, after }) => (side === 0 ? before : pair.side === side ? after : undefined) ?? [],
    );
    const codes = doubtsAbout(run, points).filter((code) => code !== 'unequal-durability');
    const text = `${name} has findings that cast doubt on some points: ${codes.join(', ')}.`;
    if (codes.length > 0) notes.push({ gravity: 'doubts', code: 'findings', text });
  });
  return notes;
}
