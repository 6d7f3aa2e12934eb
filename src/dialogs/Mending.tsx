import { Fragment, useState, type ReactNode } from 'react';
import { plural } from '../../core/base/format.ts';
import type { Unproven } from '../../core/contracts/derive.ts';
import { DATABASES, DIALECTS } from '../../core/databases/index.ts';
import type { Plan } from '../../core/plan/plan.ts';
import type { Workload } from '../../core/plan/workload.ts';
import type { Trial } from '../../core/run/trial.ts';
import { call } from '../api.ts';
import { SelectField } from '../controls/fields.tsx';
import { perform } from '../state/commands.ts';
import { attempt } from '../state/toasts.ts';
import { useJob } from '../state/use-job.ts';
import { SqlEditor } from './SqlEditor.tsx';
import { TrialView } from './TrialView.tsx';

interface Props {
  plan: Plan;
  scripts: Unproven[];
  /** Shown beside them, under the latest trial. */
  report: ReactNode;
  onAdd(script: Unproven): Promise<void>;
}

const agree = (trials: readonly Trial[]): boolean =>
  (trials.length === 1 || trials.some(({ differences }) => differences?.length === 0)) &&
  trials.every(({ statements }) => statements.every(({ error }) => !error));

/** Scripts side by side for editing. One can be added only as it was when both databases agreed on it. */
export function Mending({ plan, scripts, report, onAdd }: Props): ReactNode {
  const [chosen, setChosen] = useState('');
  const [edits, setEdits] = useState<Record<string, Unproven['sql']>>({});
  const [tried, setTried] = useState<Unproven['sql']>();
  const trial = useJob<Trial[]>();
  const written = scripts.find(({ name }) => name === chosen) ?? scripts[0]!;
  const { name, reason, logged } = written;
  const dialects = DIALECTS.filter((dialect) => dialect in written.sql);
  const sql = edits[name] ?? written.sql;
  const { result, problem } = tried === sql ? trial : { result: undefined, problem: undefined };

  function tryScript(): void {
    setTried(sql);
    const workload = {
      ...(plan.workloads[0] as Workload),
      scripts: [{ name, weight: 1, sql, logged }],
      coverage: undefined,
    };
    trial.start(() => call('tryOnce', { ...plan, databases: dialects, workloads: [workload] }));
  }
  return (
    <>
      <div className="workload-editor">
        <h3>{plural(scripts.length, 'script')} left out of comparisons, until both databases give the same rows</h3>
        <div className="row mending">
          <SelectField
            label="Script"
            value={name}
            options={scripts.map((each) => [each.name, `${each.name}, weight ${each.weight}`])}
            onChange={setChosen}
          />
          {trial.isBusy ? (
            <button onClick={() => perform('stop')}>Stop trying</button>
          ) : (
            <button onClick={tryScript}>Try on both</button>
          )}
          <button
            disabled={!result || !agree(result)}
            title="Once both databases agree on it"
            onClick={() => attempt(() => onAdd({ ...written, sql }))}
          >
            Add to the workload
          </button>
        </div>
        <div className={edits[name] ? 'muted' : 'warning'}>As derived: {reason}</div>
        <div className="side-by-side">
          {dialects.map((dialect) => (
            <Fragment key={`${name} ${dialect}`}>
              <small>{DATABASES[dialect].name}</small>
              <SqlEditor
                label={`SQL for ${DATABASES[dialect].name}`}
                dialect={dialect}
                initialText={sql[dialect] ?? ''}
                mistakes={problem?.mistakes?.filter((each) => each.dialect === dialect)}
                onChange={(text) => setEdits({ ...edits, [name]: { ...sql, [dialect]: text } })}
              />
            </Fragment>
          ))}
        </div>
      </div>
      <aside className="trials" aria-label="What was derived" tabIndex={0}>
        <div className="mending-trial" role="status">
          {trial.isBusy && <p className="muted">Seeding, then running one operation…</p>}
          {problem && <p className="field-error">{problem.message}</p>}
          {result && <TrialView trials={result} />}
        </div>
        {report}
      </aside>
    </>
  );
}
