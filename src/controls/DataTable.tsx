import type { ReactNode } from 'react';
import type { Table } from '../../core/export/tables.ts';

export function DataTable({ label, table: { columns, rows, roles } }: { label: string; table: Table }): ReactNode {
  const classOf = (at: number): string | undefined => (columns[at]!.numeric ? 'number' : undefined);
  return (
    <div className="scrolls" tabIndex={0} role="group" aria-label={label}>
      <table>
        <thead>
          <tr>
            {columns.map(({ title }, at) => (
              <th key={at} className={classOf(at)}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index} className={roles?.[index]}>
              {row.map((cell, at) => (
                <td key={at} className={classOf(at)}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
