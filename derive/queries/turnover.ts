// Every pile and clearing of a workload, and what each statement has to do with them.
import { sum } from '../../core/base/collections.ts';
import type { Catalog, Column, Relation, Table } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import type { Listed } from './cascades.ts';
import { clearingsOf, type Clearing } from './clearings.ts';
import type { Kind } from './kinds.ts';
import type { LifeStep } from './lives.ts';
import { giversOf, pileFor, takersOf, type Pile } from './piles.ts';
import { isNearlyEven, rowsOfAll } from './queues.ts';
import type { Scratch } from './scratch.ts';
import { countOf } from './stages.ts';
import type { Mention, Query } from './statements.ts';
import type { Supply } from './supply.ts';

/** A write that takes a row which the client inserted or claimed earlier, if there is one. */
export interface Taking {
  pile: Pile;
  write: Query;
  lookup: Mention[];
  listed: Listed[];
  /** The added INSERTs that it then does without. */
  spared: Query[];
}

/** Past this, a table's growth in the log is the application's own. */
const MOST_DEVIATIONS = 3;

export class Turnover {
  private readonly piles: Pile[];
  private readonly clearings: Clearing[];
  private readonly supply: Supply;

  static async among(kinds: readonly Kind[], { tables }: Catalog, supply: Supply, scratch: Scratch): Promise<Turnover> {
    const names = new Set<string>();
    const flows = tables.map((table) => {
      const givers = giversOf(table, kinds, supply);
      return { table, givers, takers: takersOf(table, givers, kinds, supply) };
    });
    const withParents = flows.flatMap(({ takers }) => takers).flatMap(({ removals }) => removals);
    const [piles, clearings]: [Pile[], Clearing[]] = [[], []];
    for (const { table, givers, takers } of flows) {
      const own = takers.filter(({ query }) => !withParents.includes(query));
      const made = await pileFor(table, givers, own, kinds, { supply, scratch, names });
      const keyed = made.flatMap((pile) => [
        ...pile.takers,
        ...pile.steps.flatMap(({ kind, updates }) => updates.map(({ query }) => ({ kind, query }))),
      ]);
      piles.push(...made);
      clearings.push(...(await clearingsOf(table, kinds, keyed, { supply, scratch, names })));
    }
    return new Turnover(piles, clearings, supply);
  }

  private constructor(piles: Pile[], clearings: Clearing[], supply: Supply) {
    this.piles = piles;
    this.clearings = clearings;
    this.supply = supply;
  }

  filledBy(write: Query): Clearing[] {
    return this.clearings.filter(({ fillers }) => fillers.has(write));
  }

  clearedBy(removal: Query): Clearing | undefined {
    return this.clearings.find(({ clearers }) => clearers.some((each) => each.removal === removal));
  }

  stepsIn(kind: Kind): { pile: Pile; step: LifeStep }[] {
    return this.piles.flatMap((pile) => pile.steps.flatMap((step) => (step.kind === kind ? { pile, step } : [])));
  }

  /** The piles from which an INSERT takes its parents. */
  parentsFor(insert: Query): { pile: Pile; name: string; key: Column; mention: Mention }[] {
    return this.piles.flatMap((pile) =>
      pile.soleChildren.flatMap(({ name, key, parents }) => {
        const mention = parents.get(insert);
        return mention ? { pile, name, key, mention } : [];
      }),
    );
  }

  givenBy(query: Query): Pile | undefined {
    return this.piles.find(({ givers }) => givers.some((giver) => giver.query === query));
  }

  takenBy(query: Query): Pile | undefined {
    return this.piles.find(({ takers }) => takers.some((taker) => taker.query === query));
  }

  attendedBy(query: Query): Pile | undefined {
    return this.piles.find(({ attendants }) => attendants.includes(query));
  }

  /** Whether most of a table's rows go when their parents do, so that new ones must have parents that will. */
  goesWith(child: Relation, parent: Table): boolean {
    const { piles, supply } = this;
    const rows = isTable(child) ? (supply.deletedFrom(parent) * child.rows) / Math.max(1, parent.rows) : 0;
    const hasPile = (table: Relation): boolean =>
      piles.some((pile) => pile.table === table && pile.claims.length === 0 && pile.takers.length > 0);
    return hasPile(parent) && !hasPile(child) && 2 * rows >= supply.insertedInto(child);
  }

  /** The log's count. But where nearly as many rows go as come, the gap is the log's edge, and is closed. */
  evenCountOf(kind: Kind): number {
    const { queues } = this.supply;
    const { count } = kind.transaction;
    const pile = this.piles.find(({ takers }) => takers.some((taker) => taker.kind === kind));
    const [{ moves } = {}] = this.stepsIn(kind).map((each) => each.pile);
    if (!pile && moves) return countOf(moves.filter((move) => move.kind === kind));
    const gives = (taker: Kind): boolean => !!pile?.givers.some((giver) => giver.kind === taker);
    if (!pile || gives(kind)) return queues.evenCountOf(kind);
    const given =
      pile.claims.length > 0
        ? sum(pile.claims.map((it) => (it.rows * queues.evenCountOf(it.kind)) / it.kind.transaction.count))
        : rowsOfAll(pile.givers);
    const takenWhere = (isGiving: boolean): number =>
      rowsOfAll(pile.takers.filter((it) => gives(it.kind) === isGiving));
    const [left, taken] = [given - takenWhere(true), takenWhere(false)];
    const mayBeChance = pile.claims.length > 0 || Math.abs(left - taken) <= MOST_DEVIATIONS * Math.sqrt(left + taken);
    return mayBeChance && isNearlyEven(left, taken) ? (count * left) / taken : count;
  }
}
