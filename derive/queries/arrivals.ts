// An upsert may meet some of its keys and make the others. Replayed, it would soon meet them all, and its table would
// stop growing. So as many of its keys are made up as the application's were new.
import { groupsOf, maxBy, mean, sum, unique } from '../../core/base/collections.ts';
import { as } from '../../engine/sql/nodes.ts';
import { quoteName, type Column, type Table } from '../catalog.ts';
import { columnsSetBy } from './conditions.ts';
import { isPlainKey, uniqueKeysOf } from './keys.ts';
import { recordedRowsOf, stepOf, type Kind } from './kinds.ts';
import { literalOf } from './literals.ts';
import type { LoggedValues } from './logged-values.ts';
import type { Scratch } from './scratch.ts';
import { byOrder, evidenceOn, keyOf, sightingsIn, type Sighting } from './sightings.ts';
import type { Mention, Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { givesValue, updatesOnConflict } from './variables.ts';

const MOST_LOOKED_FOR = 3000;
const LOOKED_FOR_AT_ONCE = 100;
const FEWEST_ROWS = 20;
/** Where keys are few, fewer are new as the log goes on. So the rate is that of its last part, if that is no chance. */
const LATE_SHARE = 1 / 3;
const MOST_DEVIATIONS = 2;
/** Clients do not commit in the order in which they sent. */
const OUT_OF_ORDER = 5;

export interface Data {
  logged: LoggedValues;
  scratch: Scratch;
  supply: Supply;
}

export interface Arrivals {
  /** Of the rows that the upsert named. */
  share: number;
  /** The same for those of which the data cannot tell. */
  doubtfulShare: number;
  /** For a part of the key, its values that are to be new in each occurrence. */
  rawsOf: (part: Mention) => string[][];
}

/** The mentions that give the one key on which it can conflict. */
export function conflictingKeyOf({ mentions }: Query, table: Table): Mention[] | undefined {
  const given = mentions.filter(givesValue).filter(({ row }) => row !== undefined);
  const keys = uniqueKeysOf(table)
    .map((key) => given.filter(({ column }) => key.includes(column?.name ?? '')))
    .filter((parts) => parts.length > 0);
  const narrowest = maxBy(keys, ({ length }) => -length);
  const isOnly = keys.every((parts) => narrowest?.every((part) => parts.includes(part)));
  // Without an index on just these columns, each key that is looked for would read the table.
  const names = narrowest?.map(({ column }) => column?.name ?? '') ?? [];
  return isOnly && isPlainKey(table, names) && given.every(({ row }) => row === 0) ? narrowest : undefined;
}

/** What orders the table's rows by when they were made. A row that is replaced, or moved by an update, looks new. */
function ageOf(insert: Query, table: Table, key: readonly Mention[], dialect: string): string | undefined {
  if (/\breplace into\b/i.test(insert.sql)) return undefined;
  const { target, root } = insert.tree;
  const changed = target && columnsSetBy(as('InsertStmt', root)?.onConflictClause?.targetList, target, insert.tree);
  const isBirth = (column: Column): boolean =>
    column.kind.startsWith('timestamp') && /creat|insert|first/i.test(column.name) && !changed?.includes(column);
  const [only, ...others] = key;
  const column =
    table.columns.find(({ identity }) => identity) ??
    table.columns.find(isBirth) ??
    (only?.column?.kind === 'integer' && others.length === 0 ? only.column : undefined);
  return column ? quoteName(column.name) : dialect === 'sqlite' ? 'rowid' : undefined;
}

/** For each of the log's first writes of a key, whether it made the row. The data lacks it, or has it among its newest. */
async function madeRows(
  firsts: readonly Sighting[],
  table: Table,
  age: string | undefined,
  { logged, scratch: { ask, dialect } }: Data,
): Promise<Map<Sighting, boolean>> {
  const from = table.sql[dialect];
  const latest = firsts.slice(-MOST_LOOKED_FOR).reverse();
  const most = Math.ceil(sum(latest.map(({ weight }) => weight))) + OUT_OF_ORDER;
  const newest = age
    ? await ask(`SELECT ${age} FROM ${from} WHERE ${age} IS NOT NULL ORDER BY 1 DESC LIMIT ${most}`)
    : [];
  const ranks = new Map(newest.map(([value], rank) => [value, rank] as const).reverse());
  const testOf = ({ mention, raw }: Sighting['parts'][number]): string =>
    mention.column
      ? `${quoteName(mention.column.name)} = ${literalOf(mention.column, logged.textFor(mention, raw))[dialect]}`
      : 'true';
  const made = new Map<Sighting, boolean>();
  let madeSince = OUT_OF_ORDER;
  for (let first = 0; first < latest.length; first += LOOKED_FOR_AT_ONCE) {
    const some = latest.slice(first, first + LOOKED_FOR_AT_ONCE);
    const selected = newest.length > 0 ? age : 1;
    const lookups = some.map(
      ({ parts }) => `(SELECT ${selected} FROM ${from} WHERE ${parts.map(testOf).join(' AND ')} LIMIT 1)`,
    );
    const [found = []] = await ask(`SELECT ${lookups.join()}`);
    for (const [at, value] of found.entries()) {
      const row = some[at];
      if (!row) continue;
      if (value === null || newest.length > 0)
        made.set(row, value === null || (ranks.get(value) ?? Infinity) <= madeSince);
      madeSince += row.weight;
    }
  }
  return made;
}

function settledPartOf(writes: readonly Sighting[], made: ReadonlyMap<Sighting, boolean>): Sighting[] {
  const known = writes.slice(-MOST_LOOKED_FOR);
  const late = known.slice(-Math.max(FEWEST_ROWS, Math.floor(LATE_SHARE * writes.length)));
  const shareIn = (some: readonly Sighting[]): number => mean(some.map((row) => +!!made.get(row)));
  const deviation = Math.sqrt((shareIn(known) * (1 - shareIn(known))) / late.length);
  return Math.abs(shareIn(late) - shareIn(known)) > MOST_DEVIATIONS * deviation ? late : known;
}

/** Undefined where the log is too short to tell. */
export async function arrivalsOf(
  upsert: Query,
  table: Table,
  key: readonly Mention[],
  kind: Kind,
  data: Data,
): Promise<Arrivals | undefined> {
  const columns = key.map(({ column }) => column);
  const all = data.supply
    .insertsInto(table)
    .flatMap((each) => sightingsIn(each.query, each.kind, each.query.mentions.filter(givesValue), columns))
    .sort(byOrder);
  const own = all.filter(({ query }) => query === upsert);
  if (own.length < FEWEST_ROWS) return undefined;
  const inOrder = groupsOf(all, keyOf).map(([first]) => first);
  const firsts = new Set(inOrder);
  const evidence = evidenceOn(all, data.supply.kinds);
  const inData = await madeRows(inOrder, table, ageOf(upsert, table, key, data.scratch.dialect), data);
  const counted = updatesOnConflict(upsert) ? [] : recordedRowsOf(kind, upsert);
  const byCount = counted.length === own.length && !stepOf(kind, upsert)?.loop ? own : [];
  // The surest come last.
  const made = new Map([
    ...evidence.byHabit,
    ...inData,
    ...evidence.made,
    ...byCount.map(
      (row) => [row, !!kind.occurrences[row.occurrence]?.sent[row.place]?.some(({ rows }) => rows)] as const,
    ),
  ]);

  const judged = settledPartOf(own, made);
  const shareThat = (test: (row: Sighting) => boolean): number => judged.filter(test).length / judged.length;
  const share = counted.length > 0 ? sum(counted) / own.length : shareThat((row) => !!made.get(row));
  const doubtfulShare = counted.length > 0 ? 0 : shareThat((row) => firsts.has(row) && !made.has(row));

  const likeliest = [
    own.filter((row) => made.get(row)),
    own.filter((row) => firsts.has(row) && made.get(row) !== false),
    own.filter((row) => firsts.has(row)),
  ];
  const wanted = Math.round(share * own.length);
  const among = likeliest.find(({ length }) => length >= 0.9 * wanted) ?? own;
  const rate = Math.min(1, wanted / among.length);
  const chosen = among.filter((_, at) => Math.floor((at + 1) * rate) > Math.floor(at * rate));
  const byOccurrence = Map.groupBy(chosen, ({ occurrence }) => occurrence);
  const rawsOf = (part: Mention): string[][] =>
    kind.occurrences.map((_, at) =>
      unique((byOccurrence.get(at) ?? []).flatMap(({ parts }) => parts[key.indexOf(part)]?.raw ?? [])),
    );
  return { share, doubtfulShare, rawsOf };
}
