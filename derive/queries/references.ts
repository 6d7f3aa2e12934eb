// Which INSERTs refer to a row that another transaction of the log had only just made.
import { mean, unique } from '../../core/base/collections.ts';
import { quoteName, type Column, type Table } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import { checksOn, foreignKeysOf, originOf } from './keys.ts';
import type { Kind } from './kinds.ts';
import type { Scratch } from './scratch.ts';
import { textOf } from './shapes.ts';
import { isAlwaysNull, knownIn, type Mention, type Query } from './statements.ts';
import { NEARLY_ALL } from './variables.ts';

export const FEWEST_PARENTS = 10;

export interface Parent {
  table: Table;
  /** A unique key, and for each column the variable that holds it for the last row that the client made. */
  key: { column: Column; latest: string }[];
}

export interface Reference {
  insert: Query;
  parent: Parent;
  /** One for each column of the key. */
  mentions: Mention[];
  /** Those of them, such as a tenant, that the row shares with another parent. They must stay as they were logged. */
  shared: Mention[];
  /** The logged parent was an old one, and may be hot. So what the transaction does to it stays there. */
  movesAlone?: boolean;
}

export const isInKeyOf = ({ key }: Parent, mention: Mention): boolean =>
  key.some(({ column }) => column === mention.column);

type Keyed = Pick<Reference, 'mentions' | 'shared'>;

const ordersColumns = ({ columns, sql }: Table['checks'][number]): boolean =>
  columns.length > 1 && /[<>]/.test(sql.replaceAll('<>', ''));

function mentionsOfOne(insert: Query, column: Column, { catalog }: Kind): Keyed[] {
  const refers = ({ role, use, column: own, member }: Mention): boolean => {
    if (!use || !own || member || originOf(catalog, use.relation, own) !== column) return false;
    const isAlone = foreignKeysOf(use.relation, own).every(({ columns }) => columns.length === 1);
    return isAlone && (role === 'written' ? own !== column : role === 'equal');
  };
  return insert.mentions
    .filter((mention) => refers(mention) && !mention.constant)
    .map((mention) => ({ mentions: [mention], shared: [] }));
}

function mentionsOfSeveral({ mentions, tree }: Query, { table, key }: Parent): Keyed[] {
  const child = tree.target?.relation;
  const wide = child && isTable(child) ? child.foreignKeys.filter(({ columns }) => columns.length > 1) : [];
  return wide.flatMap((foreign) => {
    const { parent, columns, parentColumns } = foreign;
    // An INSERT … SELECT may copy the tenant from the rows that it names.
    const written = key.flatMap(({ column: { name } }) => {
      const named = mentions.filter(({ column }) => column?.name === columns[parentColumns.indexOf(name)]);
      const given = named.filter(({ role }) => role === 'written');
      return given.length > 0 ? given : named.filter(({ role }) => role === 'equal').slice(0, 1);
    });
    const isWhole = written.length === key.length && columns.length === key.length;
    const shared = written.filter(
      ({ role, use, column }) =>
        (role === 'equal' && use?.relation !== table) ||
        wide.some((other) => other !== foreign && other.columns.includes(column?.name ?? '')),
    );
    return parent === table.id && isWhole && shared.length < written.length ? { mentions: written, shared } : [];
  });
}

export function referencesIn(insert: Query, parent: Parent, kind: Kind): Reference[] {
  const [only, ...others] = parent.key;
  const all =
    only && others.length === 0 ? mentionsOfOne(insert, only.column, kind) : mentionsOfSeveral(insert, parent);
  // The latest parent has the highest key, which a check such as lo < hi may refuse.
  const canMove = ({ depth, use, column }: Mention): boolean =>
    !depth && !(use && column && checksOn(use.relation, column).some(ordersColumns));
  return all
    .filter(({ mentions }) => mentions.every(canMove) && !mentions.some(isAlwaysNull))
    .map((keyed) => ({ insert, parent, ...keyed }));
}

/** In the order of the log, without those that were NULL. */
function keysSent(mentions: readonly Mention[], { occurrences }: Kind): string[] {
  return occurrences
    .map(({ atMs = 0 }, at) => ({ atMs, parts: mentions.map(({ sent }) => textOf(sent?.[at]?.flat()[0] ?? "''")) }))
    .filter(({ parts }) => !parts.includes(null))
    .sort((a, b) => a.atMs - b.atMs)
    .map(({ parts }) => JSON.stringify(parts));
}

/** Of the rows that `mentions` name by `columns`. `made` is how many the log inserted into their table. */
export async function wereNew(
  { table, columns, mentions }: { table: Table; columns: Column[]; mentions: Mention[] },
  kind: Kind,
  made: number,
  scratch: Scratch,
): Promise<boolean> {
  const keys = keysSent(mentions, kind);
  const variety = unique(keys).length;
  if (variety < FEWEST_PARENTS) return false;
  const numbered = columns.findIndex(({ identity }) => identity);
  const [column, mention] = [columns[numbered], mentions[numbered]];
  if (column && mention) {
    const from = table.sql[scratch.dialect];
    const [[highest] = []] = await scratch.ask(`SELECT max(${quoteName(column.name)}) FROM ${from}`);
    return mean(knownIn(mention).map((id) => +(Number(id) > Number(highest) - made))) >= NEARLY_ALL;
  }
  // Keys with no order show their age only by passing: those early in the log are not seen late in it.
  const third = Math.floor(keys.length / 3);
  const late = new Set(keys.slice(-third));
  return NEARLY_ALL * variety <= made && mean(keys.slice(0, third).map((key) => +!late.has(key))) >= NEARLY_ALL;
}
