import { clockMs } from '../../core/base/clock.ts';
import { codeOf } from '../../core/base/errors.ts';
import { HTTP_TIMEOUT_MS } from '../../core/contracts/route.ts';
import type { Scope } from '../../core/script/scope.ts';
import type { Executor } from '../clients/client.ts';
import { fatal, type Failure } from '../drivers/connection.ts';
import { LeanSocket } from '../runtime/lean-socket.ts';
import type { Meter } from '../runtime/meter.ts';
import type { Scheduler, Task } from '../runtime/scheduler.ts';
import { healthRequest, type RequestBuilder } from './requests.ts';
import { readResponse, type Response } from './response.ts';
import { countCall, Activity, REQUESTING, RUNNING } from '../runtime/activity.ts';

const CREATED = 201;
const ACCEPTED = 202;
const response: Response = { status: 0, bodyStart: 0, end: 0, closes: false };

/** Performs operations as requests on one connection, which it reopens if the server drops it. */
export class Requester implements Executor {
  task!: Task;
  meter!: Meter;
  readonly activity = new Activity();
  failure: Failure | undefined;
  waitedMs = 0;
  deferred = false;
  readonly scope: Scope;
  private readonly scheduler: Scheduler;
  private readonly server: URL;
  private readonly builders: readonly RequestBuilder[];
  /** The server is ours, and reports its queue's commits itself. */
  private readonly countsCommits: boolean;
  private socket: LeanSocket | undefined;
  private script = 0;
  private isSent = false;
  private sentMs = Infinity;
  private status = 0;
  private replyBytes = 0;
  private onGreeted: (() => void) | undefined;

  constructor(
    scheduler: Scheduler,
    server: URL,
    builders: readonly RequestBuilder[],
    scope: Scope,
    countsCommits: boolean,
  ) {
    this.scheduler = scheduler;
    this.server = server;
    this.builders = builders;
    this.scope = scope;
    this.countsCommits = countsCommits;
  }

  /** Connects and waits for one reply: until then, the server may not have accepted the connection. */
  async greet(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.onGreeted = resolve;
      this.send(healthRequest(this.server), clockMs());
    });
    this.onGreeted = undefined;
    if (this.status === 0)
      throw new Error(
        this.failure?.kind === 'fatal'
          ? this.failure.message
          : `The HTTP server at ${this.server.origin} did not answer: ${this.failure?.message}.`,
      );
  }

  start(script: number): void {
    this.script = script;
    this.isSent = false;
  }

  advance(): boolean {
    const { meter, status } = this;
    if (!this.isSent) {
      this.isSent = true;
      this.activity.mark(REQUESTING);
      countCall();
      this.send(this.builders[this.script]!(this.scope), this.scheduler.nowMs);
      return false;
    }
    if (this.failure?.kind === 'fatal') throw new Error(this.failure.message);
    if (status === CREATED || status === ACCEPTED) meter.acknowledgedWrites++;
    else if (this.failure) meter.uncertainWrites++;
    if (meter.covers(this.scheduler.nowMs)) meter.bytes += this.replyBytes;
    this.deferred = status === ACCEPTED && this.countsCommits;
    return true;
  }

  checkTimeout(): void {
    if (this.sentMs < Infinity && clockMs() - this.sentMs >= HTTP_TIMEOUT_MS)
      this.drop({ code: 'HTTP_TIMEOUT', message: 'no reply in 10 s', kind: 'error' });
  }

  disconnect(): void {
    this.socket?.plain.removeAllListeners('close').destroy();
    this.socket = undefined;
  }

  private send(request: Buffer, nowMs: number): void {
    this.failure = undefined;
    this.status = this.replyBytes = 0;
    this.sentMs = nowMs;
    if (this.socket) return this.socket.write(request, request.length);

    const socket = (this.socket = new LeanSocket());
    let failure: Failure = { code: 'HTTP_CLOSED', message: 'the server closed the connection', kind: 'error' };
    socket.plain.on('error', (error) => {
      const fix = codeOf(error) === 'EMFILE' ? 'Raise ulimit -n, or use fewer clients.' : 'Check that it is running.';
      if ((error as NodeJS.ErrnoException).syscall === 'connect')
        failure = fatal(`Cannot connect to the HTTP server at ${this.server.origin} (${codeOf(error)}). ${fix}`);
    });
    socket.plain.on('close', () => this.drop(failure));
    socket.plain
      .setNoDelay()
      .connect({ host: this.server.hostname.replace(/^\[|\]$/g, ''), port: Number(this.server.port || 80) }, () => {
        socket.takeOver(socket.plain, (bytes, start, end) => this.read(bytes, start, end));
        socket.write(request, request.length);
      });
  }

  private read(bytes: Buffer, start: number, end: number): number {
    if (!readResponse(bytes, start, end, response)) return start;
    const { status, bodyStart, end: replyEnd, closes } = response;
    if (closes) this.disconnect();
    if (this.sentMs === Infinity) return end;
    this.status = status;
    this.replyBytes = replyEnd - start;
    if (status < 200 || status > 299) {
      const message = status
        ? bytes.toString('utf8', bodyStart, Math.min(replyEnd, bodyStart + 200))
        : 'the reply is not HTTP';
      this.failure = { code: `HTTP_${status || 'MALFORMED'}`, message, kind: 'error' };
    }
    this.finish();
    return replyEnd;
  }

  private drop(failure: Failure): void {
    this.disconnect();
    if (this.sentMs === Infinity) return;
    this.failure = failure;
    this.finish();
  }

  private finish(): void {
    this.sentMs = Infinity;
    if (this.onGreeted) return this.onGreeted();
    this.activity.mark(RUNNING);
    this.scheduler.wake(this.task);
  }
}
