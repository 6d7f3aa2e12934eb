// A run on screen, live or saved. It reads from the top: the answer, the chart, why, the doubts, the table.
// Its figures and words come from core/, as those of the exports do.
import { useMemo, useState, type ReactNode } from 'react';
import { answerOf } from '../../core/conclusions/index.ts';
import { chartKindsOf, runChart } from '../../core/chart/run-charts.ts';
import type { ChartOptions } from '../../core/chart/spec.ts';
import { ascending, unique } from '../../core/base/collections.ts';
import { statusText } from '../../core/export/report.ts';
import { pointsOf, type Point } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { EmptyState } from '../controls/EmptyState.tsx';
import { startFrom } from '../state/start.ts';
import { AnswerView, Explanations } from './AnswerView.tsx';
import { Verdicts } from './AutoEffort.tsx';
import { ChartTools } from './ChartTools.tsx';
import { ChartView } from './ChartView.tsx';
import { Conditions } from './Conditions.tsx';
import { Findings, FindingsLink } from './Findings.tsx';
import { PointDialog } from './PointDialog.tsx';
import { PointsTable } from './PointsTable.tsx';
import { RunHeader } from './RunHeader.tsx';
import { TuningView } from './TuningView.tsx';
import { OwnCosts } from './OwnCosts.tsx';
import { Omissions } from './Omissions.tsx';

export function RunView({ run }: { run: Run }): ReactNode {
  const [options, setOptions] = useState<ChartOptions>({});
  const [picked, setPicked] = useState<Point>();
  const points = useMemo(() => pointsOf(run), [run]);
  const chart = useMemo(() => runChart(run, options), [run, options]);
  const answer = useMemo(() => answerOf(run), [run]);
  const isRunning = run.status === 'running';
  const whyUnfinished = !isRunning && statusText(run);
  const resume = <button onClick={() => startFrom([run], run.plan, run.id)}>Resume</button>;

  return (
    <article className="results" data-status={run.status}>
      <div className="overview">
        <RunHeader run={run} chart={options} />
        {whyUnfinished && run.samples.length === 0 ? (
          <EmptyState
            icon={run.status === 'failed' ? 'warning' : 'chart'}
            title="Nothing was measured"
            reason={whyUnfinished}
            isError={run.status === 'failed'}
          >
            {resume}
          </EmptyState>
        ) : (
          <>
            {whyUnfinished && (
              <p className={`banner row ${run.status}`} role="status">
                <span>{whyUnfinished}</span>
                {resume}
              </p>
            )}
            <AnswerView answer={answer} run={run} whyNone={isRunning ? 'Measuring…' : 'No answer yet'}>
              <FindingsLink run={run} />
            </AnswerView>
            {run.tuning ? (
              <TuningView run={run} tuning={run.tuning} />
            ) : (
              <>
                <ChartTools
                  chart={chart}
                  kinds={chartKindsOf(run)}
                  options={options}
                  levels={ascending(unique(points.map(({ clients }) => clients)))}
                  onChange={setOptions}
                />
                <ChartView
                  chart={chart}
                  whyEmpty={isRunning ? 'Measuring the first point…' : 'This run has no points to draw here.'}
                />
              </>
            )}
          </>
        )}
      </div>
      <Explanations answer={answer} run={run} />
      <OwnCosts run={run} />
      <Findings run={run} />
      <Omissions runs={[run]} />
      <Verdicts run={run} points={points} />
      {points.length > 0 && <PointsTable run={run} points={points} onPick={setPicked} />}
      {!isRunning && <Conditions run={run} />}
      {picked && <PointDialog run={run} point={picked} onClose={() => setPicked(undefined)} />}
    </article>
  );
}
