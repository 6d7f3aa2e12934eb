import { useState, type ReactNode } from 'react';
import { stylesOf } from '../../core/chart/styles.ts';
import { pointColumns } from '../../core/export/tables.ts';
import { latencyKind, type Point } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { Swatch } from './Swatch.tsx';
import { Section } from '../controls/Section.tsx';

export function PointsTable({
  run,
  points,
  onPick,
}: {
  run: Run;
  points: Point[];
  onPick(point: Point): void;
}): ReactNode {
  const [sort, setSort] = useState<{ title: string; sign: number }>();
  const [showsAll, setShowsAll] = useState(false);
  const columns = pointColumns(run, points).filter(({ essential }) => essential || showsAll);
  const styles = stylesOf(run);
  const key = columns.find(({ title }) => title === sort?.title);
  const order = (a: Point, b: Point): number => {
    const [x, y] = [key!.value(a), key!.value(b)];
    return (
      sort!.sign * (key!.numeric ? Number(x ?? -1) - Number(y ?? -1) : String(x ?? '').localeCompare(String(y ?? '')))
    );
  };
  return (
    <Section
      title="Points"
      note={`Latency is ${latencyKind(run)}.`}
      tools={
        <button className="quiet" aria-pressed={showsAll} onClick={() => setShowsAll(!showsAll)}>
          All columns
        </button>
      }
    >
      <div className="scrolls points">
        <table aria-label="Points">
          <thead>
            <tr>
              {columns.map(({ title, numeric }) => (
                <th
                  key={title}
                  className={numeric ? 'number' : undefined}
                  aria-sort={title === sort?.title ? (sort.sign > 0 ? 'ascending' : 'descending') : undefined}
                >
                  <button
                    onClick={() => setSort({ title, sign: title === sort?.title ? -sort.sign : numeric ? -1 : 1 })}
                  >
                    {title}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {(key ? points.toSorted(order) : points).map((point) => (
              <tr key={`${point.series.id} ${point.clients}`} onClick={() => onPick(point)}>
                <td>
                  {/* For the keyboard. Its click reaches the row. */}
                  <button className="link" title={`${point.series.label}: details of this point`}>
                    <Swatch style={styles.get(point.series.id)!.style} />
                    {point.series.label}
                  </button>
                </td>
                {columns.slice(1).map((column) => (
                  <td key={column.title} className={column.numeric ? 'number' : 'codes'}>
                    {column.text(point)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Section>
  );
}
