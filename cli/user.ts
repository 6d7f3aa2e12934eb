import type { EngineEvent } from '../core/contracts/engine.ts';
import { EngineClient, type User } from '../engine/index.ts';
import type { Flags } from './plan-flags.ts';
import { history } from './stored.ts';
import { confirm, showProgress } from './terminal.ts';

export const engine = new EngineClient(history);

/** Consent comes from this command's flags alone. `listen` hears all but progress. */
export function userOf(
  flags: Flags,
  signal: AbortSignal,
  hasForeignPlan = false,
  listen?: (event: EngineEvent) => void,
): User {
  return {
    signal,
    emit: (event) => (event.type === 'progress' ? showProgress(event) : listen?.(event)),
    consent: { inPlace: flags.inPlace === true, foreign: flags.trust === true },
    hasForeignPlan,
    waits: flags.wait !== false,
    agrees: async (question) => flags.fetch === true || confirm(question, signal),
  };
}
