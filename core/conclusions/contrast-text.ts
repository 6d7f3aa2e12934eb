// Contrasts in words, for a run and for a comparison alike.
import { maxBy, unique } from '../base/collections.ts';
import { formatClientRanges, formatCount, formatKhz, formatMs, plural } from '../base/format.ts';
import { deciderOf, deciderText, type Decider } from '../findings/deciding-statement.ts';
import type { Point } from '../run/points.ts';
import { briefSql } from '../queries/brief.ts';
import type { Metric } from './changes.ts';
import { timesBetter, gapOf, isWon, type Contrast, type ComparedLevel } from './contrasts.ts';
import { bestsOf, eitherWay, gainOf, having, advantagesOf, valueAt, type Advantage } from './advantages.ts';
import type { Figure, Statement } from './statement.ts';
import { byInterest } from './interest.ts';
import { estimatesOf, meanGainOf } from './estimates.ts';

const MOST_IN_HEADLINE = 3;
const MOST_UNFOLDED = 4;
const LONGEST_HEADLINE = 110;
/** Medians this far apart are worth a word, though they prove nothing. */
const WIDE_GAP = 1.1;
/** A reader who divides the two figures expects the ratio beside them, to within this. */
const ROUNDING = 1.1;

const formatRatio = (ratio: number): string => (ratio < 9.95 ? ratio.toFixed(ratio < 1.5 ? 2 : 1) : formatCount(ratio));
const words = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');
const span = (ratios: readonly number[]): string =>
  `${unique([Math.min(...ratios), Math.max(...ratios)].map(formatRatio)).join('–')}×`;

function intervalOf(level: ComparedLevel): string | undefined {
  const { lowPercent, highPercent } = level.change;
  const ends = [timesBetter(lowPercent), timesBetter(highPercent)];
  return [gapOf(level), ...ends].every(Number.isFinite) ? span(ends) : undefined;
}

function whereText({ levels: all }: Contrast, levels: readonly ComparedLevel[]): string {
  const clientsOf = (list: readonly ComparedLevel[]): number[] => list.map(({ clients }) => clients);
  return levels.length === all.length ? '' : `at ${formatClientRanges(clientsOf(levels), clientsOf(all))}`;
}

const VERBS: Record<Advantage['certainty'], { is: string; has: string; carries: string }> = {
  won: { is: 'is', has: 'has', carries: 'carries' },
  overall: { is: 'is', has: 'has', carries: 'carries' },
  likely: { is: 'is likely', has: 'likely has', carries: 'likely carries' },
  possible: { is: 'may be', has: 'may have', carries: 'may carry' },
};

function beats({ winner, loser, certainty, contrast: { metric } }: Advantage, size: string | undefined): string {
  const { is, has, carries } = VERBS[certainty];
  if (size === undefined) return `${winner} ${carries} on where ${loser} completes nothing`;
  return metric === 'khz'
    ? `${winner} ${is} ${size} as fast as ${loser}`
    : `${winner} ${has} ${size} lower ${metric} than ${loser}`;
}

const reachOf = ({ contrast, levels, certainty }: Advantage): string =>
  certainty === 'overall' ? 'overall' : whereText(contrast, levels);

/** At the fewest clients, where a statement's time holds the least waiting for others. */
function deciderIn({ levels: [level], side, certainty }: Advantage): Decider | undefined {
  if (certainty === 'possible') return undefined;
  const { before, after } = level!;
  return side === 'faster' ? deciderOf(after, before) : deciderOf(before, after);
}

function becauseOf(advantage: Advantage): string {
  const decider = deciderIn(advantage);
  return decider ? `, because of one statement: ${briefSql(decider.onSlower.text)}` : '';
}

function sizeOf({ levels }: Advantage): string | undefined {
  const gaps = levels.map(gapOf).filter(Number.isFinite);
  return gaps.length > 0 ? span(gaps) : undefined;
}

const valueText = (point: Point, metric: Metric): string =>
  (metric === 'khz' ? formatKhz : formatMs)(valueAt(point, metric));

function changeOfWinner(first: Advantage, second: Advantage): string {
  const { metric, context } = first.contrast;
  const { is, has } = VERBS[first.certainty];
  const by = (advantage: Advantage): string => words(reachOf(advantage), sizeOf(advantage) && `(${sizeOf(advantage)})`);
  const wins = metric === 'khz' ? `${is} faster` : `${has} the lower ${metric}`;
  const elsewhere = second.contrast !== first.contrast && second.contrast.context;
  return `${words(first.winner, wins, context, by(first))}, and ${words(second.winner, elsewhere, by(second))}`;
}

const TRADED_LEAD = 1.25;

/** Those that were tested, or else the estimate. That some levels are the same outweighs what others only may be. */
function statedOf(contrast: Contrast): Advantage[] {
  const hasSame = having(contrast, 'same').length > 0;
  return [
    ...advantagesOf(contrast),
    ...estimatesOf(contrast).filter(({ certainty }) => certainty === 'likely' || !hasSame),
  ];
}

/** What a contrast comes to, in one clause. It always has an estimate, and its verb says how sure that is. */
function gistOf(contrast: Contrast): string {
  const { names, context, metric } = contrast;
  const [first, second] = statedOf(contrast);
  const inMetric = metric !== 'khz' && `in ${metric}`;
  if (first && second) return changeOfWinner(first, second);
  if (first) return words(beats(first, sizeOf(first)), context, reachOf(first)) + becauseOf(first);
  const same = having(contrast, 'same');
  if (same.length > 0)
    return words(names.join(' and '), 'are the same', inMetric, 'within 5 %', context, whereText(contrast, same));
  const gains = contrast.levels.map(({ before, after }) => gainOf(before, after, metric));
  // Leads that cancel out are no likeness.
  if (Math.max(...gains) >= TRADED_LEAD && Math.min(...gains) <= 1 / TRADED_LEAD)
    return words(names.join(' and '), 'may each lead', inMetric, context, 'at some client counts');
  const apart = `(${formatRatio(eitherWay(meanGainOf(contrast)))}× apart${contrast.levels.length > 1 ? ' on average' : ''})`;
  return words(names.join(' and '), 'are about the same', inMetric, context, apart);
}

/** Where an open comparison leans far from every verdict, those verdicts must not seem to speak for it. */
function leaningOf(contrast: Contrast, open: readonly ComparedLevel[]): string {
  const leanings = open.flatMap(({ before, after }) => {
    const gain = gainOf(before, after, contrast.metric);
    const isNews = having(contrast, gain > 1 ? 'faster' : 'slower').length === 0;
    return isNews && eitherWay(gain) >= WIDE_GAP && eitherWay(gain) < Infinity ? gain : [];
  });
  const gain = maxBy(leanings, eitherWay);
  if (gain === undefined) return '';
  const size = `${open.length > 1 ? 'up to ' : ''}${formatRatio(eitherWay(gain))}×`;
  return `, where ${contrast.names[Number(gain > 1)]} looks ${size} better`;
}

/** The client counts that the gist leaves out. */
function restOf(contrast: Contrast): string[] {
  const stated = statedOf(contrast);
  const [first] = stated;
  if (first?.certainty === 'overall')
    return [
      words('not yet shown', whereText(contrast, having(contrast, 'undecided')) || 'at any one client count', 'alone'),
    ];
  const hasWinner = first !== undefined;
  const isUnsaid = (level: ComparedLevel): boolean => !stated.some(({ levels }) => levels.includes(level));
  if (!contrast.levels.some(isWon) && having(contrast, 'same').length === 0) return [];
  const rest: [ComparedLevel[], string][] = [
    [hasWinner ? having(contrast, 'same') : [], 'the same within 5 %'],
    [having(contrast, 'no clear difference').filter(isUnsaid), 'no clear difference'],
    [having(contrast, 'undecided', 'too few repeats').filter(isUnsaid), 'undecided'],
  ];
  return rest.flatMap(([levels, text]) =>
    levels.length > 0 ? `${text} ${whereText(contrast, levels)}${leaningOf(contrast, levels)}` : [],
  );
}

const pointsOf = (contrasts: readonly Contrast[]): Point[] =>
  contrasts.flatMap(({ levels }) =>
    (levels.some(isWon) ? levels.filter(isWon) : levels).flatMap(({ before, after }) => [before, after]),
  );

function advantageFigure({ winner, loser, widest, contrast, certainty }: Advantage): Figure[] {
  if (gapOf(widest) === Infinity) return [];
  return [
    {
      value: `${formatRatio(gapOf(widest))}×`,
      label: words(
        contrast.metric === 'khz' ? `${winner} over ${loser}` : `Lower ${contrast.metric} with ${winner}`,
        contrast.context,
      ),
      detail: words(
        isWon(widest) ? intervalOf(widest) : certainty !== 'overall' && 'an estimate,',
        `at ${plural(widest.clients, 'client')}`,
      ),
    },
  ];
}

function figuresOf(contrast: Contrast): Figure[] {
  const { metric, names } = contrast;
  const advantages = statedOf(contrast);
  // Beside a verdict, the two figures that it is about.
  const level = advantages[0]?.widest ?? maxBy(having(contrast, 'same'), ({ before }) => before.khz);
  const points = level ? [level.before, level.after] : bestsOf(contrast);
  const sides = points.map((point, side) => ({
    value: valueText(point, metric),
    label: metric === 'khz' ? names[side]! : `${metric} of ${names[side]}`,
    detail: `at ${plural(point.clients, 'client')}`,
  }));
  return [...advantages.flatMap(advantageFigure), ...(advantages.length > 1 ? [] : sides)];
}

/** A tested ratio comes from the samples one by one, so on a noisy machine it is not quite that of the two figures. */
function unlikeRatioOf(contrast: Contrast): Statement[] {
  const [advantage, other] = advantagesOf(contrast);
  if (!advantage || other) return [];
  const { before, after } = advantage.widest;
  const tested = gapOf(advantage.widest);
  const shown = gainOf(before, after, contrast.metric) ** (advantage.side === 'faster' ? 1 : -1);
  if (![tested, shown].every(Number.isFinite) || eitherWay(shown / tested) <= ROUNDING) return [];
  if (shown < 1) {
    const text = `Over all their samples together, the figures favour ${words(advantage.loser, contrast.context)}. The verdict is on a typical sample, and these scatter.`;
    return [{ place: 'overturns', text }];
  }
  const text = `The two figures are ${formatRatio(shown)}× apart. The ${formatRatio(tested)}× that was tested comes from the samples one by one, which scatter.`;
  return [{ place: 'qualifies', text }];
}

/** One line for two sides that each won somewhere, such as a change that helps one database and hurts the other. */
function splitHeadline([first, ...others]: readonly Contrast[]): Statement | undefined {
  const [advantage, crossed] = first ? advantagesOf(first) : [];
  if (!advantage || crossed) return undefined;
  const opposite = maxBy(
    others
      .flatMap(advantagesOf)
      .filter(({ winner, loser }) => winner === advantage.loser && loser === advantage.winner),
    ({ widest }) => gapOf(widest),
  );
  if (!opposite) return undefined;
  const advantages = [advantage, opposite];
  const points = advantages.flatMap(({ levels }) => levels.flatMap(({ before, after }) => [before, after]));
  return {
    place: 'leads',
    text: `${changeOfWinner(advantage, opposite)}.`,
    figures: advantages.flatMap(advantageFigure),
    points,
  };
}

/** One line for several contrasts that the same side won, such as one change on each database. */
function sharedHeadline(contrasts: readonly Contrast[], foremost: Contrast): Statement | undefined {
  const advantages = contrasts.flatMap(advantagesOf);
  const isShared =
    advantages.length > 1 &&
    advantages.length <= MOST_IN_HEADLINE &&
    unique(advantages.map(({ winner, loser }) => JSON.stringify([winner, loser]))).length === 1 &&
    advantages.some(({ contrast }) => contrast === foremost) &&
    advantages.every((advantage) => gapOf(advantage.widest) < Infinity && !deciderIn(advantage));
  if (!isShared) return undefined;
  const [first, ...others] = advantages.map(({ widest, contrast }) => ({
    size: `${contrast.levels.length > 1 ? 'up to ' : ''}${formatRatio(gapOf(widest))}×`,
    context: contrast.context,
  }));
  const rest = others.map(({ size, context }) => `${size} ${context}`).join(' and ');
  const text = `${beats(advantages[0]!, first!.size)} ${first!.context}, ${others.length > 1 ? '' : 'and '}${rest}.`;
  if (text.length > LONGEST_HEADLINE) return undefined;
  const points = pointsOf(advantages.map(({ contrast }) => contrast));
  return { place: 'leads', text, figures: advantages.flatMap(advantageFigure), points };
}

export function contrastStatements(contrasts: readonly Contrast[]): Statement[] {
  const ranked = byInterest(contrasts);
  const [first] = ranked;
  if (!first) return [];
  const asked = (list: readonly Contrast[]): Contrast[] => list.filter(({ isAsked }) => isAsked);
  const shared = sharedHeadline(asked(contrasts), first) ?? splitHeadline(asked(ranked));
  const sentences = ranked.slice(shared ? 0 : 1).map((contrast, index): Statement => {
    const isInHeadline = contrast.levels.every((level) => isWon(level) && shared?.points?.includes(level.after));
    return {
      place: contrast.isAsked && !isInHeadline && index < MOST_UNFOLDED ? 'under' : 'qualifies',
      text: `${[gistOf(contrast), ...restOf(contrast)].join('; ')}.`,
      points: pointsOf([contrast]),
    };
  });
  if (shared) {
    const reversals = asked(ranked)
      .flatMap(unlikeRatioOf)
      .filter(({ place }) => place === 'overturns');
    return [shared, ...sentences, ...reversals];
  }
  const rest = restOf(first).join(', and ');
  const restText = `${words('Between', first.names.join(' and '), first.context)}: ${rest}.`;
  return [
    { place: 'leads', text: `${gistOf(first)}.`, figures: figuresOf(first), points: pointsOf([first]) },
    ...advantagesOf(first).flatMap((advantage): Statement[] => {
      const decider = deciderIn(advantage);
      return decider ? [{ place: 'under', text: deciderText(decider, advantage.winner, advantage.loser) }] : [];
    }),
    ...sentences.slice(0, 1),
    ...(rest ? [{ place: 'under', text: restText } as const] : []),
    ...sentences.slice(1),
    ...unlikeRatioOf(first),
  ];
}

/** One verdict, as it is reached. */
export function levelText(contrast: Contrast, level: ComparedLevel): string {
  const interval = isWon(level) && intervalOf(level);
  return `${words(gistOf({ ...contrast, levels: [level], overall: 'undecided' }), `at ${plural(level.clients, 'client')}`, interval && `(${interval})`)}.`;
}
