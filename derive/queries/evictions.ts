// Writes that pick their own row, such as the oldest.
import { alwaysPassing, edited, spanOf, withCondition, type Span } from '../../engine/sql/edits.ts';
import { allAs, as, callIn, conjunctsOf, operationIn, type Fields } from '../../engine/sql/nodes.ts';
import { quoteName, type Table } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import { hasLimit } from './conditions.ts';
import { isReferredTo, originOf } from './keys.ts';
import type { Kind } from './kinds.ts';
import type { Query } from './statements.ts';

export const testsOf = ({ tree }: Query): ReturnType<typeof conjunctsOf> =>
  conjunctsOf((tree.target?.scope as Fields<'DeleteStmt'> | undefined)?.whereClause);

/** As in `WHERE id = (SELECT min(id) FROM jobs)`. */
const namesAnEnd = (query: Query): boolean =>
  testsOf(query).some((test) => {
    const { sign, right } = operationIn(test) ?? {};
    const { targetList, groupClause } = as('SelectStmt', as('SubLink', sign === '=' ? right : test)?.subselect) ?? {};
    const [result] = allAs('ResTarget', targetList);
    return !groupClause && /^(min|max)$/i.test(callIn(result?.val)?.name ?? '');
  });

/** The table, if a subquery chooses a few of the write's own rows. */
export function pickedFrom(query: Query): Table | undefined {
  const { target, uses } = query.tree;
  const table = target?.relation;
  const isLimited = hasLimit(query) || namesAnEnd(query);
  const looksAgain = uses.some((use) => use !== target && use.relation === table);
  return table && isTable(table) && isLimited && looksAgain ? table : undefined;
}

/** The tables whose logged rows some transaction names by their key, without having made them. */
export function namedTablesIn(kinds: readonly Kind[]): Set<Table> {
  const named = kinds.flatMap(({ queries, catalog }) => {
    const origins = queries
      .flatMap(({ mentions }) => mentions)
      .flatMap(({ role, use, column }) =>
        /^(equal|written)$/.test(role) && use && column ? originOf(catalog, use.relation, column) : [],
      );
    const isMade = (table: Table): boolean =>
      queries.some(({ verb, tree }) => verb === 'insert' && tree.target?.relation === table);
    return catalog.tables.filter((table) => {
      const key = table.columns.find(({ name }) => name === table.primaryKey.join());
      return key && origins.includes(key) && isReferredTo(catalog, table) && !isMade(table);
    });
  });
  return new Set(named);
}

/** Where its conditions of the form `id = (SELECT …)` or `id IN (SELECT …)` were written. */
const pickingSpansOf = (query: Query): Span[] =>
  testsOf(query)
    .filter((test) => as('SubLink', operationIn(test)?.right) ?? as('SubLink', test)?.testexpr)
    .flatMap((test) => spanOf(test, query.sql, query.tree.catalog.dialect) ?? []);

/** It is no queue's: in time it would take the logged rows, which other scripts name. */
export function isEviction(query: Query, named: ReadonlySet<Table>): boolean {
  const table = query.verb === 'delete' ? pickedFrom(query) : undefined;
  return !!table && named.has(table) && pickingSpansOf(query).length > 0;
}

/** It then names a row by its key, and gets one made for it as any such DELETE does. */
export function nameEvictedRow(removal: Query, table: Table): void {
  const { tree, mentions } = removal;
  const { dialect } = tree.catalog;
  const column = table.columns.find(({ name }) => name === table.primaryKey[0]);
  if (!column || !tree.target) return;
  const edits = pickingSpansOf(removal).map((span) => alwaysPassing(removal.sql, span));
  const number = mentions.length + 1;
  const named = `${quoteName(tree.target.alias)}.${quoteName(column.name)} = $${number}`;
  removal.sql = withCondition(edited(removal.sql, edits), dialect, named);
  mentions.push({ number, item: 0, logged: [], role: 'equal', use: tree.target, column });
  removal.remarks.push('It takes the row that was made for it, since other scripts refer to the one that it picks.');
}
