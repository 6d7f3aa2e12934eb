// What the engine can be asked to do, one file each. An operation sets up all that it needs, and takes it all down
// however it ends. It asks for no consent and takes no lock: `EngineClient` has done both.
import type { Caller, Engine, EngineOperation, EngineRequest, EngineResults } from '../../core/contracts/engine.ts';
import { doctor } from './doctor.ts';
import { checkPgbench } from './pgbench.ts';
import { run } from './run.ts';
import { serve } from './serve.ts';
import { testConnection } from './test-connection.ts';
import { tryOnce } from './try-once.ts';

type Operations = {
  [Name in EngineOperation]: (request: EngineRequest<Name>, caller: Caller) => Promise<EngineResults[Name]>;
};

const OPERATIONS: Omit<Operations, 'derive'> = { run, tryOnce, serve, checkPgbench, testConnection, doctor };

/** Deriving is a floor above the engine, and a program of its own. */
export const inProcess: Engine = (name, request, caller) => (OPERATIONS as Operations)[name](request, caller);
