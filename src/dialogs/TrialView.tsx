import type { ReactNode } from 'react';
import { plainTable } from '../../core/export/tables.ts';
import { formatMs, plural } from '../../core/base/format.ts';
import type { Trial, TriedStatement } from '../../core/run/trial.ts';
import { DataTable } from '../controls/DataTable.tsx';
import { differenceBlocks, verdictOn } from '../../core/export/difference.ts';
import { heading } from '../../core/export/blocks.ts';
import { Report } from '../controls/Report.tsx';

function Tried({ tried, database }: { tried: TriedStatement; database: string }): ReactNode {
  const { script, line, text, pastedText, parameters, columns, rows, rowCount, ms, plan, hints, error } = tried;
  return (
    <div className="tried">
      <small>
        {script}, line {line}
        {!error && `: ${plural(rowCount, 'row')} in ${formatMs(ms)}`}
      </small>
      <code>{pastedText ?? text}</code>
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
  );
}

export function TrialView({ trials }: { trials: Trial[] }): ReactNode {
  const verdict = verdictOn(trials);
  const sections = trials.map(({ database, notices, statements }, index) => (
    <section key={index} className="trial">
      {notices?.map((notice) => (
        <p key={notice} className="warning">
          {notice}
        </p>
      ))}
      <h3>{database}</h3>
      {statements.map((tried, at) => (
        <Tried key={at} tried={tried} database={database} />
      ))}
    </section>
  ));
  return (
    <>
      {verdict && (
        <section className="trial">
          <p className={verdict.differences.length > 0 ? 'warning' : 'good'}>{verdict.text}</p>
          <Report
            blocks={verdict.differences.flatMap((each) => [
              heading(2, `${each.script} differs`),
              ...differenceBlocks(each),
            ])}
          />
        </section>
      )}
      {sections}
    </>
  );
}
