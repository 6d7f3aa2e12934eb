// The measurements of a tuning: series for sets of changes, rounds in random order, and the budget that they share.
import { mean } from '../../core/base/collections.ts';
import { inPairedOrder, isBounded, widened, type PairedVerdict } from '../../core/base/paired.ts';
import { failedShareOf } from '../../core/conclusions/compare.ts';
import { byValue, measureOf, type Measure } from '../../core/conclusions/measures.ts';
import { budgetMsOf } from '../../core/plan/load.ts';
import { meanMs } from '../../core/run/histogram.ts';
import { latencyMs, pointsOf } from '../../core/run/points.ts';
import type { Run, Series } from '../../core/run/run.ts';
import type { Sample } from '../../core/run/sample.ts';
import { seriesWith } from '../../core/tuning/candidates.ts';
import type { Candidate, Effect } from '../../core/tuning/tuning.ts';
import type { Sampling } from '../schedules/schedule.ts';
import { LATENCIES_PER_WINDOW, spanBy, type Span } from '../../core/plan/span.ts';
import { comparePairs } from '../../core/conclusions/changes.ts';

const USUAL_WINDOW = { warmupMs: 200, windowMs: 500 };
/** Fewer leave no operation beyond p99. */
const OPS_FOR_P99 = 200;
/** A change under which this much more of the work fails has not made it faster. */
const MOST_ADDED_FAILURES = 0.01;
const RECENT_SAMPLES = 10;

/** One round's sample without a change, and with it. */
export type Pair = [before: Sample, after: Sample];

const speedBy = ({ valueOf, higherIsFaster }: Measure, sample: Sample): number =>
  sample.ops === 0 ? 0 : (valueOf(sample) ?? Infinity) ** (higherIsFaster ? 1 : -1);

/** Of speeds: the rate, or at a fixed rate the inverse of p99. A side that finishes nothing, or fails more, has none. */
export function verdictOf(pairs: readonly Pair[], alpha: number): PairedVerdict {
  const measure = measureOf(pairs[0]?.[0].rate === undefined ? 'khz' : 'p99');
  const [before, after] = [pairs.map(([first]) => first), pairs.map(([, second]) => second)];
  const failing = failedShareOf(after) > failedShareOf(before) + MOST_ADDED_FAILURES ? after : [];
  const speedOf = (sample: Sample): number => (failing.includes(sample) ? 0 : speedBy(measure, sample));
  if (pairs.flat().some((sample) => speedOf(sample) === 0))
    return comparePairs(pairs, byValue(speedOf, 'higher is better'), alpha);
  const verdict = comparePairs(pairs, measure, alpha);
  const { ratio, low, high } = verdict;
  return measure.higherIsFaster ? verdict : { ...verdict, ratio: 1 / ratio, low: 1 / high, high: 1 / low };
}

/** With the ratio of the two figures that the run shows, so that a reader who divides them gets it. */
export function asShown(verdict: PairedVerdict, run: Run): PairedVerdict {
  const [before, after] = pointsOf(run).map(({ rate, khz, latency }) =>
    rate === undefined ? khz : 1 / (latencyMs(latency, 'p99') ?? Infinity),
  );
  if (verdict.outcome !== 'faster' || !before || !after) return verdict;
  return { ...widened(verdict, after / before, after / before), ratio: after / before };
}

export const effectOf = ({ ratio, low, high }: PairedVerdict): Effect =>
  isBounded({ low, high }) ? { ratio, low, high } : { ratio };

export class Trials {
  readonly baseline: Series;
  readonly clients: number;
  private readonly sampling: Sampling;
  private readonly spentBeforeMs: number;
  private readonly tookMs: number[] = [];

  constructor(sampling: Sampling) {
    const { series, plan, tuning } = sampling.run;
    this.sampling = sampling;
    this.baseline = series[0]!;
    this.clients = plan.clients.at(-1)!;
    this.spentBeforeMs = tuning?.spentMs ?? 0;
  }

  get spentMs(): number {
    return this.spentBeforeMs + this.sampling.elapsedMs();
  }

  get nextRepeat(): number {
    return (this.sampling.run.samples.at(-1)?.repeat ?? -1) + 1;
  }

  /** How many more samples fit before this share of the budget is spent. */
  samplesUntil(share: number): number {
    const eachMs = this.tookMs.length > 0 ? mean(this.tookMs.slice(-RECENT_SAMPLES)) : 2 * USUAL_WINDOW.windowMs;
    return Math.floor((share * budgetMsOf(this.sampling.run.plan) - this.spentMs) / eachMs);
  }

  /** Throws if the database refuses one of the changes. */
  async seriesFor(changes: readonly Candidate[]): Promise<Series> {
    if (changes.length === 0) return this.baseline;
    const { series } = this.sampling.run;
    const wanted = seriesWith(this.baseline, changes, series.length);
    return series.find(({ variant }) => variant === wanted.variant) ?? this.sampling.addSeries(wanted);
  }

  samplesOf({ id }: Series): Sample[] {
    return this.sampling.run.samples.filter(({ series }) => series === id);
  }

  /** A sample of each, taken in random order and returned in theirs. Only results are drawn and reported. */
  async round(all: readonly Series[], isResult = false): Promise<Sample[]> {
    const { sampling, clients, nextRepeat: repeat } = this;
    const step = {
      clients,
      repeat,
      rate: sampling.run.plan.rate,
      span: this.spanFor(all),
      purpose: isResult ? 'result' : 'search',
    } as const;
    const samples: Sample[] = [];
    for (const series of inPairedOrder(all, repeat, sampling.run.seed)) {
      const beganMs = sampling.elapsedMs();
      samples[all.indexOf(series)] = await sampling.takeSample({ ...step, series }, []);
      this.tookMs.push(sampling.elapsedMs() - beganMs);
    }
    return samples;
  }

  /** Adds pairs until `isSettled`, or until this share of the budget is spent. */
  async compare(
    sides: [Series, Series],
    until: { share: number; alpha: number; isSettled(verdict: PairedVerdict): boolean },
    earlier?: Pair[],
  ): Promise<PairedVerdict> {
    const pairs = [...(earlier ?? [])];
    while (!until.isSettled(verdictOf(pairs, until.alpha)) && this.samplesUntil(until.share) >= 2)
      pairs.push((await this.round(sides, earlier !== undefined)) as Pair);
    return verdictOf(pairs, until.alpha);
  }

  /** All of a round get one window, long enough for the slowest of them. */
  private spanFor(all: readonly Series[]): Span {
    const { plan } = this.sampling.run;
    const { rate } = plan;
    const latest = all.flatMap((series) => this.samplesOf(series).at(-1) ?? []);
    const slowestMs = Math.max(0, ...latest.map(({ latency, seconds }) => meanMs(latency) ?? seconds * 1000));
    const neededMs = rate === undefined ? LATENCIES_PER_WINDOW * slowestMs : (OPS_FOR_P99 * 1000) / rate;
    return spanBy({ usual: USUAL_WINDOW, fixed: plan }, neededMs);
  }
}
