import { useMemo, type MouseEvent, type ReactNode } from 'react';
import { tipAt } from '../../core/chart/rows.ts';
import type { Chart } from '../../core/chart/spec.ts';
import { rowMarks } from '../../core/chart/svg.ts';
import type { Theme } from '../../core/chart/theme.ts';
import { Marks } from './Marks.tsx';

interface Props {
  chart: Chart;
  theme: Theme;
  width: number;
  height: number;
  onHover(event: MouseEvent, tip?: string[]): void;
}

/** It is redrawn inside a window that is being measured, so it uses the exporter's marks, which cost far less than Recharts. */
export function ChartRows({ chart, theme, width, height, onHover }: Props): ReactNode {
  const area = useMemo(() => ({ left: 0, top: 0, width, height }), [width, height]);
  const drawn = useMemo(() => <Marks marks={rowMarks(chart, theme, area)} />, [chart, theme, area]);
  const onMove = (event: MouseEvent): void => {
    const { left, top } = event.currentTarget.getBoundingClientRect();
    onHover(event, tipAt(chart, area, event.clientX - left, event.clientY - top));
  };
  return (
    <svg width={width} height={height} fill={theme.muted} onMouseMove={onMove} onMouseLeave={onHover}>
      {drawn}
    </svg>
  );
}
