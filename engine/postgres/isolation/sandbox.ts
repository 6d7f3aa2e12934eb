import { InputError } from '../../../core/base/errors.ts';
import type { PostgresLogin } from '../../../core/databases/postgres-client.ts';
import type { Workload } from '../../../core/plan/workload.ts';
import type { Endpoint } from '../../../workers/messages.ts';
import type { Seed } from '../../stores/store.ts';
import type { Admin } from '../admin.ts';
import type { Footprint } from './footprint.ts';
import type { ReadWorkload } from './read-workload.ts';
import type { ScratchSpace } from './scratch-space.ts';
import type { Survey } from './survey.ts';

export interface Server {
  admin: Admin;
  space: ScratchSpace;
  survey: Survey;
  signal: AbortSignal;
}

export interface Terms {
  /** They must first run once, under the server's watch. */
  needsDryRun: boolean;
  isReadOnly: boolean;
}

/** Where one seed's data lives. */
export interface Sandbox {
  /** Has the seeded data, once `fill` has run there. */
  readonly endpoint: Endpoint<PostgresLogin>;
  /** What the user should be told of it. */
  readonly notice: string | undefined;
  /** The workload as it must be written there, if not as it is. */
  rewrite?(workload: Workload): Workload;
  fill(seed: Seed): Promise<void>;
  /** Refuses scripts that might reach outside, and gives the terms on which the rest may run. */
  checkScripts(seed: Seed, analysis: Analysis): Promise<Terms>;
  /** A copy for a sample to write to. Undefined where there can be none, so that the data must be seeded again. */
  clone(): Promise<{ endpoint: Endpoint<PostgresLogin>; name: string } | undefined>;
  readonly name: string;
}

export interface Analysis {
  footprint: Footprint;
  workload: ReadWorkload;
}

/** For `catch`. A mistake in the set-up may come of where it ran, so each sandbox adds to its reason. */
export const rewording =
  (reword: (reason: string) => string) =>
  (error: unknown): never => {
    if (!(error instanceof InputError && error.mistake)) throw error;
    throw new InputError({ ...error.mistake, reason: reword(error.mistake.reason) }, error.field);
  };
