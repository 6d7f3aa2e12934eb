// A run sends a short log many times over. Its new rows would gather under the few values that the log asks for, and
// each of those reads would find more the longer the run went on. So such rows go where no logged read looks.
import { maxBy, unique } from '../../core/base/collections.ts';
import { findAll } from '../../engine/sql/walk.ts';
import { quoteName, type Catalog, type Column, type Table } from '../catalog.ts';
import { wasMostlyThere } from './conflicts.ts';
import { checksOn, foreignKeysOf, hasEqualNulls, originOf, tableWith, uniqueKeysOf } from './keys.ts';
import { stepOf, type Kind } from './kinds.ts';
import type { LoggedValues } from './logged-values.ts';
import { testsOf, type Asking, type Lookup } from './lookups.ts';
import { parentsPickedBy } from './picked-parents.ts';
import type { Scratch } from './scratch.ts';
import { isAlwaysNull, type Mention, type Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { canBeNew, isNarrow, isUpsert, Variables, varietyOf } from './variables.ts';

/** Of the rows that a read finds. */
const MOST_GROWTH = 0.5;
const MOST_SPARES = 200;
const MOST_PARENTS_LOOKED_AT = 20_000;

type Picked = Map<Asking, string[]>;
type Asked = Map<Column, Set<string | null>>;

const valuesIn = ({ sent = [] }: Mention): string[] => sent.flat(2);

/** A range that ends, or a full page, finds as many rows as before. */
const findsMore = ({ query, tests, isNested = false, isPicking }: Asking, { usualRows }: Lookup): boolean =>
  isNested ||
  !query.mentions.some(({ role, use, constant }) =>
    role === 'limit'
      ? Number(constant) <= usualRows * (1 + MOST_GROWTH)
      : role === 'high' && !isPicking && use === tests[0]?.use,
  );

function isCrowded(lookup: Lookup, supply: Supply, picked: Picked): boolean {
  const { table, columns, askings, usualRows } = lookup;
  if (supply.queues.stagesOf(table).some(({ taker }) => taker.verb === 'update')) return false;
  const gained = supply.gainedInASample(table);
  const growing = askings.filter((each) => findsMore(each, lookup));
  const askedFor = (asking: Asking, column: Column): string[] =>
    picked.get(asking) ?? testsOf(asking, column).flatMap(valuesIn);
  const places = columns.map((column) => unique(growing.flatMap((it) => askedFor(it, column))).length);
  return Math.max(...places) > 0 && gained / Math.max(...places) > MOST_GROWTH * usualRows;
}

function parentOf(catalog: Catalog, table: Table, column: Column): { parent: Table; key: Column } | undefined {
  const key = originOf(catalog, table, column);
  const [{ parent: id } = {}] = foreignKeysOf(table, column);
  const parent = tableWith(catalog, key);
  // Through a chain of keys, the first parent may lack what the last has.
  return parent && key !== column && parent.id === (id ?? parent.id) ? { parent, key } : undefined;
}

/** By the parent's column, the logged values under which reads find children by `column`. */
function askedOf(askings: readonly Asking[], column: Column, key: Column, logged: LoggedValues, picked: Picked): Asked {
  const asked: Asked = new Map();
  for (const asking of askings) {
    if (asking.join?.column === column && picked.has(asking))
      asked.set(key, new Set([...(asked.get(key) ?? []), ...(picked.get(asking) ?? [])]));
    const tests = testsOf(asking, column);
    const test = maxBy(tests, varietyOf);
    const by = asking.join ? asking.join.key.column === key && test?.column : key;
    if (!test || !by) continue;
    const texts = asked.get(by) ?? new Set();
    for (const each of tests.filter((it) => it.column === test.column))
      for (const raw of unique(valuesIn(each))) texts.add(logged.textFor(each, raw));
    asked.set(by, texts);
  }
  return asked;
}

async function unaskedKeys(parent: Table, key: Column, asked: Asked, { dialect, ask }: Scratch): Promise<string[]> {
  const names = [key, ...asked.keys()].map(({ name }) => quoteName(name));
  const texts = [...asked.values()];
  const rows = await ask(
    `SELECT ${names.join()} FROM ${parent.sql[dialect]} ORDER BY 1 LIMIT ${MOST_PARENTS_LOOKED_AT}`,
  );
  return rows
    .flatMap(([text, ...values]) => (text && !values.some((value, at) => texts[at]?.has(value)) ? text : []))
    .slice(0, MOST_SPARES);
}

/** What an INSERT writes to a lookup's columns, if that is all as it was logged and makes one more such row. */
function partsOf(insert: Query, { table, columns, isKey }: Lookup, kind: Kind, variables: Variables): Mention[] {
  if (insert.tree.target?.relation !== table) return [];
  const sent = stepOf(kind, insert)?.shape.text;
  const mayReplace =
    (isUpsert({ sql: sent ?? '' }) && !insert.mentions.some((each) => variables.of(each).source === 'new')) ||
    kind.queries.some(({ tree }) =>
      findAll('DeleteStmt', tree.root).some((it) => tree.useOf(it.relation)?.relation === table),
    );
  // A row that was added is deleted again.
  if (sent ? mayReplace || wasMostlyThere(insert, kind) : !isKey) return [];
  const parts = insert.mentions.filter(({ role, column }) => role === 'written' && columns.some((it) => it === column));
  const isSettled = (part: Mention): boolean => {
    const { source, sql, standIns, isAllOfBatches } = variables.of(part);
    return !!(source ?? sql ?? standIns ?? isAllOfBatches);
  };
  return parts.length === columns.length && !parts.some(isSettled) ? parts : [];
}

/** As in `VALUES ((SELECT id FROM posts WHERE slug = $1), …)`, where there is no value to move. */
const selectsPartOf = ({ tree, mentions }: Query, { table, columns, isKey }: Lookup): boolean =>
  tree.target?.relation === table &&
  tree.uses.length > 1 &&
  !isKey &&
  columns.some((column) => !mentions.some((each) => each.role === 'written' && each.column === column));

/** Of those that can move, the one that tells most rows apart. */
function partToMove(parts: readonly Mention[], { table, askings }: Lookup, variables: Variables): Mention | undefined {
  const canMove = ({ column, constant }: Mention): boolean => {
    if (!column || constant || checksOn(table, column).length > 0) return false;
    const isAskedFor = askings.some(
      (asking) => asking.isPicking ?? testsOf(asking, column).some((it) => varietyOf(it) > 1),
    );
    return isAskedFor && foreignKeysOf(table, column).every((key) => key.columns.length === 1);
  };
  return maxBy(parts.filter(canMove), (part) => Math.max(...variables.of(part).mentions.map(varietyOf)));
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
    const allAskings = all.flatMap(({ askings }) => askings);
    const picked: Picked = new Map();
    for (const asking of all.flatMap(({ table, askings }) => (supply.insertedInto(table) > 0 ? askings : [])))
      if (asking.isPicking) picked.set(asking, await parentsPickedBy(asking, logged, scratch));
    const lookups = all.filter((lookup) => lookup.isKey || isCrowded(lookup, supply, picked));
    const spares = new Map<Column, string[]>();
    for (const { table, columns, askings } of lookups.filter(({ table }) => supply.insertedInto(table) > 0))
      for (const column of columns.filter((each) => !spares.has(each) && each.kind !== 'bytes')) {
        const { parent, key } = (askings[0] && parentOf(askings[0].kind.catalog, table, column)) ?? {};
        if (!parent || !key) continue;
        // Any of its rows may be the next to go.
        if (supply.isSwept(parent) || (supply.queues.stagesOf(parent).length > 0 && supply.deletedFrom(parent) > 0))
          continue;
        spares.set(column, await unaskedKeys(parent, key, askedOf(allAskings, column, key, logged, picked), scratch));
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
    return this.lookups.some(
      (lookup) => !lookup.isKey && partToMove(partsOf(insert, lookup, kind, variables), lookup, variables) === mention,
    );
  }

  /** After its declared keys have been renewed. Returns the columns under which its rows still gather. */
  disperse(insert: Query, kind: Kind, variables: Variables, hasNewParent: (mention: Mention) => boolean): Column[] {
    const left = this.lookups.filter((lookup) => {
      const parts = partsOf(insert, lookup, kind, variables);
      if (parts.length === 0 || parts.some(hasNewParent)) return false;
      const part = partToMove(parts, lookup, variables);
      return !(part && this.move(part, insert, lookup, kind, variables));
    });
    // Moving it for one lookup may have done for another.
    const gathering = left.filter((lookup) => partsOf(insert, lookup, kind, variables).length > 0);
    return [...gathering, ...this.lookups.filter((lookup) => selectsPartOf(insert, lookup))].flatMap(
      (it) => it.columns,
    );
  }

  private move(part: Mention, insert: Query, { table, isKey }: Lookup, kind: Kind, variables: Variables): boolean {
    const { column } = part;
    if (!column) return false;
    const isDeclared = foreignKeysOf(table, column).length > 0;
    const isFree = !isDeclared && (isKey || !parentOf(kind.catalog, table, column));
    const standIns = this.spares.get(column) ?? [];
    const differs = (key: string[], each: Mention): boolean =>
      key.includes(each.column?.name ?? '') &&
      (variables.isSurelyNew(each) || (isAlwaysNull(each) && !hasEqualNulls(table, key)));
    const staysUnique = uniqueKeysOf(table).every(
      (key) => !key.includes(column.name) || insert.mentions.some((each) => differs(key, each)),
    );
    if (isFree ? !canBeNew(column) || isNarrow(column) : standIns.length === 0 || !staysUnique) return false;
    // A list of its siblings keeps the logged value, and a search for this very row goes with it.
    const goesAlong = ({ mentions }: Query): boolean =>
      isKey || mentions.some((each) => each.use?.relation === table && variables.isSurelyNew(each));
    const going = [insert, ...kind.queries.filter(goesAlong)].flatMap(({ mentions }) => mentions);
    const moved = variables.of(part).mentions.filter((each) => each.column === column && going.includes(each));
    Object.assign(variables.split(moved), isFree ? { source: 'new' } : { standIns });
    insert.remarks.push(`Its ${column.name} is one that no logged read asks for, or those would find ever more rows.`);
    return true;
  }
}
