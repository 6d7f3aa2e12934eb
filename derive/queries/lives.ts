// An order is made, paid and shipped, each in a transaction of its own. If the UPDATEs kept their logged rows, every new
// order would stay unpaid. So a row's early steps go to the newest that its client made, and its last to the oldest.
import { groupsOf, mean, sum } from '../../core/base/collections.ts';
import { quoteName, type Column, type Table } from '../catalog.ts';
import { changedBy, conditionsOf, keyNamedBy } from './conditions.ts';
import { checksOn, foreignKeysOf, isIndexed, isInUniqueKey } from './keys.ts';
import { rollsBack, rowsACall, stepOf, writesTo, type Kind } from './kinds.ts';
import { onBoth } from './literals.ts';
import { guardsOf, passGuardsOf } from './named-row.ts';
import { isNearlyEven } from './queues.ts';
import { wereNew } from './references.ts';
import type { Scratch } from './scratch.ts';
import { textOf } from './shapes.ts';
import { knownIn, type Mention, type Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { canBeNew, isNarrow, NEARLY_ALL, varietyOf, type Variables } from './variables.ts';

/** A column with more values is no state. */
export const MOST_STATES = 10;
/** Rows that were still under way when the log ended make an early step look like a last one. */
const USUAL_SHARE = 0.75;

/** One transaction's UPDATEs of one row. */
export interface LifeStep {
  kind: Kind;
  /** Each with the values of its unique key. */
  updates: { query: Query; key: Mention[] }[];
  /** For each occurrence, whether nothing more happened to its row. */
  areLast: boolean[];
  /** The rows that an operation is to end. With over one, the script must run more often. */
  endings: number;
}

const keyOf = (update: Query): Mention[] =>
  (keyNamedBy(update) ?? []).flatMap((name) => conditionsOf(update).find(({ column }) => column?.name === name) ?? []);

const textsAt = (mentions: readonly Mention[], occurrence: number): string =>
  JSON.stringify(mentions.map(({ sent }) => textOf(sent?.[occurrence]?.flat()[0] ?? 'NULL')));

const writtenIn = ({ mentions }: Query): Mention[] => mentions.filter(({ role }) => role === 'written');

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
  return namesOneRow && queries.every((it) => suitsAnyRow(it, table, kind))
    ? [{ kind, updates, areLast: [], endings: 0 }]
    : [];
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
  const isLaterState = (mention: Mention): boolean =>
    !!mention.constant &&
    !!mention.column &&
    supply.isSearchedBy(table, mention.column) &&
    knownIn(mention).every((text) => !firstValuesOf(mention).has(text) && !mention.column?.default?.includes(text));
  const made = supply.insertedInto(table);
  const isOnceForEach = key.some((each) => varietyOf(each) >= NEARLY_ALL * knownIn(each).length);
  const keepsPace = NEARLY_ALL * kind.transaction.count <= made && kind.transaction.count >= MOST_STATES;
  if (isOnceForEach && keepsPace && updates.some(({ query }) => writtenIn(query).some(isLaterState))) return true;

  const given = key.map((mention) => ({ mention, values: firstValuesOf(mention) }));
  if (given.every(({ values }) => values.size > 0))
    return given.every(({ mention, values }) => mean(knownIn(mention).map((text) => +values.has(text))) >= 0.5);
  return wereNew({ table, columns: key.flatMap(({ column }) => column ?? []), mentions: key }, kind, made, scratch);
}

function markLastSteps(steps: readonly LifeStep[]): void {
  const events = steps
    .flatMap((step) => {
      const states = step.updates.flatMap(({ query }) => writtenIn(query)).filter((it) => varietyOf(it) <= MOST_STATES);
      return step.kind.occurrences.map(({ atMs }, at) => ({
        step,
        at,
        order: atMs ?? at,
        row: textsAt(step.updates[0]?.key ?? [], at),
        stage: `${steps.indexOf(step)} ${textsAt(states, at)}`,
      }));
    })
    .sort((a, b) => a.order - b.order);
  const lasts = new Set(new Map(events.map((event) => [event.row, event])).values());
  for (const alike of groupsOf(events, ({ stage }) => stage)) {
    const share = mean(alike.map((event) => +lasts.has(event)));
    for (const event of alike)
      event.step.areLast[event.at] = share >= USUAL_SHARE || (share > 1 - USUAL_SHARE && lasts.has(event));
  }
}

/** None where no query or index feels what the steps change, since the logged rows then keep the application's spread. */
export async function lifeOf(
  table: Table,
  kinds: readonly Kind[],
  supply: Supply,
  scratch: Scratch,
): Promise<LifeStep[]> {
  const steps: LifeStep[] = [];
  for (const step of kinds.flatMap((kind) => stepIn(kind, table)))
    if (await carriesRowsOn(step, table, supply, scratch)) steps.push(step);
  const isFelt = (column: Column): boolean =>
    !isInUniqueKey(table, column) &&
    foreignKeysOf(table, column).length === 0 &&
    (supply.isSearchedBy(table, column) || isIndexed(table, column));
  markLastSteps(steps);
  return steps.some(({ updates }) => updates.some(({ query }) => changedBy(query).some(isFelt))) ? steps : [];
}

/** Where nearly all of the `rows` that are left to them end, the rest were still under way when the log did. */
export function evenOut(steps: readonly LifeStep[], rows: number): void {
  const shareOf = ({ areLast }: LifeStep): number => mean(areLast.map(Number));
  const ended = sum(steps.map((step) => shareOf(step) * step.kind.transaction.count));
  for (const step of steps)
    step.endings = shareOf(step) * (ended < rows && isNearlyEven(rows, ended) ? rows / ended : 1);
}

/** The logged row's tests would fail on another, and its unique values are taken. An ORM writes its parents back too. */
export function fitToAnyRow(update: Query, key: readonly Mention[], table: Table, variables: Variables): void {
  passGuardsOf(update, key);
  const writesAllBack = 2 * changedBy(update).length > table.columns.length;
  for (const mention of writtenIn(update)) {
    const { column, constant } = mention;
    if (!column || constant || !variables.isReplayed(variables.of(mention))) continue;
    const [isUnique, isForeign] = [isInUniqueKey(table, column), foreignKeysOf(table, column).length > 0];
    const isRenewed = isUnique && !isForeign && !writesAllBack && canBeNew(column) && !isNarrow(column);
    if (isRenewed && !key.some((each) => each.column === column)) variables.split([mention]).source = 'new';
    else if (isUnique || (isForeign && writesAllBack)) variables.split([mention]).sql = onBoth(quoteName(column.name));
  }
}
