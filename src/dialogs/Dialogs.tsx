import { lazy, Suspense, useEffect, useEffectEvent, useState, type ReactNode } from 'react';
import type { Diagnosis } from '../../core/ipc.ts';
import { parsePlan } from '../../core/plan.ts';
import { call } from '../api.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { TextField } from '../controls/fields.tsx';
import { useJob } from '../state/use-job.ts';
import type { Workbench } from '../state/use-workbench.ts';
import { ConnectionDialog } from './ConnectionDialog.tsx';
import { ReviewDialog } from './ReviewDialog.tsx';

// CodeMirror is half of the window's code, and most sessions never open it.
const WorkloadDialog = lazy(async () => ({ default: (await import('./WorkloadDialog.tsx')).WorkloadDialog }));

function DoctorDialog({ dir, onClose }: { dir: string | undefined; onClose(): void }): ReactNode {
  const job = useJob<Diagnosis[]>();
  const examine = useEffectEvent(() => job.start(() => call('doctor', dir)));
  useEffect(() => examine(), []);
  return (
    <Dialog title="This machine" size="wide" onClose={onClose}>
      {!job.result && <p className={job.error ? 'field-error' : 'muted'}>{job.error ?? 'Timing the disk…'}</p>}
      <dl className="diagnoses">
        {job.result?.map(({ name, value, meaning, ok }) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              {value}
              <small className={ok ? undefined : 'warning'}>
                {ok ? '' : '! '}
                {meaning}
              </small>
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}

function PresetDialog({ bench, onClose }: { bench: Workbench; onClose(): void }): ReactNode {
  const { draft, catalog } = bench;
  const [name, setName] = useState(draft.typed.name ? `${draft.typed.name.replace(/ \(mine\)$/, '')} (mine)` : '');
  const job = useJob<void>();
  async function save(): Promise<void> {
    const plan = parsePlan({ ...draft.typed, name: name.trim() });
    await call('savePreset', plan);
    await bench.reloadCatalog();
    bench.showPlan(plan);
    onClose();
  }
  const replaces = catalog.ownPresets.some(({ id }) => id === name.trim());
  return (
    <Dialog
      title="Save as a preset"
      onClose={onClose}
      actions={
        <button className="main" disabled={draft.isForeign} onClick={() => job.start(save)}>
          {replaces ? 'Replace' : 'Save'}
        </button>
      }
    >
      <TextField
        label="Preset name"
        value={name}
        error={draft.isForeign ? 'This plan came from a file. Review it by running it once, then save it.' : job.error}
        onChange={setName}
      />
    </Dialog>
  );
}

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
