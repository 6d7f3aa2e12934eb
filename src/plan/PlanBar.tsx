// The controls that edit the plan on screen.
// They keep what was typed, and show a mistake beside its field.
import type { ReactNode } from 'react';
import { formatTimeSpan } from '../../core/base/format.ts';
import { guessRunMs } from '../../core/plan/load.ts';
import { EFFORTS } from '../../core/plan/plan.ts';
import { clientsText } from '../../core/base/typed-values.ts';
import { Dropdown } from '../controls/Dropdown.tsx';
import { SelectField, TextField } from '../controls/fields.tsx';
import { liveStore } from '../state/activity.ts';
import { catalogStore } from '../state/catalog.ts';
import { perform } from '../state/commands.ts';
import { draftStore, editDraft, errorAt } from '../state/draft.ts';
import { useStore } from '../state/store.ts';
import { advancedStore, dialogStore, editWorkload } from '../state/view.ts';
import { ADVANCED_FIELDS } from './Advanced.tsx';
import { AccessPicker, DatabasePicker, WorkloadPicker } from './pickers.tsx';
import { MachinePicker } from './MachinePicker.tsx';

const MAIN_FIELDS = ['workloads', 'databases', 'accesses', 'on', 'loadFrom', 'clients'];

function RunButton(): ReactNode {
  const { plan, series } = useStore(draftStore);
  const isMeasuring = Boolean(useStore(liveStore).name);
  const [name, estimate] = isMeasuring
    ? ['Stop']
    : ['Run', plan && formatTimeSpan(guessRunMs(plan, series) * (plan.on?.length ?? 1))];
  return (
    <>
      {isMeasuring && (
        <button disabled={!plan} onClick={() => perform('run')}>
          Queue
        </button>
      )}
      <button
        className={isMeasuring ? 'main stop' : 'main'}
        aria-description={estimate && `about ${estimate}`}
        disabled={!isMeasuring && !plan}
        title={isMeasuring ? 'Ctrl/Cmd+.' : 'Ctrl/Cmd+Enter'}
        onClick={() => perform(isMeasuring ? 'stop' : 'run')}
      >
        {name}
      </button>
    </>
  );
}

export function PlanBar(): ReactNode {
  const draft = useStore(draftStore);
  const { postgres } = useStore(catalogStore);
  const isAdvancedOpen = useStore(advancedStore);
  const { shown, plan, problem } = draft;
  const lacksPostgres = !postgres.version && !shown.on && [shown.databases].flat().includes('postgres');
  const otherProblem = ![...MAIN_FIELDS, ...ADVANCED_FIELDS].includes(problem?.field ?? '') && problem?.message;

  return (
    <section className="plan-bar" aria-label="Plan">
      <div className="row">
        <div className="plan-fields">
          <WorkloadPicker />
          <DatabasePicker />
          <AccessPicker />
          <TextField
            label="Clients"
            hint="A list such as 1, 2, 4, or a doubling range such as 1..1024"
            error={errorAt(draft, 'clients')}
            value={
              Array.isArray(shown.clients) ? clientsText(shown.clients.map(Number), ', ') : String(shown.clients ?? '')
            }
            onChange={(clients) => editDraft({ clients })}
          />
          <MachinePicker />
          <SelectField
            label="Effort"
            value={shown.effort ?? 'standard'}
            options={EFFORTS.map((effort) => [effort, effort[0]!.toUpperCase() + effort.slice(1)])}
            onChange={(effort) => editDraft({ effort })}
          />
        </div>
        <button aria-expanded={isAdvancedOpen} onClick={() => advancedStore.set(!isAdvancedOpen)}>
          Advanced
        </button>
        <Dropdown summary="Plan">
          <button onClick={editWorkload}>Duplicate and edit SQL…</button>
          <button disabled={!plan} onClick={() => dialogStore.set({ kind: 'preset' })}>
            Save as preset…
          </button>
          <button onClick={() => perform('save-plan')}>Save as file…</button>
          <button onClick={() => perform('open-plan')}>Open a plan file…</button>
          <button onClick={() => perform('copy-command')}>Copy as command</button>
        </Dropdown>
        <RunButton />
      </div>
      {otherProblem && (
        <p className="banner failed" role="alert">
          {otherProblem}
        </p>
      )}
      {lacksPostgres && (
        <p className="banner">
          PostgreSQL was not found. Unless a run can fetch it, only SQLite will run. {postgres.advice}
        </p>
      )}
    </section>
  );
}
