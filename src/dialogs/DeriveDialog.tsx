// "Start from my database": the form of `kilohertz derive`. What it wrote is shown by DerivedDialog.
import { useState, type ReactNode } from 'react';
import { unique } from '../../core/base/collections.ts';
import { inField } from '../../core/base/errors.ts';
import { parseNumber } from '../../core/base/typed-values.ts';
import type { DataMode } from '../../core/contracts/derive.ts';
import type { ResultOf } from '../../core/contracts/ipc.ts';
import { unwrapConnection } from '../../core/databases/passwords.ts';
import { isConnection, targetKind } from '../../core/databases/target.ts';
import { call } from '../api.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Field, SelectField, TextField } from '../controls/fields.tsx';
import { catalogStore, loadCatalog } from '../state/catalog.ts';
import { perform } from '../state/commands.ts';
import { jobActivityStore } from '../state/job-activity.ts';
import { attempt } from '../state/toasts.ts';
import { useJob } from '../state/use-job.ts';
import { useStore } from '../state/store.ts';
import { DerivedDialog } from './DerivedDialog.tsx';

const DATA_CHOICES: [DataMode | '', string][] = [
  ['', 'Lookalikes for a server or a bare schema, and a copy of a file'],
  ['lookalike', 'Lookalikes: the same counts and shapes, with none of my values'],
  ['copy', 'A copy of the real rows'],
];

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
  const [form, setForm] = useState({
    source: initialSource,
    password: '',
    queries: '',
    scale: '',
    data: '' as DataMode | '',
  });
  const [logs, setLogs] = useState<string[]>([]);
  const [chosenOut, setOut] = useState<string>();
  const job = useJob<ResultOf<'derive'>>();
  const activity = useStore(jobActivityStore);
  const source = unwrapConnection(form.source);
  const out = chosenOut ?? `~/kilohertz/${nameOf(source)}`;
  const edit = (changes: Partial<typeof form>): void => setForm((now) => ({ ...now, ...changes }));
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
      scale: form.scale.trim() ? inField('scale', () => parseNumber(form.scale)) : undefined,
    });
    await loadCatalog();
    return derived;
  }
  function close(): void {
    if (job.isBusy) perform('stop');
    onClose();
  }
  if (job.result) return <DerivedDialog {...job.result} onClose={onClose} />;

  const fields = ['source', 'queries', 'data', 'scale', 'out', ...(isConnection(source) ? ['password'] : [])];
  const errorAt = (field: string): string | undefined =>
    job.problem?.field === field ? job.problem.message : undefined;
  const otherProblem = !fields.includes(job.problem?.field ?? '') && job.problem?.message;
  const actions = job.isBusy ? (
    <button onClick={() => perform('stop')}>Stop</button>
  ) : (
    <button className="main" disabled={!source || !out.trim()} onClick={() => job.start(derive)}>
      Make the workload
    </button>
  );
  return (
    <Dialog title="Start from my database" size="wide" onClose={close} actions={actions}>
      <p className="muted">
        Kilohertz writes your tables, rows and queries for both SQLite and PostgreSQL. Your database is only read.
      </p>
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
              <button title="A folder of migrations" onClick={choose('folder', (source) => edit({ source }))}>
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
                  'SELECT * FROM orders WHERE customer_id = $1;\n\nPaste them with $1, ?, %s or :name, or add a log. Both are optional.'
                }
                value={form.queries}
                onChange={({ target }) => edit({ queries: target.value })}
              />
            )}
          </Field>
          <div className="row logs">
            <button onClick={choose('file', (path) => setLogs(unique([...logs, path])))}>Add a PostgreSQL log…</button>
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
            hint="10 asks: and at ten times the data? Another size takes lookalikes."
            error={errorAt('scale')}
            value={form.scale}
            onChange={(scale) => edit({ scale })}
          />
        </div>
        <TextField label="New folder to write" error={errorAt('out')} value={out} onChange={setOut}>
          <button onClick={choose('folder', (folder) => setOut(`${folder}/${nameOf(source)}`))}>Choose where…</button>
        </TextField>
      </fieldset>
      <p role="status" className={otherProblem ? 'field-error' : undefined}>
        {job.isBusy ? `${activity}…` : otherProblem || '\u00a0'}
      </p>
    </Dialog>
  );
}
