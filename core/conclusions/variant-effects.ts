import { groupsOf } from '../base/collections.ts';
import { formatBytes, formatFigure, formatMs, formatShare, formatShort, NO_VALUE } from '../base/format.ts';
import { isBounded, type PairedVerdict } from '../base/paired.ts';
import { databaseOf } from '../databases/index.ts';
import { plainTable, type Table } from '../export/tables.ts';
import { changedSeries } from '../plan/variants.ts';
import type { Run, Series } from '../run/run.ts';
import { ownCostsOf, type OwnCost } from './own-costs.ts';
import { kind } from './statement.ts';

const MOST_SCRIPTS_NAMED = 4;
/** Below this ratio, a percentage reads better than a multiple. */
const MULTIPLES_FROM = 1.5;
const LEAST_SIZE_CHANGE = 0.005;
const MANY_FAILURES = 0.01;

const scriptName = (run: Run, { series, script }: OwnCost): string =>
  run.workloads[series.workload]!.scripts[script]!.name;

function speedText(ratio: number): string {
  const [gap, word] = ratio >= 1 ? [ratio, 'faster'] : [1 / ratio, 'slower'];
  return `${gap >= MULTIPLES_FROM ? `${formatShort(gap)}×` : formatShare(Math.abs(ratio - 1))} ${word}`;
}

function effectText({ rate, failedShare }: OwnCost): string {
  if (failedShare > MANY_FAILURES) return `fails ${formatShare(failedShare)} of the time`;
  if (!rate) return 'not measured';
  if (rate.outcome === 'same') return 'the same';
  return rate.outcome === 'undecided' ? `perhaps ${speedText(rate.ratio)}` : speedText(rate.ratio);
}

function sizeText(series: Series, baseline: Series): string | undefined {
  const [before, after] = [baseline.facts?.seededBytes, series.facts?.seededBytes];
  if (!before || after === undefined) return undefined;
  const growth = after / before - 1;
  const noun = databaseOf(series).isEmbedded ? 'file' : 'data';
  if (Math.abs(growth) < LEAST_SIZE_CHANGE) return `${noun} the same size`;
  return `${noun} ${formatShare(Math.abs(growth))} ${growth > 0 ? 'larger' : 'smaller'}, at ${formatBytes(after)}`;
}

export const variantEffects = kind(
  (run) => {
    const costs = ownCostsOf(run).filter(({ rate, failedShare }) => rate || failedShare > 0);
    return changedSeries(run.series).map((pair) => ({
      ...pair,
      costs: costs.filter(({ series }) => series === pair.series),
    }));
  },
  ({ series, baseline, costs }, run) => {
    const weightOf = ({ rate, failedShare }: OwnCost): number =>
      failedShare > MANY_FAILURES ? Infinity : rate?.outcome === 'undecided' ? 0 : Math.abs(Math.log(rate!.ratio));
    const named = costs.toSorted((a, b) => weightOf(b) - weightOf(a)).slice(0, MOST_SCRIPTS_NAMED);
    const parts = [
      ...named.map((cost) => `${scriptName(run, cost)} ${effectText(cost)}`),
      sizeText(series, baseline) ?? [],
    ].flat();
    const lead = costs.length > 0 ? `${series.label}, each script alone` : series.label;
    return parts.length > 0 ? { place: 'under', text: `${lead}: ${parts.join(', ')}.` } : [];
  },
);

const ratioText = (verdict: PairedVerdict | undefined): string =>
  verdict === undefined
    ? NO_VALUE
    : `${formatFigure(verdict.ratio)}×${isBounded(verdict) ? ` (${formatFigure(verdict.low)}–${formatFigure(verdict.high)})` : ''}`;
const fromTo = (times: OwnCost['meanMs']): string =>
  times.map((ms) => (ms === undefined ? NO_VALUE : formatMs(ms))).join(' → ');

/** For each change, what it does to each script alone. */
export function ownCostTables(run: Run): { title: string; table: Table }[] {
  const measured = ownCostsOf(run).filter(({ rate, failedShare }) => rate || failedShare > 0);
  return groupsOf(measured, ({ series }) => series.id).map((costs) => ({
    title: `${costs[0].series.label}: each script alone, at 1 client, against the baseline`,
    table: plainTable(
      ['Script', 'Effect', 'Speed (95 % interval)', 'Mean', 'p99', 'p99 ratio (95 % interval)', 'Pairs'],
      costs.map((cost) => [
        scriptName(run, cost),
        effectText(cost),
        ratioText(cost.rate),
        fromTo(cost.meanMs),
        fromTo(cost.p99Ms),
        ratioText(cost.p99),
        String(cost.rate?.pairs ?? 0),
      ]),
      2,
    ),
  }));
}
