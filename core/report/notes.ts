// What a run stores as findings, notices and omissions, as notes.
import { oneLine } from '../base/text.ts';
import type { Answer } from '../conclusions/statement.ts';
import { notes, paragraph } from '../export/blocks.ts';
import { findingNotes } from '../findings/index.ts';
import { omissionsIn } from '../plan/omission.ts';
import type { Run } from '../run/run.ts';
import { gravestFirst, noteText, type Note } from './note.ts';
import type { Section } from './report.ts';

/** About seven lines of a terminal. */
const BRIEF_CHARACTERS = 650;

export const notesOf = (run: Run): Note[] =>
  gravestFirst([...run.notices.map((text): Note => ({ gravity: 'informs', text })), ...findingNotes(run)]);

/** One of each kind before a second of any, since 200 scripts can raise one finding 200 times. */
function briefOf(all: readonly Note[]): Note[] {
  const firsts = all.filter((note) => !note.code || all.find(({ code }) => code === note.code) === note);
  let room = BRIEF_CHARACTERS;
  // A notice says what was left out or lost, and nothing else in the report does.
  return firsts.filter((note, at) => (room -= noteText(note).length) >= 0 || at === 0 || !note.code);
}

export function findingsSection(run: Run, { overturning }: Answer): Section {
  const all = notesOf(run);
  const unsaid = all.filter(({ code }) => !code || !overturning.some((said) => said.code === code));
  const shown = briefOf(unsaid);
  const rest = unsaid.filter((note) => !shown.includes(note));
  const kinds = [...new Set(rest.map(({ code }) => code))].join(', ');
  const more: Note[] = rest.length > 0 ? [{ gravity: 'informs', text: `And ${rest.length} more: ${kinds}.` }] : [];
  return { title: 'Findings', blocks: notes(all), brief: notes([...shown, ...more]) };
}

/** What the workloads lack of the real database. */
export function omissionsSection(runs: readonly Run[]): Section {
  const all = omissionsIn(runs.flatMap(({ workloads }) => workloads)).map(({ what, effect }): Note => ({
    gravity: 'informs',
    code: 'missing',
    text: `${what}.`,
    next: { text: effect },
  }));
  const more = all.length > 1 ? ` And ${all.length - 1} more.` : '';
  return {
    title: 'Not carried over',
    blocks: notes(all),
    brief: all.slice(0, 1).map(({ text }) => paragraph(oneLine(text, 95) + more)),
  };
}
