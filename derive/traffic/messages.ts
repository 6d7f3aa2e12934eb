// From a server's log entries to what each session sent, how long it took, and whether it failed.
import type { Protocol } from '../../core/script/statement.ts';
import { shaper, type Shaped } from '../queries/shapes.ts';
import { OUR_MARK } from '../sources/postgres-session.ts';
import { LONGEST_ENTRY, type Entry } from './forms/entry.ts';
import { Session, type Message, type Server } from './session.ts';
import { Signs } from './signs.ts';
import type { Traffic } from './traffic.ts';

/** A prepared statement's name may hold a colon. */
const LOGGED = /^(?:duration: ([\d.]+) ms(?:$| {2}))?(?:(statement|execute fetch from|execute|parse|bind)( .*?)?: )?/;
const BOUND_VALUE = /\$\d+ = ('[^']*(?:''[^']*)*'|NULL)/g;
const PREPARED_BODY = /^prepare: [^]*?\bprepare\s[^]*?\bas\s/i;
const AUTHORIZED = /^connection authorized: user=(\S+) database=(\S+)/;
const NO_FAULT_OF_THE_LOG = /^there is (already a|no) transaction in progress/;
const CONTROL_ALONE = /^(begin|commit|rollback)\s*;?\s*$/i;
const EMPTY = /^(?:[\s;]|--[^\n]*(?:\n|$)|\/\*[^*]*\*\/)*$/;
const MOST_SESSIONS = 10_000;
/** A waiting message keeps its whole chunk of the log in memory. */
const MOST_WAITING = 500;

const MAY_BE_CUT = 'They may be cut short, since a line beside them has no place or the log ends in them';
const NOT_UTF8 = 'They hold bytes that are not UTF-8. Convert the log, as with iconv -f LATIN1 -t UTF-8';

interface Client {
  session: Session;
  database: string;
  /** Its last message waits, since an error or a duration may follow. */
  last?: Message & { sql: string; isRunning: boolean; isFetching?: boolean };
  /** What its next statement took to parse and bind. */
  preparingMs: number;
  isBound: boolean;
  /** Since its last statement. */
  durationsAlone: number;
  /** Undefined until a BEGIN or an end has shown it. */
  isInTransaction?: boolean;
}

export interface Reading extends Server {
  source: string;
  traffic: Traffic;
  /** Undefined takes them all. */
  database: string | undefined;
}

function protocolOf(step: 'statement' | 'execute', name: string | undefined, detail: string): Protocol {
  if (step === 'statement') return PREPARED_BODY.test(detail) ? 'prepared' : 'simple';
  return name?.startsWith(' <unnamed>') ? 'extended' : 'prepared';
}

export class MessageReader {
  readonly signs = new Signs();
  /** By the database that the log names, or '': its statements, and those that name a table of the source's. */
  readonly databases = new Map<string, { statements: number; fitting: number }>();
  private readonly reading: Reading;
  private readonly clients = new Map<string, Client>();
  private readonly waiting = new Set<Client>();
  private readonly shapesOf = shaper('log');
  /** Whose statement the log ends with, if it ends with one. */
  private ending: Client | undefined;

  constructor(reading: Reading) {
    this.reading = reading;
  }

  take(entry: Entry): void {
    const { session, severity, message } = entry;
    const client = this.clientOf(session);
    const [, user = entry.user, database = entry.database] = AUTHORIZED.exec(message) ?? [];
    if (database && database !== client.database) client.database = structuredClone(database);
    if (user && user !== client.session.user) client.session.logIn(structuredClone(user));
    this.ending = undefined;

    if (severity === 'LOG') this.takeLogged(client, entry);
    if (severity === 'ERROR' || severity === 'FATAL') this.takeError(client, entry);
    if (severity === 'WARNING' && NO_FAULT_OF_THE_LOG.test(message)) this.signs.excuseUnpaired();
    // A process's number is used again.
    if (severity === 'FATAL' || /^(disconnection|connection received): /.test(message)) this.hangUp(session);
  }

  end(): void {
    // `head` cuts between lines, and so between a statement and its WHERE.
    const last = this.ending?.last;
    for (const client of this.clients.values()) if (client !== this.ending) this.flush(client);
    if (last?.statements.some(({ shape }) => this.reading.traffic.looksCut(shape)) && !/;\s*$/.test(last.sql))
      last.flaw = MAY_BE_CUT;
    for (const session of [...this.clients.keys()]) this.hangUp(session);
  }

  private takeLogged(client: Client, entry: Entry): void {
    const [head, duration, step, name] = LOGGED.exec(entry.message)!;
    const ms = duration === undefined ? undefined : Number(duration);
    // Such as auto_explain's plan, whose time is also its statement's.
    if (!step && head.length < entry.message.length) return;
    const isSeen = this.isOurs(client);
    if (ms !== undefined && isSeen) this.signs.seeDuration(ms);
    const { last } = client;
    if (step && isSeen) this.reading.traffic.logGaps.seeTime(entry.atMs);
    if (step === 'bind' && EMPTY.test(entry.message.slice(head.length))) {
      // The server logs no execute of an empty statement.
      this.flush(client);
      const ping = this.messageOf(client, '', entry);
      if (ping) client.session.send(ping);
      client.preparingMs = 0;
    } else if (step === 'statement' || step === 'execute') {
      this.flush(client);
      if (client.isBound && isSeen) this.signs.seePair(step === 'execute');
      if (step === 'execute' && isSeen) this.signs.seeDurationsAlone(-Math.min(2, client.durationsAlone));
      client.durationsAlone = 0;
      const message = this.messageOf(client, entry.message.slice(head.length), entry);
      client.last = message && {
        ...message,
        // A duration is logged as its statement ends.
        atMs: entry.atMs === undefined ? undefined : entry.atMs - (ms ?? 0) - client.preparingMs,
        ms: ms === undefined ? undefined : ms + client.preparingMs,
        protocol: protocolOf(step, name, entry.detail),
        isRunning: ms === undefined,
      };
      if (ms !== undefined || !message) client.preparingMs = 0;
      client.isBound = false;
      this.ending = client;
      if (message && this.waiting.add(client).size > MOST_WAITING) this.flush(this.waiting.values().next().value!);
    } else if (step === 'execute fetch from' || (!step && last?.isFetching)) {
      if (last?.ms !== undefined) last.ms += ms ?? 0;
      if (last) last.isFetching = ms === undefined;
    } else if (!step && last?.isRunning && ms !== undefined) {
      // log_statement logs a statement as it starts, and then its duration comes alone.
      Object.assign(last, { ms: ms + client.preparingMs, isRunning: false });
      client.preparingMs = 0;
    } else {
      client.preparingMs += ms ?? 0;
      if (!step && ms !== undefined && isSeen) {
        this.signs.seeDurationsAlone(1);
        client.durationsAlone++;
      }
      if (step === 'bind' && client.isBound && isSeen) this.signs.seePair(false);
      client.isBound ||= step === 'bind';
    }
  }

  /** A statement that fails has no duration, so under log_min_duration_statement only the error has its text. */
  private takeError(client: Client, entry: Entry): void {
    const { last } = client;
    const sql = entry.statement.trim();
    client.isBound = false;
    const isLast = last?.isRunning && (sql === last.sql.trim() || (sql === '' && entry.severity === 'ERROR'));
    if (!isLast) this.flush(client);
    if (!isLast && sql === '') return;
    const failed = isLast ? last : this.messageOf(client, sql, { ...entry, detail: '' });
    client.last = failed && { ...failed, hasFailed: true, isRunning: false };
    this.flush(client);
  }

  private isOurs({ database }: Client): boolean {
    return !database || database === (this.reading.database ?? database);
  }

  /** Undefined for another database's, and for derive's own. */
  private messageOf(client: Client, sql: string, entry: Entry): (Message & { sql: string }) | undefined {
    const { source, traffic, database } = this.reading;
    if (sql.includes(OUR_MARK)) return undefined;
    if (!this.databases.has(client.database)) this.databases.set(client.database, { statements: 0, fitting: 0 });
    const tally = this.databases.get(client.database)!;
    tally.statements++;
    if (!this.isOurs(client)) return undefined;
    this.signs.hasNoSessions ||= entry.session === '';

    const flaw =
      Math.max(entry.message.length, entry.detail.length) > LONGEST_ENTRY
        ? 'They are over 1 MiB long'
        : entry.mayBeCut && !CONTROL_ALONE.test(sql)
          ? MAY_BE_CUT
          : sql.includes('\ufffd') || entry.detail.includes('\ufffd')
            ? NOT_UTF8
            : undefined;
    const statements = flaw ? [] : this.statementsOf(sql, entry.detail);
    if (database === undefined && client.database && statements.some(({ shape }) => traffic.namesATable(shape)))
      tally.fitting++;
    return { sql, statements, flaw, place: { source, line: entry.line }, ms: undefined };
  }

  private statementsOf(sql: string, detail: string): Shaped[] {
    const bound = /^parameters: /i.test(detail) ? [...detail.matchAll(BOUND_VALUE)].map(([, raw]) => raw!) : undefined;
    bound?.forEach((literal) => this.signs.seeValue(literal));
    const statements = this.shapesOf(sql, bound);
    return PREPARED_BODY.test(detail) && statements.length === 1
      ? this.shapesOf(detail.replace(PREPARED_BODY, ''), statements[0]!.slots.flat()).slice(0, 1)
      : statements;
  }

  private flush(client: Client): void {
    const { last } = client;
    if (!last) return;
    client.last = undefined;
    this.waiting.delete(client);
    for (const statement of last.statements) {
      const role = this.reading.traffic.roleOf(statement.shape);
      if (!last.hasFailed) this.signs.seeStatement(statement, last.ms);
      if (role !== 'begin' && role !== 'end') continue;
      // A pool may roll back whatever it is handed.
      const isIdleRollback = !client.isInTransaction && /^(rollback|abort)/i.test(statement.shape);
      if (client.isInTransaction !== undefined && !isIdleRollback)
        this.signs.seePair(client.isInTransaction === (role === 'end'));
      client.isInTransaction = role === 'begin';
    }
    client.session.send(last);
  }

  private clientOf(id: string): Client {
    const known = this.clients.get(id);
    if (known) return known;
    if (this.clients.size === MOST_SESSIONS) this.hangUp(this.clients.keys().next().value!);
    const own = structuredClone(id);
    const session = new Session(own, this.reading.traffic, this.reading);
    return this.clients
      .set(own, { session, database: '', preparingMs: 0, isBound: false, durationsAlone: 0 })
      .get(own)!;
  }

  private hangUp(id: string): void {
    this.flush(this.clients.get(id)!);
    this.clients.delete(id);
    this.reading.traffic.hangUp(id);
  }
}
