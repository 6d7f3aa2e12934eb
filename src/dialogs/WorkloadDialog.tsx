import { useDeferredValue, useMemo, useState, type ReactNode } from 'react';
import { DATABASES, DIALECTS, forEachDialect, type Dialect } from '../../core/databases/index.ts';
import { InputError } from '../../core/base/errors.ts';
import { editPlan, parsePlan, type PlanInput } from '../../core/plan/plan.ts';
import { setupSource, sqlFor } from '../../core/script/sources.ts';
import type { Trial } from '../../core/run/trial.ts';
import { workloadSchema, type Sql, type Workload } from '../../core/plan/workload.ts';
import { call } from '../api.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Check, Segments, TextField } from '../controls/fields.tsx';
import { attempt } from '../state/toasts.ts';
import { useJob } from '../state/use-job.ts';
import { catalogStore } from '../state/catalog.ts';
import { perform } from '../state/commands.ts';
import { checkPlan, draftStore } from '../state/draft.ts';
import { useStore } from '../state/store.ts';
import { showPlan } from '../state/view.ts';
import { SqlEditor } from './SqlEditor.tsx';
import { TrialView } from './TrialView.tsx';
import { firstMistake, STARTER } from './workload-draft.ts';

function startingPoint(isNew: boolean): Workload {
  const chosen = isNew ? [] : (draftStore.value.shown.workloads ?? []);
  const own = chosen.find((each) => typeof each !== 'string');
  if (own) return workloadSchema.parse(own);
  const builtIn = chosen
    .map((name) => catalogStore.value.workloads[name as string])
    .find((each) => each?.scripts.length);
  // Its check counts on the original SQL, which is about to change.
  return builtIn ? { ...builtIn, name: `my-${builtIn.name}`, check: undefined } : STARTER;
}

export function WorkloadDialog({ isNew, onClose }: { isNew: boolean; onClose(): void }): ReactNode {
  const draft = useStore(draftStore);
  const catalog = useStore(catalogStore);
  const [workload, setWorkload] = useState(() => startingPoint(isNew));
  const [part, setPart] = useState(isNew ? 'setup' : '0');
  const [dialect, setDialect] = useState<Dialect>('sqlite');
  const [loads, setLoads] = useState(0);
  const trial = useJob<Trial[]>();
  const script = workload.scripts[Number(part)];
  const sql = script?.sql ?? (part === 'setup' ? workload.setup : (workload.check ?? ''));

  const setScript = (changes: Partial<Workload['scripts'][number]>): void =>
    setWorkload((now) => ({
      ...now,
      scripts: now.scripts.map((each, at) => (String(at) === part ? { ...each, ...changes } : each)),
    }));
  const setSql = (next: Sql): void =>
    script ? setScript({ sql: next }) : setWorkload((now) => ({ ...now, [part]: next }));
  const setText = (text: string): void => setSql(typeof sql === 'string' ? text : { ...sql, [dialect]: text });
  function setScripts(scripts: Workload['scripts']): void {
    setWorkload({ ...workload, scripts });
    setPart(String(scripts.length - 1));
    setLoads(loads + 1);
  }
  async function loadFile(): Promise<void> {
    const file = await call('openSqlFile');
    if (file) setText(file.text);
    setLoads(loads + 1);
  }

  const base: PlanInput = isNew
    ? parsePlan({
        databases: catalog.postgres.version ? ['sqlite', 'postgres'] : ['sqlite'],
        durability: 'relaxed',
        effort: 'quick',
      })
    : draft.typed;
  const typed = editPlan(base, {
    workloads: [{ ...workload, check: workload.check || undefined }],
    name: workload.name,
    description: undefined,
    published: undefined,
  });
  const settled = useDeferredValue(workload);
  const parserMistake = useMemo(
    () => firstMistake(settled, dialect, base.variables ?? {}),
    [settled, dialect, base.variables],
  );
  const failed = trial.result?.flatMap(({ statements }) => statements).find(({ error }) => error);
  const mistake =
    parserMistake ??
    trial.problem?.mistakes?.[0] ??
    (failed && { source: failed.script, line: failed.line, reason: failed.error! });
  const isHere = mistake?.source === (script?.name ?? (part === 'setup' && setupSource(workload, dialect).name));

  function tryOnce(): Promise<Trial[]> {
    const { plan, problem } = checkPlan(typed);
    if (!plan) throw new InputError(problem!.message);
    if (draft.isForeign && !isNew)
      throw new InputError(
        'This plan came from a file. Run it once, which shows you all its SQL and targets first; then you can try it here.',
      );
    return call('tryOnce', plan);
  }
  function use(): void {
    showPlan(typed, draft.isForeign && !isNew);
    onClose();
  }
  const actions = (
    <>
      {trial.isBusy ? (
        <button onClick={() => perform('stop')}>Stop trying</button>
      ) : (
        <button onClick={() => trial.start(tryOnce)}>Try once</button>
      )}
      <button
        className="main"
        disabled={!workload.name.trim() || workload.scripts.some(({ name }) => !name.trim())}
        onClick={use}
      >
        Use this workload
      </button>
    </>
  );

  return (
    <Dialog title="Your workload" size="full" onClose={onClose} actions={actions}>
      <div className="workload-editor">
        <div className="row">
          <TextField
            label="Workload name"
            value={workload.name}
            onChange={(name) => setWorkload({ ...workload, name: name.slice(0, 200) })}
          />
          {script && (
            <TextField
              label="Script name"
              value={script.name}
              onChange={(name) => setScript({ name: name.slice(0, 200) })}
            />
          )}
          {script && (
            <TextField
              label="Weight"
              value={String(script.weight)}
              onChange={(weight) => setScript({ weight: Number(weight.replace(/\D/g, '').slice(0, 9)) })}
            />
          )}
        </div>
        <div className="row chart-tools">
          <Segments
            look="tabs"
            label="Part"
            value={part}
            options={[
              ['setup', 'Set-up'],
              ...workload.scripts.map(({ name }, at): [string, string] => [String(at), name]),
              ['check', 'Check'],
            ]}
            onChange={setPart}
          />
          <button
            className="quiet"
            disabled={workload.scripts.length >= 64}
            onClick={() =>
              setScripts([...workload.scripts, { name: `script-${workload.scripts.length + 1}`, weight: 1, sql: '' }])
            }
          >
            Add script
          </button>
          <button
            className="quiet"
            disabled={!script || workload.scripts.length === 1}
            onClick={() => setScripts(workload.scripts.filter((each) => each !== script))}
          >
            Remove
          </button>
        </div>
        <div className="row">
          <Check
            label="Differs by database"
            checked={typeof sql !== 'string'}
            onChange={(differs) => setSql(differs ? forEachDialect(() => sql as string) : sqlFor(sql, dialect))}
          />
          {typeof sql !== 'string' && (
            <Segments<Dialect>
              label="Dialect"
              value={dialect}
              options={DIALECTS.map((each) => [each, DATABASES[each].name])}
              onChange={setDialect}
            />
          )}
          <button className="quiet" onClick={() => attempt(loadFile)}>
            Load a file…
          </button>
        </div>
        <SqlEditor
          key={`${part} ${dialect} ${loads}`}
          label="SQL"
          dialect={dialect}
          initialText={sqlFor(sql, dialect)}
          mistake={isHere ? mistake : undefined}
          onChange={setText}
        />
        <p className={mistake ? 'field-error' : 'muted'} role="status">
          {mistake
            ? `${mistake.source}, line ${mistake.line}: ${mistake.reason}`
            : part === 'check'
              ? 'Optional: a query for one number that grows by one with each operation that writes.'
              : "pgbench's language, plus uuid(), lorem(bytes), choice(…), sequence() and \\repeat."}
        </p>
      </div>
      <aside className="trials" aria-label="Result of trying once" tabIndex={0}>
        {trial.result ? (
          <TrialView trials={trial.result} />
        ) : (
          <p className={trial.problem ? 'field-error' : 'muted'}>
            {trial.problem?.message ??
              (trial.isBusy
                ? 'Seeding, then running one operation…'
                : '"Try once" runs each script one time, and shows every statement\'s values, rows, time and query plan.')}
          </p>
        )}
      </aside>
    </Dialog>
  );
}
