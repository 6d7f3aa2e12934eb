// What a run and a comparison come to. Each conclusion is found as data and put into words last, and nothing reads
// those words back. To add a kind, write a file that exports `kind(find, say)`, and list it here.
import { pointsOf } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { fromAgents } from './agents.ts';
import { measured } from './answer-text.ts';
import { arrange, type Answer, type Kind } from './statement.ts';
import { variantEffects } from './variant-effects.ts';
import { sustained } from './sustained.ts';
import { tuned } from './tuned.ts';
import { bottlenecks } from './bottlenecks.ts';

export { comparisonAnswer } from './comparison-answer.ts';

/** In the order in which they speak, so a kind that should take the headline comes before `measured`. */
const KINDS: Kind[] = [
  sustained,
  // What was measured leads, unless a kind above it does.
  measured,
  variantEffects,
  bottlenecks,
  fromAgents,
];

export function answerOf(run: Run): Answer {
  const points = pointsOf(run);
  const statements = (run.tuning ? [tuned] : KINDS).flatMap((each) => each(run, points));
  return arrange(statements, run.plan.rate === undefined && run.plan.p99Ms === undefined ? 'khz' : 'p99');
}
