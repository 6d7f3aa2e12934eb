import { maxBy, sum } from '../../core/base/collections.ts';
import { keptRate } from '../../core/findings/rate.ts';
import { meetsGoal } from '../../core/conclusions/goal.ts';
import { guessSampleMs, isAdaptive, repeatsOf, spanOf } from '../../core/plan/load.ts';
import type { Span } from '../../core/plan/span.ts';
import type { Capacity, Run, Series } from '../../core/run/run.ts';
import { khzOf, type Sample } from '../../core/run/sample.ts';
import type { Level, Sampling, Schedule, SampleRequest } from './schedule.ts';
import { pairedVerdict } from '../../core/base/paired.ts';
import { ALPHA } from '../../core/base/statistics.ts';
import { latencyMs } from '../../core/run/points.ts';
import { meanMs, mergeHistograms, quantileMs } from '../../core/run/histogram.ts';
import { CAPACITY_SEARCH_STEPS } from '../../core/modes/capacity/mode.ts';
import { sustainedSpanOf } from './sustain.ts';

const NEAR_PEAK = 0.95;
/** Where finding the peak would take more of the budget than this, it is done in short windows. */
const PEAK_SHARE = 1 / 3;
const CLOSE_ENOUGH = 1.04;
const WELL_ABOVE = 1.3;
const MOST_REOPENINGS = 4;
const BACK_OFF = { usual: 0.85, lastTry: 0.7 };
const MOST_CONFIRMATIONS = 8;
const FEWEST_CONFIRMING = 3;
/** The rate that a search ends on often fails its repeats, so there must be time to confirm a lower one too. */
const RESERVED_SAMPLES = 2 * FEWEST_CONFIRMING;

const rounded = (rate: number): number => Number(rate.toPrecision(3));

/** A batch takes longer to fill at a lower rate, so there the way to meet the goal is up. */
function fillsTooSlowly(run: Run, { batch = 1 }: Series, sample: Sample): boolean {
  const fillMs = ((batch - 1) * sample.clients * 1000) / sample.rate!;
  return fillMs > run.plan.p99Ms! && keptRate(run, sample);
}

/** In a short window, those due during one slow operation at its end would pass for a backlog, and halve the answer. */
function withoutLastMoment(sample: Sample): Sample {
  const due = Math.ceil((sample.rate! * (latencyMs(sample.service ?? sample.latency, 'p99') ?? 0)) / 1000);
  return { ...sample, unfinished: Math.max(0, sample.unfinished - due) };
}

/** Whether these repeats leave no doubt about which side of the goal p99 is on. */
function isClear({ plan, series }: Run, repeats: readonly Sample[]): boolean {
  const p99s = repeats.flatMap(({ latency }) => latencyMs(latency, 'p99') ?? []);
  const goals = p99s.map(() => plan.p99Ms!);
  return ['faster', 'slower'].includes(pairedVerdict(goals, p99s, ALPHA / series.length).outcome);
}

/** Whether they would miss the goal even if the rest of the fewest repeats had no slow operation. */
function isLost({ plan }: Run, repeats: readonly Sample[]): boolean {
  if (repeats.length === 0 || repeats.length >= FEWEST_CONFIRMING) return false;
  const slowShare = (0.01 * FEWEST_CONFIRMING) / repeats.length;
  return (quantileMs(mergeHistograms(repeats.map(({ latency }) => latency)), 1 - slowShare) ?? 0) > plan.p99Ms!;
}

/** `leftMs` is of this series' part of the budget. */
async function findCapacity(
  sampling: Sampling,
  series: Series,
  expected: Level[],
  leftMs: () => number,
): Promise<Capacity> {
  const { run } = sampling;
  const { plan } = run;
  // A search is decided by its samples, so a resumed one retraces its steps through those that it has.
  const tried = run.samples.filter((sample) => sample.purpose === 'search' && sample.series === series.id);
  const besideWindowsMs: number[] = [];
  async function take(step: SampleRequest): Promise<Sample> {
    expected = expected.slice(1);
    const known =
      step.purpose === 'search' && tried.find(({ clients, rate }) => clients === step.clients && rate === step.rate);
    if (known) return known;
    const beforeMs = sampling.elapsedMs();
    const sample = await sampling.takeSample(step, expected);
    besideWindowsMs.push(sampling.elapsedMs() - beforeMs - sample.seconds * 1000);
    return sample;
  }
  const briefSpan = (expectedMs: number): Span | undefined =>
    isAdaptive(plan) ? spanOf({ ...plan, capacity: false, sustainMs: undefined }, expectedMs) : undefined;
  const isHurried =
    sum(plan.clients.map((clients) => guessSampleMs(plan, series.database, clients))) > leftMs() * PEAK_SHARE;
  const flatOut: Sample[] = [];
  for (const clients of plan.clients) {
    const before = flatOut.at(-1);
    const span = isHurried ? briefSpan(before?.ops ? clients / khzOf(before) : 0) : undefined;
    flatOut.push(await take({ series, clients, repeat: 0, rate: undefined, purpose: 'search', span }));
  }
  const peakKhz = khzOf(maxBy(flatOut, khzOf)!);
  const { clients, latency } = flatOut.find((sample) => khzOf(sample) >= peakKhz * NEAR_PEAK)!;
  const meanLatencyMs = meanMs(latency) ?? 0;
  const span = briefSpan(meanLatencyMs);
  // One stall between two windows says nothing of the rest.
  const besideWindowMs = (): number => (besideWindowsMs.length > 0 ? Math.min(...besideWindowsMs.slice(-3)) : 0);
  const hasTimeFor = (samples: number): boolean =>
    leftMs() >= samples * (spanOf(plan, meanLatencyMs).windowMs + besideWindowMs());

  async function tryRate(rate: number): Promise<{ isMet: boolean; sample: Sample }> {
    const sample = await take({ series, clients, repeat: 0, rate, purpose: 'search', span });
    return { isMet: meetsGoal(run, [span ? withoutLastMoment(sample) : sample]), sample };
  }

  let holds = 0;
  async function bisect(high: number): Promise<void> {
    for (let step = 0, low = holds; step < CAPACITY_SEARCH_STEPS && high > low * CLOSE_ENOUGH; step++) {
      const isRough = low < high * BACK_OFF.usual;
      if (holds > 0 && !hasTimeFor(isRough ? FEWEST_CONFIRMING : 2 + RESERVED_SAMPLES)) return;
      const rate = rounded((low + high) / 2);
      const { isMet, sample } = await tryRate(rate);
      if (isMet) holds = rate;
      if (isMet || (holds === 0 && fillsTooSlowly(run, series, sample))) low = rate;
      else high = rate;
    }
  }
  const peakRate = peakKhz * 1000 * CLOSE_ENOUGH;
  await bisect(peakRate);
  // One window can be unlucky, and would cap the search for good. So a rate well above its end must fail too.
  for (let round = 0; round < MOST_REOPENINGS && holds > 0 && hasTimeFor(1 + RESERVED_SAMPLES); round++) {
    const rate = rounded(holds * WELL_ABOVE);
    if (!(await tryRate(rate)).isMet) break;
    holds = rate;
    await bisect(rate < peakRate ? peakRate : 2 * rate);
  }

  // One window can be lucky, so the rate must hold over all the repeats together, or a lower one is tried.
  for (let attempt = 0, rate = holds; attempt < MOST_CONFIRMATIONS && rate > 0; attempt++) {
    // A resumed run may have been at this rate before, and those repeats are part of its point.
    const repeats = sampling.run.samples.filter(
      (sample) => sample.series === series.id && sample.rate === rate && sample.purpose === 'result',
    );
    // More repeats are taken only while there would still be time to confirm a lower rate.
    const isEnough = (): boolean =>
      repeats.length >= repeatsOf(plan) ||
      (!hasTimeFor(RESERVED_SAMPLES + FEWEST_CONFIRMING) && isLost(run, repeats)) ||
      (isAdaptive(plan) &&
        repeats.length >= FEWEST_CONFIRMING &&
        (!hasTimeFor(1 + FEWEST_CONFIRMING) || isClear(run, repeats)));
    while (!isEnough() && repeats.every((sample) => keptRate(run, sample)))
      repeats.push(await take({ series, clients, repeat: repeats.length, rate, purpose: 'result' }));
    if (meetsGoal(run, repeats)) return { series: series.id, clients, rate };
    rate = rounded(rate * (hasTimeFor(RESERVED_SAMPLES) ? BACK_OFF.usual : BACK_OFF.lastTry));
  }
  return { series: series.id, clients, rate: null };
}

/** For each series in turn: the fewest clients that reach its peak, then the highest rate that meets the goal there. */
export const capacity: Schedule = async (sampling) => {
  const { plan, capacities, series: all } = sampling.run;
  const waiting = all.filter(({ id }) => !capacities.some(({ series }) => series === id));
  const levels = [
    ...plan.clients,
    ...new Array<number>(CAPACITY_SEARCH_STEPS + repeatsOf(plan)).fill(plan.clients[0]!),
  ];
  const span = sustainedSpanOf(sampling.run);
  const sustained = span ? all.map((series) => ({ series, clients: plan.clients[0]!, span })) : [];
  for (const [index, series] of waiting.entries()) {
    const expected = waiting.slice(index).flatMap((each) => levels.map((clients) => ({ series: each, clients })));
    const forOthersMs = Math.max(0, sampling.leftMs()) * (1 - 1 / (waiting.length - index));
    const leftMs = (): number => (isAdaptive(plan) ? sampling.leftMs() - forOthersMs : Infinity);
    await sampling.found(await findCapacity(sampling, series, [...expected, ...sustained], leftMs));
  }
};
