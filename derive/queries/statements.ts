// A shape as a statement with numbered values. constants.ts decides which of them may stay as they were logged.
import { mean } from '../../core/base/collections.ts';
import type { Dialect } from '../../core/databases/index.ts';
import { quoteName, quoteText, type Catalog, type Constant, type Relation, type Table } from '../catalog.ts';
import { knownIn, settleConstants, type Context } from './constants.ts';
import { isKnown, LITERAL, MARK, MARKS_AND_REPEATS, textOf, type Slot } from './shapes.ts';
import { sitesOf, type Mention, type Site } from './sites.ts';
import type { Shape } from '../traffic/traffic.ts';
import { isTable, Tree, Unusable } from '../translation/tree.ts';

export interface Query {
  verb: 'select' | 'insert' | 'update' | 'delete' | 'merge';
  /** In the source's dialect. */
  sql: string;
  tree: Tree;
  mentions: Mention[];
  /** How it differs from what the application sent, and why. */
  remarks: string[];
  /** The table from which it picks the rows that its transaction takes. */
  queue?: Table;
  /** It asks for what is new, so the source would by now give it other rows. */
  isPoll?: boolean;
  /** Of an upsert whose calls were told apart: all made their row, or none did. */
  makesRow?: boolean;
  /** The rows that a SELECT adds in a call. */
  inserted?: Map<Relation, number>;
  /** The rows of an INSERT that takes them from arrays, by occurrence and by pass. */
  arrayLengths?: number[][];
}

export type { Context, Mention };

/** It is read as a placeholder. PostgreSQL's lastval() would give the number of the very row that it is written to. */
export const LAST_ROWID = 'last_insert_rowid()';
/** It passes as text, as a number and as JSON. */
const MADE_UP_MEMBER = '1';
const TYPED_LITERAL = new RegExp(
  String.raw`\b(date|time(?:stamp)?(?:tz| with(?:out)? time zone)?|uuid|jsonb?|interval) ?(${MARK})(?! (?:year|month|day|hour|minute|second)\b)`,
  'gi',
);

/** `values` are the mentions without their sites, by number less one. */
export function queryOf(sql: string, catalog: Catalog, values: readonly Partial<Mention>[]): Query {
  if (!/^[( ]*(select|insert|replace|update|delete|merge|with|values|table)\b/i.test(sql))
    throw new Unusable(`A script cannot replay ${/\w*/.exec(sql)![0].toUpperCase() || 'them'}`);
  const tree = new Tree(sql, catalog);
  const sites = sitesOf(tree);
  const mentions = values.map((value, at): Mention => ({
    number: at + 1,
    item: 0,
    logged: [],
    role: 'other',
    ...sites.get(at + 1),
    ...value,
  }));
  const verb = Object.keys(tree.root)[0]!.replace('Stmt', '').toLowerCase() as Query['verb'];
  return { verb, sql, tree, mentions, remarks: [] };
}

export { knownIn };

export const isEverNull = ({ sent }: Mention): boolean => !!sent?.flat(2).some((raw) => textOf(raw) === null);

export const isAlwaysNull = ({ constant, sent }: Mention): boolean =>
  constant ? /^null$/i.test(constant) : !!sent?.every((passes) => passes.flat().every((raw) => textOf(raw) === null));

/** A statement's slots, by occurrence of its transaction, and by pass of its loop. */
export type Calls = readonly Slot[][][];

/** Enough to tell what is usual, and which values go together. */
export const MOST_STUDIED = 400;

const isUniform = (raws: readonly string[]): boolean => raws.length > 0 && raws.every((raw) => raw === raws[0]);

/** Where each pass of a loop repeats one value, as a parent's key in its children, that is the value of the pass. */
function onePerPass(sent: string[][][]): string[][][] {
  const isByPass = sent.every((passes) => passes.every(isUniform)) && !sent.every((passes) => isUniform(passes.flat()));
  return isByPass ? sent.map((passes) => passes.map((raws) => raws.slice(0, 1))) : sent;
}

function depthOf(sent: string[][][]): number {
  if (sent.every((passes) => isUniform(passes.flat()))) return 0;
  const isList = sent.some((passes) => passes.some(({ length }) => length !== 1));
  return +isList + +sent.some(({ length }) => length > 1);
}

export function listed(items: string[][][]): Required<Pick<Mention, 'sent' | 'depth'>> {
  const sent = onePerPass(items);
  return { sent, depth: depthOf(sent) };
}

/** A list that is replayed is one value, unless it never varies. Any other gets its mean length. */
export function readStatement(shape: Shape, calls: Calls, isReplayed: boolean, context: Context): Query {
  const { catalog } = context;
  const samples = calls.slice(0, MOST_STUDIED).map(([slots = []]) => slots);
  const origins: { slot: number; item: number; isLiteral: boolean; isList: boolean }[] = [];
  let nextSlot = 0;
  const text = catalog.dialect === 'postgres' ? shape.text.replace(TYPED_LITERAL, '$2::$1') : shape.text;
  const sql = text.replace(MARKS_AND_REPEATS, (whole, unit: string = whole) => {
    const firstSlot = nextSlot;
    const marks = new RegExp(MARK, 'g');
    const isList =
      isReplayed && shape.varies.slice(firstSlot, firstSlot + (unit.match(marks)?.length ?? 0)).includes(true);
    const length = isList ? 1 : Math.max(1, Math.round(mean(samples.map((slots) => slots[firstSlot]!.length))));
    return Array.from({ length }, (_, item) => {
      nextSlot = firstSlot;
      return unit.replace(
        marks,
        (mark) => `$${origins.push({ slot: nextSlot++, item, isLiteral: mark === LITERAL, isList })}`,
      );
    }).join(', ');
  });
  const raws = origins.map(({ slot, item }) => samples.map((slots) => slots[slot]![item]));
  const values = origins.map(({ slot, item, isList }, at): Partial<Mention> => {
    const itemsIn = (slots: Slot[]): string[] => (isList ? slots[slot]! : slots[slot]!.slice(item, item + 1));
    return {
      item,
      logged: raws[at]!.map((raw) => (raw !== undefined && isKnown(raw) ? textOf(raw) : undefined)),
      placeholder: raws[at]!.find((raw) => raw !== undefined && !isKnown(raw)),
      ...(isReplayed && listed(calls.map((passes) => passes.map(itemsIn)))),
    };
  });
  const query = queryOf(
    sql.replace(/\blast_insert_rowid ?\( ?\)/gi, () => `$${values.push({ placeholder: LAST_ROWID })}`),
    catalog,
    values,
  );
  const spellings = origins.map(({ slot, isLiteral }, at) => {
    const raw = raws[at]!.find((each) => each !== undefined) ?? '?';
    return { raw, isLiteral, isSteady: isKnown(raw) && !shape.varies[slot] && !values[at]!.depth };
  });
  settleConstants(query.mentions, spellings, shape, context);
  return query;
}

const keyOf = ({ keyNumber }: Required<Site>['member'], mentions: readonly Mention[]): string =>
  (textOf(mentions[keyNumber - 1]?.constant ?? "'key'") ?? '').replace(/^\$\./, '');

/** What a mention is compared with, in SQL that both databases take. */
export function comparedSql(
  { column, through, member }: Mention,
  { mentions }: Query,
  dialect: Dialect = 'postgres',
): string {
  const name = quoteName(column!.name);
  // SQLite's documents are mostly in columns of text.
  const document = dialect === 'postgres' && column!.kind !== 'json' ? `CAST(${name} AS jsonb)` : name;
  const value = member ? `(${document} ${member.operator} ${quoteText(keyOf(member, mentions))})` : name;
  return through && (through === 'date' || column!.kind === 'text') ? `${through}(${value})` : value;
}

/** What the data must hold, for a query's constants to find rows. */
export function constantsOf({ mentions }: Query): Constant[] {
  return mentions.flatMap(({ role, use, column, member, constant, isElement }) => {
    let value = constant ? textOf(constant) : member && MADE_UP_MEMBER;
    if (!column || !isTable(use!.relation) || !value || !['equal', 'pattern', 'contained'].includes(role)) return [];
    if (role === 'pattern') value = value.replaceAll('%', '');
    if (isElement) value = `{${JSON.stringify(value)}}`;
    if (member)
      value = `{${JSON.stringify(keyOf(member, mentions))}: ${member.operator === '->' ? value : JSON.stringify(value)}}`;
    return { table: use!.relation.id, column: column.name, value };
  });
}

/** SQLite keeps documents as TEXT, so with no rows to go by only a query tells that a column holds them. */
export function takeDocumentsForJson({ mentions, tree }: Query): void {
  for (const { column, member } of tree.catalog.dialect === 'sqlite' ? mentions : [])
    if (member && column?.kind === 'text')
      Object.assign(column, { kind: 'json', base: 'jsonb', type: { ...column.type, postgres: 'jsonb' } });
}
