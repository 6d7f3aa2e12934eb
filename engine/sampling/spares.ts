// Resetting a large database takes longer than a sample does. So the next sample carries on with the last one's, while
// that has hardly changed. Series with the same data share it, so neither side of a pair gets the fresher one.
import { sum } from '../../core/base/collections.ts';
import type { Span } from '../../core/plan/span.ts';
import type { Series } from '../../core/run/run.ts';
import { attemptsOf, type Sample } from '../../core/run/sample.ts';
import type { Checkout } from '../stores/store.ts';
import type { SeededData } from './seeded-data.ts';

const MOST_CHANGE = 0.05;
/** Each takes as much disk as its data. */
const MOST_SPARES = 4;
const CHANGES_NO_ROW = /^\s*(begin|start|select\b[^]*\bfor\s+(no\s+key\s+|key\s+)?(update|share))\b/i;
const WRITE = /^\s*(?:(?:(insert|replace)\b(?:\s+or\s+\w+)?\s+into|(delete)\s+from)\s+([^\s(;]+)|update\s)/i;

export interface Lease {
  checkout: Checkout;
  /** Whether an earlier sample has used it. */
  isCarriedOn: boolean;
  sequenceEnd: number;
  /** By table, inserted less deleted since it was fresh. */
  rowsGained: Map<string, number>;
}

/** Whether two shares, each seen in so many tries, differ by more than chance and a little. */
const differ = ([a, ofA]: number[], [b, ofB]: number[]): boolean =>
  Math.abs(a! - b!) > MOST_CHANGE + 1.5 * Math.sqrt(1 / ofA! + 1 / ofB!);

/** A queue that ran dry, or keys that are used up, show as statements that find nothing or fail. */
function behavesLike(sample: Sample, fresh: Sample): boolean {
  const failing = (each: Sample): number[] => [sum(Object.values(each.errors)) / attemptsOf(each), attemptsOf(each)];
  const empty = (each: Sample, at: number): number[] => [each.emptyShares?.[at] ?? 0, each.statements[at]?.count ?? 0];
  return (
    !differ(failing(sample), failing(fresh)) &&
    !sample.statements.some((_, at) => differ(empty(sample, at), empty(fresh, at)))
  );
}

export class Spares {
  private readonly data: SeededData;
  private readonly spares = new Map<string, Lease>();
  /** The first sample of each workload on each seed's fresh data. */
  private readonly firsts = new Map<string, Sample>();
  private readonly alwaysReset = new Set<string>();

  constructor(data: SeededData) {
    this.data = data;
  }

  /** `isChanged` is for a sample beside which something else writes. */
  async checkOut(series: Series, name: string, mustBeFresh: boolean, isChanged: boolean): Promise<Lease> {
    const key = this.data.keyOf(series);
    const spare = mustBeFresh ? undefined : this.spares.get(key);
    if (spare) {
      this.spares.delete(key);
      return { ...spare, checkout: await spare.checkout.reuse!.takeUp(this.data.seedOf(series)), isCarriedOn: true };
    }
    const checkout = await this.data.checkOut(series, name, isChanged);
    const reuse = mustBeFresh || this.alwaysReset.has(key) ? undefined : checkout.reuse;
    return { checkout: { ...checkout, reuse }, isCarriedOn: false, sequenceEnd: 0, rowsGained: new Map() };
  }

  /** Once its clients are gone. Returns false if the sample shows that it should have had fresh data. */
  async giveBack(lease: Lease, series: Series, sample: Sample, span: Span, isThrownAway: boolean): Promise<boolean> {
    const { checkout, isCarriedOn } = lease;
    const key = this.data.keyOf(series);
    const kind = JSON.stringify([key, series.workload, sample.script]);
    if (checkout.reuse && !isCarriedOn && !this.firsts.has(kind)) this.firsts.set(kind, sample);
    const writes = series.facts?.statements.some((each) => each.writes);
    const stands = !isCarriedOn || !writes || behavesLike(sample, this.firsts.get(kind) ?? sample);
    if (!stands) this.alwaysReset.add(key);
    const isSpare =
      stands &&
      checkout.reuse &&
      (await this.keepsItsRows(lease, series, sample, 1 + span.warmupMs / span.windowMs)) &&
      (await checkout.reuse.setAside()) <= checkout.reuse.seededBytes * (1 + MOST_CHANGE);
    if (isSpare) this.spares.set(key, lease);
    else await checkout.afterClose(isThrownAway);
    for (const [oldest, { checkout }] of [...this.spares].slice(0, -MOST_SPARES)) {
      this.spares.delete(oldest);
      await checkout.afterClose(true);
    }
    return stands;
  }

  /** A small table may double while the database hardly grows. That matters unless it is only ever inserted into. */
  private async keepsItsRows(lease: Lease, series: Series, sample: Sample, warmupFactor: number): Promise<boolean> {
    const statements = series.facts?.statements ?? [];
    for (const [at, { text, writes }] of statements.entries()) {
      const { count = 0, rows = 1 } = sample.statements[at] ?? {};
      if (!writes || CHANGES_NO_ROW.test(text) || count === 0) continue;
      const [known, inserts, , table] = WRITE.exec(text) ?? [];
      if (!known) return false;
      if (table)
        lease.rowsGained.set(
          table,
          (lease.rowsGained.get(table) ?? 0) + (inserts ? 1 : -1) * count * rows * warmupFactor,
        );
    }
    for (const [table, gained] of lease.rowsGained) {
      const name = table
        .split('.')
        .at(-1)!
        .replace(/["`[\]]/g, '')
        .toLowerCase();
      const isRead = statements.some(
        ({ text }) =>
          (!WRITE.exec(text)?.[1] || /\b(select|conflict)\b/i.test(text)) && text.toLowerCase().includes(name),
      );
      if (isRead && Math.abs(gained) > MOST_CHANGE * (await this.data.rowsIn(series, table))) return false;
    }
    return true;
  }
}
