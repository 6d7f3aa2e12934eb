import type { Chart } from '../chart/spec.ts';
import type { Note } from '../report/note.ts';
import type { Table } from './tables.ts';
import type { Figure } from '../conclusions/statement.ts';

/** A report before it is Markdown, HTML or terminal text. Every string is plain text. */
export type Block =
  | { kind: 'heading'; level: number; text: string }
  | { kind: 'diff'; lines: string[] }
  | { kind: 'headline' | 'paragraph' | 'warning'; text: string }
  /** A shell command, unless it says otherwise. */
  | { kind: 'code'; text: string; language?: 'text' | 'sql' }
  | { kind: 'figures'; figures: Figure[] }
  | { kind: 'folded'; title: string; blocks: Block[] }
  | { kind: 'notes'; notes: Note[] }
  | { kind: 'list'; items: string[] }
  | { kind: 'table'; table: Table }
  | { kind: 'chart'; chart: Chart };

export const heading = (level: number, text: string): Block => ({ kind: 'heading', level, text });

export const paragraph = (text: string): Block => ({ kind: 'paragraph', text });

export const table = (contents: Table): Block => ({ kind: 'table', table: contents });

export const section = (level: number, title: string, blocks: Block[]): Block[] =>
  blocks.length > 0 ? [heading(level, title), ...blocks] : [];

export const list = (items: string[]): Block[] => (items.length > 0 ? [{ kind: 'list', items }] : []);

export const notes = (all: Note[]): Block[] => (all.length > 0 ? [{ kind: 'notes', notes: all }] : []);

/** What a line of a diff is, for its colour. */
export const diffKindOf = (line: string): string =>
  ({ '+': 'added', '-': 'removed', '@': 'place' })[line[0] ?? ''] ?? '';

/** For text, which cannot draw them. A heading over nothing but charts goes with them. */
export function withoutCharts(blocks: readonly Block[]): Block[] {
  const headsOnlyCharts = (at: number): boolean => {
    const next = blocks.slice(at + 1).find(({ kind }) => kind !== 'chart');
    return blocks[at + 1]?.kind === 'chart' && (!next || next.kind === 'heading');
  };
  return blocks.filter(({ kind }, at) => kind !== 'chart' && !(kind === 'heading' && headsOnlyCharts(at)));
}
