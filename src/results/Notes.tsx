import type { ReactNode } from 'react';
import { plural } from '../../core/base/format.ts';
import type { Note } from '../../core/report/note.ts';
import type { Report } from '../../core/report/report.ts';
import type { Run } from '../../core/run/run.ts';
import { OfferButton } from './OfferButton.tsx';

/** Says above the fold that there are doubts below it. */
export function NotesLink({ report }: { report: Report }): ReactNode {
  const notes = report.sections.flatMap(({ blocks }) =>
    blocks.flatMap((block) => (block.kind === 'notes' ? block.notes : [])),
  );
  const doubts = notes.filter(({ gravity }) => gravity !== 'informs').length;
  function jump(): void {
    document.querySelector('.findings')!.scrollIntoView({ block: 'center' });
    document.querySelector<HTMLElement>('.findings summary')!.focus();
  }
  return (
    notes.length > 0 && (
      <button className={doubts > 0 ? 'quiet doubt' : 'quiet'} onClick={jump}>
        {doubts > 0 ? plural(doubts, 'doubt') : plural(notes.length, 'note')} ↓
      </button>
    )
  );
}

/** Each opens to its next step. `run` is the one whose plan an offer changes. */
export function Notes({ label, notes, run }: { label: string; notes: readonly Note[]; run: Run }): ReactNode {
  return (
    <ul className="findings" aria-label={label}>
      {notes.map(({ gravity, code = 'note', text, inWindow = text, where, next, offer }, index) => (
        <li key={`${code} ${index}`}>
          <details>
            <summary>
              <b className={gravity === 'informs' ? 'code' : 'code doubt'}>{code}</b>
              <span>{inWindow}</span>
            </summary>
            {next && <p>{next.inWindow ?? next.text}</p>}
            {where && <small>{where}</small>}
          </details>
          <OfferButton run={run} offer={offer} />
        </li>
      ))}
    </ul>
  );
}
