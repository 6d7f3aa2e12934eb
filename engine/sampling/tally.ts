import { addCounts, sum } from '../../core/base/collections.ts';
import { formatCount } from '../../core/base/format.ts';
import { mergeHistograms } from '../../core/run/histogram.ts';
import { addTimings, type Sample, type Timing } from '../../core/run/sample.ts';
import { addSpreads } from '../../core/run/spread.ts';
import { addTimelines, burstsIn, coarsen } from '../../core/run/timeline.ts';
import type { ThreadResult, Window } from '../../workers/messages.ts';
import type { Outcome } from './client-group.ts';

const STARVED_SHARE = 0.1;
/** With fewer operations each than this, a client with none may just be unlucky. */
const FEWEST_TURNS_TO_JUDGE = 3;

export type Tally = Omit<Sample, 'series' | 'clients' | 'repeat' | 'purpose' | 'threads' | 'cpu'>;

function countStarved(opsByClient: readonly number[]): number {
  const evenShare = sum(opsByClient) / opsByClient.length;
  return evenShare >= FEWEST_TURNS_TO_JUDGE ? opsByClient.filter((ops) => ops < evenShare * STARVED_SHARE).length : 0;
}

function endOf({ ops, rate, poisson, startMs, endMs }: Window, results: readonly ThreadResult[]): number {
  if (ops === undefined) return endMs;
  // The first of an even schedule is due at once, so the last has its gap still to run.
  const scheduledMs = rate === undefined || poisson ? 0 : startMs + (ops / rate) * 1000;
  return Math.max(scheduledMs, ...results.map(({ lastMs }) => lastMs));
}

function statementsOf(all: readonly ThreadResult[]): Timing[] {
  return addTimings(all.map((result) => result.statements)).map((timing, index) => {
    if (timing.count === 0) return timing;
    const counts = all.flatMap(({ rowCounts }) => rowCounts[index] ?? []);
    const calls = sum(counts.map(({ withRows, empty }) => withRows + empty));
    return {
      ...timing,
      spread: addSpreads(all.map(({ statements }) => statements[index]?.spread ?? [])),
      rows: calls > 0 ? sum(counts.map(({ rows }) => rows)) / calls : undefined,
    };
  });
}

/** Merges every thread's counters for one window. */
export function tally({ clients, server, backlog }: Outcome, window: Window): Tally {
  const all = [...clients, ...server];
  const total = (field: 'retries' | 'unfinished' | 'untimedOps' | 'bytes', results: readonly ThreadResult[]): number =>
    sum(results.map((result) => result[field]));
  const endMs = endOf(window, all);
  // One for each process that has a queue.
  const queues = all.flatMap(({ queue, timeline }) => (queue ? { ...queue, timeline } : []));
  const timeline = addTimelines(
    all.map((result) => result.timeline),
    Math.max(0, ...queues.map(({ depths }) => depths.stepMs)),
  );
  const ops = sum(timeline.ops);
  const latency = mergeHistograms(clients.map((result) => result.latency));
  const cutOff = mergeHistograms(clients.map((result) => result.cutOff));
  const services = clients.flatMap(({ service }) => service ?? []);
  const statements = statementsOf(all);
  const empty = [...statements.keys()].filter((index) => !all.some(({ withRows }) => withRows.includes(index)));
  const emptyShares = statements.map((_, index) => {
    const counts = all.flatMap(({ rowCounts }) => rowCounts[index] ?? []);
    const emptyCalls = sum(counts.map((count) => count.empty));
    return emptyCalls && emptyCalls / (emptyCalls + sum(counts.map(({ withRows }) => withRows)));
  });
  const scripts = addTimings(clients.map((result) => result.scripts));
  const scriptErrors = scripts.map((_, script) =>
    addCounts(clients.map((result) => result.scriptErrors[script] ?? {})),
  );
  const commits = addTimelines(queues.map((queue) => queue.timeline));
  const depths = queues[0] && addTimelines(queues.map((queue) => coarsen(queue.depths, timeline.stepMs, Math.max))).ops;
  return {
    rate: window.rate,
    seconds: Math.max(1e-6, (endMs - window.startMs) / 1000),
    ops,
    errors: addCounts(clients.map(({ errors }) => errors)),
    errorMessages: Object.fromEntries(clients.flatMap(({ errorMessages }) => Object.entries(errorMessages))),
    retries: total('retries', all),
    latency,
    service:
      services.length > 0 ? mergeHistograms(clients.map((result) => result.service ?? result.latency)) : undefined,
    timedShare: ops > 0 ? Math.max(0, 1 - total('untimedOps', clients) / ops) : 1,
    timeline,
    unfinished: total('unfinished', clients) + backlog,
    cutOff: cutOff.count > 0 ? cutOff : undefined,
    // Only flat out for a set time is every client owed the same number of turns.
    starvedClients:
      (window.rate ?? window.ops) === undefined ? countStarved(clients.flatMap(({ opsByClient }) => opsByClient)) : 0,
    scripts,
    scriptErrors: scripts.length > 1 && scripts.some(({ errors }) => errors > 0) ? scriptErrors : undefined,
    statements,
    emptyStatements: empty.length > 0 ? empty : undefined,
    emptyShares: emptyShares.some(Boolean) ? emptyShares : undefined,
    queue: depths && {
      accepted: latency.count,
      committed: sum(commits.ops),
      bursts: burstsIn(commits),
      maxDepth: Math.max(0, ...depths),
      depths,
      drainMs: Math.max(...queues.map(({ drainMs }) => drainMs)),
    },
    bytes: total('bytes', clients) || undefined,
  };
}

/** Throws unless the database holds exactly the writes that were acknowledged. Returns how many that is. */
export function checkWrites(outcomes: readonly Outcome[], rowsAdded: number): number {
  const results = outcomes.flatMap(({ clients }) => clients);
  const acknowledged = sum(results.map(({ acknowledgedWrites }) => acknowledgedWrites));
  const uncertain = sum(results.map(({ uncertainWrites }) => uncertainWrites));
  if (rowsAdded >= acknowledged && rowsAdded <= acknowledged + uncertain) return rowsAdded;
  throw new Error(
    `${formatCount(acknowledged)} writes were acknowledged, but the workload's check found ${formatCount(rowsAdded)}, so the sample was thrown away. The check must grow by one for each operation that writes. To count UPDATEs too, add a column that they raise, as in count(*) + sum(version).`,
  );
}
