// Joins what was seen of the clients with what was seen of the server. A client only knows that it is waiting for an
// answer. That time is handed to whoever was seen working on one, and the rest of it stays unknown.
import { z } from 'zod';
import { sum } from '../base/collections.ts';
import { addWaits, scaledTo, totalMsOf, waitSchema, type Wait } from '../run/waits.ts';
import { sharingCores, type CoreUse } from './cores.ts';
import { renamed, type OwnWait } from './wait-names.ts';

/** An empty round trip within one machine takes up to this long, nearly all of it work at the two ends. */
const LOOPBACK_TRIP_MS = 0.1;

/** One thread over one stretch of time. Those of any threads, processes and machines merge by joining their lists. */
export const threadSeenSchema = z.object({
  role: z.enum(['clients', 'single-writer', 'queue-writers', 'load', 'listener']),
  watchedMs: z.number(),
  /** How often one of its clients was seen in the middle of an operation. */
  sightings: z.number(),
  waits: z.array(waitSchema),
  clients: z.number(),
  /** Calls into SQLite, or round trips to a server. */
  calls: z.number(),
  /** For a call that does nothing: how long it takes in SQLite, or how long the thread waits for a server. */
  emptyCallMs: z.number(),
  /** Time on a core and waiting for one, and SQLite's reads and writes. Absent where the OS does not say. */
  coreTimes: z.object({ runMs: z.number(), runnableMs: z.number() }).optional(),
  bytes: z.object({ readBytes: z.number(), writtenBytes: z.number() }).optional(),
});

export type ThreadSeen = z.output<typeof threadSeenSchema>;

/** The clients' backends over the same stretch. */
export interface ServerSeen {
  watchedMs: number;
  waits: Wait[];
  /** Absent unless they are on this machine. */
  coreTimes?: ThreadSeen['coreTimes'];
}

const named = (waits: readonly Wait[], name: OwnWait): Wait[] => waits.filter((wait) => wait.name === name);
const without = (waits: readonly Wait[], name: OwnWait): Wait[] => waits.filter((wait) => wait.name !== name);

/** From outside, the driver's work looks like SQLite's. A call that does nothing shows how much of it is the driver's. */
function withDriver({ waits, calls, emptyCallMs, coreTimes }: ThreadSeen): Wait[] {
  const computing = named(waits, 'computing');
  if (!coreTimes?.runMs || computing.length === 0) return waits;
  const computingMs = totalMsOf(computing);
  const runningMs = computingMs + totalMsOf(named(waits, 'script'));
  const driverMs = Math.min(computingMs, (runningMs * calls * emptyCallMs) / coreTimes.runMs);
  return [
    ...without(waits, 'computing'),
    ...scaledTo(computing, computingMs - driverMs),
    ...renamed(computing, driverMs, 'driver'),
  ];
}

/** The most that answers can have waited for this thread: a queue at a server that is busy for this share of the time. */
function mostBehindMs({ coreTimes, watchedMs, clients }: ThreadSeen): number {
  const busy = coreTimes ? Math.min(1, (coreTimes.runMs + coreTimes.runnableMs) / watchedMs) : 0;
  return watchedMs * Math.min(busy * clients, busy / (1 - busy));
}

const tripsMs = (threads: readonly ThreadSeen[], ofOne: (emptyCallMs: number) => number): number =>
  sum(threads.map(({ calls, emptyCallMs }) => calls * ofOne(emptyCallMs)));
const onWireMs = (threads: readonly ThreadSeen[]): number =>
  tripsMs(threads, (ms) => Math.max(0, ms - LOOPBACK_TRIP_MS));

function explainSent(sent: readonly Wait[], threads: readonly ThreadSeen[], server: ServerSeen): Wait[] {
  const inServer = scaledTo(server.waits, Math.min(totalMsOf(server.waits), totalMsOf(sent)));
  const outside = addWaits(sent).map((wait) => ({
    ...wait,
    ms: Math.max(0, wait.ms - totalMsOf(inServer.filter(({ statement }) => statement === wait.statement))),
  }));
  let leftMs = Math.max(0, totalMsOf(sent) - totalMsOf(inServer));
  const take = (ms: number, name: OwnWait): Wait[] => {
    const takenMs = Math.min(leftMs, ms);
    leftMs -= takenMs;
    return renamed(outside, takenMs, name);
  };

  const onWire = take(onWireMs(threads), 'round-trip');
  // A backend that has been sent a request goes on calling itself idle until it gets a core.
  const backendsMs = server.coreTimes ? server.coreTimes.runMs + server.coreTimes.runnableMs : 0;
  const wakingMs = Math.max(0, backendsMs - totalMsOf(named(inServer, 'computing')));
  const driverMs = sum(threads.map(mostBehindMs));
  // Both ends may be busy with one request at once, so neither's claim goes first.
  const granted = Math.min(1, leftMs / (wakingMs + driverMs || 1));
  return [
    ...inServer,
    ...onWire,
    ...take(wakingMs * granted, 'waking'),
    ...take(driverMs * granted, 'driver'),
    ...take(
      tripsMs(threads, (ms) => Math.min(ms, LOOPBACK_TRIP_MS)),
      'round-trip',
    ),
    ...take(leftMs, 'sent'),
  ];
}

export type MachineSeen = Pick<CoreUse, 'available' | 'busy'>;

/** Undefined where the OS does not say what each thread used. */
function coreUseOf(
  threads: readonly ThreadSeen[],
  server: ServerSeen | undefined,
  machine: MachineSeen,
): CoreUse | undefined {
  if (threads.some(({ coreTimes }) => !coreTimes)) return undefined;
  const coresOf = ({ coreTimes, watchedMs }: ThreadSeen | ServerSeen): number =>
    watchedMs > 0 ? coreTimes!.runMs / watchedMs : 0;
  const inSqlite = sum(
    threads.map((thread) => {
      const waits = withDriver(thread);
      const runningMs = totalMsOf((['computing', 'driver', 'script'] as const).flatMap((name) => named(waits, name)));
      return (coresOf(thread) * totalMsOf(named(waits, 'computing'))) / (runningMs || 1);
    }),
  );
  const database = server ? server.coreTimes && coresOf(server) : inSqlite || undefined;
  return { ...machine, own: sum(threads.map(coresOf)) - inSqlite, database };
}

/** The clients' time, once each: what a writer or a handler does for a client replaces that client's wait for it. */
export function attribute(threads: readonly ThreadSeen[], server?: ServerSeen, machine?: MachineSeen): Wait[] {
  const waitsOf = (...roles: ThreadSeen['role'][]): Wait[] =>
    threads.filter(({ role }) => roles.includes(role)).flatMap(withDriver);
  const [ofClients, ofWriters, ofLoad] = [
    waitsOf('clients', 'queue-writers'),
    waitsOf('single-writer'),
    waitsOf('load'),
  ];
  const forWriter = named(ofClients, 'writer');
  const served = [
    ...without(ofClients, 'writer'),
    ...scaledTo(forWriter, totalMsOf(forWriter) - totalMsOf(ofWriters)),
    ...ofWriters,
  ];
  const requests = named(ofLoad, 'request');
  const unservedMs = totalMsOf(requests) - totalMsOf(served) + totalMsOf(waitsOf('queue-writers'));
  const travellingMs = Math.min(unservedMs, onWireMs(threads.filter(({ role }) => role === 'load')));
  const isServerOurs = threads.some(({ role }) => role === 'listener');
  const connected = threads.filter(({ role, calls }) => role !== 'load' && calls > 0);
  const waits = addWaits([
    ...(server ? [...without(served, 'sent'), ...explainSent(named(served, 'sent'), connected, server)] : served),
    ...without(ofLoad, 'request'),
    ...renamed(requests, travellingMs, 'round-trip'),
    ...renamed(requests, unservedMs - travellingMs, isServerOurs ? 'http' : 'request'),
  ]);
  const use = machine && coreUseOf(threads, server, machine);
  return use ? sharingCores(waits, use) : waits;
}
