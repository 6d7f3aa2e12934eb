import type { ReactNode } from 'react';
import { seriesFactsOf } from '../../core/run/describe.ts';
import { breakdownTable, plainTable } from '../../core/export/tables.ts';
import { formatCount, formatFigure, formatKhz, formatMs, formatShort, plural } from '../../core/base/format.ts';
import type { PgbenchCheck } from '../../core/contracts/engine.ts';
import { whyNotPgbench } from '../../core/script/pgbench-script.ts';
import { latencyMs, type Point } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { khzOf } from '../../core/run/sample.ts';
import { median } from '../../core/base/statistics.ts';
import type { Figure } from '../../core/conclusions/statement.ts';
import { call } from '../api.ts';
import { DataTable } from '../controls/DataTable.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { catalogStore } from '../state/catalog.ts';
import { useStore } from '../state/store.ts';
import { useJob } from '../state/use-job.ts';
import { Section } from '../controls/Section.tsx';
import { Figures } from './Figures.tsx';
import { WillItLast } from './WillItLast.tsx';
import { MakeItFaster } from './TuningView.tsx';
import { PointWhy, StatementPlans } from './PointWhy.tsx';

function PgbenchButton({ run, point }: { run: Run; point: Point }): ReactNode {
  const job = useJob<PgbenchCheck>();
  const objection = whyNotPgbench(point.series);
  const [ours, theirs] = job.result ? [median(job.result.kilohertzKhz), median(job.result.pgbenchKhz)] : [];
  return (
    <div className="row">
      <button
        disabled={job.isBusy || Boolean(objection)}
        onClick={() =>
          job.start(() => call('checkPgbench', { run: run.id, series: point.series.id, clients: point.clients }))
        }
      >
        Check against pgbench
      </button>
      <span role="status" className={job.problem ? 'field-error' : undefined}>
        {job.isBusy ? 'Alternating the two tools, for about 15 s…' : (job.problem?.message ?? objection)}
        {ours !== undefined &&
          `Kilohertz ${formatKhz(ours)}, pgbench ${formatKhz(theirs!)}: a ratio of ${formatShort(ours / theirs!)}.`}
      </span>
    </div>
  );
}

function figuresOf({ khz, latency, samples }: Point): Figure[] {
  const percentiles = latency.count > 0 ? (['p50', 'p99'] as const) : [];
  return [
    { value: formatKhz(khz), label: 'Throughput', detail: plural(samples.length, 'repeat') },
    ...percentiles.map((name) => ({ value: formatMs(latencyMs(latency, name)!), label: `${name} latency` })),
  ];
}

export function PointDialog({ run, point, onClose }: { run: Run; point: Point; onClose(): void }): ReactNode {
  const { series, samples } = point;
  const { hasPgbench } = useStore(catalogStore).postgres;
  const repeats = samples.map((sample) => [
    String(sample.repeat + 1),
    formatKhz(khzOf(sample)),
    formatCount(sample.ops),
    formatFigure(sample.seconds),
    sample.checkedWrites === undefined ? 'unchecked' : formatCount(sample.checkedWrites),
  ]);
  const errors = Object.entries(point.errorsByCode).map(([code, count]) => [
    code,
    samples.map(({ errorMessages }) => errorMessages[code]).find(Boolean) ?? '',
    formatCount(count),
  ]);
  return (
    <Dialog title={`${series.label}, ${plural(point.clients, 'client')}`} size="wide" onClose={onClose}>
      <Figures figures={figuresOf(point)} />
      <div className="point-actions">
        <MakeItFaster run={run} point={point} />
        <WillItLast run={run} point={point} onStart={onClose} />
        {series.database === 'postgres' && hasPgbench && <PgbenchButton run={run} point={point} />}
      </div>
      <PointWhy run={run} point={point} />
      <Section title="Time by statement">
        <DataTable label="Time by statement" table={breakdownTable(run, point)} />
      </Section>
      <StatementPlans run={run} point={point} />
      {errors.length > 0 && (
        <Section title="Errors">
          <DataTable label="Errors" table={plainTable(['Error', 'Message', 'Count'], errors, 2)} />
        </Section>
      )}
      <Section title="Repeats">
        <DataTable
          label="Repeats"
          table={plainTable(['Repeat', 'Rate', 'Operations', 'Seconds', 'Writes found as acknowledged'], repeats, 1)}
        />
      </Section>
      <Section title="Settings">
        <DataTable
          label="Settings"
          table={plainTable(
            ['In force', 'Value'],
            [...seriesFactsOf(series), ...Object.entries(series.facts?.settings ?? {})],
          )}
        />
      </Section>
    </Dialog>
  );
}
