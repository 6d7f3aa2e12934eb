import { lazy, Suspense, type ReactNode } from 'react';
import type { Workbench } from '../state/use-workbench.ts';
import { ConnectionDialog } from './ConnectionDialog.tsx';
import { DoctorDialog } from './DoctorDialog.tsx';
import { PresetDialog } from './PresetDialog.tsx';
import { ReviewDialog } from './ReviewDialog.tsx';

// CodeMirror is half of the window's code, and most sessions never open it.
const WorkloadDialog = lazy(async () => ({ default: (await import('./WorkloadDialog.tsx')).WorkloadDialog }));

export function Dialogs({ bench }: { bench: Workbench }): ReactNode {
  const { dialog } = bench;
  const close = (): void => bench.setDialog(undefined);
  switch (dialog?.kind) {
    case 'doctor':
      return <DoctorDialog dir={bench.draft.shown.dir} onClose={close} />;
    case 'preset':
      return <PresetDialog bench={bench} onClose={close} />;
    case 'connection':
      return <ConnectionDialog bench={bench} initialUrl={dialog.url} reason={dialog.reason} onClose={close} />;
    case 'review':
      return (
        <ReviewDialog
          plan={dialog.plan}
          isForeign={dialog.isForeign}
          catalog={bench.catalog}
          onAgree={dialog.proceed}
          onClose={close}
        />
      );
    case 'workload':
      return (
        <Suspense>
          <WorkloadDialog bench={bench} isNew={dialog.isNew} onClose={close} />
        </Suspense>
      );
    default:
      return null;
  }
}
