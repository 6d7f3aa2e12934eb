// A long window's course as rows, for people.
import { formatBytes, formatClock, formatCount, formatFigure, NO_VALUE, plural, rateUnitFor } from '../base/format.ts';
import { inAtMost, khzIn, type Stretch } from '../run/course.ts';
import { sustainedPointsOf, whyIn } from '../run/lasting.ts';
import type { Run } from '../run/run.ts';
import { leading, type Section } from '../report/report.ts';
import { table } from './blocks.ts';
import type { Table } from './tables.ts';

const MOST_ROWS = 12;

export const spanText = ({ fromMs, toMs }: Stretch): string => `${formatClock(fromMs)}–${formatClock(toMs)}`;

export const eventsText = ({ checkpoints, vacuums }: Stretch): string =>
  [checkpoints && plural(checkpoints, 'checkpoint'), vacuums && plural(vacuums, 'vacuum')].filter(Boolean).join(', ');

const sizeText = (bytes: number | undefined): string => (bytes === undefined ? '' : formatBytes(bytes));
const countText = (count: number): string => (count > 0 ? formatCount(count) : '');

type Column = [title: string, numeric: boolean, text: (stretch: Stretch) => string];

const columnsIn = ({ name, perKhz }: ReturnType<typeof rateUnitFor>): Column[] => [
  ['Time', false, spanText],
  [name, true, (stretch) => formatFigure(khzIn(stretch) * perKhz)],
  [`Worst ${name}`, true, ({ lowestKhz }) => formatFigure(lowestKhz * perKhz)],
  ['Worst p99 (ms)', true, ({ highestP99Ms }) => formatFigure(highestP99Ms)],
  ['Errors', true, ({ errors }) => countText(errors)],
  ['Bottleneck', false, (stretch) => whyIn(stretch)?.bottleneck ?? ''],
  ['Database', true, ({ databaseBytes }) => sizeText(databaseBytes)],
  ['WAL', true, ({ walBytes }) => sizeText(walBytes)],
  ['Events', false, eventsText],
];

/** A column with nothing in it is left out. */
function courseTable(stretches: readonly Stretch[]): Table {
  const rows = inAtMost(MOST_ROWS, stretches);
  const columns = columnsIn(rateUnitFor(Math.max(...rows.map(khzIn)))).filter(([, , text]) => rows.some(text));
  return {
    columns: columns.map(([title, numeric]) => ({ title, numeric })),
    rows: rows.map((row) => columns.map(([, , text]) => text(row) || NO_VALUE)),
  };
}

export const courseSections = (run: Run): Section[] =>
  sustainedPointsOf(run).map(({ series, clients, course }) =>
    leading(`${series.label} over time, with ${plural(clients, 'client')}`, [table(courseTable(course.stretches))]),
  );
