import { useState, type ReactNode } from 'react';
import { unique } from '../../core/base/collections.ts';
import { call } from '../api.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Check, TextField } from '../controls/fields.tsx';
import { listOf } from '../plan/pickers.tsx';
import { inWindowWords, useJob } from '../state/use-job.ts';
import { catalogStore, loadCatalog } from '../state/catalog.ts';
import { draftStore, editDraft } from '../state/draft.ts';
import { start } from '../state/start.ts';
import { useStore } from '../state/store.ts';

/** With a `reason`, a run is waiting for this server's password. */
export function ConnectionDialog({
  initialUrl,
  reason,
  onClose,
}: {
  initialUrl: string;
  reason: string | undefined;
  onClose(): void;
}): ReactNode {
  const draft = useStore(draftStore);
  const catalog = useStore(catalogStore);
  const [url, setUrl] = useState(initialUrl);
  const [password, setPassword] = useState('');
  const [save, setSave] = useState(!reason || catalog.connections.includes(initialUrl));
  const job = useJob<string | void>();

  async function use(): Promise<void> {
    if (reason ?? job.problem) await call('testConnection', { url, password });
    const target = await call('useConnection', { url, password, save });
    const databases = unique([...listOf(draft.shown.databases).filter((each) => each !== initialUrl), target]);
    await loadCatalog();
    if (target !== initialUrl) editDraft({ databases });
    onClose();
    if (reason) start(target === initialUrl ? draft.typed : { ...draft.typed, databases }, draft.isForeign);
  }
  const actions = (
    <>
      <button disabled={job.isBusy} onClick={() => job.start(() => call('testConnection', { url, password }))}>
        Test connection
      </button>
      <button className="main" onClick={() => job.start(use)}>
        {reason ? 'Use and run' : 'Use this server'}
      </button>
    </>
  );
  const error = job.problem
    ? inWindowWords(job.problem)
    : job.isBusy || job.result || !reason
      ? undefined
      : inWindowWords({ field: 'password', message: reason });
  const isAboutPassword = !job.problem || job.problem.field === 'password';
  const keeping = catalog.hasKeychain
    ? 'The password goes in the OS keychain.'
    : 'There is no OS keychain, so you will be asked for the password again after you quit.';

  return (
    <Dialog title="Your PostgreSQL server" onClose={onClose} actions={actions}>
      <p className="muted">
        Kilohertz works in a scratch database or schema, and drops it afterwards. Give whatever you would give psql: a
        URL, a connection string or a service. The PG* variables and .pgpass apply too.
      </p>
      <TextField
        label="URL"
        placeholder="postgres://user@host:5432/database"
        suggestions={catalog.connections}
        error={isAboutPassword ? undefined : error}
        value={url}
        onChange={setUrl}
      >
        {catalog.connections.includes(url) && (
          <button onClick={() => job.start(() => call('deleteConnection', url).then(loadCatalog))}>Forget</button>
        )}
      </TextField>
      <TextField
        label="Password"
        type="password"
        error={isAboutPassword ? error : undefined}
        value={password}
        onChange={setPassword}
      />
      <Check label="Save this connection" detail={keeping} checked={save} onChange={setSave} />
      <p role="status" className="good">
        {job.isBusy ? 'Connecting…' : (job.result ?? '\u00a0')}
      </p>
    </Dialog>
  );
}
