// Both ends of HTTP: the server's routes and handlers, and the load generator's requests. A request that has arrived
// is always answered.
import { routeOf } from '../../core/contracts/route.ts';
import { BRANCH, SET, step, type Step } from '../../core/script/steps.ts';
import { Real, type Value } from '../../core/script/value.ts';
import { FAREWELL, REPLY, type Channel } from '../runtime/channel.ts';
import type { ResultSet } from '../drivers/connection.ts';
import type { Job } from '../messages.ts';
import type { Meter } from '../runtime/meter.ts';
import type { RunnableProgram } from '../clients/program.ts';
import type { Scheduler, Task } from '../runtime/scheduler.ts';
import type { Session } from '../clients/session.ts';
import { IDLE } from '../runtime/activity.ts';

const toJson = (value: Value | undefined): unknown =>
  value instanceof Real ? value.value : typeof value === 'bigint' ? String(value) : value;
const asObject = (names: readonly string[], values: readonly (Value | undefined)[]): object =>
  Object.fromEntries(names.map((name, at) => [name, toJson(values[at])]));

/** A script as a route runs it: a value that the request supplies replaces the script's own `\set`. */
class RoutedScript {
  readonly names: string[];
  readonly slots: number[];
  /** A GET of one thing by its key replies with that row, or 404. */
  readonly isLookup: boolean;
  readonly pathNames: string[];
  private readonly steps: Step[];
  private readonly bySupplied = new Map<number, Step[]>();

  constructor({ spec }: Job, program: RunnableProgram, script: number) {
    const { method, path, parameters } = routeOf(spec.workload, script);
    this.names = Object.keys(parameters);
    this.slots = this.names.map((name) => program.slots.find(name) ?? -1);
    this.pathNames = this.names.filter((name) => parameters[name] !== 'text');
    this.isLookup = method === 'GET' && path.includes(':');
    this.steps = program.scripts[script]!;
  }

  stepsFor(values: readonly Value[]): Step[] {
    const supplied = values.reduce<number>((bits, value, at) => bits | (value === null ? 0 : 1 << at), 0);
    if (!this.bySupplied.has(supplied)) {
      const isSupplied = ({ kind, slot }: Step): boolean =>
        kind === SET && (values[this.slots.indexOf(slot)] ?? null) !== null;
      this.bySupplied.set(
        supplied,
        this.steps.map((each) => (isSupplied(each) ? step(BRANCH, each, {}) : each)),
      );
    }
    return this.bySupplied.get(supplied)!;
  }
}

/** Answers one request at a time by running its script. */
class Handler implements Task {
  private readonly session: Session;
  private readonly reply: (status: number, body: unknown) => void;
  private script!: RoutedScript;

  constructor(session: Session, reply: (status: number, body: unknown) => void) {
    this.session = session;
    this.reply = reply;
    session.task = this;
  }

  accept(script: RoutedScript, values: Value[]): void {
    const { session } = this;
    this.script = script;
    values.forEach((value, at) => {
      if (value !== null && script.slots[at]! >= 0) session.scope.variables[script.slots[at]!] = value;
    });
    session.transcript = [];
    session.startSteps(script.stepsFor(values));
    session.resume();
  }

  run(): void {
    const { session, script } = this;
    if (!session.advance()) return;
    session.activity.mark(IDLE);
    const { failure } = session;
    if (failure)
      return this.reply(/^(23|SQLITE_CONSTRAINT)/.test(failure.code) ? 409 : 500, {
        error: failure.code,
        message: failure.message,
      });
    const status = session.deferred ? 202 : session.wrote ? 201 : 200;
    const results = session.transcript!.filter(({ columns }) => columns.length > 0);
    const rowsOf = ({ columns, rows }: ResultSet): object[] => rows.map((row) => asObject(columns, row));
    if (script.isLookup && results[0]) {
      const [row] = rowsOf(results[0]);
      return row || session.wrote
        ? this.reply(status, row ?? {})
        : this.reply(404, { error: 'NOT_FOUND', message: 'No such row.' });
    }
    const keys = asObject(
      script.pathNames,
      script.pathNames.map((name) => session.scope.variables[script.slots[script.names.indexOf(name)]!]),
    );
    this.reply(status, { ...keys, results: results.map(rowsOf) });
  }
}

/** Runs this thread's handlers until the listener says that no more requests will come. */
export async function serveRequests(
  job: Job,
  scheduler: Scheduler,
  listener: Channel,
  meter: Meter,
  sessions: readonly Session[],
): Promise<number[]> {
  const { program } = sessions[0]!;
  const scripts = program.scripts.map((_, script) => new RoutedScript(job, program, script));
  const handlers = sessions.map((session, index) => {
    session.meter = meter;
    return new Handler(session, (status, body) => listener.send(REPLY, index, status, [JSON.stringify(body)]));
  });
  listener.receiver = (kind, handler, script, values) => {
    if (kind !== FAREWELL) handlers[handler]!.accept(scripts[script]!, values);
  };
  await scheduler.runUntil(() => listener.peerIsDone);
  listener.peerIsDone = false;
  return [];
}
