import type { Plan } from '../plan/plan.ts';
import { joinStretches, khzIn, type BreachKind, type Course, type Stretch } from './course.ts';
import { mergeHistograms, quantileMs } from './histogram.ts';
import type { StoredHistogram } from './sample.ts';

export const MOST_STRETCHES = 180;

/** `rate` is the window's own, which a capacity search chose. */
export type Goal = Pick<Plan, 'p99Ms' | 'targetRate' | 'rate'>;
export type Tick = Omit<Stretch, 'latency' | 'lowestKhz' | 'highestP99Ms'> & { latency: StoredHistogram };

interface Entry {
  stretch: Stretch;
  histogram: StoredHistogram;
}

function percentilesOf(histogram: StoredHistogram): Stretch['latency'] {
  if (histogram.count === 0) return undefined;
  return { p50Ms: quantileMs(histogram, 0.5)!, p99Ms: quantileMs(histogram, 0.99)!, maxMs: histogram.maxMs };
}

function joinEntries(entries: readonly Entry[]): Entry {
  const histogram = mergeHistograms(entries.map((entry) => entry.histogram));
  const stretch = joinStretches(entries.map((entry) => entry.stretch));
  return { stretch: { ...stretch, latency: percentilesOf(histogram) }, histogram };
}

function breachesIn(step: Stretch, { p99Ms, targetRate, rate }: Goal): BreachKind[] {
  const lengthMs = step.toMs - step.fromMs;
  // Where clients were at work and nothing ended, whatever they were doing took longer than the step.
  const isStalled = step.ops + step.errors === 0 && (rate === undefined || step.backlog > 0);
  const broken: Record<BreachKind, boolean> = {
    latency: (step.latency?.p99Ms ?? (isStalled ? lengthMs : 0)) > (p99Ms ?? Infinity),
    errors: step.errors > 0 && (p99Ms ?? targetRate) !== undefined,
    target: rate === undefined && khzIn(step) * 1000 < (targetRate ?? 0),
    backlog: rate !== undefined && step.backlog > Math.max(1, (rate * lengthMs) / 1000),
  };
  return (Object.keys(broken) as BreachKind[]).filter((kind) => broken[kind]);
}

/**
 * Keeps a window's course in bounded memory. When the stretches are too many, neighbours merge with their histograms,
 * so each is what it would have been if measured whole. The worst steps and the goal are judged before that.
 */
export class CourseLog {
  steps = 0;
  private readonly stepMs: number;
  private readonly goal: Goal;
  private entries: Entry[] = [];
  private stepsPerStretch = 1;
  private slowest: Stretch | undefined;
  private laggiest: Stretch | undefined;
  private breaches: Course['breaches'] = {};

  constructor(stepMs: number, goal: Goal) {
    this.stepMs = stepMs;
    this.goal = goal;
  }

  add(step: Tick): void {
    const latency = percentilesOf(step.latency);
    const stretch = { ...step, latency, lowestKhz: khzIn(step), highestP99Ms: latency?.p99Ms };
    this.judge(stretch);
    if (this.steps === MOST_STRETCHES * this.stepsPerStretch) {
      this.entries = [...Map.groupBy(this.entries, (_, index) => index >> 1).values()].map(joinEntries);
      this.stepsPerStretch *= 2;
    }
    const entry = { stretch, histogram: step.latency };
    this.entries.push(this.steps++ % this.stepsPerStretch === 0 ? entry : joinEntries([this.entries.pop()!, entry]));
  }

  /** Of every step so far. */
  get latency(): StoredHistogram {
    return mergeHistograms(this.entries.map(({ histogram }) => histogram));
  }

  /** There must have been a step. */
  get course(): Course {
    const { stepMs, entries, slowest, laggiest, breaches } = this;
    return { stepMs, stretches: entries.map(({ stretch }) => stretch), slowest: slowest!, laggiest, breaches };
  }

  private judge(step: Stretch): void {
    const { fromMs, toMs } = step;
    if (step.lowestKhz < (this.slowest?.lowestKhz ?? Infinity)) this.slowest = step;
    if ((step.highestP99Ms ?? 0) > (this.laggiest?.highestP99Ms ?? 0)) this.laggiest = step;
    for (const kind of breachesIn(step, this.goal)) {
      const { firstMs, totalMs } = this.breaches[kind] ?? { firstMs: fromMs, totalMs: 0 };
      this.breaches = { ...this.breaches, [kind]: { firstMs, totalMs: totalMs + toMs - fromMs } };
    }
  }
}
