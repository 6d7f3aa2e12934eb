import type { ReactNode } from 'react';
import { canMeasureMore } from '../../core/plan/load.ts';
import type { Run } from '../../core/run/run.ts';
import { startFrom } from '../state/start.ts';

export function MeasureMore({ run }: { run: Run }): ReactNode {
  if (run.status !== 'done' || !canMeasureMore(run.plan)) return null;
  return <button onClick={() => startFrom([run], run.plan, run.id)}>Measure more</button>;
}
