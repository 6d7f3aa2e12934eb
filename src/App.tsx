import { useEffect, useRef, type ReactNode } from 'react';
import { parsePlan } from '../core/plan/plan.ts';
import { call } from './api.ts';
import { ApplicationPage } from './application/ApplicationPage.tsx';
import { Toasts } from './controls/Toasts.tsx';
import { Dialogs } from './dialogs/Dialogs.tsx';
import { Advanced, ADVANCED_FIELDS } from './plan/Advanced.tsx';
import { PlanBar } from './plan/PlanBar.tsx';
import { PlanPreview } from './plan/PlanPreview.tsx';
import { CompareView } from './results/CompareView.tsx';
import { RunView } from './results/RunView.tsx';
import { UnreadableRun } from './results/UnreadableRun.tsx';
import { Sidebar } from './sidebar/Sidebar.tsx';
import { StartPage } from './start/StartPage.tsx';
import { liveStore } from './state/activity.ts';
import { catalogStore } from './state/catalog.ts';
import { draftStore } from './state/draft.ts';
import { importRuns, useRuns } from './state/history.ts';
import { useStore } from './state/store.ts';
import { attempt } from './state/toasts.ts';
import { advancedStore, dialogStore, viewStore } from './state/view.ts';

const REMEMBER_AFTER_MS = 500;

function Content(): ReactNode {
  const { ids, compares, isStart, application } = useStore(viewStore);
  const workload = useStore(catalogStore).ownWorkloads.find(({ name }) => name === application);
  const live = useStore(liveStore);
  const isLive = !compares && ids[0] !== undefined && ids[0] === live.run?.id;
  const { saved, unreadable } = useRuns(isLive ? [] : ids);
  if (workload) return <ApplicationPage workload={workload} />;
  if (ids.length === 0) return isStart ? <StartPage /> : <PlanPreview />;
  const damaged = unreadable.find(({ id }) => !isLive && ids.includes(id));
  if (damaged) return <UnreadableRun run={damaged} />;
  if (compares) return saved.map(({ id }) => id).join() === ids.join() && <CompareView key={ids.join()} runs={saved} />;
  const run = isLive ? live.run : [...saved, live.lastRun].find((each) => each?.id === ids[0]);
  return run && <RunView key={run.id} run={run} />;
}

export function App(): ReactNode {
  const { typed, plan, isForeign, problem, edition } = useStore(draftStore);
  const page = useRef<HTMLDivElement>(null);
  useEffect(() => viewStore.subscribe(() => page.current?.scrollTo(0, 0)), []);
  // An application's questions bring their own plans.
  const hasPlan = useStore(viewStore).application === undefined;
  const isAdvancedOpen = useStore(advancedStore);
  useEffect(() => {
    // A mistake must not be out of sight.
    if (ADVANCED_FIELDS.includes(problem?.field ?? '')) advancedStore.set(true);
  }, [problem, isAdvancedOpen]);
  useEffect(() => {
    const timer =
      plan && !isForeign
        ? setTimeout(() => attempt(() => call('rememberPlan', parsePlan(typed))), REMEMBER_AFTER_MS)
        : undefined;
    return () => clearTimeout(timer);
  }, [typed, plan, isForeign]);

  return (
    <>
      <div
        className="window"
        onDragOver={(event) => event.preventDefault()}
        onDrop={(event) => {
          if (dialogStore.value) return;
          event.preventDefault();
          for (const file of event.dataTransfer.files) attempt(() => importRuns(file));
        }}
      >
        <button className="skip" onClick={() => document.querySelector<HTMLElement>('main button')!.focus()}>
          Skip to the plan
        </button>
        <Sidebar />
        <main>
          {hasPlan && <PlanBar />}
          {hasPlan && isAdvancedOpen && <Advanced key={edition} />}
          <div ref={page} className="content">
            <Content />
          </div>
        </main>
        <Dialogs />
      </div>
      <Toasts />
    </>
  );
}
