import { formatTimeSpan } from '../core/base/format.ts';
import { whyNoVerdict } from '../core/conclusions/coverage.ts';
import { verdictRecords, type VerdictRecord } from '../core/conclusions/verdict-records.ts';
import type { EngineEvent } from '../core/contracts/engine.ts';
import { canMeasureMore, guessRunMs, isAdaptive } from '../core/plan/load.ts';
import { fold } from '../core/run/events.ts';
import { resumeCommand } from '../core/run/resume-command.ts';
import type { Run } from '../core/run/run.ts';

const LONG_RUN_MS = 55_000;

/** For a long run whose length came from its effort alone. */
export function autoHint({ plan, series, samples }: Run): string[] {
  const auto = { ...plan, effort: 'auto' } as const;
  const [ms, autoMs] = [guessRunMs(plan, series), guessRunMs(auto, series)];
  if (samples.length > 0 || ms < LONG_RUN_MS || !isAdaptive(auto) || autoMs >= ms) return [];
  return [`This will take about ${formatTimeSpan(ms)}. With --effort auto, it stops once the question is answered.`];
}

export const moreHint = (run: Run): string[] =>
  run.status === 'done' &&
  canMeasureMore(run.plan) &&
  !whyNoVerdict(run) &&
  verdictRecords(run).some(({ verdict }) => verdict === 'undecided')
    ? [`Some comparisons are undecided. Measure more with "${resumeCommand(run)}".`]
    : [];

/** Follows a run's events, and returns the verdicts that each has brought. */
export function verdictWatcher(): (event: EngineEvent) => VerdictRecord[] {
  let run: Run | undefined;
  const told = new Set<string>();
  return (event) => {
    if (event.type !== 'started' && event.type !== 'sample') return [];
    run = fold(run, event)!;
    if (!canMeasureMore(run.plan)) return [];
    const keyOf = ({ series, clients, verdict }: VerdictRecord): string => `${series} ${clients} ${verdict}`;
    const news = verdictRecords(run).filter((each) => each.verdict !== 'undecided' && !told.has(keyOf(each)));
    for (const each of news) told.add(keyOf(each));
    return event.type === 'sample' ? news : [];
  };
}
