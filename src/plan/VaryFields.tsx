import { Fragment, useState, type ReactNode } from 'react';
import { PRAGMAS } from '../../core/databases/pragmas.ts';
import { own } from '../../core/base/collections.ts';
import { splitList } from '../../core/base/typed-values.ts';
import { DIMENSION_NAMES } from '../../core/plan/vary.ts';
import { TextField } from '../controls/fields.tsx';
import { editDraft, errorAt, type Draft } from '../state/draft.ts';

const LABELS = [
  ['Vary', 'Values'],
  ['Also vary', 'Its values'],
  ['And vary', 'And its values'],
] as const;
const BLANK = { name: '', values: '' };

/** Filling a row brings another, up to the three that a plan allows. */
export function VaryFields({ draft, variables }: { draft: Draft; variables: string[] }): ReactNode {
  const [typed, setTyped] = useState(() =>
    LABELS.map((_, index) => {
      const varied = draft.shown.vary?.[index];
      return varied ? { name: varied.name, values: varied.values.join(', ') } : BLANK;
    }),
  );
  function type(index: number, row: typeof BLANK): void {
    const rows = typed.with(index, row);
    setTyped(rows);
    editDraft({
      vary: rows.flatMap(({ name, values }) => (name.trim() ? { name: name.trim(), values: splitList(values) } : [])),
    });
  }
  const last = typed.findLastIndex(({ name }) => name);
  return typed.slice(0, last + 2).map(({ name, values }, index) => (
    <Fragment key={index}>
      <TextField
        label={LABELS[index]![0]}
        hint="One series for each value, and for each combination"
        placeholder={index === 0 ? 'synchronous' : 'Nothing'}
        suggestions={[...DIMENSION_NAMES, ...variables, 'synchronous', 'journal_mode', 'synchronous_commit']}
        value={name}
        onChange={(text) => type(index, { name: text, values })}
      />
      <TextField
        label={LABELS[index]![1]}
        placeholder={name ? (own(PRAGMAS, name)?.words?.join(', ') ?? '1, 10, 100') : index === 0 ? 'OFF, FULL' : ''}
        error={index === Math.max(0, last) ? errorAt(draft, 'vary') : undefined}
        value={values}
        onChange={(text) => type(index, { name, values: text })}
      />
    </Fragment>
  ));
}
