import { dialog, Notification, powerSaveBlocker } from 'electron';
import { InputError, problemOf } from '../core/base/errors.ts';
import { fold, type RunEvent } from '../core/run/events.ts';
import { plural } from '../core/base/format.ts';
import type { Activity, AppEvent } from '../core/contracts/ipc.ts';
import type { Caller, EngineOperation, EngineRequest, EngineResults } from '../core/contracts/engine.ts';
import type { EngineClient, User } from '../engine/index.ts';
import { plansByHost } from '../core/plan/machines.ts';

/** Every repaint takes CPU from the measurement. */
const PROGRESS_EVERY_MS = 600;

/** The requests made from one plan, a host each, share their `runIds`. */
type RunRequest = EngineRequest & Pick<User, 'consent'> & { runIds?: string[] };

const nameOf = ({ plan, stored }: RunRequest): string => stored?.name ?? (plan.name || 'Untitled plan');

const agrees = async (message: string): Promise<boolean> =>
  (await dialog.showMessageBox({ type: 'question', message, buttons: ['Fetch it', 'Not now'], cancelId: 1 }))
    .response === 0;

/** Runs plans one after another. It lives in the main process, so a run outlasts a reload of the window. */
export class Runner {
  private readonly engine: EngineClient;
  private readonly send: (event: AppEvent) => void;
  private readonly isWatched: () => boolean;
  private readonly queue: RunRequest[] = [];
  private current: Activity['current'];
  private stopper: AbortController | undefined;
  private work: Promise<unknown> = Promise.resolve();
  private progressSentMs = 0;

  constructor(engine: EngineClient, send: (event: AppEvent) => void, isWatched: () => boolean) {
    this.engine = engine;
    this.send = send;
    this.isWatched = isWatched;
  }

  get activity(): Activity {
    return { current: this.current, queued: this.queue.map(nameOf) };
  }

  enqueue(request: RunRequest): void {
    const plans = request.stored ? [request.plan] : plansByHost(request.plan);
    const runIds: string[] = [];
    this.queue.push(...plans.map((plan) => ({ ...request, plan, runIds })));
    if (this.stopper) this.announce();
    else this.work = this.drain();
  }

  clearQueue(): void {
    this.queue.length = 0;
    this.announce();
  }

  /** Also empties the queue: Stop should leave the machine idle. */
  async stop(): Promise<void> {
    this.clearQueue();
    this.stopper?.abort();
    await this.work.catch(() => {});
  }

  /** For short jobs that load the machine, such as "Try once". Stop ends them too. */
  async alone<Name extends EngineOperation>(
    name: Name,
    request: EngineRequest<Name>,
    consent?: User['consent'],
  ): Promise<EngineResults[Name]> {
    if (this.stopper)
      throw new InputError('A run is measuring, and this would disturb it. Try again when it has finished.');
    const { signal } = (this.stopper = new AbortController());
    let shown = '';
    const emit: Caller['emit'] = (event) => {
      if (event.type === 'progress' && event.activity !== shown)
        this.send({ type: 'job', activity: (shown = event.activity) });
    };
    const work = this.engine.perform(name, request, { signal, emit, consent, agrees });
    this.work = work;
    try {
      return await work;
    } catch (error) {
      throw signal.aborted ? new Error('Stopped.') : error;
    } finally {
      this.stopper = undefined;
      if (this.queue.length > 0) this.work = this.drain();
    }
  }

  private announce(): void {
    this.send({ type: 'activity', activity: this.activity });
  }

  private async drain(): Promise<void> {
    const blocker = powerSaveBlocker.start('prevent-app-suspension');
    const statuses: string[] = [];
    for (let request; (request = this.queue.shift());) {
      this.stopper = new AbortController();
      this.current = { name: nameOf(request), run: undefined, progress: { activity: 'Preparing', share: 0 } };
      this.announce();
      try {
        const emit: Caller['emit'] = (event) => void (event.type === 'listening' || this.relay(event));
        const run = await this.engine.record(request, {
          signal: this.stopper.signal,
          emit,
          consent: request.consent,
          waits: true,
          agrees,
        });
        statuses.push(run?.status ?? 'stopped');
        if (run) request.runIds!.push(run.id);
      } catch (error) {
        statuses.push('refused');
        this.send({ type: 'refused', problem: problemOf(error), plan: request.plan });
      }
      this.send({ type: 'history' });
      const ids = request.runIds!;
      if (ids.length > 1 && this.queue[0]?.runIds !== ids) this.send({ type: 'compare', ids });
    }
    this.stopper = this.current = undefined;
    powerSaveBlocker.stop(blocker);
    this.announce();
    if (!statuses.includes('stopped')) this.notify(statuses);
  }

  private relay(event: RunEvent): void {
    const current = this.current!;
    current.run = fold(current.run, event);
    if (event.type === 'progress') {
      const isNews = event.remainingMs === undefined || current.progress.remainingMs === undefined;
      current.progress = event;
      if (!isNews && Date.now() - this.progressSentMs < PROGRESS_EVERY_MS) return;
      this.progressSentMs = Date.now();
    }
    this.send({ type: 'run', event });
    if (event.type === 'started') this.send({ type: 'history' });
  }

  private notify(statuses: readonly string[]): void {
    const troubled = statuses.filter((status) => status !== 'done').length;
    const body = `${plural(statuses.length, 'run')} finished${troubled > 0 ? `, ${troubled} of them with a problem` : ''}.`;
    if (statuses.length > 1) this.send({ type: 'notice', text: body });
    if ((statuses.length > 1 || !this.isWatched()) && Notification.isSupported())
      new Notification({ title: 'Kilohertz', body }).show();
  }
}
