// A window with no set length, which ends when what runs beside its clients says so.
import { clockMs } from '../../core/base/clock.ts';
import type { Sample } from '../../core/run/sample.ts';
import type { SeriesSpec, Window } from '../../workers/messages.ts';
import type { Watched } from '../probes/probe.ts';
import type { ClientGroup, Outcome } from './client-group.ts';

/** Longer than any wait, and within what PostgreSQL takes for a timeout. */
export const NO_TIMEOUT_MS = 2 ** 31 - 1;

export interface OpenWindow {
  spec: SeriesSpec;
  group: Pick<ClientGroup, 'read' | 'peek'>;
  /** On our clock. */
  startMs: number;
  /** Aborts when the window fails or is stopped. */
  signal: AbortSignal;
  fail(error: Error): void;
  /** Gives all that the clients counted, once they have stopped. */
  endIn(ms: number): Promise<Outcome>;
}

/** What runs beside the clients. Its sample is taken again from the start if the machine sleeps. */
export interface Companion {
  run(window: OpenWindow): Promise<void>;
  /** What it adds to the sample, or to a part of it. */
  fieldsBy(outcome: Outcome): Partial<Sample>;
}

interface Opened {
  spec: SeriesSpec;
  group: ClientGroup;
  window: Window;
  watched: Watched;
  signal: AbortSignal;
}

/** Settles once both the clients and the companion are done. When either fails, it waits for the companion to let go. */
export async function accompanied(clients: Promise<Outcome>, companion: Companion, opened: Opened): Promise<Outcome> {
  const { spec, group, window, watched } = opened;
  const stopper = new AbortController();
  const signal = AbortSignal.any([opened.signal, stopper.signal]);
  const fail = (error: unknown): void => stopper.abort(error);
  clients.catch(fail);
  async function endIn(ms: number): Promise<Outcome> {
    watched.endMs = clockMs() + ms;
    window.endMs = window.startMs + watched.endMs - watched.startMs;
    await group.endAt!(watched.endMs);
    return clients;
  }
  await companion.run({ spec, group, startMs: watched.startMs, signal, fail, endIn }).catch(fail);
  signal.throwIfAborted();
  return clients;
}
