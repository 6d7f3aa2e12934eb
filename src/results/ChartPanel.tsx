import type { MouseEvent, ReactNode } from 'react';
import { CartesianGrid, ComposedChart, ErrorBar, Line, ReferenceArea, ReferenceLine, XAxis, YAxis } from 'recharts';
import { hasRoomOnLeft, ticksThatFit } from '../../core/chart/axes.ts';
import { DOTS_PER_DENSE_MARKER, type Axis, type Chart, type Dot, type Panel } from '../../core/chart/spec.ts';
import { lookOf, type Theme } from '../../core/chart/theme.ts';

const Y_AXIS_WIDTH = 48;
const RIGHT_MARGIN = 22;

interface Props {
  chart: Chart;
  panel: Panel;
  theme: Theme;
  width: number;
  height: number;
  onHover(event: MouseEvent, tip?: string[]): void;
}

/** Recharts wants offsets from the value, not bounds. */
const withOffsets = (dot: Dot): Dot & { offsets?: number[] } => ({
  ...dot,
  offsets: dot.low === undefined || dot.high === undefined ? undefined : [dot.y - dot.low, dot.high - dot.y],
});

export function ChartPanel({ chart, panel, theme, width, height, onHover }: Props): ReactNode {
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
  const hoverable = (dot: Dot, { cx, cy }: { cx?: number; cy?: number }, marker: ReactNode): ReactNode => (
    <g
      key={`${dot.x} ${dot.y}`}
      className="point"
      transform={`translate(${cx} ${cy})`}
      onMouseEnter={(event) => onHover(event, dot.tip)}
      onMouseLeave={onHover}
    >
      <circle r={9} fill="transparent" stroke={dot.ringed ? theme.text : undefined} />
      {marker}
      {dot.doubtful && (
        <text x={dot.ringed ? 10 : 5} y={-6} fill={theme.warning} fontSize={11} fontWeight={600}>
          !
        </text>
      )}
    </g>
  );

  return (
    <ComposedChart
      width={width}
      height={height}
      margin={{ top: 12, right: RIGHT_MARGIN, bottom: 0, left: 0 }}
      accessibilityLayer={false}
    >
      <CartesianGrid stroke={theme.grid} vertical={false} />
      <XAxis dataKey="x" height={24} {...axis(chart.x, ticksThatFit(chart.x, width - Y_AXIS_WIDTH - RIGHT_MARGIN))} />
      <YAxis
        width={Y_AXIS_WIDTH}
        {...axis(chart.y, chart.y.ticks)}
        {...(chart.isEmpty && { tickFormatter: () => '' })}
      />
      {/* Recharts draws no axes without data, and a panel is empty until its first point. */}
      <Line
        data={[{ x: chart.x.min, y: chart.y.min }]}
        dataKey="y"
        dot={() => null}
        activeDot={false}
        stroke="none"
        isAnimationActive={false}
      />
      {panel.guides.map(({ axis: along, at, label }) => (
        <ReferenceLine
          key={along + label}
          {...{ [along]: at }}
          stroke={theme.muted}
          strokeDasharray="3 3"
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
          onMouseEnter={(event) => onHover(event, bar.tip)}
          onMouseLeave={onHover}
        />
      ))}
      {panel.bars.length > 0 && (
        <Line
          data={panel.bars.map(withOffsets)}
          dataKey="y"
          stroke="none"
          activeDot={false}
          isAnimationActive={false}
          dot={(place) => hoverable(panel.bars[place.index]!, place, null)}
        >
          <ErrorBar
            dataKey="offsets"
            direction="y"
            width={3}
            stroke={theme.text}
            strokeWidth={1}
            isAnimationActive={false}
          />
        </Line>
      )}
      {panel.traces.map(({ dots, style, dense }, index) => {
        const { color, shape, dash } = lookOf(style, theme);
        const marker = (at: number): ReactNode =>
          (!dense || at % DOTS_PER_DENSE_MARKER === 0) && (
            <path
              d={shape}
              fill={(dots[at]!.hollow ?? dots[at]!.doubtful) ? theme.background : color}
              stroke={color}
              strokeWidth={1.5}
            />
          );
        return (
          dots.length > 0 && (
            <Line
              key={index}
              data={dots.map(withOffsets)}
              dataKey="y"
              stroke={color}
              strokeWidth={2}
              strokeDasharray={dash}
              activeDot={false}
              isAnimationActive={false}
              dot={(place) => dots[place.index] && hoverable(dots[place.index]!, place, marker(place.index))}
            >
              <ErrorBar
                dataKey="offsets"
                direction="y"
                width={3}
                stroke={color}
                strokeWidth={1}
                isAnimationActive={false}
              />
            </Line>
          )
        );
      })}
    </ComposedChart>
  );
}
