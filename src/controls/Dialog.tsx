import { useEffect, useId, useRef, type ReactNode } from 'react';

interface Props {
  title: string;
  size?: 'wide' | 'full';
  onClose(): void;
  actions?: ReactNode;
  children: ReactNode;
}

export function Dialog({ title, size, onClose, actions, children }: Props): ReactNode {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => element.current!.showModal(), []);
  // A full-size dialog holds work that a stray Escape must not throw away.
  return (
    <dialog
      ref={element}
      className={size}
      aria-labelledby={titleId}
      onClose={onClose}
      closedby={size === 'full' ? 'none' : 'closerequest'}
    >
      <h2 id={titleId}>{title}</h2>
      <div className="dialog-body">{children}</div>
      <footer>
        <button onClick={() => element.current!.close()}>{actions ? 'Cancel' : 'Close'}</button>
        {actions}
      </footer>
    </dialog>
  );
}
