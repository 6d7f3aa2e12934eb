// Follows one PostgreSQL connection, from after its login. The server answers in the order in which it was asked, so
// each answer belongs to the oldest request that has none yet.
import { binaryText } from './binary-values.ts';
import { KEPT_ROWS, LONGEST_CELL, type Listener, type Opened, type Statement } from './format.ts';
import { Fields, Frames } from './frames.ts';
import { columnsOf, errorOf, requestOf, type Bound, type Prepared, type Request } from './requests.ts';

const LONGEST_MESSAGE_BYTES = 4 * 2 ** 20;
const LONGEST_ROW_BYTES = 2 ** 16;
const MOST_REMEMBERED = 10_000;
const [DATA_ROW, COPY_DATA] = [0x44, 0x64];
const UNANSWERED = { code: '08006', message: 'The connection closed before the answer came.' };

interface Portal {
  prepared: Prepared;
  bound?: Bound;
  /** Its statement has been told, so more rows from it are no new one. */
  isTold?: boolean;
}

interface Running {
  portal: Portal;
  line: Statement & { at: number; ms: number; rows: number };
  /** DataRows since the last command ended. */
  rowsSeen: number;
}

const isBinary = (formats: readonly number[] | undefined, index: number): boolean =>
  formats?.[formats.length === 1 ? 0 : index] === 1;
const toMicroseconds = (ms: number): number => Math.round(ms * 1000) / 1000;

/** A client may leave what it prepared to DEALLOCATE, which is not followed. */
function remember<T>(known: Map<string, T>, name: string, value: T): void {
  if (known.set(name, value).size > MOST_REMEMBERED) known.delete(known.keys().next().value!);
}

export class Conversation {
  private readonly opened: Opened;
  private readonly settings: Record<string, string>;
  private readonly listener: Listener;
  private readonly statements = new Map<string, Prepared>();
  private readonly portals = new Map<string, Portal>();
  private requests: Request[] = [];
  /** The oldest that has no answer. */
  private next = 0;
  private running: Running | undefined;
  /** It gave as many rows as were asked for, and more may be. */
  private suspended: Running | undefined;
  private ended: Running['line'][] = [];
  private nowMs = 0;
  /** When the server last finished something. */
  private freeSinceMs = 0;
  private encoding: BufferEncoding = 'utf8';
  private state: 'starting' | 'ready' | 'copying-in' | 'skipping-to-sync' = 'starting';
  private isInTransaction = false;
  private isInPipeline = false;
  private isAnnounced = false;

  private readonly asked = new Frames({
    wantedBytes: (type) => (type === COPY_DATA ? 0 : LONGEST_MESSAGE_BYTES),
    take: (type, bytes, start, end, isCut) => {
      const fields = new Fields(bytes, start, end);
      const request = requestOf(String.fromCharCode(type), fields, isCut, this.nowMs, this.encoding);
      if (request) this.ask(request);
    },
  });

  private readonly answered = new Frames({
    wantedBytes: (type) => (type === COPY_DATA ? 0 : type === DATA_ROW ? LONGEST_ROW_BYTES : LONGEST_MESSAGE_BYTES),
    take: (type, bytes, start, end) =>
      type === DATA_ROW
        ? this.takeRow(bytes, start, end)
        : this.answer(String.fromCharCode(type), new Fields(bytes, start, end)),
  });

  constructor(opened: Opened, settings: Record<string, string>, listener: Listener) {
    this.settings = settings;
    this.opened = opened;
    this.listener = listener;
  }

  fromClient(bytes: Buffer, length: number, atMs: number): void {
    this.nowMs = atMs;
    this.asked.push(bytes, length);
    this.announce();
  }

  fromServer(bytes: Buffer, length: number, atMs: number): void {
    this.nowMs = atMs;
    this.answered.push(bytes, length);
    this.tell();
    this.announce();
  }

  close(atMs: number): void {
    this.nowMs = atMs;
    // The server may have run all that was sent, though nobody waited for its answers.
    do {
      this.fail(UNANSWERED);
      this.isInPipeline = false;
    } while (this.shift() && this.oldest);
    this.endSuspended();
    this.tell();
    if (this.state !== 'starting')
      this.listener.hear({ type: 'close', connection: this.opened.connection, at: toMicroseconds(atMs) });
  }

  private ask(request: Request): void {
    const { kind } = request;
    if (kind === 'end-of-copy' && this.state === 'copying-in') this.state = 'ready';
    else if (kind === 'sync' ? this.state !== 'copying-in' : this.state !== 'skipping-to-sync') {
      if (this.state === 'skipping-to-sync') this.state = 'ready';
      this.requests.push(request);
    }
  }

  private get oldest(): Request | undefined {
    while (this.requests[this.next]?.kind === 'end-of-copy') this.next++;
    return this.requests[this.next];
  }

  private shift(): Request | undefined {
    const request = this.oldest;
    if (++this.next >= this.requests.length || this.next > 1000) {
      this.requests = this.requests.slice(this.next);
      this.next = 0;
    }
    return request;
  }

  private answer(type: string, fields: Fields): void {
    const request = this.oldest;
    switch (type) {
      case '1':
        if (request?.kind === 'parse') {
          remember(this.statements, request.prepared.name, request.prepared);
          // The answer waits for the statement's own, unless the client asked for it first.
          if (!this.upcoming()) request.prepared.unchargedMs = this.nowMs - Math.max(request.atMs, this.freeSinceMs);
        }
        return void this.shift();
      case '2':
        if (request?.kind === 'bind') {
          const { bound } = request;
          const prepared = this.statements.get(bound.statement) ?? preparedInSql(bound);
          remember(this.portals, bound.portal, { prepared, bound });
        }
        return void this.shift();
      case '3':
        if (request?.kind === 'close') (request.isPortal ? this.portals : this.statements).delete(request.name);
        return void this.shift();
      case 't':
      case 'T':
      case 'n':
        return this.describe(type, fields);
      case 'C':
      case 'I':
      case 's': {
        const running = this.run();
        if (running) {
          const counted = type === 'C' ? / (\d+)$/.exec(fields.text())?.[1] : undefined;
          running.line.rows += counted === undefined ? running.rowsSeen : Number(counted);
          running.rowsSeen = 0;
        }
        if (request?.kind === 'query') return;
        this.shift();
        return this.end(type === 's');
      }
      case 'G':
        return this.startCopyingIn();
      case 'E':
        return this.fail(errorOf(fields));
      case 'Z':
        return this.beReady(fields.text() !== 'I');
      case 'K':
        this.opened.backendPid = fields.int32();
        return;
      case 'S':
        if (fields.text() === 'client_encoding') this.encoding = fields.text() === 'LATIN1' ? 'latin1' : 'utf8';
    }
  }

  private describe(type: string, fields: Fields): void {
    const request = this.oldest;
    if (request?.kind === 'query') request.prepared.columns ??= columnsOf(fields);
    if (request?.kind !== 'describe') return;
    const prepared = request.isPortal ? this.portals.get(request.name)?.prepared : this.statements.get(request.name);
    if (prepared && type === 't') prepared.types = fields.list(() => fields.int32());
    if (prepared && type === 'T' && !(request.isPortal && prepared.columns)) prepared.columns = columnsOf(fields);
    if (type !== 't') this.shift();
  }

  private takeRow(bytes: Buffer, start: number, end: number): void {
    const running = this.run();
    if (!running) return;
    const { line, portal } = running;
    const { columns } = portal.prepared;
    const most = this.isInTransaction ? KEPT_ROWS.inTransaction : KEPT_ROWS.alone;
    if (running.rowsSeen++ >= most || line.rows > 0 || !columns) return;
    const fields = new Fields(bytes, start, end);
    line.columns = columns.names;
    (line.result ??= []).push(
      fields.list((index) => {
        const cell = fields.isDone ? null : fields.sized();
        const isKept = cell && cell.length <= LONGEST_CELL;
        return isKept ? this.textOf(cell, portal.bound?.resultFormats, columns.types, index) : null;
      }),
    );
  }

  private textOf(bytes: Buffer, formats: number[] | undefined, types: number[], index: number): string {
    return isBinary(formats, index) ? binaryText(bytes, types[index] ?? 0) : bytes.toString(this.encoding);
  }

  /** The server ignores a Sync while it takes rows. */
  private startCopyingIn(): void {
    const last = this.requests.findIndex(({ kind }, at) => at > this.next && kind === 'end-of-copy');
    this.requests.splice(this.next + 1, last < 0 ? Infinity : last - this.next);
    if (last < 0) this.state = 'copying-in';
  }

  private fail(error: Statement['error']): void {
    const request = this.oldest;
    // A deferred constraint fails as its transaction commits, after the statement has ended.
    const line = (this.run() ?? this.runUnanswered())?.line ?? (request && this.ended.at(-1));
    if (line) line.error = error;
    if (this.state === 'copying-in') this.state = 'ready';
    this.end(false);
    if (request?.kind === 'query') this.requests[this.next] = { kind: 'sync', atMs: request.atMs };
    if (!request || request.kind === 'call') return;
    while (this.oldest && this.oldest.kind !== 'sync') this.shift();
    if (!this.oldest) this.state = 'skipping-to-sync';
  }

  private beReady(isInTransaction: boolean): void {
    if (this.state === 'starting') {
      this.state = 'ready';
      this.freeSinceMs = this.nowMs;
      this.listener.hear(this.opened);
      return this.listener.hear({ type: 'settings', connection: this.opened.connection, settings: this.settings });
    }
    this.end(false);
    this.shift();
    this.isInTransaction = isInTransaction;
    this.isInPipeline = false;
    if (isInTransaction) return;
    this.endSuspended();
    if (this.portals.size > 1) this.portals.clear();
  }

  /** What the server will run next, which it may not yet have said that it has parsed. */
  private upcoming(): Portal | undefined {
    let [parsed, portal]: [Prepared?, Portal?] = [];
    for (let at = this.next, request; (request = this.requests[at]); at++) {
      if (request.kind === 'query') return { prepared: request.prepared };
      if (request.kind === 'execute') return portal ?? this.portals.get(request.portal);
      if (request.kind === 'sync') break;
      if (request.kind === 'parse') parsed = request.prepared;
      if (request.kind !== 'bind') continue;
      const { bound } = request;
      const prepared = parsed?.name === bound.statement ? parsed : this.statements.get(bound.statement);
      portal = { prepared: prepared ?? preparedInSql(bound), bound };
    }
    return undefined;
  }

  /** The statement that the oldest request runs. */
  private run(): Running | undefined {
    const request = this.oldest;
    if (this.running || (request?.kind !== 'query' && request?.kind !== 'execute')) return this.running;
    const portal = this.upcoming();
    if (portal && portal === this.suspended?.portal) [this.running, this.suspended] = [this.suspended, undefined];
    else if (portal && !portal.isTold) this.start(portal, request.atMs);
    if (this.running) this.freeSinceMs = Math.max(this.freeSinceMs, request.atMs);
    return this.running;
  }

  /** The statement that failed before it could run. */
  private runUnanswered(): Running | undefined {
    const request = this.oldest;
    const portal = request?.kind === 'parse' ? (this.upcoming() ?? { prepared: request.prepared }) : this.upcoming();
    if (request && portal && !portal.isTold) this.start(portal, request.atMs);
    return this.running;
  }

  private start(portal: Portal, askedAtMs: number): void {
    this.endSuspended();
    const { prepared, bound } = portal;
    this.freeSinceMs = Math.max(askedAtMs, this.freeSinceMs);
    const line: Running['line'] = {
      type: 'statement',
      connection: this.opened.connection,
      backendPid: this.opened.backendPid,
      at: this.freeSinceMs,
      ms: 0,
      sql: prepared.sql,
      protocol: this.oldest?.kind === 'query' ? 'simple' : prepared.name ? 'prepared' : 'extended',
      rows: 0,
    };
    if (prepared.isCut || bound?.isCut) line.cut = true;
    else if (bound?.values.length)
      line.values = bound.values.map((value, at) => value && this.textOf(value, bound.formats, prepared.types, at));
    if (this.isInPipeline) line.joined = true;
    this.isInPipeline = true;
    this.running = { portal, line, rowsSeen: 0 };
  }

  private end(isSuspended: boolean): void {
    const { running } = this;
    if (!running) return;
    const { prepared } = running.portal;
    running.line.ms += this.nowMs - this.freeSinceMs + prepared.unchargedMs;
    prepared.unchargedMs = 0;
    this.freeSinceMs = this.nowMs;
    this.running = undefined;
    this.suspended = running;
    if (!isSuspended) this.endSuspended();
  }

  private endSuspended(): void {
    if (!this.suspended) return;
    this.suspended.portal.isTold = true;
    this.ended.push(this.suspended.line);
    this.suspended = undefined;
  }

  private announce(): void {
    const portal = this.listener.started && !this.isAnnounced && this.upcoming();
    if (!portal || portal.isTold) return;
    this.isAnnounced = true;
    const { connection, backendPid } = this.opened;
    this.listener.started?.({ type: 'start', connection, backendPid, sql: portal.prepared.sql, at: this.nowMs });
  }

  private tell(): void {
    const { ended } = this;
    if (ended.length === 0) return;
    this.ended = [];
    // The answers to a pipeline come together, so which of them took the time is not known.
    const sharing = ended.filter((line, at) => at === 0 || line.at === this.nowMs);
    const [{ at, ms }] = ended as [Running['line']];
    if (sharing.length > 1 && sharing.length === ended.length)
      for (const [index, line] of ended.entries())
        Object.assign(line, { at: at + (index * ms) / ended.length, ms: ms / ended.length });
    for (const line of ended) {
      const { connection, backendPid, sql } = line;
      if (!this.isAnnounced) this.listener.started?.({ type: 'start', connection, backendPid, sql, at: line.at });
      this.isAnnounced = false;
      line.at = toMicroseconds(line.at);
      line.ms = toMicroseconds(line.ms);
      this.listener.hear(line);
    }
  }
}

/** One that PREPARE made can be bound too. */
function preparedInSql({ statement: name }: Bound): Prepared {
  return { name, sql: `EXECUTE "${name}"`, isCut: false, types: [], unchargedMs: 0 };
}
