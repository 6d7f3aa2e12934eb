import type { ReactNode } from 'react';
import { Icon, type IconName } from './Icon.tsx';

interface Props {
  icon: IconName;
  title: string;
  reason: string;
  isError?: boolean;
  /** What can be done about it. */
  children?: ReactNode;
}

/** Stands where results would be. */
export function EmptyState({ icon, title, reason, isError, children }: Props): ReactNode {
  return (
    <section className={isError ? 'empty-state failed' : 'empty-state'} role={isError ? 'alert' : 'status'}>
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{reason}</p>
      <div className="row">{children}</div>
    </section>
  );
}
