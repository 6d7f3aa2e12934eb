import type { ReactNode } from 'react';
import { parsePlan } from '../../core/plan/plan.ts';
import type { Point } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { planToTune, tunedPlan, withProvenChanges } from '../../core/tuning/plans.ts';
import {
  effectText,
  NOT_ADVISED,
  pasteText,
  relaxationsOf,
  relaxationText,
  STATUS_TEXT,
} from '../../core/tuning/text.ts';
import type { Entrant, Tuning } from '../../core/tuning/tuning.ts';
import { databaseOf } from '../../core/databases/index.ts';
import { call } from '../api.ts';
import { Section } from '../controls/Section.tsx';
import { catalogStore } from '../state/catalog.ts';
import { useStore } from '../state/store.ts';
import { keepWorkload } from '../state/workloads.ts';
import { checkPlan } from '../state/draft.ts';
import { startFrom } from '../state/start.ts';
import { attempt, toast } from '../state/toasts.ts';

const ORDER: Entrant['status'][] = ['kept', 'racing', 'waiting', 'dropped', 'unused', 'refused'];
/** So that a field in which nothing matters does not look dramatic. */
const LEAST_REACH = Math.log(2);

export function MakeItFaster({ run, point }: { run: Run; point: Point }): ReactNode {
  const { plan, problem } = checkPlan(planToTune(run, point));
  return (
    <button disabled={!plan} title={problem?.message} onClick={() => startFrom([run], parsePlan(plan))}>
      Make it faster
    </button>
  );
}

/** Each bar starts at no change, on a scale of ratios. */
function Field({ entrants }: { entrants: Entrant[] }): ReactNode {
  const logOf = ({ effect }: Entrant): number => Math.log(effect?.ratio ?? 1);
  const [least, most] = [
    Math.min(-LEAST_REACH / 2, ...entrants.map(logOf)),
    Math.max(LEAST_REACH, ...entrants.map(logOf)),
  ];
  const percent = (log: number): string => `${(100 * log) / (most - least)}%`;
  return (
    <table className="field-of-candidates" aria-label="Candidates">
      <tbody>
        {entrants.map((entrant) => (
          <tr key={entrant.id} data-status={entrant.status} title={`${entrant.reason} Cost: ${entrant.cost}`}>
            <th scope="row">{entrant.id}</th>
            <td className="track">
              <i style={{ left: percent(-least) }} />
              <b
                style={{ left: percent(Math.min(0, logOf(entrant)) - least), width: percent(Math.abs(logOf(entrant))) }}
              />
            </td>
            <td className="number">{effectText(entrant.effect)}</td>
            <td>{entrant.note ?? STATUS_TEXT[entrant.status]}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function TuningView({ run, tuning }: { run: Run; tuning: Tuning }): ReactNode {
  const entrants = ORDER.flatMap((status) => tuning.field.filter((each) => each.status === status));
  const relaxations = relaxationsOf(run);
  const copy = (): Promise<void> => call('copyText', pasteText(run)).then(() => toast({ text: 'Copied the changes.' }));
  const save = (): Promise<unknown> =>
    call('savePlanFile', { plan: tunedPlan(run), withData: false }).then(
      (saved) => saved && toast({ text: `Saved ${saved.path}` }),
    );
  const kept = useStore(catalogStore).ownWorkloads.find(({ name }) => name === run.workloads[0]?.name);
  const changed = kept && run.status === 'done' ? withProvenChanges(kept, run) : undefined;
  async function apply(): Promise<void> {
    if (!kept || !changed) return;
    await keepWorkload(changed);
    toast({
      text: `The workload "${kept.name}" now has these changes on ${databaseOf(run.series[0]!).name}. Your own database does not: copy them to make them there.`,
      undo: () => keepWorkload(kept),
    });
  }
  const tools = (
    <div className="row">
      {changed && <button onClick={() => attempt(apply)}>Apply to {changed.name}</button>}
      <button onClick={() => attempt(copy)}>Copy</button>
      <button onClick={() => attempt(save)}>Save as plan…</button>
    </div>
  );
  return (
    <div className="tuning">
      {tuning.changes.length > 0 && (
        <Section title="Changes" tools={tools}>
          <pre tabIndex={0}>{pasteText(run)}</pre>
          {tuning.changes.map(({ id, reason, cost }) => (
            <small key={id}>
              <b>{id}</b>: {reason} Cost: {cost}
            </small>
          ))}
        </Section>
      )}
      {entrants.length > 0 && (
        <Section title="Candidates" note="Speed with each, over speed without. With no interval, it proves nothing.">
          <Field entrants={entrants} />
        </Section>
      )}
      {relaxations.length > 0 && tuning.phase === 'done' && (
        <Section title={NOT_ADVISED}>
          {relaxations.map((each) => (
            <p key={each.id}>{relaxationText(each)}</p>
          ))}
        </Section>
      )}
    </div>
  );
}
