import type { ReactNode } from 'react';
import { maxBy } from '../../core/base/collections.ts';
import { modeOf } from '../../core/modes/index.ts';
import { sustaining } from '../../core/plan/one-point.ts';
import type { Point } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { rehearseChange, tryChange } from '../state/view.ts';
import { MeasureMore } from './MeasureMore.tsx';
import { OfferButton } from './OfferButton.tsx';
import { MakeItFaster } from './TuningView.tsx';

/** The best point on the application's own database, which is what a next question is most likely about. */
function likeliestPoint(run: Run, points: readonly Point[]): Point | undefined {
  const own = points.filter(({ series }) => run.workloads[series.workload]?.origin?.database === series.database);
  return maxBy(own.length > 0 ? own : points, ({ khz }) => khz);
}

export function NextQuestions({ run, points }: { run: Run; points: readonly Point[] }): ReactNode {
  const { makesChanges, sustainMs } = modeOf(run.plan);
  const point = makesChanges ? undefined : likeliestPoint(run, points);
  if (run.status === 'running') return null;
  return (
    <div className="row next" role="group" aria-label="Ask next">
      <MeasureMore run={run} />
      {point && !run.plan.inPlace && <MakeItFaster run={run} point={point} />}
      {point && !run.plan.inPlace && <button onClick={() => tryChange()}>Try a change</button>}
      {!run.plan.inPlace && <button onClick={rehearseChange}>Rehearse a change</button>}
      {point && !sustainMs && (
        <OfferButton run={run} offer={{ label: 'Will it last?', changes: sustaining(run, point) }} />
      )}
    </div>
  );
}
