// Auto effort. One pass draws the whole curve. After that, each round goes where the answer is still open and is
// likeliest to close soon, until nothing is open or the budget is spent.
import { groupsOf, maxBy, sum, unique } from '../../core/base/collections.ts';
import { inPairedOrder } from '../../core/base/paired.ts';
import { gapOf, contrastsOf, isWon, type Contrast, type ComparedLevel } from '../../core/conclusions/contrasts.ts';
import { bestOf } from '../../core/conclusions/curves.ts';
import { goalConclusions } from '../../core/conclusions/goal.ts';
import { testingWithin } from '../../core/conclusions/planned-contrasts.ts';
import { ownCostsOf } from '../../core/conclusions/own-costs.ts';
import { roundingOf } from '../../core/conclusions/measures.ts';
import { guessSampleMs } from '../../core/plan/load.ts';
import { levelsOf, pointsBySeries, pointsOf, type Point } from '../../core/run/points.ts';
import type { Run, Series } from '../../core/run/run.ts';
import { pairsToDecide } from './prospects.ts';
import type { Schedule } from './schedule.ts';
import { modeOf } from '../../core/modes/index.ts';
import { MOST_ADDED_LEVELS } from '../../core/modes/auto/mode.ts';
import { spanBy, type Span } from '../../core/plan/span.ts';

/** One sample of each series, in a random order. */
interface Round {
  series: Series[];
  clients: number;
  span?: Span | undefined;
}

/** `cost` is the rounds that it is likely to take, weighted by how little the answer depends on it. */
type Question = Round & { cost: number };

/** Six give a median its 95 % interval, and a second sample keeps one accident from bending a curve. */
const SAMPLES = { cited: 6, other: 2 };
const WEIGHTS = { innerLevel: 2, alreadyShown: 2, inPassing: 4 };
const NEW_LEVEL_COST = 12;
/** A large gap is certain long before its size is. An interval's top may be this many times its bottom. */
const WIDEST = { cited: 3, other: 10 };
const NARROWING_COST = { usual: 16, late: 4 };
/** Verdicts come first, until this share of the time is left. Then the ratios that the answer quotes do. */
const LATE_SHARE = 0.25;

/**
 * Rounding under this is left alone. Over it, it matters to a gap of up to `reach` times itself.
 * `fine` leaves room, on both sides of a pair, to show that they are the same within 5 %.
 */
const ROUNDING = { least: 0.04, reach: 3, fine: 0.02 };

/** Longer windows, where the count of whole operations is too coarse to tell two rates apart. */
function spanFor({ plan }: Run, { metric }: Contrast, level: ComparedLevel): Span | undefined {
  const firsts = [level.before.samples[0]!, level.after.samples[0]!];
  const rounding = sum(firsts.map(roundingOf));
  if (metric !== 'khz' || rounding < ROUNDING.least || gapOf(level) > 1 + ROUNDING.reach * rounding) return undefined;
  const coarsest = maxBy(firsts, roundingOf)!;
  if ((plan.durationMs ?? plan.ops) !== undefined) return undefined;
  return spanBy(modeOf(plan).window, (coarsest.seconds * 1000 * roundingOf(coarsest)) / ROUNDING.fine);
}

const widthOf = ({ change: { lowPercent, highPercent, after } }: ComparedLevel): number =>
  lowPercent === null || after === 0 ? 1 : (100 + highPercent!) / (100 + lowPercent);

const passOver = ({ plan, series }: Run): Round[] =>
  plan.clients.flatMap((clients) =>
    groupsOf(series, (each) => (each.side ? '' : each.workloadName)).map((work) => ({ series: work, clients })),
  );

/** A round at the level halfway between two, if there is one and the run may still add it. */
function between(run: Run, series: Series[], low: number, high: number): Question[] {
  const clients = Math.round(Math.sqrt(low * high));
  const mayAdd = unique([...levelsOf(run), clients]).length <= run.plan.clients.length + MOST_ADDED_LEVELS;
  return mayAdd && clients > low && clients < high ? [{ series, clients, cost: NEW_LEVEL_COST }] : [];
}

function openIn(
  run: Run,
  contrast: Contrast,
  pairsLeft: ReadonlyMap<ComparedLevel, number>,
  isLate: boolean,
): Question[] {
  const { levels, baseline, series, isAsked } = contrast;
  const peaks = (['before', 'after'] as const).map((side) => maxBy(levels, (level) => level[side].khz));
  const leansUp = ({ change }: ComparedLevel): boolean => change.after > change.before;
  const undecided = levels
    .filter(({ change }) => change.verdict === 'undecided')
    .map((level) => {
      // The rounds already spent count a little, so that a stubborn comparison gives way.
      const rounds = pairsLeft.get(level)! + level.after.samples.length / 4;
      const weight =
        ([levels[0], levels.at(-1), ...peaks].includes(level) ? 1 : WEIGHTS.innerLevel) *
        (levels.some((other) => isWon(other) && leansUp(other) === leansUp(level)) ? WEIGHTS.alreadyShown : 1) *
        (isAsked ? 1 : WEIGHTS.inPassing);
      const span = spanFor(run, contrast, level);
      return { series: [baseline, series], clients: level.clients, span, cost: rounds * weight };
    });
  const crossovers = levels.slice(1).flatMap((above, index) => {
    const below = levels[index]!;
    const crosses = isAsked && isWon(below) && isWon(above) && below.change.verdict !== above.change.verdict;
    return crosses ? between(run, [baseline, series], below.clients, above.clients) : [];
  });
  const won = levels.filter(isWon);
  const cited = maxBy(won, gapOf);
  const vague = won
    .filter((level) => isAsked && widthOf(level) > (level === cited ? WIDEST.cited : WIDEST.other))
    .map((level) => ({
      series: [baseline, series],
      clients: level.clients,
      cost: isLate && level === cited ? NARROWING_COST.late + 1 / widthOf(level) : NARROWING_COST.usual,
    }));
  return [...undecided, ...crossovers, ...vague];
}

const upTo = (count: number, { series, clients, samples }: Point): Question[] =>
  samples.length < count ? [{ series: [series], clients, cost: count - samples.length }] : [];

/** A curve that competes with none is about its peak and its knee. */
function openOn(run: Run, curve: readonly Point[]): Question[] {
  const { point, knee } = bestOf(curve);
  const below = curve[curve.indexOf(knee) - 1];
  return [
    ...curve.flatMap((each) => upTo(each === point || each === knee ? SAMPLES.cited : SAMPLES.other, each)),
    ...(below && knee.rate === undefined ? between(run, [knee.series], below.clients, knee.clients) : []),
  ];
}

/** A point that a goal is judged on takes an undecided rival along, so that its samples also count as pairs. */
function openForGoal(point: Point, contrasts: readonly Contrast[]): Question[] {
  const level = contrasts
    .flatMap(({ levels }) => levels)
    .find(({ before, after, change }) => change.verdict === 'undecided' && [before, after].includes(point));
  return upTo(SAMPLES.cited, point).map((alone) =>
    level ? { ...alone, series: [level.before.series, level.after.series] } : alone,
  );
}

function openQuestions(run: Run, isLate = false): Question[] {
  const points = pointsOf(run);
  const testing = testingWithin(run, 'answer');
  const contrasts = contrastsOf(run, points, testing);
  const pairsLeft = pairsToDecide(contrasts, testing);
  const competing = new Set(contrasts.flatMap(({ baseline, series }) => [baseline.id, series.id]));
  return [
    ...contrasts.flatMap((contrast) => openIn(run, contrast, pairsLeft, isLate)),
    ...pointsBySeries(points).flatMap((curve) => (competing.has(curve[0].series.id) ? [] : openOn(run, curve))),
    ...goalConclusions(run, points).flatMap((it) => ('point' in it ? openForGoal(it.point, contrasts) : [])),
  ].sort((a, b) => a.cost - b.cost);
}

/** Others that are nearly as close to a verdict share the baseline's sample. */
function joined(first: Question, all: readonly Question[]): Round {
  const sharing = all.filter(
    ({ series, clients, cost }) => series[0] === first.series[0] && clients === first.clients && cost <= 2 * first.cost,
  );
  return { clients: first.clients, span: first.span, series: unique(sharing.flatMap(({ series }) => series)) };
}

export const adaptive: Schedule = async (sampling) => {
  const { plan, seed, samples: stored } = sampling.run;
  const countAt = ({ id }: Series, clients: number): number =>
    sampling.run.samples.filter((each) => each.series === id && each.clients === clients && each.purpose === 'result')
      .length;
  const tookMs = new Map<string, number>();
  let round = Math.max(-1, ...stored.map((sample) => sample.round ?? -1));

  async function take({ series: all, clients, span }: Round, later: readonly Round[] = []): Promise<void> {
    round++;
    // The baseline comes first, and may have been in more rounds than the others.
    const pair = countAt(all.at(-1)!, clients);
    // Levels are also tested together, so each of the plan's reverses the order of the one before it.
    const place = plan.clients.indexOf(clients);
    const drawn = inPairedOrder(all, pair, seed, place < 0 ? clients : plan.clients[place - (place % 2)]!);
    const order = (place % 2 === 1 ? drawn.toReversed() : drawn).map((series) => ({ series, clients }));
    const laterLevels = later.flatMap((each) => each.series.map((series) => ({ series, clients: each.clients })));
    for (const [index, { series }] of order.entries()) {
      const [leftMs, repeat] = [sampling.leftMs(), countAt(series, clients)];
      const step = { series, clients, repeat, round, rate: plan.rate, span, purpose: 'result' } as const;
      const { seconds } = await sampling.takeSample(step, [...order.slice(index + 1), ...laterLevels]);
      const key = `${series.id} ${clients}`;
      // A point's first sample may have waited for new threads, which the next will not.
      const mostMs = tookMs.has(key) ? Infinity : seconds * 1000 + guessSampleMs(plan, series.database, clients);
      tookMs.set(key, Math.min(mostMs, leftMs - sampling.leftMs()));
    }
  }

  const firstPass = passOver(sampling.run)
    .map(({ series, clients }) => ({ clients, series: series.filter((each) => countAt(each, clients) === 0) }))
    .filter(({ series }) => series.length > 0);
  for (const [index, each] of firstPass.entries()) await take(each, firstPass.slice(index + 1));

  // Measuring each script alone comes next, and gets half.
  const reservedMs = ownCostsOf(sampling.run).length > 0 ? Math.max(0, sampling.leftMs() / 2) : 0;
  function fits({ series: all, clients, span }: Round): boolean {
    const usualMs = all.map(
      ({ id, database }) => tookMs.get(`${id} ${clients}`) ?? guessSampleMs(plan, database, clients),
    );
    const leastMs = span ? span.warmupMs + span.windowMs : 0;
    return sum(usualMs.map((ms) => Math.max(ms, leastMs))) <= sampling.leftMs() - reservedMs;
  }

  // Asked for more with nothing open, it narrows every interval.
  if (firstPass.length === 0 && openQuestions(sampling.run).length === 0)
    for (const each of passOver(sampling.run)) if (fits(each)) await take(each);

  const lateMs = reservedMs + LATE_SHARE * (sampling.leftMs() - reservedMs);
  for (;;) {
    const open = openQuestions(sampling.run, sampling.leftMs() < lateMs);
    const next = open.flatMap((question) => [joined(question, open), question]).find(fits);
    if (!next) return;
    await take(next);
  }
};
