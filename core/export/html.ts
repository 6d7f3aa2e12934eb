import { chartSvg } from '../chart/svg.ts';
import type { Theme } from '../chart/theme.ts';
import { escapeMarkup } from '../base/text.ts';
import { noteText } from '../report/note.ts';
import { diffKindOf, type Block } from './blocks.ts';

const DIFF_STYLE = '.added { background: #2da44e33; }\n.removed { background: #f8514933; }\n';

const tag = (name: string, text: string, attributes = ''): string =>
  `<${name}${attributes}>${escapeMarkup(text)}</${name}>`;

function render(block: Block, theme: Theme): string {
  switch (block.kind) {
    case 'heading':
      return tag(`h${block.level}`, block.text);
    case 'paragraph':
      return tag('p', block.text);
    case 'headline':
    case 'warning':
      return tag('p', block.text, ` class="${block.kind}"`);
    case 'figures':
      return `<div class="figures">${block.figures.map(({ value, label, detail }) => `<div>${tag('strong', value)}${tag('div', label)}${detail ? tag('small', detail) : ''}</div>`).join('')}</div>`;
    case 'folded':
      return `<details>${tag('summary', block.title)}${block.blocks.map((each) => render(each, theme)).join('\n')}</details>`;
    case 'notes':
      return render({ kind: 'list', items: block.notes.map(noteText) }, theme);
    case 'code':
      return tag('pre', block.text);
    case 'diff':
      return `<pre>${block.lines.map((line) => tag('span', line, ` class="${diffKindOf(line)}"`)).join('\n')}</pre>`;
    case 'list':
      return `<ul>${block.items.map((item) => tag('li', item)).join('')}</ul>`;
    case 'chart':
      return `<figure>${chartSvg(block.chart, theme)}</figure>`;
    case 'table': {
      const { columns, rows } = block.table;
      const row = (name: string, cells: string[]): string =>
        `<tr>${cells.map((cell, at) => tag(name, cell, columns[at]!.numeric ? ' class="number"' : '')).join('')}</tr>`;
      return `<div class="scrolls"><table><thead>${row(
        'th',
        columns.map(({ title }) => title),
      )}</thead><tbody>\n${rows.map((cells) => row('td', cells)).join('\n')}\n</tbody></table></div>`;
    }
  }
}

/** One file that needs nothing else, and may load nothing else. */
export function toHtml(blocks: readonly Block[], theme: Theme): string {
  const title = blocks[0]?.kind === 'heading' ? blocks[0].text : 'Kilohertz';
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
${tag('title', title)}
<style>
body { max-width: 1320px; margin: 40px auto; padding: 0 20px; font: 15px/1.55 Inter, system-ui, sans-serif; font-variant-ligatures: no-contextual; color: ${theme.text}; background: ${theme.background}; }
h1, h2, h3, h4 { line-height: 1.25; overflow-wrap: anywhere; }
h2 { margin-top: 2em; }
p, li { max-width: 85ch; }
p.headline { max-width: none; margin: 16px 0; font-size: 24px; line-height: 1.25; font-weight: 650; }
p.warning { padding-left: 12px; border-left: 3px solid #d97706; }
.figures { display: flex; flex-wrap: wrap; gap: 12px 40px; }
.figures strong { font-size: 22px; font-variant-numeric: tabular-nums; }
.figures small, summary { color: ${theme.muted}; }
summary { cursor: pointer; }
figure { margin: 20px 0; }
svg { max-width: 100%; height: auto; border: 1px solid ${theme.grid}; border-radius: 8px; }
.scrolls { overflow-x: auto; margin: 16px 0; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 6px; text-align: left; vertical-align: top; border-bottom: 1px solid ${theme.grid}; }
th { vertical-align: bottom; color: ${theme.muted}; font-weight: 600; }
td:first-child, td.number, td.number + td { white-space: nowrap; }
.number { text-align: right; }
pre { padding: 12px; white-space: pre-wrap; overflow-wrap: anywhere; font-size: 13px; border: 1px solid ${theme.grid}; border-radius: 8px; }
${blocks.some(({ kind }) => kind === 'diff') ? DIFF_STYLE : ''}</style>
</head>
<body>
${blocks.map((block) => render(block, theme)).join('\n')}
</body>
</html>
`;
}
