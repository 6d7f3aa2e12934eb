import { connect } from 'node:net';
import pg from 'pg';
import { clockMs } from '../../../core/base/clock.ts';
import { formatMs } from '../../../core/base/format.ts';
import { hasLists, spread } from '../../../core/script/lists.ts';
import { renderSql, type Statement } from '../../../core/script/statement.ts';
import { narrow, Real, toText, type Value } from '../../../core/script/value.ts';
import { fatal, type Caller, type Connecting, type Connection, type Failure } from '../connection.ts';
import { Shapes, type Shape } from './shapes.ts';
import { countCall, SENT } from '../../runtime/activity.ts';
import { query } from '../query.ts';
import { idleMsDuring } from '../../runtime/idle-time.ts';

const RETRYABLE_CODES = ['40001', '40P01'];
/** Connection trouble, exhausted resources, shutdown and I/O errors. */
const FATAL_CODES = /^(08(?!P01)|53|57P|58)/;
/** The server cancels a slow statement itself. This much later, it is not answering at all. */
const SILENCE_GRACE_MS = 3000;
const CANCEL_REQUEST = 80877102;
const CANCEL_MS = 1000;
const { BOOL, INT2, INT4, INT8, FLOAT4, FLOAT8 } = pg.types.builtins;

export function postgresFailure(code: string, message: string): Failure {
  if (FATAL_CODES.test(code))
    return fatal(`PostgreSQL failed with ${code}: ${message}. Check the server, then run again.`, code);
  return { code, message, kind: RETRYABLE_CODES.includes(code) ? 'retryable' : 'error' };
}

/** Turns a column's text into a script's value. */
export function valueParser(type: number): (text: string) => Value {
  if (([INT2, INT4, INT8] as number[]).includes(type))
    return (text) => (text.length < 16 ? Number(text) : narrow(BigInt(text)));
  if (([FLOAT4, FLOAT8] as number[]).includes(type)) return (text) => new Real(Number(text), text);
  return type === (BOOL as number) ? (text) => text === 't' : (text) => text;
}

export const toParameter = (value: Value): string | null => (value === null ? null : toText(value));

/** A pooler passes this on only while the client is still connected, and otherwise the statement would run on. */
function cancelStatement(client: pg.Client, then: () => void): void {
  const { host, port, processID, secretKey } = client as pg.Client & { processID: number; secretKey: number };
  const request = Buffer.alloc(16);
  [16, CANCEL_REQUEST, processID, secretKey].forEach((word, index) => request.writeInt32BE(word, 4 * index));
  const socket = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
  socket.setTimeout(CANCEL_MS, () => socket.destroy());
  socket
    .on('error', () => {})
    .on('close', then)
    .resume()
    .write(request);
}

const shapesByProgram = new WeakMap<readonly Statement[], Shapes>();

export function shapesOf(statements: readonly Statement[]): Shapes {
  const shapes = shapesByProgram.get(statements) ?? new Shapes(statements);
  shapesByProgram.set(statements, shapes);
  return shapes;
}

/** What the tuned and stock drivers share: one statement at a time, and an end to it whatever happens. */
export abstract class PostgresConnection implements Connection {
  inTransaction = false;
  protected readonly client: pg.Client;
  protected readonly prepares: boolean;
  shapes: Shapes;
  protected caller: Caller | undefined;
  private lost: Failure | undefined;
  private readonly isPooled: boolean;
  private readonly goodbye: Buffer;
  /** Through a transaction pooler a session's setting would pass to other clients, so each transaction is told. */
  protected readonly marksReadOnly: boolean;
  /** Grows with each request, and with each answer in a pipeline. */
  protected progress = 0;
  private readonly watchdog: NodeJS.Timeout;

  constructor(client: pg.Client, { spec, statements }: Connecting) {
    this.shapes = shapesOf(statements);
    this.client = client;
    this.prepares = spec.series.prepare;
    this.isPooled = spec.endpoint.pooler !== undefined;
    this.marksReadOnly = spec.series.readOnly && spec.endpoint.pooler === 'transaction';
    // A pooler may have been told not to reset a session before it gives it to the next client.
    this.goodbye = Buffer.from(`${spec.endpoint.pooler === 'session' ? 'Q\0\0\0\x10DISCARD ALL\0' : ''}X\0\0\0\x04`);
    client.on('error', (error) =>
      this.lose(
        `The connection to PostgreSQL was lost (${error.message}). Check that the server is up, then run again.`,
      ),
    );

    let watched = { progress: -1, sinceMs: 0 };
    this.watchdog = setInterval(() => {
      if (!this.caller || watched.progress !== this.progress)
        watched = { progress: this.caller ? this.progress : -1, sinceMs: clockMs() };
      else if (clockMs() - watched.sinceMs > spec.timeoutMs + SILENCE_GRACE_MS) {
        this.lose(
          `PostgreSQL did not answer within the timeout of ${formatMs(spec.timeoutMs)}. Check the server, or raise the timeout.`,
        );
      }
    }, 1000);
  }

  abstract prepare(statement: Statement, shape: Shape, caller: Caller): boolean;
  protected abstract sendBound(statement: Statement, shape: Shape, values: readonly Value[]): void;
  protected abstract sendText(statement: Statement, sql: string): void;

  execute(statement: Statement, values: readonly Value[], caller: Caller): boolean {
    if (!this.accept(caller)) return true;
    if (statement.keepsRows) caller.results = [];
    const marksReadOnly = this.marksReadOnly && !this.inTransaction;
    const listed = hasLists(statement, values) ? spread(statement, values) : undefined;
    const shape =
      (listed?.form ?? statement).pasted || marksReadOnly
        ? undefined
        : listed
          ? this.shapes.ofForm(listed.form, listed.values)
          : this.shapes.of(statement, values);
    if (shape !== undefined) this.sendBound(statement, shape, listed?.values ?? values);
    else
      this.sendText(
        statement,
        (marksReadOnly ? 'SET LOCAL transaction_read_only = on; ' : '') + renderSql(statement, values),
      );
    return false;
  }

  timeEmptyCall(): Promise<number> {
    return idleMsDuring(() => query(this, ';'));
  }

  close(): void {
    clearInterval(this.watchdog);
    const { stream } = this.client.connection;
    // Says goodbye, so that the server logs no error, but does not wait to be answered.
    if (!this.caller && !this.lost) stream.write(this.goodbye);
    const mustCancel = this.isPooled && this.caller !== undefined;
    this.lose('The connection was closed.');
    if (mustCancel) cancelStatement(this.client, () => stream.destroy());
    else stream.destroy();
  }

  protected accept(caller: Caller): boolean {
    if (this.lost) caller.statementFailure = this.lost;
    else this.caller = caller;
    this.progress++;
    caller.activity.mark(SENT);
    countCall();
    return this.lost === undefined;
  }

  protected finish(): void {
    const { caller } = this;
    this.caller = undefined;
    caller?.resume();
  }

  private lose(message: string): void {
    this.lost ??= fatal(message);
    if (this.caller && this.caller.statementFailure?.kind !== 'fatal') this.caller.statementFailure = this.lost;
    this.finish();
  }
}
