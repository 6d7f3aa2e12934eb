import { unique } from './collections.ts';
import { isInterleaved, type Comparison, type Side } from './compare.ts';
import { describeMachine, environmentOf, loadFactsOf, seriesFactsOf } from './describe.ts';
import { InputError } from './errors.ts';
import { durabilityGap, MATCH_DURABILITY } from './findings/conditions.ts';
import { castsDoubt } from './findings/index.ts';
import { NO_VALUE, plural } from './format.ts';
import { repeatsOf } from './load.ts';
import { experimentOf, experimentsOf, type Plan } from './plan.ts';
import { findingCodesAt } from './points.ts';
import { sqlFor } from './sources.ts';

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

function factsOf({ run, series }: Side): Record<string, [string, string][]> {
  const sql = series.map(({ workload, database }) => {
    const { setup, scripts } = run.workloads[workload]!;
    return [setup, ...scripts.map((script) => script.sql)].map((each) => sqlFor(each, database)).join();
  });
  return {
    Plan: [...loadFactsOf(run), ...series.flatMap(seriesFactsOf), ['SQL fingerprint', fingerprint(unique(sql).join())]],
    'Settings in force': series.flatMap(({ facts }) => Object.entries(facts?.settings ?? {})),
    'Machine and versions': environmentOf(run),
  };
}

export function differencesOf(sides: readonly Side[]): Difference[] {
  const facts = sides.map(factsOf);
  return Object.keys(facts[0]!).flatMap((group) => {
    const lists = facts.map((each) => each[group]!);
    return unique(lists.flat().map(([name]) => name))
      .map((name) => ({
        group,
        name,
        values: lists.map(
          (list) => unique(list.filter(([key]) => key === name).map(([, value]) => value)).join(', ') || NO_VALUE,
        ),
      }))
      .filter(({ values }) => unique(values).length > 1);
  });
}

/** What a comparison comes to, in sentences. */
export function summaryOf(comparison: Comparison): string[] {
  const { sides, rows } = comparison;
  return sides.slice(1).map(({ name }, index) => {
    const verdicts = rows.flatMap(({ pair, changes }) =>
      pair.side === index + 1 && changes.khz ? [changes.khz.verdict] : [],
    );
    if (verdicts.length === 0) return `${name} has no point in common with ${sides[0]!.name}.`;
    const counts = unique(verdicts).map(
      (verdict) => `${verdict} at ${verdicts.filter((each) => each === verdict).length}`,
    );
    const needs = verdicts.includes('too few repeats')
      ? ` A verdict needs ${comparison.repeatsNeeded} repeats on each side.`
      : '';
    return `${name} against ${sides[0]!.name}, in kHz over ${plural(verdicts.length, 'point')}: ${counts.join(', ')}.${needs}`;
  });
}

export function cautionsOf(comparison: Comparison): string[] {
  const { sides, pairs, rows } = comparison;
  const cautions = [];
  if (unique(sides.map(({ run }) => describeMachine(run.machine))).length > 1) {
    cautions.push('These runs were taken on different machines, so the change includes the machine.');
  } else if (!isInterleaved(comparison)) {
    cautions.push(
      "These runs were taken at different times, so they also differ by the machine's mood. Running them again, interleaved, settles it.",
    );
  }
  const gap = pairs.map(({ series, baseline }) => baseline && durabilityGap([baseline, series])).find(Boolean);
  if (gap) cautions.push(`unequal-durability: ${gap} ${MATCH_DURABILITY}`);
  sides.forEach(({ name, run }, side) => {
    const points = rows.flatMap(
      ({ pair, before, after }) => (side === 0 ? before : pair.side === side ? after : undefined) ?? [],
    );
    const codes = unique(points.flatMap((point) => findingCodesAt(run, point))).filter(
      (code) => castsDoubt(code) && code !== 'unequal-durability',
    );
    if (codes.length > 0) cautions.push(`${name} has findings that cast doubt on some points: ${codes.join(', ')}.`);
  });
  return cautions;
}

/** One plan that measures all the runs' series in turn, under the first run's load, with enough repeats for a verdict. */
export function interleavedPlan(comparison: Comparison): Plan {
  const { sides } = comparison;
  const [first, ...alongside] = sides.flatMap(({ run, name }) =>
    experimentsOf(run.plan).map((experiment) => ({
      ...experimentOf(experiment),
      label: [name, experiment.label].filter(Boolean).join(', ').slice(0, 200),
    })),
  );
  if (alongside.length > 7)
    throw new InputError('These runs hold more than 8 experiments between them. Compare fewer.');
  const { plan } = sides[0]!.run;
  const name = `Interleaved: ${sides.map((side) => side.name).join(' and ')}`.slice(0, 200);
  return {
    ...plan,
    ...first,
    alongside,
    name,
    description: undefined,
    published: undefined,
    repeats: Math.max(repeatsOf(plan), comparison.repeatsNeeded),
  };
}
