import type { ReactNode } from 'react';
import { plural } from '../../core/base/format.ts';
import { Section } from '../controls/Section.tsx';
import { catalogStore } from '../state/catalog.ts';
import { useStore } from '../state/store.ts';
import { attempt } from '../state/toasts.ts';
import { showPlan } from '../state/view.ts';
import { firstPlanOf, forgetWorkload, subjectStore } from '../state/workloads.ts';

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

export function KeptWorkloads(): ReactNode {
  const { ownWorkloads } = useStore(catalogStore);
  if (ownWorkloads.length === 0) return null;
  return (
    <Section title="My workloads">
      <ul className="cards kept">
        {ownWorkloads.map((workload) => (
          <li key={workload.name}>
            <div>
              <button className="entry" onClick={() => showPlan(firstPlanOf(workload))}>
                {workload.name}
              </button>
              <small>{plural(workload.scripts.length, 'script')}</small>
            </div>
            <button
              className="icon"
              aria-label={`Delete workload: ${workload.name}`}
              onClick={() => attempt(() => forgetWorkload(workload))}
            >
              ×
            </button>
          </li>
        ))}
      </ul>
    </Section>
  );
}
