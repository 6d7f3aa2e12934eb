import { unique } from '../base/collections.ts';
import type { Side } from './compare.ts';
import { environmentOf, loadFactsOf, MEASURED_ROUND_TRIP, seriesFactsOf } from '../run/describe.ts';
import { NO_VALUE } from '../base/format.ts';
import { sqlFor } from '../script/sources.ts';
import { withoutPlaces } from '../sharing/withheld.ts';
import { DIALECTS } from '../databases/index.ts';
import type { Plan } from '../plan/plan.ts';

export interface Difference {
  group: string;
  name: string;
  /** One for each side. */
  values: string[];
}

/** A short fingerprint, enough to show that two texts are not the same. */
function fingerprint(text: string): string {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) >>> 0;
  return hash.toString(16).padStart(8, '0');
}

/** Of what the workloads run, wherever their files are. */
export const fingerprintOfSql = (workloads: Plan['workloads']): string =>
  fingerprint(
    workloads
      .flatMap((each) => (typeof each === 'string' ? each : [each.setup, ...each.scripts.map(({ sql }) => sql)]))
      .flatMap((sql) => DIALECTS.map((dialect) => withoutPlaces(sqlFor(sql, dialect))))
      .join(),
  );

function factsOf({ run, series }: Side): Record<string, [string, string][]> {
  const sql = series.map(({ workload, database }) => {
    const { setup, scripts } = run.workloads[workload]!;
    return [setup, ...scripts.map((script) => script.sql)].map((each) => withoutPlaces(sqlFor(each, database))).join();
  });
  return {
    Plan: [
      ...loadFactsOf(run),
      ...series.flatMap(seriesFactsOf).filter(([name]) => name !== MEASURED_ROUND_TRIP),
      ['SQL fingerprint', fingerprint(unique(sql).sort().join())],
    ],
    'Settings in force': series.flatMap(({ facts }) => Object.entries(facts?.settings ?? {})),
    'Machine and versions': environmentOf(run),
  };
}

export function differencesOf(sides: readonly Side[]): Difference[] {
  const facts = sides.map(factsOf);
  return Object.keys(facts[0]!).flatMap((group) => {
    const lists = facts.map((each) => each[group]!);
    return (
      unique(lists.flat().map(([name]) => name))
        .map((name) => ({
          name,
          held: lists.map((list) => unique(list.filter(([key]) => key === name).map(([, value]) => value))),
        }))
        // The order in which the series ran is no difference.
        .filter(({ held }) => unique(held.map((values) => values.toSorted().join())).length > 1)
        .map(({ name, held }) => ({ group, name, values: held.map((values) => values.join(', ') || NO_VALUE) }))
    );
  });
}
