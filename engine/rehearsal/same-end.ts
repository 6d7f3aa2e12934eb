// Whether two changes leave the same schema and rows. Each runs on a fresh copy with no traffic, which would change rows too.
import { clockMs } from '../../core/base/clock.ts';
import { unique } from '../../core/base/collections.ts';
import type { Change } from '../../core/modes/rehearsal/change.ts';
import type { SeriesSpec } from '../../workers/messages.ts';
import { makeChange, STAGES } from './change.ts';
import { endStateOf } from './postgres/end-state.ts';
import { Session } from './session.ts';
import { StepLog } from './step-log.ts';

type State = Map<string, string>;
type OnCopy = (use: (spec: SeriesSpec, signal: AbortSignal) => Promise<State>) => Promise<State>;

const FAILS = 'whether it fails with no traffic';

const stateAfter = (change: Change, onCopy: OnCopy): Promise<State> =>
  onCopy(async (spec, signal) => {
    const log = new StepLog(clockMs);
    await using stage = await STAGES[spec.series.database](spec, log, signal);
    await using session = await Session.open(spec, signal);
    const { error } = await makeChange(change, { spec, stage, log, session, signal });
    return error ? new Map([[FAILS, error.code]]) : await endStateOf(session);
  });

const differing = (a: State, b: State): string[] =>
  unique([...a.keys(), ...b.keys()]).filter((part) => a.get(part) !== b.get(part));

export async function differencesBetween(original: Change, other: Change, onCopy: OnCopy): Promise<string[]> {
  const first = await stateAfter(original, onCopy);
  const second = await stateAfter(other, onCopy);
  const differences = differing(first, second);
  if (first.has(FAILS) || second.has(FAILS)) return [FAILS];
  if (differences.length === 0) return [];
  // Values such as the time or a random key differ between any two runs.
  const byChance = differing(first, await stateAfter(original, onCopy));
  return differences.filter((part) => !byChance.includes(part) || !second.has(part));
}
