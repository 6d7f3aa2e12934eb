import type { ReactNode } from 'react';

export function Published({ figures }: { figures: string[] | undefined }): ReactNode {
  if (!figures?.length) return null;
  return (
    <section className="published">
      <h3>Published elsewhere, on other hardware</h3>
      <ul>
        {figures.map((figure) => (
          <li key={figure}>{figure}</li>
        ))}
      </ul>
    </section>
  );
}
