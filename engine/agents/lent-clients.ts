// The agent's side of a client group whose run is on another machine. Moments are on this machine's clock.
import { once } from 'node:events';
import { connect, type NetConnectOpts } from 'node:net';
import { hostname } from 'node:os';
import { clockMs } from '../../core/base/clock.ts';
import { codeOf, InputError, messageOf } from '../../core/base/errors.ts';
import { median } from '../../core/base/statistics.ts';
import type { PostgresLogin } from '../../core/databases/postgres-client.ts';
import { parsePlan } from '../../core/plan/plan.ts';
import type { StoredHistogram } from '../../core/run/sample.ts';
import type { SeriesSpec, Window } from '../../workers/messages.ts';
import { availableCores, HOST } from '../os/machine.ts';
import { cpuProbe } from '../probes/cpu-probe.ts';
import { pauseProbe } from '../probes/pause.ts';
import type { Metrics, Watched } from '../probes/probe.ts';
import type { Opened, Report } from '../sampling/agent-replies.ts';
import { ownClients, type ClientGroup, type Outcome } from '../sampling/client-group.ts';
import { checkMachineCanCarry } from '../sampling/preflight.ts';
import type { Reading } from '../sampling/reading.ts';
import { Resources } from '../sampling/resources.ts';

const HANDSHAKES = 5;
const CONNECT_MS = 10_000;
const STALL_MS = 1000;

/** JSON has no Infinity. */
export type SentWindow = Omit<Window, 'endMs'> & { endMs: number | null };

export type LentApi = {
  clock(): number;
  open(spec: SeriesSpec, clients: number, urls: string[], callersHostname: string): Promise<Opened>;
  run(window: SentWindow): Promise<Report>;
  read(steps: number): Promise<Reading>;
  peek(): Promise<Report>;
  countWrites(): Promise<number>;
  close(failed: boolean): Promise<void>;
};

function serverOf({ endpoint }: SeriesSpec, [url]: string[]): { host: string; port: number } {
  if (!url) return endpoint.address as PostgresLogin;
  const { hostname: host, port } = new URL(url);
  return { host: host.replace(/^\[|\]$/g, ''), port: Number(port || 80) };
}

/** A TCP handshake is one round trip, with none of the server's own work in it. */
async function measureRoundTripMs(host: string, port: number): Promise<number> {
  let target: NetConnectOpts = host.startsWith('/') ? { path: `${host}/.s.PGSQL.${port}` } : { host, port };
  const times: number[] = [];
  while (times.length < HANDSHAKES) {
    const startMs = clockMs();
    const socket = connect(target);
    try {
      await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_MS) });
      times.push(clockMs() - startMs);
      // So that only the first looks the name up.
      if (socket.remoteAddress) target = { host: socket.remoteAddress, port };
    } catch (error) {
      const why = codeOf(error) === 'ABORT_ERR' ? 'no answer' : (codeOf(error) ?? messageOf(error));
      throw new Error(
        `Cannot reach ${host} port ${port} (${why}). Give an address that it can reach, and open the port to it.`,
        { cause: error },
      );
    } finally {
      socket.destroy();
    }
  }
  return median(times);
}

export function lentClients(recentOutageMs: () => number | undefined): { api: LentApi; end(): Promise<void> } {
  const stopper = new AbortController();
  const given = { plan: parsePlan({}), passwords: {}, programs: new Map(), signal: stopper.signal, report() {} };
  let resources: Resources | undefined;
  const roundTripsMs = new Map<string, number>();
  let group: ClientGroup | undefined;
  let watched: Watched;
  let server: { host: string; port: number };
  let originMs = 0;
  let readCpu: () => Metrics | Promise<Metrics>;
  let stopPauseProbe: (() => Metrics | Promise<Metrics>) | undefined;
  /** How long it missed of the window, by hearing of it late, being paused or being cut off. */
  let missedMs: number | undefined;

  async function checkPauses(goesOn: boolean): Promise<void> {
    const stop = stopPauseProbe;
    stopPauseProbe = stop && goesOn ? pauseProbe(watched) : undefined;
    const pauseMs = (await stop?.())?.pauseMs;
    missedMs ??= pauseMs;
  }

  /** Clients that stalled while the caller too was out of reach were stalled by the network, not by the server. */
  function checkOutages(latencies: StoredHistogram[]): void {
    if (latencies.some(({ maxMs }) => maxMs >= STALL_MS)) missedMs ??= recentOutageMs();
  }

  async function reportOf(outcome: Outcome): Promise<Report> {
    const { clientCores = 0, machineCores = 0 } = await readCpu();
    const [clients, available] = [clientCores + outcome.clientCores, availableCores()];
    const cpu = { clients, available, machine: Math.min(available, Math.max(clients, machineCores)) };
    return { results: outcome.clients, backlog: outcome.backlog, originMs, cpu, missedMs };
  }

  const api: LentApi = {
    clock: clockMs,

    async open(spec, clients, urls, callersHostname) {
      const { host, port } = (server = serverOf(spec, urls));
      // There may well be a server at that address here, and it would be the wrong one.
      if (/^(\/|localhost$|127\.|::1$)/.test(host) && hostname() !== callersHostname)
        throw new InputError(
          `To an agent, ${host} is its own machine. Give an address of the server that it can reach, in the URL or with --listen.`,
        );
      const key = `${host} ${spec.series.http === true || port}`;
      if (!roundTripsMs.has(key)) roundTripsMs.set(key, await measureRoundTripMs(host, port));
      // The limit on cores is the server's. HTTP clients would leave it half of them, and it is not here.
      const series = { ...spec.series, cores: urls[0] ? 2 * HOST.cores : undefined };
      checkMachineCanCarry([{ ...series, http: urls[0] ?? false }], clients);
      watched = { series: { ...series, cores: undefined }, databasePids: [] as number[] } as unknown as Watched;
      group = ownClients((resources ??= new Resources(given, [])), { ...spec, series }, clients);
      await group.open(urls);
      return { threads: group.threads, leadMs: group.leadMs, roundTripMs: roundTripsMs.get(key)! };
    },

    async run(sent) {
      const { warmupStartMs, startMs } = sent;
      const endMs = sent.endMs ?? Infinity;
      readCpu = cpuProbe({ ...watched, startMs, endMs });
      stopPauseProbe = pauseProbe(watched);
      originMs = clockMs();
      missedMs = originMs > startMs ? originMs - startMs : undefined;
      const relative = {
        warmupStartMs: warmupStartMs - originMs,
        startMs: startMs - originMs,
        endMs: endMs - originMs,
      };
      const outcome = await group!.run({ ...sent, ...relative }).finally(() => checkPauses(false));
      checkOutages(outcome.clients.flatMap(({ latency, cutOff }) => [latency, cutOff]));
      // Requests that went unanswered are the server's failures only if it can still be reached.
      if (outcome.clients.some(({ errors }) => errors.HTTP_TIMEOUT)) await measureRoundTripMs(server.host, server.port);
      return reportOf(outcome);
    },

    async read(steps) {
      const reading = await group!.read(steps);
      if (steps === 0) return reading;
      await checkPauses(true);
      checkOutages(reading.steps.map(({ latency }) => latency));
      if (missedMs !== undefined) throw new Error('It was late, paused or cut off, which broke the window.');
      return reading;
    },

    peek: async () => reportOf(await group!.peek()),
    countWrites: () => group!.countWrites(),

    async close(failed) {
      // A failure ends the run, and this ends a window that is under way.
      if (failed) stopper.abort();
      const closing = group;
      group = undefined;
      await closing?.close(failed);
    },
  };

  async function end(): Promise<void> {
    await api.close(true);
    await resources?.close();
  }
  return { api, end };
}
