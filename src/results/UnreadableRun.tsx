import type { ReactNode } from 'react';
import { EmptyState } from '../controls/EmptyState.tsx';
import { deleteRuns, type Unreadable } from '../state/history.ts';
import { attempt } from '../state/toasts.ts';

export function UnreadableRun({ run }: { run: Unreadable }): ReactNode {
  return (
    <EmptyState icon="warning" title={run.name} reason={run.reason} isError>
      <button onClick={() => attempt(() => deleteRuns([run]))}>Delete</button>
    </EmptyState>
  );
}
