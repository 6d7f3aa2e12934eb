import { useId, useLayoutEffect, useRef, type KeyboardEvent, type ReactNode } from 'react';

interface Props {
  title: string;
  size?: 'wide' | 'full';
  onClose(): void;
  actions?: ReactNode;
  /** It shows what is done, so there is nothing to cancel. */
  isResult?: boolean;
  children: ReactNode;
}

export function Dialog({ title, size, onClose, actions, isResult, children }: Props): ReactNode {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = element.current!;
    dialog.showModal();
    // Closed before it is removed, which hands the focus back to whatever opened it.
    return () => dialog.close();
  }, []);
  function submitOnEnter(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || size === 'full' || !(event.target instanceof HTMLInputElement)) return;
    event.preventDefault();
    element.current!.querySelector<HTMLButtonElement>('footer .main')?.click();
  }
  // A full-size dialog holds work that a stray Escape must not throw away.
  return (
    <dialog
      ref={element}
      className={size}
      aria-labelledby={titleId}
      onClose={onClose}
      onKeyDown={submitOnEnter}
      closedby={size === 'full' ? 'none' : 'closerequest'}
    >
      <h2 id={titleId}>{title}</h2>
      <div className="dialog-body">{children}</div>
      <footer>
        <button onClick={() => element.current!.close()}>{actions && !isResult ? 'Cancel' : 'Close'}</button>
        {actions}
      </footer>
    </dialog>
  );
}
