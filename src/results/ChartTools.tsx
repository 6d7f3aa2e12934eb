import type { ReactNode } from 'react';
import { CHART_NAMES, CHART_STATISTICS, type Chart, type ChartKind, type ChartOptions } from '../../core/chart/spec.ts';
import { plural } from '../../core/base/format.ts';
import { Segments } from '../controls/fields.tsx';

interface Props {
  chart: Chart;
  kinds: ChartKind[];
  options: ChartOptions;
  levels?: number[];
  onChange(options: ChartOptions): void;
  children?: ReactNode;
}

export function ChartTools({ chart, kinds, options, levels = [], onChange, children }: Props): ReactNode {
  const { kind = kinds[0]! } = options;
  const set = (changes: ChartOptions): void => onChange({ ...options, ...changes });
  const { isLog = false } = chart.y;
  const isAtOneLevel = ['timeline', 'percentiles', 'queue'].includes(kind);
  return (
    <div className="row chart-tools">
      <Segments
        look="tabs"
        label="Chart"
        value={kind}
        options={kinds.map((each) => [each, CHART_NAMES[each]])}
        onChange={(chosen) => set({ kind: chosen, log: undefined })}
      />
      {children}
      {(kind === 'latency' || kind === 'load') && (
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
      {kind !== 'cpu' && kind !== 'why' && (
        <button className="quiet" aria-pressed={isLog} onClick={() => set({ log: !isLog })}>
          Log
        </button>
      )}
    </div>
  );
}
