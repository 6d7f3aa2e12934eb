// The window. It is sandboxed, and reaches the engine only through api.ts.
// Whatever it says or draws about a run comes from core/, so it agrees with the terminal and the exports.
import { createRoot } from 'react-dom/client';
import { onAppEvent } from './api.ts';
import { App } from './App.tsx';
import { Toasts } from './controls/Toasts.tsx';
import { followActivity } from './state/activity.ts';
import { catalogStore, loadCatalog } from './state/catalog.ts';
import { listenForCommands } from './state/commands.ts';
import { draftStore, replaceDraft } from './state/draft.ts';
import { refreshHistory } from './state/history.ts';
import { attempt, toast } from './state/toasts.ts';
import { viewStore } from './state/view.ts';
import './styles/base.css';
import './styles/layout.css';
import './styles/plan.css';
import './styles/tuning.css';
import './styles/results.css';
import './styles/chart.css';
import './styles/dialogs.css';
import './styles/workloads.css';
import './styles/why.css';
import './styles/application.css';

const root = createRoot(document.getElementById('root')!);
root.render(<Toasts />);
attempt(async () => {
  await loadCatalog();
  replaceDraft(catalogStore.value.lastPlan ?? catalogStore.value.presets[0]!.plan);
  // Whatever changes the plan leaves the first screen for it.
  draftStore.subscribe(() => viewStore.value.isStart && viewStore.set({ ids: [] }));
  refreshHistory();
  followActivity();
  listenForCommands();
  onAppEvent('history', refreshHistory);
  onAppEvent('damage', () => attempt(() => loadCatalog().then(refreshHistory)));
  onAppEvent('notice', ({ text }) => toast({ text }));
  root.render(<App />);
});
