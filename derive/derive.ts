// From the user's database to a folder whose plan runs on one database or both. The source is only ever read, and the
// folder appears whole or not at all.
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { InputError } from '../core/base/errors.ts';
import type { Derivation, DeriveRequest } from '../core/contracts/derive.ts';
import type { Caller } from '../core/contracts/engine.ts';
import { DIALECTS } from '../core/databases/index.ts';
import { heading, paragraph, section } from '../core/export/blocks.ts';
import { toMarkdown } from '../core/export/markdown.ts';
import { trafficText } from '../core/plan/traffic.ts';
import { loadParsers } from '../engine/sql/parse.ts';
import { loadRows } from './data/index.ts';
import { checkSize, sizeOf } from './data/size.ts';
import { keepAsSeeds } from './first-seed.ts';
import { PLAN_FILE, writeFolder, writePlan } from './folder.ts';
import { grow, isDerivedFolder } from './growth/index.ts';
import { plainScripts } from './plain-scripts.ts';
import { Privacy } from './privacy/index.ts';
import { writeScripts } from './queries/index.ts';
import { noteMovedRows } from './queries/moves.ts';
import { readQueries } from './queries/read.ts';
import { numberingAfterMoves } from './queries/sequences.ts';
import { wishesOf } from './queries/spelling.ts';
import { takeDocumentsForJson, type Query } from './queries/statements.ts';
import { detailBlocks, omissionBlocks, summaryOf } from './report.ts';
import type { Schema } from './schema/definition.ts';
import { translatorFor } from './schema/expressions.ts';
import { schemaForPostgres } from './schema/for-postgres.ts';
import { schemaForSqlite } from './schema/for-sqlite.ts';
import { withCompanions } from './schema/keys.ts';
import { mergeLosses, omissionsOf } from './schema/losses.ts';
import { withSource, type Opened } from './sources/open.ts';
import { PostgresTarget, SqliteTarget, type Target } from './target.ts';
import { durabilityOf } from './durability.ts';
import { habitsText } from './traffic/habits.ts';
import type { Watcher } from './traffic/index.ts';

type Report = (activity: string) => void;

/** Of each list of what was kept. report.md has them all. */
const MOST_SHOWN = 20;

/** The source's own first. */
export async function targetsOf(
  { source, databases, resources }: Opened,
  queries: readonly Query[],
  folder: string,
): Promise<Target[]> {
  const { catalog, schema } = source;
  const { dialects, postgres, sqlite } = databases;
  if (catalog.dialect === 'postgres') noteMovedRows(queries);
  const ported = async (): Promise<Schema> => {
    const translator = await translatorFor(catalog);
    const plain = (catalog.dialect === 'sqlite' ? schemaForPostgres : schemaForSqlite)(catalog, translator);
    return withCompanions(plain, wishesOf(queries), catalog, translator);
  };
  const schemas = dialects.length > 1 ? [schema, await ported()] : [schema];
  return schemas.map((plain, at) => {
    const each = { ...plain, definitions: [...plain.definitions, ...numberingAfterMoves(catalog, dialects[at]!)] };
    return dialects[at] === 'postgres' && postgres
      ? new PostgresTarget(postgres.client, catalog, each, folder, resources.context.scratchRoot)
      : new SqliteTarget(sqlite, catalog, each, folder);
  });
}

async function fill(
  folder: string,
  request: DeriveRequest,
  opened: Opened,
  watcher: Watcher,
): Promise<{ derivation: Derivation; targets: Target[] }> {
  const { report } = watcher;
  const { catalog } = opened.source;
  if (catalog.tables.length === 0)
    throw new InputError('The source has no tables. Check that it is the right database or file.', 'source');
  const size = sizeOf(request, catalog.tables, opened.server !== undefined);
  const isCopy = size.data === 'copy';
  const privacy = isCopy ? undefined : await Privacy.of(opened, size.isBare, report);
  const context = { catalog, isCopy, keeper: privacy?.keeper, strangers: privacy?.strangers };
  const queries = await readQueries(
    request,
    context,
    isCopy || (!size.isBare && size.scale >= 1),
    watcher,
    opened.server,
  );
  const statements = queries?.kinds.flatMap((kind) => kind.queries);
  if (size.isBare && !isCopy) statements?.forEach(takeDocumentsForJson);
  const { source = opened.source, constants = [] } = privacy?.sourceFor(statements?.map(({ sql }) => sql)) ?? {};
  const shown = { ...opened, source };
  const targets = await targetsOf(shown, statements ?? [], folder);
  // The scratch server's WAL has the rows of a dump that it loaded, which a lookalike must not keep.
  if (!isCopy && !opened.server && targets[0]?.dialect === 'postgres') targets[0].isKeepable = false;
  const rows = await loadRows(
    {
      ...shown,
      size,
      keeper: privacy?.keeper,
      sighted: queries?.sighted ?? [],
      constants: [...(queries?.constants ?? []), ...constants],
      logEndMs: opened.server ? undefined : queries?.traffic.pace.endMs,
      report,
    },
    targets,
  );
  const losses = mergeLosses(rows.losses).filter(({ missingOn }) =>
    missingOn.some((dialect) => opened.databases.dialects.includes(dialect)),
  );

  report('Writing the scripts');
  const scripts = await (queries
    ? writeScripts(
        queries,
        rows,
        opened.databases,
        isCopy || (!size.isBare && size.scale === 1) ? opened.source : undefined,
        watcher,
      )
    : plainScripts(catalog, opened.databases));
  // Where the databases share no script, the source's own can still be measured.
  const databases = DIALECTS.filter(
    (dialect) => (request.databases ?? DIALECTS).includes(dialect) && scripts.scripts.some(({ sql }) => sql[dialect]),
  );
  if (databases.length === 0) throw new InputError('No script could be made that runs. Give --log or --queries.');

  const tables = catalog.tables.map(({ id, rows }) => ({ name: id, rows }));
  const summary = summaryOf(opened.description, size, tables);
  const ofSchema = omissionsOf(losses);
  const omissions = [...scripts.omissions, ...ofSchema];
  const usual = queries?.traffic.habits.usual;
  const habits = { ...usual, settings: { ...usual?.settings, ...scripts.settings } };
  const durability = await durabilityOf(opened, queries && habits.settings);
  const start = habitsText(habits);
  const blocks = [
    ...(scripts.lead ?? []),
    paragraph(summary),
    ...(scripts.traffic ? [paragraph(trafficText(scripts.traffic))] : []),
    ...(start ? [paragraph(start)] : []),
    ...section(2, 'Queries', scripts.report),
    ...omissionBlocks({ omissions: ofSchema }),
  ];
  for (const target of targets) target.writeSchema();
  writePlan(folder, {
    description: summary,
    dialects: opened.databases.dialects,
    databases,
    scripts,
    omissions,
    habits,
    durability,
  });
  writeFileSync(
    join(folder, 'report.md'),
    toMarkdown([
      heading(1, basename(folder)),
      ...blocks,
      ...(privacy?.blocks() ?? []),
      ...detailBlocks(tables, losses),
    ]),
  );
  const derivation = {
    planFile: join(request.out, PLAN_FILE),
    data: size.data,
    tables,
    omissions,
    unproven: scripts.unproven ?? [],
    report: [...blocks, ...(privacy?.blocks(MOST_SHOWN) ?? [])],
  };
  return { derivation, targets };
}

export async function derive(request: DeriveRequest, caller: Caller): Promise<Derivation> {
  const report: Report = (activity) => {
    caller.signal.throwIfAborted();
    void caller.emit({ type: 'progress', activity, share: 0 });
  };
  checkSize(request);
  await loadParsers();
  return writeFolder(request.out, async (folder, publish) => {
    report('Reading the source');
    if (isDerivedFolder(request.source)) return grow(folder, request, caller).then((grown) => (publish(), grown));
    return withSource(request, caller, async (opened) => {
      const { derivation, targets } = await fill(folder, request, opened, { signal: caller.signal, report });
      publish();
      // The folder is whole, and a run that finds nothing kept loads it.
      await keepAsSeeds(derivation, targets, opened, report).catch(() => {});
      return derivation;
    });
  });
}
