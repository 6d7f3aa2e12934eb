import { InputError, messageOf } from '../base/errors.ts';
import { formatCount } from '../base/format.ts';
import { withoutPasswords } from '../plan/without-passwords.ts';
import { RUN_FORMAT, RUN_VERSION, runSchema, type Run } from './run.ts';
import { upgraded } from './upgrade.ts';
import { splitPassword } from '../databases/target.ts';
import { validate } from '../base/validate.ts';
import { viewOf } from '../modes/views.ts';
import { sampleRecord } from './sample.ts';

export const MAX_RUN_FILE_BYTES = 100 * 1024 * 1024;
/** A real file of the largest size has fewer. Each costs memory, however empty it is. */
const MAX_OBJECTS_AND_LISTS = 4_000_000;

function countObjectsAndLists(text: string): number {
  let count = 0;
  for (const opening of '{[') for (let at = text.indexOf(opening); at >= 0; at = text.indexOf(opening, at + 1)) count++;
  return count;
}

export const hasTooManyObjects = (text: string): boolean => countObjectsAndLists(text) > MAX_OBJECTS_AND_LISTS;

export const isRunFileText = (text: string): boolean => new RegExp(`"format"\\s*:\\s*"${RUN_FORMAT}"`).test(text);

function checkReferences(run: Run): void {
  const ids = new Set(run.series.map(({ id }) => id));
  const mentions = [...run.samples, ...run.capacities, ...run.findings.flatMap(({ where }) => where)];
  if (mentions.some(({ series }) => !ids.has(series)) || run.series.some(({ workload }) => !run.workloads[workload])) {
    throw new InputError('it mentions a series or workload that it does not hold');
  }
}

function parseRun(value: unknown, fileName: string): Run {
  const { format, version } = (value ?? {}) as { format?: unknown; version?: unknown };
  if (format !== RUN_FORMAT) throw new InputError(`${fileName} is not a Kilohertz run. Export one with --format json.`);
  if (typeof version === 'number' && version > RUN_VERSION) {
    throw new InputError(
      `${fileName} has format version ${version}, newer than the ${RUN_VERSION} that this Kilohertz reads. Upgrade Kilohertz.`,
    );
  }
  try {
    const run = upgraded(validate(runSchema, value, true));
    checkReferences(run);
    const series = run.series.map((each) => ({ ...each, target: splitPassword(each.target).target }));
    return { ...run, series, plan: withoutPasswords(run.plan).plan };
  } catch (error) {
    throw new InputError(`${fileName} is damaged (${messageOf(error)}). Export it again.`);
  }
}

/** Reads one exported run, or the runs of an exported comparison. */
export function parseRunFile(text: string, fileName: string): Run[] {
  if (hasTooManyObjects(text)) {
    throw new InputError(
      `${fileName} is damaged or too large: it has over ${formatCount(MAX_OBJECTS_AND_LISTS)} objects and lists. Export fewer runs at a time.`,
    );
  }
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    if (!text.trim()) throw new InputError(`${fileName} is empty. Export the run again.`);
    if (isRunFileText(text))
      throw new InputError(`${fileName} is truncated or damaged: its JSON does not parse. Copy or export it again.`);
    throw new InputError(`${fileName} is not a Kilohertz run: it is not valid JSON. Export one with --format json.`);
  }
  const { runs } = (value ?? {}) as { runs?: unknown };
  return (Array.isArray(runs) && runs.length > 0 ? (runs as unknown[]) : [value]).map((each) =>
    parseRun(each, fileName),
  );
}

/** Through the schema, so that equal runs give equal files whatever order their fields were set in. */
function runRecord(run: Run): Run {
  const parsed = runSchema.parse(run);
  return { ...parsed, samples: parsed.samples.map(sampleRecord) };
}

export const runFileText = (run: Run): string =>
  `${JSON.stringify({ ...runRecord(run), ...viewOf(run).records?.(run) })}\n`;
