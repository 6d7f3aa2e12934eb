import { InputError } from '../core/base/errors.ts';
import type { Caller, Engine, EngineOperation, EngineRequest, EngineResults } from '../core/contracts/engine.ts';
import { hasOwnSql, hasTarget } from '../core/plan/reach.ts';
import { expandPlan } from '../core/plan/series.ts';
import type { Run } from '../core/run/run.ts';
import { inChild } from './agents/child-engine.ts';
import { withFleet } from './agents/fleet.ts';
import { onHost } from './agents/host-engine.ts';
import { checkConsent, isSameData, type Consent } from './consent.ts';
import { builtInWorkloads } from './documents/catalog.ts';
import type { History } from './history/history.ts';
import { Library } from './history/library.ts';
import { recorder } from './history/recorder.ts';
import { ANOTHER_RUN, takeRunLock } from './history/run-lock.ts';
import { HOST } from './os/machine.ts';
import { canMeasureMore } from '../core/plan/load.ts';
import { refuseWithheld } from '../core/sharing/withheld.ts';
import { withDataRestored } from './documents/sharing.ts';
import { clearKeptSeeds, pruneKeptSeeds } from './stores/kept-seeds.ts';
import { fetchMissing } from './postgres/versions.ts';

/** Loaded when it is needed, since most commands only read the history or start a child. */
const inProcess: Engine = async (...call) => (await import('./operations/index.ts')).inProcess(...call);

/** A caller on this machine, with a user behind it. */
export interface User extends Caller {
  consent?: Consent;
  /** The plan came out of a run file. */
  hasForeignPlan?: boolean;
  /** Whether to wait for another run to finish, rather than fail. */
  waits?: boolean;
  /** Asks before something is fetched. Without it, the answer is no, unless this is CI. */
  agrees?: (question: string) => Promise<boolean>;
}

/** The Engine as the command line and the app have it. Consent, the run lock and isolation are decided here alone. */
export class EngineClient {
  private readonly history: History;

  constructor(history: History) {
    this.history = history;
  }

  /** Runs a plan, saving each sample as it comes. Undefined when stopped before it started. */
  async record(asked: EngineRequest, user: User): Promise<Run | undefined> {
    const { history } = this;
    // A run to resume goes into the history first, which takes nothing away from what is there, and marks a stranger's.
    const request = { ...asked, stored: asked.stored && history.load(history.import(asked.stored).id) };
    new Library(history.database).rememberOrigins(request.plan);
    const isImported = request.stored !== undefined && history.wasImported(request.stored.id);
    const { emit, recorded } = recorder(history, user.emit, isImported);
    await this.perform('run', request, { ...user, emit }).catch((error: unknown) => {
      if (!user.signal.aborted) throw error;
    });
    return recorded();
  }

  async perform<Name extends EngineOperation>(
    name: Name,
    given: EngineRequest<Name>,
    user: User,
  ): Promise<EngineResults[Name]> {
    const asked = withDataRestored(given, this.history);
    refuseWithheld((asked as Partial<EngineRequest>).plan);
    // Once so that bad input is refused before any waiting, and again because a stored run may have moved on meanwhile.
    this.admit(name, asked, user);
    // A server is there to be loaded, perhaps by a run on this machine, and testing a connection loads nothing.
    const needsLock = name !== 'serve' && name !== 'testConnection';
    const lock = needsLock ? await takeRunLock(user.signal, () => this.announceWait(user)) : undefined;
    try {
      if (name === 'run') this.history.markRunningAsInterrupted();
      const request = this.admit(name, asked, user);
      const { plan, postgresBin } = request as Partial<EngineRequest>;
      const agrees = async (question: string): Promise<boolean> =>
        !!process.env.CI || !!(await user.agrees?.(question));
      if (plan && !plan.on) await fetchMissing(plan, postgresBin, agrees, user);
      return await this.engineFor(name, request, user)(name, request, user);
    } finally {
      try {
        if (lock) pruneKeptSeeds();
      } finally {
        lock?.release();
      }
    }
  }

  async clearSeeds(): Promise<void> {
    const lock = await takeRunLock(new AbortController().signal, () => this.announceWait({ emit() {} }));
    try {
      clearKeptSeeds();
    } finally {
      lock.release();
    }
  }

  private engineFor(name: EngineOperation, request: object, { waits = false }: User): Engine {
    if (name === 'derive') return inChild(false, 'derive.js');
    const { plan } = request as Partial<EngineRequest>;
    const { on, sshConfig } = plan ?? (request as EngineRequest<'doctor'>);
    // A user's SQL, or a trigger in a user's file, may never return, and only killing a process ends a SQLite statement.
    const isIsolated = plan && name !== 'serve' && (hasOwnSql(plan) || hasTarget(plan, 'file'));
    const here = isIsolated ? inChild(hasTarget(plan, 'server')) : inProcess;
    const engine = on ? this.onHost(on[0]!, sshConfig, waits) : here;
    return plan?.loadFrom && name === 'run' ? withFleet(engine) : engine;
  }

  private onHost(url: string, sshConfig: string | undefined, waits: boolean): Engine {
    const { history } = this;
    const engine = onHost({ url, sshConfig, waits, isInHistory: (id) => history.has(id) });
    return (name, request, caller) => {
      const { postgresBin } = request as Partial<EngineRequest>;
      // The folder that was chosen in the app is one of this machine's.
      const isOurs = postgresBin && postgresBin === new Library(history.database).preference('postgresBin');
      return engine(name, isOurs ? { ...request, postgresBin: undefined } : request, caller);
    };
  }

  private announceWait({ waits, emit }: Pick<User, 'waits' | 'emit'>): void {
    if (!waits) throw new Error(`${ANOTHER_RUN} Try again when it has finished.`);
    void emit({ type: 'progress', activity: `${ANOTHER_RUN} Waiting for it to finish`, share: 0 });
  }

  /** The request as it may go ahead. Of a stored run, only the history's copy can be the user's own. */
  private admit<Request extends object>(name: EngineOperation, request: Request, user: User): Request {
    const { history } = this;
    const { plan, stored: given } = request as Partial<EngineRequest>;
    if (!given) {
      if (!plan) return request;
      if (plan.on && plan.on.length > 1) throw new InputError('This is done on one machine. Give one host.', 'on');
      if (name === 'run') expandPlan(plan, builtInWorkloads(), HOST);
      checkConsent(plan, undefined, user.hasForeignPlan ?? false, user.consent ?? {});
      // Nothing but a run has load to share out.
      return name === 'run' ? request : { ...request, plan: { ...plan, loadFrom: undefined } };
    }
    const known = history.has(given.id) ? history.load(given.id) : undefined;
    const isKnown = known !== undefined && isSameData([known.series, known.workloads], [given.series, given.workloads]);
    const stored = isKnown ? known : given;
    if (name === 'run' && stored.status === 'done' && !canMeasureMore(stored.plan))
      throw new InputError(`Run ${stored.id} finished, so there is nothing to resume. Run its plan again instead.`);
    if (name === 'run' && stored.status === 'running')
      throw new InputError(`Run ${stored.id} is still running. Stop it first.`);
    checkConsent(stored.plan, stored, !isKnown || history.wasImported(stored.id), user.consent ?? {});
    return { ...request, plan: { ...stored.plan, budgetMs: plan?.budgetMs ?? stored.plan.budgetMs }, stored };
  }
}
