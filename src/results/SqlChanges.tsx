import { useMemo, type ReactNode } from 'react';
import type { Comparison } from '../../core/conclusions/compare.ts';
import { diffKindOf, sqlChangesOf } from '../../core/conclusions/sql-changes.ts';
import { Section } from '../controls/Section.tsx';

export function SqlChanges({ comparison }: { comparison: Comparison }): ReactNode {
  const changes = useMemo(() => sqlChangesOf(comparison), [comparison]);
  if (changes.length === 0) return null;
  return (
    <Section title="Changed SQL">
      {changes.map(({ title, lines }, index) => (
        <figure key={index} className="sql-diff">
          <figcaption className="muted">{title}</figcaption>
          <pre tabIndex={0}>
            {lines.map((line, at) => (
              <span key={at} className={diffKindOf(line)}>
                {line}
                {'\n'}
              </span>
            ))}
          </pre>
        </figure>
      ))}
    </Section>
  );
}
