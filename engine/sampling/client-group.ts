import { clockMs } from '../../core/base/clock.ts';
import type { ServerDescription } from '../../core/contracts/route.ts';
import { remoteUrlOf } from '../../core/databases/target.ts';
import type { Series } from '../../core/run/run.ts';
import type { SeriesSpec, ThreadResult, Window } from '../../workers/messages.ts';
import { concurrencyKind } from '../../core/plan/concurrency.ts';
import { place, placeLoad, shareOut } from '../../core/plan/placement.ts';
import { HOST } from '../os/machine.ts';
import { shareOfWindow } from './process-group.ts';
import { databaseAssignments, loadAssignments } from './assignments.ts';
import type { ProcessOutcome } from './client-process-main.ts';
import { joinReadings, type Reading } from './reading.ts';
import type { Resources } from './resources.ts';
import { ThreadGroup } from './thread-group.ts';

const LEAD_MS_PER_PROCESS = 2;

/** Counters and histograms, with times from the call of `run`. Those of several groups merge by joining their lists. */
export interface Outcome {
  /** From the threads that ran the clients, with any writer thread beside them. */
  clients: ThreadResult[];
  /** From the threads of our own HTTP server. */
  server: ThreadResult[];
  /** The cores that other processes kept busy, with clients and as the HTTP server. */
  clientCores: number;
  serverCores: number | null;
  backlog: number;
}

/** One sample's clients, wherever they run. It is told no clock time, so it need not share our clock. */
export interface ClientGroup {
  /** The threads that have clients. */
  readonly threads: number;
  /** How far ahead a window must begin for every client to have heard of it. */
  readonly leadMs: number;
  /** Its processes other than this one. */
  readonly pids: number[];
  open(): Promise<void>;
  /** The window's moments count from now. */
  run(window: Window): Promise<Outcome>;
  /**
   * The next `steps` of a window with a `stepMs`, asked for once they have ended. With 0, only the totals. It answers
   * from the call of `run` until `close`, even after Stop. Several groups' readings merge with `joinReadings`.
   */
  read(steps: number): Promise<Reading>;
  /** What `run` would give if the window ended now, but for threads that are too busy to say. It too outlasts Stop. */
  peek(): Promise<Outcome>;
  countWrites(): Promise<number>;
  close(failed: boolean): Promise<void>;
}

export function describeServer({
  workloadName,
  database,
  access,
  concurrency,
  variables,
  facts,
}: Series): ServerDescription {
  return { workload: workloadName, database, access, concurrency, variables, facts };
}

const onClock = (window: Window, nowMs: number): Window => ({
  ...window,
  warmupStartMs: nowMs + window.warmupStartMs,
  startMs: nowMs + window.startMs,
  endMs: nowMs + window.endMs,
});

const since = (nowMs: number, results: ThreadResult[] = []): ThreadResult[] =>
  results.map((result) => ({ ...result, lastMs: result.lastMs - nowMs }));

/** Clients on this process's threads, with our HTTP server between them and the database if the series has one. */
function threadClients(resources: Resources, spec: SeriesSpec, clients: number): ClientGroup {
  const { series } = spec;
  const servers = series.http && !remoteUrlOf(series) ? resources.processesFor(series, clients) : undefined;
  const guarded = <T>(work: Promise<T>): Promise<T> => servers?.during(work) ?? work;
  const threads = (
    series.http ? placeLoad(series, clients, HOST.cores) : place(series, clients, HOST.cores).clientThreads
  ).length;
  let group: ThreadGroup | undefined;
  let nowMs = 0;
  const outcomeOf = (results: ThreadResult[], served: ProcessOutcome | undefined, backlog: number): Outcome => ({
    clients: since(nowMs, results),
    server: since(nowMs, served?.results),
    clientCores: 0,
    serverCores: served?.cores ?? null,
    backlog,
  });

  return {
    pids: servers?.pids ?? [],
    threads,
    leadMs: 3 + threads / 4 + (series.http ? 5 : 0) + (servers ? servers.pids.length - 1 : 0) * LEAD_MS_PER_PROCESS,

    async open() {
      // A port each, so that every server gets its share of the connections. The kernel would deal them by a hash.
      const ports = await servers?.open(spec, clients, {
        address: '127.0.0.1',
        port: 0,
        description: describeServer(series),
      });
      const urls = ports?.map((port) => `http://127.0.0.1:${port}`) ?? [remoteUrlOf(series)!];
      const assignments = series.http
        ? loadAssignments(series, clients, urls)
        : databaseAssignments(series, clients, 0);
      group = new ThreadGroup(spec, assignments.length, resources.context.signal);
      await guarded(group.open(assignments));
    },

    async run(relative) {
      nowMs = clockMs();
      const window = onClock(relative, nowMs);
      const load = group!.go(window).then(async (results) => {
        await servers?.endLoad();
        return results;
      });
      const [results, served] = await guarded(Promise.all([load, servers?.go(() => window)]));
      return outcomeOf(results, served, group!.backlog(window));
    },

    async read(steps) {
      const own = group!.read(steps);
      // The server counts only a queue's commits, and is watched only in steps. It has no schedule to fall behind.
      const hasNews = servers && (series.queue || steps > 0);
      return hasNews ? joinReadings([own, { ...(await servers.read(steps)), backlog: 0 }]) : own;
    },

    async peek() {
      const [results, served] = await Promise.all([group!.peek(), servers?.peek()]);
      return outcomeOf(results, served, group!.read(0).backlog);
    },

    countWrites: () => (servers ?? group!).countWrites(),

    async close(failed) {
      await group?.close();
      await servers?.close(failed);
    },
  };
}

/** Clients in processes of their own, which share nothing but the database. */
function processClients(resources: Resources, spec: SeriesSpec, clients: number): ClientGroup {
  const group = resources.processesFor(spec.series, clients);
  const clientsOfEach = shareOut(clients, clients, group.pids.length).map((share) => share.clients);
  const threads = place(spec.series, clients, HOST.cores).clientThreads.length;
  let nowMs = 0;
  const outcomeOf = ({ results, cores, backlog }: ProcessOutcome): Outcome => ({
    clients: since(nowMs, results),
    server: [],
    clientCores: cores,
    serverCores: null,
    backlog,
  });
  return {
    pids: group.pids,
    threads,
    leadMs: 5 + threads / 4 + group.pids.length * LEAD_MS_PER_PROCESS,
    open: async () => void (await group.open(spec, clients)),
    async run(relative) {
      nowMs = clockMs();
      return outcomeOf(await group.go((index) => shareOfWindow(onClock(relative, nowMs), index, clientsOfEach)));
    },
    read: (steps) => group.read(steps),
    peek: async () => outcomeOf(await group.peek()),
    countWrites: () => group.countWrites(),
    close: (failed) => group.close(failed),
  };
}

export function clientGroupFor(resources: Resources, spec: SeriesSpec, clients: number): ClientGroup {
  const isInProcesses = concurrencyKind(spec.series) === 'processes' && !spec.series.http;
  // Clients never run the set-up, and it may be megabytes for each of them to be sent.
  const lean = { ...spec, workload: { ...spec.workload, setup: '' } };
  return (isInProcesses ? processClients : threadClients)(resources, lean, clients);
}
