// Which series a run sets against each other, and how its 5 % is spread over them.
// Both follow from the plan alone: chosen after a look at the samples, they would flatter the winner.
import { groupsOf, own, unique } from '../base/collections.ts';
import { pairsNeeded } from '../base/paired.ts';
import { ALPHA, repeatsNeeded } from '../base/statistics.ts';
import { targetName } from '../databases/target.ts';
import { isAdaptive } from '../plan/load.ts';
import { labelAmong } from '../plan/series.ts';
import { VARIANT } from '../plan/variants.ts';
import { isHealthCheck } from '../plan/workload.ts';
import { reportedSeries, type Run, type Series } from '../run/run.ts';
import type { Testing } from './changes.ts';
import { ownCostsOf } from './own-costs.ts';
import { autoPairs } from './pairing.ts';
import { modeOf } from '../modes/index.ts';
import { MOST_ADDED_LEVELS } from '../modes/auto/mode.ts';
import { sequentialAlphas } from './curve-changes.ts';

export interface PlannedContrast {
  baseline: Series;
  series: Series;
  /** The baseline's, then the other's, by what tells the two apart. */
  names: [string, string];
  /** What tells it from the run's other contrasts, such as "on SQLite". */
  context: string;
  /** It is what the plan varies. The databases are otherwise compared only in passing. */
  isAsked: boolean;
}

/** Where several things vary, the first of these is the question, and the others are its circumstances. */
const TOPICS = ['variant', 'setting', 'access', 'circumstance', 'database'] as const;
type Topic = (typeof TOPICS)[number];

interface Trait {
  topic: Topic;
  key: string;
  text: string;
}

function traitsOf({ varied, variables, access, target }: Series): Trait[] {
  const topicOf = (name: string): Topic => {
    if (name === 'cores' || own(variables, name) !== undefined) return 'circumstance';
    return name === VARIANT ? 'variant' : 'setting';
  };
  return [
    ...varied.map(({ name, value }) => {
      const [topic, key] = [topicOf(name), `${name}=${value}`];
      return { topic, key, text: topic === 'variant' ? value : key };
    }),
    ...(varied.some(({ name }) => name === 'pool') ? [] : [{ topic: 'access', key: access, text: access } as const]),
    { topic: 'database', key: target, text: targetName(target) },
  ];
}

const alikeBut = (series: readonly Series[], ...topics: Topic[]): [Series, ...Series[]][] =>
  groupsOf(series, (each) =>
    JSON.stringify(traitsOf(each).flatMap(({ topic, key }) => (topics.includes(topic) ? [] : key))),
  );

const againstFirst = (groups: [Series, ...Series[]][]): [Series, Series][] =>
  groups.flatMap(([first, ...others]) => others.map((other): [Series, Series] => [first, other]));

function contrastsOfWorkload(all: readonly Series[], workloadName: string | undefined): PlannedContrast[] {
  const question = TOPICS.find((topic) => alikeBut(all, topic).length < all.length);
  if (!question) return [];
  const keysOf = (series: Series): string[] => traitsOf(series).map(({ key }) => key);
  const apart = (series: Series, other: Series): Trait[] =>
    traitsOf(series).filter(({ key }) => !keysOf(other).includes(key));
  const nameOf = (series: Series, other: Series): string =>
    apart(series, other)
      .map(({ text }) => text)
      .join(' ');
  const contextOf = (series: Series, baseline: Series): string => {
    const isShared = (key: string): boolean => all.every((each) => keysOf(each).includes(key));
    const others = traitsOf(series).filter(({ key }) => keysOf(baseline).includes(key) && !isShared(key));
    const on = others.find(({ topic }) => topic === 'database');
    const rest = others.filter((each) => each !== on).map(({ text }) => text);
    return [workloadName && `for ${workloadName}`, on && `on ${on.text}`, rest[0] && `with ${rest.join(' and ')}`]
      .filter(Boolean)
      .join(' ');
  };
  const groups = alikeBut(all, question);
  const asked = groups.flatMap(([first, ...others]) =>
    others.map((series): PlannedContrast => {
      // Where two settings vary, a rival that differs in both would credit each with the other's effect.
      const baseline = [first, ...others].find((each) => apart(series, each).length === 1) ?? first;
      const names: PlannedContrast['names'] = [nameOf(baseline, series), nameOf(series, baseline)];
      return { baseline, series, names, context: contextOf(series, baseline), isAsked: true };
    }),
  );
  const baselines = groups.map(([first]) => first);
  const inPassing = againstFirst(alikeBut(baselines, question, 'database')).map(
    ([baseline, series]): PlannedContrast => ({
      baseline,
      series,
      names: [baseline.label, series.label],
      context: '',
      isAsked: false,
    }),
  );
  return [...asked, ...inPassing];
}

/** Each series against the first that differs from it only in what is asked. Different workloads never compete. */
export function plannedContrastsOf(run: Run): PlannedContrast[] {
  const [all, workloads] = [reportedSeries(run), run.workloads];
  const [first = [], ...otherSides] = groupsOf(all, ({ side }) => side);
  if (otherSides.length > 0)
    return otherSides.flatMap((side) =>
      [...autoPairs(first, side)].map(([series, baseline]) => ({
        baseline,
        series,
        names: [baseline.side || baseline.label, series.side || series.label],
        context: side.length > 1 ? `for ${labelAmong(series, all, workloads, 'side')}` : '',
        isAsked: true,
      })),
    );
  const measured = all.filter(({ workload }) => !isHealthCheck(workloads[workload]!));
  const works = groupsOf(measured, ({ workloadName }) => workloadName);
  return works.flatMap((work) => contrastsOfWorkload(work, works.length > 1 ? work[0].workloadName : undefined));
}

export const leadingMetric = ({ plan }: Run): Testing['metric'] => (plan.rate === undefined ? 'khz' : 'p99');

export function testingOver(points: number, test: Testing['test'], runs: readonly Run[], budget = ALPHA): Testing {
  const alpha = budget / Math.max(1, points);
  const isSearch = runs.some(({ plan }) => modeOf(plan).findsRate);
  const needed = test === 'ranks' ? repeatsNeeded(alpha) : pairsNeeded(sequentialAlphas(alpha, 1).own);
  return { alpha, repeatsNeeded: needed, metric: leadingMetric(runs[0]!), test, isSearch };
}

/** For the answer's own contrasts, or for the table of every series against the first, which may have more rows. */
export function testingWithin(run: Run, view: 'answer' | 'table'): Testing {
  const [plan, series] = [run.plan, reportedSeries(run)];
  const test = isAdaptive(plan) ? 'rounds' : 'ranks';
  const spareLevels = test === 'rounds' && plan.clients.length > 1 ? MOST_ADDED_LEVELS : 0;
  const levels = modeOf(plan).findsRate ? 1 : plan.clients.length + spareLevels;
  const contrasts = plannedContrastsOf(run).length;
  const rows = unique(series.map(({ side }) => side)).length > 1 ? contrasts : series.length - 1;
  // The verdicts on each script alone have the other half.
  const budget = ownCostsOf(run).length > 0 ? ALPHA / 2 : ALPHA;
  const table = testingOver(rows * levels, test, [run], budget);
  // Auto stops on the answer's verdicts, so the table must reach the same ones. Both always ask for the same repeats.
  if (view === 'table' || test === 'rounds') return table;
  return { ...testingOver(contrasts * levels, test, [run], budget), repeatsNeeded: table.repeatsNeeded };
}
