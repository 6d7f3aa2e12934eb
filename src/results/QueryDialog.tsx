import type { ReactNode } from 'react';
import { maxBy } from '../../core/base/collections.ts';
import { parsePlan } from '../../core/plan/plan.ts';
import { queryBlocks } from '../../core/queries/detail.ts';
import { costsIn, type QueryRow } from '../../core/queries/queries.ts';
import type { Run } from '../../core/run/run.ts';
import { planToIndex } from '../../core/tuning/plans.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Report } from '../controls/Report.tsx';
import { checkPlan } from '../state/draft.ts';
import { startFrom } from '../state/start.ts';
import { tryChange } from '../state/view.ts';

export function QueryDialog({ run, row, onClose }: { run: Run; row: QueryRow; onClose(): void }): ReactNode {
  const costs = costsIn(row);
  const own = costs.filter(
    ({ point: { series } }) => run.workloads[series.workload]?.origin?.database === series.database,
  );
  const point = maxBy(own.length > 0 ? own : costs, ({ share }) => share)?.point;
  const { plan, problem } = checkPlan(point ? planToIndex(run, point) : {});
  const hasCondition = costs.some(({ text }) => /\b(where|join|by)\b/i.test(text));
  const thenClose = (action: () => void) => (): void => {
    onClose();
    action();
  };
  const actions = run.status !== 'running' && !run.plan.inPlace && (
    <>
      <button onClick={thenClose(() => tryChange())}>Try a change</button>
      {hasCondition && (
        <button
          className="main"
          disabled={!plan}
          title={problem?.message}
          onClick={thenClose(() => startFrom([run], parsePlan(plan)))}
        >
          Find an index
        </button>
      )}
    </>
  );
  return (
    <Dialog isResult title="Query" size="wide" onClose={onClose} actions={actions}>
      <Report blocks={queryBlocks(row)} />
    </Dialog>
  );
}
