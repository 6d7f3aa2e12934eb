// Contests in words, for a run and for a comparison alike.
import { maxBy, unique } from '../base/collections.ts';
import { formatClientRanges, formatCount, formatKhz, formatMs, plural } from '../base/format.ts';
import { deciderOf, deciderText, type Decider } from '../findings/deciding-statement.ts';
import type { Point } from '../run/points.ts';
import { briefSql } from '../script/brief.ts';
import type { Metric } from './changes.ts';
import { timesBetter, gapOf, isWon, type Contest, type Duel } from './contests.ts';
import { bestsOf, byInterest, eitherWay, gainOf, having, leadsOf, valueAt, type Lead } from './leads.ts';
import type { Figure, Statement } from './statement.ts';

const MOST_IN_HEADLINE = 3;
const MOST_UNFOLDED = 4;
const LONGEST_HEADLINE = 110;
/** Medians this far apart are worth a word, though they prove nothing. */
const WIDE_GAP = 1.5;
/** A reader who divides the two figures expects the ratio beside them, to within this. */
const ROUNDING = 1.1;

const formatRatio = (ratio: number): string => (ratio < 9.95 ? ratio.toFixed(ratio < 1.5 ? 2 : 1) : formatCount(ratio));
const words = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');
const span = (ratios: readonly number[]): string =>
  `${unique([Math.min(...ratios), Math.max(...ratios)].map(formatRatio)).join('–')}×`;

function intervalOf(duel: Duel): string | undefined {
  const { lowPercent, highPercent } = duel.change;
  const ends = [timesBetter(lowPercent), timesBetter(highPercent)];
  return [gapOf(duel), ...ends].every(Number.isFinite) ? span(ends) : undefined;
}

function whereText({ duels: all }: Contest, duels: readonly Duel[]): string {
  const levelsOf = (list: readonly Duel[]): number[] => list.map(({ clients }) => clients);
  return duels.length === all.length ? '' : `at ${formatClientRanges(levelsOf(duels), levelsOf(all))}`;
}

function beats({ winner, loser, contest: { metric } }: Lead, size: string | undefined): string {
  if (size === undefined) return `${winner} carries on where ${loser} completes nothing`;
  return metric === 'khz'
    ? `${winner} is ${size} as fast as ${loser}`
    : `${winner} has ${size} lower ${metric} than ${loser}`;
}

/** At the fewest clients, where a statement's time holds the least waiting for others. */
function deciderIn({ duels: [duel] }: Lead): Decider | undefined {
  const { before, after, change } = duel!;
  return change.verdict === 'faster' ? deciderOf(after, before) : deciderOf(before, after);
}

function becauseOf(lead: Lead): string {
  const decider = deciderIn(lead);
  return decider ? `, because of one statement: ${briefSql(decider.onSlower.text)}` : '';
}

function sizeOf({ duels }: Lead): string | undefined {
  const gaps = duels.map(gapOf).filter(Number.isFinite);
  return gaps.length > 0 ? span(gaps) : undefined;
}

const valueText = (point: Point, metric: Metric): string =>
  (metric === 'khz' ? formatKhz : formatMs)(valueAt(point, metric));

function changeOfWinner(first: Lead, second: Lead): string {
  const { metric, context } = first.contest;
  const by = (lead: Lead): string => words(whereText(lead.contest, lead.duels), sizeOf(lead) && `(${sizeOf(lead)})`);
  const leads = metric === 'khz' ? 'is faster' : `has the lower ${metric}`;
  const elsewhere = second.contest !== first.contest && second.contest.context;
  return `${words(first.winner, leads, context, by(first))}, and ${words(second.winner, elsewhere, by(second))}`;
}

/** What a contest comes to, in one clause. */
function gistOf(contest: Contest): string {
  const { names, context, metric, duels } = contest;
  const [first, second] = leadsOf(contest);
  const inMetric = metric !== 'khz' && `in ${metric}`;
  if (first && second) return changeOfWinner(first, second);
  if (first) return words(beats(first, sizeOf(first)), context, whereText(contest, first.duels)) + becauseOf(first);
  const same = having(contest, 'same');
  if (same.length > 0)
    return words(names.join(' and '), 'are the same', inMetric, 'within 5 %', context, whereText(contest, same));
  if (having(contest, 'no clear difference').length > 0)
    return words('There is no clear difference', inMetric, 'between', names.join(' and '), context);
  const [before, after] = bestsOf(contest).map((point) => valueText(point, metric));
  const verb = metric === 'khz' ? (duels.length > 1 ? 'peaks at' : 'does') : `has a ${metric} of`;
  return `${words(names[0], verb, before, 'and', names[1], metric === 'khz' && duels.length > 1 && 'at', after, context)}, with no verdict yet`;
}

/** Where an open comparison leans far from every verdict, those verdicts must not seem to speak for it. */
function leaningOf(contest: Contest, open: readonly Duel[]): string {
  const leanings = open.flatMap(({ before, after }) => {
    const gain = gainOf(before, after, contest.metric);
    const isNews = having(contest, gain > 1 ? 'faster' : 'slower').length === 0;
    return isNews && eitherWay(gain) >= WIDE_GAP && eitherWay(gain) < Infinity ? gain : [];
  });
  const gain = maxBy(leanings, eitherWay);
  if (gain === undefined) return '';
  const size = `${open.length > 1 ? 'up to ' : ''}${formatRatio(eitherWay(gain))}×`;
  return `, where ${contest.names[Number(gain > 1)]} looks ${size} better`;
}

/** The client counts that the gist leaves out. */
function restOf(contest: Contest): string[] {
  const hasLead = contest.duels.some(isWon);
  if (!hasLead && having(contest, 'same').length === 0) return [];
  const rest: [Duel[], string][] = [
    [hasLead ? having(contest, 'same') : [], 'the same within 5 %'],
    [having(contest, 'no clear difference'), 'no clear difference'],
    [having(contest, 'undecided', 'too few repeats'), 'undecided'],
  ];
  return rest.flatMap(([duels, text]) =>
    duels.length > 0 ? `${text} ${whereText(contest, duels)}${leaningOf(contest, duels)}` : [],
  );
}

const pointsOf = (contests: readonly Contest[]): Point[] =>
  contests.flatMap(({ duels }) =>
    (duels.some(isWon) ? duels.filter(isWon) : duels).flatMap(({ before, after }) => [before, after]),
  );

function leadFigure({ winner, loser, widest, contest }: Lead): Figure[] {
  if (gapOf(widest) === Infinity) return [];
  return [
    {
      value: `${formatRatio(gapOf(widest))}×`,
      label: words(
        contest.metric === 'khz' ? `${winner} over ${loser}` : `Lower ${contest.metric} with ${winner}`,
        contest.context,
      ),
      detail: words(intervalOf(widest), `at ${plural(widest.clients, 'client')}`),
    },
  ];
}

function figuresOf(contest: Contest): Figure[] {
  const { metric, names } = contest;
  const leads = leadsOf(contest);
  // Beside a verdict, the two figures that it is about.
  const duel = leads[0]?.widest ?? maxBy(having(contest, 'same'), ({ before }) => before.khz);
  const points = duel ? [duel.before, duel.after] : bestsOf(contest);
  const sides = points.map((point, side) => ({
    value: valueText(point, metric),
    label: metric === 'khz' ? names[side]! : `${metric} of ${names[side]}`,
    detail: `at ${plural(point.clients, 'client')}`,
  }));
  return [...leads.flatMap(leadFigure), ...(leads.length > 1 ? [] : sides)];
}

/** A tested ratio comes from the samples one by one, so on a noisy machine it is not quite that of the two figures. */
function unlikeRatioOf(contest: Contest): Statement[] {
  const [lead, other] = leadsOf(contest);
  if (!lead || other) return [];
  const { before, after, change } = lead.widest;
  const tested = gapOf(lead.widest);
  const shown = gainOf(before, after, contest.metric) ** (change.verdict === 'faster' ? 1 : -1);
  if (![tested, shown].every(Number.isFinite) || eitherWay(shown / tested) <= ROUNDING) return [];
  if (shown < 1) {
    const text = `Over all their samples together, the figures favour ${words(lead.loser, contest.context)}. The verdict is on a typical sample, and these scatter.`;
    return [{ place: 'overturns', text }];
  }
  const text = `The two figures are ${formatRatio(shown)}× apart. The ${formatRatio(tested)}× that was tested comes from the samples one by one, which scatter.`;
  return [{ place: 'qualifies', text }];
}

/** One line for two sides that each won somewhere, such as a change that helps one database and hurts the other. */
function splitHeadline([first, ...others]: readonly Contest[]): Statement | undefined {
  const [lead, crossed] = first ? leadsOf(first) : [];
  if (!lead || crossed) return undefined;
  const opposite = maxBy(
    others.flatMap(leadsOf).filter(({ winner, loser }) => winner === lead.loser && loser === lead.winner),
    ({ widest }) => gapOf(widest),
  );
  if (!opposite) return undefined;
  const leads = [lead, opposite];
  const points = leads.flatMap(({ duels }) => duels.flatMap(({ before, after }) => [before, after]));
  return { place: 'leads', text: `${changeOfWinner(lead, opposite)}.`, figures: leads.flatMap(leadFigure), points };
}

/** One line for several contests that the same side won, such as one change on each database. */
function sharedHeadline(contests: readonly Contest[], foremost: Contest): Statement | undefined {
  const leads = contests.flatMap(leadsOf);
  const isShared =
    leads.length > 1 &&
    leads.length <= MOST_IN_HEADLINE &&
    unique(leads.map(({ winner, loser }) => JSON.stringify([winner, loser]))).length === 1 &&
    leads.some(({ contest }) => contest === foremost) &&
    leads.every((lead) => gapOf(lead.widest) < Infinity && !deciderIn(lead));
  if (!isShared) return undefined;
  const [first, ...others] = leads.map(({ widest, contest }) => ({
    size: `${contest.duels.length > 1 ? 'up to ' : ''}${formatRatio(gapOf(widest))}×`,
    context: contest.context,
  }));
  const rest = others.map(({ size, context }) => `${size} ${context}`).join(' and ');
  const text = `${beats(leads[0]!, first!.size)} ${first!.context}, ${others.length > 1 ? '' : 'and '}${rest}.`;
  if (text.length > LONGEST_HEADLINE) return undefined;
  const points = pointsOf(leads.map(({ contest }) => contest));
  return { place: 'leads', text, figures: leads.flatMap(leadFigure), points };
}

export function contestStatements(contests: readonly Contest[]): Statement[] {
  const ranked = byInterest(contests);
  const [first] = ranked;
  if (!first) return [];
  const asked = (list: readonly Contest[]): Contest[] => list.filter(({ isAsked }) => isAsked);
  const shared = sharedHeadline(asked(contests), first) ?? splitHeadline(asked(ranked));
  const sentences = ranked.slice(shared ? 0 : 1).map((contest, index): Statement => {
    const isInHeadline = contest.duels.every((duel) => isWon(duel) && shared?.points?.includes(duel.after));
    return {
      place: contest.isAsked && !isInHeadline && index < MOST_UNFOLDED ? 'under' : 'qualifies',
      text: `${[gistOf(contest), ...restOf(contest)].join('; ')}.`,
      points: pointsOf([contest]),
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
    ...leadsOf(first).flatMap((lead): Statement[] => {
      const decider = deciderIn(lead);
      return decider ? [{ place: 'under', text: deciderText(decider, lead.winner, lead.loser) }] : [];
    }),
    ...sentences.slice(0, 1),
    ...(rest ? [{ place: 'under', text: restText } as const] : []),
    ...sentences.slice(1),
    ...unlikeRatioOf(first),
  ];
}

/** One verdict, as it is reached. */
export function duelText(contest: Contest, duel: Duel): string {
  const interval = isWon(duel) && intervalOf(duel);
  return `${words(gistOf({ ...contest, duels: [duel] }), `at ${plural(duel.clients, 'client')}`, interval && `(${interval})`)}.`;
}
