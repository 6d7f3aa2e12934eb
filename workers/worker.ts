// What runs in a worker thread: a share of one sample's clients, or a job outside any window. The engine knows it only
// by the types in messages.ts. A thread sleeps only when none of its clients can move.
import { parentPort } from 'node:worker_threads';
import { Peer, type Message } from '../core/base/peer.ts';
import { loadDriver } from './drivers/index.ts';
import { closeKeptConnection } from './jobs/job.ts';
import { collectIfDue } from './runtime/garbage.ts';
import type { FromThread, Job, Requests } from './messages.ts';
import { ClientThread } from './threads/clients.ts';
import { createWriter } from './threads/writer.ts';
import type { ThreadWork } from './threads/work.ts';
import type { SteeredSession } from './threads/steered.ts';
import { forgetClients } from './runtime/activity.ts';
import { watchedThread } from './threads/watched.ts';

// Each SQLITE_BUSY is an exception, and capturing its stack would cost more than the statement.
Error.stackTraceLimit = 0;

const port = parentPort!;
let work: ThreadWork | undefined;
let session: SteeredSession | undefined;

async function createWork(job: Job): Promise<ThreadWork> {
  const { assignment } = job;
  if (assignment.kind === 'load') return (await import('./threads/http-load.ts')).createLoad(job, assignment);
  if (assignment.kind === 'listener') return (await import('./threads/listener.ts')).createListener(job, assignment);
  const driver = await loadDriver(job.spec.series.database);
  return assignment.kind === 'clients'
    ? new ClientThread(job, assignment, driver)
    : createWriter(job, assignment, driver);
}

async function openWork(job: Job): Promise<number | void> {
  forgetClients();
  const opening = (work = await createWork(job));
  // Closed while it was opening, it may since have gained connections, which would keep this thread alive for ever.
  const listeningOn = await opening.open().finally(() => work !== opening && opening.close());
  // Only now, so that the new clients keep the compiled code alive.
  await collectIfDue();
  return listeningOn;
}

function closeWork(): void {
  work?.close();
  session?.close();
  work = session = undefined;
}

const report = (share: number): void => void engine.call('progress', share);

// A job's code is loaded when it is first asked for, so that 64 threads of clients do not each carry it.
const requests: { [Name in keyof Requests]: (...parameters: Parameters<Requests[Name]>) => unknown } = {
  copyFile: async (from, to) => (await import('./jobs/copy-database.ts')).copyDatabase(from, to, report),
  restorePart: async (part) => (await import('./jobs/restore-part.ts')).restorePart(part),
  setUp: async (job) => (await import('./jobs/set-up.ts')).setUp(job, report),
  outline: async (job) => (await import('./jobs/outline.ts')).outline(job, report),
  dryRun: async (job) => (await import('./jobs/dry-run.ts')).dryRun(job),
  examineScripts: async (job) => (await import('./jobs/examine-scripts.ts')).examineScripts(job),
  inspect: async (job) => (await import('./jobs/inspect.ts')).inspect(job),
  listTables: async (job) => (await import('./jobs/list-tables.ts')).listTables(job),
  countRows: async (job) => (await import('./jobs/count-rows.ts')).countRows(job),
  tryTogether: async (job) => (await import('./jobs/try-together.ts')).tryTogether(job),
  tryOnce: async (job) => (await import('./jobs/try-once.ts')).tryOnce(job),
  openSession: async (job) => void (session = await (await import('./threads/steered.ts')).SteeredSession.open(job)),
  runInSession: (...statement) => session!.run(...statement),
  prepare: openWork,
  watch: (timesCalls) => watchedThread(work!, timesCalls),
  go: (window) => work!.go(window),
  peek: () => work?.peek?.(),
  countWrites: () => work!.countWrites!(),
  close: closeWork,
  exit() {
    closeWork();
    closeKeptConnection();
    setImmediate(() => port.close());
  },
};

const engine = new Peer<FromThread>((message) => {
  // At once, because other threads may be waiting for a lock that one of these connections holds.
  if ('error' in message) closeWork();
  port.postMessage(message);
}, requests);
port.on('message', (message: Message) => engine.receive(message));
