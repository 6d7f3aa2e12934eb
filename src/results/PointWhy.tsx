import { useMemo, type ReactNode } from 'react';
import { formatShare } from '../../core/base/format.ts';
import { lookOf, THEMES } from '../../core/chart/theme.ts';
import { SHARE_STYLES } from '../../core/chart/why-chart.ts';
import { explanationText } from '../../core/conclusions/bottlenecks.ts';
import { costFacts, plannedStatements, waitsTable, whyUnseen } from '../../core/export/why-tables.ts';
import type { Point } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { SHARES } from '../../core/run/waits.ts';
import { experimentFor } from '../../core/why/experiments.ts';
import { explain } from '../../core/why/explanation.ts';
import { whyOf, type Shares } from '../../core/why/shares.ts';
import { SHARE_WORDS } from '../../core/why/wait-names.ts';
import { DataTable } from '../controls/DataTable.tsx';
import { Section } from '../controls/Section.tsx';
import { useThemeName } from '../state/use-theme.ts';
import { OfferButton } from './OfferButton.tsx';
import { Swatch } from './Swatch.tsx';

/** Less would be written as 0 %. */
const LEAST_SHARE = 0.005;

function ShareBar({ shares }: { shares: Shares }): ReactNode {
  const theme = THEMES[useThemeName()];
  const shown = SHARES.filter((share) => shares[share] >= LEAST_SHARE);
  return (
    <>
      <div className="share-bar" aria-hidden>
        {shown.map((share) => (
          <span key={share} style={{ flexGrow: shares[share], background: lookOf(SHARE_STYLES[share], theme).color }} />
        ))}
      </div>
      <ul className="legend" aria-label="Shares">
        {shown.map((share) => (
          <li key={share}>
            <Swatch style={SHARE_STYLES[share]} isBar />
            {SHARE_WORDS[share].label} {formatShare(shares[share])}
          </li>
        ))}
      </ul>
    </>
  );
}

/** Where one point's time went, and what each of its operations cost. */
export function PointWhy({ run, point }: { run: Run; point: Point }): ReactNode {
  const why = whyOf(point.samples);
  const explanation = useMemo(() => explain(point), [point]);
  const offer = useMemo(() => explanation && experimentFor(explanation, run), [explanation, run]);
  const costs = costFacts(point);
  return (
    <>
      <Section title="Where the time goes" tools={<OfferButton run={run} offer={offer} />}>
        {explanation && <p className="explanation">{explanationText(explanation)}</p>}
        {why && <ShareBar shares={why.shares} />}
        {why ? (
          <DataTable label="Waits" table={waitsTable(point, why)} />
        ) : (
          <p className="muted">{whyUnseen(run, point)}</p>
        )}
      </Section>
      {costs.length > 0 && (
        <Section title="Costs" note="for each operation">
          <dl className="costs">
            {costs.map(([name, value]) => (
              <div key={name}>
                <dt className="muted">{name}</dt>
                <dd>{value}</dd>
              </div>
            ))}
          </dl>
        </Section>
      )}
    </>
  );
}

export function StatementPlans({ run, point }: { run: Run; point: Point }): ReactNode {
  const statements = plannedStatements(run, point);
  return (
    statements.length > 0 && (
      <Section title="Plans" note="on the data as it was before the run">
        {statements.map(({ title, text, plan }, index) => (
          <details key={index} className="statement-plan" open={index === 0}>
            <summary>{title}</summary>
            <pre>{text}</pre>
            <pre className="muted">{plan.join('\n')}</pre>
          </details>
        ))}
      </Section>
    )
  );
}
