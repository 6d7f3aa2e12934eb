// A script's `\put`, `\take` and `\peek`.
import { forEachDialect } from '../../core/databases/index.ts';
import { withReturning } from '../../engine/sql/edits.ts';
import { as } from '../../engine/sql/nodes.ts';
import { quoteName, type Column } from '../catalog.ts';
import type { Listed } from './cascades.ts';
import { wordOf } from './draws.ts';
import { stepOf, type Kind } from './kinds.ts';
import { onBoth, type Texts } from './literals.ts';
import { rowsDeletedBy } from './misses.ts';
import { idsOf, rowNamedBy, type Pile } from './piles.ts';
import type { Settlement } from './settle.ts';
import { isTakenFrom } from './stages.ts';
import type { Mention, Query } from './statements.ts';
import type { Taking } from './turnover.ts';
import { givesValue, isUpsert } from './variables.ts';

/** The pile's own name is that of the stage from which DELETEs take. */
export function pileAt(stage: number, { name, moves, isDeletedLast }: Pile): string {
  return isTakenFrom(stage, moves, isDeletedLast) ? name : `${name}_at${stage}`;
}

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

/** Gives the variables with the pile's columns. The write is made to return its rows unless the script knows them. */
export function variablesToPut(write: Query, { table, columns }: Pile, kind: Kind, settlement: Settlement): string {
  const known = columns.map((column) => knownOf(column, write, kind, settlement));
  if (known.every(Boolean)) return known.join(' ');
  const capture = settlement.captures.get(write) ?? {
    ending: ` \\collect ${settlement.freeName(`put_${wordOf(table.id)}`)}_`,
  };
  const owner = as('UpdateStmt', write.tree.root)?.fromClause ? `${quoteName(write.tree.target?.alias ?? '')}.` : '';
  const returned = columns.map((column, at) => `${owner}${quoteName(column.name)} AS key${at + 1}`);
  write.sql = withReturning(write.sql, kind.catalog.dialect, returned.join(', '));
  settlement.captures.set(write, capture);
  const names = columns.map((_, at) => `${capture.ending.split(' ').at(-1)}key${at + 1}`);
  if (!capture.ending.includes('\\collect')) settlement.lines.push(...names.map((it) => onBoth(`\\set ${it} NULL`)));
  return names.join(' ');
}

/** Returns whether the key's values are variables, which can be given those of the pile's rows. */
function addLine(
  command: string,
  key: readonly Mention[],
  pile: Pile,
  settlement: Settlement,
  rows?: number[],
): boolean {
  const open = key.filter(({ constant }) => !constant);
  if (!open.every((each) => each.column && pile.columns.includes(each.column) && settlement.variableOf(each)))
    return false;
  const copies: string[] = [];
  const names = pile.columns.map((column) => {
    const mention = open.find((each) => each.column === column);
    const name = (mention && settlement.variableOf(mention)) ?? 'unused';
    if (!mention?.depth) return name;
    // Its own list may be empty until a row is added. This one has as many items as the application's found.
    const lengths = rows ?? mention.sent?.map((passes) => passes.flat().length) ?? [];
    const batch = settlement.replay.addLengths(`taken_${wordOf(column.name)}`, lengths);
    copies.push(`\\if :${pile.name}`, `\\set ${name} :${batch}`, '\\endif');
    return batch;
  });
  const lineFor = (source: string): string => `\\${command} ${source} ${names.join(' ')}`;
  const reserves = (command === 'take' ? pile.reserves : [])
    .map((stage) => pileAt(stage, pile))
    .flatMap((source) => [`\\if NOT :${pile.name}`, lineFor(source), `\\set ${pile.name} :${source}`, '\\endif']);
  settlement.lines.push(...[lineFor(pile.name), ...reserves, ...copies].map(onBoth));
  return true;
}

const wayTo = ({ claims }: Pile): string => (claims.length > 0 ? 'claimed' : 'inserted');

/** Before the transaction, as in an ORM. On SQLite a read inside it could make its first write fail. */
function lookingUp({ child, ids, column, parent }: Listed, settlement: Settlement): Texts[] {
  const prefix = `${settlement.freeName(`listed_${wordOf(child.id)}`)}_`;
  const [id, key] = [quoteName(child.primaryKey.join()), settlement.variableOf(parent)];
  return [
    forEachDialect(
      (dialect) =>
        `SELECT ${id} AS id FROM ${child.sql[dialect]} WHERE ${quoteName(column.name)} IN (:${key}) \\collect ${prefix}`,
    ),
    onBoth(`\\set ${settlement.variableOf(ids)} :${prefix}id`),
  ];
}

export function addTake({ write, lookup, listed, pile }: Taking, kind: Kind, settlement: Settlement): boolean {
  if (!listed.every(({ ids, parent }) => settlement.variableOf(ids) && settlement.variableOf(parent))) return false;
  if (!addLine('take', [...rowNamedBy(write), ...lookup], pile, settlement, rowsDeletedBy(write, kind))) return false;
  const lookups = listed.flatMap((each) => lookingUp(each, settlement));
  if (lookups.length > 0) settlement.lines.push(onBoth(`\\if :${pile.name}`), ...lookups, onBoth('\\endif'));
  for (const { removal } of listed) removal.remarks.push('Its ids are looked up first, for the parent that is taken.');
  write.remarks.push(`It takes what this client ${wayTo(pile)} earlier, if there is enough.`);
  return true;
}

export function addPeek(query: Query, pile: Pile, settlement: Settlement): void {
  if (addLine('peek', idsOf(query, pile.table), pile, settlement))
    query.remarks.push(`It names the row that this client ${wayTo(pile)} last, if there is one.`);
}
