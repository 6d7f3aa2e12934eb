import { messageOf } from '../../core/base/errors.ts';
import type { Caller } from '../../core/contracts/engine.ts';
import { fold } from '../../core/run/events.ts';
import type { Run } from '../../core/run/run.ts';
import type { History } from './history.ts';

/** Saves a run's events as they come, and passes them on. A resumed run that was imported stays marked as such. */
export function recorder(
  history: History,
  listen: Caller['emit'],
  isImported: boolean,
): Pick<Caller, 'emit'> & { recorded(): Run | undefined } {
  let run: Run | undefined;
  return {
    recorded: () => run,
    emit(event) {
      if (event.type === 'progress' || event.type === 'listening') return listen(event);
      let told = event;
      const next = fold(run, event)!;
      try {
        if (event.type === 'started') history.save(next, isImported);
        else if (event.type === 'sample' || event.type === 'part') history.addSample(next, event.position);
        else history.update(next);
      } catch (error) {
        // What was not saved is not passed on, so nobody counts it. Resuming measures it again.
        if (event.type !== 'finished') throw error;
        // The run is over either way, but the history will call it interrupted, so it is not done.
        if (event.status === 'done') told = { ...event, status: 'failed', message: messageOf(error) };
      }
      run = told === event ? next : fold(run, told);
      void listen(told);
    },
  };
}
