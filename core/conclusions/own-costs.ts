// What a change to the schema does to each script. In a mix, one script's time depends on the others': when scans
// stop emptying the caches and taking the cores, writes look faster too. So each script is measured alone.
import { groupsOf, maxBy } from '../base/collections.ts';
import { pairedVerdict, type PairedVerdict } from '../base/paired.ts';
import { ALPHA, median } from '../base/statistics.ts';
import { changedSeries } from '../plan/variants.ts';
import { meanMs, mergeHistograms } from '../run/histogram.ts';
import { latencyMs, PERCENTILES } from '../run/points.ts';
import type { Run, Series } from '../run/run.ts';
import type { Sample } from '../run/sample.ts';
import { pairedPercentiles } from './paired-samples.ts';
import { modeOf } from '../modes/index.ts';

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
    const timed = pairs.filter((pair) => pair.every(({ latency }) => latency.count > 0));
    const latencies = timed.map(([before, after]) => [before!.latency, after!.latency] as const);
    const sides = [latencies.map(([before]) => before), latencies.map(([, after]) => after)];
    const means = sides.map((side) => side.map((latency) => meanMs(latency)!));
    const worst = maxBy(pairs.flat(), failedShareOf);
    return {
      ...each,
      // The inverse of a time is a rate, so the sides change places.
      rate: timed.length > 0 ? pairedVerdict(means[1]!, means[0]!, alpha) : undefined,
      p99: timed.length > 0 ? pairedPercentiles(latencies, PERCENTILES.p99, alpha) : undefined,
      meanMs: means.map((list) => (list.length > 0 ? median(list) : undefined)),
      p99Ms: sides.map((side) => latencyMs(mergeHistograms(side), 'p99') ?? undefined),
      failedShare: worst ? failedShareOf(worst) : 0,
    };
  });
}
