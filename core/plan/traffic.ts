// The rate at which an application's log ran, which `--traffic 3x` multiplies.
import { z } from 'zod';
import { sum } from '../base/collections.ts';
import { InputError } from '../base/errors.ts';
import { formatCount, plural } from '../base/format.ts';
import { strictKeys } from '../base/validate.ts';
import type { Dialect } from '../databases/index.ts';

const WHY_UNKNOWN = {
  'no times': 'its queries came with no times',
  'too short': 'its log is too short to tell',
  'too quiet': 'its log is too quiet to tell',
};

const knownSchema = strictKeys({
  perSecond: z.number().min(0).describe("Operations of these scripts, in the log's busiest stretch"),
  stretchSeconds: z.number().positive(),
  connections: z.int().positive().describe('The most that were in use at once'),
});

export const loggedTrafficSchema = z
  .union([knownSchema, strictKeys({ unknown: z.enum(['no times', 'too short', 'too quiet']) })])
  .describe("The application's traffic, as its log had it, or why that is unknown");

export type KnownTraffic = z.output<typeof knownSchema>;
export type LoggedTraffic = z.output<typeof loggedTrafficSchema>;

/** What these need of a workload. */
interface Workload {
  traffic?: LoggedTraffic;
  coverage?: unknown;
  scripts: { weight: number; sql: string | Partial<Record<Dialect, string>> }[];
}

/** `1x` of a workload. Undefined if its log did not tell. */
export const trafficOf = ({ traffic }: Workload): KnownTraffic | undefined =>
  traffic && 'perSecond' in traffic ? traffic : undefined;

export function trafficText(traffic: LoggedTraffic): string {
  if ('unknown' in traffic) return `The application's traffic is unknown, since ${WHY_UNKNOWN[traffic.unknown]}.`;
  const { perSecond, stretchSeconds, connections } = traffic;
  const rate = perSecond < 10 ? perSecond.toPrecision(2) : formatCount(Math.round(perSecond));
  return `The application's traffic, which is 1x, was ${rate} operations a second in its busiest ${stretchSeconds} s, on ${plural(connections, 'connection')}.`;
}

/** A derived workload, less the scripts that one of these databases has no form for. Any other is as it was. */
export function sharedBy<T extends Workload>(workload: T, dialects: readonly Dialect[]): T {
  const { coverage, scripts: all } = workload;
  const scripts = all.filter(({ sql }) => typeof sql === 'string' || dialects.every((dialect) => sql[dialect]));
  if (!coverage || scripts.length === all.length || scripts.length === 0) return workload;
  const share = sum(scripts.map(({ weight }) => weight)) / sum(all.map(({ weight }) => weight));
  const traffic = trafficOf(workload);
  return { ...workload, scripts, ...(traffic && { traffic: { ...traffic, perSecond: share * traffic.perSecond } }) };
}

/** The traffic that `--traffic` multiplies, of the one workload of a plan. */
export function trafficToMultiply(
  workloads: readonly (string | Workload)[],
  dialects: readonly Dialect[],
): KnownTraffic {
  const [workload] = workloads;
  const refuse = (reason: string): never => {
    throw new InputError(`${reason}, or give a rate in operations a second.`, 'traffic');
  };
  if (workloads.length > 1) return refuse('Each workload has its own traffic. Choose one');
  if (typeof workload !== 'object' || !workload.traffic)
    return refuse('Only a workload that was derived from a log has traffic to multiply. Derive one');
  return (
    trafficOf(sharedBy(workload, dialects)) ??
    refuse(`${trafficText(workload.traffic)} Derive it from a log of a few busy minutes`)
  );
}
