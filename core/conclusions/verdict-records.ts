// Auto effort's verdicts, for programs and for showing as they are reached.
import { pointsOf } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import type { Metric, Verdict } from './changes.ts';
import { levelText } from './contrast-text.ts';
import { contrastsOf } from './contrasts.ts';
import { whyNoVerdict } from './coverage.ts';

export interface VerdictRecord {
  /** Series ids. */
  baseline: number;
  series: number;
  clients: number;
  metric: Metric;
  /** Of `series`, against the baseline. */
  verdict: Verdict;
  /** Of its figure to the baseline's. Null where there is none, or too few pairs bound it. */
  ratio: number | null;
  low: number | null;
  high: number | null;
  text: string;
}

const ratioOf = (percent: number | null): number | null => (percent === null ? null : 1 + percent / 100);

export function verdictRecords(run: Run): VerdictRecord[] {
  const reason = whyNoVerdict(run);
  const withheld = { verdict: 'undecided', ratio: null, low: null, high: null, text: `No winner: ${reason}.` } as const;
  return contrastsOf(run, pointsOf(run)).flatMap((contrast) =>
    contrast.levels.map((level) => ({
      baseline: contrast.baseline.id,
      series: contrast.series.id,
      clients: level.clients,
      metric: contrast.metric,
      verdict: level.change.verdict,
      ratio: ratioOf(level.change.percent),
      low: ratioOf(level.change.lowPercent),
      high: ratioOf(level.change.highPercent),
      text: levelText(contrast, level),
      ...(reason && withheld),
    })),
  );
}
