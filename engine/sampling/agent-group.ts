// Clients on other machines. Each agent gets its share of them, and of the rate or the count, and is told the window on
// its own clock. A window counts only if every agent was there for all of it.
import { hostname } from 'node:os';
import { clockMs } from '../../core/base/clock.ts';
import { sum } from '../../core/base/collections.ts';
import { remoteUrlOf } from '../../core/databases/target.ts';
import type { SeriesSpec, Window } from '../../workers/messages.ts';
import { atMost, unlessAborted } from '../os/waiting.ts';
import type { Opened, Report } from './agent-replies.ts';
import type { Agents } from './agents.ts';
import type { ClientGroup, Outcome } from './client-group.ts';
import { shareOfWindow } from './process-group.ts';
import { joinReadings } from './reading.ts';

const LEAD_MS_PER_AGENT = 0.5;
const STOPPED_CLOSE_MS = 1000;

export function agentClients(agents: Agents, signal: AbortSignal, spec: SeriesSpec, clients: number): ClientGroup {
  const shares = agents.sharesOf(clients);
  const clientsOfEach = shares.map((share) => share.clients);
  const onAll = <T>(call: (agent: number) => Promise<T>): Promise<T[]> =>
    Promise.all(shares.map((_, agent) => call(agent)));
  let members: (Opened & { offsetMs: number; errorMs: number })[] = [];
  let nowMs = 0;

  function outcomeOf(reports: Report[]): Outcome {
    const lateMs = reports.map(({ results }) => {
      const seen = results.flatMap((result) => result.lateMs ?? []);
      return seen.length > 0 ? Math.min(...seen) : 0;
    });
    const firstMs = Math.min(...lateMs);
    return {
      clients: reports.flatMap(({ results, originMs }, agent) =>
        results.map((result) => ({ ...result, lastMs: result.lastMs + originMs - members[agent]!.offsetMs - nowMs })),
      ),
      server: [],
      clientCores: 0,
      serverCores: null,
      backlog: sum(reports.map(({ backlog }) => backlog)),
      pauseMs: reports.find(({ missedMs }) => missedMs !== undefined)?.missedMs,
      agents: reports.map(({ results, cpu }, agent) => ({
        name: agents.names[agent]!,
        clients: clientsOfEach[agent]!,
        threads: members[agent]!.threads,
        ops: sum(results.map(({ timeline }) => sum(timeline.ops))),
        cpu,
        roundTripMs: members[agent]!.roundTripMs,
        beganMs: lateMs[agent]! - firstMs,
        clockErrorMs: members[agent]!.errorMs,
      })),
    };
  }

  function windowFor(agent: number, relative: Window): Window {
    const window = shareOfWindow(relative, agent, clientsOfEach);
    const shiftMs = nowMs + members[agent]!.offsetMs;
    const { warmupStartMs, startMs, endMs } = window;
    return { ...window, warmupStartMs: warmupStartMs + shiftMs, startMs: startMs + shiftMs, endMs: endMs + shiftMs };
  }

  /** A reply that lacks some of what was asked for would make a smaller number. */
  function whole<T>(agent: number, reply: T, isWhole: boolean): T {
    if (isWhole) return reply;
    throw new Error(`${agents.names[agent]} sent only part of what it measured.`);
  }

  return {
    pids: [],
    agents: shares.length,
    get threads() {
      return sum(members.map(({ threads }) => threads));
    },
    get leadMs() {
      const slowestMs = Math.max(...members.map(({ leadMs, errorMs }) => leadMs + 4 * errorMs));
      return agents.leadMs + slowestMs + shares.length * LEAD_MS_PER_AGENT;
    },

    async open(urls = [remoteUrlOf(spec.series) ?? []].flat()) {
      const opening = onAll((agent) => {
        const seeding = { ...spec.seeding, part: { firstClient: shares[agent]!.firstClient, clients } };
        return agents.ask(agent, 'open', { ...spec, seeding }, clientsOfEach[agent], urls, hostname());
      });
      const opened = await unlessAborted(opening, signal);
      // Once all are idle, so that no exchange waits behind another's connecting.
      const clocks = onAll((agent) => agents.clockOf(agent));
      members = (await unlessAborted(clocks, signal)).map((clock, agent) => ({ ...opened[agent]!, ...clock }));
    },

    async run(relative) {
      nowMs = clockMs();
      const running = onAll(async (agent) => {
        const report = await agents.ask(agent, 'run', windowFor(agent, relative));
        return whole(agent, report, report.results.length >= members[agent]!.threads);
      });
      const reports = await unlessAborted(running, signal);
      agents.noteWindow(reports.findIndex(({ missedMs }) => missedMs !== undefined));
      return outcomeOf(reports);
    },

    read: (steps) =>
      onAll(async (agent) => {
        const reading = await agents.ask(agent, 'read', steps);
        return whole(agent, reading, reading.steps.length === steps);
      }).then(joinReadings),
    peek: () => onAll((agent) => agents.ask(agent, 'peek')).then(outcomeOf),
    countWrites: () => unlessAborted(agents.ask(0, 'countWrites'), signal),

    async close(failed) {
      // The sample is whole by now. An agent that is lost here fails the next.
      const closing = Promise.allSettled(shares.map((_, agent) => agents.ask(agent, 'close', failed)));
      await (failed ? atMost(STOPPED_CLOSE_MS, closing) : unlessAborted(closing, signal).catch(() => {}));
    },
  };
}
