import { unique } from '../base/collections.ts';
import { describeMachine } from '../run/describe.ts';
import { formatCount, formatKhz, formatMs, formatShort, plural } from '../base/format.ts';
import { quantileMs } from '../run/histogram.ts';
import { levelsOf, latencyKind, pointsOf, sharesThreads, type Point } from '../run/points.ts';
import { reportedSeries, type Run } from '../run/run.ts';
import { isWhole, type Sample } from '../run/sample.ts';
import { oneLine } from '../base/text.ts';
import { linearScale, type AxisLabel, type Scale } from './axes.ts';
import { cpuUse } from './cpu-chart.ts';
import { latencyDots, THROUGHPUT_LABEL, throughputDot } from './dots.ts';
import { curvesOf, type Drawer, type Drawing } from './drawer.ts';
import { layOut } from './plot.ts';
import type { Chart, ChartKind, ChartOptions, Dot } from './spec.ts';
import { goalGuides, opensOnLatency, targetGuides } from './goals.ts';
import { courseChart, longPointsAt } from './course-chart.ts';
import { whereTimeGoes } from './why-chart.ts';
import { modeOf } from '../modes/index.ts';
import { viewOf } from '../modes/views.ts';

const LONGEST_TITLE = 84;
const NINES = ['0', '90', '99', '99.9', '99.99', '99.999'];

function atLevel(points: readonly Point[], { clients }: ChartOptions, run: Run): { chosen: Point[]; level: string } {
  if (modeOf(run.plan).findsRate) return { chosen: [...points], level: 'the rate found' };
  const levels = points.map((point) => point.clients);
  const level = clients !== undefined && levels.includes(clients) ? clients : Math.max(1, ...levels);
  return { chosen: points.filter((point) => point.clients === level), level: plural(level, 'client') };
}

function overTime(
  subject: string,
  yLabel: AxisLabel,
  valueAt: (sample: Sample, step: number) => number | undefined,
  format = formatShort,
): Drawer {
  return (run, points, options) => {
    const { chosen, level } = atLevel(points, options, run);
    const dots = (point: Point): Dot[] => {
      const sample = point.samples.at(-1)!;
      const { stepMs } = sample.timeline;
      return Array.from({ length: Math.floor((sample.seconds * 1000) / stepMs + 1e-6) }, (_, step) => step).flatMap(
        (step) => {
          const [x, y] = [((step + 0.5) * stepMs) / 1000, valueAt(sample, step)];
          return y === undefined ? [] : [{ x, y, tip: [point.series.label, `${format(y)} at ${formatShort(x)} s`] }];
        },
      );
    };
    const curves = curvesOf(run, chosen, dots, true);
    const x = linearScale(
      'Time in the window (s)',
      chosen.map(({ samples }) => samples.at(-1)!.seconds),
    );
    return {
      subject: `${subject} at ${level}`,
      note: 'The latest repeat.',
      curves,
      x,
      yLabel,
      log: options.log ?? false,
    };
  };
}

function latencyCurves(
  run: Run,
  points: Point[],
  statistic: NonNullable<ChartOptions['statistic']>,
  against: 'clients' | 'khz',
): Pick<Drawing, 'curves' | 'yLabel' | 'guides'> {
  const curves = curvesOf(run, points, (point) => latencyDots(run, point, statistic, point[against]));
  return { curves, yLabel: `${statistic} latency (ms)`, guides: goalGuides(run.plan, statistic) };
}

/** From the repeats taken, which in an unfinished run are fewer than its plan's. */
function repeatsNote(points: readonly Point[]): string {
  const counts = points.map(({ samples }) => samples.length);
  const [fewest, most] = [Math.min(...counts), Math.max(...counts)];
  if (points.length === 0) return '';
  if (most === 1) return 'One repeat a point, so no interval.';
  const spread = fewest >= 6 ? 'a 95 % interval' : most < 6 ? 'their range' : 'their range or, from 6, a 95 % interval';
  return `Median of ${unique([fewest, most]).join('–')} repeats, with ${spread}.`;
}

const queueDepth = overTime('queue depth', 'Queued writes', ({ queue }, step) => queue && (queue.depths[step] ?? 0));

const DRAWERS: Partial<Record<ChartKind, Drawer>> = {
  throughput(run, points, { bars }) {
    const shared = points.filter(sharesThreads).sort((a, b) => a.clients - b.clients);
    const [firstShared] = shared;
    const curves = curvesOf(run, points, (point) => [throughputDot(run, point)]);
    const lastOwn = firstShared && levelsOf(run).findLast((clients) => clients < firstShared.clients);
    return {
      subject: 'throughput',
      note: repeatsNote(points),
      curves,
      x: levelsOf(run),
      yLabel: THROUGHPUT_LABEL,
      bars: (bars ?? levelsOf(run).length < 3) && 'grouped',
      guides: [
        ...targetGuides(run.plan, 'y'),
        ...unique(
          shared.map(({ series }) => curves[reportedSeries(run).findIndex(({ id }) => id === series.id)]!.panel),
        ).map((panel) => ({
          panel,
          axis: 'x' as const,
          at: lastOwn ?? firstShared!.clients,
          label: 'SQLite shares threads →',
        })),
      ],
    };
  },

  latency: (run, points, { statistic = 'p99', bars }) => ({
    subject: `${statistic} latency`,
    note: `Latency ${latencyKind(run)}, over all repeats.`,
    ...latencyCurves(run, points, statistic, 'clients'),
    x: levelsOf(run),
    bars: (bars ?? levelsOf(run).length < 3) && 'grouped',
  }),

  timeline: overTime(
    'throughput over time',
    THROUGHPUT_LABEL,
    ({ timeline }, step) => (timeline.ops[step] ?? 0) / timeline.stepMs,
    formatKhz,
  ),
  queue(run, points, options) {
    const drawing = queueDepth(run, points, options);
    const curves = drawing.curves.filter((_, index) => reportedSeries(run)[index]!.queue);
    return { ...drawing, curves, note: `Writes accepted but not yet committed. ${drawing.note}` };
  },

  why: whereTimeGoes,
  cpu: cpuUse,

  load: (run, points, { statistic = 'p99' }) => ({
    subject: `${statistic} latency against throughput`,
    note: `Each mark is a client count. Latency ${latencyKind(run)}.`,
    ...latencyCurves(run, points, statistic, 'khz'),
    x: linearScale(
      THROUGHPUT_LABEL,
      points.map(({ khz }) => khz),
    ),
  }),

  percentiles(run, points, options) {
    const { chosen, level } = atLevel(points, options, run);
    const dots = ({ latency, series }: Point): Dot[] =>
      // Steps of a tenth of a "nine", as far as the count of operations can support.
      Array.from(
        { length: Math.floor(10 * Math.min(NINES.length - 1, Math.log10(latency.count || 0.1))) + 1 },
        (_, step) => {
          const share = 1 - 10 ** (-step / 10);
          const ms = quantileMs(latency, share)!;
          return {
            x: step / 10,
            y: ms,
            tip: [
              series.label,
              `${Number((share * 100).toFixed(4))} % within ${formatMs(ms)}`,
              `of ${formatCount(latency.count)} operations`,
            ],
          };
        },
      );
    const x: Scale = {
      place: (nines) => nines,
      axis: {
        label: 'Percentile (%)',
        min: 0,
        max: NINES.length - 1,
        ticks: NINES.map((label, at) => ({ at, label })),
      },
    };
    return {
      subject: `latency percentiles at ${level}`,
      note: `Latency ${latencyKind(run)}.`,
      curves: curvesOf(run, chosen, dots, true),
      x,
      yLabel: 'Latency (ms)',
      log: options.log ?? true,
    };
  },
};

export function chartKindsOf(run: Run): ChartKind[] {
  if (viewOf(run).overTime) return ['timeline'];
  const kinds: ChartKind[] = ['throughput', 'latency', 'timeline', 'cpu', 'load', 'percentiles'];
  if (opensOnLatency(run.plan)) kinds.splice(0, 2, 'latency', 'throughput');
  if (run.samples.length > 0 ? run.samples.some(({ waits }) => waits) : run.plan.watch !== false)
    kinds.splice(2, 0, 'why');
  if (reportedSeries(run).some(({ queue }) => queue)) kinds.push('queue');
  kinds.unshift(...(Object.keys(viewOf(run).charts ?? {}) as ChartKind[]));
  // A long window is worth watching, and part of one has little else to show.
  const { plan, status, samples } = run;
  const opensOverTime = modeOf(plan).sustainMs !== undefined || status === 'running' || !samples.some(isWhole);
  return opensOverTime && longPointsAt(run).length > 0 ? unique(['timeline', ...kinds]) : kinds;
}

export function runChart(run: Run, options: ChartOptions): Chart {
  const kind = options.kind ?? chartKindsOf(run)[0]!;
  const machine = describeMachine(run.machine);
  const long = kind === 'timeline' ? longPointsAt(run, options.clients) : [];
  const inRows = viewOf(run).overTime?.(run) ?? (long.length > 0 && courseChart(run, long, options));
  if (inRows) {
    const { subject, ...chart } = inRows;
    return { ...chart, title: titleOf(run, subject), machine };
  }
  const { subject, ...drawing } = (viewOf(run).charts?.[kind] ?? DRAWERS[kind]!)(run, pointsOf(run), options);
  return layOut({ log: options.log, ...drawing, title: titleOf(run, subject), machine });
}

function titleOf(run: Run, subject: string): string {
  // The name gives way, since the subject is what tells one chart of a run from another.
  const name = oneLine(run.name, LONGEST_TITLE - subject.length);
  return name.endsWith('?')
    ? `${name} ${subject.replace(/^(?!p\d)./, (first) => first.toUpperCase())}`
    : `${name}: ${subject}`;
}
