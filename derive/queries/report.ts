import { groupsOf, sum, unique } from '../../core/base/collections.ts';
import type { Place } from '../../core/base/errors.ts';
import { formatCount, formatShare, plural } from '../../core/base/format.ts';
import { oneLine } from '../../core/base/text.ts';
import { DATABASES, type Dialect } from '../../core/databases/index.ts';
import { heading, list, paragraph, section, table, type Block } from '../../core/export/blocks.ts';
import { differenceBlocks } from '../../core/export/difference.ts';
import { plainTable } from '../../core/export/tables.ts';
import {
  coverageWith,
  formatCovered,
  formatRows,
  matchOf,
  missingLines,
  sharesText,
  shortfallOf,
  type Coverage,
} from '../../core/plan/coverage.ts';
import { omissionText, type Omission } from '../../core/plan/omission.ts';
import type { Scripts } from '../scripts.ts';
import { exampleIn, msIn, statementsIn } from '../traffic/ledger.ts';
import type { Traffic } from '../traffic/traffic.ts';
import { MOST_LISTED_ROWS } from './draws.ts';
import type { Outcome } from './outcome.ts';
import { shownShape } from './shapes.ts';

interface Reason {
  reason: string;
  statements: number;
  /** Of the first. */
  place: Place;
  example: string;
}

const MOST_REASONS = 20;
const MOST_IN_LEAD = 5;
const LEAST_ASIDE_TO_TELL = 0.1;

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

/** The worst, beside the application's. */
function unlikeBlocks({ unlike = [] }: Coverage): Block[] {
  const rows = unlike
    .slice(0, MOST_IN_LEAD)
    .map(({ statement, rows: found, time }) => [
      statement,
      ...[found?.application, found?.workload].map((count) => (count === undefined ? '' : formatRows(count))),
      ...[time.application, time.workload].map(formatCovered),
    ]);
  const titles = ['unlike the application', 'its rows', 'rows here', 'its time', 'time here'];
  return rows.length > 0 ? [table(plainTable(titles, rows, 1))] : [];
}

function matchBlocks(shared: Coverage, outcomes: readonly Outcome[], own: Dialect): Block[] {
  const runningOn = (count: number): Coverage =>
    coverageWith(
      shared,
      outcomes.filter(({ runsOn, problem }) => !problem || runsOn.length >= count),
    );
  const [alone, together] = [runningOn(1), runningOn(2)];
  const { compared = 0 } = shared;
  const isWider = outcomes.some(({ runsOn, problem }) => problem && runsOn.length > 0);
  const matches = isWider
    ? `The match is ${formatCovered(matchOf(alone))} on ${DATABASES[own].name} alone, and ${formatCovered(matchOf(together))} on both databases.`
    : `The match is ${formatCovered(matchOf(alone))}.`;
  const checked =
    compared > 0
      ? `Rows were compared with the application's for ${formatCovered(compared)} of the time.`
      : "Nothing tells how many rows the application's statements meet, so that is unchecked.";
  return [
    paragraph(
      `${matches} That is the share of the application's database time in statements that are measured, and do the same work. ${checked}`,
    ),
    ...unlikeBlocks(alone),
  ];
}

function leadOf(all: Coverage, outcomes: readonly Outcome[], own: Dialect): Block[] {
  const proven = outcomes.filter(({ problem }) => !problem);
  const [coverage, scripts] = [coverageWith(all, proven), proven.length];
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
    ...(coverage.gaps.length > 0 ? [] : matchBlocks(all, outcomes, own)),
  ];
}

function unprovenBlocks({ name, weight, script, problem, kind }: Outcome): Block[] {
  const title = heading(4, `unproven/${name}, weight ${weight}`);
  if (typeof problem !== 'string') return [title, ...differenceBlocks(problem!)];
  const lines = script.sql[kind.catalog.dialect]
    .split('\n')
    .filter((line) => /^[^-\\]/.test(line) && !line.includes('\\draw'));
  return [title, paragraph(`${problem}.`), { kind: 'code', language: 'sql', text: lines.join('\n') }];
}

export function reportOn(
  traffic: Traffic,
  outcomes: readonly Outcome[],
  coverage: Coverage,
  own: Dialect,
): Pick<Scripts, 'omissions' | 'lead' | 'report'> {
  const { missing, aside } = reasonsIn(traffic);
  const onBoth = outcomes.filter(({ runsOn }) => runsOn.length > 1).length;
  const unproven = outcomes.filter(({ problem }) => problem);
  const measured = outcomes.filter(({ runsOn }) => runsOn.length > 0);
  const weights = sum(measured.map(({ weight }) => weight));
  const thinned = unique(measured.flatMap(({ script }) => script.thinned));
  const remarks = measured.flatMap(({ name, script }) => script.remarks.map((remark) => `${name}: ${remark}`));
  const changed = measured.filter(({ script }) => script.remarks.length > 0).map(({ name }) => name);
  const narrow = unique(measured.flatMap(({ script }) => script.narrowIn.widened.map(({ id }) => id)));
  const { asideMs, missing: lost } = traffic.ledger;
  const asideShare =
    asideMs /
    (asideMs + sum([...measured.map(({ kind }) => kind.transaction), ...lost].map(({ costs }) => msIn(costs))));
  const doubts: Omission[] = [
    thinned.length > 0 && {
      what: `Keys of ${thinned.join(', ')} are drawn from up to ${formatCount(MOST_LISTED_ROWS)} rows, spread evenly`,
      effect: 'Both databases find more in their caches than an application that reads every row would.',
    },
    narrow.length > 0 && {
      what: `The scripts reach fewer rows of ${oneLine(narrow.join(', '), 200)} than the application does`,
      effect: 'If the data does not fit in memory, both databases find more in their caches than the application does.',
    },
    asideShare >= LEAST_ASIDE_TO_TELL && {
      what: `Statements that are not about the data took ${formatShare(asideShare)} of the logged time`,
      effect:
        "If the application sends them all day, as with a pool's checks, the server has that much less room than this shows.",
    },
    ...traffic.doubts,
  ].filter((each) => each !== false);
  return {
    omissions: [
      changed.length > 0 && {
        what: `Writes were changed so that they can repeat, in ${oneLine(changed.join(', '), 200)}`,
        effect: 'They cost about the same, or an INSERT more before a DELETE. A comment in each script says how.',
      },
      ...doubts,
    ].filter((each) => each !== false),
    lead: leadOf(coverage, outcomes, own),
    report: [
      ...traffic.accounts.map((account) => paragraph(account)),
      ...doubts.map((doubt) => paragraph(omissionText(doubt))),
      paragraph(
        `${plural(traffic.statements, 'statement')} gave ${plural(measured.length, 'script')}.${onBoth > 0 ? ` Of them, ${onBoth} ran on both databases with the same values, and gave the same rows in the same way.` : ''}`,
      ),
      table(
        plainTable(
          ['script', 'values', 'runs on', 'weight', 'share'],
          measured.map(({ name, weight, runsOn, kind }) => [
            name,
            kind.isReplayed ? 'logged' : 'drawn',
            runsOn.length > 1 ? 'both' : DATABASES[own].name,
            formatCount(weight),
            formatCovered(weight / weights),
          ]),
          3,
        ),
      ),
      ...section(3, 'Not covered', reasonBlocks(missing)),
      ...section(3, "Not the application's work, and in no share", reasonBlocks(aside)),
      ...section(3, 'Changed so that they can repeat', list(remarks)),
      ...section(3, 'Scripts that failed or differed', [
        ...(unproven.length > 0
          ? [
              paragraph(
                `A comparison leaves these out. Those that run on ${DATABASES[own].name} are measured when it is chosen alone. Edit one, name it in plan.json, and check it with kilohertz try plan.json.`,
              ),
            ]
          : []),
        ...unproven.flatMap(unprovenBlocks),
      ]),
    ],
  };
}
