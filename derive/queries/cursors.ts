// A poll asks for the rows since the last one that it saw. Replayed, its bound stands still while the table grows. So
// it is given an end, which is where the application's next call began.
import { groupsOf, mean } from '../../core/base/collections.ts';
import { edited, spanOf } from '../../engine/sql/edits.ts';
import { as, conjunctsOf, operationIn, uncast } from '../../engine/sql/nodes.ts';
import { quoteName } from '../catalog.ts';
import { conditionsOf } from './conditions.ts';
import { stepOf, type Kind } from './kinds.ts';
import { literalOf, typeOf } from './literals.ts';
import { isLater, textOf } from './shapes.ts';
import type { Mention, Query } from './statements.ts';
import { NEARLY_ALL, varietyOf } from './variables.ts';
import type { Workshop } from './workshop.ts';

const FEWEST_BOUNDS = 10;
/** Of the rows above its first bound. A window, such as the last day, leaves more than this above its last. */
const MOST_LEFT_ABOVE = 0.25;

const rawAt = ({ sent }: Mention, at: number): string => sent?.[at]?.flat()[0] ?? 'NULL';

/** For each reader, such as a tenant, the places of its calls in the order of the log. */
function readersOf(bound: Mention, query: Query, { occurrences }: Kind): number[][] {
  const filters = conditionsOf(query, 'equal', bound.use);
  const inOrder = [...occurrences.keys()].sort((a, b) => (occurrences[a]?.atMs ?? 0) - (occurrences[b]?.atMs ?? 0));
  return groupsOf(inOrder, (at) => filters.map((each) => rawAt(each, at)).join());
}

async function followsTheNewest(bound: Mention, readers: number[][], { scratch, logged }: Workshop): Promise<boolean> {
  const { use, column } = bound;
  const steps = readers.flatMap((calls) =>
    calls.slice(1).map((at, before) => +!isLater(rawAt(bound, calls[before] ?? at), rawAt(bound, at))),
  );
  if (!use || !column || varietyOf(bound) < FEWEST_BOUNDS || !(mean(steps) >= NEARLY_ALL)) return false;
  const raws = readers.flat().map((at) => rawAt(bound, at));
  const rowsAbove = async (raw: string): Promise<number> => {
    const value = literalOf(typeOf(bound), logged.textFor(bound, raw))[scratch.dialect];
    const sql = `SELECT count(*) FROM ${use.relation.sql[scratch.dialect]} WHERE ${quoteName(column.name)} > ${value}`;
    return Number((await scratch.ask(sql))[0]?.[0]);
  };
  const [lowest, highest] = [false, true].map((isHigh) => raws.reduce((a, b) => (isLater(b, a) === isHigh ? b : a)));
  return (await rowsAbove(highest ?? '')) <= MOST_LEFT_ABOVE * (await rowsAbove(lowest ?? ''));
}

/** By occurrence. A call that found rows while the next kept its bound, as another reader's may, ends further on. */
function endsOf(bound: Mention, readers: number[][], foundRows: (at: number) => boolean): string[] {
  const ends: string[] = [];
  for (const calls of readers) {
    let [next, nextHigher]: (string | undefined)[] = [];
    for (const at of calls.toReversed()) {
      const own = rawAt(bound, at);
      if (next !== undefined && isLater(next, own)) nextHigher = next;
      ends[at] = (foundRows(at) ? nextHigher : next) ?? own;
      next = own;
    }
  }
  return ends;
}

export async function endPolledRange(query: Query, kind: Kind, workshop: Workshop): Promise<void> {
  const { tree, mentions } = query;
  const bound = mentions.find(({ role, sent, depth, constant }) => role === 'low' && sent && !depth && !constant);
  const { use, column } = bound ?? {};
  // In a sample of the calls, the next is not the one that followed.
  const isWhole = kind.occurrences.length >= NEARLY_ALL * kind.transaction.count;
  if (query.verb !== 'select' || !bound || !use || !column || !isWhole) return;
  const hasEnd = conditionsOf(query, 'high', use).some((each) => each.column === column);
  if (hasEnd || workshop.supply.insertedInto(use.relation) === 0) return;
  const test = conjunctsOf(as('SelectStmt', { SelectStmt: use.scope })?.whereClause).find((each) => {
    const { left, right } = operationIn(each) ?? {};
    return left && tree.referenceOf(left) && right && as('ParamRef', uncast(right))?.number === bound.number;
  });
  const span = test && spanOf(test, query.sql, tree.catalog.dialect);
  if (!span) return;
  const readers = readersOf(bound, query, kind);
  if (!(await followsTheNewest(bound, readers, workshop))) return;

  const place = stepOf(kind, query)?.place ?? 0;
  const ends = endsOf(bound, readers, (at) => !!kind.occurrences[at]?.sent[place]?.[0]?.rows);
  const number = mentions.length + 1;
  const logged = bound.logged.map((_, at) => textOf(ends[at] ?? 'NULL'));
  mentions.push({ ...bound, number, role: 'high', logged, sent: ends.map((raw) => [[raw]]) });
  const end = ` AND ${quoteName(use.alias)}.${quoteName(column.name)} <= $${number}`;
  query.sql = edited(query.sql, [{ start: span.end, end: span.end, sql: end }]);
  query.isPoll = true;
  query.remarks.push(`Its range of ${column.name} ends where the next poll began, or it would find ever more rows.`);
}
