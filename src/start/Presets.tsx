import type { ReactNode } from 'react';
import type { Preset } from '../../core/contracts/ipc.ts';
import { call } from '../api.ts';
import { Icon } from '../controls/Icon.tsx';
import { catalogStore, loadCatalog } from '../state/catalog.ts';
import { start } from '../state/start.ts';
import { Store, useStore } from '../state/store.ts';
import { attempt, toast } from '../state/toasts.ts';
import { showPlan } from '../state/view.ts';
import { askedOf } from '../../core/plan/kept.ts';
import type { Plan } from '../../core/plan/plan.ts';
import { subjectStore } from '../state/workloads.ts';

const FIRST = ['tour', 'sqlite-vs-postgres', 'capacity', 'migration'];
const unfoldedStore = new Store(false);

function PresetCard({ preset: { plan }, isOwn }: { preset: Preset; isOwn: boolean }): ReactNode {
  const { ownWorkloads, workloads } = useStore(catalogStore);
  const subject = useStore(subjectStore);
  const kept = ownWorkloads.filter(({ name }) => name === subject);
  const asked = (): Plan => (kept.length > 0 ? askedOf(plan, kept, workloads) : plan);
  function run(): void {
    showPlan(asked());
    start(asked(), false);
  }
  async function remove(): Promise<void> {
    await call('deletePreset', plan.name);
    await loadCatalog();
    toast({ text: `Deleted the preset "${plan.name}".`, undo: () => call('savePreset', plan).then(loadCatalog) });
  }
  return (
    <li>
      <div>
        <button className="entry" title={plan.description} onClick={() => showPlan(asked())}>
          {plan.name}
        </button>
        <small>{plan.description}</small>
      </div>
      {isOwn && (
        <button className="icon" aria-label={`Delete preset: ${plan.name}`} onClick={() => attempt(remove)}>
          ×
        </button>
      )}
      <button className="icon" aria-label={`Run preset: ${plan.name}`} title="Run now" onClick={run}>
        <Icon name="play" />
      </button>
    </li>
  );
}

/** Chooses whose SQL the presets run. */
export function PresetSubject(): ReactNode {
  const { ownWorkloads } = useStore(catalogStore);
  const subject = useStore(subjectStore);
  if (ownWorkloads.length === 0) return null;
  return (
    <select
      className="preset-subject"
      aria-label="Workload for the presets"
      value={subject}
      onChange={({ target }) => subjectStore.set(target.value)}
    >
      <option value="">on its own workload</option>
      {ownWorkloads.map(({ name }) => (
        <option key={name} value={name}>
          on {name}
        </option>
      ))}
    </select>
  );
}

export function Presets(): ReactNode {
  const { presets, ownPresets } = useStore(catalogStore);
  const isUnfolded = useStore(unfoldedStore);
  const [first, rest] = [true, false].map((isFirst) => presets.filter(({ id }) => FIRST.includes(id) === isFirst));
  const cards = (some: Preset[] = [], isOwn = false): ReactNode =>
    some.map((preset) => <PresetCard key={preset.id} preset={preset} isOwn={isOwn} />);
  return (
    <>
      <ul className="cards presets">
        {cards(first)}
        {cards(ownPresets, true)}
      </ul>
      <button className="quiet unfolds" aria-expanded={isUnfolded} onClick={() => unfoldedStore.set(!isUnfolded)}>
        More presets
      </button>
      {isUnfolded && <ul className="cards presets brief">{cards(rest)}</ul>}
    </>
  );
}
