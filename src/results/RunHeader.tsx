import type { ReactNode } from 'react';
import type { ChartOptions } from '../../core/chart/spec.ts';
import { pointsOf } from '../../core/run/points.ts';
import { reportedSeries, type Run } from '../../core/run/run.ts';
import { annotateRun, deleteRun } from '../state/history.ts';
import { startFrom } from '../state/start.ts';
import { attempt } from '../state/toasts.ts';
import { rehearseChange, tryChange, viewStore } from '../state/view.ts';
import { MeasureMore } from './MeasureMore.tsx';
import { ExportMenu } from './ExportMenu.tsx';
import { modeOf } from '../../core/modes/index.ts';

/** A run's name, and what can be done with the whole of it once it has ended. */
export function RunHeader({ run, chart }: { run: Run; chart: ChartOptions }): ReactNode {
  return (
    <header className="row page-header">
      <input
        className="title"
        aria-label="Name of this run"
        maxLength={200}
        defaultValue={run.name}
        onKeyDown={(event) => event.key === 'Enter' && event.currentTarget.blur()}
        onBlur={({ target }) => target.value !== run.name && annotateRun(run, { name: target.value })}
      />
      {run.status !== 'running' && (
        <>
          <MeasureMore run={run} />
          {reportedSeries(run).length > 1 && pointsOf(run).length > 0 && (
            <button onClick={() => viewStore.set({ ids: [run.id], compares: true })}>Compare series</button>
          )}
          {!run.plan.inPlace && !modeOf(run.plan).makesChanges && (
            <button onClick={() => tryChange()}>Try a change</button>
          )}
          {!run.plan.inPlace && <button onClick={rehearseChange}>Rehearse a change</button>}
          <button onClick={() => startFrom([run], run.plan)}>Run again</button>
          <button onClick={() => attempt(() => deleteRun(run))}>Delete</button>
        </>
      )}
      <ExportMenu ids={[run.id]} chart={chart} />
    </header>
  );
}
