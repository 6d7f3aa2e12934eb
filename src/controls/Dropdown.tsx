import { useId, type ReactNode } from 'react';
import type { Described } from './fields.tsx';

/** A button with a panel under it. The browser's popover gives it Escape, light dismissal and focus order. */
export function Dropdown({
  summary,
  described,
  children,
}: {
  summary: string;
  described?: Described;
  children: ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <>
      <button {...described} className="dropdown" popoverTarget={id} title={summary}>
        <span>{summary}</span>
      </button>
      <div
        id={id}
        popover="auto"
        className="popover"
        onClick={(event) => (event.target as Element).closest('button') && event.currentTarget.hidePopover()}
      >
        {children}
      </div>
    </>
  );
}
