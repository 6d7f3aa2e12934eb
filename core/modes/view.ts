import type { RowsChart } from '../chart/course-chart.ts';
import type { Drawer } from '../chart/drawer.ts';
import type { ChartKind } from '../chart/spec.ts';
import type { Kind } from '../conclusions/statement.ts';
import type { Cell } from '../export/csv.ts';
import type { Section } from '../report/report.ts';
import type { Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';

/** What a mode makes of its samples. It is apart from `Mode`, since it is built on much that asks that. */
export interface ModeView {
  /** In the order in which they speak, and the first that leads has the headline. */
  answer: Kind[];
  /** Its own charts, which come before the usual ones. */
  charts?: Partial<Record<ChartKind, Drawer>>;
  /** Its own sections of the report, which come before the points. */
  sections?(run: Run, points: readonly Point[]): Section[];
  /** A chart over time that takes the place of all the usual ones. */
  overTime?(run: Run): RowsChart;
  /** Its CSV, under a row of names, where it has no points. */
  csvRows?(runs: readonly Run[]): Cell[][];
  /** Why a run that finished must still exit as failed. */
  failures?(run: Run): string[];
  /** More fields for a run's JSON. They are for other programs, and are worked out anew when the file is read. */
  records?(run: Run): object;
}
