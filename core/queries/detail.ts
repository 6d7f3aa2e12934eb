// One query in full: its SQL, its figures and its plan on each series.
import { formatDialect, postgresql, sqlite } from 'sql-formatter';
import { unique } from '../base/collections.ts';
import { heading, paragraph, table, type Block } from '../export/blocks.ts';
import { plainTable } from '../export/tables.ts';
import { costsIn, type QueryCost, type QueryRow } from './queries.ts';
import { QUERY_COLUMNS } from './sections.ts';

function formatted({ text, point }: QueryCost): string {
  try {
    const dialect = point.series.database === 'sqlite' ? sqlite : postgresql;
    return formatDialect(text, { dialect, paramTypes: { named: [':'] }, expressionWidth: 70 });
  } catch {
    // Such as one whose values an export has left out.
    return text;
  }
}

export function queryBlocks(row: QueryRow): Block[] {
  const costs = costsIn(row);
  const texts = unique(costs.map(formatted));
  const figures = costs.map((cost) => [cost.point.series.label, ...QUERY_COLUMNS.map(([, text]) => text(cost))]);
  const code = (text: string): Block => ({ kind: 'code', text, language: 'sql' });
  return [
    table(plainTable(['Series', ...QUERY_COLUMNS.map(([title]) => title)], figures, 1)),
    paragraph(`In ${unique(costs.flatMap(({ scripts }) => scripts)).join(', ')}.`),
    ...(texts.length === 1 ? texts.map(code) : []),
    ...costs.flatMap((cost) => [
      heading(3, cost.point.series.label),
      ...(texts.length > 1 ? [code(formatted(cost))] : []),
      cost.statement.plan ? code(cost.statement.plan.join('\n')) : paragraph('It has no plan to show.'),
    ]),
  ];
}
