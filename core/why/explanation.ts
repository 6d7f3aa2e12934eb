// What holds a curve back, as data: the point that shows it best, the wait that took most, and where.
import { groupsOf, maxBy, sum } from '../base/collections.ts';
import type { Point } from '../run/points.ts';
import { whyOf, type Bottleneck, type Why } from './shares.ts';

/** A curve has bent once it is this near its peak. */
const NEAR_PEAK = 0.9;
/** A cause or a statement is named only if it has this much of the whole. */
const MOST_OF = 0.5;
const NEARLY_ALL = 0.9;

/** Causes that say more than their share's name, by the waits that show them. */
const CAUSES = {
  row: /^Lock:(transactionid|tuple)$/i,
  table: /^Lock:relation$/i,
  advisory: /^Lock:advisory$/i,
  'write lock': /^busy$/,
  turn: /^turn$/,
  writer: /^writer$/,
  queue: /^queue$/,
  sleep: /^sleep$/,
  http: /^http$/,
};
export type Cause = keyof typeof CAUSES;

export interface Explanation {
  point: Point;
  bottleneck: Bottleneck;
  cause: Cause | undefined;
  /** Of the clients' time: the cause's if there is one, or else the bottleneck's. */
  fraction: number;
  statement: { index: number; isAlone: boolean } | undefined;
}

const fractionOf = (waits: Why['waits']): number => sum(waits.map(({ fraction }) => fraction));

function mostOf<Key>(
  waits: Why['waits'],
  keyOf: (wait: Why['waits'][number]) => Key | undefined,
): Why['waits'] | undefined {
  const groups = groupsOf(waits, keyOf).filter(([first]) => keyOf(first) !== undefined);
  const largest = maxBy(groups, fractionOf);
  return largest && fractionOf(largest) >= MOST_OF * fractionOf(waits) ? largest : undefined;
}

const causeOf = ({ name }: { name: string }): Cause | undefined =>
  (Object.keys(CAUSES) as Cause[]).find((cause) => CAUSES[cause].test(name));

/** Undefined where the bottleneck could not be seen. */
export function explain(point: Point): Explanation | undefined {
  const why = whyOf(point.samples);
  if (!why?.bottleneck) return undefined;
  const { bottleneck } = why;
  const ofShare = why.waits.filter(({ share }) => share === bottleneck);
  const ofCause = mostOf(ofShare, causeOf);
  const waits = ofCause ?? ofShare;
  const isInDatabase = ['cpu', 'flush', 'io', 'lock'].includes(bottleneck);
  const ofStatement = isInDatabase ? mostOf(waits, ({ statement }) => statement) : undefined;
  return {
    point,
    bottleneck,
    cause: ofCause && causeOf(ofCause[0]!),
    fraction: fractionOf(waits),
    statement: ofStatement && {
      index: ofStatement[0]!.statement!,
      isAlone: fractionOf(ofStatement) >= NEARLY_ALL * fractionOf(waits),
    },
  };
}

export interface CurveExplanation extends Explanation {
  /** Set if the curve has bent, and this holds back every point after that. It spans their fractions. */
  past?: { clients: number; lowest: number; highest: number };
}

/** Explains a curve by its last point. */
export function explainCurve(curve: readonly Point[]): CurveExplanation | undefined {
  const all = curve.map(explain);
  const last = all.at(-1);
  if (!last || last.point.rate !== undefined) return last;
  const peakKhz = Math.max(...curve.map(({ khz }) => khz));
  const from = Math.max(
    curve.findIndex(({ khz }) => khz >= NEAR_PEAK * peakKhz),
    all.findLastIndex((each) => each?.bottleneck !== last.bottleneck || each.cause !== last.cause),
  );
  const fractions = all.slice(from + 1).map((each) => each!.fraction);
  if (fractions.length === 0) return last;
  const [lowest, highest] = [Math.min(...fractions), Math.max(...fractions)];
  return { ...last, past: { clients: curve[from]!.clients, lowest, highest } };
}
