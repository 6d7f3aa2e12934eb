import { clockMs } from '../../core/base/clock.ts';
import { sum } from '../../core/base/collections.ts';
import { plural } from '../../core/base/format.ts';
import { guessSampleMs } from '../../core/plan/load.ts';
import type { Plan } from '../../core/plan/plan.ts';
import type { Progress } from '../../core/run/events.ts';
import type { Level, SampleRequest } from '../schedules/schedule.ts';
import { modeOf } from '../../core/modes/index.ts';
import { guessSpanMs } from '../../core/plan/span.ts';

/** Says what a run is doing, and corrects its guess at the time left as samples finish. */
export class ProgressTracker {
  private readonly plan: Plan;
  private readonly budgetMs: number;
  private readonly spentBeforeMs: number;
  private readonly startedMs = clockMs();
  private readonly tookMs = new Map<string, number>();
  private guessedSoFarMs = 0;
  private current = { activity: '', beganMs: 0, endsAtMs: 0, laterMs: 0 };

  constructor(plan: Plan, budgetMs: number, spentBeforeMs = 0) {
    this.budgetMs = budgetMs;
    this.plan = plan;
    this.spentBeforeMs = spentBeforeMs;
  }

  get elapsedMs(): number {
    return clockMs() - this.startedMs;
  }

  get leftMs(): number {
    return this.budgetMs - this.spentBeforeMs - this.elapsedMs;
  }

  begin(step: SampleRequest, later: readonly Level[]): void {
    const { series, clients } = step;
    const details = [plural(clients, 'client'), ...modeOf(this.plan).activityOf(step)];
    this.current = {
      activity: `${series.label}: ${details.join(', ')}`,
      beganMs: clockMs(),
      endsAtMs: clockMs() + this.expectedMs(step),
      laterMs: sum(later.map((level) => this.expectedMs(level))),
    };
  }

  finish({ series, clients }: Level): void {
    this.tookMs.set(`${series.id} ${clients}`, clockMs() - this.current.beganMs);
    this.guessedSoFarMs += guessSampleMs(this.plan, series.database, clients);
  }

  now(liveKhz?: number): Progress {
    const { activity, endsAtMs, laterMs } = this.current;
    const elapsedMs = this.spentBeforeMs + this.elapsedMs;
    const knownMs = Math.max(0, endsAtMs - clockMs()) + laterMs;
    const remainingMs = modeOf(this.plan).isOpenEnded ? Math.max(knownMs, this.leftMs) : knownMs;
    return { activity, share: elapsedMs / (elapsedMs + remainingMs || 1), remainingMs, liveKhz };
  }

  private expectedMs({ series, clients, span }: Level): number {
    if (span) return guessSpanMs(this.plan, span, series.database, clients);
    const ratio = (clockMs() - this.startedMs) / this.guessedSoFarMs;
    // The first samples also start threads, so only a guess that is far out is corrected by them.
    const correction = this.tookMs.size >= 3 || (this.tookMs.size > 0 && ratio > 2) ? ratio : 1;
    return (
      this.tookMs.get(`${series.id} ${clients}`) ?? guessSampleMs(this.plan, series.database, clients) * correction
    );
  }
}
