import type { ReactNode } from 'react';
import { accessKind } from '../../core/plan/access.ts';
import { unique } from '../../core/base/collections.ts';
import { DIALECTS } from '../../core/databases/index.ts';
import { MAJORS, targetName } from '../../core/databases/target.ts';
import { splitList } from '../../core/base/typed-values.ts';
import { call } from '../api.ts';
import { Dropdown } from '../controls/Dropdown.tsx';
import { Check, Field, SelectField, TextField } from '../controls/fields.tsx';
import { attempt } from '../state/toasts.ts';
import { catalogStore } from '../state/catalog.ts';
import { draftStore, editDraft, errorAt } from '../state/draft.ts';
import { useStore } from '../state/store.ts';
import { dialogStore, editWorkload } from '../state/view.ts';

const ACCESSES = {
  direct: 'Each client has its own connection',
  rwlock: 'Behind a read-write lock',
  'single-writer': 'All writes go through one connection',
  'write-behind': 'Writes are queued, and committed in batches',
};

const VERSIONS = Array.from({ length: MAJORS.newest - MAJORS.oldest + 1 }, (_, at) => `postgres@${MAJORS.newest - at}`);

export const listOf = (typed: string | string[] | undefined): string[] => [typed ?? []].flat();
const toggled = <T,>(items: readonly T[], item: T, isOn: boolean): T[] =>
  isOn ? [...items, item] : items.filter((each) => each !== item);

function Picker({
  label,
  error,
  chosen,
  children,
}: {
  label: string;
  error: string | undefined;
  chosen: string[];
  children: ReactNode;
}): ReactNode {
  return (
    <Field label={label} error={error}>
      {(described) => (
        <Dropdown described={described} summary={chosen.join(', ') || 'None'}>
          {children}
        </Dropdown>
      )}
    </Field>
  );
}

export function WorkloadPicker(): ReactNode {
  const draft = useStore(draftStore);
  const catalog = useStore(catalogStore);
  const chosen = draft.shown.workloads ?? [];
  const own = chosen.filter((each) => typeof each !== 'string');
  return (
    <Picker
      label="Workload"
      error={errorAt(draft, 'workloads')}
      chosen={chosen.map((each) => (typeof each === 'string' ? each : each.name))}
    >
      <button onClick={editWorkload}>{own.length > 0 ? 'Edit SQL…' : 'Duplicate and edit…'}</button>
      {unique([...catalog.ownWorkloads, ...own].map(({ name }) => name)).map((name) => {
        const workload = [...own, ...catalog.ownWorkloads].find((each) => each.name === name)!;
        return (
          <Check
            key={name}
            label={name}
            detail="Your own"
            checked={own.includes(workload)}
            onChange={(isOn) => editDraft({ workloads: toggled(chosen, workload, isOn) })}
          />
        );
      })}
      {Object.values(catalog.workloads).map(({ name, description }) => (
        <Check
          key={name}
          label={name}
          detail={description}
          checked={chosen.includes(name)}
          onChange={(isOn) => editDraft({ workloads: toggled(chosen, name, isOn) })}
        />
      ))}
    </Picker>
  );
}

const withDatabaseFile = (use: (path: string) => void): void =>
  attempt(async () => {
    const path = await call('choosePath', 'database');
    if (path) use(path);
  });

const deriveFromFile = (): void => withDatabaseFile((source) => dialogStore.set({ kind: 'derive', source }));

/** A built-in workload would read none of the file's tables, so without SQL of the user's, the file is to give it. */
function addDatabaseFile(): void {
  const { workloads = [], databases } = draftStore.value.shown;
  if (workloads.every((each) => typeof each === 'string')) return deriveFromFile();
  withDatabaseFile((path) => editDraft({ databases: unique([...listOf(databases), path]) }));
}

export function DatabasePicker(): ReactNode {
  const draft = useStore(draftStore);
  const catalog = useStore(catalogStore);
  const chosen = listOf(draft.shown.databases);
  const { version, advice } = catalog.postgres;
  const details: Record<string, string> = {
    sqlite: 'A scratch file',
    postgres: version ? `A throwaway local server, version ${version}` : `Not found. ${advice}`,
  };
  return (
    <Picker label="Database" error={errorAt(draft, 'databases')} chosen={chosen.map(targetName)}>
      {unique([...DIALECTS, ...catalog.connections, ...chosen]).map((target) => (
        <Check
          key={target}
          label={targetName(target)}
          detail={details[target] ?? (VERSIONS.includes(target) ? 'A throwaway local server' : target)}
          checked={chosen.includes(target)}
          onChange={(isOn) => editDraft({ databases: toggled(chosen, target, isOn) })}
        />
      ))}
      <SelectField
        label="Another version of PostgreSQL"
        value=""
        options={[
          ['', 'Add one, fetched if need be…'],
          ...VERSIONS.map((target): [string, string] => [target, targetName(target)]),
        ]}
        onChange={(target) => editDraft({ databases: unique([...chosen, target]) })}
      />
      <button onClick={() => dialogStore.set({ kind: 'connection', url: '' })}>Your PostgreSQL server…</button>
      <button onClick={addDatabaseFile}>A copy of a SQLite file…</button>
    </Picker>
  );
}

export function AccessPicker(): ReactNode {
  const draft = useStore(draftStore);
  const chosen = listOf(draft.shown.accesses);
  const others = chosen.filter((access) => accessKind(access) !== 'pool');
  const sizes = chosen.filter((access) => accessKind(access) === 'pool').map((access) => access.slice(5));
  // A trailing comma is kept as an empty size while typing, so that the next digit has somewhere to go.
  const setSizes = (text: string): void =>
    editDraft({
      accesses: [...others, ...[...splitList(text), ...(/,\s*$/.test(text) ? [''] : [])].map((size) => `pool:${size}`)],
    });
  return (
    <Picker label="Access" error={errorAt(draft, 'accesses')} chosen={chosen}>
      {Object.entries(ACCESSES).map(([access, detail]) => (
        <Check
          key={access}
          label={access}
          detail={detail}
          checked={chosen.includes(access)}
          onChange={(isOn) => editDraft({ accesses: toggled(chosen, access, isOn) })}
        />
      ))}
      <TextField label="Pool sizes" placeholder="1,4 (1 is a mutex)" value={sizes.join(',')} onChange={setSizes} />
    </Picker>
  );
}
