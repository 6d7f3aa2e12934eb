import { escapeMarkup, oneLine } from '../base/text.ts';
import { noteText } from '../report/note.ts';
import { withoutCharts, type Block } from './blocks.ts';

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** An underscore inside a word is not markup, and setting names read better without a backslash. */
function plain(text: string): string {
  return oneLine(text)
    .replace(/[\\`*[\]|~$]|(?<![\p{L}\d])_|_(?![\p{L}\d])|^[#=]|^[+-](?=\s|-|$)|(?<=^\d+)[.)](?=\s)|#$/gu, '\\$&')
    .replace(/[&<>]/g, (character) => ENTITIES[character]!);
}

function render(block: Block): string | undefined {
  switch (block.kind) {
    case 'heading':
      return `${'#'.repeat(block.level)} ${plain(block.text)}`;
    case 'paragraph':
      return plain(block.text);
    case 'headline':
      return `**${plain(block.text)}**`;
    case 'warning':
      return `> ${plain(block.text)}`;
    case 'figures':
      return block.figures
        .map(({ value, label, detail }) => `- **${plain(value)}** ${plain(label + (detail ? ` (${detail})` : ''))}`)
        .join('\n');
    case 'folded':
      return `<details><summary>${escapeMarkup(oneLine(block.title))}</summary>\n\n${toMarkdown(block.blocks)}\n</details>`;
    case 'notes':
      return render({ kind: 'list', items: block.notes.map(noteText) });
    case 'list':
      return block.items.map((item) => `- ${plain(item)}`).join('\n');
    case 'code':
    case 'diff': {
      const [language, text] =
        block.kind === 'diff' ? ['diff', block.lines.join('\n')] : [block.language ?? 'sh', block.text];
      const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
      return `${fence}${language}\n${text}\n${fence}`;
    }
    case 'table': {
      const { columns, rows } = block.table;
      const lines = [
        columns.map(({ title }) => plain(title)),
        columns.map(({ numeric }) => (numeric ? '--:' : '---')),
        ...rows.map((row) => row.map(plain)),
      ];
      return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
    }
    case 'chart':
      return undefined;
  }
}

export function toMarkdown(blocks: readonly Block[]): string {
  return `${withoutCharts(blocks).map(render).join('\n\n')}\n`;
}
