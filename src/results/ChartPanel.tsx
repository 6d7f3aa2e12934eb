import type { MouseEvent, ReactNode } from 'react';
import { CartesianGrid, ComposedChart, Line, ReferenceArea, ReferenceLine, XAxis, YAxis } from 'recharts';
import { useXAxisScale, useYAxisScale } from 'recharts';
import { hasRoomOnLeft, ticksThatFit } from '../../core/chart/axes.ts';
import {
  barMarks,
  guideStroke,
  noteMarks,
  RING_RADIUS,
  traceMarker,
  traceStroke,
  whiskerMarks,
  type Mark,
  type Scale,
} from '../../core/chart/marks.ts';
import type { Axis, Chart, Dot, Panel } from '../../core/chart/spec.ts';
import { lookOf, type Theme } from '../../core/chart/theme.ts';
import { Marks } from './Marks.tsx';

const Y_AXIS_WIDTH = 48;
const RIGHT_MARGIN = 22;

interface Props {
  chart: Chart;
  panel: Panel;
  theme: Theme;
  width: number;
  height: number;
  onHover(event: MouseEvent, tip?: string[], point?: Dot['point']): void;
}

/** Marks that need the panel's scales. */
function Scaled({ marks }: { marks(x: Scale, y: Scale): Mark[] }): ReactNode {
  const [x, y] = [useXAxisScale(), useYAxisScale()];
  return x && y && <Marks marks={marks(x as Scale, y as Scale)} />;
}

export function ChartPanel({ chart, panel, theme, width, height, onHover }: Props): ReactNode {
  const yAxis = panel.y ?? chart.y;
  const axis = ({ min, max }: Axis, ticks: Axis['ticks']): object => ({
    type: 'number',
    domain: [min, max],
    ticks: ticks.map(({ at }) => at),
    tickFormatter: (at: number) => ticks.find((tick) => tick.at === at)?.label ?? '',
    tick: { fill: theme.muted, fontSize: 11 },
    interval: 0,
    tickLine: false,
    axisLine: false,
  });
  const hoverable = (dot: Dot, { cx, cy }: { cx?: number; cy?: number }, marks: Mark[]): ReactNode => (
    <g
      key={`${dot.x} ${dot.y}`}
      className="point"
      transform={`translate(${cx} ${cy})`}
      onMouseEnter={(event) => onHover(event, dot.tip, dot.point)}
      onMouseLeave={(event) => onHover(event)}
    >
      <circle r={RING_RADIUS} fill="transparent" />
      <Marks marks={marks} />
    </g>
  );

  return (
    <ComposedChart
      width={width}
      height={height}
      margin={{ top: 18, right: RIGHT_MARGIN, bottom: 0, left: 0 }}
      accessibilityLayer={false}
    >
      <CartesianGrid stroke={theme.grid} vertical={false} />
      <XAxis dataKey="x" height={24} {...axis(chart.x, ticksThatFit(chart.x, width - Y_AXIS_WIDTH - RIGHT_MARGIN))} />
      <YAxis width={Y_AXIS_WIDTH} {...axis(yAxis, yAxis.ticks)} {...(chart.isEmpty && { tickFormatter: () => '' })} />
      {/* Recharts draws no axes without data, and a panel is empty until its first point. */}
      <Line
        data={[{ x: chart.x.min, y: yAxis.min }]}
        dataKey="y"
        dot={() => null}
        activeDot={false}
        stroke="none"
        isAnimationActive={false}
      />
      {panel.guides.map(({ axis: along, at, label }) => (
        <ReferenceLine
          key={along + at + label}
          {...{ [along]: at }}
          {...guideStroke(theme)}
          label={{
            value: label,
            position:
              along === 'y' ? 'insideBottomLeft' : hasRoomOnLeft(chart.x, at) ? 'insideTopRight' : 'insideTopLeft',
            fill: theme.muted,
            fontSize: 11,
          }}
        />
      ))}
      {panel.bars.map((bar, index) => (
        <ReferenceArea
          key={index}
          x1={bar.x - bar.halfWidth}
          x2={bar.x + bar.halfWidth}
          y1={bar.from}
          y2={bar.y}
          fill={lookOf(bar.style, theme).color}
          fillOpacity={1}
          onMouseEnter={(event) => onHover(event, bar.tip, bar.point)}
          onMouseLeave={(event) => onHover(event)}
        />
      ))}
      {panel.bars.length > 0 && (
        <Line
          data={panel.bars}
          dataKey="y"
          stroke="none"
          activeDot={false}
          isAnimationActive={false}
          // Recharts draws once more with the places of the chart before.
          dot={(place) => place.index < panel.bars.length && hoverable(panel.bars[place.index]!, place, [])}
        >
          <Scaled marks={(x, y) => barMarks(panel.bars, theme, x, y)} />
        </Line>
      )}
      {panel.traces.map((trace, key) => {
        const { dots, style } = trace;
        return (
          dots.length > 0 && (
            <Line
              key={key}
              data={dots}
              dataKey="y"
              {...traceStroke(style, theme)}
              activeDot={false}
              isAnimationActive={false}
              dot={({ index, cx, cy }) =>
                dots[index] &&
                hoverable(dots[index], { cx, cy }, [
                  ...noteMarks(dots[index], theme, 0, 0),
                  ...traceMarker(trace, index, theme, 0, 0),
                ])
              }
            >
              <Scaled marks={(x, y) => dots.flatMap((dot) => whiskerMarks(dot, lookOf(style, theme).color, x, y))} />
            </Line>
          )
        );
      })}
    </ComposedChart>
  );
}
