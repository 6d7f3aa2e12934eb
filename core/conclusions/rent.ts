// Which machine to rent, from runs of one load that each have a price.
import { groupsOf, maxBy, unique } from '../base/collections.ts';
import { formatKhz, formatShort } from '../base/format.ts';
import { hostLabel } from '../plan/machines.ts';
import { pointsOf } from '../run/points.ts';
import type { Comparison, Side } from './compare.ts';
import { goalConclusions, type GoalConclusion } from './goal.ts';
import type { Statement } from './statement.ts';
import { hasOneLoad } from './verdicts.ts';
import { paceOf } from './point-text.ts';

/** With fewer, the lowest and highest repeat say too little of the next. */
const FEWEST_REPEATS = 4;

/** A machine's best series of one workload. */
interface Bid extends Extract<GoalConclusion, { kind: 'goal' }> {
  name: string;
  price: number;
}

const nameOf = ({ name, run }: Side): string => (run.plan.on ? hostLabel(run.plan.on[0]!) : name);
const dollars = (amount: number): string =>
  `$${amount >= 1 ? amount.toLocaleString('en-US', { maximumFractionDigits: 2 }) : formatShort(amount)}`;

function bidsOf(side: Side, name: string): Bid[] {
  const carried = goalConclusions(side.run, pointsOf(side.run)).filter((each) => each.kind === 'goal');
  return groupsOf(carried, ({ point }) => point.series.workloadName).map((alike) => ({
    ...maxBy(alike, ({ rate }) => rate)!,
    name,
    price: side.run.plan.monthlyPrice!,
  }));
}

function beats(one: Bid, other: Bid): boolean {
  const [low, high] = [one.point.rate ?? one.point.khzLow * 1000, other.point.rate ?? other.point.khzHigh * 1000];
  const isKnown = ({ point }: Bid): boolean => point.rate !== undefined || point.samples.length >= FEWEST_REPEATS;
  return isKnown(one) && isKnown(other) && low * other.price > high * one.price;
}

function verdictOn(bids: Bid[], targetRate: number | undefined): string {
  if (targetRate !== undefined) {
    const enough = bids.filter(({ standing }) => standing === 'met' || standing === 'held');
    const cheapest = maxBy(enough, ({ price }) => -price);
    const target = formatKhz(targetRate / 1000);
    return cheapest
      ? `${cheapest.name} is the cheapest that was seen to carry ${target}`
      : `No machine was seen to carry ${target}`;
  }
  const best = maxBy(bids, ({ rate, price }) => rate / price)!;
  const rivals = bids.filter((other) => other !== best && !beats(best, other)).map(({ name }) => name);
  return rivals.length === 0
    ? `${best.name} does the most for the money`
    : `These repeats cannot tell ${best.name} from ${rivals.join(' or ')} for the money`;
}

export function rentStatements(comparison: Comparison): Statement[] {
  const { sides } = comparison;
  const machines = sides.map(({ run: { plan } }) => `${plan.on?.[0]} ${plan.monthlyPrice}`);
  const isChoice = sides.every(({ run }) => run.plan.monthlyPrice !== undefined) && unique(machines).length > 1;
  if (!isChoice || !hasOneLoad(comparison)) return [];
  const names = unique(sides.map(nameOf)).length === sides.length ? sides.map(nameOf) : sides.map(({ name }) => name);
  const byWorkload = groupsOf(
    sides.flatMap((side, index) => bidsOf(side, names[index]!)),
    ({ point }) => point.series.workloadName,
  );
  return byWorkload.flatMap((bids): Statement[] => {
    const lead = byWorkload.length > 1 ? `${bids[0].point.series.workloadName}: ` : '';
    const texts = names.map((name) => {
      const bid = bids.find((each) => each.name === name);
      if (!bid) return `${name} has no result that kept up, within the goal and without errors.`;
      const cost = bid.cost
        ? `, or ${dollars(bid.cost.perMillionOps)} a million operations at ${paceOf(bid.point)}`
        : '';
      return `${name} carries ${formatKhz(bid.rate / 1000)} with ${bid.point.series.label} for ${dollars(bid.price)} a month${cost}.`;
    });
    const figures = bids.map(({ name, rate, price }) => ({
      value: formatKhz(rate / 1000),
      label: name,
      detail: `${dollars(price)} a month`,
    }));
    return [
      { place: 'leads', text: `${lead}${verdictOn(bids, sides[0]!.run.plan.targetRate)}.`, figures },
      { place: 'under', text: texts.join(' ') },
    ];
  });
}
