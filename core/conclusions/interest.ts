// Which contrast is the most worth saying.
import { advantagesOf, bestsOf, eitherWay, gainOf, having } from './advantages.ts';
import { gapOf, isWon, type Contrast } from './contrasts.ts';
import { estimatesOf } from './estimates.ts';

/** Whether a third series beat the same baseline, and did better than both of these wherever either won. */
const isOutdone = ({ baseline, levels, metric }: Contrast, all: readonly Contrast[]): boolean =>
  all.some(
    (other) =>
      other.isAsked &&
      other.baseline === baseline &&
      having(other, 'faster').length > 0 &&
      levels.filter(isWon).every(({ clients, before, after }) => {
        const third = other.levels.find((level) => level.clients === clients)?.after;
        return third && [before, after].every((point) => gainOf(point, third, metric) > 1);
      }),
  );

/** Safety and distance are varied to learn their price, so there the widest gap is the answer, whoever it favours. */
const isPriced = ({ baseline, series }: Contrast): boolean =>
  baseline.target === series.target &&
  (baseline.latencyMs !== series.latencyMs || baseline.facts?.durability !== series.facts?.durability);

const widestGapOf = ({ levels, metric }: Contrast): number =>
  Math.min(
    Number.MAX_VALUE,
    Math.max(...levels.map(({ before, after }) => eitherWay(gainOf(before, after, metric)) || 1)),
  );

/**
 * After a price, a change of winner is the most worth saying, then a gain on the baseline, then a loss, each by its size.
 * With no verdict, it is the series that looks best.
 */
export function byInterest(contrasts: readonly Contrast[]): Contrast[] {
  const scoresOf = (contrast: Contrast): number[] => [
    Number(contrast.isAsked),
    isPriced(contrast) ? widestGapOf(contrast) : 0,
    Math.min(advantagesOf(contrast).length, isOutdone(contrast, contrasts) ? 1 : 2),
    Number(advantagesOf(contrast).some(({ side }) => side === 'faster')),
    Math.max(0, ...advantagesOf(contrast).map(({ widest }) => Math.min(Number.MAX_VALUE, gapOf(widest)))),
    Number(estimatesOf(contrast).some(({ certainty }) => certainty === 'likely')),
    having(contrast, 'same').length,
    gainOf(...bestsOf(contrast), contrast.metric),
  ];
  return contrasts
    .map((contrast) => ({ contrast, scores: scoresOf(contrast) }))
    .sort((a, b) => b.scores.map((score, index) => score - a.scores[index]!).find(Boolean) ?? 0)
    .map(({ contrast }) => contrast);
}
