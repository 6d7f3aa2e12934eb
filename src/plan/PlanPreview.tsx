import type { ReactNode } from 'react';
import { formatTimeSpan, formatMs, plural } from '../../core/base/format.ts';
import { budgetMsOf, isAdaptive, repeatsOf, spanOf } from '../../core/plan/load.ts';
import { clientsText } from '../../core/base/typed-values.ts';
import { Published } from '../results/Published.tsx';
import { EmptyState } from '../controls/EmptyState.tsx';
import { liveStore, progressStore } from '../state/activity.ts';
import { perform } from '../state/commands.ts';
import { draftStore } from '../state/draft.ts';
import { useStore } from '../state/store.ts';
import { editWorkload } from '../state/view.ts';

export function PlanPreview(): ReactNode {
  const { shown, plan, series, isForeign } = useStore(draftStore);
  const live = useStore(liveStore);
  const { activity } = useStore(progressStore);
  const span = plan && spanOf(plan);
  if (live.name && !live.run && live.name === (shown.name || 'Untitled plan'))
    return <EmptyState icon="database" title={live.name} reason={`${activity}…`} />;
  return (
    <div className="preview">
      <h2>{shown.name || 'Your plan'}</h2>
      {shown.description && <p className="lead">{shown.description}</p>}
      {isForeign && (
        <p className="banner">This plan came from a file. You will see its SQL and targets before it runs.</p>
      )}
      {plan && span && (
        <>
          <ul className="chips" aria-label="Series">
            {series.map(({ id, label }) => (
              <li key={id}>{label}</li>
            ))}
          </ul>
          <p className="muted">
            {series.length} series, at {clientsText(plan.clients, ', ')} clients:{' '}
            {isAdaptive(plan) ? 'samples' : plural(repeatsOf(plan), 'repeat')} of{' '}
            {span.ops ? plural(span.ops, 'operation') : formatMs(span.windowMs)} each
            {isAdaptive(plan) &&
              `, until the question is answered or ${formatTimeSpan(budgetMsOf(plan, series))} is spent`}
            .
          </p>
        </>
      )}
      <div className="row">
        <button className="main" disabled={!plan} onClick={() => perform('run')}>
          {live.name ? 'Queue this plan' : 'Run this plan'}
        </button>
        <button onClick={editWorkload}>
          {shown.workloads?.some((each) => typeof each !== 'string') ? 'Edit SQL' : 'Duplicate and edit'}
        </button>
      </div>
      <Published figures={shown.published} />
    </div>
  );
}
