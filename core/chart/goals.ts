import { formatKhz, formatMs } from '../base/format.ts';
import type { Plan } from '../plan/plan.ts';
import type { Guide } from './spec.ts';
import { modeOf } from '../modes/index.ts';

/** At a fixed rate every series that keeps up has the same throughput, and a p99 goal is about latency. */
export const opensOnLatency = (plan: Plan): boolean =>
  !modeOf(plan).findsRate && (plan.rate ?? plan.p99Ms) !== undefined;

export const goalGuides = ({ p99Ms }: Plan, statistic: string): Guide[] =>
  p99Ms !== undefined && statistic === 'p99' ? [{ axis: 'y', at: p99Ms, label: `goal, ${formatMs(p99Ms)}` }] : [];

export const targetGuides = ({ targetRate }: Plan, axis: Guide['axis']): Guide[] =>
  targetRate === undefined ? [] : [{ axis, at: targetRate / 1000, label: `target, ${formatKhz(targetRate / 1000)}` }];
