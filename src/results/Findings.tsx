import { useMemo, type ReactNode } from 'react';
import { plural } from '../../core/base/format.ts';
import { castsDoubt, describeWhere, findingsInWindow } from '../../core/findings/index.ts';
import type { Run } from '../../core/run/run.ts';
import { Section } from '../controls/Section.tsx';
import { OfferButton } from './OfferButton.tsx';
import { omissionsIn } from '../../core/plan/omission.ts';

const countOf = (run: Run): number => run.findings.length + run.notices.length + omissionsIn(run.workloads).length;

/** Says above the fold that there are doubts below it. */
export function FindingsLink({ run }: { run: Run }): ReactNode {
  const doubts = run.findings.filter(({ code }) => castsDoubt(code)).length;
  const text = doubts > 0 ? plural(doubts, 'doubt') : plural(countOf(run), 'note');
  function jump(): void {
    document.querySelector('.findings')!.scrollIntoView({ block: 'center' });
    document.querySelector<HTMLElement>('.findings summary')!.focus();
  }
  return (
    countOf(run) > 0 && (
      <button className={doubts > 0 ? 'quiet doubt' : 'quiet'} onClick={jump}>
        {text} ↓
      </button>
    )
  );
}

export function Findings({ run }: { run: Run }): ReactNode {
  const findings = useMemo(() => findingsInWindow(run), [run]);
  if (findings.length + run.notices.length === 0) return null;
  return (
    <Section title="Findings">
      <ul className="findings" aria-label="Findings">
        {findings.map((finding, index) => (
          <li key={`${finding.code} ${index}`}>
            <details>
              <summary>
                <b className={castsDoubt(finding.code) ? 'code doubt' : 'code'}>{finding.code}</b>
                <span>{finding.evidence}</span>
              </summary>
              <p>{finding.nextStep}</p>
              <small>{describeWhere(finding, run)}</small>
            </details>
            <OfferButton run={run} offer={finding.offer} />
          </li>
        ))}
        {run.notices.map((notice) => (
          <li key={notice}>
            <details>
              <summary>
                <b className="code">note</b>
                <span>{notice}</span>
              </summary>
            </details>
          </li>
        ))}
      </ul>
    </Section>
  );
}
