import type { ReactNode } from 'react';
import { unique } from '../../core/base/collections.ts';
import { plural } from '../../core/base/format.ts';
import { agentCount, hostLabel, parseLoadSource } from '../../core/plan/machines.ts';
import { Dropdown } from '../controls/Dropdown.tsx';
import { Check, Field } from '../controls/fields.tsx';
import { catalogStore } from '../state/catalog.ts';
import { draftStore, editDraft, errorAt } from '../state/draft.ts';
import { useStore } from '../state/store.ts';
import { dialogStore } from '../state/view.ts';
import { listOf } from './pickers.tsx';

export type MachineUse = 'on' | 'loadFrom';

export function chooseMachine(use: MachineUse, url: string, isChosen: boolean): void {
  const others = listOf(draftStore.value.shown[use]).filter((each) => each !== url);
  const urls = isChosen ? [...others, url] : others;
  editDraft({ [use]: urls.length > 0 ? urls : undefined });
}

function wordsFor(url: string, use: MachineUse): { label: string; detail?: string } {
  const source = parseLoadSource(url);
  if (source.kind === 'kubernetes')
    return { label: `${plural(source.pods, 'pod')} in ${source.namespace}`, detail: url };
  const isPriced = use === 'on' && source.monthlyPrice !== undefined;
  return { label: hostLabel(url), detail: isPriced ? `$${source.monthlyPrice} a month` : undefined };
}

/** Where the run is, and where its load comes from. */
export function MachinePicker(): ReactNode {
  const draft = useStore(draftStore);
  const { machines } = useStore(catalogStore);
  const chosen = { on: listOf(draft.shown.on), loadFrom: listOf(draft.shown.loadFrom) };
  const known = unique([...machines, ...chosen.on, ...chosen.loadFrom]);
  const group = (use: MachineUse, title: string, none: string, urls: string[]): ReactNode => (
    <fieldset className="machines">
      <legend>{title}</legend>
      <Check label={none} checked={chosen[use].length === 0} onChange={() => editDraft({ [use]: undefined })} />
      {urls.map((url) => (
        <Check
          key={url}
          {...wordsFor(url, use)}
          checked={chosen[use].includes(url)}
          onChange={(isChosen) => chooseMachine(use, url, isChosen)}
        />
      ))}
    </fieldset>
  );
  const where = chosen.on.map(hostLabel).join(', ') || 'Here';
  const hosts = known.filter((url) => parseLoadSource(url).kind === 'ssh');
  const summary = chosen.loadFrom.length > 0 ? `${where} + ${plural(agentCount(chosen), 'agent')}` : where;
  const isAllHere = chosen.on.length + chosen.loadFrom.length === 0;
  return (
    <Field label="Machine" error={errorAt(draft, 'on') ?? errorAt(draft, 'loadFrom')}>
      {(described) => (
        <Dropdown
          described={described}
          summary={isAllHere ? 'This machine' : summary}
          icon={isAllHere ? 'machine' : undefined}
        >
          {group('on', 'Run on', 'This machine', hosts)}
          {known.length > 0 && group('loadFrom', 'Load from', 'The same machine', known)}
          <button onClick={() => dialogStore.set({ kind: 'machine' })}>Another machine, or a cluster…</button>
        </Dropdown>
      )}
    </Field>
  );
}
