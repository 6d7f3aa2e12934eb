import { sum } from '../core/base/collections.ts';
import { formatCount, plural } from '../core/base/format.ts';
import type { Derivation } from '../core/contracts/derive.ts';
import { list, section, table, type Block } from '../core/export/blocks.ts';
import { plainTable } from '../core/export/tables.ts';
import { omissionText } from '../core/plan/omission.ts';
import type { Size } from './data/size.ts';
import { whereMissing, type Loss } from './schema/losses.ts';

export function summaryOf(source: string, { data, isBare }: Size, tables: Derivation['tables']): string {
  const rows =
    data === 'copy'
      ? 'They are a copy of the real rows, so keep the folder as private as the database.'
      : isBare
        ? 'The source has none to go by, so they are made up from the schema alone.'
        : 'They are lookalikes: made up, with the counts and shapes of the real rows.';
  return `From ${source}: ${plural(tables.length, 'table')} and ${plural(sum(tables.map((each) => each.rows)), 'row')}. ${rows}`;
}

export const omissionBlocks = ({ omissions }: Pick<Derivation, 'omissions'>): Block[] =>
  section(2, 'Not carried over', list(omissions.map(omissionText)));

/** What only report.md has room for. */
export const detailBlocks = (tables: Derivation['tables'], losses: readonly Loss[]): Block[] => [
  ...section(2, 'Tables', [
    table(
      plainTable(
        ['Table', 'Rows'],
        tables.map(({ name, rows }) => [name, formatCount(rows)]),
        1,
      ),
    ),
  ]),
  ...section(
    2,
    'Each thing that is missing',
    losses.length > 0
      ? [
          table(
            plainTable(
              ['Kind', 'Name', 'Missing on', 'Reason'],
              losses.map((loss) => [loss.kind, loss.name, whereMissing(loss), loss.reason ?? '']),
            ),
          ),
        ]
      : [],
  ),
];
