import { clockMs } from '../../core/base/clock.ts';
import type { ServerDescription } from '../../core/contracts/route.ts';
import { remoteUrlOf } from '../../core/databases/target.ts';
import type { Series } from '../../core/run/run.ts';
import type { AgentPart } from '../../core/run/sample.ts';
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
const LOOPBACK = { address: '127.0.0.1', port: 0, token: undefined };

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
  /** Where the clients ran on other machines, whose cores are not counted above. */
  agents?: AgentPart[];
  /** How long one of those missed of the window, which must then be taken again. */
  pauseMs?: number;
}

/** One sample's clients, wherever they run. It is told no clock time, so it need not share our clock. */
export interface ClientGroup {
  /** The threads that have clients. */
  readonly threads: number;
  /** How far ahead a window must begin for every client to have heard of it. */
  readonly leadMs: number;
  /** Its processes other than this one. */
  readonly pids: number[];
  /** How many other machines it is on. */
  readonly agents?: number;
  /** `urls` are those of our HTTP server. */
  open(urls?: string[]): Promise<void>;
  /** The window's moments count from now. */
  run(window: Window): Promise<Outcome>;
  /**
   * The next `steps` of a window with a `stepMs`, asked for once they have ended. With 0, only the totals. It answers
   * from the call of `run` until `close`, even after Stop. Several groups' readings merge with `joinReadings`.
   */
  read(steps: number): Promise<Reading>;
  /** What `run` would give if the window ended now, but for threads that are too busy to say. It too outlasts Stop. */
  peek(): Promise<Outcome>;
  /** Gives an open window its end, on our clock. Only clients on this machine that use the database can be told. */
  endAt?(endMs: number): Promise<void>;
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

/** Clients on this process's threads, which use the database or send HTTP. */
function threadClients(resources: Resources, spec: SeriesSpec, clients: number): ClientGroup {
  const { series } = spec;
  const threads = (
    series.http ? placeLoad(series, clients, HOST.cores) : place(series, clients, HOST.cores).clientThreads
  ).length;
  let group: ThreadGroup | undefined;
  let nowMs = 0;
  const outcomeOf = (results: ThreadResult[], backlog: number): Outcome => ({
    clients: since(nowMs, results),
    server: [],
    clientCores: 0,
    serverCores: null,
    backlog,
  });

  return {
    pids: [],
    threads,
    leadMs: 3 + threads / 4 + (series.http ? 5 : 0),

    async open(urls = [remoteUrlOf(series)!]) {
      const assignments = series.http
        ? loadAssignments(series, clients, urls)
        : databaseAssignments(series, clients, 0);
      group = new ThreadGroup(spec, assignments.length, resources.context.signal);
      await group.open(assignments);
    },

    async run(relative) {
      nowMs = clockMs();
      const window = onClock(relative, nowMs);
      return outcomeOf(await group!.go(window), group!.backlog(window));
    },

    read: (steps) => Promise.resolve(group!.read(steps)),
    peek: async () => outcomeOf(await group!.peek(), group!.read(0).backlog),
    endAt: (endMs) => Promise.resolve(group!.endAt(endMs)),
    countWrites: () => group!.countWrites(),
    close: async () => group?.close(),
  };
}

/** Our HTTP server, between `load` and the database. */
export function behindServer(resources: Resources, spec: SeriesSpec, clients: number, load: ClientGroup): ClientGroup {
  const { series } = spec;
  const servers = resources.processesFor(series, clients);
  const { address, port, token } = resources.agents?.listening(resources.context.plan) ?? LOOPBACK;
  let nowMs = 0;
  const joined = ([outcome, served]: [Outcome, ProcessOutcome]): Outcome => ({
    ...outcome,
    server: since(nowMs, served.results),
    serverCores: served.cores,
  });

  return {
    pids: servers.pids,
    agents: load.agents,
    get threads() {
      return load.threads;
    },
    get leadMs() {
      return load.leadMs + (servers.pids.length - 1) * LEAD_MS_PER_PROCESS;
    },

    async open() {
      // A port each, so that every server gets its share of the connections. The kernel deals those of one by a hash.
      const sharesPort = port !== 0 && servers.pids.length > 1;
      const description = describeServer(series);
      const ports = await servers.open(spec, clients, { address, port, token, sharesPort, description });
      const origin = `http://${token ? `${token}@` : ''}${address.includes(':') ? `[${address}]` : address}`;
      await servers.during(load.open(ports.map((each) => `${origin}:${each}`)));
    },

    async run(relative) {
      nowMs = clockMs();
      const loading = load.run(relative).then(async (outcome) => {
        await servers.endLoad();
        return outcome;
      });
      return joined(await servers.during(Promise.all([loading, servers.go(() => onClock(relative, nowMs))])));
    },

    async read(steps) {
      const own = await load.read(steps);
      // The server counts only a queue's commits, and is watched only in steps. It has no schedule to fall behind.
      return series.queue || steps > 0 ? joinReadings([own, { ...(await servers.read(steps)), backlog: 0 }]) : own;
    },

    peek: () => Promise.all([load.peek(), servers.peek()]).then(joined),
    countWrites: () => servers.countWrites(),

    async close(failed) {
      await load.close(failed);
      await servers.close(failed);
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
    endAt: (endMs) => group.endAt(endMs),
    countWrites: () => group.countWrites(),
    close: (failed) => group.close(failed),
  };
}

/** Clients on this machine. */
export function ownClients(resources: Resources, spec: SeriesSpec, clients: number): ClientGroup {
  const isInProcesses = concurrencyKind(spec.series) === 'processes' && !spec.series.http;
  return (isInProcesses ? processClients : threadClients)(resources, spec, clients);
}
