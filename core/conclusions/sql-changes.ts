import { structuredPatch } from 'diff';
import { groupsOf, unique } from '../base/collections.ts';
import { plural } from '../base/format.ts';
import { databaseOf } from '../databases/index.ts';
import { experimentsOf } from '../plan/plan.ts';
import type { Run, Series } from '../run/run.ts';
import { sqlFor } from '../script/sources.ts';
import type { Comparison } from './compare.ts';
import { withoutPlaces } from '../sharing/withheld.ts';

export interface SqlChange {
  /** The side, the part of the workload, and its databases. */
  title: string;
  /** A unified diff from the baseline, with no file header. */
  lines: string[];
}

const MOST_LINES = 120;
const LONGEST_LINE = 400;
/** The time to find a diff grows with the square of this. */
const MOST_EDITS = 1000;

function diffLines(before: string, after: string): string[] {
  const ended = (text: string): string => text && `${withoutPlaces(text).trimEnd()}\n`;
  const patch = structuredPatch('', '', ended(before), ended(after), '', '', { context: 2, maxEditLength: MOST_EDITS });
  if (!patch) return [`@@ Over ${plural(MOST_EDITS, 'line')} differ @@`];
  const lines = patch.hunks
    .flatMap((hunk) => [`@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`, ...hunk.lines])
    .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line));
  const more = lines.length - MOST_LINES;
  return more > 0 ? [...lines.slice(0, MOST_LINES), `@@ And ${plural(more, 'more line')} @@`] : lines;
}

/** By part. Where each side has one script, the two are compared whatever they are called. */
function textsOf(run: Run, series: Series, hasOneScript: boolean): Map<string, string> {
  const { setup, scripts, check = '' } = run.workloads[series.workload]!;
  return new Map([
    ['the set-up', sqlFor(setup, series.database)],
    ...scripts.map(({ name, weight, sql }): [string, string] =>
      hasOneScript
        ? ['the script', sqlFor(sql, series.database)]
        : [`the script ${name}`, `${sqlFor(sql, series.database).trimEnd()}\n-- Weight ${weight}`],
    ),
    ['the check', sqlFor(check, series.database)],
  ]);
}

const isBuiltIn = ({ plan }: Run, { workloadName }: Series): boolean =>
  experimentsOf(plan).some(({ workloads }) => workloads.includes(workloadName));

/** How the SQL of each pair differs. Two dialects, or two built-in workloads, are not a change that anybody made. */
export function sqlChangesOf({ sides, pairs }: Comparison): SqlChange[] {
  const base = sides[0]!.run;
  const comparable = pairs.filter(
    ({ side, series, baseline }) =>
      baseline?.database === series.database &&
      (baseline.workloadName === series.workloadName ||
        !isBuiltIn(base, baseline) ||
        !isBuiltIn(sides[side]!.run, series)),
  );
  const changes = groupsOf(comparable, ({ side, series, baseline }) =>
    [side, series.database, series.workload, baseline!.workload].join(),
  ).flatMap(([{ side, series, baseline }]) => {
    const { run, name } = sides[side]!;
    const hasOneScript = [base.workloads[baseline!.workload]!, run.workloads[series.workload]!].every(
      ({ scripts }) => scripts.length === 1,
    );
    const [before, after] = [textsOf(base, baseline!, hasOneScript), textsOf(run, series, hasOneScript)];
    return unique([...before.keys(), ...after.keys()])
      .filter((part) => before.get(part) !== after.get(part))
      .map((part) => ({
        title: `${name}: ${part} of ${series.workloadName}`,
        database: databaseOf(series).name,
        lines: diffLines(before.get(part) ?? '', after.get(part) ?? ''),
      }))
      .filter(({ lines }) => lines.length > 0);
  });
  return groupsOf(changes, ({ title, lines }) => [title, ...lines].join('\n')).map((alike) => ({
    title: `${alike[0].title}, on ${unique(alike.map(({ database }) => database)).join(' and ')}`,
    lines: alike[0].lines,
  }));
}
