// A poll asks for the rows since the last one that it saw. Replayed, its bound stands still while the table grows.
import { mean, unique } from '../../core/base/collections.ts';
import { edited, spanOf } from '../../engine/sql/edits.ts';
import { as, conjunctsOf, operationIn, uncast } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import { quoteName } from '../catalog.ts';
import { conditionsOf } from './conditions.ts';
import { rowsACall, type Kind } from './kinds.ts';
import { knownIn, type Mention, type Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { varietyOf } from './variables.ts';

const FEWEST_BOUNDS = 10;

/** Whether those late in the log are above any early in it, as bounds that users choose are not. */
function movesUp(bound: Mention, { occurrences }: Kind): boolean {
  const values = bound.logged
    .map((text, at) => ({ value: Number(text), atMs: occurrences[at]?.atMs ?? 0 }))
    .sort((a, b) => a.atMs - b.atMs)
    .map(({ value }) => value);
  const third = Math.floor(values.length / 3);
  return varietyOf(bound) >= FEWEST_BOUNDS && Math.max(...values.slice(0, third)) < mean(values.slice(-third));
}

/** Gives it an end, as far from its bound as the application's newest row was. */
export function endPolledRange(query: Query, kind: Kind, supply: Supply): void {
  const { tree, mentions } = query;
  const select = as('SelectStmt', tree.root);
  const bound = mentions.find(({ role, column, sent, depth }) => role === 'low' && column?.identity && sent && !depth);
  const { use, column } = bound ?? {};
  const rows = rowsACall(kind, query);
  if (!select || select.limitCount || !bound || !use || !column || rows === undefined) return;
  const hasEnd = conditionsOf(query, 'high', use).some((each) => each.column === column);
  if (hasEnd || supply.insertedInto(use.relation) === 0 || !movesUp(bound, kind)) return;
  const test = conjunctsOf(select.whereClause).find((each) => {
    const { left, right } = operationIn(each) ?? {};
    return left && tree.referenceOf(left) && right && as('ParamRef', uncast(right))?.number === bound.number;
  });
  const span = test && spanOf(test, query.sql, tree.catalog.dialect);
  if (!span || findAll('FuncCall', select.targetList).length > 0) return;
  // Each reader, such as a tenant, sees only its share of the new rows.
  const filters = conditionsOf(query, 'equal', use);
  const readers = unique(knownIn(bound).map((_, at) => filters.map(({ logged }) => logged[at]).join())).length;
  const end = `${quoteName(use.alias)}.${quoteName(column.name)} <= CAST($${bound.number} AS bigint) + ${Math.max(1, Math.round(rows * readers))}`;
  query.sql = edited(query.sql, [{ start: span.end, end: span.end, sql: ` AND ${end}` }]);
  query.remarks.push(`Its range of ${column.name} is given an end, or it would find ever more rows.`);
}
