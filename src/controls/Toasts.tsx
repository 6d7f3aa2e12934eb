import type { ReactNode } from 'react';
import { dismiss, useToasts } from '../state/toasts.ts';

export function Toasts(): ReactNode {
  return (
    <div className="toasts" role="status">
      {useToasts().map((each) => (
        <div key={each.text} className={each.isError ? 'toast failed' : 'toast'}>
          <span>{each.text}</span>
          {each.action && (
            <button
              onClick={() => {
                each.action!.run();
                dismiss(each);
              }}
            >
              {each.action.label}
            </button>
          )}
          <button className="quiet" aria-label="Dismiss" onClick={() => dismiss(each)}>
            ×
          </button>
        </div>
      ))}
    </div>
  );
}
