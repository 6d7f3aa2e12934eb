// How much of an application a derived workload holds, and how much of that does the same work: its match. An answer claims no more than this allows.
import { z } from 'zod';
import { groupsOf, sum } from '../base/collections.ts';
import { formatCount } from '../base/format.ts';
import { strictKeys } from '../base/validate.ts';
import { omissionSchema } from './omission.ts';

/** Under this match, no winner is named. */
export const LEAST_COVERED = 0.9;

const share = z.number().min(0).max(1);
const shares = { time: share, writes: share, statements: share };
const sides = strictKeys({ application: z.number().min(0), workload: z.number().min(0) });

const unlikeSchema = strictKeys({
  statement: z.string(),
  script: z.string(),
  time: sides.describe('Its share of the database time'),
  rows: sides.optional().describe('For each call, where they are known'),
});

export const coverageSchema = strictKeys({
  ...shares,
  timedBy: z.enum(['log', 'scratch copy']),
  missing: z
    .array(
      strictKeys({
        statement: z.string().describe('The costliest of its transaction, without its values'),
        reason: z.string(),
        script: z.string().optional().describe('Its name in unproven/. It counts once the workload has this script'),
        ...shares,
      }),
    )
    .describe('Costliest first'),
  unlike: z
    .array(unlikeSchema)
    .optional()
    .describe("Statements that are measured, but do other work than the application's"),
  compared: share.optional().describe("Of the time, the share whose rows could be compared with the application's"),
  inVain: z
    .array(z.string())
    .optional()
    .describe('Scripts with a statement that meets no row in the application either'),
  gaps: z.array(omissionSchema).describe("Why the log was not the whole of the application's traffic"),
  needImmediate: z.array(z.string()).describe('Scripts that read and then write, which were given BEGIN IMMEDIATE'),
}).describe("The shares of the application's work that the scripts hold. Under 0.9 of its time, no winner is named");

export type Coverage = z.output<typeof coverageSchema>;
export type Unlike = z.output<typeof unlikeSchema>;
export type Shares = Pick<Coverage, keyof typeof shares>;

const total = (parts: readonly Shares[]): Shares => ({
  time: sum(parts.map(({ time }) => time)),
  writes: sum(parts.map(({ writes }) => writes)),
  statements: sum(parts.map(({ statements }) => statements)),
});

/** Of these scripts. They may include those that only the source's database runs, or that the user has mended. */
export function coverageWith(coverage: Coverage, scripts: readonly { name: string; weight: number }[]): Coverage {
  const isRun = ({ script }: { script?: string }): boolean =>
    scripts.some(({ name, weight }) => name === script && weight);
  const mended = coverage.missing.filter(isRun);
  const missing = coverage.missing.filter((each) => !mended.includes(each));
  const unlike = coverage.unlike?.filter(isRun);
  return { ...coverage, ...total([coverage, ...mended]), missing, ...(unlike && { unlike }) };
}

/** A statement that is cheap in the application spoils a workload in which it is costly. */
export const costOf = ({ time }: Unlike): number => Math.max(time.application, time.workload);

/** The share of the application's database time in statements that are measured, and do the same work. */
export const matchOf = ({ time, unlike = [] }: Coverage): number => Math.max(0, time - sum(unlike.map(costOf)));

/** Rounded down, so that 100 % means all. The nudge undoes the error of adding shares up. */
export const formatCovered = (part: number): string => `${Math.floor(1000 * part + 1e-6) / 10} %`;

/** Such as "12 % of the time, 38 % of the writes and 87 % of the statements". */
export const sharesText = ({ time, writes, statements }: Shares): string =>
  `${formatCovered(time)} of the application's database time, ${formatCovered(writes)} of its writes and ${formatCovered(statements)} of its statements`;

/** Costliest first, and each statement once, however many kinds of transaction it is in. */
export function missingLines({ missing }: Coverage): string[] {
  return groupsOf(missing, ({ statement, reason }) => statement + reason)
    .map((group) => ({ ...group[0], ...total(group), scripts: group.flatMap(({ script }) => script ?? []) }))
    .sort((a, b) => b.time - a.time)
    .map(({ statement, reason, time, writes, scripts }) => {
      const part = (value: number): string => (value < 0.001 ? 'under 0.1 %' : formatCovered(value));
      const cost = `${part(time)} of the time${writes > 0 ? ` and ${part(writes)} of the writes` : ''}`;
      const where =
        scripts.length > 0 ? ` (${scripts[0]}${scripts.length > 1 ? ` and ${scripts.length - 1} more` : ''})` : '';
      return `${cost}: ${statement && `${statement}. `}${reason}${where}.`;
    });
}

export const formatRows = (rows: number): string =>
  rows < 10 ? String(+rows.toFixed(1)) : formatCount(Math.round(rows));

/** Worst first. */
export const unlikeLines = ({ unlike = [] }: Coverage): string[] =>
  unlike.map(({ statement, script, time, rows }) => {
    const found = rows
      ? `${formatRows(rows.workload)} rows a call, where the application has ${formatRows(rows.application)}. It may take `
      : '';
    return `${statement} (${script}): ${found}up to ${formatCovered(time.workload)} of the time, and ${formatCovered(time.application)} in the application.`;
  });

/** One database takes one writer at a time, so writes can decide a comparison however little time they took. */
const LEAST_WRITES = 0.5;

/** What keeps the workload from standing for the application. Undefined if nothing does. */
export function shortfallOf(coverage: Coverage): string | undefined {
  const { time, writes, gaps } = coverage;
  if (time < LEAST_COVERED - 1e-9) return `only ${formatCovered(time)} of the application's database time is measured`;
  if (matchOf(coverage) < LEAST_COVERED - 1e-9)
    return `only ${formatCovered(matchOf(coverage))} of the application's database time is matched by the same work`;
  if (writes < LEAST_WRITES) return `only ${formatCovered(writes)} of the application's writes are measured`;
  return gaps[0]?.what.replace(/^The /, 'the ');
}
