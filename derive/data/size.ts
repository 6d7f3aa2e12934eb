import { sum } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import { formatCount } from '../../core/base/format.ts';
import type { DataMode, DeriveRequest } from '../../core/contracts/derive.ts';
import type { Table } from '../catalog.ts';
import { ledgerColumnsOf } from '../privacy/ledgers.ts';

const BARE_ROWS = 1000;
/** The keys of lookalike rows are held in memory. */
const MOST_ROWS = 30e6;
/** A schema file often ends by recording its migrations, and is no less bare for that. */
const BOOKKEEPING =
  /migration|^(ar_internal_metadata|alembic_version|flyway_schema_history|databasechangelog(lock)?|sequelizemeta|goose_db_version)$/i;

export function checkSize({ data, scale, rows }: DeriveRequest): void {
  if (scale !== undefined && rows !== undefined)
    throw new InputError('Give a scale or a number of rows, not both.', 'rows');
  if (scale !== undefined && !(scale > 0 && isFinite(scale)))
    throw new InputError('The scale must be a number above 0, such as 10 or 0.1.', 'scale');
  if (rows !== undefined && !(Number.isInteger(rows) && rows > 0))
    throw new InputError('The number of rows must be a whole number above 0, such as 100000.', 'rows');
  if (data === 'copy' && (rows !== undefined || (scale ?? 1) !== 1))
    throw new InputError('A copy has the rows that the source has. For another size, use lookalike data.', 'data');
}

export interface Size {
  data: DataMode;
  isBare: boolean;
  /** As a multiple of the source's. */
  scale: number;
  sizes: Map<Table, number>;
}

export function sizeOf(request: DeriveRequest, tables: readonly Table[], isLive: boolean): Size {
  const counts = tables.filter(({ rows, name }) => rows > 0 && !BOOKKEEPING.test(name)).map(({ rows }) => rows);
  // Nor is it for a few rows of settings.
  const isBare = counts.length <= tables.length / 4 && sum(counts) < tables.length;
  const isResized = (request.scale ?? request.rows) !== undefined;
  const data = request.data ?? (isLive || isBare || isResized ? 'lookalike' : 'copy');
  if (data === 'copy' && tables.every(({ rows }) => rows === 0))
    throw new InputError('The source has no rows to copy. Use lookalike data.', 'data');
  const rowsOf = (table: Table): number => (isBare && data === 'lookalike' ? BARE_ROWS : table.rows);
  const scale = request.rows ? request.rows / Math.max(...tables.map(rowsOf)) : (request.scale ?? 1);
  const sizes = new Map(
    tables.map((table) => [
      table,
      ledgerColumnsOf(table).length > 0 ? table.rows : rowsOf(table) && Math.max(1, Math.round(rowsOf(table) * scale)),
    ]),
  );
  const total = sum([...sizes.values()]);
  if (data === 'lookalike' && total > MOST_ROWS)
    throw new InputError(
      `That comes to ${formatCount(total)} rows, and lookalike data holds ${formatCount(MOST_ROWS)} at most. Give a smaller --scale or --rows.`,
      request.rows ? 'rows' : 'scale',
    );
  return { data, isBare, scale, sizes };
}
