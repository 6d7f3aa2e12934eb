import { sum, unique } from '../../../core/base/collections.ts';
import { formatCount, plural } from '../../../core/base/format.ts';
import { oneLine } from '../../../core/base/text.ts';
import { heading, list, paragraph, section, table, type Block } from '../../../core/export/blocks.ts';
import { differenceBlocks } from '../../../core/export/difference.ts';
import { plainTable } from '../../../core/export/tables.ts';
import type { Omission } from '../../../core/plan/omission.ts';
import type { Difference } from '../../../core/run/trial.ts';
import type { Scripts } from '../scripts.ts';
import { MOST_LISTED_ROWS } from './draws.ts';
import type { Script } from './script.ts';
import type { Traffic } from '../traffic/traffic.ts';

export interface Outcome {
  name: string;
  weight: number;
  script: Script;
  problem: Difference | string | undefined;
}

const MOST_REASONS = 20;

/** Rounded down, so that 100 % means all. */
const percent = (part: number, whole: number): string => `${Math.floor((1000 * part) / whole) / 10} %`;

function unprovenBlocks({ name, weight, script, problem }: Outcome): Block[] {
  const title = heading(4, `unproven/${name}, weight ${weight}`);
  if (typeof problem !== 'string') return [title, ...differenceBlocks(problem!)];
  const [postgres, sqlite] = [script.sql.postgres, script.sql.sqlite].map((sql) =>
    sql.split('\n').filter((line) => /^[^-\\]/.test(line) && !line.includes('\\draw')),
  );
  return [
    title,
    paragraph(`${problem}.`),
    table(
      plainTable(
        ['PostgreSQL', 'SQLite'],
        postgres!.map((line, at) => [line, sqlite![at] ?? '']),
      ),
    ),
  ];
}

export function reportOn(
  { statements, leftOut, doubts }: Traffic,
  outcomes: readonly Outcome[],
): Pick<Scripts, 'omissions' | 'report'> {
  const reasons = [...leftOut].sort(([, a], [, b]) => b.statements - a.statements);
  const missing = sum(reasons.map(([, each]) => each.statements));
  const proven = outcomes.filter(({ problem }) => !problem);
  const unproven = outcomes.filter(({ problem }) => problem);
  const weights = sum(proven.map(({ weight }) => weight));
  const thinned = unique(proven.flatMap(({ script }) => script.thinned));
  const remarks = proven.flatMap(({ name, script }) => script.remarks.map((remark) => `${name}: ${remark}`));
  const changed = proven.filter(({ script }) => script.remarks.length > 0).map(({ name }) => name);
  const omissions: (Omission | false)[] = [
    missing > 0 && {
      what: `${percent(missing, statements)} of the application's statements are in no script`,
      effect: `Neither database does that work.${unproven.length > 0 ? ` Among them, ${oneLine(unproven.map(({ name }) => name).join(', '), 200)} could not be shown to do the same on both.` : ''}`,
    },
    changed.length > 0 && {
      what: `Writes were changed so that they can repeat, in ${oneLine(changed.join(', '), 200)}`,
      effect: 'They cost about the same, or an INSERT more before a DELETE. A comment in each script says how.',
    },
    thinned.length > 0 && {
      what: `Keys of ${thinned.join(', ')} are drawn from up to ${formatCount(MOST_LISTED_ROWS)} rows, spread evenly`,
      effect: 'Both databases find more in their caches than an application that reads every row would.',
    },
    ...[...doubts].map((doubt) => ({
      what: doubt.replace(/\. .*|\.$/, ''),
      effect: /\. (.*)/.exec(doubt)?.[1] ?? 'The mix may be a little off.',
    })),
  ];
  return {
    omissions: omissions.filter((each) => each !== false),
    report: [
      paragraph(
        `${plural(proven.length, 'script')} cover${proven.length === 1 ? 's' : ''} ${percent(statements - missing, statements)} of ${plural(statements, 'statement')}. Each was run on both databases with the same values, and gave the same rows.`,
      ),
      table(
        plainTable(
          ['script', 'weight', 'share'],
          proven.map(({ name, weight }) => [name, formatCount(weight), percent(weight, weights)]),
          1,
        ),
      ),
      ...section(
        3,
        'Not covered',
        list(
          reasons
            .slice(0, MOST_REASONS)
            .map(
              ([reason, { statements: count, place, example }]) =>
                `${plural(count, 'statement')}. ${reason}. The first is at ${place.source}, line ${place.line}${example && `: ${oneLine(example, 100)}`}`,
            ),
        ),
      ),
      ...(reasons.length > MOST_REASONS
        ? [paragraph(`And ${plural(reasons.length - MOST_REASONS, 'rarer reason')}.`)]
        : []),
      ...section(3, 'Changed so that they can repeat', list(remarks)),
      ...section(3, 'Not the same on both databases', [
        ...(unproven.length > 0
          ? [
              paragraph(
                'These are not measured. Edit one, add it to the scripts in plan.json, and check it with kilohertz try plan.json.',
              ),
            ]
          : []),
        ...unproven.flatMap(unprovenBlocks),
      ]),
    ],
  };
}
