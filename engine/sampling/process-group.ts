import { sum } from '../../core/base/collections.ts';
import type { SeriesSpec, Window } from '../../workers/messages.ts';
import { whileAlive, type Child } from '../os/child.ts';
import { atMost, unlessAborted } from '../os/waiting.ts';
import type { Listening } from './assignments.ts';
import type { ClientProcessApi, ProcessOutcome } from './client-process-main.ts';
import { joinReadings, type Reading } from './reading.ts';

const STOPPED_CLOSE_MS = 300;
const CLOSE_MS = 60_000;

/**
 * Processes share no counter, so each gets its clients' part of a count or a rate. Operations are dealt in rounds, one
 * to each client: every process's first client, then every second one, and so on. Shares differ by one client at most.
 */
export function shareOfWindow(window: Window, index: number, clientsOfEach: readonly number[]): Window {
  const { ops, rate, poisson, warmupStartMs, endMs } = window;
  const [clients, own, fewest] = [sum(clientsOfEach), clientsOfEach[index]!, Math.min(...clientsOfEach)];
  const largerBefore = clientsOfEach.slice(0, index).filter((each) => each > fewest).length;
  const turns = Array.from(
    { length: own },
    (_, at) => at * clientsOfEach.length + (at < fewest ? index : largerBefore),
  );
  const gapMs = rate === undefined || poisson ? 0 : 1000 / rate;
  const takesUnevenTurns = gapMs > 0 && fewest * clientsOfEach.length < clients;
  return {
    ...window,
    warmupStartMs: Math.min(endMs, warmupStartMs + index * gapMs),
    ops: ops && Math.floor(ops / clients) * own + turns.filter((turn) => turn < ops % clients).length,
    rate: rate && (rate * own) / clients,
    shiftsMs: takesUnevenTurns ? turns.map((turn, at) => (turn - index - (at * clients) / own) * gapMs) : undefined,
  };
}

const joinOutcomes = (all: readonly ProcessOutcome[]): ProcessOutcome => ({
  results: all.flatMap(({ results }) => results),
  cores: sum(all.map(({ cores }) => cores)),
  backlog: sum(all.map(({ backlog }) => backlog)),
});

/** The processes of one sample. They read one monotonic clock, so a window means the same to all. */
export class ProcessGroup {
  private readonly children: Child<ClientProcessApi>[];
  private readonly signal: AbortSignal;

  constructor(children: Child<ClientProcessApi>[], signal: AbortSignal) {
    this.children = children;
    this.signal = signal;
  }

  get pids(): number[] {
    return this.children.map(({ process }) => process.pid!);
  }

  /** Returns the port of each. Those that share one take the first's, which the OS may have chosen. */
  async open(spec: SeriesSpec, clients: number, listening?: Listening): Promise<number[]> {
    const first = listening?.sharesPort && this.children[0]!.call('open', spec, clients, 0, listening);
    const shared = first ? { ...listening, port: (await this.during(first))! } : listening;
    const ports = await this.onAll(
      (child, index) => (index === 0 && first) || child.call('open', spec, clients, index, shared),
    );
    return ports as number[];
  }

  async go(windowOf: (index: number) => Window): Promise<ProcessOutcome> {
    return joinOutcomes(await this.onAll((child, index) => child.call('go', windowOf(index))));
  }

  /** It outlasts Stop, so that what was measured can still be fetched. So does `peek`. */
  async read(steps: number): Promise<Reading> {
    return joinReadings(await Promise.all(this.children.map((child) => child.call('read', steps))));
  }

  async peek(): Promise<ProcessOutcome> {
    return joinOutcomes(await Promise.all(this.children.map((child) => child.call('peek'))));
  }

  /** Unlike `go`, it outlasts Stop, so that what was accepted can still be finished. */
  serve(window: Window): Promise<unknown> {
    return Promise.all(this.children.map((child) => child.call('go', window)));
  }

  async endAt(endMs: number): Promise<void> {
    await this.onAll((child) => child.call('endAt', endMs));
  }

  /** Tells HTTP servers that no more requests will come. */
  async endLoad(): Promise<void> {
    await Promise.all(this.children.map((child) => child.call('endLoad')));
  }

  countWrites(): Promise<number> {
    return this.during(this.children[0]!.call('countWrites'));
  }

  close(failed: boolean): Promise<void> {
    return atMost(
      failed ? STOPPED_CLOSE_MS : CLOSE_MS,
      Promise.allSettled(this.children.map((child) => child.call('close'))),
    );
  }

  /** Fails with the death of any process, if that comes first or explains `work`'s own failure. */
  during<T>(work: Promise<T>): Promise<T> {
    return unlessAborted(whileAlive(this.children, work), this.signal);
  }

  private onAll<T>(call: (child: Child<ClientProcessApi>, index: number) => Promise<T>): Promise<T[]> {
    return this.during(Promise.all(this.children.map(call)));
  }
}
