// From the user's database to a folder whose plan runs on both databases. The source is only ever read, and the
// folder appears whole or not at all.
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { sum } from '../core/base/collections.ts';
import { InputError } from '../core/base/errors.ts';
import type { Derivation, DeriveRequest } from '../core/contracts/derive.ts';
import type { Caller } from '../core/contracts/engine.ts';
import { DIALECTS, type Dialect } from '../core/databases/index.ts';
import { heading, paragraph, section } from '../core/export/blocks.ts';
import { toMarkdown } from '../core/export/markdown.ts';
import { trafficText } from '../core/plan/traffic.ts';
import type { Constant, Table } from './catalog.ts';
import { Judge } from './data/judge.ts';
import { makeLookalike } from './data/lookalike.ts';
import { checkSize, sizeOf, type Size } from './data/size.ts';
import { PLAN_FILE, writeFolder, writePlan } from './folder.ts';
import { plainScripts } from './plain-scripts.ts';
import { Privacy } from './privacy/index.ts';
import { readQueries, writeScripts, type Watcher } from './queries/index.ts';
import { wishesOf } from './queries/spelling.ts';
import type { Query } from './queries/statements.ts';
import { detailBlocks, omissionBlocks, summaryOf } from './report.ts';
import { translatorFor } from './schema/expressions.ts';
import { schemaForPostgres } from './schema/for-postgres.ts';
import { schemaForSqlite } from './schema/for-sqlite.ts';
import { withCompanions } from './schema/keys.ts';
import { mergeLosses, omissionsOf, type Loss } from './schema/losses.ts';
import { withSource, type Opened } from './sources/open.ts';
import type { SourceRow } from './sources/source.ts';
import { PostgresTarget, SqliteTarget, type Target } from './target.ts';
import { habitsText } from './traffic/habits.ts';

type Report = (activity: string) => void;

/** Of each list of what was kept. report.md has them all. */
const MOST_SHOWN = 20;

export async function targetsOf(
  { source, databases }: Opened,
  queries: readonly Query[],
  folder: string,
): Promise<Record<Dialect, Target>> {
  const { catalog, schema } = source;
  const translator = await translatorFor(catalog);
  const isSqlite = catalog.dialect === 'sqlite';
  const ported = (isSqlite ? schemaForPostgres : schemaForSqlite)(catalog, translator);
  const other = withCompanions(ported, queries.map(wishesOf), catalog, translator);
  const [forSqlite, forPostgres] = isSqlite ? [schema, other] : [other, schema];
  return {
    sqlite: new SqliteTarget(databases.sqlite, catalog, forSqlite, folder),
    postgres: new PostgresTarget(databases.postgres, catalog, forPostgres, folder),
  };
}

/** Loads both scratch databases, and leaves the number of rows that each table got in the catalog. */
export async function load(
  { source, databases }: Opened,
  targets: Target[],
  size: Size,
  constants: readonly Constant[],
  report: Report,
): Promise<Loss[]> {
  const { dialect, tables } = source.catalog;
  report('Making the tables');
  for (const target of targets) await target.createTables();
  const counts = new Map<Table, number>();
  const total = sum([...size.sizes.values()]);
  const isCopy = size.data === 'copy';
  const take = async (table: Table, rows: SourceRow[]): Promise<void> => {
    report(`Writing the rows, ${Math.min(99, Math.floor((100 * sum([...counts.values()])) / total))} %`);
    for (const target of targets) await target.take(table, rows, isCopy ? dialect : 'postgres');
    counts.set(table, (counts.get(table) ?? 0) + rows.length);
  };
  const clear = async (): Promise<void> => {
    counts.clear();
    for (const target of targets) await target.clear();
  };
  const judge = new Judge(databases, dialect);
  const losses = await (isCopy
    ? source.copy(take).then(() => [])
    : makeLookalike({ ...size, source, constants, judge, report }, { take, clear }));
  for (const table of tables) table.rows = counts.get(table) ?? 0;
  report('Making the keys and indexes');
  for (const target of targets) await target.finish();
  return [...losses, ...targets.flatMap((target) => target.losses)];
}

async function fill(folder: string, request: DeriveRequest, opened: Opened, watcher: Watcher): Promise<Derivation> {
  const { report } = watcher;
  const { catalog } = opened.source;
  if (catalog.tables.length === 0)
    throw new InputError('The source has no tables. Check that it is the right database or file.', 'source');
  const size = sizeOf(request, catalog.tables, opened.server !== undefined);
  const isCopy = size.data === 'copy';
  const privacy = isCopy ? undefined : await Privacy.of(opened, size.isBare, report);
  const context = { catalog, isCopy, keeper: privacy?.keeper, strangers: privacy?.strangers };
  const queries = await readQueries(request, context, watcher, opened.server);
  const statements = queries?.kinds.flatMap(({ steps }) => steps.filter((step) => typeof step !== 'string'));
  const { source = opened.source, constants = [] } = privacy?.sourceFor(statements?.map(({ sql }) => sql)) ?? {};
  const shown = { ...opened, source };
  const targets = await targetsOf(shown, statements ?? [], folder);
  const wanted = [...(queries?.constants ?? []), ...constants];
  const losses = mergeLosses(await load(shown, Object.values(targets), size, wanted, report));

  report('Writing the scripts');
  const scripts = await (queries
    ? writeScripts(queries, opened.databases, watcher)
    : plainScripts(catalog, opened.databases));
  if (scripts.scripts.length === 0)
    throw new InputError('No script could be made that runs on both databases. Give --log or --queries.');

  const tables = catalog.tables.map(({ id, rows }) => ({ name: id, rows }));
  const summary = summaryOf(opened.description, size, tables);
  const ofSchema = omissionsOf(losses);
  const omissions = [...scripts.omissions, ...ofSchema];
  const habits = queries?.traffic.habits.usual ?? { pragmas: {} };
  const start = habitsText(habits);
  const blocks = [
    ...(scripts.lead ?? []),
    paragraph(summary),
    ...(scripts.traffic ? [paragraph(trafficText(scripts.traffic))] : []),
    ...(start ? [paragraph(start)] : []),
    ...section(2, 'Queries', scripts.report),
    ...omissionBlocks({ omissions: ofSchema }),
  ];
  for (const dialect of DIALECTS) targets[dialect].writeSchema();
  writePlan(folder, summary, scripts, omissions, habits);
  writeFileSync(
    join(folder, 'report.md'),
    toMarkdown([
      heading(1, basename(folder)),
      ...blocks,
      ...(privacy?.blocks() ?? []),
      ...detailBlocks(tables, losses),
    ]),
  );
  return {
    planFile: join(request.out, PLAN_FILE),
    data: size.data,
    tables,
    omissions,
    unproven: scripts.unproven ?? [],
    report: [...blocks, ...(privacy?.blocks(MOST_SHOWN) ?? [])],
  };
}

export async function derive(request: DeriveRequest, caller: Caller): Promise<Derivation> {
  const report: Report = (activity) => {
    caller.signal.throwIfAborted();
    void caller.emit({ type: 'progress', activity, share: 0 });
  };
  checkSize(request);
  return writeFolder(request.out, (folder) => {
    report('Reading the source');
    return withSource(request, caller, (opened) => fill(folder, request, opened, { signal: caller.signal, report }));
  });
}
