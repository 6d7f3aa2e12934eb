import { InputError, inField } from '../../base/errors.ts';
import { formatShare, formatShort } from '../../base/format.ts';
import { durationText } from '../../base/typed-values.ts';
import type { Dialect } from '../../databases/index.ts';
import { dialectsOf, type Plan } from '../../plan/plan.ts';
import { guessStartUpMs } from '../../plan/span.ts';
import { sharedBy, trafficOf } from '../../plan/traffic.ts';
import type { Series } from '../../run/run.ts';
import type { Mode } from '../mode.ts';
import { sweep } from '../sweep/mode.ts';
import { changeOf } from './change.ts';
import { statementsOf } from './migration.ts';

/** With no rate given. It leaves room for a backlog to clear, as a healthy server has. */
export const SHARE_OF_FLAT_OUT = 0.2;
const QUIET = { leastMs: 4000, mostMs: 20_000, ops: 400 };
const GUESSED_CHANGE_MS = 3000;

/** The application's own, unless the plan names a rate, or one count of clients. With no rate, one is searched for. */
export function trafficFor(plan: Plan): { clients: number; rate: number | undefined } {
  const [workload, other] = plan.workloads;
  const logged = typeof workload === 'object' && !other ? trafficOf(sharedBy(workload, dialectsOf(plan))) : undefined;
  const clients = logged && plan.clients.length > 1 ? logged.connections : plan.clients.at(-1)!;
  return { clients, rate: plan.rate ?? (logged && Number(logged.perSecond.toPrecision(4))) };
}

/** How long to measure before the change, and again after it. */
export const quietMsOf = ({ durationMs }: Plan, rate = Infinity): number =>
  durationMs ?? Math.min(QUIET.mostMs, Math.max(QUIET.leastMs, (1000 * QUIET.ops) / rate));

function check(plan: Plan, all: readonly Series[]): void {
  const refuseIf = (condition: unknown, field: string, reason: string): void => {
    if (condition) throw new InputError(reason, field);
  };
  refuseIf(
    all.some(({ inPlace }) => inPlace),
    'inPlace',
    'A rehearsal never runs in place, since it makes the change. Give it a set-up, a dump, or a derived workload.',
  );
  refuseIf(
    all.some(({ http }) => http),
    'http',
    'A rehearsal watches the clients of the database itself. Remove HTTP.',
  );
  refuseIf(
    plan.rehearsal?.command?.includes("'…'"),
    'rehearsal',
    'The values in this command were left out of an export. Put them back, or export it with its data.',
  );
  refuseIf(plan.loadFrom, 'loadFrom', 'A rehearsal runs its clients beside the change. Run it all on one machine.');
  refuseIf(
    plan.capacity || plan.tune || (plan.sustainMs ?? plan.ops) !== undefined,
    'rehearsal',
    'A rehearsal lasts as long as its change does. Remove the search, the tuning, the sustained time or the count.',
  );
  for (const { database } of all) {
    const change = changeOf(plan.rehearsal!, database);
    if (change.kind === 'sql') inField('rehearsal', () => statementsOf(change.sql, database));
  }
}

/** Makes a change to each scratch database while traffic runs on it. */
export function rehearsal(plan: Plan): Mode<'rehearsal'> | undefined {
  if (!plan.rehearsal) return undefined;
  const { command, behindMs, failOnStallMs, safer } = plan.rehearsal;
  const flag = (name: string, ms: number | undefined): string[] => (ms === undefined ? [] : [name, durationText(ms)]);
  const { clients, rate } = trafficFor(plan);
  const eachMs = 2 * quietMsOf(plan, rate) + (behindMs ?? 0) + GUESSED_CHANGE_MS;
  return {
    ...sweep(plan),
    name: 'rehearsal',
    command: 'rehearse',
    flags: [
      ...(command === undefined ? [] : ['--command', command]),
      ...flag('--behind', behindMs),
      ...flag('--fail-on-stall', failOnStallMs),
      ...(safer ? ['--safer'] : []),
    ],
    check: (series) => check(plan, series),
    laterSql(dialect: Dialect) {
      const change = changeOf(plan.rehearsal!, dialect);
      const statements = change.kind === 'sql' ? statementsOf(change.sql, dialect) : [];
      return statements.flatMap(({ sql, copied }) => (copied === undefined ? `${sql};` : [])).join('\n');
    },
    loadFacts: [
      ['Clients', String(clients)],
      ['Load', rate === undefined ? `${formatShare(SHARE_OF_FLAT_OUT)} of flat out` : `${formatShort(rate)} a second`],
    ],
    makesChanges: true,
    repeats: 1,
    takesRepeats: false,
    guessMs: (series) => guessStartUpMs(plan, series) + series.length * eachMs * (safer ? 2 : 1),
    activityOf: ({ purpose }) => [purpose === 'search' ? 'flat out, to choose a rate' : 'rehearsing'],
  };
}
