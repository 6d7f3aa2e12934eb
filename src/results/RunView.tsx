// A run on screen, live or saved. It reads from the top: the answer, the chart, and the sections of its report.
import { useMemo, useState, type ReactNode } from 'react';
import { chartKindsOf, runChart } from '../../core/chart/run-charts.ts';
import type { ChartOptions } from '../../core/chart/spec.ts';
import { ascending, unique } from '../../core/base/collections.ts';
import { WHAT_IS_SLOW } from '../../core/plan/questions.ts';
import { runReport } from '../../core/report/run-report.ts';
import { pointsOf, type Point } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { EmptyState } from '../controls/EmptyState.tsx';
import { startFrom } from '../state/start.ts';
import { AnswerView, Explanations } from './AnswerView.tsx';
import { ChartTools } from './ChartTools.tsx';
import { ChartView } from './ChartView.tsx';
import { NextQuestions } from './NextQuestions.tsx';
import { QueriesView } from './QueriesView.tsx';
import { NotesLink } from './Notes.tsx';
import { PointDialog } from './PointDialog.tsx';
import { PointsTable } from './PointsTable.tsx';
import { RunHeader } from './RunHeader.tsx';
import { TuningView } from './TuningView.tsx';
import { Sections } from './Sections.tsx';
import { Section } from '../controls/Section.tsx';
import { annotateRun } from '../state/history.ts';

export function RunView({ run }: { run: Run }): ReactNode {
  const [options, setOptions] = useState<ChartOptions>({});
  const [showsQueries, setShowsQueries] = useState(run.name.endsWith(WHAT_IS_SLOW));
  const [picked, setPicked] = useState<Point>();
  const points = useMemo(() => pointsOf(run), [run]);
  const chart = useMemo(() => runChart(run, options), [run, options]);
  const report = useMemo(() => runReport(run, { isForWindow: true }), [run]);
  const { answer } = report;
  const isRunning = run.status === 'running';
  const whyUnfinished = !isRunning && report.status;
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
              <NotesLink report={report} />
            </AnswerView>
            <NextQuestions run={run} points={points} />
            {run.tuning ? (
              <TuningView run={run} tuning={run.tuning} />
            ) : (
              <>
                <ChartTools
                  chart={chart}
                  kinds={chartKindsOf(run)}
                  options={options}
                  // A search has one point for each series, at whatever clients it chose.
                  levels={
                    run.capacities.length > 0 && showsQueries
                      ? []
                      : ascending(unique(points.map(({ clients }) => clients)))
                  }
                  onChange={setOptions}
                  queries={points.length > 0 ? { isShown: showsQueries, setShown: setShowsQueries } : undefined}
                />
                {showsQueries && points.length > 0 ? (
                  <QueriesView run={run} points={points} clients={options.clients} />
                ) : (
                  <ChartView
                    chart={chart}
                    whyEmpty={isRunning ? 'Measuring the first point…' : 'This run has no points to draw here.'}
                    onPick={({ series, clients }) =>
                      setPicked(points.find((each) => each.series.id === series && each.clients === clients))
                    }
                  />
                )}
              </>
            )}
          </>
        )}
      </div>
      <Explanations answer={answer} run={run} />
      <Sections
        run={run}
        sections={report.sections.filter(({ brief }) => brief || !isRunning)}
        views={{ tuning: null, points: <PointsTable run={run} points={points} onPick={setPicked} /> }}
      />
      {!isRunning && (
        <Section title="Notes">
          <textarea
            aria-label="Notes"
            rows={3}
            defaultValue={run.notes}
            placeholder="What changed, and why you ran this"
            onBlur={({ target }) => target.value !== run.notes && annotateRun(run, { notes: target.value })}
          />
        </Section>
      )}
      {picked && <PointDialog run={run} point={picked} onClose={() => setPicked(undefined)} />}
    </article>
  );
}
