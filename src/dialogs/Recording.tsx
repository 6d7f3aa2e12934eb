// `kilohertz record`, as a step of "Start from my database".
import { useState, type ReactNode } from 'react';
import { formatCount } from '../../core/base/format.ts';
import { adviceOf, countsOf, rateOf, type Recorded, type RecordingStatus } from '../../core/contracts/record.ts';
import { call, onAppEvent } from '../api.ts';
import { TextField } from '../controls/fields.tsx';
import { Store, useStore } from '../state/store.ts';
import { attempt } from '../state/toasts.ts';
import { useJob } from '../state/use-job.ts';

const statusStore = new Store<RecordingStatus | undefined>(undefined);
onAppEvent('recording', ({ status }) => statusStore.set(status));

interface Props {
  /** The PostgreSQL to stand in front of. */
  server: { url: string; password: string | undefined } | undefined;
  onRecorded(recording: Recorded & { out: string }): void;
}

function Live({ status, hasCommand }: { status: RecordingStatus; hasCommand: boolean }): ReactNode {
  const most = Math.max(1, ...status.seconds.map(({ statements }) => statements));
  return (
    <div className="recording-live" role="status">
      {!hasCommand && (
        <p>
          Point the application at <code>{status.url}</code>
        </p>
      )}
      <div className="seconds" aria-hidden>
        {status.seconds.map(({ statements, newKinds }, at) => (
          <i
            key={at}
            className={newKinds > 0 ? 'new' : undefined}
            style={{ height: `${(100 * statements) / most}%` }}
          />
        ))}
      </div>
      <p>
        <b>{countsOf(status)}</b>, {formatCount(rateOf(status))} a second. {adviceOf(status)}
      </p>
      {status.output && <pre tabIndex={0}>{status.output.trimEnd().split('\n').slice(-4).join('\n')}</pre>}
    </div>
  );
}

export function Recording({ server, onRecorded }: Props): ReactNode {
  const [command, setCommand] = useState('');
  const [folder, setFolder] = useState('');
  const status = useStore(statusStore);
  const job = useJob<void>();
  const errorAt = (field: string): string | undefined =>
    job.problem?.field === field ? job.problem.message : undefined;

  async function record(): Promise<void> {
    statusStore.set(undefined);
    const recorded = await call('record', {
      ...server,
      command: command.trim() || undefined,
      folder: folder.trim() || undefined,
    });
    if (recorded.unheard)
      throw new Error(
        [recorded.unheard, recorded.status.output?.trim().split('\n').at(-1)].filter(Boolean).join(' It said: '),
      );
    onRecorded(recorded);
  }
  return (
    <div className="recording">
      <div className="pair">
        <TextField
          label="Command that starts it"
          placeholder={server ? 'Optional: it gets DATABASE_URL for a proxy' : 'python manage.py runserver'}
          error={errorAt('command')}
          value={command}
          onChange={setCommand}
        />
        <TextField label="In the folder" placeholder="~" error={errorAt('folder')} value={folder} onChange={setFolder}>
          <button onClick={() => attempt(() => call('choosePath', 'folder').then((path) => path && setFolder(path)))}>
            Choose…
          </button>
        </TextField>
      </div>
      <div className="row">
        <button disabled={job.isBusy || (!server && !command.trim())} onClick={() => job.start(record)}>
          Start recording
        </button>
        {job.isBusy && <button onClick={() => attempt(() => call('stopRecording'))}>Stop and use it</button>}
        {!job.isBusy && (
          <small>For PostgreSQL, give its URL as the source first. A SQLite file is found by itself.</small>
        )}
      </div>
      {job.isBusy && status && <Live status={status} hasCommand={!!command.trim()} />}
      {job.problem && !errorAt('command') && !errorAt('folder') && (
        <p className="field-error" role="alert">
          {job.problem.message}
        </p>
      )}
    </div>
  );
}
