// A log does not say whether a read found its row. Its writes and the data often do, and the read then gets its counts
// of rows, as if it had been recorded.
import { groupsOf, mean, unique } from '../../core/base/collections.ts';
import { formatShare } from '../../core/base/format.ts';
import type { Omission } from '../../core/plan/omission.ts';
import { as, conjunctsOf } from '../../engine/sql/nodes.ts';
import type { Table } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import type { Data } from './arrivals.ts';
import { conditionsOf, keyNamedBy } from './conditions.ts';
import { recordedRowsOf, rollsBack, stepOf, type Kind } from './kinds.ts';
import { asksByKeyAlone, FEWEST_IN_VAIN, neededRowOf } from './misses.ts';
import { byOrder, isWhole, keyOf, sightingsIn, type Sighting } from './sightings.ts';
import type { Mention, Query } from './statements.ts';
import { givesValue, isUpsert, NEARLY_ALL } from './variables.ts';

const FEWEST_TO_BE_A_HABIT = 10;
const LEAST_UNKNOWN_TO_TELL = 0.3;

/** What decides whether a read found its row: the log itself, an upsert that came next, or the data. */
type Clue = boolean | 'upsert' | 'data';

const isRead = ({ query }: Sighting): boolean => query.verb === 'select';

function writesOf(table: Table, key: readonly Mention[], kinds: readonly Kind[]): Sighting[] {
  const columns = key.map(({ column }) => column);
  const namingIn = (write: Query): Mention[] =>
    write.verb === 'insert' ? write.mentions.filter(givesValue) : conditionsOf(write);
  // With another test, a DELETE may have left its row.
  const isSure = ({ verb, tree }: Query): boolean =>
    verb === 'insert' ||
    (verb === 'delete' && conjunctsOf(as('DeleteStmt', tree.root)?.whereClause).length === key.length);
  return kinds.flatMap((kind) =>
    kind.queries
      .filter((write) => write.tree.target?.relation === table && isSure(write) && !rollsBack(kind))
      .flatMap((write) => sightingsIn(write, kind, namingIn(write), columns)),
  );
}

/** Before a key's first write. */
const clueIn = (write: Sighting | undefined): Clue =>
  write ? write.query.verb === 'delete' || (isUpsert(write.query) && 'upsert') : 'data';

/** Those whose key the data has. A key of several columns is taken to be there. */
async function presentAmong(all: readonly Sighting[], table: Table, { logged }: Data): Promise<Set<Sighting>> {
  const [{ mention } = {}, ...others] = all[0]?.parts ?? [];
  if (!mention?.column || others.length > 0 || !/^(integer|text|uuid)$/.test(mention.column.kind)) return new Set(all);
  const textOf = ({ parts: [part] }: Sighting): string => (part && logged.textFor(part.mention, part.raw)) ?? '';
  const missing = new Set(await logged.missingAmong(table, mention.column, unique(all.map(textOf))));
  return new Set(all.filter((each) => !missing.has(textOf(each))));
}

/** Returns a doubt where the data lacks many of its keys, and nothing says why. */
async function countRows(read: Query, kind: Kind, kinds: readonly Kind[], data: Data): Promise<Omission | undefined> {
  const use = neededRowOf(read, kind);
  const table = use?.relation;
  const key = conditionsOf(read, 'equal', use).filter(({ column }) =>
    keyNamedBy(read, use)?.includes(column?.name ?? ''),
  );
  if (!table || !isTable(table) || !data.supply.isMoving(table)) return undefined;
  const reads = sightingsIn(
    read,
    kind,
    key,
    key.map(({ column }) => column),
  );
  const all = [...reads, ...writesOf(table, key, kinds)].sort(byOrder);
  if (!isWhole(all)) return undefined;
  const lives = groupsOf(all, keyOf);
  const clues = new Map<Sighting, Clue>();
  const savesAfterHit: number[] = [];
  for (const life of lives) {
    let clue = clueIn(life.find((each) => !isRead(each)));
    for (const [at, each] of life.entries()) {
      if (isRead(each)) clues.set(each, clue);
      else clue = each.query.verb === 'insert';
      if (isRead(each) && clue === true) savesAfterHit.push(+(life[at + 1]?.query.verb === 'insert'));
    }
  }
  const readsWith = (clue: Clue): Sighting[] => reads.filter((each) => clues.get(each) === clue);
  // A cache is written only after a miss, and a session after every read.
  const savesOnMiss = savesAfterHit.length >= FEWEST_TO_BE_A_HABIT && mean(savesAfterHit) <= 1 - NEARLY_ALL;
  if (!savesOnMiss && readsWith('upsert').length > (1 - NEARLY_ALL) * reads.length) return undefined;

  const made = lives.flatMap((life) => {
    const [first, ...later] = life.filter((each) => !isRead(each));
    const isNew = first?.query.verb === 'insert' && (savesOnMiss || !isUpsert(first.query));
    return isNew && later.every(({ query }) => query.verb === 'insert') ? first : [];
  });
  const isDataLater =
    made.length >= FEWEST_IN_VAIN && (await presentAmong(made, table, data)).size >= NEARLY_ALL * made.length;
  const present = await presentAmong(readsWith('data'), table, data);
  const lacked = readsWith('data').filter((each) => !present.has(each));
  const missed = new Set([
    ...readsWith(false),
    ...(savesOnMiss ? readsWith('upsert') : []),
    ...(isDataLater ? lacked : []),
  ]);
  const { place = -1 } = stepOf(kind, read) ?? {};
  for (const named of groupsOf(missed.size >= FEWEST_IN_VAIN ? reads : [], ({ occurrence }) => occurrence)) {
    const [call] = kind.occurrences[named[0].occurrence]?.sent[place] ?? [];
    const rows = unique(named.filter((each) => !missed.has(each)).map(keyOf)).length;
    // A row that is there may still fail another test.
    if (call && (rows === 0 || asksByKeyAlone(read, kind))) call.rows = rows;
  }
  if (isDataLater || lacked.length < Math.max(FEWEST_IN_VAIN, LEAST_UNKNOWN_TO_TELL * reads.length)) return undefined;
  return {
    what: `The data lacks ${formatShare(lacked.length / reads.length)} of the keys that a read asks ${table.id} for`,
    effect: 'Other rows stand in. If the application found none, that read costs too much. A recording would tell.',
  };
}

/** Returns its doubts, one for each table. */
export async function findLoggedMisses(kinds: readonly Kind[], data: Data): Promise<Omission[]> {
  const doubts = new Map<unknown, Omission>();
  for (const kind of kinds)
    for (const read of kind.queries.filter(({ verb }) => verb === 'select')) {
      const doubt =
        recordedRowsOf(kind, read).length === 0 &&
        !stepOf(kind, read)?.loop &&
        (await countRows(read, kind, kinds, data));
      if (doubt) doubts.set(read.tree.uses[0]?.relation, doubt);
    }
  return [...doubts.values()];
}
