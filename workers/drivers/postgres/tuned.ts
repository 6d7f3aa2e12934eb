import type { Socket } from 'node:net';
import pg from 'pg';
import { renderSql, type Statement } from '../../../core/script/statement.ts';
import type { Value } from '../../../core/script/value.ts';
import type { LeanSocket } from '../../runtime/lean-socket.ts';
import { fatal, type Call, type Caller, type Connecting, type ResultSet, type Rows } from '../connection.ts';
import { PostgresConnection, postgresFailure, shapesOf, valueParser } from './connection.ts';
import { parseAndDescribe, Request, simpleQuery, SYNC } from './messages.ts';
import type { Shape, Shapes } from './shapes.ts';
import { ByteQueue } from '../../runtime/byte-queue.ts';
import { copyIn } from './copy.ts';

const [DATA_ROW, READY, ROW_DESCRIPTION, ERROR, COMPLETE, PARSED, IDLE, MINUS, ZERO, NINE, SPACE] = [
  ...Buffer.from('DZTEC1I-09 '),
];
const SMALL_INTEGERS: number[] = [pg.types.builtins.INT2, pg.types.builtins.INT4];

interface Columns {
  names: string[];
  /** None for a 32-bit integer, which is read straight from its digits. */
  parsers: (((text: string) => unknown) | undefined)[];
}

const NO_COLUMNS: Columns = { names: [], parsers: [] };
const int32At = (bytes: Buffer, at: number): number =>
  (bytes[at]! << 24) | (bytes[at + 1]! << 16) | (bytes[at + 2]! << 8) | bytes[at + 3]!;

function integerAt(bytes: Buffer, start: number, end: number): number {
  const isNegative = bytes[start] === MINUS;
  let value = 0;
  for (let at = isNegative ? start + 1 : start; at < end; at++) value = value * 10 + bytes[at]! - ZERO!;
  return isNegative ? -value : value;
}

// A thread's connections run the same statements and write one at a time, so they share the encoded requests.
const requestsByProgram = new WeakMap<Shapes, Request[]>();
const outgoing = new ByteQueue();

const UNGUARDED_PIPELINE = fatal(
  'A pipeline cannot be kept read-only through a pooler in transaction mode. Connect to the server itself, or remove the pipeline.',
);

/** Speaks the wire protocol itself once pg has authenticated: one write per round trip, and no promise. */
export class TunedConnection extends PostgresConnection {
  readonly socket: LeanSocket;
  private requests: Request[];
  /** By shape, for those that this connection has prepared. */
  private readonly described: (Columns | undefined)[] = [];
  /** The shape that the request under way prepares. */
  private preparing: Shape | undefined;
  /** Where decoded values land when nobody keeps them. */
  private readonly row: unknown[] = [];
  private statement: Statement | undefined;
  private columns = NO_COLUMNS;
  private keptRows: Value[][] | undefined;
  /** The pipeline under way, and the call of it that is being answered. */
  private piped: { calls: readonly Call[]; shapes: (Shape | undefined)[]; at: number; hasFailed: boolean } | undefined;

  constructor(client: pg.Client, connecting: Connecting, socket: LeanSocket) {
    super(client, connecting);
    if (!requestsByProgram.has(this.shapes)) requestsByProgram.set(this.shapes, []);
    this.requests = requestsByProgram.get(this.shapes)!;
    this.socket = socket;
    socket.takeOver(client.connection.stream as Socket, (bytes, start, end) => this.read(bytes, start, end));
  }

  /** Once the server has forgotten the statements that it had prepared. */
  takeUp(statements: readonly Statement[]): void {
    this.shapes = shapesOf(statements);
    this.requests = [];
    this.described.length = 0;
  }

  prepare(statement: Statement, shape: Shape, caller: Caller): boolean {
    if (!this.accept(caller)) return true;
    this.expect(statement, NO_COLUMNS, shape.name ? shape : undefined);
    this.write(Buffer.concat([parseAndDescribe(shape), SYNC]));
    return false;
  }

  copy(sql: string, rows: Rows): Promise<ResultSet[]> {
    return copyIn(this, this.client.connection.stream, sql, rows);
  }

  pipeline(calls: readonly Call[], caller: Caller): boolean {
    if (this.marksReadOnly) caller.statementFailure = UNGUARDED_PIPELINE;
    if (this.marksReadOnly || !this.accept(caller)) return true;
    caller.results = [];
    const parsed = new Set<Shape>();
    const shapes = calls.map(({ statement, values }) =>
      statement && !statement.pasted ? this.shapes.of(statement, values) : undefined,
    );
    outgoing.start = outgoing.end = 0;
    for (const [index, call] of calls.entries()) {
      const { statement, values } = call;
      const shape = shapes[index];
      call.hasSucceeded = false;
      if (!statement) {
        outgoing.append(SYNC, 0, SYNC.length);
        continue;
      }
      if (shape?.name && this.prepares && !this.described[shape.id] && !parsed.has(shape)) {
        const preparation = parseAndDescribe(shape);
        outgoing.append(preparation, 0, preparation.length);
        parsed.add(shape);
      }
      const request = shape ? this.requestFor(shape) : new Request('', { sql: renderSql(statement, values), oids: [] });
      const length = request.fill(values);
      outgoing.append(request.bytes, 0, length - SYNC.length);
    }
    this.piped = { calls, shapes, at: 0, hasFailed: false };
    this.expectPiped();
    this.socket.write(outgoing.bytes, outgoing.end);
    return false;
  }

  private requestFor(shape: Shape): Request {
    return (this.requests[shape.id] ??= new Request(this.prepares ? shape.name : '', shape));
  }

  private expectPiped(): void {
    const { calls, shapes, at } = this.piped!;
    const [{ statement }, shape] = [calls[at]!, shapes[at]];
    const columns = shape && this.described[shape.id];
    if (statement)
      this.expect(statement, columns ?? NO_COLUMNS, !columns && this.prepares && shape?.name ? shape : undefined);
    this.progress++;
  }

  /** After an error, the server skips every statement up to the next sync. */
  private endSync(): void {
    const piped = this.piped!;
    while (piped.calls[piped.at]!.statement) piped.at++;
    const sync = piped.calls[piped.at++]!;
    sync.hasSucceeded = !piped.hasFailed;
    sync.leftTransactionOpen = this.inTransaction;
    piped.hasFailed = false;
    if (piped.at < piped.calls.length) return this.expectPiped();
    this.piped = undefined;
    this.finish();
  }

  protected sendBound(statement: Statement, shape: Shape, values: readonly Value[]): void {
    const request = this.requestFor(shape);
    const length = request.fill(values);
    const columns = this.described[shape.id];
    const isNew = columns === undefined && this.prepares && shape.name !== '';
    this.expect(statement, columns ?? NO_COLUMNS, isNew ? shape : undefined);
    if (isNew) this.write(Buffer.concat([parseAndDescribe(shape), request.bytes.subarray(0, length)]));
    else this.socket.write(request.bytes, length);
  }

  protected sendText(statement: Statement, sql: string): void {
    this.expect(statement, NO_COLUMNS, undefined);
    this.write(simpleQuery(sql));
  }

  private expect(statement: Statement, columns: Columns, preparing: Shape | undefined): void {
    this.statement = statement;
    this.keptRows = statement.keepsRows ? [] : undefined;
    this.columns = columns;
    this.preparing = preparing;
  }

  private write(bytes: Buffer): void {
    this.socket.write(bytes, bytes.length);
  }

  private read(bytes: Buffer, start: number, end: number): number {
    let at = start;
    while (end - at >= 5) {
      const next = at + 1 + int32At(bytes, at + 1);
      if (next > end) break;
      const type = bytes[at];
      if (type === DATA_ROW) this.readRow(bytes, at + 7);
      else if (type === READY) {
        this.inTransaction = bytes[at + 5] !== IDLE;
        if (this.piped) this.endSync();
        else this.finish();
      } else if (type === COMPLETE) {
        this.endResult(bytes, at + 5, next - 1);
        if (this.piped) {
          this.piped.calls[this.piped.at++]!.hasSucceeded = true;
          this.expectPiped();
        }
      } else if (type === ROW_DESCRIPTION) this.readColumns(bytes, at + 7, next);
      else if (type === ERROR) this.readError(bytes.toString('utf8', at + 5, next));
      else if (type === PARSED && this.preparing) this.described[this.preparing.id] = NO_COLUMNS;
      at = next;
    }
    return at;
  }

  private readRow(bytes: Buffer, start: number): void {
    const { parsers } = this.columns;
    const row = this.keptRows ? [] : this.row;
    for (let column = 0, at = start; column < parsers.length; column++) {
      const length = int32At(bytes, at);
      at += 4;
      const parse = parsers[column];
      if (length < 0) row[column] = null;
      else
        row[column] = parse ? parse(bytes.toString('utf8', at, (at += length))) : integerAt(bytes, at, (at += length));
    }
    this.keptRows?.push(row as Value[]);
  }

  private endResult(bytes: Buffer, tagStart: number, tagEnd: number): void {
    // The tag ends with the number of rows, if the statement has any to count.
    const last = bytes[tagEnd - 1]!;
    if (last === ZERO && bytes[tagEnd - 2] === SPACE) this.statement!.emptyCalls++;
    else if (last <= NINE!) this.statement!.callsWithRows++;
    let changed = 0;
    for (let at = tagEnd - 1, unit = 1; at >= tagStart && bytes[at]! >= ZERO! && bytes[at]! <= NINE!; at--, unit *= 10)
      changed += (bytes[at]! - ZERO!) * unit;
    this.statement!.rowsMet += changed;
    if (!this.keptRows) return;
    this.caller?.results.push({ columns: this.columns.names, rows: this.keptRows, changed });
    this.keptRows = [];
    this.columns = NO_COLUMNS;
  }

  private readColumns(bytes: Buffer, start: number, end: number): void {
    const { keepsRows } = this.statement!;
    this.columns = { names: [], parsers: [] };
    for (let at = start; at < end; at += 19) {
      this.columns.names.push(bytes.toString('utf8', at, (at = bytes.indexOf(0, at))));
      const type = bytes.readUInt32BE(at + 7);
      // The same parsers as stock pg, so that both do the same decoding.
      const parse = keepsRows ? valueParser(type) : (pg.types.getTypeParser(type, 'text') as (text: string) => unknown);
      this.columns.parsers.push(SMALL_INTEGERS.includes(type) ? undefined : parse);
    }
    if (this.preparing) this.described[this.preparing.id] = this.columns;
  }

  private readError(body: string): void {
    const field = (letter: string): string =>
      body
        .split('\0')
        .find((each) => each.startsWith(letter))
        ?.slice(1) ?? '';
    const failure = postgresFailure(field('C'), field('M'));
    if (this.statement?.index === -1) {
      const inserted = this.caller?.results.filter(({ columns }) => columns.length === 0).length ?? 0;
      const isCopy = /(^|; )copy\b/i.test(this.statement.sql);
      failure.row = isCopy ? Number(/^COPY .*?, line (\d+)/m.exec(field('W'))?.[1] ?? 0) : inserted + 1;
    }
    if (this.piped) this.piped.hasFailed = true;
    // Later errors in a pipeline mostly follow from its first.
    const isEcho = this.piped && this.caller?.statementFailure && failure.kind !== 'fatal';
    if (this.caller && !isEcho) this.caller.statementFailure = failure;
  }
}
