// Who won, in a run: the answer to whatever its plan varies.
import { durabilityGap, flushesUnalike, MATCH_DURABILITY } from '../findings/conditions.ts';
import { isAdaptive } from '../plan/load.ts';
import type { Run } from '../run/run.ts';
import type { Testing } from './changes.ts';
import { contrastStatements } from './contrast-text.ts';
import { contrastsOf, type Contrast } from './contrasts.ts';
import { testingWithin, type PlannedContrast } from './planned-contrasts.ts';
import { kind, type Statement } from './statement.ts';
import { modeOf } from '../modes/index.ts';

function whatIsMissing(run: Run, contrasts: readonly Contrast[], { repeatsNeeded }: Testing): Statement[] {
  const verdicts = contrasts.flatMap(({ levels }) => levels.map(({ change }) => change.verdict));
  if (run.status === 'running') return [];
  if (verdicts.includes('too few repeats')) {
    const text = `Naming a winner needs ${repeatsNeeded} repeats`;
    const offer = { label: 'Run at Auto effort', changes: { effort: 'auto', repeats: undefined } } as const;
    return [
      modeOf(run.plan).sustainMs !== undefined
        ? { place: 'qualifies', text: `${text}.` }
        : { place: 'under', text: `${text}, or Auto effort.`, offer },
    ];
  }
  const open = verdicts.filter((verdict) => verdict === 'undecided').length;
  if (open === 0 || !isAdaptive(run.plan) || run.status !== 'done') return [];
  const text = `Undecided when the budget ran out: ${open} of ${verdicts.length} comparisons.`;
  return [{ place: open === verdicts.length ? 'under' : 'qualifies', text }];
}

/** Unless durability is the very thing that differs, it could be the whole of the difference. */
export function unequalFlushing(contrasts: readonly PlannedContrast[]): Statement[] {
  const unalike = contrasts.find(
    ({ baseline, series, isAsked }) =>
      isAsked && baseline.target !== series.target && flushesUnalike([baseline, series]),
  );
  if (!unalike) return [];
  const gap = durabilityGap([unalike.baseline, unalike.series]);
  return [
    {
      place: 'overturns',
      text: `${gap} ${MATCH_DURABILITY}`,
      inWindow: gap,
      offer: { label: 'Match durability', changes: { durability: 'full' } },
    },
  ];
}

export const winners = kind(
  (run, points) => {
    const testing = testingWithin(run, 'answer');
    return [{ testing, contrasts: contrastsOf(run, points, testing) }];
  },
  ({ testing, contrasts }, run) => {
    const [headline, ...others] = contrastStatements(contrasts);
    return headline
      ? [headline, ...whatIsMissing(run, contrasts, testing), ...others, ...unequalFlushing(contrasts)]
      : [];
  },
);
