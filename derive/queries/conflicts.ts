// What an INSERT does when a key that could not be made new is there already.
import { withConflictClause } from '../../engine/sql/edits.ts';
import { quoteName } from '../catalog.ts';
import { indexesOf } from '../translation/indexes.ts';
import type { Mention, Query } from './statements.ts';
import { isAttributeName } from './variables.ts';

/** As with one user's subscription to each page: only one part of the key varies, so it soon has no room. */
function upsertFor([key = [], ...others]: readonly Mention[][], { tree }: Query): string | undefined {
  const [open, ...alsoOpen] = key.filter((part) => !part.constant && !isAttributeName(part));
  if (!open?.column || !tree.target || open.depth || others.length + alsoOpen.length > 0) return undefined;
  const names = key.map(({ column }) => column?.name ?? '');
  const isPlainKey = indexesOf(tree.target.relation).some(
    ({ isUnique, where, keys }) =>
      isUnique && !where && keys.length === names.length && keys.every(({ column = '' }) => names.includes(column)),
  );
  const name = quoteName(open.column.name);
  return isPlainKey && names.length > 1
    ? `(${names.map(quoteName).join(', ')}) DO UPDATE SET ${name} = excluded.${name}`
    : undefined;
}

/** `taken` are the keys at risk, each as the mentions that are written to it. */
export function allowConflicts(insert: Query, taken: readonly Mention[][]): void {
  const upsert = upsertFor(taken, insert);
  insert.sql = withConflictClause(insert.sql, insert.tree.catalog.dialect, upsert ?? 'DO NOTHING');
  insert.remarks.push(
    upsert
      ? 'It rewrites the row if its key is there already, since soon all would be, and it would write nothing.'
      : 'ON CONFLICT DO NOTHING is added, since the keys that it draws may be there already.',
  );
}
