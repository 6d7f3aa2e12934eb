// How clients reach their connections: directly, or through a pool, a lock, one writer or a queue. A client that must
// wait is resumed later, and never blocks its thread.
import type { Connection } from '../drivers/connection.ts';
import { Fifo } from '../runtime/fifo.ts';
import type { Access, Session } from '../clients/session.ts';

export class Direct implements Access {
  readonly isFree = true;

  acquire(session: Session): boolean {
    session.connection = session.ownConnection;
    return true;
  }

  release(): void {}
}

/** This thread's share of a pool, for the clients that it hosts. First come, first served. */
export class Pool implements Access {
  private readonly free: Connection[];
  private readonly waiting = new Fifo<Session>();

  constructor(connections: readonly Connection[]) {
    this.free = [...connections];
  }

  acquire(session: Session): boolean {
    session.connection = this.free.pop();
    if (!session.connection) this.waiting.push(session);
    return session.connection !== undefined;
  }

  release({ connection }: Session): void {
    // Handed straight over, so that the releasing client cannot jump the queue.
    const next = this.waiting.shift();
    if (!next) return void this.free.push(connection!);
    next.connection = connection;
    next.resume();
  }
}

/** Sends writes to a stand-in for the single writer or the queue, and leaves reads to another access. */
export class DivertedWrites implements Access {
  private readonly reads: Access;
  private readonly writerFor: (session: Session) => Connection;

  constructor(reads: Access, writerFor: (session: Session) => Connection) {
    this.reads = reads;
    this.writerFor = writerFor;
  }

  acquire(session: Session, writes: boolean): boolean {
    if (!writes) return this.reads.acquire(session, false);
    session.connection = this.writerFor(session);
    return true;
  }

  release(session: Session): void {
    if (session.connection !== this.writerFor(session)) this.reads.release(session);
  }
}

/** The single writer as tasks have it: a write runs on its caller's thread, behind a lock that reads ignore. */
export class LockedWriter implements Access {
  private readonly lock: Access;
  private readonly writer: Connection;

  constructor(lock: Access, writer: Connection) {
    this.lock = lock;
    this.writer = writer;
  }

  acquire(session: Session, writes: boolean): boolean {
    const mayGo = !writes || this.lock.acquire(session, true);
    session.connection = writes ? this.writer : session.ownConnection;
    return mayGo;
  }

  release(session: Session): void {
    if (session.connection === this.writer) this.lock.release(session);
  }
}
