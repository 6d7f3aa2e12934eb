import type { ReactNode } from 'react';
import { omissionsIn } from '../../core/plan/omission.ts';
import type { Run } from '../../core/run/run.ts';
import { Section } from '../controls/Section.tsx';

/** What the workloads lack of the real database. Each opens to its likely effect, as a finding does to its next step. */
export function Omissions({ runs }: { runs: readonly Run[] }): ReactNode {
  const omissions = omissionsIn(runs.flatMap(({ workloads }) => workloads));
  if (omissions.length === 0) return null;
  return (
    <Section title="Not carried over">
      <ul className="findings" aria-label="Not carried over">
        {omissions.map(({ what, effect }) => (
          <li key={what}>
            <details>
              <summary>
                <b className="code">missing</b>
                <span>{what}</span>
              </summary>
              <p>{effect}</p>
            </details>
          </li>
        ))}
      </ul>
    </Section>
  );
}
