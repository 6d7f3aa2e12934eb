// An order made in one transaction gets its lines in the next. Replayed, each logged order would get them again and
// again, and every read of its lines would grow with the run. So a client gives them to the last order that it made.
import { groupsOf, unique } from '../../core/base/collections.ts';
import type { Column, Relation, Table } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import { keyNamedBy } from './conditions.ts';
import type { Crowds } from './crowds.ts';
import { numbered, wordOf } from './draws.ts';
import { uniqueKeysOf } from './keys.ts';
import { rollsBack, writesTo, type Kind } from './kinds.ts';
import { isInKeyOf, referencesIn, wereNew, type Parent, type Reference } from './references.ts';
import type { Scratch } from './scratch.ts';
import { isAlwaysNull, type Mention, type Query } from './statements.ts';
import type { Supply } from './supply.ts';
import type { Turnover } from './turnover.ts';
import { insertsOnly } from './upserts.ts';
import { givesValue, isUpsert, type Variables } from './variables.ts';

/** Mentions of a column of a logged key, and the variable that holds it for the client's latest parent. */
export interface KeyPart {
  latest: string;
  mentions: Mention[];
}

/** The `moving` parts mean their variables once those are set, in an occurrence whose `shared` parts equal theirs. */
export interface Follower {
  moving: KeyPart[];
  shared: KeyPart[];
}

/** The last INSERT of a new parent that is still there after the transaction, and is not itself a child of one. */
function makerIn(kind: Kind, parent: Parent): Query | undefined {
  if (rollsBack(kind) || writesTo(parent.table, 'delete', kind).length > 0) return undefined;
  return writesTo(parent.table, 'insert', kind).findLast(
    (query) =>
      referencesIn(query, parent, kind).length === 0 &&
      !query.mentions.some((each) => isInKeyOf(parent, each) && givesValue(each) && isAlwaysNull(each)) &&
      (parent.key.length === 1 || !isUpsert(query)) &&
      insertsOnly(query),
  );
}

function parentsIn(kinds: readonly Kind[], supply: Supply): Parent[] {
  const names = new Set<string>();
  const tables = kinds[0]?.catalog.tables.filter((table) => table.rows > 0 && supply.insertedInto(table) > 0) ?? [];
  return tables
    .flatMap((table) =>
      groupsOf(uniqueKeysOf(table), (key) => JSON.stringify(key.toSorted())).map(([key]) => {
        const columns = table.columns.filter(({ name }) => key.includes(name));
        const latestOf = (name: string): string => numbered(`latest_${wordOf(`${table.id}_${name}`)}`, names);
        return { table, key: columns.map((column) => ({ column, latest: latestOf(column.name) })) };
      }),
    )
    .filter(({ key }) => key.length > 0 && key.every(({ column }) => column.kind !== 'bytes'))
    .filter((parent) => kinds.some((kind) => makerIn(kind, parent)));
}

/** Whether another statement of the child's transaction would do the same work under the latest parent. */
function goesAlong(query: Query, { insert, parent, mentions, shared }: Reference, variables: Variables): boolean {
  const child = insert.tree.target?.relation;
  const isTheParents = (each: Mention): boolean => mentions.some((it) => variables.of(it) === variables.of(each));
  const isMoved = (each: Mention): boolean =>
    isTheParents(each) && !shared.some((it) => variables.of(it) === variables.of(each));
  const isTheChilds = (each: Mention): boolean => {
    const { mentions: all, source } = variables.of(each);
    const isGiven = typeof source === 'object' && source.returnedBy === insert;
    return each.use?.relation === child && (isGiven || all.some((it) => insert.mentions.includes(it)));
  };
  const isNamed = (mention: Mention): boolean =>
    !!mention.constant || query.mentions.some((each) => variables.of(each) === variables.of(mention));
  // The INSERT finds its other parents by what was logged, whichever row of this table it gets.
  const findsOther = ({ use }: Mention): boolean =>
    query === insert &&
    !!use &&
    use.relation !== child &&
    use.relation !== parent.table &&
    !query.mentions.some((each) => each.use === use && isMoved(each));
  const others = query.mentions.filter(
    (each) => each.role === 'equal' && !each.constant && !isTheParents(each) && !findsOther(each),
  );
  const target = query.tree.target?.relation;
  const moves = (name: string): boolean => query.mentions.some((each) => each.column?.name === name && isMoved(each));
  const hasOtherWideKey =
    query.verb === 'insert' &&
    !!target &&
    isTable(target) &&
    target.foreignKeys.some(
      ({ columns, parent: id }) => columns.length > 1 && id !== parent.table.id && columns.some(moves),
    );
  // Chance gives some new parents many children, while a logged one has as many as the application gave it.
  const listsSiblings =
    query.verb === 'select' &&
    others.length === 0 &&
    query.tree.uses.some(
      ({ relation }) => relation === child && relation !== parent.table && isTable(relation) && relation.rows > 0,
    );
  // The latest parent may not have that row yet.
  const namesOtherChild =
    query.verb !== 'insert' &&
    query.mentions.some(
      (each) =>
        isMoved(each) &&
        each.use?.relation !== parent.table &&
        each.use?.relation !== child &&
        keyNamedBy(query, each.use),
    );
  return mentions.every(isNamed) && others.every(isTheChilds) && !hasOtherWideKey && !listsSiblings && !namesOtherChild;
}

/** Two that both went to the latest would make a row its own partner, or repeat a pair. */
function clash(a: Reference, b: Reference): boolean {
  const child = a.insert.tree.target?.relation;
  const isIn = (key: string[], { mentions }: Reference): boolean =>
    mentions.some(({ column }) => key.includes(column?.name ?? ''));
  const shareAKey = a.insert === b.insert && !!child && uniqueKeysOf(child).some((key) => isIn(key, a) && isIn(key, b));
  return a.parent.table === b.parent.table || shareAKey;
}

export class NewParents {
  private readonly references: readonly Reference[];
  private readonly supply: Supply;

  static async among(
    kinds: readonly Kind[],
    supply: Supply,
    turnover: Turnover,
    crowds: Crowds,
    scratch: Scratch,
  ): Promise<NewParents> {
    const references: Reference[] = [];
    for (const parent of parentsIn(kinds, supply))
      for (const kind of kinds.filter(({ isReplayed }) => isReplayed)) {
        // After its own parent, a transaction's children are that one's.
        const [first] = writesTo(parent.table, 'insert', kind);
        const own = first ? kind.queries.indexOf(first) : -1;
        const inserts = kind.queries.filter(({ verb }, at) => verb === 'insert' && (own < 0 || at <= own));
        for (const reference of inserts.flatMap((insert) => referencesIn(insert, parent, kind))) {
          const child = reference.insert.tree.target?.relation;
          const goesWithIt = child && child !== parent.table && turnover.goesWith(child, parent.table);
          const named = { ...reference, table: parent.table, columns: parent.key.map(({ column }) => column) };
          if (goesWithIt || (await wereNew(named, kind, supply.insertedInto(parent.table), scratch)))
            references.push(reference);
          else if (reference.mentions.every((each) => crowds.needsNewParent(each, reference.insert, kind)))
            references.push({ ...reference, movesAlone: true });
        }
      }
    return new NewParents(references, supply);
  }

  private constructor(references: readonly Reference[], supply: Supply) {
    this.supply = supply;
    this.references = references;
  }

  /** The INSERTs whose rows other transactions go on with. */
  madeIn(kind: Kind): { insert: Query; parent: Parent }[] {
    return unique(this.references.map(({ parent }) => parent)).flatMap((parent) => {
      const insert = makerIn(kind, parent);
      return insert && !this.supply.isSwept(parent.table) ? { insert, parent } : [];
    });
  }

  moves(mention: Mention): boolean {
    return this.references.some(({ mentions }) => mentions.includes(mention));
  }

  leads(child: Relation, parent: Table): boolean {
    return this.references.some((it) => it.parent.table === parent && it.insert.tree.target?.relation === child);
  }

  followersIn({ queries }: Kind, variables: Variables): { followers: Follower[]; piledOn: Column[] } {
    const followed: Reference[] = [];
    const piledOn: Column[] = [];
    const moved = new Set<Mention>();
    const followers = this.references.flatMap((reference) => {
      const { insert, parent, mentions, shared, movesAlone } = reference;
      if (!queries.includes(insert) || mentions.every((each) => moved.has(each))) return [];
      const all = mentions.map((mention) => variables.of(mention));
      const naming = queries.filter((query) => query.mentions.some((each) => all.includes(variables.of(each))));
      // Children that are replaced do not pile up.
      if (
        all.some(({ source, sql, batches }) => source ?? sql ?? batches) ||
        naming.some(({ verb }) => verb === 'delete')
      )
        return [];
      const isOfChild = ({ tree }: Query): boolean =>
        tree.uses.every((it) => it.relation === insert.tree.target?.relation);
      const going = naming.filter(
        (query) => goesAlong(query, reference, variables) && (!movesAlone || isOfChild(query)),
      );
      const isBarred = this.supply.isSwept(parent.table) || followed.some((other) => clash(other, reference));
      if (isBarred || !going.includes(insert)) {
        piledOn.push(...mentions.flatMap(({ column }) => column ?? []));
        insert.remarks.push(
          `Its rows gather under the logged ones of ${parent.table.id}, where the application's went to new ones.`,
        );
        return [];
      }
      followed.push(reference);
      insert.remarks.push(
        `It goes to this client's latest of ${parent.table.id}, so that no logged one gathers its rows.`,
      );
      const parts = parent.key.map(({ latest }, at) => ({
        latest,
        mentions: going.flatMap((query) => query.mentions.filter((each) => variables.of(each) === all[at])),
      }));
      for (const mention of parts.flatMap((part) => part.mentions)) moved.add(mention);
      const isShared = (part: KeyPart): boolean => shared.some((each) => part.mentions.includes(each));
      const isConstant = (at: number): boolean => !!mentions[at]?.constant;
      return {
        moving: parts.filter((part, at) => !isShared(part) && !isConstant(at)),
        shared: parts.filter((part, at) => isShared(part) || isConstant(at)),
      };
    });
    return { followers, piledOn };
  }
}
