// Long windows over time: rate, p99 and sizes in rows over one time axis, with strips for the bottleneck and for events.
import { groupsOf, maxBy, unique } from '../base/collections.ts';
import { formatBytes, formatClock, formatKhz, formatMs, formatShare, plural } from '../base/format.ts';
import { eventsText, spanText } from '../export/course-table.ts';
import { inAtMost, joinStretches, khzIn, type Stretch } from '../run/course.ts';
import { longPointOf, sustainedPointsOf, whyIn, type LongPoint } from '../run/lasting.ts';
import type { Run } from '../run/run.ts';
import { stallsOf } from '../run/stalls.ts';
import { SHARES } from '../run/waits.ts';
import { SHARE_WORDS } from '../why/wait-names.ts';
import { linearScale, logScale, wantsLog, type AxisLabel } from './axes.ts';
import { THROUGHPUT_LABEL } from './dots.ts';
import { legendOf } from './legend.ts';
import type { Axis, Bar, Chart, ChartOptions, Dot, Guide, Panel, Trace } from './spec.ts';
import { labelPartsOf, shadesOf } from './styles.ts';
import { SHARE_STYLES } from './why-chart.ts';
import { modeOf } from '../modes/index.ts';

const TICK_SECONDS = [0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400];
const MOST_TIME_TICKS = 8;
const MOST_ROW_TICKS = 4;
const MOST_BOTTLENECK_BINS = 60;
/** At a low rate, only a longer bin sees the clients often enough to name a bottleneck. */
const SIGHTINGS_PER_BIN = 30;
/** More lines than this would hide the curves that they explain. */
const MOST_EVENT_LINES = 10;
const LANE_PIXELS = 16;
/** For a guide's label, which stands on its line. */
const GUIDE_HEADROOM = 1.4;

export type RowsChart = Omit<Chart, 'title' | 'machine'> & { subject: string };
export type Line = LongPoint & Pick<Trace, 'label' | 'parts' | 'style'>;

/** The sustained windows, or else each series' latest long one: at the client count asked for, or the one measured last. */
export function longPointsAt(run: Run, clients?: number): LongPoint[] {
  const { sustainMs, findsRate } = modeOf(run.plan);
  const long = run.samples.filter(
    ({ course, purpose }) => course && (purpose === 'sustained' || sustainMs === undefined),
  );
  if (long.length === 0) return [];
  const isAtLevel = (each: { clients: number }): boolean =>
    findsRate || each.clients === (clients ?? long.at(-1)!.clients);
  if (sustainMs !== undefined) return sustainedPointsOf(run).filter(isAtLevel);
  return groupsOf(long.filter(isAtLevel), ({ series }) => series).map((samples) => longPointOf(run, samples.at(-1)!));
}

export function timeAxis(lengthMs: number): Axis {
  const stepMs =
    (TICK_SECONDS.find((seconds) => seconds * 1000 * MOST_TIME_TICKS >= lengthMs) ?? lengthMs / 4000) * 1000;
  const ticks = Array.from({ length: Math.ceil(lengthMs / stepMs - 1e-9) + 1 }, (_, index) => ({
    at: index * stepMs,
    label: formatClock(index * stepMs),
  }));
  const max = ticks.at(-1)!.at;
  return { label: `Time in the window (${max < 3_600_000 ? 'min:s' : 'h:min:s'})`, min: 0, max, ticks };
}

function tipOf({ label }: Line, stretch: Stretch): string[] {
  const { latency, databaseBytes, walBytes, errors } = stretch;
  const why = whyIn(stretch);
  return [
    `${label}, ${spanText(stretch)}`,
    formatKhz(khzIn(stretch)) + (latency ? `, p99 ${formatMs(latency.p99Ms)}` : ''),
    errors > 0 && plural(errors, 'error'),
    why?.bottleneck && `${SHARE_WORDS[why.bottleneck].label}: ${formatShare(why.shares[why.bottleneck])} of the time`,
    databaseBytes && `Database ${formatBytes(databaseBytes)}${walBytes ? `, WAL ${formatBytes(walBytes)}` : ''}`,
    eventsText(stretch),
  ].filter((line): line is string => Boolean(line));
}

const shareLabelOf = (style: number): string =>
  SHARE_WORDS[SHARES.find((share) => SHARE_STYLES[share] === style)!].label;

const middleMsOf = ({ fromMs, toMs }: Stretch): number => (fromMs + toMs) / 2;

interface Row {
  label: AxisLabel;
  weight: number;
  value(stretch: Stretch): number | undefined;
  /** The step to ring. */
  worst?(line: Line): Stretch | undefined;
  /** Left to the data when absent. */
  log?: boolean;
  guides?: Guide[];
  /** The least that its axis must reach. */
  reaches?: number;
  /** A line across a stall would show a value for a time in which nothing ended. */
  breaksAtStalls?: boolean;
}

/** The line's stretches, cut at each stall and wherever one has no value. */
function unbrokenParts({ course, sample }: Line, row: Row): Stretch[][] {
  if (!row.breaksAtStalls) return [course.stretches];
  const resumed = stallsOf(sample).map(({ endedIn }) => endedIn);
  let part = 0;
  return groupsOf(course.stretches, (stretch) =>
    row.value(stretch) === undefined || resumed.includes(stretch) ? ++part : part,
  );
}

export function rowOf(lines: readonly Line[], row: Row): Panel[] {
  const { guides = [] } = row;
  const dotsOf = (line: Line, stretches: readonly (Stretch | undefined)[]): Dot[] =>
    stretches.flatMap((stretch) => {
      const y = stretch && row.value(stretch);
      return y === undefined ? [] : { x: middleMsOf(stretch!), y, tip: tipOf(line, stretch!) };
    });
  const traces = lines.flatMap((line): Trace[] => [
    ...unbrokenParts(line, row)
      .map((part) => dotsOf(line, part))
      .filter((dots) => dots.length > 0)
      .map((dots) => ({ label: line.label, style: line.style, dense: dots.length > 1, dots })),
    {
      label: line.label,
      style: line.style,
      dots: dotsOf(line, [row.worst?.(line)]).map((dot) => ({ ...dot, ringed: true })),
    },
  ]);
  const values = traces.flatMap(({ dots }) => dots.map(({ y }) => y));
  if (values.length === 0) return [];
  const heights = [
    ...values,
    ...(row.reaches ? [row.reaches] : []),
    ...guides.filter(({ axis }) => axis === 'y').map(({ at }) => at * GUIDE_HEADROOM),
  ];
  const scale = ((row.log ?? wantsLog(heights)) ? logScale : linearScale)(row.label, heights);
  const { label, ticks, min } = scale.axis;
  const stride = Math.ceil(ticks.length / (row.weight < 1 ? MOST_ROW_TICKS - 1 : MOST_ROW_TICKS));
  // A step with no operations is the worst of all, so a log axis puts it on its floor.
  const place = (value: number): number => scale.place(value) ?? min;
  return [
    {
      title: label,
      weight: row.weight,
      y: { ...scale.axis, ticks: ticks.filter((_, index) => index % stride === 0) },
      traces: traces.map((trace) => ({ ...trace, dots: trace.dots.map((dot) => ({ ...dot, y: place(dot.y) })) })),
      bars: [],
      guides: guides.map((guide) => (guide.axis === 'y' ? { ...guide, at: place(guide.at) } : guide)),
    },
  ];
}

/** A lane for each line, filled wherever `styleOf` gives a style. Neighbours of one style are one bar. */
function stripOf(
  title: string,
  lines: readonly Line[],
  styleOf: (stretch: Stretch, line: Line) => number | undefined,
  binsOf = ({ course }: Line): number => course.stretches.length,
  captionOf?: (style: number, line: Line) => string,
): Panel[] {
  const bars = lines.flatMap((line, lane) => {
    const runs: { style: number | undefined; stretches: Stretch[] }[] = [];
    for (const stretch of inAtMost(binsOf(line), line.course.stretches)) {
      const style = styleOf(stretch, line);
      if (runs.length === 0 || runs.at(-1)!.style !== style) runs.push({ style, stretches: [] });
      runs.at(-1)!.stretches.push(stretch);
    }
    return runs.flatMap(({ style, stretches }): Bar[] => {
      const joined = joinStretches(stretches);
      const [x, y] = [middleMsOf(joined), lines.length - lane];
      return style === undefined
        ? []
        : [
            {
              x,
              y,
              from: y - 0.85,
              halfWidth: joined.toMs - x,
              style,
              caption: captionOf?.(style, line),
              tip: tipOf(line, joined),
            },
          ];
    });
  });
  const y = { label: '', min: 0, max: lines.length, ticks: [] };
  return bars.length > 0 ? [{ title, pixels: lines.length * LANE_PIXELS, y, traces: [], bars, guides: [] }] : [];
}

function bottleneckBinsOf({ course }: Line): number {
  const { sightings = 0 } = joinStretches(course.stretches);
  return Math.max(1, Math.min(MOST_BOTTLENECK_BINS, Math.floor(sightings / SIGHTINGS_PER_BIN)));
}

/** Lines through the curves, where one window had few enough events for each to be told apart. */
function eventGuides(lines: readonly Line[]): Guide[] {
  const marked = lines.length === 1 ? lines[0]!.course.stretches.filter(eventsText) : [];
  return marked.length > MOST_EVENT_LINES
    ? []
    : marked.map((stretch) => ({ axis: 'x', at: middleMsOf(stretch), label: '' }));
}

export function linesOf(run: Run, points: readonly LongPoint[]): Line[] {
  const styles = shadesOf(run.series.map(({ database, label }) => ({ database, name: label })));
  return points.map((point) => {
    const { series } = point;
    return {
      ...point,
      label: series.label,
      parts: labelPartsOf(series, run),
      style: styles[run.series.indexOf(series)]!,
    };
  });
}

export function courseChart(run: Run, points: readonly LongPoint[], { log }: ChartOptions): RowsChart {
  const lines = linesOf(run, points);
  const { p99Ms, targetRate } = run.plan;
  const events = eventGuides(lines);
  const hasStall = lines.some(({ sample }) => stallsOf(sample).length > 0);
  const level = (at: number | undefined, label: string): Guide[] => (at ? [{ axis: 'y', at, label }] : []);
  const size = (quantity: string, key: 'databaseBytes' | 'walBytes'): Panel[] => {
    const highest = Math.max(...lines.flatMap(({ course }) => course.stretches.map((each) => each[key] ?? 0)));
    if (highest === 0) return [];
    const [unit, bytes] = highest < 2 ** 30 ? ['MiB', 2 ** 20] : ['GiB', 2 ** 30];
    const value = (stretch: Stretch): number | undefined => stretch[key] && stretch[key] / bytes;
    return rowOf(lines, { label: `${quantity} (${unit})`, weight: 0.7, value, log: false });
  };
  const bottleneckOf = (stretch: Stretch): number | undefined => {
    const share = whyIn(stretch)?.bottleneck;
    return share && SHARE_STYLES[share];
  };
  const bottlenecks = stripOf('Bottleneck', lines, bottleneckOf, bottleneckBinsOf, (style, { label }) =>
    lines.length > 1 ? `${label}: ${shareLabelOf(style)}` : shareLabelOf(style),
  );
  const panels = [
    ...rowOf(lines, {
      label: THROUGHPUT_LABEL,
      weight: 1.6,
      value: khzIn,
      worst: ({ course }) => course.slowest,
      log: log ?? false,
      guides: [...events, ...level(targetRate && targetRate / 1000, 'target')],
    }),
    ...rowOf(lines, {
      label: 'p99 latency (ms)',
      weight: 1.2,
      value: ({ latency }) => latency?.p99Ms,
      worst: ({ course }) => course.laggiest,
      log,
      breaksAtStalls: true,
      guides: [...events, ...level(p99Ms, 'goal')],
    }),
    ...bottlenecks,
    ...stripOf('Checkpoints', lines, ({ checkpoints }, { style }) => (checkpoints ? style : undefined)),
    ...stripOf('Vacuums', lines, ({ vacuums }, { style }) => (vacuums ? style : undefined)),
    ...size('Database', 'databaseBytes'),
    ...size('WAL', 'walBytes'),
  ];
  const legend = legendOf(lines.map((line) => ({ ...line, dots: [] })));
  const shares = unique(bottlenecks.flatMap(({ bars }) => bars.map(({ style }) => style))).sort();
  const { course, seconds, clients } = maxBy(lines, (line) => line.seconds)!;
  return {
    subject: `over time at ${modeOf(run.plan).findsRate ? 'the rate tried' : plural(clients, 'client')}`,
    note: `Each point is ${formatMs(course.stretches[0]!.toMs)}, and a ring is the worst ${formatMs(course.stepMs)}.${events[0] ? ' Dotted lines are checkpoints and vacuums.' : ''}${hasStall ? ' The p99 line breaks at a stall.' : ''}`,
    x: timeAxis(seconds * 1000),
    y: { ...panels[0]!.y!, label: '' },
    panels,
    legend: {
      ...legend,
      entries: [...legend.entries, ...shares.map((style) => ({ style, label: shareLabelOf(style), isBar: true }))],
    },
    hasBars: false,
    isEmpty: false,
    isInRows: true,
    clients,
  };
}
