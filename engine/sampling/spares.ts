// Resetting a large database takes longer than a sample does. So the next sample carries on with the last one's, while
// no script can tell it from a fresh one. Series with the same data share it, so neither side of a pair is favoured.
import { databaseOf } from '../../core/databases/index.ts';
import type { Span } from '../../core/plan/span.ts';
import type { Series } from '../../core/run/run.ts';
import type { Sample } from '../../core/run/sample.ts';
import type { Checkout } from '../stores/store.ts';
import { effectOf } from './felt-writes.ts';
import type { SeededData } from './seeded-data.ts';

const MOST_GROWTH = { ofDatabase: 0.05, ofTable: 0.02 };
/** Each takes as much disk as its data. */
const MOST_SPARES = 4;

export interface Lease {
  checkout: Checkout;
  /** Whether an earlier sample has used it. */
  isCarriedOn: boolean;
  sequenceEnd: number;
  /** By table, since it was fresh. */
  rowsGained: Map<string, number>;
}

const hasFailures = ({ errors }: Sample): boolean => Object.keys(errors).length > 0;

/** New rows that gather where the scripts look show in the rows a call, by more than chance would explain. */
const findsLike = (sample: Sample, fresh: Sample): boolean =>
  sample.statements.every(({ rows, count }, at) => {
    const { rows: before, count: calls = 0 } = fresh.statements[at] ?? {};
    if (rows === undefined || before === undefined) return true;
    return Math.abs(rows - before) <= Math.max(1, before) * (0.05 + 3 * Math.sqrt(1 / count + 1 / calls));
  });

export class Spares {
  private readonly data: SeededData;
  private readonly series: readonly Series[];
  private readonly spares = new Map<string, Lease>();
  /** The first sample of each workload on each seed's fresh data. */
  private readonly firsts = new Map<string, Sample>();
  private readonly alwaysReset = new Set<string>();

  constructor(data: SeededData, series: readonly Series[]) {
    this.series = series;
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
    const mayDiffer = isCarriedOn && lease.rowsGained.size > 0;
    const stands =
      !(isCarriedOn && hasFailures(sample)) && (!mayDiffer || findsLike(sample, this.firsts.get(kind) ?? sample));
    if (!stands) this.alwaysReset.add(key);
    const isSpare =
      stands &&
      checkout.reuse &&
      !hasFailures(sample) &&
      (await this.isUnfelt(
        lease,
        series,
        sample,
        1 + (span.warmupMs + (sample.metrics?.settlingMs ?? 0)) / span.windowMs,
      )) &&
      (await checkout.reuse.setAside()) <= checkout.reuse.seededBytes * (1 + MOST_GROWTH.ofDatabase);
    if (isSpare) this.spares.set(key, lease);
    else await checkout.afterClose(isThrownAway);
    for (const [oldest, { checkout }] of [...this.spares].slice(0, -MOST_SPARES)) {
      this.spares.delete(oldest);
      await checkout.afterClose(true);
    }
    return stands;
  }

  private async isUnfelt(
    { rowsGained }: Lease,
    series: Series,
    sample: Sample,
    warmupFactor: number,
  ): Promise<boolean> {
    const own = series.facts?.statements ?? [];
    if (!own.some(({ writes }) => writes)) return true;
    if ((await this.data.rowsIn(series, databaseOf(series).hiddenCode)) !== 0) return false;
    const key = this.data.keyOf(series);
    const all = this.series
      .filter((each) => this.data.keyOf(each) === key)
      .flatMap(({ facts }) => facts?.statements ?? []);
    for (const [at, statement] of own.entries()) {
      const effect = effectOf(statement, [...own, ...all]);
      if (effect === 'felt') return false;
      if (effect === 'unfelt') continue;
      const { count = 0, rows = 1 } = sample.statements[at] ?? {};
      const gained = (rowsGained.get(effect.grows) ?? 0) + count * rows * warmupFactor;
      rowsGained.set(effect.grows, gained);
      if (!(gained <= MOST_GROWTH.ofTable * (await this.data.rowsIn(series, effect.grows)))) return false;
    }
    return true;
  }
}
