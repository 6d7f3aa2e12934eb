// A logged UPDATE finds its own values already in its row. SQLite then writes no page and flushes nothing, and
// PostgreSQL spares the indexes. So one value that no query feels is made new each time.
import { maxBy, mean } from '../../core/base/collections.ts';
import { withAssignment } from '../../engine/sql/edits.ts';
import { as } from '../../engine/sql/nodes.ts';
import { quoteName, type Column, type Relation } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import { columnsSetBy } from './conditions.ts';
import { checksOn, foreignKeysOf, isIndexed, isInUniqueKey } from './keys.ts';
import { rowsACall, type Kind } from './kinds.ts';
import { knownIn, type Mention, type Query } from './statements.ts';
import { isNarrow, varietyOf, type Variables } from './variables.ts';
import type { Workshop } from './workshop.ts';

/** Rows a call, under which the application's write seldom changed any. */
const FEWEST_CHANGED = 0.1;
/** Longer ones would be made of noise, which does not compress as the application's does. */
const LONGEST_TEXT = 2000;
/** With so many logged values for each row, the next is seldom the last again. */
const VALUES_OF_A_BUSY_ROW = 10;

const isTime = ({ kind }: Column): boolean => kind.startsWith('timestamp');

/** As it is, and for every row. */
const isIndexKey = (relation: Relation, { name }: Column): boolean =>
  isTable(relation) && relation.indexes.some(({ keys, where }) => !where && keys.some(({ column }) => column === name));

/** Also by an upsert. */
function columnsChangedBy({ tree }: Query): Column[] {
  const { targetList } = as('UpdateStmt', tree.root) ?? as('InsertStmt', tree.root)?.onConflictClause ?? {};
  return tree.target ? columnsSetBy(targetList, tree.target, tree) : [];
}

/** Whether it writes a page of SQLite's, whatever its row holds. An index entry is always written again. */
function isSureToWrite(write: Query, kind: Kind, variables: Variables): boolean {
  const { verb, tree, mentions } = write;
  if (!tree.target || (rowsACall(kind, write) ?? 1) < FEWEST_CHANGED) return false;
  const { relation } = tree.target;
  const changed = columnsChangedBy(write);
  const varies = (mention: Mention): boolean =>
    mention.role === 'step' ||
    (!mention.constant && (!!variables.of(mention).source || (mention.role === 'written' && !mention.sent)));
  const isValue = ({ role, column }: Mention): boolean => role === 'written' && changed.some((it) => it === column);
  const varietyAmong = (areValues: boolean): number =>
    Math.max(1, ...mentions.filter((each) => isValue(each) === areValues).map(varietyOf));
  return (
    varietyAmong(true) >= VALUES_OF_A_BUSY_ROW * varietyAmong(false) ||
    verb === 'delete' ||
    changed.length === 0 ||
    changed.some(
      (column) => isIndexKey(relation, column) || (isTable(relation) && relation.primaryKey.includes(column.name)),
    ) ||
    mentions.some(varies)
  );
}

function isFree(column: Column, { tree: { target } }: Query, { felt, code }: Workshop): boolean {
  if (!target || column.identity || column.generated || column.choices || isNarrow(column)) return false;
  const { relation } = target;
  const ways = [...(felt.columns.get(column)?.ways ?? [])];
  const isBound = isInUniqueKey(relation, column) || checksOn(relation, column).length > 0;
  const isUnfelt = ways.every((way) => way === 'sorted' && column.kind !== 'text');
  return isUnfelt && !code.names(column) && !isBound && foreignKeysOf(relation, column).length === 0;
}

/** How far a made-up value would be from the logged one. Infinity where none would do. */
function strangenessOf(mention: Mention): number {
  const { column } = mention;
  if (!column) return Infinity;
  if (isTime(column)) return 0;
  if (column.kind === 'integer') return 1;
  const texts = knownIn(mention);
  // A query may read a number or a document out of it.
  const isPlain =
    column.kind === 'text' && texts.length > 0 && texts.every((text) => !/^\s*([[{"]|[-+]?[\d.])/.test(text));
  const width = mean(texts.map(({ length }) => length));
  return isPlain && width <= LONGEST_TEXT ? 1 + width : Infinity;
}

/** SQLite writes an index entry again even if it is the same, and so a row whose number is set. */
function setsKeyToItself(write: Query, { code }: Workshop): boolean {
  const { target, catalog } = write.tree;
  if (!target || !isTable(target.relation)) return false;
  const { relation: table, alias } = target;
  const isReferred = ({ name }: Column): boolean =>
    catalog.tables.some(({ foreignKeys }) =>
      foreignKeys.some((it) => it.parent === table.id && it.parentColumns.includes(name)),
    );
  const open = table.columns.filter(
    (column) => !column.generated && column.identity !== 'always' && !isReferred(column) && !code.watches(column),
  );
  const column =
    open.find((each) => isIndexKey(table, each)) ?? open.find(({ name }) => table.primaryKey.includes(name));
  if (!column) return false;
  const name = quoteName(column.name);
  write.sql = withAssignment(write.sql, catalog.dialect, `${name} = ${quoteName(alias)}.${name}`);
  write.remarks.push(`It also sets ${column.name} to itself, or SQLite would find nothing to write.`);
  return true;
}

/** Returns the write that, on SQLite, still leaves its whole transaction with nothing to commit. */
export function keepChanging(
  kind: Kind,
  variables: Variables,
  workshop: Workshop,
  isForSqlite: boolean,
): Query | undefined {
  const rewrites = kind.queries.filter(
    (query) => columnsChangedBy(query).length > 0 && (rowsACall(kind, query) ?? 1) >= FEWEST_CHANGED,
  );
  const freeIn = (write: Query): Mention[] =>
    write.mentions.filter((mention) => {
      const { role, column, constant } = mention;
      const isSet = role === 'written' && !!column && columnsChangedBy(write).includes(column);
      const isLogged = !!constant || variables.isReplayed(variables.of(mention));
      return isSet && isLogged && strangenessOf(mention) < Infinity && isFree(column, write, workshop);
    });
  const renew = (write: Query, mention: Mention): void => {
    mention.constant = undefined;
    variables.split([mention]).source = 'new';
    write.remarks.push(`It gives ${mention.column?.name} a new value, since writing what a row holds costs less.`);
  };
  for (const write of rewrites)
    for (const mention of freeIn(write).filter((each) => knownIn(each).length > 0))
      if (mention.use && mention.column && isTime(mention.column) && isIndexed(mention.use.relation, mention.column))
        renew(write, mention);
  if (!isForSqlite || kind.queries.some((query) => isSureToWrite(query, kind, variables))) return undefined;
  for (const write of rewrites) {
    const mention = maxBy(freeIn(write), (each) => -strangenessOf(each));
    if (mention) return void renew(write, mention);
  }
  return rewrites.some((write) => setsKeyToItself(write, workshop)) ? undefined : rewrites[0];
}
