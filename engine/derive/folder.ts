// The folder is written under another name beside its place, and renamed once it is whole.
import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../../core/base/errors.ts';
import { DIALECTS, forEachDialect } from '../../core/databases/index.ts';
import type { Omission } from '../../core/plan/omission.ts';
import { PLAN_VERSION, type PlanInput } from '../../core/plan/plan.ts';
import { makeFolder, reasonOf } from '../documents/files.ts';
import { Scratch } from '../os/scratch.ts';
import type { Scripts } from './scripts.ts';
import { setupFiles } from './target.ts';

export const PLAN_FILE = 'plan.json';

function checkFree(out: string): void {
  if (existsSync(out) && !(statSync(out).isDirectory() && readdirSync(out).length === 0))
    throw new InputError(`${out} is already there, and may hold your edits. Name a new folder, or remove it.`, 'out');
}

/** `fill` gets an empty folder. A scratch folder holds it, so that even a killed derive leaves nothing for long. */
export async function writeFolder<T>(out: string, fill: (folder: string) => Promise<T>): Promise<T> {
  checkFree(out);
  let nearest = dirname(out);
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const scratch = new Scratch(nearest);
  try {
    const folder = join(scratch.path, basename(out));
    mkdirSync(folder);
    const result = await fill(folder);
    checkFree(out);
    try {
      makeFolder(dirname(out));
      if (existsSync(out)) rmdirSync(out);
      renameSync(folder, out);
    } catch (error) {
      throw new InputError(`Cannot write ${out}: ${reasonOf(error)}. Choose another folder.`, 'out');
    }
    return result;
  } finally {
    await scratch.remove();
  }
}

export function writePlan(folder: string, description: string, scripts: Scripts, omissions: Omission[]): void {
  const name = basename(folder).slice(0, 200);
  const fileOf = (script: string, dialect: string): string => `scripts/${script}.${dialect}.sql`;
  const plan: PlanInput = {
    version: PLAN_VERSION,
    name,
    description,
    workloads: [
      {
        name,
        setup: forEachDialect((dialect) => setupFiles(dialect).map((file) => ({ file }))),
        scripts: scripts.scripts.map(({ name, weight }) => ({
          name,
          weight,
          sql: forEachDialect((dialect) => ({ file: fileOf(name, dialect) })),
        })),
        variables: scripts.variables,
        // SQLite's times are in UTC.
        settings: { timezone: 'UTC' },
        omissions,
      },
    ],
    databases: [...DIALECTS],
    // By default only PostgreSQL would flush each commit.
    durability: 'relaxed',
  };
  const files = [
    [PLAN_FILE, `${JSON.stringify(plan, null, 2).replace(/\{\s+("file": .+)\s+\}/g, '{ $1 }')}\n`],
    ...scripts.scripts.flatMap(({ name, sql }) => DIALECTS.map((dialect) => [fileOf(name, dialect), sql[dialect]])),
    ...Object.entries(scripts.files ?? {}),
  ] as [string, string][];
  for (const [path, text] of files) {
    makeFolder(dirname(join(folder, path)));
    writeFileSync(join(folder, path), text);
  }
}
