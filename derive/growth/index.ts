// A derived folder at a larger size, without its source: the same scripts and traffic, and copies of its rows.
import { constants, cpSync, existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { InputError, messageOf } from '../../core/base/errors.ts';
import type { Derivation, DeriveRequest } from '../../core/contracts/derive.ts';
import type { Caller } from '../../core/contracts/engine.ts';
import { DIALECTS, type Dialect } from '../../core/databases/index.ts';
import { heading, paragraph } from '../../core/export/blocks.ts';
import { toMarkdown } from '../../core/export/markdown.ts';
import type { Workload } from '../../core/plan/workload.ts';
import { sqlFor } from '../../core/script/sources.ts';
import { readText } from '../../engine/documents/files.ts';
import { readPlanFile } from '../../engine/documents/plan-file.ts';
import { withPreparedPlan } from '../../engine/sampling/prepared-plan.ts';
import { PLAN_FILE, planText } from '../folder.ts';
import { withSource } from '../sources/open.ts';
import { setupFiles } from '../target.ts';
import { Copies, SCALE_VARIABLE } from './copies.ts';

const MOST_SCALE = 1000;
const MOST_PLAN_BYTES = 20 * 2 ** 20;

/** The parts of a derived plan that change, as they are written. */
interface WrittenPlan {
  workloads: [{ name: string; setup: Partial<Record<Dialect, { file?: string }[]>>; variables?: object }];
}

export const isDerivedFolder = (path: string): boolean => existsSync(join(path, PLAN_FILE));

function scaleOf({ scale = NaN, rows, data, logs, queries, pastedQueries, databases }: DeriveRequest): number {
  if (logs?.length || queries?.length || pastedQueries || data || databases || rows !== undefined)
    throw new InputError('A derived folder takes only a scale. For anything else, derive from its source.', 'source');
  if (Number.isInteger(scale) && scale >= 2 && scale <= MOST_SCALE) return scale;
  throw new InputError(`A derived folder needs a scale, as a whole number from 2 to ${MOST_SCALE}.`, 'scale');
}

function writeGrown(folder: string, copies: Copies, scale: number): void {
  const plan = parse(readText(join(folder, PLAN_FILE), MOST_PLAN_BYTES)) as WrittenPlan;
  const [workload] = plan.workloads;
  for (const dialect of DIALECTS) {
    const file = `copies.${dialect}.sql`;
    const parts = workload.setup[dialect];
    if (!parts) continue;
    const others = [parts].flat().filter((part) => part.file !== file);
    const after = others.findIndex((part) => part.file === setupFiles(dialect)[1]);
    if (after < 0)
      throw new InputError(`Its set-up no longer loads ${setupFiles(dialect)[1]}. Put that back.`, 'source');
    workload.setup[dialect] = others.toSpliced(after + 1, 0, { file });
    writeFileSync(join(folder, file), copies.sqlFor(dialect));
  }
  const variable = { default: scale, min: 1, max: scale, whole: true, description: 'How many times the rows' };
  const name = basename(folder).slice(0, 200);
  const workloads = [{ ...workload, name, variables: { ...workload.variables, [SCALE_VARIABLE]: variable } }];
  const vary = [{ name: SCALE_VARIABLE, values: [1, scale] }];
  writeFileSync(join(folder, PLAN_FILE), planText({ ...plan, name, workloads, vary }));
}

/** Two copies show every clash that more would, and the keys and checks are the database's to enforce. */
async function prove(folder: string, { postgresBin }: DeriveRequest, caller: Caller): Promise<void> {
  const { plan } = readPlanFile(join(folder, PLAN_FILE));
  const once = { ...plan, vary: [], clients: [1], variables: { ...plan.variables, [SCALE_VARIABLE]: '2' } };
  await withPreparedPlan({ plan: once, postgresBin }, caller, () => Promise.resolve()).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(
      `Its rows cannot be copied: ${messageOf(error)} Derive from its source with a scale.`,
      'source',
    );
  });
}

export async function grow(folder: string, request: DeriveRequest, caller: Caller): Promise<Derivation> {
  const scale = scaleOf(request);
  const [workload] = readPlanFile(join(request.source, PLAN_FILE)).plan.workloads as [Workload | string];
  const database = typeof workload === 'string' ? undefined : workload.origin?.database;
  if (!database || typeof workload === 'string')
    throw new InputError(`${request.source} has a plan that derive did not write. Derive from its source.`, 'source');
  const setup = { dialect: database, files: setupFiles(database).map((file) => join(request.source, file)) };
  const { copies, all } = await withSource(
    { ...request, databases: [database], setup },
    caller,
    async ({ source }) => ({
      copies: await Copies.of(source, workload.scripts.map(({ sql }) => sqlFor(sql, database)).join(';'), scale),
      all: source.catalog.tables,
    }),
  );
  if (copies.growth.size === 0)
    throw new InputError('None of its tables can be copied. Derive from its source with a scale.', 'source');
  cpSync(request.source, folder, { recursive: true, mode: constants.COPYFILE_FICLONE });
  writeGrown(folder, copies, scale);
  await prove(folder, request, caller);

  const tables = all.map((table) => ({ name: table.id, rows: table.rows * (copies.growth.has(table) ? scale : 1) }));
  const names = (grows: boolean): string[] =>
    all.filter((table) => table.rows > 0 && copies.growth.has(table) === grows).map(({ id }) => id);
  const staying = names(false);
  const report = [
    paragraph(
      `The scripts and traffic of ${workload.name}, with ${scale} times the rows in ${names(true).join(', ')}. The plan measures both sizes, as ${SCALE_VARIABLE}=1 and ${SCALE_VARIABLE}=${scale}.`,
    ),
    paragraph(
      'Each copy of a row has its own keys and its own children. Logged values go to the rows that were there, so the hot rows stay as few.',
    ),
    ...(staying.length > 0
      ? [
          paragraph(
            `These stay as they are, being small or having a key that a copy would repeat: ${staying.join(', ')}. A row of theirs that has children gets ${scale} times as many.`,
          ),
        ]
      : []),
  ];
  const earlier = readText(join(folder, 'report.md'), MOST_PLAN_BYTES);
  writeFileSync(join(folder, 'report.md'), `${toMarkdown([heading(1, basename(folder)), ...report])}\n${earlier}`);
  return { planFile: join(request.out, PLAN_FILE), data: 'copy', tables, omissions: [], unproven: [], report };
}
