import { changeOf } from '../../core/modes/rehearsal/change.ts';
import { quietMsOf, SHARE_OF_FLAT_OUT, trafficFor } from '../../core/modes/rehearsal/mode.ts';
import { rehearsalsOf, type Rehearsal } from '../../core/modes/rehearsal/record.ts';
import { EFFORT_LOADS } from '../../core/plan/span.ts';
import type { Series } from '../../core/run/run.ts';
import { khzOf } from '../../core/run/sample.ts';
import type { Asked } from '../rehearsal/conduct.ts';
import type { Sampling, Schedule } from './schedule.ts';

const SAFER = { name: 'change', value: 'safer way', canonical: 'safer way' };
const WARMUP_MS = 1000;

const isSafer = ({ varied }: Series): boolean =>
  varied.some(({ name, value }) => name === SAFER.name && value === SAFER.value);

async function searchedRate(sampling: Sampling, series: Series, clients: number): Promise<number> {
  const span = { ...EFFORT_LOADS.standard, ops: undefined };
  const flatOut = await sampling.takeSample(
    { series, clients, repeat: 0, rate: undefined, purpose: 'search', span },
    [],
  );
  if (flatOut.ops === 0)
    throw new Error(`No operation of ${series.label} succeeded in a second, so no rate follows from it. Give a rate.`);
  return Number((SHARE_OF_FLAT_OUT * khzOf(flatOut) * 1000).toPrecision(2));
}

async function saferSeriesOf(sampling: Sampling, series: Series): Promise<Series> {
  const all = sampling.run.series;
  const label = `${series.label}, the safer way`;
  const variant = [series.variant, `${SAFER.name}=${SAFER.value}`].filter(Boolean).join(', ');
  const wanted = { ...series, id: all.length, label, variant, varied: [...series.varied, SAFER] };
  return all.find((each) => each.label === label) ?? sampling.addSeries(wanted);
}

/** Each series in turn, and after it the safer way. A resumed run starts a series again unless both are whole. */
export const rehearse: Schedule = async (sampling) => {
  const { conductor } = await import('../rehearsal/conduct.ts');
  const { differencesBetween } = await import('../rehearsal/same-end.ts');
  const { plan } = sampling.run;
  const { behindMs, safer } = plan.rehearsal!;
  const { clients, rate: given } = trafficFor(plan);

  async function take(asked: Asked, later: readonly Series[]): Promise<Rehearsal> {
    const { series, rate, quietMs } = asked;
    const span = { warmupMs: plan.warmupMs ?? WARMUP_MS, windowMs: 2 * quietMs, ops: undefined };
    const request = {
      series,
      clients,
      rate,
      span,
      repeat: 0,
      purpose: 'rehearsal' as const,
      companion: () => conductor(asked),
    };
    return (
      await sampling.takeSample(
        request,
        later.map((each) => ({ series: each, clients, span })),
      )
    ).rehearsal!;
  }

  const done = rehearsalsOf(sampling.run);
  const isWhole = ({ id }: Series): boolean =>
    done.some(({ series, saferSql, saferThan }) => saferThan?.series === id || (series === id && !(safer && saferSql)));
  const left = sampling.run.series.filter((series) => !isSafer(series) && !isWhole(series));
  for (const [at, series] of left.entries()) {
    const later = left.slice(at + 1);
    const rate = given ?? (await searchedRate(sampling, series, clients));
    const change = changeOf(plan.rehearsal!, series.database);
    const asked = { series, change, clients, rate, quietMs: quietMsOf(plan, rate), behindMs, limitMs: plan.budgetMs };
    const { saferSql: sql } = await take(asked, safer ? [series, ...later] : later);
    if (!safer || sql === undefined) continue;
    const saferChange = { kind: 'sql', sql } as const;
    const differences = await differencesBetween(change, saferChange, (use) =>
      sampling.onCopy(series, 'checking what the safer way leaves', use),
    );
    const saferThan = { series: series.id, differences };
    await take({ ...asked, series: await saferSeriesOf(sampling, series), change: saferChange, saferThan }, later);
  }
};
