import { groupsOf } from '../base/collections.ts';
import { formatShort } from '../base/format.ts';
import {
  clientsScale,
  highestOf,
  linearScale,
  logScale,
  unitOf,
  wantsLog,
  type AxisLabel,
  type Scale,
} from './axes.ts';
import { legendOf } from './legend.ts';
import type { Bar, Chart, Dot, Guide, Panel, Trace } from './spec.ts';

/** A line in the data's own units. */
export interface Curve extends Trace {
  panel: string;
}

export interface Plot {
  title: string;
  note: string;
  machine: string;
  curves: Curve[];
  /** The client counts of an axis of parallelism, or another scale. */
  x: number[] | Scale;
  yLabel: AxisLabel;
  log: boolean | undefined;
  bars?: 'grouped' | 'stacked' | false;
  guides?: (Guide & { panel?: string })[];
}

const GROUP_WIDTH = 0.8;
const WIDEST_BAR = 0.24;
/** Room for a value over the tallest bar. */
const BAR_HEADROOM = 1.1;
/** A panel whose peak is this many times lower than another's would be flat on the same axis. */
const OWN_AXES_RATIO = 4;

function barsOf(traces: readonly Trace[], stacked: boolean, floor: number): Bar[] {
  const width = stacked ? GROUP_WIDTH : Math.min(WIDEST_BAR, GROUP_WIDTH / traces.length);
  return traces.flatMap(({ dots, style }, index) =>
    dots.map((dot) => {
      const below = stacked ? (traces[index - 1]?.dots.find(({ x }) => x === dot.x)?.y ?? 0) : floor;
      return {
        ...dot,
        style,
        from: below,
        halfWidth: width * 0.46,
        x: stacked ? dot.x : dot.x + width * (index + 0.5 - traces.length / 2),
      };
    }),
  );
}

/** Chooses the scales, and places everything on them. Stacked curves give running totals. */
export function layOut(plot: Plot): Chart {
  const { title, note, machine, curves, x: across, yLabel, log, bars, guides = [] } = plot;
  const dots = curves.flatMap((curve) => curve.dots);
  const groups = groupsOf(curves, ({ panel }) => panel).map((members) => ({
    members,
    values: members.flatMap((curve) => curve.dots.map(({ y }) => y)),
    ownGuides: guides.filter(({ panel = members[0].panel }) => panel === members[0].panel),
  }));
  const values = dots.map((dot) => dot.y);
  const peaks = groups.map((group) => highestOf(group.values)).filter((peak) => peak > 0);
  const hasOwnAxes = bars !== 'stacked' && Math.max(...peaks) > OWN_AXES_RATIO * Math.min(...peaks);
  const isLog = log ?? (!bars && (hasOwnAxes ? groups.some((group) => wantsLog(group.values)) : wantsLog(values)));
  // One unit for all panels, since they share a label.
  const unit = unitOf(yLabel, values);
  const headroom = bars === 'grouped' ? BAR_HEADROOM : 1;
  const scaleOf = (shown: typeof groups): Scale =>
    (isLog ? logScale : linearScale)(
      () => unit,
      shown.flatMap(({ members, ownGuides }) => [
        ...members.flatMap((curve) => curve.dots.flatMap(({ y, low = y, high = y }) => [y, y * headroom, low, high])),
        ...ownGuides.filter(({ axis }) => axis === 'y').map(({ at }) => at),
      ]),
    );
  const x = Array.isArray(across) ? clientsScale(across, Boolean(bars)) : across;
  const sharedY = scaleOf(groups);

  const panels = groups.map((group): Panel => {
    const y = hasOwnAxes && group.values.length > 0 ? scaleOf([group]) : sharedY;
    const placed = (dot: Dot): Dot[] => {
      const [left, top] = [x.place(dot.x), y.place(dot.y)];
      if (left === undefined || top === undefined) return [];
      const bound = (value: number | undefined): number | undefined =>
        value === undefined || dot.low === dot.high ? undefined : (y.place(value) ?? y.axis.min);
      const figure = bars === 'grouped' && { figure: formatShort(dot.y * unit.factor) };
      return [{ ...dot, ...figure, x: left, y: top, low: bound(dot.low), high: bound(dot.high) }];
    };
    const traces = group.members.map(({ label, style, dense, dots: raw }) => ({
      label,
      style,
      dense,
      dots: raw.flatMap(placed),
    }));
    return {
      title: group.members[0].panel,
      y: hasOwnAxes ? y.axis : undefined,
      guides: group.ownGuides.map(({ axis, at, label }) => ({ axis, label, at: (axis === 'x' ? x : y).place(at)! })),
      traces: bars ? [] : traces,
      bars: bars ? barsOf(traces, bars === 'stacked', y.axis.min) : [],
    };
  });

  const doubt = dots.some(({ doubtful }) => doubtful) && 'Points marked ! have a finding that casts doubt on them.';
  return {
    title,
    note: [hasOwnAxes && 'Each panel has its own y-axis.', note, doubt].filter(Boolean).join(' '),
    machine,
    x: x.axis,
    y: sharedY.axis,
    panels,
    legend: legendOf(curves),
    hasBars: Boolean(bars),
    isEmpty: dots.length === 0,
  };
}
