// A row from a pile has the children that the scripts gave it, and needs none added.
import type { Relation, Table } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import { conditionsOf } from './conditions.ts';
import { writesTo } from './kinds.ts';
import type { Query } from './statements.ts';
import type { Taking } from './turnover.ts';
import type { Variables } from './variables.ts';
import type { Workshop } from './workshop.ts';

/** Keeps of its listed children those that the scripts do give it. `addedFor` has those of `added` for each DELETE. */
export function spareChildren(
  taking: Taking,
  added: readonly Query[],
  addedFor: ReadonlyMap<Query, Query[]>,
  variables: Variables,
  { supply, parents }: Workshop,
): void {
  const { write, pile, spared, listed } = taking;
  const getsRowsOf = (child: Relation, parent: Table): boolean =>
    pile.claims.length > 0
      ? supply.insertedInto(child) > 0
      : parents.leads(child, parent) ||
        supply.insertsInto(parent).some(({ kind }) => writesTo(child, 'insert', kind).length > 0);
  const going = new Map([[pile.table, write]]);
  taking.listed = listed.filter(({ child, removal, parent: { use } }) => {
    const isGiven = !!use && isTable(use.relation) && going.has(use.relation) && getsRowsOf(child, use.relation);
    if (isGiven) going.set(child, removal);
    return isGiven;
  });
  spared.push(...taking.listed.flatMap(({ removal }) => addedFor.get(removal) ?? []));
  for (const [table, removal] of going) {
    const key = conditionsOf(removal).map((mention) => variables.of(mention));
    const isUsualChild = ({ tree: { target }, mentions }: Query): boolean =>
      !!target &&
      getsRowsOf(target.relation, table) &&
      mentions.some((each) => key.includes(variables.of(each).batches?.[0]?.made ?? variables.of(each)));
    spared.push(...added.filter((each) => !spared.includes(each) && isUsualChild(each)));
  }
}
