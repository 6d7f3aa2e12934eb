import type { ReactNode } from 'react';
import { verdictOn } from '../../core/export/difference.ts';
import type { Trial } from '../../core/run/trial.ts';

/** Whether the databases gave the same rows, and side by side where they did not. */
export function Agreement({ trials }: { trials: Trial[] }): ReactNode {
  const verdict = verdictOn(trials);
  if (!verdict) return null;
  return (
    <section className="trial" aria-label="Comparison of the databases">
      <p className={verdict.differences.length > 0 ? 'warning' : undefined}>{verdict.text}</p>
      {verdict.differences.map(({ script, reason, sides }, index) => (
        <div key={index} className="tried">
          <small>
            {script}: {reason}
          </small>
          <div className="sides">
            {sides.map(({ database, text, values, outcome, rows }) => (
              <div key={database}>
                <h4>{database}</h4>
                <code>{text}</code>
                <small>{values}</small>
                <p>{outcome}</p>
                {rows.length > 0 && <pre>{['Only here:', ...rows].join('\n')}</pre>}
              </div>
            ))}
          </div>
        </div>
      ))}
    </section>
  );
}
