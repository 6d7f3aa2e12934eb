// Who is to blame for the wait for a core. Where clients queue says little of that: a few client threads stand behind
// many backends, and every answer then waits for them. What each side used of the cores says what its absence would give.
import { addWaits, scaledTo, totalMsOf, type Wait } from '../run/waits.ts';
import { renamed, type OwnWait } from './wait-names.ts';

/** In cores, over one stretch of time on the machine that has the clients. */
export interface CoreUse {
  available: number;
  busy: number;
  /** Kilohertz's threads, less any time inside SQLite. */
  own: number;
  /** Undefined where the server's processes cannot be seen. */
  database: number | undefined;
}

const isOurs = ({ share, name }: Wait): boolean => share === 'client' && name !== 'sleep';
const isTheirs = ({ share }: Wait): boolean => share === 'cpu';

/**
 * Of the time on a core or waiting for one, ours is at least our part of the cores, and at most all that the database
 * leaves of them. On a full machine the two meet.
 */
export function sharingCores(waits: readonly Wait[], { available, busy, own, database }: CoreUse): Wait[] {
  // A server that cannot be seen may be whatever else keeps this machine busy, as one in a container is.
  const theirs = database ?? Math.max(0, busy - own);
  const cores = own + theirs + Math.max(0, available - busy);
  const [ourMs, theirMs] = [totalMsOf(waits.filter(isOurs)), totalMsOf(waits.filter(isTheirs))];
  if (own <= 0 || ourMs + theirMs === 0) return [...waits];
  const [least, most] = [database === undefined ? 0 : own / cores, 1 - theirs / cores];
  const dueMs = Math.min(most * (ourMs + theirMs), Math.max(least * (ourMs + theirMs), ourMs));
  const [isGiving, name]: [typeof isOurs, OwnWait] = dueMs < ourMs ? [isOurs, 'core'] : [isTheirs, 'crowding'];
  const [giving, movedMs] = [waits.filter(isGiving), Math.abs(dueMs - ourMs)];
  return addWaits([
    ...waits.filter((wait) => !isGiving(wait)),
    ...scaledTo(giving, totalMsOf(giving) - movedMs),
    ...renamed(giving, movedMs, name),
  ]);
}
