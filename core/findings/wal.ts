import { maxBy } from '../base/collections.ts';
import { formatBytes, formatMs } from '../base/format.ts';
import { median } from '../base/statistics.ts';
import { abridged } from '../queries/shape.ts';
import type { Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { addTimings, outrunsCheckpoints, type Timing } from '../run/sample.ts';
import { withLockAdvice, perPoint, type Observation, type Rule } from './rule.ts';
import { besideAccess } from './offers.ts';

const LONG_READ_MS = 10;

function growthOf({ samples }: Point): Observation | false {
  const bytes = median(samples.map(({ wal }) => wal?.bytes ?? 0));
  const expectedBytes = samples[0]!.wal?.expectedBytes ?? Infinity;
  return (
    outrunsCheckpoints({ bytes, expectedBytes }) && {
      severity: bytes,
      evidence: `The WAL grew to ${formatBytes(bytes)}, where checkpoints that keep up hold it near ${formatBytes(expectedBytes)}`,
    }
  );
}

/** The script or query that only reads, if it takes long, and longer than any write does. */
function longReaderOf({ series, samples }: Point, run: Run): { name: string; ms: number } | undefined {
  const facts = series.facts?.statements ?? [];
  const scripts = addTimings(samples.map((sample) => sample.scripts));
  const statements = addTimings(samples.map((sample) => sample.statements));
  const meanMs = (timing: Timing | undefined): number => (timing?.count ? timing.totalMs / timing.count : 0);
  const cutOffMs = Math.max(0, ...samples.map(({ cutOff }) => cutOff?.maxMs ?? 0));
  const readers = [
    ...run.workloads[series.workload]!.scripts.flatMap(({ name, weight }, index) =>
      weight === 0 || facts.some(({ script, writes }) => script === index && writes)
        ? []
        : { name, ms: scripts[index]?.count ? meanMs(scripts[index]) : cutOffMs },
    ),
    ...facts.flatMap(({ text, writes }, index) =>
      writes || !/^(select|with)\b/i.test(text)
        ? []
        : { name: `"${abridged(text, 70)}"`, ms: meanMs(statements[index]) },
    ),
  ];
  const writeMs = facts.map(({ writes }, index) => (writes ? meanMs(statements[index]) : 0));
  const longest = maxBy(readers, ({ ms }) => ms);
  return longest && longest.ms >= Math.max(LONG_READ_MS, ...writeMs) ? longest : undefined;
}

const behindReader = perPoint(
  'wal-growth',
  'A checkpoint cannot pass an open read, however the writers take turns. Shorten the read or its transaction, or leave gaps in which nothing reads.',
  (point, run) => {
    const growth = growthOf(point);
    const reader = growth && longReaderOf(point, run);
    if (!growth || !reader) return false;
    return {
      ...growth,
      evidence: `${growth.evidence}, while ${reader.name} read for ${formatMs(reader.ms)} at a time`,
    };
  },
);

const behindWriters = withLockAdvice((lockWouldHelp) =>
  perPoint(
    'wal-growth',
    {
      nextStep: `This rate borrows from a checkpoint that has not run. ${lockWouldHelp ? 'Serialise the writers' : 'Use fewer processes'}, or measure for longer to see what can be kept up.`,
      offer: lockWouldHelp ? besideAccess('single-writer') : undefined,
    },
    (point, run) => {
      const growth = growthOf(point);
      return growth && !longReaderOf(point, run) && growth;
    },
  ),
);

export const walGrowth: Rule = (points, run) => [...behindReader(points, run), ...behindWriters(points, run)];
