import { accessKind } from '../../core/plan/access.ts';
import { InputError, messageOf } from '../../core/base/errors.ts';
import { poolSizeIn, writesOnOwnThread } from '../../core/plan/placement.ts';
import { Scope } from '../../core/script/scope.ts';
import { SLEEP } from '../../core/script/steps.ts';
import { sqlFor } from '../../core/script/sources.ts';
import { Direct, DivertedWrites, LockedWriter, Pool } from '../access/access.ts';
import { QueueInlet } from '../access/queue-inlet.ts';
import { ReadWriteLock } from '../access/rwlock.ts';
import { RemoteWriter } from '../access/single-writer.ts';
import { BatchClient } from '../clients/batch-client.ts';
import { Channel } from '../runtime/channel.ts';
import { Client, type ClientContext } from '../clients/client.ts';
import type { Connection, Driver } from '../drivers/connection.ts';
import { undelayed } from '../drivers/delayed.ts';
import { connect, openMany } from '../drivers/index.ts';
import { query } from '../drivers/query.ts';
import { serveRequests } from '../http/handler.ts';
import type { Job, Assignment, ThreadResult, Window } from '../messages.ts';
import { Meter } from '../runtime/meter.ts';
import { forgetProgramsWhenIdle, programFor } from '../clients/kept-programs.ts';
import { watchRows, type RunnableProgram } from '../clients/program.ts';
import { SamplingClient } from '../clients/sampling-client.ts';
import { Scheduler } from '../runtime/scheduler.ts';
import { SocketPoller } from '../runtime/socket-poller.ts';
import { Session, type Access } from '../clients/session.ts';
import { runClients, sequenceEndOf, type ThreadWork } from './work.ts';
import { concurrencyKind } from '../../core/plan/concurrency.ts';

/** A thread with clients and the connections that they use. */
export class ClientThread implements ThreadWork {
  peek: (() => ThreadResult) | undefined;
  private readonly job: Job;
  private readonly assignment: Assignment & { kind: 'clients' };
  private readonly driver: Driver;
  private readonly scheduler: Scheduler;
  private readonly program: RunnableProgram;
  private readonly connections: Connection[] = [];
  private readonly writer: Channel | undefined;
  private readonly listener: Channel | undefined;
  private sessions: Session[] = [];

  constructor(job: Job, assignment: Assignment & { kind: 'clients' }, driver: Driver) {
    this.job = job;
    this.assignment = assignment;
    this.driver = driver;
    this.scheduler = new Scheduler(job.control, job.thread, driver.database.isEmbedded);
    // A request's reply is made of the rows that its script read.
    this.program = programFor(job.spec, assignment.listener !== undefined);
    this.writer = assignment.writer && new Channel(this.scheduler, assignment.writer);
    this.listener = assignment.listener && new Channel(this.scheduler, assignment.listener);
  }

  async open(): Promise<void> {
    const { scheduler, program, connections } = this;
    const { spec } = this.job;
    const { series } = spec;
    const { share, clients } = this.assignment;
    const connecting = { spec, scheduler, statements: program.statements, hasNeighbours: share.connections > 1 };
    await openMany(share.connections + Number(writesOnOwnThread(series)), connections, scheduler, () =>
      connect(this.driver, connecting),
    );

    // The stock driver stands for ordinary application code, which answers each reply as it comes.
    if (!this.driver.database.isEmbedded && series.driver === 'tuned') {
      const isWokenByOthers = this.writer ?? this.listener ?? series.access === 'rwlock';
      const sockets = connections.flatMap((connection) => undelayed(connection).socket ?? []);
      scheduler.expectSockets(connections.length, isWokenByOthers ? undefined : SocketPoller.of(sockets));
    }

    const context = {
      scheduler,
      program,
      access: this.createAccess(),
      retries: series.retries,
      batches: series.batch !== undefined,
      defersWrites: series.queue !== undefined,
    };
    this.sessions = Array.from({ length: share.clients }, (_, index) => {
      const scope = new Scope(program.slots, series.variables, spec.seeding, share.firstClient + index, clients);
      return new Session(context, scope, poolSizeIn(series) ? undefined : connections[index]);
    });
  }

  async go(window: Window): Promise<ThreadResult> {
    const { job, scheduler, sessions, writer, listener } = this;
    const takeTurns = this.driver.database.isEmbedded && sessions.length > 1;
    const clientsWait = job.spec.series.access !== 'direct' || window.rate !== undefined || takeTurns;
    // A request that has arrived is always answered, so a server abandons nothing when the window closes.
    const meter = new Meter(
      job,
      listener ? { ...window, endMs: Infinity } : window,
      this.program.statements.length,
      clientsWait,
    );
    const rowsMet = watchRows(this.program, scheduler, window);
    this.peek = () => {
      const statements = meter.statements.list().slice(0, this.program.ownStatements);
      return meter.result({ statements, ...rowsMet(), sequenceEnd: sequenceEndOf(sessions) });
    };
    const opsByClient = listener
      ? await serveRequests(job, scheduler, listener, meter, sessions)
      : await runClients(job, scheduler, meter, sessions, this.program, (context, session) =>
          this.createClient(context, session),
        );
    if (writer) {
      writer.sayFarewell();
      await scheduler.runUntil(() => writer.isFlushed);
    }
    return { ...this.peek(), opsByClient };
  }

  timeEmptyCall(): number | Promise<number> {
    return undelayed(this.connections[0]!).timeEmptyCall!();
  }

  async countWrites(): Promise<number> {
    const { workload, series } = this.job.spec;
    try {
      const count = Number(
        (await query(undelayed(this.connections[0]!), sqlFor(workload.check!, series.database)))[0]?.[0],
      );
      if (Number.isNaN(count)) throw new Error('it must return one number');
      return count;
    } catch (error) {
      if ((error as { failure?: { kind: string } }).failure?.kind === 'fatal') throw error;
      throw new InputError(`The check of ${workload.name} failed: ${messageOf(error)}.`, 'workloads');
    }
  }

  close(): void {
    for (const connection of this.connections) connection.close();
    forgetProgramsWhenIdle();
  }

  private createAccess(): Access {
    const { scheduler, writer } = this;
    const { series } = this.job.spec;
    const reads = poolSizeIn(series) ? new Pool(this.connections) : new Direct();
    if (series.queue) {
      const inlet = new QueueInlet(writer!, scheduler, series.queue.capacity);
      return new DivertedWrites(reads, () => inlet);
    }
    if (writesOnOwnThread(series))
      return new LockedWriter(new ReadWriteLock(scheduler, this.assignment.threads), this.connections.at(-1)!);
    if (accessKind(series.access) === 'single-writer') {
      const writers = this.connections.map((_, client) => new RemoteWriter(writer!, scheduler, client));
      const writerOf = new Map(this.connections.map((connection, client) => [connection, writers[client]!]));
      writer!.receiver = (_, client, inTransaction, values) => writers[client]!.receive(inTransaction === 1, values);
      return new DivertedWrites(reads, (session) => writerOf.get(session.ownConnection!)!);
    }
    // A task takes a connection from its runtime's pool once it has the lock, and so gets the one that was used last.
    const writing = concurrencyKind(series) === 'tasks' ? this.connections[0] : undefined;
    return series.access === 'rwlock' ? new ReadWriteLock(scheduler, this.assignment.threads, writing) : reads;
  }

  private createClient(context: ClientContext, session: Session): Client<Session> {
    const { series } = this.job.spec;
    if (series.batch !== undefined) return new BatchClient(context, session, series.batch);
    const { scripts } = this.program;
    const { rate, ops } = context.meter.window;
    const accessNeverWaits = series.access === 'rwlock' ? this.assignment.clients === 1 : this.writer === undefined;
    const neverWaits =
      this.driver.database.isEmbedded &&
      this.sessions.length === 1 &&
      accessNeverWaits &&
      !scripts[0]!.some(({ kind }) => kind === SLEEP);
    // With several scripts or a write, operations differ too much for one to stand for its neighbours.
    const isUniform = scripts.length === 1 && scripts[0]!.every(({ statement }) => !statement?.writes);
    return neverWaits && isUniform && rate === undefined && ops === undefined
      ? new SamplingClient(context, session)
      : new Client(context, session);
  }
}
