import { fold, type Progress, type RunEvent } from '../../core/run/events.ts';
import { findingsOf } from '../../core/findings/index.ts';
import type { Activity } from '../../core/contracts/ipc.ts';
import type { Run } from '../../core/run/run.ts';
import { call, onAppEvent } from '../api.ts';
import { Store } from './store.ts';
import { viewStore } from './view.ts';

/** What the main process is running, if anything. `lastRun` outlives `run`, for while its saved copy loads. */
export const liveStore = new Store<{ name?: string; run?: Run; lastRun?: Run; queued: string[] }>({ queued: [] });
/** Apart, so that a tick repaints one line and not the chart. */
export const progressStore = new Store<Progress>({ activity: 'Preparing', share: 0 });

/** A redraw takes CPU from the next sample, so short samples are drawn several at a time. */
const REDRAW_EVERY_MS = 3000;

/** The run with every event folded in, which may be ahead of the one on screen. */
let latest: Run | undefined;
let drawn: { run?: Run; atMs: number } = { atMs: 0 };

function setRun(folded: Run | undefined, { name, queued } = liveStore.value): void {
  latest = folded;
  drawn = { run: folded, atMs: performance.now() };
  const { lastRun } = liveStore.value;
  const run = folded && { ...folded, findings: findingsOf(folded) };
  liveStore.set({ name, queued, run, lastRun: run ?? lastRun });
  if (run && run.id !== lastRun?.id && !viewStore.value.compares) viewStore.set({ ids: [run.id] });
}

function adopt({ current, queued }: Activity): void {
  if (current) progressStore.set(current.progress);
  setRun(current?.run, { name: current?.name, queued });
}

function follow(event: RunEvent): void {
  const waitedMs = performance.now() - drawn.atMs;
  if (event.type === 'progress') {
    progressStore.set(event);
    // A tick falls inside a window, so it draws only what the end of a sample has long failed to.
    if (latest !== drawn.run && waitedMs >= 2 * REDRAW_EVERY_MS) setRun(latest);
    return;
  }
  latest = fold(latest, event);
  const canWait = latest?.status === 'running' && latest.id === drawn.run?.id && drawn.run.samples.length > 0;
  if (!canWait || waitedMs >= REDRAW_EVERY_MS) setRun(latest);
}

/** Asks first, so that a reloaded window picks the run up again. */
export function followActivity(): void {
  void call('activity').then(adopt);
  onAppEvent('activity', ({ activity }) => adopt(activity));
  onAppEvent('compare', ({ ids }) => viewStore.set({ ids, compares: true }));
  onAppEvent('run', ({ event }) => follow(event));
}
