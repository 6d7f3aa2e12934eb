import { z } from 'zod';
import { planSchema } from '../plan/plan.ts';
import { runEventSchema } from '../run/events.ts';
import { runSchema } from '../run/run.ts';
import type { Trial } from '../run/trial.ts';
import { deriveRequest, type Derivation } from './derive.ts';

const planRequest = z.object({
  plan: planSchema,
  /** By URL. They travel beside a plan, never in it. */
  passwords: z.record(z.string(), z.string()).optional(),
  /** The folder of PostgreSQL's programs, when it is not to be searched for. */
  postgresBin: z.string().optional(),
  /** A stored run of that plan, to carry on with or to check. */
  stored: runSchema.optional(),
});

/** What each of the engine's operations takes. */
export const ENGINE_REQUESTS = {
  run: planRequest,
  tryOnce: planRequest,
  serve: planRequest.extend({ address: z.string(), port: z.int() }),
  checkPgbench: planRequest
    .required({ stored: true })
    .extend({ series: z.int(), clients: z.int(), rounds: z.int().optional(), seconds: z.int().optional() }),
  derive: deriveRequest,
  testConnection: z.object({ url: z.string(), password: z.string().optional() }),
  doctor: z.object({
    dir: z.string().optional(),
    postgresBin: z.string().optional(),
    ...planSchema.pick({ on: true, sshConfig: true }).shape,
  }),
};

export const engineEventSchema = z.discriminatedUnion('type', [
  ...runEventSchema.options,
  z.object({ type: z.literal('listening'), url: z.string(), routes: z.array(z.string()) }),
]);

/** A seeded database that is kept between runs. */
export interface KeptSeed {
  workloads: string[];
  database: string;
  bytes: number;
  usedAt: string;
}

export interface Diagnosis {
  name: string;
  value: string;
  meaning: string;
  ok: boolean;
}

export interface PgbenchCheck {
  kilohertzKhz: number[];
  pgbenchKhz: number[];
}

export interface EngineResults {
  run: void;
  tryOnce: Trial[];
  serve: void;
  checkPgbench: PgbenchCheck;
  derive: Derivation;
  testConnection: string;
  doctor: Diagnosis[];
}

export type EngineOperation = keyof EngineResults;
export type EngineRequest<Name extends EngineOperation = 'run'> = z.output<(typeof ENGINE_REQUESTS)[Name]>;
export type EngineEvent = z.output<typeof engineEventSchema>;

/** The agents that a run's load comes from. Its caller has the links to them. */
export interface Fleet {
  /** Starts them. `address` is the one at which they should find the engine's machine, where that is known. */
  join: () => Promise<{ names: string[]; address?: string }>;
  ask: (agent: number, question: string, parameters: unknown[]) => Promise<unknown>;
}

/** Whoever asked for an operation. */
export interface Caller {
  signal: AbortSignal;
  /** The engine waits for this after a sample, so that whatever a listener does happens between windows. */
  emit(event: EngineEvent): void | Promise<void>;
  fleet?: Fleet;
}

/** The same whether it is in this process or at the far end of a byte stream. It never prints. */
export type Engine = <Name extends EngineOperation>(
  name: Name,
  request: EngineRequest<Name>,
  caller: Caller,
) => Promise<EngineResults[Name]>;
