import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import type { Figure } from '../core/conclusions/statement.ts';
import { withoutCharts, type Block } from '../core/export/blocks.ts';
import { noteText } from '../core/report/note.ts';
import type { Table } from '../core/export/tables.ts';
import { oneLine, printable } from '../core/base/text.ts';

const PROSE_WIDTH = 110;

function wrap(text: string, indent: string): string {
  const width = Math.min(PROSE_WIDTH, process.stdout.columns || PROSE_WIDTH) - indent.length;
  // Through oneLine, so that a name cannot carry escape codes to the terminal.
  return wrapAnsi(oneLine(text), Math.max(20, width)).replaceAll('\n', `\n${indent}`);
}

export function tableText({ columns, rows }: Table): string {
  const lines = [
    columns.map(({ title }) => oneLine(title, 60)),
    ...rows.map((row) => row.map((cell) => oneLine(cell, 100))),
  ];
  const padded = columns.map(({ numeric }, column) => {
    const cells = lines.map((line) => line[column] ?? '');
    const widths = cells.map((cell) => stringWidth(cell));
    const widest = widths.reduce((a, b) => Math.max(a, b));
    return cells.map((cell, row) => {
      const padding = ' '.repeat(widest - widths[row]!);
      return numeric ? padding + cell : cell + padding;
    });
  });
  return lines
    .map((_, row) =>
      padded
        .map((cells) => cells[row])
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

const listText = (items: readonly string[]): string => items.map((item) => `- ${wrap(item, '  ')}`).join('\n');

function figuresText(figures: readonly Figure[]): string {
  const width = Math.max(...figures.map(({ value }) => value.length));
  return figures
    .map(({ value, label, detail }) => `  ${value.padStart(width)}  ${oneLine(label + (detail ? ` (${detail})` : ''))}`)
    .join('\n');
}

export function blocksText(blocks: readonly Block[], between = '\n\n'): string {
  const texts = withoutCharts(blocks).flatMap((block) => {
    if (block.kind === 'chart') return [];
    if (block.kind === 'code') return printable(block.text);
    if (block.kind === 'diff') return printable(block.lines.join('\n'));
    if (block.kind === 'figures') return figuresText(block.figures);
    if (block.kind === 'warning') return `! ${wrap(block.text, '  ')}`;
    if (block.kind === 'folded') return `${block.title}\n\n${blocksText(block.blocks).trimEnd()}`;
    if (block.kind === 'notes') return listText(block.notes.map(noteText));
    if (block.kind === 'table') return tableText(block.table);
    return block.kind === 'list' ? listText(block.items) : wrap(block.text, '');
  });
  return `${texts.join(between)}\n`;
}
