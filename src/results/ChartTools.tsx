import type { ReactNode } from 'react';
import { CHART_NAMES, CHART_STATISTICS, type Chart, type ChartKind, type ChartOptions } from '../../core/chart/spec.ts';
import { plural } from '../../core/base/format.ts';
import { Segments } from '../controls/fields.tsx';

/** Each of these is another view under the tab of the first. */
const UNDER: Partial<Record<ChartKind, ChartKind>> = {
  load: 'latency',
  percentiles: 'latency',
  cpu: 'why',
  queue: 'timeline',
};

interface Props {
  chart: Chart;
  kinds: ChartKind[];
  options: ChartOptions;
  levels?: number[];
  onChange(options: ChartOptions): void;
  /** A tab beside the charts. */
  queries?: { isShown: boolean; setShown(isShown: boolean): void };
  children?: ReactNode;
}

export function ChartTools({ chart, kinds, options, levels = [], onChange, queries, children }: Props): ReactNode {
  const { kind = kinds[0]! } = options;
  const set = (changes: ChartOptions): void => onChange({ ...options, ...changes });
  const { isLog = false } = chart.y;
  const isChart = !queries?.isShown;
  const isAtOneLevel = !isChart || ['timeline', 'percentiles', 'queue'].includes(kind);
  const tabOf = (each: ChartKind): ChartKind => kinds.find((other) => other === UNDER[each]) ?? each;
  const views = kinds.filter((each) => tabOf(each) === tabOf(kind));
  const tabs = kinds
    .filter((each) => tabOf(each) === each)
    .map((each): [ChartKind | 'queries', string] => [each, CHART_NAMES[each]]);
  function choose(chosen: ChartKind | 'queries'): void {
    queries?.setShown(chosen === 'queries');
    if (chosen !== 'queries') set({ kind: chosen, log: undefined });
  }
  return (
    <div className="row chart-tools">
      <Segments
        look="tabs"
        label="Chart"
        value={isChart ? tabOf(kind) : 'queries'}
        options={queries ? [...tabs, ['queries', 'Queries']] : tabs}
        onChange={choose}
      />
      {isChart && views.length > 1 && (
        <select aria-label="View" value={kind} onChange={({ target }) => choose(target.value as ChartKind)}>
          {views.map((each) => (
            <option key={each} value={each}>
              {CHART_NAMES[each]}
            </option>
          ))}
        </select>
      )}
      {children}
      {isChart && (kind === 'latency' || kind === 'load') && (
        <select
          aria-label="Latency statistic"
          value={options.statistic ?? 'p99'}
          onChange={({ target }) => set({ statistic: target.value as ChartOptions['statistic'] })}
        >
          {CHART_STATISTICS.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      {isAtOneLevel && levels.length > 1 && (
        <select
          aria-label="Client count"
          value={options.clients ?? chart.clients ?? levels.at(-1)}
          onChange={({ target }) => set({ clients: Number(target.value) })}
        >
          {levels.map((clients) => (
            <option key={clients} value={clients}>
              {plural(clients, 'client')}
            </option>
          ))}
        </select>
      )}
      {!isAtOneLevel && !['why', 'cpu', 'load', 'search'].includes(kind) && (
        <button className="quiet" aria-pressed={chart.hasBars} onClick={() => set({ bars: !chart.hasBars })}>
          Bars
        </button>
      )}
      {isChart && kind !== 'cpu' && kind !== 'why' && (
        <button className="quiet" aria-pressed={isLog} onClick={() => set({ log: !isLog })}>
          Log scale
        </button>
      )}
    </div>
  );
}
