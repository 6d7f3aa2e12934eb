import { unique } from '../base/collections.ts';
import {
  formatClientRanges,
  formatCount,
  formatFigure,
  formatKhz,
  formatLarge,
  formatMs,
  formatShare,
  formatShort,
  plural,
} from '../base/format.ts';
import { doubtsAbout } from '../findings/index.ts';
import { latencyMs, type Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { conclusionsOf, type Conclusion, type Contest } from './answer.ts';
import { SECONDS_PER_DAY, type Standing } from './goal.ts';
import { kind } from './statement.ts';
import { CONCURRENCIES } from '../plan/concurrency.ts';

const twoDigits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2 });
const PEAK_VERBS = { single: 'does', climbing: 'is still climbing at', peaked: 'peaks at' };

const CAVEAT_CAUSES = {
  'shared read locks': "SQLite's readers share their locks inside one process, and can be much slower in several",
  'hand-offs': 'writes wait here to be handed from one thread to another, which tasks avoid',
};

const clientsOf = ({ clients }: { clients: number }): string => plural(clients, 'client');
const p99Of = ({ latency }: Point): string => formatMs(latencyMs(latency, 'p99') ?? NaN);

/** How a sentence about these points must end. */
function ending(run: Run, ...points: Point[]): string {
  const codes = doubtsAbout(run, points);
  return codes.length > 0 ? ` (in doubt: ${codes.join(', ')}).` : '.';
}

function contestText(run: Run, { leader, rival, hasOthers, duels, repeatsNeeded }: Contest): string {
  const runnerUp = rival.series.label + (hasOthers ? ', the runner-up' : '');
  if (duels.every(({ verdict }) => verdict === 'too few repeats'))
    return `The best of ${runnerUp}${hasOthers ? ',' : ''} is ${formatKhz(rival.khz)}; naming a winner needs ${repeatsNeeded} repeats.`;
  const levels = duels.map(({ points }) => points[0].clients);
  const where = (verdict: string, say: (pairs: [Point, Point][]) => string): string[] => {
    const pairs = duels.filter((duel) => duel.verdict === verdict).map(({ points }) => points);
    const clients = pairs.map(([point]) => point.clients);
    return pairs.length > 0 ? [`At ${formatClientRanges(clients, levels)}, ${say(pairs)}`] : [];
  };
  const beats = (winner: string, loser: string) => (pairs: [Point, Point][]) => {
    const ratios = pairs.map(([a, b]) => Math.max(a.khz, b.khz) / Math.min(a.khz, b.khz)).filter(Number.isFinite);
    const size = unique([Math.min(...ratios), Math.max(...ratios)].map(formatFigure)).join('–');
    return `${winner} beats ${loser}${ratios.length > 0 ? `, by ${size}×` : ''}${ending(run, ...pairs.flat())}`;
  };
  const leads = [
    ...where('faster', beats(leader.series.label, runnerUp)),
    ...where('slower', beats(rival.series.label, leader.series.label)),
  ];
  if (leads.length === 0) return `There is no clear difference between ${leader.series.label} and ${runnerUp}.`;
  return [...leads, ...where('no clear difference', () => 'there is no clear difference.')].join(' ');
}

const standingText = (standing: Standing, rate: number, targetRate: number): string =>
  ({
    met: `meets the goal with ${formatFigure(rate / targetRate)}× the target rate:`,
    held: 'meets the goal with headroom not measured:',
    'too close': 'is too close to the target to call:',
    missed: `misses the target of ${formatKhz(targetRate / 1000)}:`,
    'not tried': `was not tried at the target of ${formatKhz(targetRate / 1000)}:`,
  })[standing];

function conclusionText(run: Run, it: Conclusion): string {
  const { ops, p99Ms, targetRate } = run.plan;
  const goal = p99Ms === undefined ? '' : `p99 under ${formatMs(p99Ms)}`;
  const label = 'point' in it ? it.point.series.label : 'series' in it && it.series.label;
  switch (it.kind) {
    case 'idle':
      return `${label} completed no operation.`;
    case 'fixed rate':
      return `Asked for ${formatKhz(it.point.rate! / 1000)}, ${label} does ${formatKhz(it.point.khz)} with p99 at ${p99Of(it.point)}, using ${clientsOf(it.point)}${ending(run, it.point)}`;
    case 'peak': {
      const { point, knee, shape } = it;
      const repeats = point.samples.length;
      const elapsed = `${plural(point.ops / repeats, 'operation')} in ${formatMs((point.seconds / repeats) * 1000)}, `;
      const nearly = knee === point ? '' : ` It is within 5 % of that with ${clientsOf(knee)}.`;
      return `${label} ${PEAK_VERBS[shape]} ${formatKhz(point.khz)} with ${clientsOf(point)}, or ${ops === undefined ? '' : elapsed}${formatLarge(point.khz * 1000 * SECONDS_PER_DAY)} operations a day at that pace${ending(run, point)}${nearly}`;
    }
    case 'collapse':
      return `${label} collapses from ${clientsOf(it.point)}, to ${formatShare(it.point.khz / it.peak.khz)} of its peak${ending(run, it.peak, it.point)}`;
    case 'contest':
      return contestText(run, it);
    case 'capacity':
      return `${label} takes ${formatCount(it.rate)} operations a second (${formatLarge(it.rate * SECONDS_PER_DAY)} a day) with ${goal}, using ${clientsOf(it.point)}; p99 was ${p99Of(it.point)} over ${plural(it.point.samples.length, 'repeat')}${ending(run, it.point)}`;
    case 'no capacity':
      return `${label} did not hold ${goal} without errors at any rate tried, with ${clientsOf(it)}.`;
    case 'goal': {
      const { point, rate, standing, cost } = it;
      const price = cost
        ? ` Fully used, that costs $${twoDigits.format(cost.perMillionOps)} per million operations, or $${twoDigits.format(cost.monthlyPerOpsPerSecond)} a month per op/s.`
        : '';
      return `${label} ${standing ? standingText(standing, rate, targetRate!) : 'carries'} ${formatKhz(rate / 1000)} at ${clientsOf(point)}${ending(run, point)}${price}`;
    }
    case 'fell behind':
      return `${label} misses the goal: it did not keep up with ${formatKhz(it.point.rate! / 1000)}.`;
    case 'nothing sound':
      return `${label} misses the goal: no point was free of errors${goal && ` with ${goal}`}.`;
    case 'flat-out latency':
      return 'Flat-out latency understates what callers arriving on their own schedule would see. Confirm with a capacity search.';
    case 'concurrency':
      return `This holds for ${it.holdsFor} (${CONCURRENCIES[it.holdsFor]}): ${CAVEAT_CAUSES[it.cause]}. For ${CONCURRENCIES[it.other]}, vary concurrency over ${it.holdsFor} and ${it.other}.`;
    case 'few timed':
      return `Where an operation took only microseconds, as few as 1 in ${formatShort(Math.round(1 / it.share))}, chosen at random, was timed; the maximum still sees every stall.`;
  }
}

/** A paragraph for each group of conclusions. */
export const answerText = (run: Run): string[] =>
  conclusionsOf(run).map((group) => group.map((each) => conclusionText(run, each)).join(' '));

export const measured = kind(
  (run) => conclusionsOf(run).flat(),
  (it, run) => ({
    place: ['peak', 'idle', 'fixed rate', 'capacity', 'no capacity'].includes(it.kind) ? 'leads' : 'qualifies',
    text: conclusionText(run, it),
    figures:
      'point' in it
        ? [
            { value: formatKhz(it.point.khz), label: it.point.series.label, detail: `at ${clientsOf(it.point)}` },
            { value: p99Of(it.point), label: 'p99 latency' },
          ]
        : [],
  }),
);
