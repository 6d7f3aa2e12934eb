import type { ReactNode } from 'react';
import { DEFAULT_IMAGE, manifestsText } from '../../core/plan/job-manifest.ts';
import { call } from '../api.ts';
import { TextField } from '../controls/fields.tsx';
import { editDraft, errorAt, type Draft } from '../state/draft.ts';
import { attempt, toast } from '../state/toasts.ts';
import { listOf } from './pickers.tsx';

export const MACHINE_FIELDS = ['sshConfig', 'listen', 'image'] as const;

/** Each shows only while the plan has machines that it applies to, or gives it a value. */
export function MachineFields({ draft }: { draft: Draft }): ReactNode {
  const { shown, plan, series } = draft;
  const uses = (scheme: string): boolean =>
    [...listOf(shown.on), ...listOf(shown.loadFrom)].some((url) => url.startsWith(scheme));
  const field = (
    key: (typeof MACHINE_FIELDS)[number],
    label: string,
    placeholder: string,
    applies: boolean,
  ): ReactNode =>
    (applies || shown[key]) && (
      <div className="double" key={key}>
        <TextField
          label={label}
          placeholder={placeholder}
          error={errorAt(draft, key)}
          value={shown[key] ?? ''}
          onChange={(typed) => editDraft({ [key]: typed || undefined })}
        />
      </div>
    );
  const fields = [
    field('sshConfig', 'ssh config file', 'Your usual one', uses('ssh')),
    field(
      'listen',
      'Agents reach the server at',
      'The address that ssh used',
      Boolean(shown.loadFrom && shown.http === true),
    ),
    field('image', "Pods' image", DEFAULT_IMAGE, uses('kubernetes')),
  ].filter(Boolean);
  const copyManifests = (): void =>
    attempt(() => call('copyText', manifestsText(plan!, series)).then(() => toast({ text: 'Copied the manifests.' })));
  return (
    fields.length > 0 && (
      <fieldset>
        <legend>Other machines</legend>
        {fields}
        {uses('kubernetes') && (
          <button disabled={!plan} onClick={copyManifests}>
            Copy manifests
          </button>
        )}
      </fieldset>
    )
  );
}
