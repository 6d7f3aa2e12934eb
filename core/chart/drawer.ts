import type { Point } from '../run/points.ts';
import { reportedSeries, type Run } from '../run/run.ts';
import { withDoubt } from './dots.ts';
import type { Curve, Plot } from './plot.ts';
import type { ChartOptions, Dot } from './spec.ts';
import { stylesOf } from './styles.ts';

export type Drawing = Omit<Plot, 'machine' | 'log' | 'title'> & { subject: string; log?: boolean };

export type Drawer = (run: Run, points: Point[], options: ChartOptions) => Drawing;

/** A curve for every series, even one with no points yet, so that the layout holds still while a run fills it. */
export function curvesOf(run: Run, points: readonly Point[], dots: (point: Point) => Dot[], dense = false): Curve[] {
  const styles = stylesOf(run);
  return reportedSeries(run).map(({ id }) => ({
    ...styles.get(id)!,
    dense,
    dots: points
      .filter(({ series }) => series.id === id)
      .flatMap((point) => (dense ? withDoubt(run, point, dots(point)) : dots(point))),
  }));
}
