import { useDeferredValue, useMemo, useState, type ReactNode } from 'react';
import { DATABASES, DIALECTS, forEachDialect, type Dialect } from '../../core/databases/index.ts';
import { errorOf, InputError, type Mistake } from '../../core/base/errors.ts';
import { editPlan, type PlanInput } from '../../core/plan/plan.ts';
import { sqlFor } from '../../core/script/sources.ts';
import type { Trial } from '../../core/run/trial.ts';
import { MAX_SCRIPTS, workloadSchema, type Sql, type Workload } from '../../core/plan/workload.ts';
import { call } from '../api.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Check, Segments, TextField } from '../controls/fields.tsx';
import { attempt, toast } from '../state/toasts.ts';
import { useJob } from '../state/use-job.ts';
import { catalogStore } from '../state/catalog.ts';
import { perform } from '../state/commands.ts';
import { checkPlan, draftStore } from '../state/draft.ts';
import { useStore } from '../state/store.ts';
import { showPlan } from '../state/view.ts';
import { SqlEditor } from './SqlEditor.tsx';
import { TrialView } from './TrialView.tsx';
import { partNamed, scriptMistakes, setupMistakes, sqlOfPart, STARTER, trialMistakes } from './workload-draft.ts';
import { Mistakes } from './Mistakes.tsx';
import { unique } from '../../core/base/collections.ts';
import { dialectOf } from '../../core/databases/target.ts';
import { unusedName } from '../../core/plan/kept.ts';
import { jobActivityStore } from '../state/job-activity.ts';
import { firstPlanOf, keepWorkload } from '../state/workloads.ts';

const HINTS: Record<string, string> = {
  setup: 'Your schema and rows. Load a dump of any size: plain, compressed, or an archive from pg_dump.',
  script: "pgbench's language, plus uuid(), lorem(bytes), choice(…) and sequence().",
  check: 'Optional: a query for one number that grows by one with each operation that writes.',
  trial: `"Try once" runs each script one time, and shows every statement's values, rows, time and query plan.`,
};

function startingPoint(isNew: boolean): Workload {
  const chosen = isNew ? [] : (draftStore.value.shown.workloads ?? []);
  const own = chosen.find((each) => typeof each !== 'string');
  if (own) return workloadSchema.parse(own);
  const builtIn = chosen
    .map((name) => catalogStore.value.workloads[name as string])
    .find((each) => each?.scripts.length);
  // Its check counts on the original SQL, which is about to change.
  const workload = builtIn ? { ...builtIn, name: `my-${builtIn.name}`, check: undefined } : STARTER;
  return { ...workload, name: unusedName(workload.name, catalogStore.value.ownWorkloads) };
}

/** The plan with `edited` in place of the workload that was opened. It keeps its name, unless that was the workload's. */
function withEdited(plan: PlanInput, openedName: string, edited: Workload): PlanInput {
  const { workloads = [], name } = plan;
  const index = workloads.findIndex((each) => typeof each !== 'string');
  return editPlan(plan, {
    workloads: index < 0 ? [edited] : workloads.with(index, edited),
    name: name === openedName ? edited.name : name,
    description: undefined,
    published: undefined,
  });
}

export function WorkloadDialog({ isNew, onClose }: { isNew: boolean; onClose(): void }): ReactNode {
  const draft = useStore(draftStore);
  const catalog = useStore(catalogStore);
  const [opened] = useState(() => startingPoint(isNew));
  // A run's copy of a workload may be older than the one that is kept under its name.
  const [openedKept] = useState(
    () => catalog.ownWorkloads.find((each) => JSON.stringify(each) === JSON.stringify(opened))?.name,
  );
  const [workload, setWorkload] = useState(opened);
  const [tried, setTried] = useState(opened);
  const saving = useJob<void>();
  const activity = useStore(jobActivityStore);
  const [part, setPart] = useState(isNew ? 'setup' : '0');
  const [dialect, setDialect] = useState<Dialect>('sqlite');
  const [loads, setLoads] = useState(0);
  const trial = useJob<Trial[]>();
  const script = workload.scripts[Number(part)];
  const sql = sqlOfPart(workload, part);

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
    const file = await call('openSqlFile', part === 'setup' ? 'setup' : 'script');
    if (file) setText(file.text);
    setLoads(loads + 1);
  }

  const finished = { ...workload, name: workload.name.trim(), check: workload.check || undefined };
  const typed = isNew ? firstPlanOf(finished) : withEdited(draft.typed, opened.name, finished);
  const varied = (typed.vary ?? []).map(({ name }) => name);
  const variables = unique([...Object.keys({ ...workload.variables, ...typed.variables }), ...varied]);
  const names = variables.join(' ');
  const { setup, scripts } = useDeferredValue(workload);
  // Apart, since a set-up may be a whole dump, which a key pressed in a script must not parse again.
  const ofSetup = useMemo(() => setupMistakes(setup, names.split(' ')), [setup, names]);
  const ofScripts = useMemo(() => scriptMistakes(scripts, names.split(' ')), [scripts, names]);
  const dialects = [typed.databases ?? 'sqlite'].flat().map(dialectOf);
  const ofParser = [...ofSetup, ...ofScripts].filter((each) => dialects.includes(each.dialect as Dialect));
  const ofTrial = trialMistakes(trial, tried, workload);
  const mistakes = [...ofParser, ...ofTrial];
  const isHere = (mistake: Mistake): boolean =>
    partNamed(mistake.source, workload) === part &&
    (typeof sql === 'string' || (mistake.dialect ?? dialect) === dialect);
  function goTo(mistake: Mistake): void {
    setPart(partNamed(mistake.source, workload) ?? 'setup');
    setDialect((mistake.dialect as Dialect | undefined) ?? dialect);
  }
  const isTrialCurrent = tried === workload;
  const isForeign = draft.isForeign && !isNew;
  const kept = catalog.ownWorkloads.find(({ name }) => name === finished.name);
  const replaces = kept && !isForeign && kept.name !== openedKept;

  function tryOnce(): Promise<Trial[]> {
    setTried(workload);
    jobActivityStore.set('Seeding, then running one operation');
    // Scripts that do not parse are left out, so that the databases can speak of the others.
    const sound = finished.scripts.filter(({ name }) => !ofParser.some(({ source }) => source === name));
    if (sound.length === 0 || ofParser.some((each) => ofSetup.includes(each))) return Promise.resolve([]);
    const { plan, problem } = checkPlan({ ...typed, workloads: [{ ...finished, scripts: sound }] });
    if (!plan) throw errorOf(problem!);
    if (isForeign)
      throw new InputError(
        'This plan came from a file. Run it once, which shows you all its SQL and targets first; then you can try it here.',
      );
    return call('tryOnce', plan);
  }
  async function use(): Promise<void> {
    // A kept workload runs without being shown first.
    if (isForeign)
      toast({ text: 'This workload came from a file, and is not saved. Run it once, then use it again here.' });
    else await keepWorkload(finished);
    showPlan(typed, isForeign);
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
        onClick={() => saving.start(use)}
      >
        {replaces ? 'Replace the saved one, and use this' : 'Use this workload'}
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
            error={saving.problem?.message}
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
            disabled={workload.scripts.length >= MAX_SCRIPTS}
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
          mistakes={mistakes.filter(isHere)}
          variables={variables}
          onChange={setText}
        />
        <p className="muted">{HINTS[part] ?? HINTS.script}</p>
      </div>
      <aside className="trials" aria-label="Result of trying once" tabIndex={0}>
        <Mistakes mistakes={mistakes} onPick={goTo} />
        {isTrialCurrent && trial.result && <TrialView trials={trial.result} />}
        {isTrialCurrent && trial.problem && !trial.problem.mistakes && (
          <p className="field-error">{trial.problem.message}</p>
        )}
        {(trial.isBusy || (mistakes.length === 0 && !(isTrialCurrent && (trial.result ?? trial.problem)))) && (
          <p className="muted">{trial.isBusy ? `${activity}…` : HINTS.trial}</p>
        )}
      </aside>
    </Dialog>
  );
}
