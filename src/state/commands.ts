import { errorOf, type Problem } from '../../core/base/errors.ts';
import type { MenuCommand } from '../../core/contracts/ipc-names.ts';
import { parsePlan, type Plan } from '../../core/plan/plan.ts';
import { targetKind } from '../../core/databases/target.ts';
import { call, onAppEvent } from '../api.ts';
import { draftStore, refuseDraft } from './draft.ts';
import { importRuns } from './history.ts';
import { start } from './start.ts';
import { attempt, toast } from './toasts.ts';
import { dialogStore, showPlan } from './view.ts';

function validPlan(): Plan {
  const { plan, problem, typed } = draftStore.value;
  if (!plan) throw errorOf(problem!);
  return parsePlan(typed);
}

const dataNote = (lacksData: boolean): string => (lacksData ? ' Your rows and values are named, not included.' : '');

async function savePlan(withData: boolean): Promise<void> {
  const saved = await call('savePlanFile', { plan: validPlan(), withData });
  if (saved) toast({ text: `Saved ${saved.path}${saved.lacksData ? '.' : ''}${dataNote(saved.lacksData)}` });
}

async function copyCommand(withData: boolean): Promise<void> {
  const { lacksData } = await call('copyCommand', { plan: validPlan(), withData });
  toast({ text: `Copied the command.${dataNote(lacksData)}` });
}

const COMMANDS: Record<MenuCommand, () => unknown> = {
  run: () => draftStore.value.plan && start(draftStore.value.typed, draftStore.value.isForeign),
  stop: () => call('stop'),
  import: importRuns,
  doctor: () => dialogStore.set({ kind: 'doctor' }),
  'new-workload': () => dialogStore.set({ kind: 'workload', isNew: true }),
  'open-plan': () => call('openPlanFile').then((plan) => plan && showPlan(plan, true)),
  'save-plan': () => savePlan(false),
  'save-plan-with-data': () => savePlan(true),
  'copy-command': () => copyCommand(false),
  'copy-command-with-data': () => copyCommand(true),
};

export const perform = (command: MenuCommand): void => attempt(COMMANDS[command]);

function showRefusal({ problem, plan }: { problem: Problem; plan: Plan }): void {
  const url = plan.databases.find((target) => targetKind(target) === 'server');
  if (problem.field === 'password' && url) dialogStore.set({ kind: 'connection', url, reason: problem.message });
  else if (JSON.stringify(plan) === JSON.stringify(draftStore.value.plan)) refuseDraft(problem);
  else toast({ text: `${plan.name || 'A queued plan'} could not start. ${problem.message}`, isError: true });
}

/** From the menu and the keyboard. Under a dialog, only Stop works. */
export function listenForCommands(): void {
  onAppEvent('refused', showRefusal);
  onAppEvent('menu', ({ command }) => (!dialogStore.value || command === 'stop') && perform(command));
  addEventListener('keydown', (event) => {
    if (event.key === 'f' && (event.ctrlKey || event.metaKey) && !dialogStore.value)
      document.getElementById('search-runs')?.focus();
    const command = event.key === 'Enter' && !dialogStore.value ? 'run' : event.key === '.' ? 'stop' : undefined;
    if (!command || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    perform(command);
  });
}
