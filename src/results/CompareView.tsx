import { useMemo, useState, type ReactNode } from 'react';
import { COMPARISON_CHARTS, comparisonChart } from '../../core/chart/comparison-charts.ts';
import type { ChartOptions } from '../../core/chart/spec.ts';
import { isInterleaved, METRICS, pairKey, type Metric } from '../../core/conclusions/compare.ts';
import { comparisonOf, type Comparing } from '../../core/export/index.ts';
import { comparisonReport } from '../../core/report/comparison-report.ts';
import { changesTable } from '../../core/export/tables.ts';
import { canInterleave, interleavedPlan } from '../../core/plan/interleave.ts';
import type { Run } from '../../core/run/run.ts';
import { DataTable } from '../controls/DataTable.tsx';
import { Segments, SelectField } from '../controls/fields.tsx';
import { attempt } from '../state/toasts.ts';
import { startFrom } from '../state/start.ts';
import { viewStore } from '../state/view.ts';
import { ChartTools } from './ChartTools.tsx';
import { ChartView } from './ChartView.tsx';
import { ExportMenu } from './ExportMenu.tsx';
import { Section } from '../controls/Section.tsx';
import { AnswerView } from './AnswerView.tsx';
import { Sections } from './Sections.tsx';

export function CompareView({ runs }: { runs: Run[] }): ReactNode {
  const [comparing, setComparing] = useState<Comparing>({ baseline: 0, pairings: {} });
  const [chosenMetric, setMetric] = useState<Metric>();
  const [chosen, setOptions] = useState<ChartOptions>({});
  const names = useMemo(() => comparisonOf(runs).sides.map(({ name }) => name), [runs]);
  const comparison = useMemo(() => comparisonOf(runs, comparing), [runs, comparing]);
  const { answer, sections } = useMemo(() => comparisonReport(comparison, { isForWindow: true }), [comparison]);
  const metric = chosenMetric ?? answer.metric;
  const options = { ...chosen, ...(metric === 'khz' ? { throughput: true } : { statistic: metric }) };
  const chart = comparisonChart(comparison, options);
  const { sides, pairs } = comparison;
  const changes = (
    <Section title="Changes" note="Corrected for the number of points.">
      <DataTable label="Changes" table={changesTable(comparison, metric)} />
    </Section>
  );
  const partners: [string, string][] = [
    ...sides[0]!.series.map(({ id, label }): [string, string] => [String(id), label]),
    ['', 'Nothing'],
  ];

  return (
    <article className="results">
      <div className="overview">
        <header className="row page-header">
          <span className="muted">Compared with</span>
          <select
            className="baseline"
            aria-label="Baseline"
            value={comparing.baseline}
            onChange={({ target }) => setComparing({ baseline: Number(target.value), pairings: {} })}
          >
            {names.map((name, index) => (
              <option key={index} value={index}>
                {name}
              </option>
            ))}
          </select>
          {isInterleaved(comparison) ? (
            <button onClick={() => viewStore.set({ ids: [runs[0]!.id] })}>Back to the run</button>
          ) : (
            canInterleave(comparison) && (
              <button onClick={() => attempt(() => startFrom(runs, interleavedPlan(comparison)))}>
                Run {runs.length === 2 ? 'both' : 'all'} again, interleaved
              </button>
            )
          )}
          <ExportMenu ids={runs.map(({ id }) => id)} chart={options} comparing={comparing} />
        </header>
        <AnswerView answer={answer} run={sides[0]!.run} whyNone="Nothing to compare" />
        <ChartTools
          chart={chart}
          kinds={COMPARISON_CHARTS}
          options={options}
          onChange={({ kind, log, bars }) => setOptions({ kind, log, bars })}
        >
          <Segments<Metric>
            label="Metric"
            value={metric}
            options={METRICS.map((each) => [each, each === 'khz' ? 'Rate' : each])}
            onChange={setMetric}
          />
        </ChartTools>
        <ChartView
          chart={chart}
          whyEmpty="No point is on both sides. Choose the pairs below, or run them again, interleaved."
        />
      </div>
      <Sections run={sides[0]!.run} sections={sections} views={{ changes }} />
      <Section title="Pairs">
        <div className="columns">
          {pairs.map((pair) => (
            <SelectField
              key={pairKey(pair)}
              label={`${sides[pair.side]!.name === pair.series.label ? '' : `${sides[pair.side]!.name}: `}${pair.series.label}, against`}
              value={String(pair.baseline?.id ?? '')}
              options={partners}
              onChange={(id) =>
                setComparing({
                  ...comparing,
                  pairings: { ...comparing.pairings, [pairKey(pair)]: id ? Number(id) : null },
                })
              }
            />
          ))}
        </div>
      </Section>
    </article>
  );
}
