// A run sends a short log many times over. Its new rows would gather under the few values that the log asks for, and
// each of those reads would find more the longer the run went on. So such rows go where no logged read looks.
import { maxBy, sum, unique } from '../../core/base/collections.ts';
import { findAll } from '../../engine/sql/walk.ts';
import { quoteName, type Catalog, type Column, type Table } from '../catalog.ts';
import { wasMostlyThere } from './conflicts.ts';
import { checksOn, foreignKeysOf, originOf, uniqueKeysOf } from './keys.ts';
import { stepOf, type Kind } from './kinds.ts';
import type { LoggedValues } from './logged-values.ts';
import type { Lookup } from './lookups.ts';
import type { Scratch } from './scratch.ts';
import type { Mention, Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { canBeNew, isNarrow, isUpsert, Variables, varietyOf } from './variables.ts';

/** About what one sample sends, before its data is reset. */
const STATEMENTS_OF_A_SAMPLE = 30_000;
/** Of the rows that a read finds. */
const MOST_GROWTH = 0.5;
const MOST_SPARES = 200;

const valuesIn = ({ sent = [] }: Mention): string[] => sent.flat(2);

/** A range that ends, or a full page, finds as many rows as before. */
const findsMore = ({ query, tests }: Lookup['askings'][number], { usualRows }: Lookup): boolean =>
  !query.mentions.some(({ role, use, constant }) =>
    role === 'limit' ? Number(constant) <= usualRows * (1 + MOST_GROWTH) : role === 'high' && use === tests[0]?.use,
  );

function isCrowded(lookup: Lookup, passes: number, supply: Supply): boolean {
  const { table, columns, askings, usualRows } = lookup;
  if (supply.queues.stagesOf(table).some(({ taker }) => taker.verb === 'update')) return false;
  const gained = passes * (supply.insertedInto(table) - supply.deletedFrom(table));
  const tests = askings.filter((each) => findsMore(each, lookup)).flatMap((each) => each.tests);
  const places = columns.map((column) => unique(tests.filter((it) => it.column === column).flatMap(valuesIn)).length);
  return tests.length > 0 && gained / Math.max(...places) > MOST_GROWTH * usualRows;
}

function parentOf(catalog: Catalog, table: Table, column: Column): { parent: Table; key: Column } | undefined {
  const key = originOf(catalog, table, column);
  const [{ parent: id } = {}] = foreignKeysOf(table, column);
  const parent = catalog.tables.find(({ columns }) => columns.includes(key));
  // Through a chain of keys, the first parent may lack what the last has.
  return parent && key !== column && parent.id === (id ?? parent.id) ? { parent, key } : undefined;
}

export class Crowds {
  private readonly lookups: readonly Lookup[];
  /** For a column that refers to a parent, the keys of some that no read asks for by it. */
  private readonly spares: ReadonlyMap<Column, string[]>;

  static async among(
    kinds: readonly Kind[],
    all: readonly Lookup[],
    supply: Supply,
    logged: LoggedValues,
    scratch: Scratch,
  ): Promise<Crowds> {
    const passes = STATEMENTS_OF_A_SAMPLE / sum(kinds.map(({ transaction }) => transaction.statements));
    const lookups = all.filter((lookup) => lookup.isKey || isCrowded(lookup, passes, supply));
    const allTests = all.flatMap(({ askings }) => askings.flatMap(({ tests }) => tests));
    const spares = new Map<Column, string[]>();
    for (const { table, columns, askings } of lookups.filter(({ table }) => supply.insertedInto(table) > 0))
      for (const column of columns.filter((each) => !spares.has(each) && each.kind !== 'bytes')) {
        const { parent, key } = (askings[0] && parentOf(askings[0].kind.catalog, table, column)) ?? {};
        if (!parent || !key || supply.isSwept(parent) || supply.queues.stagesOf(parent).length > 0) continue;
        const tests = allTests.filter((test) => test.column === column);
        const asked = new Set(tests.flatMap((test) => unique(valuesIn(test)).map((raw) => logged.textFor(test, raw))));
        const from = `${quoteName(key.name)} FROM ${parent.sql[scratch.dialect]}`;
        const keys = await scratch.ask(`SELECT ${from} ORDER BY 1 LIMIT ${asked.size + MOST_SPARES}`);
        spares.set(
          column,
          keys.flatMap(([text]) => (text && !asked.has(text) ? text : [])),
        );
      }
    return new Crowds(lookups, spares);
  }

  private constructor(lookups: readonly Lookup[], spares: ReadonlyMap<Column, string[]>) {
    this.lookups = lookups;
    this.spares = spares;
  }

  /** Reads ask for every parent that there is, so only one that the run makes would do. */
  needsNewParent(mention: Mention, insert: Query, kind: Kind): boolean {
    if (!mention.column || this.spares.get(mention.column)?.length !== 0) return false;
    const variables = new Variables(kind.queries, kind.catalog);
    return this.lookups.some((lookup) => !lookup.isKey && this.partToMove(insert, lookup, kind, variables) === mention);
  }

  /** After its declared keys have been renewed, which may have done it. */
  disperse(insert: Query, kind: Kind, variables: Variables, hasNewParent: (mention: Mention) => boolean): void {
    for (const lookup of this.lookups) {
      const { table, columns, isKey } = lookup;
      const part = this.partToMove(insert, lookup, kind, variables);
      const column = part?.column;
      const isMoved = (each: Mention): boolean => columns.some((it) => it === each.column) && hasNewParent(each);
      if (!part || !column || insert.mentions.some(isMoved)) continue;
      const isDeclared = foreignKeysOf(table, column).length > 0;
      const isFree = !isDeclared && (isKey || !parentOf(kind.catalog, table, column));
      const standIns = this.spares.get(column) ?? [];
      const staysUnique = (key: string[]): boolean =>
        !key.includes(column.name) ||
        insert.mentions.some((each) => key.includes(each.column?.name ?? '') && variables.isSurelyNew(each));
      if (
        isFree
          ? !canBeNew(column) || isNarrow(column)
          : standIns.length === 0 || !uniqueKeysOf(table).every(staysUnique)
      )
        continue;
      // A list of its siblings keeps the logged value, and a search for this very row goes with it.
      const goesAlong = (query: Query): boolean =>
        query === insert ||
        isKey ||
        query.mentions.some((each) => each.use?.relation === table && variables.isSurelyNew(each));
      const going = unique([insert, ...kind.queries])
        .filter(goesAlong)
        .flatMap(({ mentions }) => mentions);
      const variable = variables.split(
        variables.of(part).mentions.filter((each) => each.column === column && going.includes(each)),
      );
      Object.assign(variable, isFree ? { source: 'new' } : { standIns });
      insert.remarks.push(
        `Its ${column.name} is one that no logged read asks for, or those would find ever more rows.`,
      );
    }
  }

  /** The part of a lookup's columns that tells most rows apart, if the INSERT writes them all as they were logged. */
  private partToMove(insert: Query, lookup: Lookup, kind: Kind, variables: Variables): Mention | undefined {
    const { table, columns, isKey } = lookup;
    const sent = stepOf(kind, insert)?.shape.text;
    // Its row may take the place of one that had the same values.
    const mayReplace =
      (isUpsert({ sql: sent ?? '' }) && !insert.mentions.some((each) => variables.of(each).source === 'new')) ||
      kind.queries.some(({ tree }) =>
        findAll('DeleteStmt', tree.root).some((it) => tree.useOf(it.relation)?.relation === table),
      );
    if (insert.tree.target?.relation !== table || (sent ? mayReplace || wasMostlyThere(insert, kind) : !isKey))
      return undefined;
    const parts = insert.mentions.filter(
      ({ role, column }) => role === 'written' && columns.some((it) => it === column),
    );
    const isSettled = (part: Mention): boolean => {
      const { source, sql, standIns } = variables.of(part);
      return !!(source ?? sql ?? standIns);
    };
    if (parts.length !== columns.length || parts.some(isSettled)) return undefined;
    const variety = (part: Mention): number => Math.max(...variables.of(part).mentions.map(varietyOf));
    const canMove = (part: Mention): boolean => {
      const { column, constant } = part;
      if (!column || constant || checksOn(table, column).length > 0) return false;
      const isAskedFor = lookup.askings.some(({ tests }) =>
        tests.some((it) => it.column === column && varietyOf(it) > 1),
      );
      return isAskedFor && foreignKeysOf(table, column).every((key) => key.columns.length === 1);
    };
    return maxBy(parts.filter(canMove), variety);
  }
}
