import { useState, type ReactNode } from 'react';
import { Check, TextField } from '../controls/fields.tsx';
import { editDraft, errorAt, type Draft } from '../state/draft.ts';

const LISTS = { skip: ['Never try', 'mmap_size; index'], pin: ['Always keep', 'cache_size'] } as const;

/** Semicolons part the candidates, since an index's own name has commas. */
export function TuneFields({ draft }: { draft: Draft }): ReactNode {
  const { tune } = draft.shown;
  const [typed, setTyped] = useState({ skip: tune?.skip?.join('; ') ?? '', pin: tune?.pin?.join('; ') ?? '' });
  function type(lists: typeof typed): void {
    const split = (text: string): string[] => text.split(';').flatMap((word) => word.trim() || []);
    setTyped(lists);
    editDraft({ tune: { skip: split(lists.skip), pin: split(lists.pin) } });
  }
  return (
    <>
      <Check
        label="Tune"
        detail="Search for settings and indexes that help, yours under Vary too"
        checked={tune !== undefined}
        onChange={(tunes) => (tunes ? type(typed) : editDraft({ tune: undefined }))}
      />
      {tune &&
        (['skip', 'pin'] as const).map((list) => (
          <TextField
            key={list}
            label={LISTS[list][0]}
            hint="A setting, a kind, or a candidate as the results name it"
            placeholder={LISTS[list][1]}
            error={list === 'skip' ? errorAt(draft, 'tune') : undefined}
            value={typed[list]}
            onChange={(text) => type({ ...typed, [list]: text })}
          />
        ))}
    </>
  );
}
