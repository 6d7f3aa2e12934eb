// What failures and findings do to the statements that rest on their points.
import { maxBy, sum } from '../base/collections.ts';
import { formatShort, plural } from '../base/format.ts';
import { describeWhere, doubtsAbout } from '../findings/index.ts';
import type { Point } from '../run/points.ts';
import { reportedSeries, type Finding, type FindingCode, type Run } from '../run/run.ts';
import { failedShareOf } from './compare.ts';
import type { Statement } from './statement.ts';
import { modeOf } from '../modes/index.ts';

/** With these, a figure is of something else than was meant. The other doubts make it less exact. */
const OVERTURNING: FindingCode[] = [
  'no-operations',
  'no-rows',
  'empty-reads',
  'stall',
  'rate-missed',
  'uncommitted',
  'memory-disk',
];
/** These have sentences of their own. */
const SAID_APART: FindingCode[] = ['errors', 'unequal-durability'];

const extended = ({ text, ...rest }: Statement, ending: string): Statement => ({
  ...rest,
  text: `${text.replace(/\.$/, '')}${ending}.`,
});

/** Failures reach the headline, wherever in the run they were. */
export function withFailures(
  statements: readonly Statement[],
  points: readonly Point[],
  nameOf = ({ series }: Point): string => series.label,
): Statement[] {
  const failing = points.filter(({ errors }) => errors > 0);
  const worst = maxBy(failing, ({ samples }) => failedShareOf(samples));
  const lead = statements.find(({ place }) => place === 'leads');
  if (!worst || !lead) return [...statements];
  const count = plural(sum(failing.map(({ errors }) => errors)), 'operation');
  const [code] = maxBy(Object.entries(worst.errorsByCode), ([, times]) => times)!;
  const share = `${formatShort(failedShareOf(worst.samples) * 100)} %`;
  const text = `${nameOf(worst)} failed ${share} of its operations at ${plural(worst.clients, 'client')}, most often with ${code}. Rates and latencies count only what succeeded.`;
  return [
    { place: 'overturns', text },
    ...statements.map((each) => (each === lead ? extended(each, `; ${count} failed`) : each)),
  ];
}

/** Among several series, it says whose it is. */
const evidenceOf = (finding: Finding, run: Run): string =>
  finding.where.length < reportedSeries(run).length
    ? `${describeWhere(finding, run)}: ${finding.evidence}`
    : finding.evidence;

/** A sentence names its doubts as it ends. The headline has no room, so its own follow it. */
export function withDoubts(statements: readonly Statement[], run: Run): Statement[] {
  const lead = statements.find(({ place }) => place === 'leads');
  return statements.flatMap((statement): Statement | Statement[] => {
    const { points = [] } = statement;
    // Variants of one database flush alike, whatever another database in the run does.
    const isOneTarget = points.every(({ series }) => series.target === points[0]!.series.target);
    const codes = doubtsAbout(run, points).filter((code) => code !== 'unequal-durability' || !isOneTarget);
    if (statement !== lead)
      return codes.length > 0 ? extended(statement, ` (in doubt: ${codes.join(', ')})`) : statement;
    // A sustained run's headline has its stall already.
    const isSaid = (code: FindingCode): boolean => code === 'stall' && modeOf(run.plan).sustainMs !== undefined;
    const grave = run.findings.filter(
      ({ code }) => codes.includes(code) && OVERTURNING.includes(code) && !isSaid(code),
    );
    const lesser = codes.filter((code) => !OVERTURNING.includes(code) && !SAID_APART.includes(code));
    return [
      statement,
      ...grave.map((finding): Statement => ({
        place: 'overturns',
        code: finding.code,
        text: evidenceOf(finding, run),
      })),
      ...(lesser.length > 0
        ? [{ place: 'qualifies', text: `Findings cast doubt on the headline: ${lesser.join(', ')}.` } as const]
        : []),
    ];
  });
}
