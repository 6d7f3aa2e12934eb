import type { ReactNode } from 'react';
import type { ChartOptions } from '../../core/chart/spec.ts';
import { pointsOf } from '../../core/run/points.ts';
import { reportedSeries, type Run } from '../../core/run/run.ts';
import { annotateRun, deleteRuns } from '../state/history.ts';
import { startFrom } from '../state/start.ts';
import { attempt } from '../state/toasts.ts';
import { showApplication, viewStore } from '../state/view.ts';
import { ExportMenu } from './ExportMenu.tsx';
import { Dropdown } from '../controls/Dropdown.tsx';
import { catalogStore } from '../state/catalog.ts';
import { useStore } from '../state/store.ts';

/** A run's name, and what can be done with the whole of it once it has ended. */
export function RunHeader({ run, chart }: { run: Run; chart: ChartOptions }): ReactNode {
  const hasEnded = run.status !== 'running';
  const application = run.workloads[0]?.name ?? '';
  const isKept = useStore(catalogStore).ownWorkloads.some(({ name }) => name === application);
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
      {isKept && <button onClick={() => showApplication(application)}>All questions</button>}
      {hasEnded && <button onClick={() => startFrom([run], run.plan)}>Run again</button>}
      <ExportMenu ids={[run.id]} chart={chart} />
      {hasEnded && (
        <Dropdown summary="More">
          {reportedSeries(run).length > 1 && pointsOf(run).length > 0 && (
            <button onClick={() => viewStore.set({ ids: [run.id], compares: true })}>Compare series</button>
          )}
          <button onClick={() => attempt(() => deleteRuns([run]))}>Delete</button>
        </Dropdown>
      )}
    </header>
  );
}
