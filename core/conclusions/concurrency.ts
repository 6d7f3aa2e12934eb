import { databaseOf } from '../databases/index.ts';
import { CONCURRENCIES, concurrencyKind, type ConcurrencyKind } from '../plan/concurrency.ts';
import { meanMs } from '../run/histogram.ts';
import { meanWaitMs, type Point } from '../run/points.ts';
import { kind } from './statement.ts';

/** Figures that are known to come out differently in another kind of application. */
interface ConcurrencyCaveat {
  cause: 'shared read locks' | 'hand-offs';
  holdsFor: ConcurrencyKind;
  other: ConcurrencyKind;
}

const HAND_OFF_SHARE = 0.2;

/** Connections in one process share the WAL's read locks, so readers that overlap skip a system call. */
const sharesReadLocks = ({ series, threads }: Point): boolean =>
  databaseOf(series).isEmbedded &&
  !series.http &&
  threads > 1 &&
  series.facts?.settings.journal_mode === 'WAL' &&
  series.facts.statements.some(({ writes, text }) => !writes && /\bfrom\b/i.test(text));

/** Each of these writes waits for another thread to wake. */
function waitsOnHandOffs(point: Point): boolean {
  const { series, clients, latency } = point;
  if (!series.facts?.statements.some(({ writes }) => writes)) return false;
  if (series.access === 'single-writer') return databaseOf(series).isEmbedded;
  return (
    series.access === 'rwlock' && clients > 1 && (meanWaitMs(point) ?? 0) > HAND_OFF_SHARE * (meanMs(latency) ?? 0)
  );
}

/** Nothing is said of a kind that the run also measured. */
function caveatsOf(points: readonly Point[]): ConcurrencyCaveat[] {
  const measured = new Set(points.map(({ series }) => concurrencyKind(series)));
  const reader = points.find((point) => concurrencyKind(point.series) !== 'processes' && sharesReadLocks(point));
  const waiter = points.find((point) => concurrencyKind(point.series) === 'threads' && waitsOnHandOffs(point));
  const caveats: (ConcurrencyCaveat | undefined)[] = [
    reader && {
      cause: 'shared read locks',
      holdsFor: concurrencyKind(reader.series),
      other: 'processes',
    },
    waiter && { cause: 'hand-offs', holdsFor: 'threads', other: 'tasks' },
  ];
  return caveats.filter((each) => each !== undefined).filter(({ other }) => !measured.has(other));
}

const CAUSES = {
  'shared read locks': "SQLite's readers share their locks inside one process, and can be much slower in several",
  'hand-offs': 'writes wait here to be handed from one thread to another, which tasks avoid',
};

export const concurrencyCaveats = kind(
  (_, points) => caveatsOf(points),
  ({ holdsFor, other, cause }) => ({
    place: 'qualifies',
    text: `This holds for ${holdsFor} (${CONCURRENCIES[holdsFor]}): ${CAUSES[cause]}. For ${CONCURRENCIES[other]}, vary concurrency over ${holdsFor} and ${other}.`,
  }),
);
