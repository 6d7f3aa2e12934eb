import { own, sum, unique } from '../base/collections.ts';
import { formatMs, formatShort, plural } from '../base/format.ts';
import { oneLine } from '../base/text.ts';
import type { Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { addTimings } from '../run/sample.ts';
import { withLockAdvice, namingTryOnce, perPoint, type Advice, type Rule } from './rule.ts';
import { place } from '../plan/placement.ts';
import { longerWindow, withRetries } from './offers.ts';

const DUPLICATE = 'Two operations wrote the same key. Use sequence() or uuid() for keys.';

const CURED_BY_RETRIES = ['40001', '40P01', 'SQLITE_BUSY_SNAPSHOT'];

const USUAL_CAUSES: Record<string, string> = {
  SQLITE_CONSTRAINT_UNIQUE: DUPLICATE,
  SQLITE_CONSTRAINT_PRIMARYKEY: DUPLICATE,
  SQLITE_READONLY: 'The script writes, and the run is read-only.',
  '23505': DUPLICATE,
  '25006': 'The script writes, and the run is read-only.',
  '40001': 'Transactions could not be serialised. Allow retries, as an application must.',
  '40P01': 'Transactions locked rows in different orders. Use one order, or allow retries.',
  '57014': 'A statement ran past the statement timeout. Make it faster, or raise the timeout.',
  HTTP_404: 'The server has no such route or row. Give both sides the same workload and variables.',
  HTTP_TIMEOUT: 'The server took over 10 s to answer. Use fewer connections, or a pool.',
};

function usualCauses(lockWouldHelp: boolean, tryOnce: string): Record<string, string> {
  const upgrade = `A deferred transaction that reads and then writes fails at once, whatever the busy timeout. Use BEGIN IMMEDIATE${lockWouldHelp ? ', rwlock' : ''} or retries.`;
  const busy = `Writers waited past busy_timeout, or a transaction could not upgrade. ${upgrade}`;
  return {
    ...USUAL_CAUSES,
    SQLITE_BUSY: busy,
    SQLITE_BUSY_SNAPSHOT: upgrade,
    GSET_ROWS: `\\gset needs exactly one row. Check the query with ${tryOnce}, or use \\aset.`,
  };
}

const MOST_SCRIPTS_NAMED = 3;
const EXCLUSIVE =
  'With locking_mode=EXCLUSIVE a connection never lets go of its lock: use one connection in all, as pool:1 in one process does.';

const locksOthersOut = ({ series, clients }: Point): boolean =>
  series.facts?.settings.locking_mode === 'EXCLUSIVE' && place(series, clients, 1).connections > 1;

const NO_WAIT =
  'With busy_timeout=0, a connection that meets a lock fails at once. Set it to 5000, or use one connection, as pool:1 does.';

/** A setting that explains SQLITE_BUSY by itself. */
function busyCauseIn(failing: readonly Point[]): string | undefined {
  if (failing.some(locksOthersOut)) return EXCLUSIVE;
  return failing.every(({ series }) => series.facts?.settings.busy_timeout === '0') ? NO_WAIT : undefined;
}

/** In a mix, a script that is seldom run may fail most of the time and hardly move the total. */
function scriptsFailingWith(code: string, { series, samples }: Point, run: Run): string {
  const { scripts } = run.workloads[series.workload]!;
  if (scripts.length < 2) return '';
  const failing = addTimings(samples.map((sample) => sample.scripts))
    .map(({ count, errors }, index) => {
      const failed = sum(samples.map(({ scriptErrors }) => own(scriptErrors?.[index] ?? {}, code) ?? 0));
      return { name: scripts[index]!.name, share: failed / (count + errors) };
    })
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share);
  const named = failing
    .slice(0, MOST_SCRIPTS_NAMED)
    .map(({ name, share }) => `${formatShort(share * 100)} % of ${name}`);
  if (failing.length > named.length) named.push(`some of ${plural(failing.length - named.length, 'more script')}`);
  return named.length > 0 ? ` (${named.join(', ')})` : '';
}

export const errors = withLockAdvice(
  (lockWouldHelp) => (points, run) =>
    unique(points.flatMap(({ errorsByCode }) => Object.keys(errorsByCode))).flatMap((code) => {
      const failing = points.filter((point) => own(point.errorsByCode, code));
      const words = namingTryOnce((tryOnce) => {
        const cause =
          (code === 'SQLITE_BUSY' ? busyCauseIn(failing) : undefined) ??
          own(usualCauses(lockWouldHelp, tryOnce), code) ??
          `Use ${tryOnce} to see the failing statement and its values.`;
        return `${cause} Failed operations are left out of kHz and latency.`;
      });
      const offer = CURED_BY_RETRIES.includes(code) ? withRetries : undefined;
      const rule = perPoint('errors', { ...words, offer }, (point) => {
        const count = own(point.errorsByCode, code) ?? 0;
        const share = count / (point.ops + point.errors);
        const message = point.samples.map(({ errorMessages }) => own(errorMessages, code)).find(Boolean) ?? '';
        return (
          count > 0 && {
            severity: share,
            evidence: `${plural(count, 'operation')}, ${formatShort(share * 100)} %${scriptsFailingWith(code, point, run)}, failed with ${code}: ${oneLine(message, 300)}`,
          }
        );
      });
      return rule(points, run);
    }),
);

const nothingEnded = (isLockedOut: boolean, advice: string | Advice): Rule =>
  perPoint('no-operations', advice, (point) => {
    if (point.ops + point.errors > 0 || locksOthersOut(point) !== isLockedOut) return false;
    const longestMs = Math.max(0, ...point.samples.map(({ cutOff }) => cutOff?.maxMs ?? 0));
    const age = longestMs > 0 ? `, and one had taken ${formatMs(longestMs)} when last seen` : '';
    return { severity: longestMs, evidence: `No operation finished inside a window${age}` };
  });

export const noOperations: Rule = (points, run) => [
  ...nothingEnded(true, EXCLUSIVE)(points, run),
  ...nothingEnded(false, {
    nextStep:
      'Nothing was measured. See how long one takes with "Try once" (kilohertz try), then lengthen the window (--duration) or ask for a count (--ops).',
    inWindow:
      'Nothing was measured. See how long one takes with Try once in the SQL editor, then lengthen the Window or ask for a count of Operations, under Advanced.',
    offer: longerWindow,
  })(points, run),
];
