import type { ReactNode } from 'react';
import { environmentOf, loadFactsOf } from '../../core/run/describe.ts';
import { breakdownBlocks, settingsTable } from '../../core/export/report.ts';
import { plainTable } from '../../core/export/tables.ts';
import type { Run } from '../../core/run/run.ts';
import { DataTable } from '../controls/DataTable.tsx';
import { Section } from '../controls/Section.tsx';
import { annotateRun } from '../state/history.ts';
import { Published } from './Published.tsx';
import { agentBlocks } from '../../core/conclusions/agents.ts';

export function Conditions({ run }: { run: Run }): ReactNode {
  const breakdowns = breakdownBlocks(run, 3);
  return (
    <>
      {breakdowns.length > 0 && (
        <Section title="Time by statement">
          {breakdowns.map((block, index) =>
            block.kind === 'table' ? (
              <DataTable key={index} label="Time by statement" table={block.table} />
            ) : (
              block.kind === 'heading' && <h4 key={index}>{block.text}</h4>
            ),
          )}
        </Section>
      )}
      {agentBlocks(run).map(
        (block) =>
          block.kind === 'table' && (
            <Section key="agents" title="Agents">
              <DataTable label="Agents" table={block.table} />
            </Section>
          ),
      )}
      <Published figures={run.plan.published} />
      <Section title="Machine and settings in force">
        <div className="columns">
          <DataTable
            label="Machine"
            table={plainTable(['Item', 'Value'], [['Run', run.id], ...environmentOf(run), ...loadFactsOf(run)])}
          />
          <DataTable label="Settings in force" table={settingsTable(run)} />
        </div>
      </Section>
      <Section title="Notes">
        <textarea
          aria-label="Notes"
          rows={3}
          defaultValue={run.notes}
          placeholder="What changed, and why you ran this"
          onBlur={({ target }) => target.value !== run.notes && annotateRun(run, { notes: target.value })}
        />
      </Section>
    </>
  );
}
