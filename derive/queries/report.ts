import { groupsOf, sum, unique } from '../../core/base/collections.ts';
import type { Place } from '../../core/base/errors.ts';
import { formatCount, plural } from '../../core/base/format.ts';
import { oneLine } from '../../core/base/text.ts';
import { heading, list, paragraph, section, table, type Block } from '../../core/export/blocks.ts';
import { differenceBlocks } from '../../core/export/difference.ts';
import { plainTable } from '../../core/export/tables.ts';
import { formatCovered, missingLines, sharesText, shortfallOf, type Coverage } from '../../core/plan/coverage.ts';
import { omissionText, type Omission } from '../../core/plan/omission.ts';
import type { Difference } from '../../core/run/trial.ts';
import type { Scripts } from '../scripts.ts';
import { exampleIn, statementsIn } from '../traffic/ledger.ts';
import type { Traffic, Transaction } from '../traffic/traffic.ts';
import { MOST_LISTED_ROWS } from './draws.ts';
import type { Script } from './script.ts';
import { shownShape } from './shapes.ts';

export interface Outcome {
  name: string;
  weight: number;
  transaction: Transaction;
  script: Script;
  problem: Difference | string | undefined;
}

interface Reason {
  reason: string;
  statements: number;
  /** Of the first. */
  place: Place;
  example: string;
}

const MOST_REASONS = 20;
const MOST_IN_LEAD = 5;

/** The commonest first. */
export function reasonsIn({ ledger }: Traffic): Record<'missing' | 'aside', Reason[]> {
  const missing = groupsOf(ledger.missing, ({ reason }) => reason).map((group) => {
    const [{ reason, place, culprit, costs }] = group;
    const example = culprit === undefined ? exampleIn(costs) : shownShape(culprit);
    return { reason, place, example, statements: sum(group.map((each) => statementsIn(each.costs))) };
  });
  const aside = [...ledger.aside].map(([reason, rest]) => ({ reason, ...rest }));
  const sorted = (reasons: Reason[]): Reason[] =>
    reasons
      .map((each) => ({ ...each, example: ledger.masked(each.example) }))
      .sort((a, b) => b.statements - a.statements);
  return { missing: sorted(missing), aside: sorted(aside) };
}

const reasonBlocks = (reasons: readonly Reason[]): Block[] => [
  ...list(
    reasons
      .slice(0, MOST_REASONS)
      .map(
        ({ reason, statements, place, example }) =>
          `${plural(statements, 'statement')}. ${reason}. The first is at ${place.source}, line ${place.line}${example && `: ${oneLine(example, 100)}`}`,
      ),
  ),
  ...(reasons.length > MOST_REASONS
    ? [paragraph(`And ${plural(reasons.length - MOST_REASONS, 'rarer reason')}.`)]
    : []),
];

function leadOf(coverage: Coverage, scripts: number): Block[] {
  const shortfall = shortfallOf(coverage);
  const lines = missingLines(coverage);
  const timed =
    lines.length > 0 && coverage.timedBy !== 'log'
      ? ' With no durations given, they were timed on the scratch copy.'
      : '';
  const covers = `${plural(scripts, 'script')} cover${scripts === 1 ? 's' : ''}`;
  // A share of a partial log is no share of the application.
  const shares =
    coverage.gaps.length > 0
      ? `Of what was given, ${covers} ${sharesText(coverage).replace("the application's", 'the')}`
      : `${covers} ${sharesText(coverage)}`;
  return [
    ...(shortfall
      ? [paragraph(`A run of this workload will name no winner: ${shortfall.replace(/^The /, 'the ')}.`)]
      : []),
    ...coverage.gaps.map((gap) => paragraph(omissionText(gap))),
    paragraph(`${shares}.${timed}${lines.length > 0 ? ' Missing, costliest first:' : ''}`),
    ...list(lines.slice(0, MOST_IN_LEAD)),
  ];
}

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
  traffic: Traffic,
  outcomes: readonly Outcome[],
  coverage: Coverage,
): Pick<Scripts, 'omissions' | 'lead' | 'report'> {
  const { missing, aside } = reasonsIn(traffic);
  const proven = outcomes.filter(({ problem }) => !problem);
  const unproven = outcomes.filter(({ problem }) => problem);
  const weights = sum(proven.map(({ weight }) => weight));
  const thinned = unique(proven.flatMap(({ script }) => script.thinned));
  const remarks = proven.flatMap(({ name, script }) => script.remarks.map((remark) => `${name}: ${remark}`));
  const changed = proven.filter(({ script }) => script.remarks.length > 0).map(({ name }) => name);
  const omissions: (Omission | false)[] = [
    changed.length > 0 && {
      what: `Writes were changed so that they can repeat, in ${oneLine(changed.join(', '), 200)}`,
      effect: 'They cost about the same, or an INSERT more before a DELETE. A comment in each script says how.',
    },
    thinned.length > 0 && {
      what: `Keys of ${thinned.join(', ')} are drawn from up to ${formatCount(MOST_LISTED_ROWS)} rows, spread evenly`,
      effect: 'Both databases find more in their caches than an application that reads every row would.',
    },
    ...traffic.doubts,
  ];
  return {
    omissions: omissions.filter((each) => each !== false),
    lead: leadOf(coverage, proven.length),
    report: [
      ...traffic.accounts.map((account) => paragraph(account)),
      ...traffic.doubts.map((doubt) => paragraph(omissionText(doubt))),
      paragraph(
        `${plural(traffic.statements, 'statement')} gave ${plural(proven.length, 'script')}. Each was run on both databases with the same values, and gave the same rows.`,
      ),
      table(
        plainTable(
          ['script', 'weight', 'share'],
          proven.map(({ name, weight }) => [name, formatCount(weight), formatCovered(weight / weights)]),
          1,
        ),
      ),
      ...section(3, 'Not covered', reasonBlocks(missing)),
      ...section(3, "Not the application's work, and in no share", reasonBlocks(aside)),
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
