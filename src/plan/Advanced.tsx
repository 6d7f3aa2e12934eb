import type { ReactNode } from 'react';
import { queueSchema, type PlanInput } from '../../core/plan/plan.ts';
import { durationText } from '../../core/base/typed-values.ts';
import { call } from '../api.ts';
import { AssignmentsField, Check, SelectField, TextField } from '../controls/fields.tsx';
import { attempt } from '../state/toasts.ts';
import { catalogStore, loadCatalog } from '../state/catalog.ts';
import { draftStore, editDraft, errorAt } from '../state/draft.ts';
import { useStore } from '../state/store.ts';
import { ConcurrencyFields } from './ConcurrencyFields.tsx';
import { listOf } from './pickers.tsx';
import { VaryFields } from './VaryFields.tsx';
import { ChangeFields } from './ChangeFields.tsx';
import { TuneFields } from './TuneFields.tsx';
import { MACHINE_FIELDS, MachineFields } from './MachineFields.tsx';

const TEXT_FIELDS = {
  name: ['Run name', 'From the plan'],
  budgetMs: ['Time budget', 'By the plan'],
  durationMs: ['Window', 'By effort'],
  ops: ['Operations', 'By time'],
  sustainMs: ['Sustain for', 'Such as 10min'],
  warmupMs: ['Warm-up', 'By effort'],
  repeats: ['Repeats', 'By effort'],
  rate: ['Fixed rate (op/s)', 'Flat out'],
  traffic: ['Traffic (× the log’s)', 'Such as 3x'],
  p99Ms: ['p99 goal', '20ms'],
  targetRate: ['Target rate (op/s)', 'None'],
  monthlyPrice: ['Price a month ($)', 'None'],
  batch: ['Batch size', 'None'],
  latencyMs: ['Added latency', '0ms'],
  cores: ['Cores', 'All'],
  threads: ['Thread cap', 'By database'],
  retries: ['Retries', '0'],
  timeoutMs: ['Statement timeout', '60s'],
  seed: ['Seed', 'Random'],
  dir: ['Scratch folder', 'Temporary'],
} satisfies Partial<Record<keyof PlanInput, [label: string, placeholder: string]>>;
const QUEUE_LABELS = {
  batchSize: 'Queue batch',
  flushMs: 'Flush interval',
  capacity: 'Queue capacity',
  writers: 'Writers',
  readPool: 'Pool for reads',
};

export const ADVANCED_FIELDS = [
  ...Object.keys(TEXT_FIELDS),
  ...MACHINE_FIELDS,
  'concurrency',
  'vary',
  'variants',
  'tune',
  'rehearsal',
  'settings',
  'variables',
  'http',
  'queue',
  'inPlace',
  'postgresBin',
];

function asTyped(key: string, value: unknown): string {
  if (typeof value === 'number') return key.endsWith('Ms') ? durationText(value) : String(value);
  return typeof value === 'string' ? value : '';
}

export function Advanced(): ReactNode {
  const draft = useStore(draftStore);
  const catalog = useStore(catalogStore);
  const { shown } = draft;
  const text = (key: keyof typeof TEXT_FIELDS, children?: ReactNode): ReactNode => (
    <TextField
      key={key}
      label={TEXT_FIELDS[key][0]}
      placeholder={TEXT_FIELDS[key][1]}
      error={errorAt(draft, key)}
      value={asTyped(key, shown[key] || (['latencyMs', 'retries'].includes(key) ? undefined : shown[key]))}
      onChange={(typed) => editDraft({ [key]: typed || undefined })}
    >
      {children}
    </TextField>
  );
  const texts = (...keys: (keyof typeof TEXT_FIELDS)[]): ReactNode => keys.map((key) => text(key));
  /** The first choice is the default. */
  const select = (key: 'durability' | 'profile' | 'arrivals' | 'driver', label: string, choices: object): ReactNode => (
    <SelectField
      label={label}
      value={shown[key] ?? Object.keys(choices)[0]!}
      options={Object.entries(choices)}
      onChange={(value) => editDraft({ [key]: value || undefined })}
    />
  );
  const error = (field: string): ReactNode =>
    errorAt(draft, field) && (
      <p className="field-error double" role="alert">
        {errorAt(draft, field)}
      </p>
    );
  const declared = (shown.workloads ?? []).flatMap((each) =>
    Object.entries((typeof each === 'string' ? catalog.workloads[each] : each)?.variables ?? {}),
  );
  const chooseFolder = (use: (folder: string) => unknown) => () =>
    attempt(() => call('choosePath', 'folder').then((folder) => folder && use(folder)));
  const setPostgresBin = (folder: string | undefined): Promise<void> =>
    call('setPostgresBin', folder).then(loadCatalog);
  const queueDefaults = queueSchema.parse({});

  return (
    <aside className="advanced" aria-label="Advanced controls">
      <fieldset>
        <legend>Compare and set</legend>
        <VaryFields draft={draft} variables={declared.map(([name]) => name)} />
        <ChangeFields draft={draft} />
        {select('durability', 'Match durability', {
          '': 'Leave as is',
          full: 'Flush each commit',
          relaxed: 'No flush on commit',
          none: 'Never flush',
        })}
        {select('profile', 'Profile', { default: 'Default', tuned: 'Tuned' })}
        <div className="double">
          <AssignmentsField
            label="Pragmas and server settings"
            placeholder={'synchronous=FULL\nshared_buffers=1GB'}
            error={errorAt(draft, 'settings')}
            values={shown.settings ?? {}}
            onChange={(settings) => editDraft({ settings })}
          />
        </div>
        <div className="double">
          <AssignmentsField
            label="Variables"
            placeholder={declared.map(([name, variable]) => `${name}=${variable.default}`).join('\n') || 'name=value'}
            error={errorAt(draft, 'variables')}
            values={shown.variables ?? {}}
            onChange={(variables) => editDraft({ variables })}
          />
        </div>
      </fieldset>
      <fieldset>
        <legend>Load</legend>
        <ConcurrencyFields draft={draft} />
        {texts('durationMs', 'ops', 'sustainMs', 'warmupMs', 'repeats', 'rate', 'traffic')}
        {select('arrivals', 'Arrivals', { even: 'Even', poisson: 'Poisson' })}
        {texts('batch', 'seed')}
        <Check
          label="Watch the waits"
          detail="To say where the time goes"
          checked={shown.watch ?? true}
          onChange={(isOn) => editDraft({ watch: isOn ? undefined : false })}
        />
      </fieldset>
      <fieldset>
        <legend>Your goal</legend>
        {texts('p99Ms', 'targetRate', 'monthlyPrice')}
        <Check
          label="Search for capacity"
          detail="The highest rate within the p99 goal"
          checked={shown.capacity ?? false}
          onChange={(capacity) => editDraft({ capacity, p99Ms: shown.p99Ms ?? (capacity ? 20 : undefined) })}
        />
        <TuneFields draft={draft} />
        {(shown.tune || shown.effort === 'auto') && text('budgetMs')}
      </fieldset>
      {listOf(shown.accesses).includes('write-behind') && (
        <fieldset>
          <legend>Write-behind queue</legend>
          {(Object.entries(QUEUE_LABELS) as [keyof typeof QUEUE_LABELS, string][]).map(([key, label]) => (
            <TextField
              key={key}
              label={label}
              placeholder={asTyped(key, queueDefaults[key]) || 'None'}
              value={asTyped(key, shown.queue?.[key])}
              onChange={(typed) => editDraft({ queue: { ...shown.queue, [key]: typed || undefined } })}
            />
          ))}
          <Check
            label="Pipeline"
            detail="A batch goes to PostgreSQL in one round trip"
            checked={shown.queue?.pipeline !== 'off'}
            onChange={(isOn) => editDraft({ queue: { ...shown.queue, pipeline: isOn ? undefined : 'off' } })}
          />
          {error('queue')}
        </fieldset>
      )}
      <fieldset>
        <legend>Path to the database</legend>
        {select('driver', 'Driver', { tuned: 'Tuned', stock: 'Stock' })}
        {texts('latencyMs', 'cores', 'threads', 'retries', 'timeoutMs')}
        <Check
          label="Prepare statements"
          checked={shown.prepare ?? true}
          onChange={(prepare) => editDraft({ prepare })}
        />
        <Check label="Behind HTTP" checked={Boolean(shown.http)} onChange={(http) => editDraft({ http })} />
        {shown.http && (
          <TextField
            label="Remote server"
            placeholder="Start one here"
            error={errorAt(draft, 'http')}
            value={asTyped('http', shown.http)}
            onChange={(url) => editDraft({ http: url || true })}
          />
        )}
        <Check
          label="In place"
          detail="On your server's own tables"
          checked={shown.inPlace ?? false}
          onChange={(inPlace) => editDraft({ inPlace })}
        />
        <Check
          label="Read-only"
          detail="The database refuses writes"
          checked={shown.readOnly ?? false}
          onChange={(readOnly) => editDraft({ readOnly })}
        />
        {error('inPlace')}
      </fieldset>
      <MachineFields draft={draft} />
      <fieldset>
        <legend>Name and places</legend>
        <div className="double">{text('name')}</div>
        <div className="double">
          {text(
            'dir',
            <button aria-label="Choose the scratch folder" onClick={chooseFolder((dir) => editDraft({ dir }))}>
              Choose…
            </button>,
          )}
        </div>
        <div className="double row">
          <button onClick={chooseFolder(setPostgresBin)}>PostgreSQL's folder…</button>
          <small className="one-line">{catalog.postgres.chosenFolder ?? 'Found by searching'}</small>
          {catalog.postgres.chosenFolder && (
            <button className="quiet" onClick={() => attempt(() => setPostgresBin(undefined))}>
              Search instead
            </button>
          )}
        </div>
        {error('postgresBin')}
      </fieldset>
    </aside>
  );
}
