import type { ReactNode } from 'react';
import type { Offer } from '../../core/conclusions/statement.ts';
import { atItsEffort, editPlan, parsePlan } from '../../core/plan/plan.ts';
import type { Run } from '../../core/run/run.ts';
import { checkPlan } from '../state/draft.ts';
import { startFrom } from '../state/start.ts';

/** Makes the change to the run's plan, and runs it. It is left out if the changed plan would be refused. */
export function OfferButton({ run, offer }: { run: Run; offer: Offer | undefined }): ReactNode {
  if (!offer || run.status === 'running') return null;
  const changed = editPlan(atItsEffort(run.plan), offer.changes);
  return (
    checkPlan(changed).plan && (
      <button className="offer" onClick={() => startFrom([run], parsePlan(changed))}>
        {offer.label}
      </button>
    )
  );
}
