import type { Chart } from '../chart/spec.ts';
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
  | { kind: 'folded'; title: string; items: string[] }
  | { kind: 'list'; items: string[] }
  | { kind: 'table'; table: Table }
  | { kind: 'chart'; chart: Chart };

export const heading = (level: number, text: string): Block => ({ kind: 'heading', level, text });

export const paragraph = (text: string): Block => ({ kind: 'paragraph', text });

export const table = (contents: Table): Block => ({ kind: 'table', table: contents });

export const section = (level: number, title: string, blocks: Block[]): Block[] =>
  blocks.length > 0 ? [heading(level, title), ...blocks] : [];

export const list = (items: string[]): Block[] => (items.length > 0 ? [{ kind: 'list', items }] : []);
