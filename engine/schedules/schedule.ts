import type { Capacity, Run, Series } from '../../core/run/run.ts';
import type { Purpose, Sample } from '../../core/run/sample.ts';
import type { Span } from '../../core/plan/span.ts';
import type { Candidate, Tuning } from '../../core/tuning/tuning.ts';
import type { SeriesSpec } from '../../workers/messages.ts';
import type { Companion } from '../sampling/open-window.ts';

export interface Level {
  series: Series;
  clients: number;
  /** In place of the plan's. */
  span?: Span | undefined;
}

export interface SampleRequest extends Level {
  repeat: number;
  round?: number;
  rate: number | undefined;
  purpose: Purpose;
  /** Only this script runs. */
  script?: number;
  companion?: () => Companion;
}

/** All that a schedule can see and do. */
export interface Sampling {
  /** With every whole sample taken so far, those before a resume too. */
  readonly run: Run;
  /** `later` is a guess at what will follow, for the estimate of the time left. */
  takeSample(step: SampleRequest, later: readonly Level[]): Promise<Sample>;
  /** What is left of this sitting's budget. */
  leftMs(): number;
  found(capacity: Capacity): Promise<void>;
  /** Since this sitting began. */
  elapsedMs(): number;
  /** Makes a series that the plan did not have ready to sample, and gives it its facts. */
  addSeries(series: Series): Promise<Series>;
  /** Those that might serve these of a series' statements, and that it does not have. */
  indexesFor(series: Series, statements: readonly number[]): Promise<Candidate[]>;
  /** Lends a fresh copy of a series' data, with no clients on it. */
  onCopy<T>(series: Series, activity: string, use: (spec: SeriesSpec, signal: AbortSignal) => Promise<T>): Promise<T>;
  tuned(tuning: Tuning): Promise<void>;
}

export type Schedule = (sampling: Sampling) => Promise<void>;
