import type { BrowserWindow } from 'electron';
import { inField, InputError, messageOf } from '../core/base/errors.ts';
import type { EngineRequest } from '../core/contracts/engine.ts';
import type { Catalog } from '../core/contracts/ipc.ts';
import { parsePlan, planSchema, type Plan } from '../core/plan/plan.ts';
import { withoutPasswords } from '../core/plan/without-passwords.ts';
import { isConnection, parseTarget, splitPassword } from '../core/databases/target.ts';
import {
  builtInPresets,
  builtInWorkloads,
  type EngineClient,
  findPgbench,
  findPrograms,
  type History,
  HOST,
  installAdvice,
  type Library,
  listKeptSeeds,
  readPlanFile,
  userPath,
  withDataRestored,
  noteDatabase,
  noteInput,
} from '../engine/index.ts';
import { fileHandlers } from './file-handlers.ts';
import type { Handlers } from './gateway.ts';
import { Keychain } from './keychain.ts';
import type { Recorder } from './recorder.ts';
import type { Runner } from './runner.ts';
import { unusedName } from '../core/plan/kept.ts';
import { findWorkload } from '../core/plan/series.ts';

/** A long history gets its answers a little at a time, so that the window opens at once. */
const DIGESTING_MS = 200;

function describePostgres(chosenFolder: string | undefined): Catalog['postgres'] {
  try {
    return {
      version: findPrograms(chosenFolder)?.version,
      advice: installAdvice(),
      chosenFolder,
      hasPgbench: findPgbench(chosenFolder) !== undefined,
    };
  } catch (error) {
    return { version: undefined, advice: messageOf(error), chosenFolder, hasPgbench: false };
  }
}

function splitLogin({ url, password }: { url: string; password?: string }): {
  target: string;
  password: string | undefined;
} {
  if (!isConnection(url))
    throw new InputError('Give the server as postgres://user@host:5432/database, or as "host=… dbname=…".');
  const split = splitPassword(parseTarget(url));
  return { target: split.target, password: password || split.password };
}

export function createHandlers(
  window: BrowserWindow,
  history: History,
  library: Library,
  engine: EngineClient,
  runner: Runner,
  recorder: Recorder,
  notices: string[],
): Handlers {
  const keychain = new Keychain();
  const postgresBin = (): string | undefined => library.preference('postgresBin') as string | undefined;
  const requestFor = async (plan: Plan): Promise<EngineRequest> => ({
    plan: parsePlan(plan),
    passwords: await keychain.passwordsFor(plan),
    postgresBin: postgresBin(),
  });

  return {
    ...fileHandlers(window, history, library),

    catalog: async () => ({
      // The window's default. The command line keeps Standard, which programs rely on.
      presets: builtInPresets().map(({ id, plan }) => ({ id, plan: { ...plan, effort: 'auto' } })),
      ownPresets: library.presets(),
      ownWorkloads: library.workloads(),
      workloads: builtInWorkloads(),
      host: HOST,
      postgres: describePostgres(postgresBin()),
      connections: library.connections(),
      machines: planSchema.shape.loadFrom.safeParse(library.preference('machines')).data ?? [],
      baselines: library.baselines(),
      hasKeychain: process.platform !== 'linux' || (await keychain.isAvailable()),
      lastPlan: planSchema.safeParse(library.preference('lastPlan')).data,
      notices: notices.splice(0),
    }),

    activity: () => runner.activity,
    async start({ plan, resume, agreesInPlace }) {
      const stored = resume === undefined ? undefined : history.load(resume);
      runner.enqueue({ ...(await requestFor(plan)), stored, consent: { inPlace: agreesInPlace } });
    },
    stop: () => runner.stop(),
    clearQueue: () => runner.clearQueue(),
    // Trying never writes to the user's own tables: that takes the question that Run asks.
    tryOnce: async (plan) =>
      runner.alone('tryOnce', await requestFor({ ...plan, readOnly: plan.readOnly || plan.inPlace }), {
        inPlace: true,
      }),
    doctor: (asked) => runner.alone('doctor', { ...asked, postgresBin: postgresBin() }),
    listSeeds: listKeptSeeds,
    clearSeeds: () => engine.clearSeeds(),

    async checkPgbench({ run: id, series, clients }) {
      const stored = history.load(id);
      return runner.alone('checkPgbench', { ...(await requestFor(stored.plan)), stored, series, clients });
    },

    listRuns: () => history.listDigested(DIGESTING_MS),
    pinBaseline: ({ application, run }) => library.pinBaseline(application, run),
    runsOn: (database) => history.idsOn(database),
    loadRun: (id) => JSON.stringify(withDataRestored(history.load(id), history)),
    loadPlan: (id) => ({ plan: withDataRestored(history.planOf(id), history), imported: history.wasImported(id) }),
    annotateRun: ({ id, ...words }) => history.annotate(id, words),
    deleteRun: (id) => history.delete(id),
    restoreRun: (id) => history.restore(id),

    rememberPlan: (plan) => library.setPreference('lastPlan', withoutPasswords(plan).plan),
    savePreset: (plan) => library.savePreset(plan),
    deletePreset: (name) => library.deletePreset(name),

    saveWorkload: (workload) => library.saveWorkload(workload),
    deleteWorkload: (name) => library.deleteWorkload(name),

    async derive({ source, password, out, ...request }) {
      const login = isConnection(source) ? inField('source', () => splitLogin({ url: source, password })) : undefined;
      if (!login) noteDatabase(userPath(source));
      for (const file of [...(request.logs ?? []), ...(request.queries ?? [])]) noteInput(file);
      const derivation = await runner.alone('derive', {
        ...request,
        source: login?.target ?? userPath(source),
        password: login && (login.password ?? (await keychain.find(login.target))),
        out: userPath(out),
        postgresBin: postgresBin(),
      });
      const { plan } = readPlanFile(derivation.planFile);
      const derived = findWorkload(plan.workloads[0]!, {});
      const taken = [...library.workloads(), ...Object.values(builtInWorkloads())];
      const workload = { ...derived, name: unusedName(derived.name.replaceAll(',', ''), taken) };
      library.saveWorkload(workload);
      return { derivation, plan: { ...plan, workloads: [workload] } };
    },

    async record({ url, password, ...request }) {
      const login = url ? splitLogin({ url, password }) : undefined;
      return recorder.record({
        ...request,
        url: login?.target,
        password: login && (login.password ?? (await keychain.find(login.target))),
      });
    },
    stopRecording: () => recorder.stop(),

    setMachines: (urls) => library.setPreference('machines', urls),
    setPostgresBin(folder) {
      if (folder !== undefined) findPrograms(folder);
      library.setPreference('postgresBin', folder);
    },

    async testConnection(login) {
      const { target, password } = splitLogin(login);
      const request = { url: target, password: password ?? (await keychain.find(target)) };
      return engine.perform('testConnection', request, { signal: AbortSignal.timeout(30_000), emit() {} });
    },

    async useConnection({ save, ...login }) {
      const { target, password } = splitLogin(login);
      if (password !== undefined) await keychain.remember(target, password, save);
      if (save) library.saveConnection(target);
      return target;
    },

    deleteConnection(url) {
      library.deleteConnection(url);
      keychain.forget(url);
    },
  };
}
