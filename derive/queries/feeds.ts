// Which values of a transaction came from an earlier statement's result, and must again. A recording shows that. A log
// has no results, so there it follows from the keys.
import { mean, unique } from '../../core/base/collections.ts';
import { as } from '../../engine/sql/nodes.ts';
import type { Column, Table } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import {
  changedBy,
  conditionsOf,
  isFilteredBy,
  isInFilter,
  keyNamedBy,
  resultsOf,
  testedForNull,
  hasLimit,
} from './conditions.ts';
import { isEviction, pickedFrom } from './evictions.ts';
import { isInUniqueKey, isKey, originOf } from './keys.ts';
import { stepOf, writesTo, type Kind } from './kinds.ts';
import { isAlwaysNull, knownIn, MOST_STUDIED, type Mention, type Query } from './statements.ts';
import { givesValue, NEARLY_ALL, varietyOf, type Variables } from './variables.ts';

const FEWEST_NAMES = 5;

/** A statement picks rows, and a later one takes them out of its reach. */
export interface Pick {
  picker: Query;
  taker: Query;
  table: Table;
}

/** The values by which it asks for its rows. */
export const wantedBy = ({ picker, table }: Pick): Mention[] =>
  picker.mentions.filter((each) => each.role === 'equal' && each.use?.relation === table && isInFilter(each));

/** It asks for another thing's rows each time, as for a document's, so other new rows would be of no use to it. */
export const asksByName = (pick: Pick): boolean =>
  wantedBy(pick).some((each) => varietyOf(each) >= Math.max(FEWEST_NAMES, NEARLY_ALL * knownIn(each).length));

/** Whether the statement's results held the value. Undefined where none were recorded. */
function wasReturned(mention: Mention, query: Query, kind: Kind): boolean | undefined {
  const place = stepOf(kind, query)?.place ?? -1;
  const held = kind.occurrences.slice(0, MOST_STUDIED).flatMap(({ sent }, at) => {
    const [text, cells] = [mention.logged[at], sent[place]?.flatMap(({ result }) => result?.flat() ?? []) ?? []];
    return cells.length > 0 && text ? +cells.includes(text) : [];
  });
  return held.length > 0 ? mean(held) >= NEARLY_ALL : undefined;
}

/** Of `later`, those that stand for a value of `origin` which nothing before them gave, unless `giver` did. */
function firstSeenIn(later: readonly Query[], origin: Column, variables: Variables, giver?: Query): Mention[] {
  return later
    .flatMap(({ mentions }) => mentions)
    .filter((mention) => {
      const { source, mentions } = variables.of(mention);
      const isLater = (each: Mention): boolean => later.some((query) => query.mentions.includes(each));
      const isOpen = !source || (typeof source === 'object' && source.returnedBy === giver);
      return (
        isOpen &&
        (!!giver || (mention.depth ?? 0) < 2) &&
        variables.originOf(mention) === origin &&
        mentions.every(isLater)
      );
    });
}

/** A key that the database gave is never seen twice, and is the highest so far. `users` has the highest first. */
export function keysMadeBy(
  insert: Query,
  kind: Kind,
  variables: Variables,
  isPartOfBatch = false,
): { column: Column; users: Mention[] } | undefined {
  const { relation } = insert.tree.target!;
  const isGiven = (column: Column): boolean =>
    insert.mentions.some((each) => givesValue(each) && each.column === column);
  // The rest of a wide key, such as its tenant, is given.
  const [column, ...others] = relation.columns.filter(
    (each) => isTable(relation) && relation.primaryKey.includes(each.name) && !isGiven(each),
  );
  const at = kind.queries.indexOf(insert);
  if (!column || others.length > 0 || at < 0) return undefined;
  const later = kind.queries.slice(at + 1);
  const next = later.findIndex(({ verb, tree }) => verb === 'insert' && tree.target?.relation === relation);
  const isBeforeNext = (mention: Mention): boolean =>
    !kind.isReplayed ||
    isPartOfBatch ||
    next < 0 ||
    later.slice(0, next + 1).some(({ mentions }) => mentions.includes(mention));
  const heightOf = (mention: Mention): number => (kind.isReplayed && Number(mention.logged[0])) || 0;
  const earlier = kind.queries.slice(0, at + 1).flatMap(({ mentions }) => mentions);
  const highest = Math.max(0, ...earlier.filter((each) => variables.originOf(each) === column).map(heightOf));
  const inserts = writesTo(relation, 'insert', kind);
  const wasReturnedBy = (mention: Mention): boolean | undefined =>
    (isPartOfBatch && inserts.some((each) => wasReturned(mention, each, kind))) || wasReturned(mention, insert, kind);
  const users = firstSeenIn(later, column, variables, insert).filter(
    (mention) =>
      !mention.constant &&
      (wasReturnedBy(mention) ??
        (isBeforeNext(mention) &&
          varietyOf(mention) >= NEARLY_ALL * knownIn(mention).length &&
          heightOf(mention) >= highest)),
  );
  return { column, users: users.sort((a, b) => heightOf(b) - heightOf(a)) };
}

export function feedFromInsert(insert: Query, kind: Kind, variables: Variables): void {
  const { column, users = [] } = keysMadeBy(insert, kind, variables) ?? {};
  const fed = users.find(({ depth = 0 }) => depth < 2);
  if (column && fed && !variables.of(fed).batches) variables.of(fed).source = { returnedBy: insert, column };
}

const takesOut = (write: Query, isFiltered: (column: Column) => boolean): boolean =>
  write.verb === 'delete' || changedBy(write).some(isFiltered);

/** An ORM writes back columns that it has not changed, such as the one by which it found the row. */
function writesBack(write: Query, column: Column, picker: Query, variables: Variables): boolean {
  const written = write.mentions.filter((each) => each.role === 'written' && each.column === column);
  const tests = picker.mentions.filter((each) => each.role === 'equal' && each.column === column);
  const isAsTested = (value: Mention): boolean =>
    isAlwaysNull(value)
      ? testedForNull(picker).includes(column)
      : tests.some((test) =>
          test.constant ? test.constant === value.constant : variables.of(test) === variables.of(value),
        );
  return written.length > 0 && written.every(isAsTested);
}

function picksOne({ mentions }: Query): boolean {
  return mentions.some(({ role, constant }) => role === 'limit' && constant === '1');
}

function feedFrom(picker: Query, kind: Kind, variables: Variables): Pick | undefined {
  const results = resultsOf(picker);
  const later = kind.queries.slice(kind.queries.indexOf(picker) + 1);
  const isOne = picksOne(picker) && !stepOf(kind, picker)?.loop;
  const isLimited = hasLimit(picker);
  const isLocking = picker.verb !== 'select' || !!as('SelectStmt', picker.tree.root)?.lockingClause;
  const found = results.flatMap(({ name, reference }) => {
    if (!reference || !/^\w+$/.test(name) || results.filter((each) => each.name === name).length > 1) return [];
    const { use, column } = reference;
    const isGiven = conditionsOf(picker, 'equal', use).some((each) => each.column === column);
    if (isGiven || keyNamedBy(picker, use) || !(isInUniqueKey(use.relation, column) || isKey(use.relation, column)))
      return [];
    const fed = firstSeenIn(later, originOf(kind.catalog, use.relation, column), variables).find(
      // SQLite numbers from 1 again in a queue that has emptied, so its key may look like a constant.
      (mention) =>
        wasReturned(mention, picker, kind) ??
        (!mention.constant && (mention.depth ? isLimited || isLocking : picksOne(picker))),
    );
    // One of several rows is the application's choice.
    const isWhole = fed && (!!fed.depth || isOne || picksOne(picker) || wasReturned(fed, picker, kind));
    return fed && isWhole ? { variable: variables.of(fed), table: use.relation, column, name } : [];
  });
  const isFiltered = (column: Column): boolean =>
    isLocking || picker.mentions.some((each) => each.column === column) || picker.sql.includes(column.name);
  for (const { variable, table } of found) {
    const takers = later.filter(({ tree }) => tree.target?.relation === table);
    const taker = takers.find(
      (query) =>
        takesOut(query, isFiltered) && conditionsOf(query).some((mention) => variables.of(mention) === variable),
    );
    if (!taker || !isTable(table)) continue;
    for (const { variable: each, column, name } of found) each.source ??= { returnedBy: picker, column, name };
    for (const mention of found.flatMap((each) => each.variable.mentions)) mention.constant = undefined;
    // An ORM also finds a row only to write to it, and finds it again the next time.
    const drains = takers.some((query) =>
      takesOut(query, (column) => isFilteredBy(picker, column) && !writesBack(query, column, picker, variables)),
    );
    return drains ? { picker, taker, table } : undefined;
  }
  return undefined;
}

/** As in `UPDATE jobs SET state = 'run' WHERE id = (SELECT id FROM jobs WHERE state = 'new' LIMIT 1)`. */
function pickWithin(query: Query, named: ReadonlySet<Table>): Pick | undefined {
  const table = pickedFrom(query);
  if (!table || isEviction(query, named)) return undefined;
  const isFiltered = ({ name }: Column): boolean => query.sql.split(name).length > 2;
  return takesOut(query, isFiltered) ? { picker: query, taker: query, table } : undefined;
}

/** A queue's worker takes the row that it has just found, and not the one that it found in the log. */
export function feedFromPicks(kind: Kind, variables: Variables, named: ReadonlySet<Table>): Pick[] {
  const pickers = kind.queries.filter(({ verb }) => verb !== 'insert');
  return unique(pickers.flatMap((picker) => pickWithin(picker, named) ?? feedFrom(picker, kind, variables) ?? []));
}
