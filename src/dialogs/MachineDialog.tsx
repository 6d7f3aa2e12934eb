import { useState, type ReactNode } from 'react';
import { unique } from '../../core/base/collections.ts';
import type { Diagnosis } from '../../core/contracts/engine.ts';
import { parseHost, parseLoadSource } from '../../core/plan/machines.ts';
import { call } from '../api.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { TextField } from '../controls/fields.tsx';
import { chooseMachine, type MachineUse } from '../plan/MachinePicker.tsx';
import { catalogStore, loadCatalog } from '../state/catalog.ts';
import { perform } from '../state/commands.ts';
import { draftStore, editDraft } from '../state/draft.ts';
import { useStore } from '../state/store.ts';
import { useJob } from '../state/use-job.ts';
import { Diagnoses } from './DoctorDialog.tsx';

const withoutPrice = (url: string): string => url.replace(/\?price=.*/, '');

export function MachineDialog({ onClose }: { onClose(): void }): ReactNode {
  const { machines } = useStore(catalogStore);
  const { shown, isForeign } = useStore(draftStore);
  const [address, setAddress] = useState('');
  const [price, setPrice] = useState('');
  // An ssh config can run commands, so one that came with a stranger's plan is not offered.
  const [config, setConfig] = useState((!isForeign && shown.sshConfig) || '');
  const job = useJob<Diagnosis[] | void>();
  const typed = address.includes('://') ? address.trim() : `ssh://${address.trim()}`;
  const isHost = !typed.startsWith('kubernetes:');
  const url = isHost && price.trim() ? `${withoutPrice(typed)}?price=${price.replace(/[$\s]/g, '')}` : typed;
  const others = machines.filter((each) => withoutPrice(each) !== withoutPrice(typed));
  const remember = (urls: string[]): Promise<void> => call('setMachines', urls).then(loadCatalog);

  async function use(as: MachineUse): Promise<void> {
    (as === 'on' ? parseHost : parseLoadSource)(url);
    await remember(unique([...others, url]));
    for (const earlier of machines.filter((each) => !others.includes(each))) chooseMachine(as, earlier, false);
    chooseMachine(as, url, true);
    if (isHost) editDraft({ sshConfig: config || undefined });
    onClose();
  }
  const examine = (): Promise<Diagnosis[]> =>
    call('doctor', { on: [parseHost(url).name], sshConfig: config || undefined });
  const actions = (
    <>
      {isHost && (
        <button onClick={() => (job.isBusy ? perform('stop') : job.start(examine))}>
          {job.isBusy ? 'Stop testing' : 'Test it'}
        </button>
      )}
      <button className={isHost ? undefined : 'main'} onClick={() => job.start(() => use('loadFrom'))}>
        Load from it
      </button>
      {isHost && (
        <button className="main" onClick={() => job.start(() => use('on'))}>
          Run on it
        </button>
      )}
    </>
  );

  return (
    <Dialog
      title="Another machine, or a cluster"
      size={job.result ? 'wide' : undefined}
      onClose={onClose}
      actions={actions}
    >
      <p className="muted">
        Kilohertz goes through your own ssh or kubectl, so your keys, jump hosts and contexts apply. It keeps a copy of
        itself in that user's cache, and needs no root.
      </p>
      <TextField
        label="Address"
        placeholder="ssh://user@host, or kubernetes://namespace?pods=4"
        suggestions={machines}
        error={job.problem?.message}
        value={address}
        onChange={setAddress}
      >
        {others.length < machines.length && <button onClick={() => job.start(() => remember(others))}>Forget</button>}
      </TextField>
      {isHost && (
        <div className="columns">
          <TextField label="Its price a month ($)" placeholder="None" value={price} onChange={setPrice} />
          <TextField label="ssh config file" placeholder="Your usual one" value={config} onChange={setConfig} />
        </div>
      )}
      {job.isBusy && (
        <p role="status" className="muted">
          Connecting, and timing its disk…
        </p>
      )}
      {Array.isArray(job.result) && <Diagnoses diagnoses={job.result} />}
    </Dialog>
  );
}
