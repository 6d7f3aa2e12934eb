// Contests in words, for a run and for a comparison alike.
import { maxBy, unique } from '../base/collections.ts';
import { formatClientRanges, formatCount, formatKhz, formatMs, plural } from '../base/format.ts';
import { latencyMs, type Point } from '../run/points.ts';
import type { Metric, Verdict } from './changes.ts';
import { timesBetter, gapOf, isWon, type Contest, type Duel } from './contests.ts';
import type { Figure, Statement } from './statement.ts';

const MOST_IN_HEADLINE = 3;
const MOST_UNFOLDED = 4;
const LONGEST_HEADLINE = 110;

const formatRatio = (ratio: number): string => (ratio < 9.95 ? ratio.toFixed(ratio < 1.5 ? 2 : 1) : formatCount(ratio));
const words = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');
const span = (ratios: readonly number[]): string =>
  `${unique([Math.min(...ratios), Math.max(...ratios)].map(formatRatio)).join('–')}×`;

function intervalOf(duel: Duel): string | undefined {
  const { lowPercent, highPercent } = duel.change;
  const ends = [timesBetter(lowPercent), timesBetter(highPercent)];
  return [gapOf(duel), ...ends].every(Number.isFinite) ? span(ends) : undefined;
}

/** The duels that one side won. */
interface Lead {
  contest: Contest;
  winner: string;
  loser: string;
  duels: Duel[];
  widest: Duel;
}

/** In the order of their client counts. */
function leadsOf(contest: Contest): Lead[] {
  return unique(contest.duels.filter(isWon).map(({ change }) => change.verdict)).map((verdict) => {
    const duels = contest.duels.filter(({ change }) => change.verdict === verdict);
    const [loser, winner] = verdict === 'faster' ? contest.names : contest.names.toReversed();
    return { contest, winner: winner!, loser: loser!, duels, widest: maxBy(duels, gapOf)! };
  });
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

function sizeOf({ duels }: Lead): string | undefined {
  const gaps = duels.map(gapOf).filter(Number.isFinite);
  return gaps.length > 0 ? span(gaps) : undefined;
}

const valueAt = (point: Point, metric: Metric): number =>
  metric === 'khz' ? point.khz : (latencyMs(point.latency, metric) ?? Infinity);
const valueText = (point: Point, metric: Metric): string =>
  (metric === 'khz' ? formatKhz : formatMs)(valueAt(point, metric));

/** Each side at its best. */
const bestsOf = ({ duels, metric }: Contest): Point[] =>
  (['before', 'after'] as const).map((side) =>
    maxBy(
      duels.map((duel) => duel[side]),
      (point) => valueAt(point, metric) * (metric === 'khz' ? 1 : -1),
    )!,
  );

const having = ({ duels }: Contest, ...verdicts: Verdict[]): Duel[] =>
  duels.filter(({ change }) => verdicts.includes(change.verdict));

/** What a contest comes to, in one clause. */
function gistOf(contest: Contest): string {
  const { names, context, metric, duels } = contest;
  const [first, second] = leadsOf(contest);
  const inMetric = metric !== 'khz' && `in ${metric}`;
  if (first && second) {
    const by = (lead: Lead): string => words(whereText(contest, lead.duels), sizeOf(lead) && `(${sizeOf(lead)})`);
    const leads = metric === 'khz' ? 'is faster' : `has the lower ${metric}`;
    return `${words(first.winner, leads, context, by(first))}, and ${second.winner} ${by(second)}`;
  }
  if (first) return words(beats(first, sizeOf(first)), context, whereText(contest, first.duels));
  const same = having(contest, 'same');
  if (same.length > 0)
    return words(names.join(' and '), 'are the same', inMetric, 'within 5 %', context, whereText(contest, same));
  if (having(contest, 'no clear difference').length > 0)
    return words('There is no clear difference', inMetric, 'between', names.join(' and '), context);
  const [before, after] = bestsOf(contest).map((point) => valueText(point, metric));
  const verb = metric === 'khz' ? (duels.length > 1 ? 'peaks at' : 'does') : `has a ${metric} of`;
  return `${words(names[0], verb, before, 'and', names[1], metric === 'khz' && duels.length > 1 && 'at', after, context)}, with no verdict yet`;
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
  return rest.flatMap(([duels, text]) => (duels.length > 0 ? `${text} ${whereText(contest, duels)}` : []));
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
      label: words(`${winner} over ${loser}`, contest.context),
      detail: words(intervalOf(widest), `at ${plural(widest.clients, 'client')}`),
    },
  ];
}

function figuresOf(contest: Contest): Figure[] {
  const { metric, names } = contest;
  const leads = leadsOf(contest);
  // Beside a ratio, the two figures that it is the ratio of.
  const points = leads.length === 1 ? [leads[0]!.widest.before, leads[0]!.widest.after] : bestsOf(contest);
  const sides = points.map((point, side) => ({
    value: valueText(point, metric),
    label: metric === 'khz' ? names[side]! : `${metric} of ${names[side]}`,
    detail: `at ${plural(point.clients, 'client')}`,
  }));
  return [...leads.flatMap(leadFigure), ...(leads.length > 1 ? [] : sides)];
}

/** One line for several contests that the same side won, such as one change on each database. */
function sharedHeadline(contests: readonly Contest[]): Statement | undefined {
  const leads = contests.flatMap(leadsOf);
  const isShared =
    leads.length > 1 &&
    leads.length <= MOST_IN_HEADLINE &&
    unique(leads.map(({ winner, loser }) => JSON.stringify([winner, loser]))).length === 1 &&
    leads.every(({ widest }) => gapOf(widest) < Infinity);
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

/** A change of winner is the most worth saying, then a gain on the baseline, then a loss, each by its size. */
function byInterest(contests: readonly Contest[]): Contest[] {
  const scoresOf = (contest: Contest): number[] => [
    Number(contest.isAsked),
    leadsOf(contest).length,
    Number(having(contest, 'faster').length > 0),
    Math.max(0, ...contest.duels.filter(isWon).map((duel) => Math.min(Number.MAX_VALUE, gapOf(duel)))),
    having(contest, 'same').length,
  ];
  return contests
    .map((contest) => ({ contest, scores: scoresOf(contest) }))
    .sort((a, b) => b.scores.map((score, index) => score - a.scores[index]!).find(Boolean) ?? 0)
    .map(({ contest }) => contest);
}

export function contestStatements(contests: readonly Contest[]): Statement[] {
  const ranked = byInterest(contests);
  const [first] = ranked;
  if (!first) return [];
  const shared = sharedHeadline(contests.filter(({ isAsked }) => isAsked));
  const sentences = ranked.slice(shared ? 0 : 1).map((contest, index): Statement => {
    const isInHeadline = shared && contest.duels.every(isWon);
    return {
      place: contest.isAsked && !isInHeadline && index < MOST_UNFOLDED ? 'under' : 'qualifies',
      text: `${[gistOf(contest), ...restOf(contest)].join('; ')}.`,
      points: pointsOf([contest]),
    };
  });
  if (shared) return [shared, ...sentences];
  const rest = restOf(first).join(', and ');
  const restText = `${words('Between', first.names.join(' and '), first.context)}: ${rest}.`;
  return [
    { place: 'leads', text: `${gistOf(first)}.`, figures: figuresOf(first), points: pointsOf([first]) },
    ...sentences.slice(0, 1),
    ...(rest ? [{ place: 'under', text: restText } as const] : []),
    ...sentences.slice(1),
  ];
}

/** One verdict, as it is reached. */
export function duelText(contest: Contest, duel: Duel): string {
  const interval = isWon(duel) && intervalOf(duel);
  return `${words(gistOf({ ...contest, duels: [duel] }), `at ${plural(duel.clients, 'client')}`, interval && `(${interval})`)}.`;
}
