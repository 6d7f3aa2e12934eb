import { useState, type ReactNode } from 'react';
import { DATABASES, type Dialect } from '../../core/databases/index.ts';
import { unique } from '../../core/base/collections.ts';
import { editPlan } from '../../core/plan/plan.ts';
import type { Sql } from '../../core/plan/workload.ts';
import { sqlFor } from '../../core/script/sources.ts';
import { errorOf } from '../../core/base/errors.ts';
import { call } from '../api.ts';
import { liveStore } from '../state/activity.ts';
import { useJob } from '../state/use-job.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Check, TextField } from '../controls/fields.tsx';
import { perform } from '../state/commands.ts';
import { checkPlan, draftStore, editDraft } from '../state/draft.ts';
import { SqlEditor } from './SqlEditor.tsx';

/** Adds a variant to the plan on screen, or edits the one at `index`. */
export function ChangeDialog({ index, onClose }: { index: number | undefined; onClose(): void }): ReactNode {
  const { typed, series, plan, isForeign } = draftStore.value;
  const earlier = plan?.variants ?? [];
  const [change, setChange] = useState(
    earlier[index ?? -1] ?? { name: `change-${earlier.length + 1}`, sql: '' as Sql },
  );
  const check = useJob<void>();
  const problem = check.isAbout(change) ? check.problem : undefined;
  const dialects = unique(series.map(({ database }) => database));
  const { sql } = change;
  const isShared = typeof sql === 'string';
  const setSql = (next: Sql): void => setChange((current) => ({ ...current, sql: next }));
  async function run(): Promise<void> {
    const variants = earlier.toSpliced(index ?? earlier.length, 1, change);
    const { plan: changed, problem: refusal } = checkPlan(editPlan(typed, { variants }));
    if (refusal) throw errorOf(refusal);
    // Only the database can find a mistake in the SQL, and that must be while it is still here to mend.
    if (changed && !isForeign && !liveStore.value.name) await call('tryOnce', changed);
    editDraft({ variants });
    onClose();
    perform('run');
  }
  const editor = (dialect: Dialect): ReactNode => (
    <div key={`${dialect} ${isShared}`} className="change-editor">
      <small>{isShared ? 'SQL' : DATABASES[dialect].name}</small>
      <SqlEditor
        label={isShared ? 'SQL of the change' : `SQL for ${DATABASES[dialect].name}`}
        dialect={dialect}
        initialText={sqlFor(sql, dialect)}
        onChange={(text) => setSql(isShared ? text : { ...sql, [dialect]: text })}
      />
    </div>
  );
  return (
    <Dialog
      title="Try a change"
      size="wide"
      onClose={() => {
        if (check.isBusy) perform('stop');
        onClose();
      }}
      actions={
        <button className="main" disabled={check.isBusy} onClick={() => check.start(run, change)}>
          Run with and without it
        </button>
      }
    >
      <p className="muted">SQL such as CREATE INDEX, applied after the set-up on a scratch copy.</p>
      <TextField label="Name" value={change.name} onChange={(name) => setChange({ ...change, name })} />
      {(isShared ? [dialects[0] ?? 'sqlite'] : dialects).map(editor)}
      <p role="status" className={problem ? 'field-error' : 'muted'}>
        {check.isBusy ? 'Trying it on a scratch copy…' : problem?.message}
      </p>
      {dialects.length > 1 && (
        <Check
          label="Differs by database"
          checked={!isShared}
          onChange={(differs) =>
            setSql(differs ? Object.fromEntries(dialects.map((each) => [each, sql])) : sqlFor(sql, dialects[0]!))
          }
        />
      )}
    </Dialog>
  );
}
