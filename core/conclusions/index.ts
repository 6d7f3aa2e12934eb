// What a run and a comparison come to. Each conclusion is found as data and put into words last, and nothing reads
// those words back. To add a kind, write a file that exports `kind(find, say)`, and list it in a mode's view.
import { pointsOf } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { beginCaveats } from './begin.ts';
import { withCoverage } from './coverage.ts';
import { withDoubts, withFailures } from './doubts.ts';
import { arrange, metricOf, type Answer } from './statement.ts';
import { modeOf } from '../modes/index.ts';
import { viewOf } from '../modes/views.ts';

export { comparisonAnswer } from './comparison-answer.ts';

export function answerOf(run: Run): Answer {
  const points = pointsOf(run);
  const found = viewOf(run).answer.flatMap((each) => each(run, points));
  const statements = [...withCoverage(found, run.workloads, points), ...beginCaveats(run, points)];
  const failing = modeOf(run.plan).makesChanges ? [] : points;
  return arrange(withFailures(withDoubts(statements, run), failing), metricOf(run.plan));
}
