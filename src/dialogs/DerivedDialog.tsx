import { Fragment, useState, type ReactNode } from 'react';
import { plural } from '../../core/base/format.ts';
import type { ResultOf } from '../../core/contracts/ipc.ts';
import { DATABASES, DIALECTS, forEachDialect } from '../../core/databases/index.ts';
import { paragraph } from '../../core/export/blocks.ts';
import type { Workload } from '../../core/plan/workload.ts';
import type { Trial } from '../../core/run/trial.ts';
import { sqlFor } from '../../core/script/sources.ts';
import { call } from '../api.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { SelectField, TextField } from '../controls/fields.tsx';
import { Report } from '../controls/Report.tsx';
import { perform } from '../state/commands.ts';
import { useJob } from '../state/use-job.ts';
import { showPlan } from '../state/view.ts';
import { keepWorkload } from '../state/workloads.ts';
import { SqlEditor } from './SqlEditor.tsx';
import { TrialView } from './TrialView.tsx';

type Script = Workload['scripts'][number];

/** What was derived. A script that failed or differs has weight 0, and is shown side by side for mending. */
export function DerivedDialog({ derivation, plan, onClose }: ResultOf<'derive'> & { onClose(): void }): ReactNode {
  const derived = plan.workloads[0] as Workload;
  const held = derived.scripts.flatMap(({ weight }, index) => (weight === 0 ? index : []));
  const [workload, setWorkload] = useState(derived);
  const [chosen, setChosen] = useState(held[0]);
  const [tried, setTried] = useState<Script>();
  const trial = useJob<Trial[]>();
  const leaving = useJob<void>();
  const script = workload.scripts[chosen ?? -1];

  const editScript = (change: (script: Script) => Partial<Script>): void =>
    setWorkload((now) => ({
      ...now,
      scripts: now.scripts.map((each, at) => (at === chosen ? { ...each, ...change(each) } : each)),
    }));
  function tryScript(): void {
    setTried(script);
    trial.start(() => call('tryOnce', { ...plan, workloads: [{ ...workload, scripts: [{ ...script!, weight: 1 }] }] }));
  }
  async function leave(runs: boolean): Promise<void> {
    if (workload !== derived) await keepWorkload(workload);
    showPlan({ ...plan, workloads: [workload], effort: 'auto' });
    onClose();
    if (runs) perform('run');
  }

  const kept = `The files are beside ${derivation.planFile}. The workload is also saved here, as "${workload.name}"${script ? ', with any edits that you make' : ''}.`;
  const report = <Report blocks={[...derivation.report, paragraph(kept)]} />;
  const actions = (
    <>
      {leaving.problem && <p className="field-error">{leaving.problem.message}</p>}
      <button disabled={trial.isBusy} onClick={() => leaving.start(() => leave(false))}>
        Show the plan
      </button>
      <button className="main" disabled={trial.isBusy} onClick={() => leaving.start(() => leave(true))}>
        Run on both databases
      </button>
    </>
  );
  const isTrialShown = script && tried?.sql === script.sql;
  return (
    <Dialog title={`${workload.name} is ready`} size={script ? 'full' : 'wide'} onClose={onClose} actions={actions}>
      {script && (
        <div className="workload-editor">
          <p className="banner">
            {plural(held.length, 'script')} failed, or gave different rows on the two databases. Such a script has
            weight 0, and is not measured. Mend it, try it, and give it a weight.
          </p>
          <div className="row mending">
            <SelectField
              label="Script"
              value={String(chosen)}
              options={held.map((index) => [String(index), workload.scripts[index]!.name])}
              onChange={(index) => setChosen(Number(index))}
            />
            <TextField
              label="Weight"
              value={String(script.weight)}
              onChange={(weight) => editScript(() => ({ weight: Number(weight.replace(/\D/g, '').slice(0, 9)) }))}
            />
            {trial.isBusy ? (
              <button onClick={() => perform('stop')}>Stop trying</button>
            ) : (
              <button onClick={tryScript}>Try on both</button>
            )}
          </div>
          <div className="side-by-side">
            {DIALECTS.map((dialect) => (
              <Fragment key={`${chosen} ${dialect}`}>
                <small>{DATABASES[dialect].name}</small>
                <SqlEditor
                  label={`SQL for ${DATABASES[dialect].name}`}
                  dialect={dialect}
                  initialText={sqlFor(script.sql, dialect)}
                  mistakes={isTrialShown ? trial.problem?.mistakes?.filter((each) => each.dialect === dialect) : []}
                  onChange={(text) =>
                    editScript(({ sql }) => ({
                      sql: forEachDialect((each) => (each === dialect ? text : sqlFor(sql, each))),
                    }))
                  }
                />
              </Fragment>
            ))}
          </div>
        </div>
      )}
      {script ? (
        <aside className="trials" aria-label="What was derived" tabIndex={0}>
          {isTrialShown && (
            <div className="mending-trial" role="status">
              {trial.isBusy && <p className="muted">Seeding, then running one operation…</p>}
              {trial.problem && <p className="field-error">{trial.problem.message}</p>}
              {trial.result && <TrialView trials={trial.result} />}
            </div>
          )}
          {report}
        </aside>
      ) : (
        report
      )}
    </Dialog>
  );
}
