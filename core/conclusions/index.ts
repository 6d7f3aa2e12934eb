// What a run and a comparison come to. Each conclusion is found as data and put into words last, and nothing reads
// those words back. To add a kind, write a file that exports `kind(find, say)`, and list it here.
import { pointsOf } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { fromAgents } from './agents.ts';
import { asked } from './asked.ts';
import { beginCaveats } from './begin.ts';
import { builtInOnFile } from './built-in-on-file.ts';
import { concurrencyCaveats } from './concurrency.ts';
import { withCoverage } from './coverage.ts';
import { bests, collapses, fewTimed } from './curves.ts';
import { withDoubts, withFailures } from './doubts.ts';
import { capacities, goals } from './goal-text.ts';
import { winners } from './winners.ts';
import { arrange, metricOf, type Answer, type Kind } from './statement.ts';
import { variantEffects } from './variant-effects.ts';
import { sustained } from './sustained.ts';
import { tuned } from './tuned.ts';
import { bottlenecks } from './bottlenecks.ts';

export { comparisonAnswer } from './comparison-answer.ts';

/** In the order in which they speak, and the first that leads has the headline. */
const KINDS: Kind[] = [
  sustained,
  capacities,
  goals,
  asked,
  winners,
  bests,
  variantEffects,
  bottlenecks,
  collapses,
  fromAgents,
  builtInOnFile,
  concurrencyCaveats,
  fewTimed,
];

export function answerOf(run: Run): Answer {
  const points = pointsOf(run);
  const found = (run.tuning ? [tuned] : KINDS).flatMap((each) => each(run, points));
  const statements = [...withCoverage(found, run.workloads, points), ...beginCaveats(run, points)];
  return arrange(withFailures(withDoubts(statements, run), run.tuning ? [] : points), metricOf(run.plan));
}
