import { z } from 'zod';
import { planFileText } from '../../core/plan/text.ts';
import { planSchema, type Plan } from '../../core/plan/plan.ts';
import { InputError } from '../../core/base/errors.ts';
import { UnwritableError, type HistoryDatabase } from './database.ts';
import { jsonOrNothing } from './stored-run.ts';
import { validate } from '../../core/base/validate.ts';
import { repointWorkload } from '../../core/plan/files.ts';
import { workloadSchema, type Workload } from '../../core/plan/workload.ts';
import { builtInWorkloads } from '../documents/catalog.ts';
import { partsIn, textsIn } from '../../core/sharing/withheld.ts';
import { hashOf, originOf } from '../documents/inputs.ts';

const ORIGIN = 'origin:';

/** What the user has saved beside their runs: presets, workloads, connections and preferences. */
export class Library {
  private readonly database: HistoryDatabase;
  /** Preferences that an unwritable history refused. They hold until the program ends. */
  private readonly unsaved = new Map<string, unknown>();
  private readonly unreadable = new Set<string>();

  constructor(database: HistoryDatabase) {
    this.database = database;
  }

  presets(): { id: string; plan: Plan }[] {
    return this.database
      .rows<{ name: string; plan: string }>('SELECT name, plan FROM presets ORDER BY name')
      .flatMap(({ name, plan: text }) => {
        const plan = planSchema.safeParse(jsonOrNothing(text)).data;
        if (plan) return [{ id: name, plan }];
        this.reportUnreadable(`preset "${name}"`);
        return [];
      });
  }

  savePreset(plan: Plan): void {
    if (!plan.name.trim()) throw new InputError('A preset needs a name.', 'name');
    this.database.change('INSERT OR REPLACE INTO presets VALUES (?, ?)', plan.name, planFileText(plan));
    this.rememberOrigins(plan);
  }

  deletePreset(name: string): void {
    this.database.change('DELETE FROM presets WHERE name = ?', name);
  }

  workloads(): Workload[] {
    return this.database
      .rows<{ name: string; workload: string }>('SELECT name, workload FROM workloads ORDER BY name')
      .flatMap(({ name, workload: text }) => {
        const workload = workloadSchema.safeParse(jsonOrNothing(text)).data;
        if (!workload) this.reportUnreadable(`workload "${name}"`);
        return workload ?? [];
      });
  }

  /** Its files are kept by name alone, so that it follows a dump that is made anew. */
  saveWorkload(workload: Workload): void {
    const name = workload.name.trim();
    if (!name || name.includes(',')) throw new InputError('A workload needs a name, with no comma in it.', 'name');
    if (Object.hasOwn(builtInWorkloads(), name))
      throw new InputError(`"${name}" is a built-in workload. Choose another name.`, 'name');
    const kept = validate(workloadSchema, {
      ...repointWorkload(workload, (each) => ({ ...each, sha256: undefined })),
      name,
    });
    this.database.change('INSERT OR REPLACE INTO workloads VALUES (?, ?)', name, JSON.stringify(kept));
    this.rememberOrigins(kept);
  }

  /** Which files the SQL of a plan or a workload was just read from, so that a later export can name them. */
  rememberOrigins(holder: Plan | Workload): void {
    for (const sha256 of new Set(textsIn(holder).flatMap(partsIn).map(hashOf))) {
      const file = originOf(sha256);
      if (file && file !== this.originOf(sha256)) this.setPreference(ORIGIN + sha256, file);
    }
  }

  originOf(sha256: string): string | undefined {
    return this.preference(ORIGIN + sha256) as string | undefined;
  }

  deleteWorkload(name: string): void {
    this.database.change('DELETE FROM workloads WHERE name = ?', name);
  }

  private reportUnreadable(what: string): void {
    if (!this.unreadable.has(what))
      this.database.notify(`The saved ${what} cannot be read. Save another under its name.`);
    this.unreadable.add(what);
  }

  /** The run that each application's trend is measured from. */
  baselines(): Record<string, string> {
    return z.record(z.string(), z.string()).safeParse(this.preference('baselines')).data ?? {};
  }

  pinBaseline(application: string, run: string): void {
    this.setPreference('baselines', { ...this.baselines(), [application]: run });
  }

  /** URLs, which never hold a password. */
  connections(): string[] {
    return this.database.rows<{ url: string }>('SELECT url FROM connections ORDER BY url').map(({ url }) => url);
  }

  saveConnection(url: string): void {
    this.database.change('INSERT OR IGNORE INTO connections VALUES (?)', url);
  }

  deleteConnection(url: string): void {
    this.database.change('DELETE FROM connections WHERE url = ?', url);
  }

  preference(name: string): unknown {
    if (this.unsaved.has(name)) return this.unsaved.get(name);
    const [row] = this.database.rows<{ value: string }>('SELECT value FROM preferences WHERE name = ?', name);
    return row && (jsonOrNothing(row.value) ?? undefined);
  }

  setPreference(name: string, value: unknown): void {
    try {
      this.database.change('INSERT OR REPLACE INTO preferences VALUES (?, ?)', name, JSON.stringify(value ?? null));
      this.unsaved.delete(name);
    } catch (error) {
      if (!(error instanceof UnwritableError)) throw error;
      this.unsaved.set(name, value);
    }
  }
}
