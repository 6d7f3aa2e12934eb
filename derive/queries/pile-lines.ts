// A script's `\put` and `\take`.
import { withReturning } from '../../engine/sql/edits.ts';
import { as } from '../../engine/sql/nodes.ts';
import { quoteName, type Column } from '../catalog.ts';
import { wordOf } from './draws.ts';
import { stepOf, type Kind } from './kinds.ts';
import { onBoth, type Texts } from './literals.ts';
import type { Settlement } from './settle.ts';
import type { Mention, Query } from './statements.ts';
import { rowNamedBy, type Pile } from './turnover.ts';
import { givesValue, isUpsert } from './variables.ts';

/** The variable that has a column of an INSERT's row, where it is sure to make exactly one. */
function knownOf(column: Column, insert: Query, kind: Kind, settlement: Settlement): string | undefined {
  const mayBeSkipped = [...settlement.captures.values()].some(({ found }) => found);
  if (insert.verb !== 'insert' || isUpsert(insert) || stepOf(kind, insert)?.loop || mayBeSkipped) return undefined;
  const [only, ...others] = insert.mentions.filter((each) => each.column === column && givesValue(each));
  const isOneRow = only ? only.row !== undefined && !only.depth && others.length === 0 : false;
  const isReturned = !only && settlement.captures.get(insert)?.ending.includes('\\gset');
  const mention = isOneRow ? only : isReturned && settlement.returnedBy(insert, column);
  return mention ? settlement.variableOf(mention) : undefined;
}

/** Gives the line that ends the script. The write is made to return its rows unless the script knows them. */
export function putLine(write: Query, { name, table, columns }: Pile, kind: Kind, settlement: Settlement): Texts {
  const known = columns.map((column) => knownOf(column, write, kind, settlement));
  if (known.every(Boolean)) return onBoth(`\\put ${name} ${known.join(' ')}`);
  const capture = settlement.captures.get(write) ?? {
    ending: ` \\collect ${settlement.freeName(`put_${wordOf(table.id)}`)}_`,
  };
  const owner = as('UpdateStmt', write.tree.root)?.fromClause ? `${quoteName(write.tree.target?.alias ?? '')}.` : '';
  const returned = columns.map((column, at) => `${owner}${quoteName(column.name)} AS key${at + 1}`);
  write.sql = withReturning(write.sql, kind.catalog.dialect, returned.join(', '));
  settlement.captures.set(write, capture);
  const names = columns.map((_, at) => `${capture.ending.split(' ').at(-1)}key${at + 1}`);
  if (!capture.ending.includes('\\collect')) settlement.lines.push(...names.map((it) => onBoth(`\\set ${it} NULL`)));
  return onBoth(`\\put ${name} ${names.join(' ')}`);
}

/** Returns whether the write's values are variables, which can be given those of the pile's row. */
export function addTake(write: Query, lookup: readonly Mention[], pile: Pile, settlement: Settlement): boolean {
  const key = [...rowNamedBy(write), ...lookup].filter(({ constant }) => !constant);
  const names = pile.columns.map((column) => {
    const mention = key.find((each) => each.column === column);
    return mention ? settlement.variableOf(mention) : 'unused';
  });
  if (!names.every(Boolean) || !key.every(({ column }) => column && pile.columns.includes(column))) return false;
  settlement.lines.push(onBoth(`\\take ${pile.name} ${names.join(' ')}`));
  const how = pile.claims.length > 0 ? 'claimed' : 'inserted';
  write.remarks.push(`It takes a row that this client ${how} earlier, if there is one.`);
  return true;
}
