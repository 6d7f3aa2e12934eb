// What a change to the schema does to each script. In a mix, one script's time depends on the others': when scans
// stop emptying the caches and taking the cores, writes look faster too. So each script is measured alone.
import { groupsOf, maxBy } from '../base/collections.ts';
import type { PairedVerdict } from '../base/paired.ts';
import { ALPHA } from '../base/statistics.ts';
import { changedSeries } from '../plan/variants.ts';
import { meanMs } from '../run/histogram.ts';
import type { Run, Series } from '../run/run.ts';
import type { Sample } from '../run/sample.ts';
import { byValue, measureOf, type Measure } from './measures.ts';
import { modeOf } from '../modes/index.ts';
import { comparePairs } from './changes.ts';

const MOST_SCRIPTS = 12;

export interface OwnCost {
  series: Series;
  baseline: Series;
  script: number;
  /** Of the rate alone. Undefined until both have finished an operation. */
  rate: PairedVerdict | undefined;
  p99: PairedVerdict | undefined;
  /** The baseline's, then the variant's. */
  meanMs: (number | undefined)[];
  p99Ms: (number | undefined)[];
  /** The share of operations that failed, on the worse side. */
  failedShare: number;
}

/** The heaviest scripts of a mix. A workload of one script needs no samples of its own. */
function scriptsOf({ workloads }: Run, series: Series): number[] {
  const running = [...workloads[series.workload]!.scripts.entries()].filter(([, { weight }]) => weight > 0);
  const heaviest = running.sort(([, a], [, b]) => b.weight - a.weight).slice(0, MOST_SCRIPTS);
  return running.length > 1 ? heaviest.map(([script]) => script).sort((a, b) => a - b) : [];
}

const failedShareOf = ({ scripts, script }: Sample): number => {
  const { count = 0, errors = 0 } = scripts[script!] ?? {};
  return errors && errors / (count + errors);
};

const byMean = byValue(({ latency }) => meanMs(latency), 'lower is better');
const byPace = byValue(({ latency }) => 1 / meanMs(latency)!, 'higher is better');

export function ownCostsOf(run: Run): OwnCost[] {
  if (modeOf(run.plan).makesChanges) return [];
  const wanted = changedSeries(run.series).flatMap((pair) =>
    scriptsOf(run, pair.series).map((script) => ({ ...pair, script })),
  );
  // Half of the 5 % is for the verdicts on the whole mix. Each script has one on its rate and one on its p99.
  const alpha = ALPHA / 2 / (2 * wanted.length);
  const alone = run.samples.filter(({ script }) => script !== undefined);
  return wanted.map((each) => {
    const ids = [each.baseline.id, each.series.id];
    const own = alone.filter(({ series, script }) => script === each.script && ids.includes(series));
    const pairs = groupsOf(own, ({ repeat }) => repeat)
      .map((round) => ids.flatMap((id) => round.findLast(({ series }) => series === id) ?? []))
      .filter((pair) => pair.length === 2);
    const timed = pairs.flatMap(([before, after]) =>
      before!.latency.count > 0 && after!.latency.count > 0 ? [[before!, after!] as const] : [],
    );
    const sides = [timed.map(([before]) => before), timed.map(([, after]) => after)];
    const verdictBy = (measure: Measure): PairedVerdict | undefined =>
      timed.length > 0 ? comparePairs(timed, measure, alpha) : undefined;
    const figuresBy = ({ figureOf }: Measure): (number | undefined)[] =>
      sides.map((side) => (side.length > 0 ? figureOf(side) : undefined));
    const worst = maxBy(pairs.flat(), failedShareOf);
    return {
      ...each,
      rate: verdictBy(byPace),
      p99: verdictBy(measureOf('p99')),
      meanMs: figuresBy(byMean),
      p99Ms: figuresBy(measureOf('p99')),
      failedShare: worst ? failedShareOf(worst) : 0,
    };
  });
}
