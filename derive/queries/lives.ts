// An order is made, paid and shipped, each in a transaction of its own. If the UPDATEs kept their logged rows, every new
// order would stay unpaid. So each step goes to a row that its client has brought as far as the step before.
import { mean, unique } from '../../core/base/collections.ts';
import { quoteName, type Column, type Table } from '../catalog.ts';
import { changedBy, conditionsOf, keyNamedBy } from './conditions.ts';
import { checksOn, foreignKeysOf, isIndexed, isInUniqueKey } from './keys.ts';
import { rollsBack, rowsACall, stepOf, writesTo, type Kind } from './kinds.ts';
import { onBoth } from './literals.ts';
import { guardsOf, passGuardsOf } from './named-row.ts';
import { wereNew } from './references.ts';
import type { Scratch } from './scratch.ts';
import { textOf } from './shapes.ts';
import { movesOf, type Move } from './stages.ts';
import { knownIn, type Mention, type Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { canBeNew, isNarrow, NEARLY_ALL, varietyOf, type Variables } from './variables.ts';

/** A column with more values is no state. */
export const MOST_STATES = 10;

/** One transaction's UPDATEs of one row. */
export interface LifeStep {
  kind: Kind;
  /** Each with the values of its unique key. */
  updates: { query: Query; key: Mention[] }[];
}

const keyOf = (update: Query): Mention[] =>
  (keyNamedBy(update) ?? []).flatMap((name) => conditionsOf(update).find(({ column }) => column?.name === name) ?? []);

const textsAt = (mentions: readonly Mention[], occurrence: number): string =>
  JSON.stringify(mentions.map(({ sent }) => textOf(sent?.[occurrence]?.flat()[0] ?? 'NULL')));

const writtenIn = ({ mentions }: Query): Mention[] => mentions.filter(({ role }) => role === 'written');

/** As an ORM does, also with the columns that it has not changed. */
const writesAllBack = (update: Query, table: Table): boolean => 2 * changedBy(update).length > table.columns.length;

/** A check may compare what it sets with what the logged row had. */
function suitsAnyRow(update: Query, table: Table, kind: Kind): boolean {
  const [key, changed] = [keyOf(update), changedBy(update)];
  const isStepped = (column: Column): boolean =>
    update.mentions.some((it) => it.role === 'step' && it.column === column);
  return (
    key.length > 0 &&
    key.every(({ constant, depth, through, column }) => !constant && !depth && !through && column?.kind !== 'bytes') &&
    update.tree.uses.length === 1 &&
    !!guardsOf(update, key) &&
    !stepOf(kind, update)?.loop &&
    (rowsACall(kind, update) ?? 1) >= NEARLY_ALL &&
    changed.every((column) =>
      checksOn(table, column).every(({ columns }) => columns.length === 1 && !isStepped(column)),
    )
  );
}

function stepIn(kind: Kind, table: Table): LifeStep[] {
  const queries = writesTo(table, 'update', kind);
  const makesOrEnds = writesTo(table, 'insert', kind).length + writesTo(table, 'delete', kind).length > 0;
  if (queries.length === 0 || makesOrEnds || !kind.isReplayed || rollsBack(kind)) return [];
  const updates = queries.map((query) => ({ query, key: keyOf(query) }));
  const namesOneRow = kind.occurrences.every((_, at) => new Set(updates.map(({ key }) => textsAt(key, at))).size === 1);
  return namesOneRow && queries.every((it) => suitsAnyRow(it, table, kind)) ? [{ kind, updates }] : [];
}

/** Its rows were made during the log. Or they are older, and each is given once a state in which none starts. */
async function carriesRowsOn(step: LifeStep, table: Table, supply: Supply, scratch: Scratch): Promise<boolean> {
  const { kind, updates } = step;
  const key = updates[0]?.key ?? [];
  const firstValuesOf = ({ column }: Mention): Set<string> =>
    new Set(
      supply
        .insertsInto(table)
        .flatMap(({ query }) => writtenIn(query).filter((each) => each.column === column))
        .flatMap(({ sent = [] }) => sent.flat(2).flatMap((raw) => textOf(raw) ?? [])),
    );
  const isLaterState = (mention: Mention): boolean => {
    const { constant, column } = mention;
    if (!constant || !column || !supply.isSearchedBy(table, column)) return false;
    const firsts = firstValuesOf(mention);
    return knownIn(mention).every((text) => !firsts.has(text) && !column.default?.includes(text));
  };
  const made = supply.insertedInto(table);
  const isOnceForEach = key.some((each) => varietyOf(each) >= NEARLY_ALL * knownIn(each).length);
  const keepsPace = NEARLY_ALL * kind.transaction.count <= made && kind.transaction.count >= MOST_STATES;
  if (isOnceForEach && keepsPace && updates.some(({ query }) => writtenIn(query).some(isLaterState))) return true;

  const given = key.map((mention) => ({ mention, values: firstValuesOf(mention) }));
  if (given.every(({ values }) => values.size > 0))
    return given.every(({ mention, values }) => mean(knownIn(mention).map((text) => +values.has(text))) >= 0.5);
  return wereNew({ table, columns: key.flatMap(({ column }) => column ?? []), mentions: key }, kind, made, scratch);
}

/** None where no query or index feels what the steps change, since the logged rows then keep the application's spread. */
export async function lifeOf(
  table: Table,
  kinds: readonly Kind[],
  supply: Supply,
  scratch: Scratch,
): Promise<{ steps: LifeStep[]; moves: Move[] }> {
  const steps: LifeStep[] = [];
  for (const step of kinds.flatMap((kind) => stepIn(kind, table)))
    if (await carriesRowsOn(step, table, supply, scratch)) steps.push(step);
  const isFelt = (column: Column | undefined): boolean =>
    !!column && !isInUniqueKey(table, column) && (supply.isSearchedBy(table, column) || isIndexed(table, column));
  const isChange = (column: Column, update: Query): boolean =>
    foreignKeysOf(table, column).length === 0 || !writesAllBack(update, table);
  if (
    !steps.some(({ updates }) =>
      updates.some(({ query }) => changedBy(query).some((it) => isFelt(it) && isChange(it, query))),
    )
  )
    return { steps: [], moves: [] };
  const events = steps.flatMap(({ kind, updates }, at) => {
    const felt = updates.flatMap(({ query }) =>
      writtenIn(query).filter(({ column }) => isFelt(column) && column && isChange(column, query)),
    );
    const states = felt.filter((mention) => varietyOf(mention) <= MOST_STATES);
    const own = kind.occurrences.map((_, occurrence) => textsAt(states, occurrence));
    const areFew = unique(own).length <= MOST_STATES;
    return own.map((state, occurrence) => ({
      kind,
      occurrence,
      row: textsAt(updates[0]?.key ?? [], occurrence),
      state: `${at} ${areFew ? state : ''}`,
    }));
  });
  return { steps, moves: movesOf(events) };
}

/** The logged row's tests would fail on another, its unique values are taken, and its parents are not the other's. */
export function fitToAnyRow(update: Query, key: readonly Mention[], table: Table, variables: Variables): void {
  passGuardsOf(update, key);
  const isWrittenBack = writesAllBack(update, table);
  for (const mention of writtenIn(update)) {
    const { column, constant } = mention;
    if (!column || constant || !variables.isReplayed(variables.of(mention))) continue;
    const [isUnique, isForeign] = [isInUniqueKey(table, column), foreignKeysOf(table, column).length > 0];
    const isRenewed = isUnique && !isForeign && !isWrittenBack && canBeNew(column) && !isNarrow(column);
    if (isRenewed && !key.some((each) => each.column === column)) variables.split([mention]).source = 'new';
    else if (isUnique || (isForeign && isWrittenBack)) variables.split([mention]).sql = onBoth(quoteName(column.name));
  }
}
