import { messageOf } from '../../core/base/errors.ts';
import type { Caller, EngineEvent } from '../../core/contracts/engine.ts';

/** For an engine that may die. A run that it has started and leaves unfinished is finished for it. */
export async function finishingAnyway<T>(caller: Caller, perform: (caller: Caller) => Promise<T>): Promise<T> {
  const seen = new Set<EngineEvent['type']>();
  const emit = async (event: EngineEvent): Promise<void> => {
    await caller.emit(event);
    seen.add(event.type);
  };
  try {
    const result = await perform({ ...caller, emit });
    if (seen.has('started') && !seen.has('finished')) throw new Error('The engine left the run unfinished.');
    return result;
  } catch (error) {
    if (!seen.has('started')) throw error;
    const ending = caller.signal.aborted
      ? ({ status: 'stopped' } as const)
      : ({ status: 'failed', message: messageOf(error) } as const);
    if (!seen.has('finished')) await caller.emit({ type: 'finished', ...ending });
    return undefined as never;
  }
}
