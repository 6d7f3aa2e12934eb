import { own } from '../base/collections.ts';
import { scaledTo, type Share, type Wait } from '../run/waits.ts';

/** Each share's name in a legend, and what follows "the time is spent". */
export const SHARE_WORDS: Record<Share, { label: string; doing: string }> = {
  cpu: { label: 'CPU', doing: 'computing in the database, or waiting for a core' },
  flush: { label: 'Flush', doing: 'waiting for a flush to disk' },
  io: { label: 'Other I/O', doing: 'reading and writing files' },
  lock: { label: 'Lock', doing: 'waiting for another client inside the database' },
  access: { label: 'Access', doing: "waiting for the application's own lock, pool or queue" },
  network: { label: 'Network', doing: 'on round trips' },
  client: { label: 'Client', doing: 'in Kilohertz itself, not in the database' },
  unknown: { label: 'Unknown', doing: 'where it could not be seen' },
};

/** The waits that are not PostgreSQL's own events. Their names are stored. */
const OWN_WAITS = {
  computing: ['cpu', 'Computing, or waiting for a core'],
  waking: ['cpu', 'Waking to read a request'],
  core: ['cpu', 'Waiting for a core that the database is using'],
  flush: ['flush', 'Flushing a file'],
  read: ['io', 'Reading a file'],
  write: ['io', 'Writing a file'],
  'page-fault': ['io', 'Waiting for a mapped page'],
  busy: ['lock', "Asleep until SQLite's lock is free"],
  mutex: ['lock', 'Waiting for a mutex inside SQLite'],
  turn: ['access', "Waiting for the application's lock or pool"],
  writer: ['access', 'Waiting for the single writer'],
  queue: ['access', 'Waiting for room in the queue'],
  latency: ['network', 'The added latency'],
  'round-trip': ['network', 'On the way to the server and back'],
  script: ['client', 'Running the script, or waiting for its thread'],
  driver: ['client', 'In the driver'],
  crowding: ['client', 'Waiting for a core that Kilohertz is using'],
  sleep: ['client', "In the script's \\sleep"],
  http: ['client', 'In the HTTP server and its load generator'],
  call: ['unknown', 'Inside SQLite'],
  sent: ['unknown', 'Sent, and not seen in the server'],
  request: ['unknown', 'Waiting for the HTTP server'],
} as const satisfies Record<string, [Share, string]>;

export type OwnWait = keyof typeof OWN_WAITS;

export const ownWait = (name: OwnWait, ms: number, statement?: number): Wait => ({
  share: OWN_WAITS[name][0],
  name,
  statement,
  ms,
});

/** The same waits, in proportion, adding up to `ms` and going by `name`. */
export const renamed = (waits: readonly Wait[], ms: number, name: OwnWait): Wait[] =>
  scaledTo(waits, ms).map((wait) => ownWait(name, wait.ms, wait.statement));

export const waitLabel = (name: string): string => own(OWN_WAITS, name)?.[1] ?? name;

/** The first that matches. Many names changed their case in version 17. */
const POSTGRES_SHARES: [RegExp, Share][] = [
  [/^(IO:.*Sync|LWLock:WALWrite|IPC:SyncRep|Timeout:CommitDelay)$/i, 'flush'],
  [/^IO:|:BufferIO$/i, 'io'],
  [/^(Lock|LWLock|BufferPin):|^IPC:(.*GroupUpdate|BtreePage|SafeSnapshot)$|^Timeout:SpinDelay$/i, 'lock'],
  // The leader of a parallel query, while its workers compute.
  [/^IPC:(ExecuteGather|AppendReady|BgWorker|Parallel|Hash|MessageQueue)/i, 'cpu'],
  [/^Client:/i, 'network'],
];

/** `event` is a type and a name. With a `walSyncMethod` such as open_datasync, the write is itself the flush. */
export function postgresShare(event: string, walSyncMethod = ''): Share {
  if (/^IO:WALWrite$/i.test(event) && walSyncMethod.startsWith('open_')) return 'flush';
  return POSTGRES_SHARES.find(([pattern]) => pattern.test(event))?.[1] ?? 'unknown';
}
