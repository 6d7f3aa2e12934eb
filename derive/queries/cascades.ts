// Whether a DELETE could take a row that the scripts made, with all that they have hung on it.
import type { Column, Table } from '../catalog.ts';
import { conditionsOf, startsList } from './conditions.ts';
import { testsOf } from './evictions.ts';
import { stepOf, writesTo, type Kind } from './kinds.ts';
import { isAlwaysNull, type Mention, type Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { Variables } from './variables.ts';

/** Children that an ORM looked up before its transaction, and deletes by their ids. Another parent has other ones. */
export interface Listed {
  removal: Query;
  child: Table;
  ids: Mention;
  /** The child's column that refers to the parent, and the value that names the parent. */
  column: Column;
  parent: Mention;
}

export interface Cascade {
  /** Parents first. */
  listed: Listed[];
  /** Of all the children. */
  removals: Query[];
}

type ForeignKey = Table['foreignKeys'][number];

const keyDeletedIn = (kind: Kind, table: Table): Mention[] =>
  writesTo(table, 'delete', kind).flatMap((removal) => conditionsOf(removal));

function listedIn(kind: Kind, child: Table, key: ForeignKey, table: Table, variables: Variables): Listed | undefined {
  const [removal, ...others] = writesTo(child, 'delete', kind);
  const [ids] = keyDeletedIn(kind, child);
  const column = child.columns.find(({ name }) => name === key.columns.join());
  const parent = keyDeletedIn(kind, table).find((each) => each.column?.name === key.parentColumns.join());
  if (!removal || others.length > 0 || !ids || !column || !parent || child === table) return undefined;
  const isAlwaysInList = kind.queries.every((query) =>
    query.mentions.every((each) => variables.of(each) !== variables.of(ids) || startsList(query, each)),
  );
  const isPlain = kind.isReplayed && !stepOf(kind, removal)?.loop && testsOf(removal).length === 1 && !ids.constant;
  const namesIds = ids.column?.name === child.primaryKey.join() && ids.column.kind !== 'bytes';
  return isPlain && namesIds && isAlwaysInList ? { removal, child, ids, column, parent } : undefined;
}

/** It writes NULL to the key. */
const letsGo = ({ mentions }: Query, { columns }: ForeignKey): boolean =>
  mentions.some((each) => each.role === 'written' && columns.includes(each.column?.name ?? '') && isAlwaysNull(each));

/** What goes with a row of `root`. Undefined if some child would be left behind. */
export function cascadeFrom(root: Table, kind: Kind, supply: Supply): Cascade | undefined {
  const variables = new Variables(kind.queries, kind.catalog);
  const cascade: Cascade = { listed: [], removals: [] };
  /** `isNamed` is whether the transaction's DELETE has the ids of just the rows that go. */
  const canGo = (table: Table, isNamed: boolean, seen: readonly Table[]): boolean => {
    const key = isNamed ? keyDeletedIn(kind, table).map((mention) => variables.of(mention)) : [];
    const goes = (child: Table, foreign: ForeignKey): boolean => {
      const { parent, columns, actions } = foreign;
      if (parent !== table.id || supply.insertedInto(child) === 0 || /delete set null/i.test(actions)) return true;
      const inserts = supply.insertsInto(child);
      if (inserts.length > 0 && inserts.every(({ query }) => letsGo(query, foreign))) return true;
      // Replies that are made with their thread go with it too.
      const isMadeWithRoot = inserts.every(({ kind: its }) => writesTo(root, 'insert', its).length > 0);
      if (child === table && table !== root && isMadeWithRoot) return true;
      const removals = child === table ? [] : writesTo(child, 'delete', kind);
      const isFound = supply.queues.stagesOf(child).some(({ taker }) => removals.includes(taker));
      const takesAll = (write: Query): boolean =>
        isNamed &&
        conditionsOf(write).every(
          (each) => columns.includes(each.column?.name ?? '') && key.includes(variables.of(each)),
        );
      if (writesTo(child, 'update', kind).some((update) => letsGo(update, foreign) && takesAll(update))) return true;
      const isGone = isFound || /delete cascade/i.test(actions) || removals.some(takesAll);
      const listed = isGone || !isNamed ? undefined : listedIn(kind, child, foreign, table, variables);
      // A child with two parents is looked up by one.
      if (listed && cascade.listed.some((each) => each.child === child)) return false;
      if (listed) cascade.listed.push(listed);
      cascade.removals.push(...removals.filter((removal) => removal === listed?.removal || takesAll(removal)));
      return (isGone || !!listed) && canGo(child, isFound || !!listed, [...seen, table]);
    };
    return seen.includes(table) || kind.catalog.tables.every((it) => it.foreignKeys.every((each) => goes(it, each)));
  };
  return canGo(root, true, []) ? cascade : undefined;
}
