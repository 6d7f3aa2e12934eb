import { mean } from '../base/collections.ts';
import { formatKhz, formatMs, plural } from '../base/format.ts';
import { latencyMs, type Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { attemptsOf, type Sample } from '../run/sample.ts';
import { median } from '../base/statistics.ts';
import { burstsIn } from '../run/timeline.ts';
import { queueTraffic } from './queue.ts';
import { keptUp } from './rate.ts';
import { perPoint } from './rule.ts';
import { longerWindow } from './offers.ts';

/** How far the edges of a window may move kHz. */
const TOLERANCE = 0.1;
const RATE_TOLERANCE = 0.05;
const FEWEST_BURSTS = 1 / TOLERANCE;
/** Clients all start together, and take a few turns to fall out of step. */
const FEWEST_TURNS = 3;
/** Under a fixed count they also stop one by one. */
const FEWEST_COUNTED_TURNS = 10;
const HIDDEN_TAIL_RATIO = 1.5;
const FEWEST_FOR_P99 = 100;

/** Gives the evidence, if the window was too short in this way. */
type Symptom = (point: Point, run: Run) => string | false;

const typical = ({ samples }: Point, figure: (sample: Sample) => number): number => median(samples.map(figure));
const windowOf = (point: Point): string => `a window of ${formatMs(typical(point, ({ seconds }) => seconds * 1000))}`;

/** Its timeline has the steps of the whole window, which are too coarse to count bursts in. */
const isPart = ({ samples }: Point): boolean => samples[0]!.partial === true;

const hiddenTail: Symptom = ({ latency, p99WithCutOffMs: atLeastMs }) => {
  const shownMs = latencyMs(latency, 'p99');
  return (
    shownMs !== null &&
    atLeastMs! > shownMs * HIDDEN_TAIL_RATIO &&
    `With the operations that the end of the window cut off, p99 is at least ${formatMs(atLeastMs!)}, not ${formatMs(shownMs)}`
  );
};

const fewCommits: Symptom = (point, { plan }) => {
  if (plan.ops !== undefined || isPart(point) || !point.series.queue) return false;
  const commits = Math.round(typical(point, ({ queue, timeline }) => queue?.bursts ?? burstsIn(timeline)));
  const queuedShare = mean(
    point.samples.map((each) => queueTraffic(each).queued / Math.max(1, each.queue?.accepted ?? 0)),
  );
  return (
    queuedShare / Math.max(1, commits) > TOLERANCE &&
    `The queue committed ${commits ? `in only ${plural(commits, 'burst')}` : 'nothing'} in ${windowOf(point)}`
  );
};

const fewBursts: Symptom = (point, { plan }) => {
  const { rate, khz, series, ops, errors } = point;
  const matchesRate = rate !== undefined && !series.batch && Math.abs((khz * 1000) / rate - 1) <= TOLERANCE;
  if (plan.ops !== undefined || isPart(point) || matchesRate || errors > ops) return false;
  const bursts = Math.round(typical(point, ({ timeline }) => burstsIn(timeline)));
  return (
    bursts < FEWEST_BURSTS &&
    `${bursts ? `Operations ended in only ${plural(bursts, 'burst')}` : 'No operation ended'} in ${windowOf(point)}`
  );
};

/** Operations slower than the warm-up, or than the gaps of a fixed count, end outside the window that they belong to. */
const strayedFromRate: Symptom = (point, run) => {
  const { rate, khz, errors } = point;
  if (rate === undefined || errors > 0 || !keptUp(run, point)) return false;
  const chance = run.plan.arrivals === 'poisson' ? 3 / Math.sqrt(typical(point, attemptsOf)) : 0;
  return (
    Math.abs((khz * 1000) / rate - 1) > RATE_TOLERANCE + chance &&
    `${formatKhz(rate / 1000)} was kept up, but ${formatKhz(khz)} ended inside ${windowOf(point)}`
  );
};

const fewTurns: Symptom = (point, { plan }) => {
  const attempts = Math.round(typical(point, attemptsOf));
  const fewest = plan.ops === undefined ? FEWEST_TURNS * (point.series.batch ?? 1) : FEWEST_COUNTED_TURNS;
  return (
    point.rate === undefined &&
    point.clients > 1 &&
    attempts < fewest * point.clients &&
    `${plural(point.clients, 'client')} finished only ${plural(attempts, 'operation')} between them in ${windowOf(point)}`
  );
};

const fewForGoal: Symptom = ({ latency }, { plan }) =>
  plan.p99Ms !== undefined &&
  latency.count < FEWEST_FOR_P99 &&
  `The p99 set against the goal rests on only ${plural(latency.count, 'operation')}`;

/** The gravest first. */
const SYMPTOMS = [hiddenTail, fewCommits, fewBursts, strayedFromRate, fewTurns, fewForGoal];

export const shortWindow = perPoint(
  'short-window',
  {
    nextStep:
      'The figures depend on where the window began and ended. Lengthen it (--duration or --ops), or use smaller batches.',
    inWindow:
      'The figures depend on where the window began and ended. Under Advanced, raise Window or Operations, or lower Batch size.',
    offer: longerWindow,
  },
  (point, run) => {
    for (const [rank, symptom] of SYMPTOMS.entries()) {
      const evidence = symptom(point, run);
      if (evidence) return { severity: -rank, evidence };
    }
    return false;
  },
);
