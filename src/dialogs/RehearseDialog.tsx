import { useState, type ReactNode } from 'react';
import { durationText } from '../../core/base/typed-values.ts';
import { editPlan, type PlanInput } from '../../core/plan/plan.ts';
import { REHEARSE, runNameFor } from '../../core/plan/questions.ts';
import { sqlFor } from '../../core/script/sources.ts';
import { call } from '../api.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Check, Segments, TextField } from '../controls/fields.tsx';
import { perform } from '../state/commands.ts';
import { checkPlan, draftStore, editDraft } from '../state/draft.ts';
import { attempt } from '../state/toasts.ts';
import { SqlEditor } from './SqlEditor.tsx';

const typedMs = (ms: number | undefined): string => (ms === undefined ? '' : durationText(ms));
/** The keys of other kinds of run, which a rehearsal takes the place of. */
const DISPLACED: PlanInput = { capacity: undefined, tune: undefined, sustainMs: undefined, ops: undefined };

type Form = Record<'migration' | 'command' | 'behind' | 'limit', string> & { kind: 'sql' | 'command'; safer: boolean };

/** By workload. Outside the dialog, so that closing it loses nothing that was typed. */
const unsent = new Map<string | undefined, Form>();

/** Rehearses a change under the traffic of the plan on screen. */
export function RehearseDialog({ onClose }: { onClose(): void }): ReactNode {
  const { typed, series, plan } = draftStore.value;
  const dialect = series[0]?.database ?? 'sqlite';
  const earlier = plan?.rehearsal;
  const subject = series[0]?.workloadName;
  const [form, setForm] = useState<Form>(
    unsent.get(subject) ?? {
      kind: earlier?.command === undefined ? 'sql' : 'command',
      migration: sqlFor(earlier?.migration ?? '', dialect),
      command: earlier?.command ?? '',
      behind: typedMs(earlier?.behindMs),
      limit: typedMs(earlier?.failOnStallMs),
      safer: earlier ? Boolean(earlier.safer) : true,
    },
  );
  const [filesOpened, setFilesOpened] = useState(0);
  const [problem, setProblem] = useState<string>();
  function edit(changes: Partial<Form>): void {
    setForm((current) => ({ ...current, ...changes }));
    unsent.set(subject, { ...(unsent.get(subject) ?? form), ...changes });
    setProblem(undefined);
  }
  async function openFile(): Promise<void> {
    const file = await call('openSqlFile', 'script');
    if (!file) return;
    edit({ migration: file.text });
    setFilesOpened(filesOpened + 1);
  }
  function run(): void {
    const rehearsal = {
      ...(form.kind === 'sql' ? { migration: form.migration } : { command: form.command.trim() || undefined }),
      behindMs: form.behind.trim() || undefined,
      failOnStallMs: form.limit.trim() || undefined,
      safer: form.safer || undefined,
    };
    const [workload] = plan?.workloads ?? [];
    const changes = {
      ...DISPLACED,
      // A search's load is all that the database can carry, and no stall would stand out from it.
      ...((plan?.tune ?? plan?.capacity) && { rate: undefined, clients: undefined }),
      ...(!earlier && { name: typeof workload === 'object' ? runNameFor(workload.name, REHEARSE) : undefined }),
      rehearsal,
      description: undefined,
    };
    const refusal = checkPlan(editPlan(typed, changes)).problem;
    if (refusal) return setProblem(refusal.message);
    unsent.delete(subject);
    editDraft(changes);
    onClose();
    perform('run');
  }
  return (
    <Dialog
      title={REHEARSE}
      size="wide"
      onClose={onClose}
      actions={
        <button className="main" onClick={run}>
          Rehearse it
        </button>
      }
    >
      <p className="muted">The change is made to a scratch database while the workload runs on it.</p>
      <div className="row rehearsal-source">
        <Segments
          label="The change"
          value={form.kind}
          options={[
            ['sql', 'SQL'],
            ['command', 'A command'],
          ]}
          onChange={(kind) => edit({ kind })}
        />
        {form.kind === 'sql' && <button onClick={() => attempt(openFile)}>Open a file…</button>}
      </div>
      {form.kind === 'sql' ? (
        <div className="change-editor">
          <SqlEditor
            key={filesOpened}
            label="SQL of the migration"
            dialect={dialect}
            initialText={form.migration}
            onChange={(migration) => edit({ migration })}
          />
        </div>
      ) : (
        <>
          <TextField
            label="Command"
            placeholder="cd ~/shop && DATABASE_URL=$KILOHERTZ_DB python manage.py migrate"
            value={form.command}
            onChange={(command) => edit({ command })}
          />
          <small>It must name $KILOHERTZ_DB or $DATABASE_URL, which is the scratch database.</small>
        </>
      )}
      {problem && (
        <p className="field-error" role="alert">
          {problem}
        </p>
      )}
      <div className="row rehearsal-options">
        <TextField
          label="While a transaction stays open for"
          hint="A report or a backup that is already running when the change starts"
          placeholder="none, or such as 30s"
          value={form.behind}
          onChange={(behind) => edit({ behind })}
        />
        <TextField
          label="Longest stall allowed"
          placeholder="any, or such as 500ms"
          value={form.limit}
          onChange={(limit) => edit({ limit })}
        />
      </div>
      <Check
        label="Rehearse a safer way too"
        detail="Where one is known"
        checked={form.safer}
        onChange={(safer) => edit({ safer })}
      />
    </Dialog>
  );
}
