// An order made in one transaction gets its lines in the next. Replayed, each logged order would get them again and
// again, and every read of its lines would grow with the run. So a client gives them to the last order that it made.
import { mean, unique } from '../../core/base/collections.ts';
import { quoteName, type Column, type Table } from '../catalog.ts';
import { numbered, wordOf } from './draws.ts';
import { foreignKeysOf, originOf } from './keys.ts';
import type { Kind } from './kinds.ts';
import type { Scratch } from './scratch.ts';
import { textOf } from './shapes.ts';
import { knownIn, type Mention, type Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { NEARLY_ALL, varietyOf, type Variables } from './variables.ts';

const FEWEST_PARENTS = 10;

export interface Parent {
  table: Table;
  key: Column;
  /** The variable that holds the key of the last row that the client made. */
  latest: string;
}

/** Mentions of a logged parent, which mean the client's latest one instead. */
export interface Child {
  parent: Parent;
  mentions: Mention[];
}

const writes = (query: Query, verb: Query['verb'], table: Table): boolean =>
  query.verb === verb && query.tree.target?.relation === table;

function referredToBy({ role, column, use, depth, constant }: Mention, { catalog }: Kind): Column | undefined {
  if (role !== 'written' || !column || !use || depth || constant) return undefined;
  if (foreignKeysOf(use.relation, column).some(({ columns }) => columns.length > 1)) return undefined;
  const key = originOf(catalog, use.relation, column);
  return use.relation.columns.includes(key) ? undefined : key;
}

/** Whether a row that the transaction inserts is there after it. */
const keepsRowsOf = (table: Table, { steps, queries }: Kind): boolean =>
  queries.some((query) => writes(query, 'insert', table)) &&
  !queries.some((query) => writes(query, 'delete', table)) &&
  !steps.some(({ shape }) => /^(rollback|abort)/i.test(shape.text));

function parentsIn(kinds: readonly Kind[], supply: Supply): Parent[] {
  const names = new Set<string>();
  return (kinds[0]?.catalog.tables ?? []).flatMap((table) => {
    const key = table.columns.find(({ name, kind }) => name === table.primaryKey.join() && kind !== 'bytes');
    const isMade = table.rows > 0 && !supply.isSwept(table) && kinds.some((kind) => keepsRowsOf(table, kind));
    return key && isMade ? { table, key, latest: numbered(`latest_${wordOf(table.id)}`, names) } : [];
  });
}

/** Keys with no order show their age only by passing: those early in the log are not seen late in it. */
function comeAndGo({ sent = [] }: Mention, { occurrences }: Kind): boolean {
  const keys = sent
    .map((passes, at) => ({ key: textOf(passes.flat()[0] ?? 'NULL'), atMs: occurrences[at]?.atMs ?? 0 }))
    .sort((a, b) => a.atMs - b.atMs)
    .map(({ key }) => key);
  const third = Math.floor(keys.length / 3);
  const late = new Set(keys.slice(-third));
  return mean(keys.slice(0, third).map((key) => +!late.has(key))) >= NEARLY_ALL;
}

async function wereNew(mention: Mention, kind: Kind, parent: Parent, made: number, scratch: Scratch): Promise<boolean> {
  const { table, key } = parent;
  if (varietyOf(mention) < FEWEST_PARENTS) return false;
  if (!key.identity) return NEARLY_ALL * varietyOf(mention) <= made && comeAndGo(mention, kind);
  const [[highest] = []] = await scratch.ask(`SELECT max(${quoteName(key.name)}) FROM ${table.sql[scratch.dialect]}`);
  return mean(knownIn(mention).map((id) => +(Number(id) > Number(highest) - made))) >= NEARLY_ALL;
}

/** A statement that names more of the logged parent, such as its owner, would find nothing under another. */
function canFollow(query: Query, insert: Query, mention: Mention, variables: Variables): boolean {
  const isTheChilds = (each: Mention): boolean => {
    const { mentions, source } = variables.of(each);
    const isGiven = typeof source === 'object' ? source.returnedBy === insert : false;
    return (
      each.use?.relation === mention.use?.relation && (isGiven || mentions.some((it) => insert.mentions.includes(it)))
    );
  };
  return query.mentions.every(
    (each) =>
      each.role !== 'equal' || each.constant || variables.of(each) === variables.of(mention) || isTheChilds(each),
  );
}

export class NewParents {
  private readonly byMention: ReadonlyMap<Mention, Parent>;

  static async among(kinds: readonly Kind[], supply: Supply, scratch: Scratch): Promise<NewParents> {
    const byMention = new Map<Mention, Parent>();
    const parents = parentsIn(kinds, supply);
    for (const kind of kinds.filter(({ isReplayed }) => isReplayed))
      for (const mention of kind.queries.flatMap(({ verb, mentions }) => (verb === 'insert' ? mentions : []))) {
        const named = referredToBy(mention, kind);
        const parent = parents.find(({ key }) => key === named);
        if (parent && (await wereNew(mention, kind, parent, supply.insertedInto(parent.table), scratch)))
          byMention.set(mention, parent);
      }
    return new NewParents(byMention);
  }

  private constructor(byMention: ReadonlyMap<Mention, Parent>) {
    this.byMention = byMention;
  }

  /** The INSERTs whose rows other transactions go on with. */
  madeIn(kind: Kind): { insert: Query; parent: Parent }[] {
    return unique([...this.byMention.values()]).flatMap((parent) => {
      const insert = kind.queries.findLast((query) => writes(query, 'insert', parent.table));
      return insert && keepsRowsOf(parent.table, kind) ? { insert, parent } : [];
    });
  }

  childrenIn({ queries }: Kind, variables: Variables): Child[] {
    const children: Child[] = [];
    for (const insert of queries)
      for (const mention of insert.mentions) {
        const [parent, { source, sql, mentions }] = [this.byMention.get(mention), variables.of(mention)];
        if (!parent || source || sql || children.some((child) => child.mentions.includes(mention))) continue;
        const naming = queries.filter((query) => query.mentions.some((each) => mentions.includes(each)));
        // Children that are replaced do not pile up.
        if (naming.some(({ verb }) => verb === 'delete')) continue;
        const following = naming.filter((query) => query === insert || canFollow(query, insert, mention, variables));
        const moved = following.flatMap((query) => query.mentions.filter((each) => mentions.includes(each)));
        children.push({ parent, mentions: unique(moved) });
        const remark = `Its ${mention.column?.name} is this client's latest of ${parent.table.id}`;
        insert.remarks.push(`${remark}, since the application's were all new.`);
      }
    return children;
  }
}
