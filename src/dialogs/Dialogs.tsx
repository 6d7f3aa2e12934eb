// The dialogs, of which `dialogStore` names the one that is open.
// Cancelling one leaves the plan on screen as it was.
import { lazy, Suspense, type ReactNode } from 'react';
import { catalogStore } from '../state/catalog.ts';
import { draftStore } from '../state/draft.ts';
import { useStore } from '../state/store.ts';
import { dialogStore } from '../state/view.ts';
import { ConnectionDialog } from './ConnectionDialog.tsx';
import { DoctorDialog } from './DoctorDialog.tsx';
import { PresetDialog } from './PresetDialog.tsx';
import { ReviewDialog } from './ReviewDialog.tsx';
import { MachineDialog } from './MachineDialog.tsx';

// CodeMirror is half of the window's code, and most sessions never open it.
const WorkloadDialog = lazy(async () => ({ default: (await import('./WorkloadDialog.tsx')).WorkloadDialog }));
const DeriveDialog = lazy(async () => ({ default: (await import('./DeriveDialog.tsx')).DeriveDialog }));
const ChangeDialog = lazy(async () => ({ default: (await import('./ChangeDialog.tsx')).ChangeDialog }));
const RehearseDialog = lazy(async () => ({ default: (await import('./RehearseDialog.tsx')).RehearseDialog }));

export function Dialogs(): ReactNode {
  const dialog = useStore(dialogStore);
  const close = (): void => dialogStore.set(undefined);
  switch (dialog?.kind) {
    case 'doctor':
      return <DoctorDialog dir={draftStore.value.shown.on ? undefined : draftStore.value.shown.dir} onClose={close} />;
    case 'machine':
      return <MachineDialog onClose={close} />;
    case 'preset':
      return <PresetDialog onClose={close} />;
    case 'connection':
      return <ConnectionDialog initialUrl={dialog.url} reason={dialog.reason} onClose={close} />;
    case 'review':
      return (
        <ReviewDialog
          plan={dialog.plan}
          isForeign={dialog.isForeign}
          catalog={catalogStore.value}
          onAgree={dialog.proceed}
          onClose={close}
        />
      );
    case 'workload':
      return (
        <Suspense>
          <WorkloadDialog isNew={dialog.isNew} onClose={close} />
        </Suspense>
      );
    case 'derive':
      return (
        <Suspense>
          <DeriveDialog initialSource={dialog.source} onClose={close} />
        </Suspense>
      );
    case 'change':
      return (
        <Suspense>
          <ChangeDialog index={dialog.index} onClose={close} />
        </Suspense>
      );
    case 'rehearse':
      return (
        <Suspense>
          <RehearseDialog onClose={close} />
        </Suspense>
      );
    default:
      return null;
  }
}
