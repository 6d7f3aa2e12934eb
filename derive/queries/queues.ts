// Tables from which scripts pick their rows, and how many rows the log put in and took out.
import { maxBy, mean, sum } from '../../core/base/collections.ts';
import type { Column, Relation, Table } from '../catalog.ts';
import type { Sent } from '../traffic/occurrences.ts';
import { changedBy, keyNamedBy, testedForNull } from './conditions.ts';
import { feedFromPicks, type Pick } from './feeds.ts';
import { rowsACall, rowsListedBy, stepOf, writesTo, type Kind, type Write } from './kinds.ts';
import { isLater, textOf } from './shapes.ts';
import type { Query } from './statements.ts';
import { Variables } from './variables.ts';

/** A queue that is this near to even is only as short as the application's. */
const NEARLY_EVEN = 0.1;

export interface Stage extends Pick {
  kind: Kind;
  /** In all of the traffic. */
  rows: number;
}

export const isNearlyEven = (a: number, b: number): boolean => b > 0 && Math.abs(a - b) <= NEARLY_EVEN * b;

/** In all of the traffic. */
function callsOf(query: Query, kind: Kind): number {
  const place = stepOf(kind, query)?.place ?? 0;
  const passes = kind.isReplayed ? mean(kind.occurrences.map(({ sent }) => sent[place]?.length ?? 0)) : 1;
  return kind.transaction.count * passes;
}

/** Of the rows that a write names, in all of the traffic. A list that never varies is one of states or the like. */
export function rowsNamedBy(query: Query, kind: Kind): number {
  const { place = 0, shape } = stepOf(kind, query) ?? {};
  if (query.verb === 'insert') return callsOf(query, kind) * mean(rowsListedBy(query, kind).flat());
  const isOfRows = (_: unknown, slot: number): boolean => !!shape?.varies[slot];
  const rowsIn = ({ slots }: Sent): number => Math.max(1, ...slots.filter(isOfRows).map(({ length }) => length));
  return callsOf(query, kind) * mean(kind.occurrences.flatMap(({ sent }) => sent[place]?.map(rowsIn) ?? []));
}

/** As the recording counted them, or else as they were named. */
export function rowsWrittenBy(write: Query, kind: Kind): number {
  const place = stepOf(kind, write)?.place ?? 0;
  const rows = kind.occurrences.map(({ sent: { [place]: calls = [] } }) => sum(calls.map((call) => call.rows ?? NaN)));
  return kind.transaction.count * mean(rows) || rowsNamedBy(write, kind);
}

export const rowsOfAll = (writes: readonly Write[]): number =>
  sum(writes.map(({ query, kind }) => rowsWrittenBy(query, kind)));

/** In all of the traffic. */
export const rowsInsertedBy = (kind: Kind, table: Relation): number =>
  sum(writesTo(table, 'insert', kind).map((insert) => (insert.makesRow === false ? 0 : rowsWrittenBy(insert, kind)))) +
  sum(kind.queries.map((query) => (query.inserted ? (query.inserted.get(table) ?? 0) * callsOf(query, kind) : 0)));

/** For each call. A log has no rows, and then it is taken to reach its limit. */
export function rowsTakenBy({ picker }: Pick, kind: Kind): number {
  const limit = picker.mentions.find(({ role }) => role === 'limit');
  return rowsACall(kind, picker) ?? (Number(limit?.constant ?? limit?.logged[0]) || 1);
}

/** Whether `update` writes a state that another stage looks for, or lets go of that stage's lock. */
const leadsTo = (update: Query, { picker, taker }: Pick): boolean =>
  update !== taker &&
  update.mentions.some(({ role, column, constant }) => {
    if (role !== 'written' || !column || !constant) return false;
    const isNull = (text = ''): boolean => /^null$/i.test(text);
    if (!isNull(constant))
      return picker.mentions.some((it) => it.role === 'equal' && it.column === column && it.constant === constant);
    const isClearedByBoth = taker.mentions.some((it) => it.column === column && isNull(it.constant));
    return changedBy(taker).includes(column) && !isClearedByBoth && testedForNull(picker).includes(column);
  });

export class Queues {
  private readonly kinds: readonly Kind[];
  private readonly stages: Stage[];

  constructor(kinds: readonly Kind[], namedByKey: ReadonlySet<Table>) {
    this.kinds = kinds.filter(({ queries }) => queries.some(({ tree, inserted }) => tree.target ?? inserted));
    this.stages = this.kinds.flatMap((kind) =>
      feedFromPicks(kind, new Variables(kind.queries, kind.catalog), namedByKey).map((pick) => {
        const isOne = pick.picker === pick.taker;
        return {
          ...pick,
          kind,
          rows: isOne ? rowsTakenBy(pick, kind) * callsOf(pick.taker, kind) : rowsNamedBy(pick.taker, kind),
        };
      }),
    );
  }

  stagesOf(table: Relation): Stage[] {
    return this.stages.filter((stage) => stage.table === table);
  }

  /** The stages that leave their rows in the table, for no other stage to take. */
  claimsOf(table: Table): Stage[] {
    return this.stagesOf(table).filter(
      ({ taker, kind, rows }) =>
        taker.verb === 'update' && writesTo(table, 'delete', kind).length === 0 && !this.isPassedOn(taker, table, rows),
    );
  }

  /** Of the rows that are taken from a queue, the share that nothing puts in. */
  shortageOf(table: Table): number {
    const share = 1 - this.putInto(table) / (this.takenFrom(table) || 1);
    return share > NEARLY_EVEN ? share : 0;
  }

  /** A log ends with a few rows more or less in a queue than it began with. Repeated, that would fill or drain it. */
  evenCountOf(kind: Kind): number {
    const { count } = kind.transaction;
    const stage = this.stages.find((each) => each.kind === kind);
    if (!stage) return count;
    const { table, taker, rows } = stage;
    const inserted = sum(this.kinds.map((each) => rowsInsertedBy(each, table)));
    if (this.isPassedOn(taker, table, rows)) return isNearlyEven(inserted, rows) ? (count * inserted) / rows : count;
    const drainOf = (each: Kind): number => this.takenFrom(table, [each]) - this.putInto(table, [each]);
    const surplus = this.putInto(table) - this.takenFrom(table);
    const isChief = maxBy(this.stagesOf(table), (each) => drainOf(each.kind))?.kind === kind;
    const isNear = isNearlyEven(this.putInto(table), this.takenFrom(table)) && drainOf(kind) > Math.abs(surplus);
    return isChief && isNear ? count * (1 + surplus / drainOf(kind)) : count;
  }

  /** As it was sent, or empty. */
  latestOf(column: Column): string {
    const mentions = this.kinds.flatMap(({ queries }) => queries.flatMap((query) => query.mentions));
    const raws = mentions.flatMap((each) => (each.column === column && each.sent?.flat(2)) || []);
    const known = raws.filter((raw) => textOf(raw) !== null);
    return known.reduce((latest, raw) => (isLater(raw, latest) ? raw : latest), known[0] ?? '');
  }

  /** A stage that seldom finds anything, such as one for stuck jobs, is not where the rows go. */
  private isPassedOn(update: Query, table: Table, rows: number): boolean {
    return 2 * sum(this.stagesOf(table).map((stage) => (leadsTo(update, stage) ? stage.rows : 0))) >= rows;
  }

  /** With the rows that go on to another stage, or back to the first. */
  private putInto(table: Table, kinds = this.kinds): number {
    const movedBy = (update: Query, kind: Kind): number => {
      const stage = this.stages.find(({ taker }) => taker === update);
      const rows = stage?.rows ?? rowsNamedBy(update, kind);
      return (stage ?? keyNamedBy(update)) && this.isPassedOn(update, table, rows) ? rows : 0;
    };
    return sum(
      kinds.flatMap((kind) => [
        rowsInsertedBy(kind, table),
        ...writesTo(table, 'update', kind).map((update) => movedBy(update, kind)),
      ]),
    );
  }

  private takenFrom(table: Table, kinds = this.kinds): number {
    return sum(this.stagesOf(table).map(({ kind, rows }) => (kinds.includes(kind) ? rows : 0)));
  }
}
