// One session's messages, as the server took them: which were one transaction, and under what settings.
import type { Place } from '../../core/base/errors.ts';
import type { Settings } from '../../core/databases/database.ts';
import { MARKS, type Shaped } from '../queries/shapes.ts';
import { withPlainTimes } from './epochs.ts';
import { countedWriteIn, isWrite } from './roles.ts';
import { SessionSettings } from './settings.ts';
import type { Observed, Sighting } from './kinds.ts';
import type { Traffic } from './traffic.ts';

/** What a client sent in one go. */
export interface Message extends Observed {
  statements: Shaped[];
  place: Place;
  /** Why its text is not to be trusted. */
  flaw?: string;
}

type Moment = Pick<Message, 'place' | 'atMs'>;

/** A write in a WITH could not be made to repeat, and its one row would hide that it had changed none. */
function withoutCount(statement: Shaped, sighting: Sighting): [Shaped, Sighting] {
  const shape = countedWriteIn(statement.shape);
  if (!shape) return [statement, sighting];
  const [count] = sighting.result?.[0] ?? [];
  return [
    { ...statement, shape, slots: statement.slots.slice(0, shape.match(MARKS)?.length ?? 0) },
    { ...sighting, rows: count ? Number(count) : undefined, result: undefined },
  ];
}

/** What is known of the source, that a session's statements depend on. */
export interface Server {
  /** What it has of schemas, so that a path which changes nothing does not split a script in two. */
  narrow: (path: readonly string[]) => readonly string[] | undefined;
  /** With which a role's sessions start. */
  settingsOf: (role: string) => Settings;
}

export class Session {
  user = '';
  private readonly id: string;
  private readonly traffic: Traffic;
  private readonly server: Server;
  private settings = new SessionSettings();
  private followsPing = false;

  constructor(id: string, traffic: Traffic, server: Server, user = '') {
    this.id = id;
    this.traffic = traffic;
    this.server = server;
    this.logIn(user);
  }

  logIn(user: string): void {
    this.user = user;
    this.settings = new SessionSettings();
    for (const [name, value] of Object.entries(this.server.settingsOf(user))) this.assume(name, value);
  }

  send({ statements, place, atMs, ms, protocol, rows, result, hasFailed, flaw, seenBy }: Message): void {
    const { id: session, traffic, settings } = this;
    traffic.hasUnnamedRole ||= !this.user;
    if (flaw) return traffic.lose(flaw, { session, place, ms });
    if (statements.length === 0) {
      this.followsPing = true;
      return traffic.skip("They are empty, as a pool's test of a connection is", 1, ';', place);
    }
    const roles = statements.map(({ shape }) => traffic.roleOf(shape));
    const workers = roles.filter((role) => role === 'work').length;
    const imply = (shape: string): void => this.imply(shape, { place, atMs });
    const isolate = (level: string | undefined): void => this.isolate(level, { place, atMs });
    let isImplied = false;

    statements.forEach((statement, at) => {
      const [role, { shape }] = [roles[at]!, statement];
      if (role !== 'begin' && role !== 'end' && !traffic.isInTransaction(session)) {
        // The server makes one transaction of a message. A read alone sees the same at any isolation level.
        const isOneOfSeveral = workers > 1 || (workers === 1 && roles.includes('begin', at + 1));
        if (isOneOfSeveral ? role === 'work' : role === 'work' && settings.isolation && isWrite(shape)) {
          imply('BEGIN');
          isolate(settings.isolation);
          isImplied = true;
        }
      }
      // The log does not say which of several statements took the time, or failed.
      const takesShare = role === 'work' || workers === 0;
      const sighting: Sighting = {
        session,
        place,
        ms: ms === undefined ? undefined : takesShare ? ms / (workers || statements.length) : 0,
        searchPath: this.searchPath(),
        settings: role === 'work' || role === 'end' ? settings.carried : undefined,
        hasFailed: hasFailed && takesShare,
        atMs,
        protocol,
        seenBy,
        followsPing: this.followsPing,
        ...(statements.length === 1 && { rows, result }),
      };
      if (role === 'begin' && traffic.isInTransaction(session) && isImplied)
        traffic.skip('They begin a transaction that their message had begun', 1, shape, place);
      else traffic.see(...withoutCount(withPlainTimes(statement), sighting));

      if (role === 'begin' || role === 'end') isImplied = false;
      if (role === 'begin' && !/isolation/i.test(shape)) isolate(settings.isolation);
      if (role === 'end') settings.endTransaction(!hasFailed && /^(commit|end)/i.test(shape));
      if (typeof role === 'object' && !hasFailed)
        isolate(settings.follow(statement, traffic.isInTransaction(session) || statements.length > 1));
    });
    if (isImplied) imply('COMMIT');
    // A pool may set a session up between its test and the work.
    this.followsPing &&= roles.every((role) => typeof role === 'object');
    if (!traffic.isInTransaction(session)) settings.endTransaction(!hasFailed);
  }

  /** The server makes one transaction of all that comes before a Sync. */
  sendPipeline(messages: readonly Message[]): void {
    const roles = messages.flatMap(({ statements }) => statements.map(({ shape }) => this.traffic.roleOf(shape)));
    const isOne =
      messages.length > 1 &&
      roles.filter((role) => role === 'work').length > 1 &&
      !roles.some((role) => role === 'begin' || role === 'end') &&
      !this.traffic.isInTransaction(this.id);
    if (isOne) this.imply('BEGIN', messages[0]!);
    if (isOne) this.isolate(this.settings.isolation, messages[0]!);
    for (const message of messages) this.send(message);
    if (isOne) this.imply('COMMIT', messages.at(-1)!);
  }

  /** A setting that the session began with. */
  assume(name: string, value: string): void {
    this.settings.startWith(name, value);
  }

  private imply(shape: string, { place, atMs }: Moment): void {
    const settings = shape === 'COMMIT' ? this.settings.carried : undefined;
    this.traffic.see(
      { shape, slots: [], offset: 0, heading: '' },
      { session: this.id, place, atMs, settings, isImplied: true, followsPing: this.followsPing },
    );
  }

  private isolate(level: string | undefined, moment: Moment): void {
    if (level) this.imply(`SET TRANSACTION ISOLATION LEVEL ${level}`, moment);
  }

  private searchPath(): readonly string[] | undefined {
    const { searchPath = ['$user', 'public'] } = this.settings;
    return this.server.narrow(searchPath.map((name) => (name === '$user' ? this.user : name)));
  }
}
