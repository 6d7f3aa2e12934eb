// What a workload's scripts do to its tables, taken together.
import { maxBy, mean, sum } from '../../core/base/collections.ts';
import { as } from '../../engine/sql/nodes.ts';
import type { Relation, Table } from '../catalog.ts';
import { namedTablesIn } from './evictions.ts';
import { feedFromPicks, type Pick } from './feeds.ts';
import { rowsACall, stepOf, type Kind } from './kinds.ts';
import { textOf } from './shapes.ts';
import { knownIn, type Mention, type Query } from './statements.ts';
import { Variables } from './variables.ts';

/** A queue that is this near to even is only as short as the application's. */
const NEARLY_EVEN = 0.1;

/** Of the rows that a write names, in all of the traffic. */
function rowsNamedBy(query: Query, kind: Kind): number {
  const place = stepOf(kind, query)?.place ?? 0;
  const rowsIn = ({ slots }: { slots: string[][] }): number => Math.max(1, ...slots.map(({ length }) => length));
  const rows = kind.occurrences.map(({ sent: { [place]: calls = [] } }) =>
    kind.isReplayed ? calls.length * mean(calls.map(rowsIn)) : mean(calls.map(rowsIn)),
  );
  return kind.transaction.count * mean(rows);
}

/** For each call. A log has no rows, and then it is taken to reach its limit. */
export function rowsTakenBy({ picker }: Pick, kind: Kind): number {
  const limit = picker.mentions.find(({ role }) => role === 'limit');
  return rowsACall(kind, picker) ?? (Number(limit?.constant ?? limit?.logged[0]) || 1);
}

/** Whether a DELETE takes every row of its table, or all those of a kind that is inserted. */
function takesNewRows({ tree, mentions }: Query, inserts: readonly Query[]): boolean {
  if (mentions.length === 0) return !as('DeleteStmt', tree.root)?.whereClause;
  const mayPass = (insert: Query, { role, column, constant = '' }: Mention): boolean => {
    const written = insert.mentions.find((each) => each.role === 'written' && each.column === column);
    const values = written ? knownIn(written) : [/^'(.*)'/.exec(column?.default ?? '')?.[1] ?? []].flat();
    return values.length === 0 || values.some((text) => (text === textOf(constant)) === (role === 'equal'));
  };
  return (
    mentions.every(({ constant, role }) => constant && role.endsWith('equal')) &&
    inserts.some(
      (insert) =>
        insert.tree.target?.relation === tree.target?.relation && mentions.every((each) => mayPass(insert, each)),
    )
  );
}

export class Supply {
  /** Those whose logged rows some transaction refers to. */
  readonly namedByKey: ReadonlySet<Table>;
  private readonly inserted = new Map<Relation, number>();
  private readonly taken = new Map<Relation, number>();
  private readonly deleted = new Map<Relation, number>();
  /** For each queue, how many more rows each kind takes than it puts in. */
  private readonly drained = new Map<Relation, Map<Kind, number>>();
  private readonly swept = new Set<Relation>();
  private readonly read: Set<Relation>;

  constructor(kinds: readonly Kind[]) {
    this.namedByKey = namedTablesIn(kinds);
    const reads = kinds.flatMap(({ queries }) => queries.filter(({ verb }) => verb === 'select' || verb === 'update'));
    this.read = new Set(reads.flatMap(({ tree }) => tree.uses.map(({ relation }) => relation)));
    const inserts = kinds.flatMap(({ queries }) => queries.filter(({ verb }) => verb === 'insert'));
    const add = (counts: Map<Relation, number>, table: Relation, rows: number): unknown =>
      counts.set(table, (counts.get(table) ?? 0) + rows);
    for (const kind of kinds.filter(({ queries }) => queries.some(({ tree }) => tree.target))) {
      for (const query of kind.queries) {
        const table = query.tree.target?.relation;
        if (table && query.verb === 'insert') add(this.inserted, table, rowsNamedBy(query, kind));
        if (!table || query.verb !== 'delete') continue;
        const rows = rowsACall(kind, query);
        add(this.deleted, table, rows === undefined ? rowsNamedBy(query, kind) : rows * kind.transaction.count);
        if (takesNewRows(query, inserts)) this.swept.add(table);
      }
      for (const pick of feedFromPicks(kind, new Variables(kind.queries, kind.catalog), this.namedByKey)) {
        const each = pick.picker === pick.taker ? rowsTakenBy(pick, kind) : 1;
        const rows = each * rowsNamedBy(pick.taker, kind);
        add(this.taken, pick.table, rows);
        const byKind = this.drained.get(pick.table) ?? new Map<Kind, number>();
        const own = kind.queries.filter(({ verb, tree }) => verb === 'insert' && tree.target?.relation === pick.table);
        byKind.set(kind, (byKind.get(kind) ?? -sum(own.map((insert) => rowsNamedBy(insert, kind)))) + rows);
        this.drained.set(pick.table, byKind);
      }
    }
  }

  insertedInto(table: Relation): number {
    return this.inserted.get(table) ?? 0;
  }

  isRead(table: Relation): boolean {
    return this.read.has(table);
  }

  /** Rows came or went while the log was written, so the data may lack some that it names. */
  isMoving(table: Relation): boolean {
    return this.inserted.has(table) || this.deleted.has(table);
  }

  /** The application deletes most of what it inserts. */
  keepsItsSize(table: Relation): boolean {
    return this.inserted.has(table) && 2 * (this.deleted.get(table) ?? 0) >= this.insertedInto(table);
  }

  /** The application inserts most of what it deletes. */
  isRefilled(table: Relation): boolean {
    return 2 * this.insertedInto(table) >= (this.deleted.get(table) ?? 0);
  }

  /** A row that a script inserts stays until a DELETE names it. */
  keepsItsRows(table: Relation): boolean {
    return !this.swept.has(table) && !this.taken.has(table);
  }

  /** A script deletes its rows wholesale, the newest among them. */
  isSwept(table: Relation): boolean {
    return this.swept.has(table);
  }

  /** A log ends with a few rows more or less in a queue than it began with. Repeated, that would fill or drain it. */
  evenCountOf(kind: Kind): number {
    const { count } = kind.transaction;
    for (const [table, byKind] of this.drained) {
      const taken = this.taken.get(table) ?? 0;
      const surplus = this.insertedInto(table) - taken;
      const [chief, rows = 0] = maxBy([...byKind], ([, each]) => each) ?? [];
      if (chief === kind && Math.abs(surplus) <= NEARLY_EVEN * taken && rows > Math.abs(surplus))
        return count * (1 + surplus / rows);
    }
    return count;
  }

  /** Of the rows that are taken from a queue, the share that nothing puts in. */
  shortageOf(table: Relation): number {
    const share = 1 - (this.inserted.get(table) ?? 0) / (this.taken.get(table) ?? 1);
    return share > NEARLY_EVEN ? share : 0;
  }
}
