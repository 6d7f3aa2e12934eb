// Clients on other machines. Each agent gets its share of them, and of the rate or the count, and is told the window on
// its own clock. A window counts only if every agent was there for all of it.
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { z } from 'zod';
import { clockMs } from '../../core/base/clock.ts';
import { maxBy, sum } from '../../core/base/collections.ts';
import { InputError, messageOf } from '../../core/base/errors.ts';
import { validate } from '../../core/base/validate.ts';
import type { Fleet } from '../../core/contracts/engine.ts';
import { remoteUrlOf } from '../../core/databases/target.ts';
import { parseListen } from '../../core/plan/machines.ts';
import { shareOut, type ThreadShare } from '../../core/plan/placement.ts';
import type { Plan } from '../../core/plan/plan.ts';
import type { SeriesSpec, Window } from '../../workers/messages.ts';
import { atMost, unlessAborted } from '../os/waiting.ts';
import { REPLIES, type Opened, type Report } from './agent-replies.ts';
import type { ClientGroup, Outcome } from './client-group.ts';
import { shareOfWindow } from './process-group.ts';
import { joinReadings } from './reading.ts';

const PINGS = 5;
const LEAD_MS = 40;
const LEAD_MS_PER_AGENT = 0.5;
const MOST_MISSES = 3;
const STOPPED_CLOSE_MS = 1000;

type Question = keyof typeof REPLIES;

/** The agents of one run. */
export class Agents {
  /** The HTTP server answers only those who have it. */
  readonly token = randomBytes(16).toString('hex');
  readonly names: string[];
  /** Grows each time that an agent misses part of a window. */
  leadMs = LEAD_MS;
  private readonly fleet: Fleet;
  private readonly address: string | undefined;
  private missesInARow = 0;

  constructor(fleet: Fleet, { names, address }: Awaited<ReturnType<Fleet['join']>>) {
    this.fleet = fleet;
    this.names = names;
    this.address = address;
  }

  /** Those that have no client sit the sample out. */
  sharesOf(clients: number): ThreadShare[] {
    return shareOut(clients, clients, Math.min(clients, this.names.length));
  }

  listening({ listen }: Plan): { address: string; port: number; token: string } {
    const { address, port } = listen ? parseListen(listen) : { address: this.address, port: 0 };
    if (address) return { address, port, token: this.token };
    throw new InputError('Say with --listen at which address the agents reach this machine.', 'listen');
  }

  async ask<Name extends Question>(
    agent: number,
    name: Name,
    ...parameters: unknown[]
  ): Promise<z.output<(typeof REPLIES)[Name]>> {
    const reply = await this.fleet.ask(agent, name, parameters);
    try {
      return validate(REPLIES[name], reply, true) as z.output<(typeof REPLIES)[Name]>;
    } catch (error) {
      throw new Error(`${this.names[agent]} sent a damaged reply (${messageOf(error)}).`, { cause: error });
    }
  }

  /** Its clock less ours, from the quickest of a few exchanges. That is wrong by half the exchange at most. */
  async clockOf(agent: number): Promise<{ offsetMs: number; errorMs: number }> {
    const readings = [];
    while (readings.length < PINGS) {
      const sentMs = clockMs();
      const theirMs = await this.ask(agent, 'clock');
      const errorMs = (clockMs() - sentMs) / 2;
      readings.push({ offsetMs: theirMs - sentMs - errorMs, errorMs });
    }
    return maxBy(readings, ({ errorMs }) => -errorMs)!;
  }

  noteWindow(missedBy: number): void {
    if (missedBy < 0) return void (this.missesInARow = 0);
    this.leadMs = Math.min(5000, this.leadMs * 4);
    if (++this.missesInARow > MOST_MISSES)
      throw new Error(
        `${this.names[missedBy]} was late, paused or cut off in ${this.missesInARow} tries at one sample. Check it and its link.`,
      );
  }
}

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
