// What the window, the main process and the threads agree on.
// Every request from the window has a schema here, and is checked against it before anything acts on it.
import { z } from 'zod';
import type { Problem } from '../base/errors.ts';
import { CHART_KINDS, CHART_STATISTICS } from '../chart/spec.ts';
import type { Host } from '../databases/database.ts';
import type { Progress, RunEvent } from '../run/events.ts';
import { EXPORT_FORMATS, type ExportFormat } from '../export/index.ts';
import { ENGINE_REQUESTS, type Diagnosis, type KeptSeed, type PgbenchCheck } from './engine.ts';
import type { MenuCommand, Operation } from './ipc-names.ts';
import { planSchema, type Plan } from '../plan/plan.ts';
import type { Run } from '../run/run.ts';
import type { Listed } from '../run/trend.ts';
import type { Trial } from '../run/trial.ts';
import { workloadSchema, type BuiltInWorkloads, type Workload } from '../plan/workload.ts';
import { DIALECTS } from '../databases/index.ts';
import { deriveRequest, type Derivation } from './derive.ts';
import { recordRequest, type Recorded, type RecordingStatus } from './record.ts';

const nothing = z.undefined();
const text = z.string().max(20_000);
const id = z.string().max(64);
const planToShare = z.strictObject({ plan: planSchema, withData: z.boolean() });
const login = z.strictObject({ url: text, password: text.optional() });

/** The one contract between the window and the main process: what each operation takes. */
export const REQUESTS = {
  catalog: nothing,
  activity: nothing,
  start: z.strictObject({ plan: planSchema, resume: id.optional(), agreesInPlace: z.boolean().optional() }),
  stop: nothing,
  clearQueue: nothing,
  tryOnce: planSchema,
  checkPgbench: z.strictObject({ run: id, series: z.int(), clients: z.int().min(1).max(4096) }),
  doctor: ENGINE_REQUESTS.doctor.omit({ postgresBin: true }),
  listSeeds: nothing,
  clearSeeds: nothing,
  listRuns: nothing,
  runsOn: z.enum(DIALECTS),
  loadRun: id,
  loadPlan: id,
  annotateRun: z.strictObject({ id, name: text.optional(), notes: text.optional() }),
  deleteRun: id,
  restoreRun: id,
  /** With no file, the main process asks for one. */
  importRuns: z.strictObject({ name: text, bytes: z.instanceof(Uint8Array) }).optional(),
  exportRuns: z.strictObject({
    ids: z.array(id).min(1).max(8),
    format: z.enum(Object.keys(EXPORT_FORMATS) as ExportFormat[]),
    toClipboard: z.boolean(),
    withData: z.boolean().optional(),
    theme: z.enum(['light', 'dark']),
    comparing: z
      .strictObject({ baseline: z.int().nonnegative(), pairings: z.record(z.string(), z.int().nullable()) })
      .optional(),
    chart: z
      .strictObject({
        kind: z.enum(CHART_KINDS),
        bars: z.boolean(),
        log: z.boolean(),
        statistic: z.enum(CHART_STATISTICS),
        throughput: z.boolean(),
        clients: z.int(),
      })
      .partial(),
  }),
  rememberPlan: planSchema,
  savePreset: planSchema,
  deletePreset: text,
  saveWorkload: workloadSchema,
  deleteWorkload: text,
  derive: deriveRequest.omit({ postgresBin: true }),
  record: recordRequest.omit({ out: true }),
  stopRecording: nothing,
  pinBaseline: z.strictObject({ application: text, run: id }),
  savePlanFile: planToShare,
  copyCommand: planToShare,
  openPlanFile: nothing,
  /** A set-up may be a dump, which stays a file. */
  openSqlFile: z.enum(['script', 'setup']),
  choosePath: z.enum(['folder', 'file', 'database']),
  setPostgresBin: text.optional(),
  setMachines: z.array(text).max(200),
  testConnection: login,
  useConnection: login.extend({ save: z.boolean() }),
  deleteConnection: text,
  copyText: z.string().max(32 * 1024 * 1024),
} satisfies Record<Operation, z.ZodType>;

export interface Preset {
  id: string;
  plan: Plan;
}

export interface Catalog {
  presets: Preset[];
  ownPresets: Preset[];
  ownWorkloads: Workload[];
  workloads: BuiltInWorkloads;
  host: Host;
  postgres: { version: string | undefined; advice: string; chosenFolder: string | undefined; hasPgbench: boolean };
  connections: string[];
  /** The hosts and clusters that have been used, as URLs. */
  machines: string[];
  /** By application, the run that its trend is measured from. */
  baselines: Record<string, string>;
  hasKeychain: boolean;
  lastPlan: Plan | undefined;
  notices: string[];
}

/** What the main process is doing, for a window that has just loaded. */
export interface Activity {
  current: { name: string; run: Run | undefined; progress: Progress } | undefined;
  queued: string[];
}

/** What each operation gives back. Undefined from a dialog means that it was cancelled. */
interface Results {
  catalog: Catalog;
  activity: Activity;
  tryOnce: Trial[];
  /** The plan's workload has been saved. */
  derive: { derivation: Derivation; plan: Plan };
  checkPgbench: PgbenchCheck;
  doctor: Diagnosis[];
  record: Recorded & { out: string };
  listSeeds: KeptSeed[];
  listRuns: Listed[];
  runsOn: string[];
  /** As JSON, which crosses the context bridge many times faster than a run's arrays do. */
  loadRun: string;
  loadPlan: { plan: Plan; imported: boolean };
  importRuns: { id: string; isNew: boolean }[];
  exportRuns: string | undefined;
  savePlanFile: { path: string; lacksData: boolean } | undefined;
  copyCommand: { lacksData: boolean };
  openPlanFile: Plan | undefined;
  openSqlFile: { name: string; text: string } | undefined;
  choosePath: string | undefined;
  testConnection: string;
  /** The URL without its password. */
  useConnection: string;
}

export type RequestOf<Name extends Operation> = z.output<(typeof REQUESTS)[Name]>;
export type ResultOf<Name extends Operation> = Name extends keyof Results ? Results[Name] : void;

export type Answer<Name extends Operation> = { value: ResultOf<Name> } | { problem: Problem };

export type AppEvent =
  | { type: 'activity'; activity: Activity }
  | { type: 'run'; event: RunEvent }
  /** A plan was turned down before it started. */
  | { type: 'refused'; problem: Problem; plan: Plan }
  /** What a job that is not a run is doing. */
  | { type: 'job'; activity: string }
  | { type: 'recording'; status: RecordingStatus }
  | { type: 'history' }
  /** One plan has been run on each of its hosts. */
  | { type: 'compare'; ids: string[] }
  /** The history has been found damaged. The catalog's notices say more. */
  | { type: 'damage' }
  | { type: 'notice'; text: string }
  | { type: 'menu'; command: MenuCommand };

/** What the preload exposes as `window.kilohertz`. */
export type Bridge = { [Name in Operation]: (request: RequestOf<Name>) => Promise<Answer<Name>> } & {
  subscribe(listener: (event: AppEvent) => void): () => void;
};
