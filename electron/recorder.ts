// Records an application for the window. It loads nothing, so it may go on beside a run.
import { mkdirSync } from 'node:fs';
import { InputError } from '../core/base/errors.ts';
import type { AppEvent, RequestOf, ResultOf } from '../core/contracts/ipc.ts';
import { homePath, userPath } from '../engine/index.ts';

export class Recorder {
  private readonly send: (event: AppEvent) => void;
  private stopper: AbortController | undefined;
  private work: Promise<unknown> = Promise.resolve();

  constructor(send: (event: AppEvent) => void) {
    this.send = send;
  }

  async record({ folder = '~', ...request }: RequestOf<'record'>): Promise<ResultOf<'record'>> {
    if (this.stopper) throw new InputError('Another recording is under way. Stop it first.');
    const { signal } = (this.stopper = new AbortController());
    try {
      mkdirSync(homePath('recordings'), { recursive: true, mode: 0o700 });
      const out = homePath('recordings', `${new Date().toISOString().slice(0, 19).replaceAll(':', '-')}.recording`);
      const { record } = await import('../record/index.ts');
      const work = record(
        { ...request, out, folder: userPath(folder) },
        { signal, show: (status) => this.send({ type: 'recording', status }) },
      );
      this.work = work;
      return { ...(await work), out };
    } finally {
      this.stopper = undefined;
    }
  }

  async stop(): Promise<void> {
    this.stopper?.abort();
    await this.work.catch(() => {});
  }
}
