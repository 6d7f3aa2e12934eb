import { useState, type ReactNode } from 'react';
import type { Unproven } from '../../core/contracts/derive.ts';
import type { ResultOf } from '../../core/contracts/ipc.ts';
import { paragraph } from '../../core/export/blocks.ts';
import type { Workload } from '../../core/plan/workload.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Report } from '../controls/Report.tsx';
import { perform } from '../state/commands.ts';
import { showApplication, showPlan } from '../state/view.ts';
import { keepWorkload } from '../state/workloads.ts';
import { Mending } from './Mending.tsx';

function withMended(workload: Workload, { name, weight, sql, logged }: Unproven): Workload {
  const note = {
    what: `${name} was edited and added after the workload was derived`,
    effect: 'It gave the same rows on both databases, and counts as covering what the application sent.',
  };
  return {
    ...workload,
    scripts: [...workload.scripts.filter((each) => each.name !== name), { name, weight, sql, logged }],
    omissions: [...(workload.omissions ?? []), note],
  };
}

/** What was derived, beside the scripts that still need mending. */
export function DerivedDialog({ derivation, plan, onClose }: ResultOf<'derive'> & { onClose(): void }): ReactNode {
  const [workload, setWorkload] = useState(plan.workloads[0] as Workload);
  const [added, setAdded] = useState<string[]>([]);
  const unproven = derivation.unproven.filter(({ name }) => !added.includes(name));
  const isOnBoth = plan.databases.length > 1;
  const current = { ...plan, workloads: [workload] };

  async function add(script: Unproven): Promise<void> {
    const mended = withMended(workload, script);
    await keepWorkload(mended);
    setWorkload(mended);
    setAdded([...added, script.name]);
  }
  function leave(runs: boolean): void {
    onClose();
    if (!runs) return showApplication(workload.name);
    showPlan({ ...current, effort: 'auto' });
    perform('run');
  }

  const saved = `Written to ${derivation.planFile}, and saved in the app as "${workload.name}".`;
  const since =
    added.length > 0 ? ` The saved one now also has ${added.join(', ')}, which this report is from before.` : '';
  const report = <Report blocks={[paragraph(saved + since), ...derivation.report]} />;
  const actions = (
    <>
      <button onClick={() => leave(true)}>{isOnBoth ? 'Run on both databases' : 'Run'}</button>
      <button className="main" onClick={() => leave(false)}>
        Ask it a question
      </button>
    </>
  );
  return (
    <Dialog
      isResult
      title={`${workload.name} is ready`}
      size={unproven.length > 0 ? 'full' : 'wide'}
      onClose={onClose}
      actions={actions}
    >
      {unproven.length > 0 ? <Mending plan={current} scripts={unproven} report={report} onAdd={add} /> : report}
    </Dialog>
  );
}
