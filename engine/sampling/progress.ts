import { clockMs } from '../../core/base/clock.ts';
import { sum } from '../../core/base/collections.ts';
import { formatKhz, plural } from '../../core/base/format.ts';
import { budgetMsOf, guessSampleMs, repeatsOf } from '../../core/plan/load.ts';
import type { Plan } from '../../core/plan/plan.ts';
import type { Progress } from '../../core/run/events.ts';
import type { Level, Step } from '../schedules/schedule.ts';

/** Says what a run is doing, and corrects its guess at the time left as samples finish. */
export class ProgressTracker {
  private readonly plan: Plan;
  private readonly spentBeforeMs: number;
  private readonly startedMs = clockMs();
  private readonly tookMs = new Map<string, number>();
  private guessedSoFarMs = 0;
  private current = { activity: '', beganMs: 0, endsAtMs: 0, laterMs: 0 };

  constructor(plan: Plan, spentBeforeMs = 0) {
    this.plan = plan;
    this.spentBeforeMs = spentBeforeMs;
  }

  get elapsedMs(): number {
    return clockMs() - this.startedMs;
  }

  begin(step: Step, later: readonly Level[]): void {
    const { series, clients, repeat, rate, probe, sustained } = step;
    const repeats = repeatsOf(this.plan);
    const details = [
      plural(clients, 'client'),
      this.plan.capacity && (rate ? `${sustained ? 'sustaining' : 'trying'} ${formatKhz(rate / 1000)}` : 'flat out'),
      !probe &&
        !(sustained && this.plan.capacity) &&
        !this.plan.tune &&
        repeats > 1 &&
        `repeat ${repeat + 1} of ${repeats}`,
    ];
    this.current = {
      activity: `${series.label}: ${details.filter(Boolean).join(', ')}`,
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
    // A tuning cannot tell what it will try next, only when it must end.
    const remainingMs = this.plan.tune
      ? Math.max(0, budgetMsOf(this.plan) - elapsedMs)
      : Math.max(0, endsAtMs - clockMs()) + laterMs;
    return { activity, share: elapsedMs / (elapsedMs + remainingMs || 1), remainingMs, liveKhz };
  }

  private expectedMs({ series, clients, sustained }: Level): number {
    if (sustained && this.plan.capacity) return this.plan.sustainMs!;
    const correction = this.tookMs.size >= 3 ? (clockMs() - this.startedMs) / this.guessedSoFarMs : 1;
    return (
      this.tookMs.get(`${series.id} ${clients}`) ?? guessSampleMs(this.plan, series.database, clients) * correction
    );
  }
}
