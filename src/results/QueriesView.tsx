// One row for each statement, the costliest first, with the series side by side.
import { Fragment, lazy, Suspense, useMemo, useState, type ReactNode } from 'react';
import { costsIn, pointsForQueries, sideBySide, type QueryRow } from '../../core/queries/queries.ts';
import { queriesCaption, QUERY_COLUMNS } from '../../core/queries/sections.ts';
import { abridged } from '../../core/queries/shape.ts';
import type { Point } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { NO_VALUE } from '../../core/base/format.ts';

const QueryDialog = lazy(async () => ({ default: (await import('./QueryDialog.tsx')).QueryDialog }));

const MOST_ROWS = 100;

export function QueriesView({ run, points: all, clients }: { run: Run; points: Point[]; clients?: number }): ReactNode {
  const points = useMemo(() => pointsForQueries(all, clients), [all, clients]);
  const rows = useMemo(() => sideBySide(run, points), [run, points]);
  const [opened, setOpened] = useState<QueryRow>();
  if (rows.length === 0) return <p className="muted">No statement has been timed yet.</p>;
  return (
    <div className="queries">
      <div className="scrolls points">
        <table aria-label="Queries">
          <thead>
            {run.series.length > 1 && (
              <tr>
                <td />
                {points.map(({ series }) => (
                  <th key={series.id} colSpan={QUERY_COLUMNS.length} scope="colgroup">
                    {series.label}
                  </th>
                ))}
              </tr>
            )}
            <tr>
              <th>Query</th>
              {points.flatMap(({ series }) =>
                QUERY_COLUMNS.map(([title]) => (
                  <th key={series.id + title} className="number">
                    {title}
                  </th>
                )),
              )}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, MOST_ROWS).map((row, rank) => (
              <tr key={rank} onClick={() => setOpened(row)}>
                <td>
                  {/* For the keyboard. Its click reaches the row. */}
                  <button className="link sql">
                    {abridged(costsIn(row)[0]?.text ?? '', points.length > 1 ? 60 : 90)}
                  </button>
                </td>
                {row.map((cost, at) => (
                  <Fragment key={at}>
                    {QUERY_COLUMNS.map(([title, text], column) => (
                      <td
                        key={title}
                        className={column === 0 ? 'number share' : 'number'}
                        style={column === 0 ? { backgroundSize: `${100 * (cost?.share ?? 0)}% 60%` } : undefined}
                      >
                        {cost ? text(cost) : NO_VALUE}
                      </td>
                    ))}
                  </Fragment>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <small>{queriesCaption(points)}</small>
      <Suspense>{opened && <QueryDialog run={run} row={opened} onClose={() => setOpened(undefined)} />}</Suspense>
    </div>
  );
}
