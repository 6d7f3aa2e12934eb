// What a run at Auto effort adds to the window: its verdicts as they are reached, and a way to carry it on.
import { useMemo, type ReactNode } from 'react';
import { askedComparison } from '../../core/conclusions/contrasts.ts';
import { changesTable } from '../../core/export/tables.ts';
import { canMeasureMore } from '../../core/plan/load.ts';
import type { Point } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { DataTable } from '../controls/DataTable.tsx';
import { startFrom } from '../state/start.ts';
import { Section } from '../controls/Section.tsx';

export function MeasureMore({ run }: { run: Run }): ReactNode {
  if (run.status !== 'done' || !canMeasureMore(run.plan)) return null;
  return <button onClick={() => startFrom([run], run.plan, run.id)}>Measure more</button>;
}

export function Verdicts({ run, points }: { run: Run; points: readonly Point[] }): ReactNode {
  const comparison = useMemo(() => canMeasureMore(run.plan) && askedComparison(run, points), [run, points]);
  if (!comparison || comparison.rows.length === 0) return null;
  const verdicts = comparison.rows.map(({ changes }) => changes[comparison.metric]?.verdict);
  const decided = verdicts.filter((verdict) => verdict && verdict !== 'undecided').length;
  return (
    <Section title="Verdicts" note={`${decided} of ${verdicts.length} decided.`}>
      <DataTable
        label="Verdicts"
        table={changesTable(comparison, comparison.metric)}
        rowClass={(index) => ['faster', 'slower'].find((each) => each === verdicts[index])}
      />
    </Section>
  );
}
