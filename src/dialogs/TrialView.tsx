import type { ReactNode } from 'react';
import { plainTable } from '../../core/export/tables.ts';
import { formatMs, plural } from '../../core/format.ts';
import type { Trial } from '../../core/trial.ts';
import { DataTable } from '../controls/DataTable.tsx';

export function TrialView({ trials }: { trials: Trial[] }): ReactNode {
  return trials.map(({ database, statements }, index) => (
    <section key={index} className="trial">
      <h3>{database}</h3>
      {statements.map(({ script, line, text, parameters, columns, rows, rowCount, ms, plan, hints, error }, at) => (
        <div key={at} className="tried">
          <small>
            {script}, line {line}
            {!error && `: ${plural(rowCount, 'row')} in ${formatMs(ms)}`}
          </small>
          <code>{text}</code>
          {parameters.map(([name, value], position) => (
            <small key={position} className="one-line">
              :{name} = {value}
            </small>
          ))}
          {error && <p className="field-error">{error}</p>}
          {hints.map((hint) => (
            <p key={hint} className="warning">
              ! {hint}
            </p>
          ))}
          {plan.length > 0 && <pre>{plan.join('\n')}</pre>}
          {rows.length > 0 && (
            <DataTable label={`Rows of ${script} line ${line} on ${database}`} table={plainTable(columns, rows)} />
          )}
        </div>
      ))}
    </section>
  ));
}
