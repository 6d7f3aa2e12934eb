// The one way out for plans and runs, and the way back for the data that an export left out.
import { statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { InputError } from '../../core/base/errors.ts';
import { parsePlan, type Plan } from '../../core/plan/plan.ts';
import type { Workload } from '../../core/plan/workload.ts';
import type { RunEvent } from '../../core/run/events.ts';
import type { Run } from '../../core/run/run.ts';
import { Redactor, type Naming } from '../../core/sharing/share.ts';
import { mapParts, partsIn, textsIn, withheldBy, withheldIn } from '../../core/sharing/withheld.ts';
import type { History } from '../history/history.ts';
import { Library } from '../history/library.ts';
import { builtInWorkloads } from './catalog.ts';
import { hashOf, noteInput, notePlan, originOf, plainText } from './inputs.ts';
import { readSetup } from './named-files.ts';
import { readPlanFile } from './plan-file.ts';

declare const isShared: unique symbol;
/** Only `Sharing` makes one, and exports take nothing else. */
export type Shared<T> = T & { [isShared]: true };

export class Sharing {
  private readonly history: History;
  private readonly withData: boolean;

  constructor(history: History, withData = false) {
    this.history = history;
    this.withData = withData;
  }

  private readonly naming: Naming = (text, name) => {
    const sha256 = hashOf(text);
    const { database } = this.history;
    const file = originOf(sha256) ?? (database.exists ? new Library(database).originOf(sha256) : undefined);
    if (file) noteInput(file);
    return { file: file ?? name, bytes: Buffer.byteLength(plainText(text)), sha256 };
  };

  private redactorFor(plan: Plan): Redactor | undefined {
    notePlan(plan);
    return this.withData ? undefined : new Redactor(plan, this.naming);
  }

  run(run: Run): Shared<Run> {
    return (this.redactorFor(run.plan)?.run(run) ?? run) as Shared<Run>;
  }

  plan(plan: Plan): Shared<Plan> {
    return (this.redactorFor(plan)?.plan(plan) ?? plan) as Shared<Plan>;
  }

  workload(workload: Workload): Shared<Workload> {
    const plan = { ...parsePlan({}), workloads: [workload] };
    return this.plan(plan).workloads[0] as Shared<Workload>;
  }

  /** For the events of a run of this plan. */
  events(plan: Plan): (event: RunEvent) => RunEvent {
    const redactor = this.redactorFor(plan);
    return (event) => redactor?.event(event) ?? event;
  }
}

/** Where it was, then each ending of that path under each folder, so that a checkout may move. */
function placesOf(file: string, folders: readonly string[]): string[] {
  const steps = file.split(/[/\\]/).filter(Boolean);
  const endings = steps.map((_, at) => steps.slice(at).join('/'));
  // Even to look at a network path would log in to a stranger's server.
  const own = /^[/\\]{2}/.test(file) ? [] : [resolve(file)];
  return [...own, ...folders.flatMap((folder) => endings.map((ending) => resolve(folder, ending)))];
}

function sqlAt(path: string): unknown {
  try {
    if (!statSync(path).isFile()) return undefined;
    return /\.jsonc?$/i.test(basename(path)) ? readPlanFile(path).plan : readSetup([{ file: path }]);
  } catch (error) {
    if (error instanceof InputError || (error instanceof Error && 'syscall' in error)) return undefined;
    throw error;
  }
}

function* storedSql(history: History): Generator<unknown> {
  yield builtInWorkloads();
  if (!history.database.exists) return;
  const library = new Library(history.database);
  yield [library.workloads(), library.presets()];
  yield* history.plans();
}

function mapTexts<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => mapTexts(item, change)) as T;
  if (typeof value !== 'object' || !value) return value;
  return Object.fromEntries(Object.entries(value).map(([key, held]) => [key, mapTexts(held, change)])) as T;
}

/**
 * A plan or a run with the data that its export left out, as far as files or the history have the very same.
 * `exported` is the file that it came from.
 */
export function withDataRestored<T>(value: T, history: History, exported?: string): T {
  const missing = new Map(withheldIn(value).map((each) => [each.sha256, each]));
  if (missing.size === 0) return value;
  const found = new Map<string, string>();
  const take = (sql: unknown): void => {
    // A tuning trims its variants.
    for (const text of new Set(textsIn(sql).flatMap((whole) => [whole, whole.trim(), ...partsIn(whole)]))) {
      const sha256 = hashOf(text);
      if (missing.delete(sha256)) found.set(sha256, plainText(text));
    }
  };
  const folders = [...(exported ? [dirname(exported)] : []), '.'];
  for (const { file, sha256 } of missing.values())
    for (const path of new Set(placesOf(file, folders))) if (missing.has(sha256)) take(sqlAt(path));
  if (missing.size > 0) for (const sql of storedSql(history)) if ((take(sql), missing.size === 0)) break;
  return mapTexts(value, (text) => mapParts(text, (part) => found.get(withheldBy(part)?.sha256 ?? '') ?? part));
}
