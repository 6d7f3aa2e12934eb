import { isHealthCheck } from '../../core/plan/workload.ts';
import type { SeriesSpec, ThreadResult, Window } from '../../workers/messages.ts';
import { serveParent } from '../os/child.ts';
import { CpuGauge, ownCpuMs } from '../probes/cpu.ts';
import { databaseAssignments, type Listening } from './assignments.ts';
import { ThreadGroup } from './thread-group.ts';
import type { Reading } from './reading.ts';

export interface ProcessOutcome {
  results: ThreadResult[];
  cores: number;
  backlog: number;
}

let threadGroup: ThreadGroup | undefined;
let gauge: CpuGauge;

/** One process of the application: its share of the clients, or with `listening` of the HTTP server's handlers. */
const api = {
  /** Returns the port, if it listens on one. */
  open(spec: SeriesSpec, clients: number, process: number, listening?: Listening): Promise<number | undefined> {
    const assignments = isHealthCheck(spec.workload)
      ? [{ kind: 'listener' as const, ...listening!, clientThreads: [] }]
      : databaseAssignments(spec.series, clients, process, listening);
    threadGroup = new ThreadGroup(spec, assignments.length, new AbortController().signal);
    return threadGroup.open(assignments);
  },

  async go(window: Window): Promise<ProcessOutcome> {
    gauge = new CpuGauge(ownCpuMs, window.startMs, window.endMs);
    const results = await threadGroup!.go(window);
    return { results, cores: gauge.read(), backlog: threadGroup!.backlog(window) };
  },

  read: (steps: number): Reading => threadGroup!.read(steps),

  async peek(): Promise<ProcessOutcome> {
    return { results: await threadGroup!.peek(), cores: gauge.soFar(), backlog: threadGroup!.read(0).backlog };
  },

  endAt: (endMs: number): void => threadGroup!.endAt(endMs),
  endLoad: (): void => threadGroup!.endLoad(),
  countWrites: (): Promise<number> => threadGroup!.countWrites(),
  close: (): Promise<void> | undefined => threadGroup?.close(),
};

export type ClientProcessApi = typeof api;

serveParent(api);
