// Which rows a write names, and which of their columns it changes.
import { allAs, as } from '../../engine/sql/nodes.ts';
import type { Column } from '../catalog.ts';
import type { Use } from '../translation/tree.ts';
import { uniqueKeysOf } from './keys.ts';
import type { Mention, Query } from './statements.ts';

export const conditionsOf = ({ mentions, tree }: Query, role: Mention['role'] = 'equal', of = tree.target): Mention[] =>
  mentions.filter((mention) => mention.role === role && mention.use === of && !mention.member);

/** The unique key by which a statement names its rows. */
export const keyNamedBy = (query: Query, use: Use | undefined = query.tree.target): string[] | undefined =>
  use &&
  uniqueKeysOf(use.relation).find((key) =>
    key.every((name) => conditionsOf(query, 'equal', use).some(({ column }) => column?.name === name)),
  );

export const changedBy = ({ tree }: Query): Column[] =>
  allAs('ResTarget', as('UpdateStmt', tree.root)?.targetList).flatMap(
    ({ name = '' }) => (tree.target && tree.columnIn(tree.target.relation, name)) ?? [],
  );
