import { unique } from '../collections.ts';
import { describeMachine } from '../describe.ts';
import { formatCount, formatMs, formatShort, plural } from '../format.ts';
import { quantileMs } from '../histogram.ts';
import { groupIntoPoints, latencyKind, latencyMs, pointsOf, sharesThreads, type Point } from '../points.ts';
import type { Run } from '../run.ts';
import type { Sample } from '../sample.ts';
import { oneLine } from '../text.ts';
import { linearScale, type Scale } from './axes.ts';
import { dotOf, THROUGHPUT_LABEL, throughputDot } from './dots.ts';
import { layOut, type Curve, type Plot } from './plot.ts';
import type { Chart, ChartKind, ChartOptions, Dot } from './spec.ts';
import { stylesOf } from './styles.ts';

const LONGEST_TITLE = 84;
const CPU_PARTS = ['Clients', 'HTTP server', 'Database server', 'Kernel and others'];
const NINES = ['0', '90', '99', '99.9', '99.99', '99.999'];

type Drawing = Omit<Plot, 'machine' | 'log' | 'title'> & { subject: string; log?: boolean };
type Drawer = (run: Run, points: Point[], options: ChartOptions) => Drawing;

/** A curve for every series, even one with no points yet, so that the layout holds still while a run fills it. */
function curvesOf(run: Run, points: readonly Point[], dots: (point: Point) => Dot[], dense = false): Curve[] {
  const styles = stylesOf(run);
  return run.series.map(({ id }) => ({
    ...styles.get(id)!,
    dense,
    dots: points.filter(({ series }) => series.id === id).flatMap(dots),
  }));
}

function atLevel(points: readonly Point[], { clients }: ChartOptions, run: Run): { chosen: Point[]; level: string } {
  if (run.plan.capacity) return { chosen: [...points], level: 'the rate found' };
  const levels = points.map((point) => point.clients);
  const level = clients !== undefined && levels.includes(clients) ? clients : Math.max(1, ...levels);
  return { chosen: points.filter((point) => point.clients === level), level: plural(level, 'client') };
}

function overTime(
  subject: string,
  yLabel: string,
  valueAt: (sample: Sample, step: number) => number | undefined,
): Drawer {
  return (run, points, options) => {
    const { chosen, level } = atLevel(points, options, run);
    const dots = (point: Point): Dot[] => {
      const sample = point.samples.at(-1)!;
      const { stepMs } = sample.timeline;
      return Array.from({ length: Math.floor((sample.seconds * 1000) / stepMs + 1e-6) }, (_, step) => step).flatMap(
        (step) => {
          const [x, y] = [((step + 0.5) * stepMs) / 1000, valueAt(sample, step)];
          return y === undefined
            ? []
            : [{ x, y, tip: [point.series.label, `${formatShort(y)} at ${formatShort(x)} s`] }];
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

function latencyByLoad(
  run: Run,
  points: Point[],
  statistic: NonNullable<ChartOptions['statistic']>,
): Pick<Drawing, 'curves' | 'x' | 'yLabel'> {
  const curves = curvesOf(run, points, (point) =>
    point.latency.count ? [dotOf(run, point, point.khz, latencyMs(point.latency, statistic)!)] : [],
  );
  return {
    curves,
    x: linearScale(
      THROUGHPUT_LABEL,
      points.map(({ khz }) => khz),
    ),
    yLabel: `${statistic} latency (ms)`,
  };
}

/** From the repeats taken, which in an unfinished run are fewer than its plan's. */
function repeatsNote(points: readonly Point[]): string {
  const counts = points.map(({ samples }) => samples.length);
  const [fewest, most] = [Math.min(...counts), Math.max(...counts)];
  if (points.length === 0) return '';
  if (most === 1) return 'One repeat a point, so no interval.';
  const spread = fewest >= 6 ? 'a 95 % interval' : 'their range';
  return `Median of ${unique([fewest, most]).join(' or ')} repeats, with ${spread}.`;
}

const queueDepth = overTime('queue depth', 'Queued writes', ({ queue }, step) => queue && (queue.depths[step] ?? 0));

const DRAWERS: Partial<Record<ChartKind, Drawer>> = {
  throughput(run, points, { bars }) {
    const shared = points.filter(sharesThreads).sort((a, b) => a.clients - b.clients);
    const [firstShared] = shared;
    const styles = stylesOf(run);
    const lastOwn = firstShared && run.plan.clients.findLast((clients) => clients < firstShared.clients);
    return {
      subject: 'throughput',
      note: repeatsNote(points),
      curves: curvesOf(run, points, (point) => [throughputDot(run, point)]),
      x: run.plan.clients,
      yLabel: THROUGHPUT_LABEL,
      bars: (bars ?? run.plan.clients.length < 3) && 'grouped',
      guides: unique(shared.map(({ series }) => styles.get(series.id)!.panel)).map((panel) => ({
        panel,
        axis: 'x',
        at: lastOwn ?? firstShared!.clients,
        label: 'SQLite shares threads →',
      })),
    };
  },

  latency: (run, points, { statistic = 'p99', bars }) => ({
    subject: `${statistic} latency`,
    note: `Latency ${latencyKind(run)}, over all repeats.`,
    curves: curvesOf(run, points, (point) =>
      point.latency.count ? [dotOf(run, point, point.clients, latencyMs(point.latency, statistic)!)] : [],
    ),
    x: run.plan.clients,
    yLabel: `${statistic} latency (ms)`,
    bars: (bars ?? run.plan.clients.length < 3) && 'grouped',
  }),

  timeline: overTime(
    'throughput over time',
    THROUGHPUT_LABEL,
    ({ timeline }, step) => (timeline.ops[step] ?? 0) / timeline.stepMs,
  ),
  queue(run, points, options) {
    const drawing = queueDepth(run, points, options);
    const curves = drawing.curves.filter((_, index) => run.series[index]!.queue);
    return { ...drawing, curves, note: `Writes accepted but not yet committed. ${drawing.note}` };
  },

  cpu(run, points) {
    const partsOf = ({ cpu }: Point): number[] => [
      cpu.clients,
      cpu.http ?? 0,
      cpu.database ?? 0,
      Math.max(0, cpu.machine - cpu.clients - (cpu.http ?? 0) - (cpu.database ?? 0)),
    ];
    const shown = CPU_PARTS.map((_, part) => part).filter(
      (part) => part % 3 === 0 || points.some((point) => partsOf(point)[part]! > 0),
    );
    const dot = (point: Point, part: number): Dot => {
      const parts = partsOf(point);
      return {
        x: point.clients,
        y: parts.slice(0, part + 1).reduce((a, b) => a + b),
        tip: [point.series.label, `${CPU_PARTS[part]}: ${formatShort(parts[part]!)} cores`],
      };
    };
    const curves = run.series.flatMap(({ id, label }) =>
      shown.map((part) => ({
        panel: label,
        label: CPU_PARTS[part]!,
        style: [0, 2, 1, 6][part]!,
        dots: points.filter(({ series }) => series.id === id).map((point) => dot(point, part)),
      })),
    );
    const note = 'SQLite runs inside its callers, so its CPU counts as theirs.';
    return {
      subject: 'CPU use',
      note,
      curves,
      x: run.plan.clients,
      yLabel: 'CPU (cores busy)',
      bars: 'stacked',
      log: false,
      guides: [{ axis: 'y', at: run.machine.cores, label: '' }],
    };
  },

  load: (run, points, { statistic = 'p99' }) => ({
    subject: `${statistic} latency against throughput`,
    note: `Each mark is a client count. Latency ${latencyKind(run)}.`,
    ...latencyByLoad(run, points, statistic),
  }),

  search(run, _, { log }) {
    const tried = groupIntoPoints(
      run,
      run.samples.filter(({ rate }) => rate !== undefined),
    );
    const goalMs = run.plan.p99Ms ?? 1;
    const subject = `the search for p99 under ${formatMs(goalMs)}`;
    return {
      subject,
      note: 'Each mark is a rate that was tried.',
      ...latencyByLoad({ ...run, findings: [] }, tried, 'p99'),
      log: log ?? true,
      guides: [{ axis: 'y', at: goalMs, label: 'goal' }],
    };
  },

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
  const queued = run.series.some(({ queue }) => queue);
  return [
    ...(run.plan.capacity ? ['search' as const] : []),
    'throughput',
    'latency',
    'timeline',
    'cpu',
    'load',
    'percentiles',
    ...(queued ? ['queue' as const] : []),
  ];
}

export function runChart(run: Run, options: ChartOptions): Chart {
  const { subject, ...drawing } = DRAWERS[options.kind ?? chartKindsOf(run)[0]!]!(run, pointsOf(run), options);
  // The name gives way, since the subject is what tells one chart of a run from another.
  const name = oneLine(run.name, LONGEST_TITLE - subject.length);
  const title = name.endsWith('?')
    ? `${name} ${subject.replace(/^(?!p\d)./, (first) => first.toUpperCase())}`
    : `${name}: ${subject}`;
  return layOut({ log: options.log, ...drawing, title, machine: describeMachine(run.machine) });
}
