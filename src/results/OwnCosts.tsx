import { useMemo, type ReactNode } from 'react';
import { ownCostTables } from '../../core/conclusions/variant-effects.ts';
import type { Run } from '../../core/run/run.ts';
import { DataTable } from '../controls/DataTable.tsx';
import { Section } from '../controls/Section.tsx';

export function OwnCosts({ run }: { run: Run }): ReactNode {
  return useMemo(() => ownCostTables(run), [run]).map(({ title, table }) => (
    <Section key={title} title={title}>
      <DataTable label={title} table={table} />
    </Section>
  ));
}
