import { maxBy } from '../base/collections.ts';
import { plural } from '../base/format.ts';
import { pointsBySeries, type Point } from '../run/points.ts';
import type { Finding, FindingCode, Run } from '../run/run.ts';
import { processCount } from '../plan/concurrency.ts';
import type { Offer } from '../conclusions/statement.ts';
import type { Plan } from '../plan/plan.ts';

export interface Advice {
  /** For the terminal and the exports, so it may name flags. */
  nextStep: string;
  /** The same step by the names of the window's controls, where `nextStep` names a flag or a command. */
  inWindow?: string;
  /** The step as a change to the plan, which a button makes. Undefined where this plan leaves none to make. */
  offer?(plan: Plan): Offer | undefined;
}

export type AdvisedFinding = Finding & Advice;

export type Rule = (points: Point[], run: Run) => AdvisedFinding[];

/** Advice that sends the user to try an operation once, which the terminal and the window each do their own way. */
export const namingTryOnce = (words: (tryOnce: string) => string): Advice => ({
  nextStep: words('"Try once" (kilohertz try)'),
  inWindow: words('Try once in the SQL editor'),
});

export interface Observation {
  /** The point that scores highest speaks for the rest. */
  severity: number;
  evidence: string;
}

export function whereOf(points: readonly Point[]): Finding['where'] {
  return pointsBySeries(points).map((group) => ({
    series: group[0].series.id,
    clients: group.map(({ clients }) => clients),
  }));
}

/** One finding for all the points where `observe` sees something. */
export function perPoint(
  code: FindingCode,
  advice: string | Advice,
  observe: (point: Point, run: Run) => Observation | false,
): Rule {
  return (points, run) => {
    const seen = points.flatMap((point) => {
      const observation = observe(point, run);
      return observation ? [{ point, ...observation }] : [];
    });
    const worst = maxBy(seen, ({ severity }) => severity);
    if (!worst) return [];
    const example =
      seen.length > 1 ? ` (the worst: ${worst.point.series.label}, ${plural(worst.point.clients, 'client')})` : '';
    const where = whereOf(seen.map(({ point }) => point));
    const advised = typeof advice === 'string' ? { nextStep: advice } : advice;
    return [{ code, where, evidence: `${worst.evidence}${example}.`, ...advised }];
  };
}

/** For a rule that may advise a lock, which in an app of several processes would hold back only one's own clients. */
export const withLockAdvice =
  (ruleFor: (lockWouldHelp: boolean) => Rule): Rule =>
  (points, run) =>
    [true, false].flatMap((helps) =>
      ruleFor(helps)(
        points.filter(({ series, clients }) => (processCount(series, clients) === 1) === helps),
        run,
      ),
    );
