import type { ReactNode } from 'react';

interface Props {
  title: string;
  note?: string;
  /** Controls at the far end of the heading. */
  tools?: ReactNode;
  children: ReactNode;
}

/** A titled part of a page or a dialog. */
export function Section({ title, note, tools, children }: Props): ReactNode {
  return (
    <section className="section">
      <header className="row">
        <h3>
          {title} {note && <small>{note}</small>}
        </h3>
        {tools}
      </header>
      {children}
    </section>
  );
}
