// "Start from my database": the form of `kilohertz derive`. What it wrote is shown by DerivedDialog.
import { useLayoutEffect, useState, type ReactNode } from 'react';
import { unique } from '../../core/base/collections.ts';
import { inField } from '../../core/base/errors.ts';
import { parseNumber } from '../../core/base/typed-values.ts';
import type { DataMode } from '../../core/contracts/derive.ts';
import type { ResultOf } from '../../core/contracts/ipc.ts';
import { DATABASES, DIALECTS, type Dialect } from '../../core/databases/index.ts';
import { unwrapConnection } from '../../core/databases/passwords.ts';
import { isConnection, targetKind } from '../../core/databases/target.ts';
import { call } from '../api.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Field, SelectField, TextField } from '../controls/fields.tsx';
import { catalogStore, loadCatalog } from '../state/catalog.ts';
import { perform } from '../state/commands.ts';
import { jobActivityStore } from '../state/job-activity.ts';
import { attempt } from '../state/toasts.ts';
import { inWindowWords, useJob } from '../state/use-job.ts';
import { Store, useStore } from '../state/store.ts';
import { DerivedDialog } from './DerivedDialog.tsx';
import { Recording } from './Recording.tsx';

const DATA_CHOICES: [DataMode | '', string][] = [
  ['', 'Automatic: a copy if the source is a file with rows, or else lookalikes'],
  ['lookalike', 'Lookalikes: the same counts and shapes, with my values disguised'],
  ['copy', 'A copy of the real rows'],
];

const DATABASE_CHOICES: [Dialect | '', string][] = [
  ['', 'SQLite and PostgreSQL'],
  ...DIALECTS.map((each): [Dialect, string] => [each, `${DATABASES[each].name} alone`]),
];

const EMPTY = {
  source: '',
  password: '',
  queries: '',
  scale: '',
  data: '' as DataMode | '',
  database: '' as Dialect | '',
  logs: [] as string[],
  out: undefined as string | undefined,
};
/** Outside the dialog, so that closing it loses nothing that was typed. */
const formStore = new Store(EMPTY);
const edit = (changes: Partial<typeof EMPTY>): void => formStore.set({ ...formStore.value, ...changes });
const setLogs = (logs: string[]): void => edit({ logs });
const setOut = (out: string): void => edit({ out });

const lastPartOf = (path: string): string => path.split(/[/\\]/).at(-1)!;

/** The database's name or the file's, which never has a password in it. */
function nameOf(source: string): string {
  const named = isConnection(source)
    ? targetKind(source) === 'server' && /\/([^/@?]*)(\?.*)?$/.exec(source.slice(source.lastIndexOf('@') + 1))?.[1]
    : source.replace(/([/\\](prisma|supabase|drizzle|db|migrations?))*[/\\]?$/, '');
  return /^[\p{L}\d_-]+/u.exec(lastPartOf(named || ''))?.[0] ?? 'my-app';
}

export function DeriveDialog({
  initialSource = '',
  onClose,
}: {
  initialSource?: string | undefined;
  onClose(): void;
}): ReactNode {
  useLayoutEffect(() => void (initialSource && edit({ source: initialSource })), [initialSource]);
  const form = useStore(formStore);
  const { logs } = form;
  const [isRecording, setRecording] = useState(false);
  const job = useJob<ResultOf<'derive'>>();
  const activity = useStore(jobActivityStore);
  const source = unwrapConnection(form.source);
  const out = form.out ?? `~/kilohertz/${nameOf(source)}`;
  const choose = (kind: 'file' | 'folder', use: (path: string) => void) => () =>
    attempt(() => call('choosePath', kind).then((path) => path && use(path)));

  async function derive(): Promise<ResultOf<'derive'>> {
    jobActivityStore.set('Starting');
    const derived = await call('derive', {
      source,
      password: form.password || undefined,
      out: out.trim(),
      logs,
      pastedQueries: form.queries.trim() ? form.queries : undefined,
      data: form.data || undefined,
      databases: form.database ? [form.database] : undefined,
      scale: form.scale.trim() ? inField('scale', () => parseNumber(form.scale)) : undefined,
    });
    await loadCatalog();
    formStore.set(EMPTY);
    return derived;
  }
  function close(): void {
    if (job.isBusy) perform('stop');
    attempt(() => call('stopRecording'));
    edit({ password: '' });
    onClose();
  }
  if (job.result) return <DerivedDialog {...job.result} onClose={onClose} />;

  const fields = ['source', 'queries', 'data', 'scale', 'out', ...(isConnection(source) ? ['password'] : [])];
  const errorAt = (field: string): string | undefined =>
    job.problem?.field === field && job.isAbout(form) ? inWindowWords(job.problem) : undefined;
  const otherProblem = !fields.includes(job.problem?.field ?? '') && job.problem?.message;
  // The main button keeps its place, so that a second click meets nothing else.
  const actions = (
    <>
      {job.isBusy && <button onClick={() => perform('stop')}>Stop</button>}
      <button className="main" disabled={job.isBusy || !source || !out.trim()} onClick={() => job.start(derive, form)}>
        Make the workload
      </button>
    </>
  );
  function takeRecording({ out: recording, source: found }: ResultOf<'record'>): void {
    edit({ logs: [...formStore.value.logs, recording], source: formStore.value.source || (found ?? '') });
    setRecording(false);
  }
  return (
    <Dialog title="Start from my database" size="wide" onClose={close} actions={actions}>
      <p className="muted">Kilohertz makes a copy that behaves as your application does. Your database is only read.</p>
      <fieldset className="derive-form" disabled={job.isBusy}>
        <div className={isConnection(source) ? 'pair' : undefined}>
          <TextField
            label="Source"
            placeholder="postgres://user@host/database, a SQLite file, a dump or migrations"
            suggestions={catalogStore.value.connections}
            error={errorAt('source')}
            value={form.source}
            onChange={(source) => edit({ source })}
          >
            <button onClick={choose('file', (source) => edit({ source }))}>Choose a file…</button>
            {!isConnection(source) && (
              <button
                title="A folder of migrations, or a derived one to scale"
                onClick={choose('folder', (source) => edit({ source }))}
              >
                Choose a folder…
              </button>
            )}
          </TextField>
          {isConnection(source) && (
            <TextField
              label="Password"
              type="password"
              error={errorAt('password')}
              value={form.password}
              onChange={(password) => edit({ password })}
            />
          )}
        </div>
        <div>
          <Field label="Queries" error={errorAt('queries')}>
            {(described) => (
              <textarea
                {...described}
                rows={4}
                placeholder={
                  'SELECT * FROM orders WHERE customer_id = $1;\n\nPaste them with $1, ?, %s or :name, or record them, or add a log.'
                }
                value={form.queries}
                onChange={({ target }) => edit({ queries: target.value })}
              />
            )}
          </Field>
          <div className="row logs">
            <button aria-expanded={isRecording} onClick={() => setRecording(true)}>
              Record my application…
            </button>
            <button onClick={choose('file', (path) => setLogs(unique([...logs, path])))}>
              Add a log or a recording…
            </button>
            {logs.map((path) => (
              <button
                key={path}
                className="quiet"
                title={path}
                aria-label={`Remove the log ${lastPartOf(path)}`}
                onClick={() => setLogs(logs.filter((each) => each !== path))}
              >
                {lastPartOf(path)} ×
              </button>
            ))}
          </div>
          {isRecording && (
            <Recording
              server={isConnection(source) ? { url: source, password: form.password || undefined } : undefined}
              onRecorded={takeRecording}
            />
          )}
        </div>
        <div className="pair">
          <SelectField
            label="Rows"
            error={errorAt('data')}
            value={form.data}
            options={DATA_CHOICES}
            onChange={(data) => edit({ data })}
          />
          <TextField
            label="Scale"
            placeholder="1"
            hint="10 asks: and at ten times the data? The source may then be a derived folder."
            error={errorAt('scale')}
            value={form.scale}
            onChange={(scale) => edit({ scale })}
          />
        </div>
        <div className="pair">
          <TextField label="New folder to write" error={errorAt('out')} value={out} onChange={setOut}>
            <button onClick={choose('folder', (folder) => setOut(`${folder}/${nameOf(source)}`))}>Choose where…</button>
          </TextField>
          <SelectField
            label="For"
            value={form.database}
            options={DATABASE_CHOICES}
            onChange={(database) => edit({ database })}
          />
        </div>
      </fieldset>
      <p role="status" className={otherProblem ? 'field-error' : undefined}>
        {job.isBusy ? `${activity}…` : otherProblem || '\u00a0'}
      </p>
    </Dialog>
  );
}
