import { useMemo, useState, type ReactNode } from 'react';
import { answerOf } from '../../core/answer.ts';
import { chartKindsOf, runChart } from '../../core/chart/run-charts.ts';
import type { ChartOptions } from '../../core/chart/spec.ts';
import { ascending, unique } from '../../core/collections.ts';
import { environmentOf, loadFactsOf } from '../../core/describe.ts';
import { breakdownBlocks, settingsTable, statusText } from '../../core/export/report.ts';
import { plainTable } from '../../core/export/tables.ts';
import { castsDoubt, describeWhere } from '../../core/findings/index.ts';
import { latencyKind, pointsOf, type Point } from '../../core/points.ts';
import type { Run } from '../../core/run.ts';
import { call } from '../api.ts';
import { DataTable } from '../controls/DataTable.tsx';
import { Field } from '../controls/fields.tsx';
import { Published } from '../plan/PlanPreview.tsx';
import { attempt } from '../state/toasts.ts';
import type { Workbench } from '../state/use-workbench.ts';
import { ChartTools } from './ChartTools.tsx';
import { ChartView } from './ChartView.tsx';
import { ExportMenu } from './ExportMenu.tsx';
import { PointDialog } from './PointDialog.tsx';
import { PointsTable } from './PointsTable.tsx';

function Findings({ run }: { run: Run }): ReactNode {
  return (
    <ul className="findings" aria-label="Findings">
      {run.findings.map((finding, index) => (
        <li key={index}>
          <b className={castsDoubt(finding.code) ? 'code doubt' : 'code'}>{finding.code}</b>
          <div>
            {finding.evidence} {finding.nextStep}
            <small>{describeWhere(finding, run)}</small>
          </div>
        </li>
      ))}
    </ul>
  );
}

function Conditions({ run, onNotes }: { run: Run; onNotes(notes: string): void }): ReactNode {
  return (
    <>
      {breakdownBlocks(run, 3).map((block, index) =>
        block.kind === 'table' ? (
          <DataTable key={index} label="Time by statement" table={block.table} />
        ) : (
          block.kind === 'heading' && <h3 key={index}>Time by statement: {block.text}</h3>
        ),
      )}
      <Published figures={run.plan.published} />
      <h3>Machine and settings in force</h3>
      <div className="columns">
        <DataTable
          label="Machine"
          table={plainTable(['Item', 'Value'], [['Run', run.id], ...environmentOf(run), ...loadFactsOf(run)])}
        />
        <DataTable label="Settings in force" table={settingsTable(run)} />
      </div>
      <Field label="Notes">
        {(described) => (
          <textarea
            {...described}
            rows={3}
            defaultValue={run.notes}
            placeholder="What changed, and why you ran this"
            onBlur={({ target }) => target.value !== run.notes && onNotes(target.value)}
          />
        )}
      </Field>
    </>
  );
}

export function RunView({ run, bench }: { run: Run; bench: Workbench }): ReactNode {
  const [options, setOptions] = useState<ChartOptions>({});
  const [picked, setPicked] = useState<Point>();
  const points = useMemo(() => pointsOf(run), [run]);
  const chart = useMemo(() => runChart(run, options), [run, options]);
  const answer = useMemo(() => answerOf(run), [run]);
  const isRunning = run.status === 'running';
  const annotate = (words: { name?: string; notes?: string }): void =>
    attempt(() => call('annotateRun', { id: run.id, ...words }).then(bench.history.refresh));
  const remove = (): void => attempt(() => bench.history.remove(run).then(() => bench.setView({ ids: [] })));

  return (
    <article className="results" data-status={run.status}>
      <div className="stage">
        <header className="row">
          <input
            className="title"
            aria-label="Name of this run"
            maxLength={200}
            defaultValue={run.name}
            onKeyDown={(event) => event.key === 'Enter' && event.currentTarget.blur()}
            onBlur={({ target }) => target.value !== run.name && annotate({ name: target.value })}
          />
          {run.series.length > 1 && (
            <button disabled={isRunning} onClick={() => bench.setView({ ids: [run.id], compares: true })}>
              Compare series
            </button>
          )}
          <button disabled={isRunning} onClick={() => bench.startFrom([run], run.plan)}>
            Run again
          </button>
          <button disabled={isRunning} onClick={remove}>
            Delete
          </button>
          <ExportMenu ids={[run.id]} chart={options} />
        </header>
        {!isRunning && statusText(run) && (
          <p className={`banner row ${run.status}`} role="status">
            <span>{statusText(run)}</span>
            <button onClick={() => bench.startFrom([run], run.plan, run.id)}>Resume</button>
          </p>
        )}
        <ChartTools
          chart={chart}
          kinds={chartKindsOf(run)}
          options={options}
          levels={ascending(unique(points.map(({ clients }) => clients)))}
          onChange={setOptions}
        />
        <ChartView chart={chart} />
      </div>
      <section className="answer" aria-label="Answer">
        {answer.length === 0 && (
          <p className="muted">{isRunning ? 'The answer appears with the first results.' : 'Nothing was measured.'}</p>
        )}
        {answer.map((paragraph, index) => (
          <p key={index}>{paragraph}</p>
        ))}
        {run.notices.map((notice) => (
          <p key={notice} className="warning">
            {notice}
          </p>
        ))}
      </section>
      <Findings run={run} />
      {points.length > 0 && (
        <>
          <h3>
            Points <small>Latency is {latencyKind(run)}.</small>
          </h3>
          <PointsTable run={run} points={points} onPick={setPicked} />
        </>
      )}
      {!isRunning && <Conditions run={run} onNotes={(notes) => annotate({ notes })} />}
      {picked && (
        <PointDialog
          run={run}
          point={picked}
          hasPgbench={bench.catalog.postgres.hasPgbench}
          onClose={() => setPicked(undefined)}
        />
      )}
    </article>
  );
}
