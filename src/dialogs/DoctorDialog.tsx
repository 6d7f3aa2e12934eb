import { useEffect, useEffectEvent, type ReactNode } from 'react';
import type { Diagnosis } from '../../core/contracts/engine.ts';
import { call } from '../api.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { KeptSeeds } from './KeptSeeds.tsx';
import { useJob } from '../state/use-job.ts';

export function DoctorDialog({ dir, onClose }: { dir: string | undefined; onClose(): void }): ReactNode {
  const job = useJob<Diagnosis[]>();
  const examine = useEffectEvent(() => job.start(() => call('doctor', { dir })));
  useEffect(() => examine(), []);
  return (
    <Dialog title="This machine" size="wide" onClose={onClose}>
      {!job.result && (
        <p className={job.problem ? 'field-error' : 'muted'}>{job.problem?.message ?? 'Timing the disk…'}</p>
      )}
      <Diagnoses diagnoses={job.result ?? []} />
      {job.result && <KeptSeeds />}
    </Dialog>
  );
}

export function Diagnoses({ diagnoses }: { diagnoses: Diagnosis[] }): ReactNode {
  return (
    <dl className="diagnoses">
      {diagnoses.map(({ name, value, meaning, ok }) => (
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
  );
}
