import { useId, type ReactNode } from 'react';
import type { Described } from './fields.tsx';
import { Icon, type IconName } from './Icon.tsx';

/** A button with a panel under it. The browser's popover gives it Escape, light dismissal and focus order. */
export function Dropdown({
  summary,
  icon,
  described,
  children,
}: {
  summary: string;
  /** Shown in place of the summary. */
  icon?: IconName;
  described?: Described;
  children: ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <>
      <button {...described} className="dropdown" popoverTarget={id} title={summary}>
        {icon ? <Icon name={icon} /> : <span>{summary}</span>}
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
