import { dirname, resolve } from 'node:path';
import { createScanner, parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { InputError } from '../../core/base/errors.ts';
import { parsePlan, PLAN_VERSION, type Experiment, type Plan } from '../../core/plan/plan.ts';
import { isRunFileText, parseRunFile } from '../../core/run/file.ts';
import { targetKind } from '../../core/databases/target.ts';
import { positionIn } from '../../core/base/text.ts';
import { readText } from './files.ts';
import { readSql, withFilesRead } from './named-files.ts';
import { mapWorkloads } from '../../core/plan/files.ts';
import { partsIn, textsIn } from '../../core/sharing/withheld.ts';
import { hashOf, noteOrigin, notePlan, originOf } from './inputs.ts';

const MAX_PLAN_BYTES = 20 * 1024 * 1024;
const MAX_PLAN_NESTING = 32;

/** Checked first, because the parser recurses. */
function checkNesting(text: string, name: string): void {
  const scanner = createScanner(text, true);
  for (let depth = 0; scanner.getPosition() < text.length;) {
    scanner.scan();
    const first = text[scanner.getTokenOffset()];
    depth = Math.max(0, depth + (first === '{' || first === '[' ? 1 : first === '}' || first === ']' ? -1 : 0));
    if (depth > MAX_PLAN_NESTING)
      throw new InputError(`${name} nests deeper than the limit of ${MAX_PLAN_NESTING}. Check that it is a plan.`);
  }
}

export function parsePlanText(text: string, name: string): Plan {
  if (isRunFileText(text)) return parseRunFile(text, name)[0]!.plan;
  if (!text.trim())
    throw new InputError(`${name} is empty. A plan is a JSON object, such as {"workloads": ["read-post"]}.`);
  checkNesting(text, name);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const { line, column } = positionIn(text, errors[0].offset);
    const reason = printParseErrorCode(errors[0].error)
      .replace(/(?<=.)[A-Z]/g, ' $&')
      .toLowerCase();
    throw new InputError({
      source: name,
      line,
      column,
      reason: `${reason}. A plan is JSON, with comments and trailing commas allowed.`,
    });
  }
  const version = (value as { version?: unknown } | null)?.version;
  if (typeof version === 'number' && version > PLAN_VERSION)
    throw new InputError(`${name} was written by a newer Kilohertz (plan version ${version}). Upgrade to open it.`);
  try {
    return parsePlan(value);
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${name}: ${error.message}`, error.field) : error;
  }
}

/** Paths in a plan file are relative to the file, so that it works from any folder of a checkout. */
export function readPlanFile(path: string): { plan: Plan; isFromRun: boolean } {
  const text = readText(path, MAX_PLAN_BYTES);
  const isFromRun = isRunFileText(text);
  const written = parsePlanText(text, path === '-' ? 'The plan' : path);
  // What somebody else's run names is not read before the user agrees.
  const plan = isFromRun ? written : mapWorkloads(written, (workload) => withFilesRead(workload, dirname(path)));
  const beside = (file: string): string => (file.startsWith('~') ? file : resolve(dirname(path), file));
  const withPaths = <T extends Experiment>(each: T): T => ({
    ...each,
    databases: each.databases.map((target) => (targetKind(target) === 'file' ? beside(target) : target)),
    variants: each.variants?.map(({ name, sql }) => ({ name, sql: isFromRun ? sql : readSql(sql, dirname(path)) })),
  });
  const placed = {
    ...withPaths(plan),
    alongside: plan.alongside?.map(withPaths),
    ...(plan.rehearsal?.migration &&
      !isFromRun && { rehearsal: { ...plan.rehearsal, migration: readSql(plan.rehearsal.migration, dirname(path)) } }),
    // A host's folders are its own.
    ...(!plan.on && { dir: plan.dir && beside(plan.dir), keep: plan.keep && beside(plan.keep) }),
    sshConfig: plan.sshConfig && beside(plan.sshConfig),
  };
  notePlan(placed);
  for (const part of textsIn(placed).flatMap(partsIn))
    if (!isFromRun && !originOf(hashOf(part))) noteOrigin(part, path);
  return { plan: placed, isFromRun };
}
