// Statements that take a row from one table and pass it on, as when a job goes to an archive.
import { unique } from '../../core/base/collections.ts';
import { as } from '../../engine/sql/nodes.ts';
import { deletedWithin, writtenBy } from './conditions.ts';
import { isInUniqueKey } from './keys.ts';
import type { Query } from './statements.ts';

/** A WITH that deletes a row by its key is repeated as that DELETE would be, unless it also writes keys of its own. */
export function takeForItsDelete(query: Query): void {
  const { verb, tree, mentions } = query;
  const [use, ...others] = deletedWithin(query);
  const writesKey = mentions.some(
    ({ role, use: its, column }) => role === 'written' && its && column && isInUniqueKey(its.relation, column),
  );
  if (!use || others.length > 0 || writesKey || verb === 'delete') return;
  if (verb === 'insert' && tree.target) query.inserted = new Map([[tree.target.relation, 1]]);
  query.verb = 'delete';
  tree.target = use;
}

/** Its rows are those of an UPDATE that follows from the DELETE, and may have found nothing. */
export const countsOtherRows = ({ verb, tree }: Query): boolean => verb === 'delete' && !!as('UpdateStmt', tree.root);

/** A number that was given again would meet its namesake where that was moved to. */
export function noteMovedRows(queries: readonly Query[]): void {
  const emptied = new Set(queries.flatMap(({ verb, tree }) => (verb === 'delete' && tree.target?.relation) || []));
  for (const query of queries) {
    const { tree } = query;
    const filled = tree.useOf(as('InsertStmt', tree.root)?.relation)?.relation;
    if (!filled) continue;
    const written = writtenBy(query).map(({ relation }) => relation);
    const sources = tree.uses
      .map(({ relation }) => relation)
      .filter((table) => table !== filled && (emptied.has(table) || written.includes(table)));
    for (const column of sources.flatMap(({ columns }) => columns).filter(({ identity }) => identity))
      column.movedTo = unique([...(column.movedTo ?? []), filled]);
  }
}
