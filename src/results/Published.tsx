import type { ReactNode } from 'react';
import { Section } from '../controls/Section.tsx';

export function Published({ figures }: { figures: string[] | undefined }): ReactNode {
  if (!figures?.length) return null;
  return (
    <Section title="Published elsewhere" note="On other hardware.">
      <ul className="published">
        {figures.map((figure) => (
          <li key={figure}>{figure}</li>
        ))}
      </ul>
    </Section>
  );
}
