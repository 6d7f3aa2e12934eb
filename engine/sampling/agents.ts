import { randomBytes } from 'node:crypto';
import type { z } from 'zod';
import { clockMs } from '../../core/base/clock.ts';
import { maxBy } from '../../core/base/collections.ts';
import { InputError, messageOf } from '../../core/base/errors.ts';
import { validate } from '../../core/base/validate.ts';
import type { Fleet } from '../../core/contracts/engine.ts';
import { parseListen } from '../../core/plan/machines.ts';
import { shareOut, type ThreadShare } from '../../core/plan/placement.ts';
import type { Plan } from '../../core/plan/plan.ts';
import { REPLIES } from './agent-replies.ts';

const PINGS = 5;
const LEAD_MS = 40;
const LONGEST_LEAD_MS = 5000;
const MOST_MISSES = 3;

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

  /** Given an agent that missed part of the window, or -1. */
  noteWindow(missedBy: number): void {
    if (missedBy < 0) return void (this.missesInARow = 0);
    this.leadMs = Math.min(LONGEST_LEAD_MS, this.leadMs * 4);
    if (++this.missesInARow > MOST_MISSES)
      throw new Error(
        `${this.names[missedBy]} was late, paused or cut off in ${this.missesInARow} tries at one sample. Check it and its link.`,
      );
  }
}
