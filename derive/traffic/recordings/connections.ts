// From a recording's lines to what each connection sent.
import { win32 } from 'node:path';
import { DATABASES, type Dialect } from '../../../core/databases/index.ts';
import type { Line, Opened, Statement } from '../../../engine/recording/format.ts';
import { shaper, textOf, type Shaped } from '../../queries/shapes.ts';
import { OUR_MARK } from '../../sources/postgres-session.ts';
import type { Conduct } from '../habits.ts';
import type { Databases } from '../logs.ts';
import type { Reading } from '../messages.ts';
import { isWrite } from '../roles.ts';
import { Session, type Message } from '../session.ts';
import { binderOf, resultOf } from './values.ts';

const MOST_CONNECTIONS = 10_000;
const LONGEST_PIPELINE = 10_000;
const TOO_LONG = 'Their text or values were too long to record';
const PRAGMA = /^pragma (?:main\.)?(\w+) ?[=(] ?([^)]+)/i;

interface Connection extends Conduct {
  id: string;
  session: Session;
  database: string;
  /** Its last statement waits, since the next may be in one pipeline with it. */
  pipeline: Message[];
}

/** A trigger's body has semicolons, and is no work of the application's. */
function withoutTriggerBodies(statements: Shaped[]): Shaped[] {
  let isInBody = false;
  return statements.filter(({ shape }) => {
    const wasInBody = isInBody;
    isInBody = isInBody ? !/^end$/i.test(shape) : /^create (temp\w* )?trigger\b/i.test(shape);
    return !wasInBody;
  });
}

export class Connections {
  readonly databases: Databases = new Map();
  /** The statements that failed since SQLite was locked. */
  lockedOut = 0;
  private readonly reading: Reading;
  private readonly dialect: Dialect;
  private readonly isEmbedded: boolean;
  private readonly open = new Map<string, Connection>();
  private readonly shapesOf: ReturnType<typeof shaper>;

  constructor(reading: Reading, dialect: Dialect) {
    this.reading = reading;
    this.dialect = dialect;
    this.isEmbedded = DATABASES[dialect].isEmbedded;
    this.shapesOf = shaper(this.isEmbedded ? dialect : 'log');
  }

  take(line: Exclude<Line, { type: 'stopped' }>, number: number): void {
    const id = String(line.connection);
    if (line.type === 'open' || line.type === 'close') this.hangUp(id);
    if (line.type === 'close') return;
    const connection = this.open.get(id) ?? this.connect(id, line.type === 'open' ? line : {});
    if (line.type === 'statement') this.takeStatement(connection, line, number);
    if (line.type !== 'settings') return;
    for (const [name, value] of Object.entries(line.settings)) this.set(connection, name, String(value));
  }

  end(): void {
    for (const id of [...this.open.keys()]) this.hangUp(id);
  }

  private connect(id: string, { database, user = '', process, thread }: Partial<Opened>): Connection {
    const { traffic } = this.reading;
    if (this.open.size === MOST_CONNECTIONS) this.hangUp(this.open.keys().next().value!);
    const connection: Connection = {
      id,
      session: new Session(id, traffic, this.reading, user),
      database: this.isEmbedded && database !== undefined ? win32.basename(database) || ':memory:' : (database ?? ''),
      pipeline: [],
      process,
      thread,
      pragmas: {},
      reads: 0,
      writes: 0,
    };
    this.open.set(id, connection);
    return connection;
  }

  private set(connection: Connection, name: string, value: string): void {
    if (this.isEmbedded) return void (connection.pragmas[name.toLowerCase()] = value);
    const options = name === 'options' ? [...value.matchAll(/(?:-c\s*|--)([\w-]+)=((?:\\.|\S)*)/g)] : [];
    for (const [, each, text] of options)
      this.set(connection, each!.replaceAll('-', '_'), text!.replace(/\\(.)/g, '$1'));
    connection.session.assume(name, value);
  }

  private takeStatement(connection: Connection, line: Statement, number: number): void {
    const { source, traffic, database = connection.database } = this.reading;
    if (line.sql.includes(OUR_MARK)) return;
    if (!this.databases.has(connection.database))
      this.databases.set(connection.database, { statements: 0, fitting: 0 });
    const tally = this.databases.get(connection.database)!;
    tally.statements++;
    if (connection.database && connection.database !== database) return;

    const { at: atMs, ms, protocol, rows, values, error, cut } = line;
    const statements = cut ? [] : this.shapesOf(line.sql, values && binderOf(values, this.dialect));
    const work = statements.find(({ shape }) => traffic.isWorkOnTables(shape));
    if (work) {
      tally.fitting++;
      connection[isWrite(work.shape) ? 'writes' : 'reads']++;
      traffic.habits.seeWorker(connection.process, line.thread ?? connection.thread, atMs, ms);
    }
    const message: Message = {
      statements,
      place: { source, line: number },
      atMs,
      ms,
      protocol,
      rows,
      result: resultOf(line),
      hasFailed: error !== undefined,
      seenBy: this.isEmbedded ? 'hook' : 'proxy',
      flaw: cut ? TOO_LONG : undefined,
    };
    if (this.isEmbedded) {
      if (/^SQLITE_(BUSY|LOCKED)|^database (table )?is locked/.test(error?.code || (error?.message ?? '')))
        this.lockedOut++;
      return this.sendInTurn(connection, message);
    }
    if (!line.joined || connection.pipeline.length === LONGEST_PIPELINE) this.flush(connection);
    connection.pipeline.push(message);
  }

  /** SQLite makes no transaction of the statements that it is given together. */
  private sendInTurn(connection: Connection, message: Message): void {
    const { traffic } = this.reading;
    if (message.flaw) return connection.session.send(message);
    const statements = withoutTriggerBodies(message.statements);
    const share =
      statements.length > 1
        ? { ms: message.ms && message.ms / statements.length, rows: undefined, result: undefined }
        : {};
    for (const statement of statements) {
      connection.session.send({ ...message, ...share, statements: [statement] });
      const [, name, word] = PRAGMA.exec(statement.shape) ?? [];
      if (name && !message.hasFailed) this.set(connection, name, textOf(statement.slots[0]?.[0] ?? word!) ?? '');
      // A BEGIN IMMEDIATE that was locked out began nothing.
      if (message.hasFailed && traffic.roleOf(statement.shape) === 'begin') traffic.hangUp(connection.id);
    }
  }

  private flush(connection: Connection): void {
    connection.session.sendPipeline(connection.pipeline.splice(0));
  }

  private hangUp(id: string): void {
    const connection = this.open.get(id);
    if (!connection) return;
    this.flush(connection);
    this.open.delete(id);
    this.reading.traffic.hangUp(id);
    this.reading.traffic.habits.seeConnection(connection);
  }
}
