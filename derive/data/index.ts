// The workload's rows, a copy or lookalikes, loaded into each target. Whatever is derived from the log afterwards must
// go through the `disguise` that they went through, and move as the `clock` moves them.
import { formatShare } from '../../core/base/format.ts';
import { sum, unique } from '../../core/base/collections.ts';
import { DATABASES } from '../../core/databases/index.ts';
import type { Constant, Table } from '../catalog.ts';
import type { Keeper } from '../privacy/keeper.ts';
import { sqlOf } from '../privacy/reach.ts';
import type { Loss } from '../schema/losses.ts';
import type { Loaded } from '../scripts.ts';
import type { Source, SourceRow } from '../sources/source.ts';
import type { Target } from '../target.ts';
import { Clock, momentOf } from './clock.ts';
import { AS_IT_IS, type Disguise, type Sighted } from './disguise.ts';
import { Code } from './code.ts';
import { feltBy, type Felt } from './felt.ts';
import { Judge } from './judge.ts';
import { makeLookalike } from './lookalike.ts';
import { Model } from './model.ts';
import type { Size } from './size.ts';
import { columnsToTrace, readTraces } from './trace.ts';

export interface RowsJob {
  source: Source;
  databases: Loaded;
  size: Size;
  /** Undefined for a copy. */
  keeper: Keeper | undefined;
  sighted: readonly Sighted[];
  constants: readonly Constant[];
  /** For a source that is a file, and a log that has times. Any other source is taken to be of now. */
  logEndMs: number | undefined;
  report: (activity: string) => void;
}

export interface Rows {
  losses: Loss[];
  disguise: Disguise;
  clock: Clock;
  felt: Felt;
  code: Code;
}

async function modelOf(
  { source, size, sighted, report }: RowsJob,
  keeper: Keeper,
  felt: Felt,
  nowMs: number,
): Promise<Model> {
  const { catalog } = source;
  const { sizes, isBare } = size;
  report('Reading what the queries filter on');
  const traces = await readTraces(
    source,
    columnsToTrace(isBare ? { ...felt, tables: new Set() } : felt, catalog),
    sizes,
  );
  // A large table's rows were only estimated.
  for (const [table, { rows, isWhole }] of traces)
    if (isWhole) sizes.set(table, Math.round((rows * (sizes.get(table) ?? 0)) / table.rows));
  const logged = new Set(sighted.flatMap(({ values }) => values));
  const thresholds = sighted.flatMap((each) => each.thresholds ?? []);
  const partners = unique(sighted.flatMap((each) => each.partners ?? []));
  return new Model({ catalog, felt, traces, keeper, logged, thresholds, partners, nowMs }, sizes);
}

/** Leaves the number of rows that each table got in the catalog. */
export async function loadRows(job: RowsJob, targets: readonly Target[]): Promise<Rows> {
  const { source, size, keeper, report } = job;
  const { catalog, schema } = source;
  const code = schema.definitions.filter(({ kind }) => /^(Function|Trigger)$/.test(kind));
  const bodies = keeper && job.sighted.length > 0 ? code.map((each) => ({ sql: sqlOf(each), values: [] })) : [];
  const felt = feltBy([...job.sighted, ...bodies], catalog);
  const nowMs = job.logEndMs && !size.isBare ? await momentOf(source, felt, job.logEndMs) : Date.now();
  const model = keeper && (await modelOf(job, keeper, felt, nowMs));
  const clock = new Clock(catalog, felt, nowMs);

  report('Making the tables');
  for (const target of targets) await target.createTables();
  const counts = new Map<Table, number>();
  const total = sum([...size.sizes.values()]);
  const take = async (table: Table, rows: SourceRow[]): Promise<void> => {
    report(`Writing the rows, ${Math.min(99, Math.floor((100 * sum([...counts.values()])) / total))} %`);
    for (const target of targets) await target.take(table, rows, model ? 'postgres' : catalog.dialect);
    counts.set(table, (counts.get(table) ?? 0) + rows.length);
    clock.see(table, rows);
  };
  const clear = async (): Promise<void> => {
    counts.clear();
    for (const target of targets) await target.clear();
  };
  const judge = new Judge(job.databases, catalog.dialect);
  const losses = await (model
    ? makeLookalike({ ...job, ...size, judge, model }, { take, clear })
    : source.copy(take).then(() => []));
  for (const table of catalog.tables) table.rows = counts.get(table) ?? 0;
  await clock.move(targets, schema.definitions);

  for (const target of targets)
    await target.finish((done, all) =>
      report(`Making the keys and indexes on ${DATABASES[target.dialect].name}, ${formatShare(done / all)}`),
    );
  return {
    losses: [...losses, ...clock.losses, ...targets.flatMap((target) => target.losses)],
    disguise: model ?? AS_IT_IS,
    clock,
    felt,
    code: new Code(code.map(sqlOf)),
  };
}
