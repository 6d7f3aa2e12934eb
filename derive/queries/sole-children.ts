// A user is made in one transaction, and the one profile that it may have in the next. If that INSERT made a user for
// itself, there would be two for each of the application's. So it takes one that its client made earlier.
import type { Column, Table } from '../catalog.ts';
import { isUniqueAlone } from './keys.ts';
import { rollsBack, stepOf, writesTo, type Kind, type Write } from './kinds.ts';
import { rowsOfAll } from './queues.ts';
import type { Mention, Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { isUpsert } from './variables.ts';

export interface SoleChildren {
  child: Table;
  /** The parent's column. */
  key: Column;
  /** The INSERTs of parents that have no such child yet. */
  givers: Query[];
  /** By each INSERT of a child, the value that names its parent. */
  parents: Map<Query, Mention>;
}

export function soleChildrenOf(parent: Table, givers: readonly Write[], supply: Supply): SoleChildren[] {
  const makes = (table: Table, kind: Kind): boolean => writesTo(table, 'insert', kind).length > 0;
  const tables = supply.deletedFrom(parent) > 0 ? [] : (givers[0]?.kind.catalog.tables ?? []);
  return tables.flatMap((child) =>
    child.foreignKeys.flatMap(({ parent: id, columns, parentColumns }) => {
      const column = child.columns.find(({ name }) => name === columns.join());
      const key = parent.columns.find(({ name }) => name === parentColumns.join());
      if (id !== parent.id || !column || !key || key.kind === 'bytes' || !isUniqueAlone(child, column)) return [];
      const inserts = supply.insertsInto(child).filter(({ kind }) => !makes(parent, kind));
      const childless = givers.filter(({ kind }) => !makes(child, kind));
      const parents = new Map<Query, Mention>();
      for (const { kind, query } of inserts) {
        const [mention, ...others] = query.mentions.filter((it) => it.role === 'written' && it.column === column);
        const isOneRow = mention && !mention.depth && others.length === 0 && !stepOf(kind, query)?.loop;
        if (isOneRow && !isUpsert(query) && !rollsBack(kind)) parents.set(query, mention);
      }
      const isSupplied = inserts.length > 0 && 2 * rowsOfAll(childless) > rowsOfAll(inserts);
      // Any other INSERT might give a parent its child first.
      return isSupplied && parents.size === inserts.length
        ? { child, key, givers: childless.map(({ query }) => query), parents }
        : [];
    }),
  );
}
