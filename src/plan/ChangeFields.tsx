import type { ReactNode } from 'react';
import { editDraft, errorAt, type Draft } from '../state/draft.ts';
import { rehearseChange, tryChange } from '../state/view.ts';

export function ChangeFields({ draft }: { draft: Draft }): ReactNode {
  const { variants = [], rehearsal } = draft.shown;
  const remove = (index: number): void =>
    editDraft({ variants: variants.length > 1 ? variants.toSpliced(index, 1) : undefined });
  const error = errorAt(draft, 'variants') ?? errorAt(draft, 'rehearsal');
  return (
    <>
      {variants.map(({ name }, index) => (
        <div key={name} className="double row">
          <button className="quiet one-line" disabled={!draft.plan} onClick={() => tryChange(index)}>
            Change: {name}
          </button>
          <button className="quiet" aria-label={`Remove ${name}`} onClick={() => remove(index)}>
            Remove
          </button>
        </div>
      ))}
      <div className="double row">
        <button disabled={!draft.plan} onClick={() => tryChange()}>
          Add a schema change…
        </button>
      </div>
      <div className="double row">
        <button onClick={rehearseChange}>{rehearsal ? 'Edit the rehearsal…' : 'Rehearse a change…'}</button>
        {rehearsal && (
          <button
            className="quiet"
            aria-label="Remove the rehearsal"
            onClick={() => editDraft({ rehearsal: undefined })}
          >
            Remove
          </button>
        )}
      </div>
      {error && (
        <p className="field-error double" role="alert">
          {error}
        </p>
      )}
    </>
  );
}
