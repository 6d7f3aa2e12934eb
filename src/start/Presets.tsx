import type { ReactNode } from 'react';
import type { Preset } from '../../core/contracts/ipc.ts';
import { call } from '../api.ts';
import { Icon } from '../controls/Icon.tsx';
import { catalogStore, loadCatalog } from '../state/catalog.ts';
import { start } from '../state/start.ts';
import { useStore } from '../state/store.ts';
import { attempt, toast } from '../state/toasts.ts';
import { showPlan } from '../state/view.ts';
import { askedOf } from '../../core/plan/kept.ts';
import type { Plan } from '../../core/plan/plan.ts';
import { subjectStore } from '../state/workloads.ts';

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

export function Presets(): ReactNode {
  const { presets, ownPresets } = useStore(catalogStore);
  return (
    <ul className="cards presets">
      {presets.map((preset) => (
        <PresetCard key={preset.id} preset={preset} isOwn={false} />
      ))}
      {ownPresets.map((preset) => (
        <PresetCard key={preset.id} preset={preset} isOwn />
      ))}
    </ul>
  );
}
