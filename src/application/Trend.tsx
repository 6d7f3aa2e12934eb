import { useMemo, type ReactNode } from 'react';
import { groupsOf } from '../../core/base/collections.ts';
import { formatDate } from '../../core/base/format.ts';
import { trendChart, trendOf, type Listed } from '../../core/run/trend.ts';
import { call } from '../api.ts';
import { Section } from '../controls/Section.tsx';
import { ChartView } from '../results/ChartView.tsx';
import { catalogStore, loadCatalog } from '../state/catalog.ts';
import { useStore } from '../state/store.ts';
import { attempt } from '../state/toasts.ts';

export function Trend({ application, list }: { application: string; list: Listed[] }): ReactNode {
  const pinned = useStore(catalogStore).baselines[application];
  const points = useMemo(() => trendOf(list, application, pinned), [list, application, pinned]);
  const runs = groupsOf(points, ({ place }) => place).map(([{ run }]) => run);
  if (runs.length < 2) return null;
  const pin = (
    <select
      aria-label="Baseline"
      value={pinned ?? ''}
      onChange={({ target }) =>
        attempt(() => call('pinBaseline', { application, run: target.value }).then(loadCatalog))
      }
    >
      <option value="">Against the first</option>
      {runs.map(({ id, startedAt }) => (
        <option key={id} value={id}>
          Against {formatDate(startedAt)}
        </option>
      ))}
    </select>
  );
  return (
    <Section title="Trend" note="Its best rate, run by run." tools={pin}>
      <div className="section-chart">
        <ChartView chart={trendChart(application, points)} whyEmpty="" />
      </div>
    </Section>
  );
}
