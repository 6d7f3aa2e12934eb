// The folder is written under another name beside its place, and renamed once it is whole.
import { existsSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, InputError } from '../core/base/errors.ts';
import type { DerivedScript } from '../core/contracts/derive.ts';
import type { Dialect } from '../core/databases/index.ts';
import type { Omission } from '../core/plan/omission.ts';
import { PLAN_VERSION, type PlanInput } from '../core/plan/plan.ts';
import type { PlanScript } from '../core/plan/workload.ts';
import { makeFolder, makeWritableFolder, reasonOf } from '../engine/documents/files.ts';
import { removeLeftovers, Scratch } from '../engine/os/scratch.ts';
import type { Scripts } from './scripts.ts';
import { setupFiles } from './target.ts';
import type { Habits } from './traffic/habits.ts';

export const PLAN_FILE = 'plan.json';

/** `ours` may be in it. */
function checkFree(out: string, ours?: string): void {
  if (existsSync(out) && !(statSync(out).isDirectory() && readdirSync(out).every((name) => name === ours)))
    throw new InputError(`${out} is already there, and may hold your edits. Name a new folder, or remove it.`, 'out');
}

/** An empty folder may be a mount or a shell's working folder, so it is filled, the plan last, and not replaced. */
function move(folder: string, out: string): void {
  makeFolder(dirname(out));
  if (!existsSync(out)) return renameSync(folder, out);
  for (const name of [...readdirSync(folder).filter((each) => each !== PLAN_FILE), PLAN_FILE])
    renameSync(join(folder, name), join(out, name));
}

/**
 * `fill` gets an empty folder, and publishes it once it is whole. Until then a scratch folder holds it, so that even a
 * killed derive leaves nothing for long.
 */
export async function writeFolder<T>(
  out: string,
  fill: (folder: string, publish: () => void) => Promise<T>,
): Promise<T> {
  await removeLeftovers();
  checkFree(out);
  let nearest = out;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  makeWritableFolder(nearest, 'out');
  const scratch = new Scratch(nearest);
  try {
    const folder = join(scratch.path, basename(out));
    mkdirSync(folder);
    return await fill(folder, () => {
      checkFree(out, basename(scratch.path));
      move(folder, out);
    });
  } catch (error) {
    if (!/^E(NOSPC|ACCES|PERM|ROFS|NAMETOOLONG)$/.test(codeOf(error) ?? '')) throw error;
    throw new InputError(`Cannot write ${out}: ${reasonOf(error)}. Choose another folder.`, 'out');
  } finally {
    await scratch.remove();
  }
}

type Files = Map<string, string>;

/** Puts each text in `files`, and returns how the plan names them. */
function filed(
  files: Files,
  texts: DerivedScript['sql'],
  pathOf: (dialect: string) => string,
): Record<string, { file: string }> {
  return Object.fromEntries(
    Object.entries(texts).map(([dialect, text]) => {
      files.set(pathOf(dialect), text);
      return [dialect, { file: pathOf(dialect) }];
    }),
  );
}

function entryOf({ name, weight, sql, logged }: DerivedScript, place: string, files: Files): PlanScript {
  const isSame =
    place === 'scripts' && logged && new Set(Object.values(logged)).size === 1 && Object.keys(logged).length > 1;
  return {
    name,
    weight,
    sql: filed(files, sql, (dialect) => `${place}/${name}.${dialect}.sql`),
    logged: logged && filed(files, logged, (dialect) => `logged/${name}${isSame ? '' : `.${dialect}`}.jsonl`),
  };
}

export const planText = (plan: object): string =>
  `${JSON.stringify(plan, null, 2).replace(/\{\s+("file": .+)\s+\}/g, '{ $1 }')}\n`;

export interface Contents {
  description: string;
  /** Those that have a set-up, the source's first, and those that the plan runs. */
  dialects: Dialect[];
  databases: Dialect[];
  scripts: Scripts;
  omissions: Omission[];
  habits: Habits;
  durability: PlanInput['durability'];
}

export function writePlan(
  folder: string,
  { description, dialects, databases, scripts, omissions, habits, durability }: Contents,
): void {
  const name = basename(folder).slice(0, 200);
  const { settings, concurrency } = habits;
  const files: Files = new Map();
  for (const script of scripts.unproven ?? []) entryOf(script, 'unproven', files);
  const plan: PlanInput = {
    version: PLAN_VERSION,
    name,
    description,
    workloads: [
      {
        name,
        setup: Object.fromEntries(dialects.map((dialect) => [dialect, setupFiles(dialect).map((file) => ({ file }))])),
        scripts: scripts.scripts.map((script) => entryOf(script, 'scripts', files)),
        // SQLite's times are in UTC.
        settings: { timezone: 'UTC', ...settings },
        omissions,
        origin: { database: dialects[0] ?? 'sqlite', durability, concurrency },
        coverage: scripts.coverage,
        traffic: scripts.traffic,
      },
    ],
    databases,
    durability,
    concurrency,
  };
  files.set(PLAN_FILE, planText(plan));
  for (const [path, text] of files) {
    makeFolder(dirname(join(folder, path)));
    writeFileSync(join(folder, path), text);
  }
}
