// What a workload's scripts do to its tables, taken together.
import { sum } from '../../core/base/collections.ts';
import { as } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import type { Column, Relation, Table } from '../catalog.ts';
import { conditionsOf, deletedWithin, hasLimit, isFilteredBy, joinsIn, keyNamedBy } from './conditions.ts';
import { namedTablesIn } from './evictions.ts';
import { rowsACall, writesTo, type Kind, type Write } from './kinds.ts';
import { Queues, rowsInsertedBy, rowsNamedBy } from './queues.ts';
import { textOf } from './shapes.ts';
import { knownIn, type Mention, type Query } from './statements.ts';

/** About what one sample sends, before its data is reset. */
const STATEMENTS_OF_A_SAMPLE = 30_000;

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
  readonly kinds: readonly Kind[];
  /** Those whose logged rows some transaction refers to. */
  readonly namedByKey: ReadonlySet<Table>;
  readonly queues: Queues;
  /** How many times a sample goes through the log. */
  private readonly passesOfASample: number;
  private readonly inserted = new Map<Relation, number>();
  private readonly deleted = new Map<Relation, number>();
  private readonly swept = new Set<Relation>();
  private readonly read: Set<Relation>;
  private readonly reads: Query[];

  constructor(kinds: readonly Kind[]) {
    this.passesOfASample = STATEMENTS_OF_A_SAMPLE / sum(kinds.map(({ transaction }) => transaction.statements));
    this.kinds = kinds;
    this.namedByKey = namedTablesIn(kinds);
    this.queues = new Queues(kinds, this.namedByKey);
    const queries = kinds.flatMap((kind) => kind.queries);
    this.reads = queries.filter(({ verb }) => verb === 'select' || verb === 'update');
    this.read = new Set(this.reads.flatMap(({ tree }) => tree.uses.map(({ relation }) => relation)));
    const inserts = queries.filter(({ verb }) => verb === 'insert');
    const add = (counts: Map<Relation, number>, table: Relation, rows: number): unknown =>
      counts.set(table, (counts.get(table) ?? 0) + rows);
    for (const kind of kinds) {
      const filled = kind.queries.flatMap(({ verb, tree, inserted }) =>
        verb === 'insert' ? (tree.target?.relation ?? []) : [...(inserted?.keys() ?? [])],
      );
      for (const table of new Set(filled)) add(this.inserted, table, rowsInsertedBy(kind, table));
      for (const query of kind.queries) {
        for (const { relation } of deletedWithin(query)) add(this.deleted, relation, kind.transaction.count);
        const table = query.tree.target?.relation;
        if (!table || query.verb !== 'delete') continue;
        const rows = rowsACall(kind, query);
        add(this.deleted, table, rows === undefined ? rowsNamedBy(query, kind) : rows * kind.transaction.count);
        if (!keyNamedBy(query) && takesNewRows(query, inserts)) this.swept.add(table);
      }
    }
  }

  insertedInto(table: Relation): number {
    return this.inserted.get(table) ?? 0;
  }

  insertsInto(table: Relation): Write[] {
    return this.kinds.flatMap((kind) => writesTo(table, 'insert', kind).map((query) => ({ kind, query })));
  }

  writtenTo(column: Column): Mention[] {
    return this.kinds
      .flatMap(({ queries }) => queries.flatMap(({ mentions }) => mentions))
      .filter((mention) => mention.column === column && mention.role === 'written');
  }

  deletedFrom(table: Relation): number {
    return this.deleted.get(table) ?? 0;
  }

  gainedInASample(table: Relation): number {
    return this.passesOfASample * (this.insertedInto(table) - this.deletedFrom(table));
  }

  isRead(table: Relation): boolean {
    return this.read.has(table);
  }

  /** Some statement names no rows of it, and has no limit. */
  isReadWhole(table: Relation): boolean {
    return this.reads.some(
      ({ tree, mentions }) =>
        tree.uses[0]?.relation === table && !mentions.some(({ role, use }) => role === 'limit' || use),
    );
  }

  /** Where it reads the same rows at each call: the tables that only grow, and by how much in a sample. */
  outgrownBy({ verb, tree, mentions }: Query): Map<Relation, number> {
    const isNarrow = mentions.some(({ role, constant }) => !constant && role !== 'limit' && role !== 'offset');
    // EXISTS stops at the first row.
    const asked = findAll('SubLink', tree.root).flatMap(({ subLinkType, subselect }) =>
      subLinkType === 'EXISTS_SUBLINK' ? findAll('RangeVar', subselect) : [],
    );
    const growing = tree.uses
      .filter(({ range }) => !asked.includes(range))
      .map(({ relation }) => relation)
      .filter((table) => verb === 'select' && !isNarrow && this.inserted.has(table) && !this.keepsItsSize(table));
    return new Map(growing.map((table) => [table, this.gainedInASample(table)]));
  }

  /** Whether some statement would find the rows that have made-up values in `column`, and so ever more of them. */
  findsMadeUp(table: Relation, column: Column): boolean {
    return this.reads.some((query) =>
      query.tree.uses.some((use) => {
        if (use.relation !== table) return false;
        const matched = [
          ...conditionsOf(query, 'equal', use),
          ...joinsIn(query)
            .flat()
            .filter((it) => it.use === use),
        ];
        return !hasLimit(query) && !keyNamedBy(query, use) && !matched.some((it) => it.column === column);
      }),
    );
  }

  /** Some statement finds the table's rows by it, and by no key. */
  isSearchedBy(table: Relation, column: Column): boolean {
    return this.reads.some(
      (query) =>
        query.tree.uses.some((use) => use.relation === table && !keyNamedBy(query, use)) && isFilteredBy(query, column),
    );
  }

  isReadByRange(column: Column): boolean {
    return this.reads.some(({ mentions }) =>
      mentions.some((it) => it.column === column && /^(low|high)$/.test(it.role)),
    );
  }

  /** Rows came or went while the log was written, so the data may lack some that it names. */
  isMoving(table: Relation): boolean {
    return this.inserted.has(table) || this.deleted.has(table);
  }

  /** The application deletes most of what it inserts. */
  keepsItsSize(table: Relation): boolean {
    return this.inserted.has(table) && 2 * this.deletedFrom(table) >= this.insertedInto(table);
  }

  /** The application inserts most of what it deletes. */
  isRefilled(table: Relation): boolean {
    return 2 * this.insertedInto(table) >= this.deletedFrom(table);
  }

  /** A script deletes its rows wholesale, the newest among them. */
  isSwept(table: Relation): boolean {
    return this.swept.has(table);
  }
}
