// A source that is SQL, and so must be loaded into a scratch database before it can be read.
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { plural } from '../../core/base/format.ts';
import type { Caller } from '../../core/contracts/engine.ts';
import { DIALECTS, type Dialect } from '../../core/databases/index.ts';
import type { Series } from '../../core/run/run.ts';
import { formatOf } from '../../core/script/dump-format.ts';
import { originLine, withSetupFile } from '../../core/script/setup-files.ts';
import { setupSource } from '../../core/script/sources.ts';
import type { Endpoint } from '../../workers/messages.ts';
import { readStart } from '../../engine/documents/files.ts';
import { readSetup } from '../../engine/documents/named-files.ts';
import { findPgRestore } from '../../engine/postgres/pg-restore.ts';
import type { PreparedPlan } from '../../engine/sampling/prepared-plan.ts';
import { ThreadGroup } from '../../engine/sampling/thread-group.ts';
import type { Loss } from '../schema/losses.ts';
import { dialectOfDump, SNIFFED_BYTES } from './dialect.ts';
import { readMigrations } from './migrations.ts';

/** A table's COPY is one statement, and derive has no flag to allow it longer. */
const STATEMENT_TIMEOUT_MS = 3_600_000;

export interface SqlSource {
  dialect: Dialect;
  setup: string;
  /** What the report calls it. */
  noun: string;
  isSchemaOnly: boolean;
  isArchive: boolean;
  unread: string[];
}

/** The set-up of a derived folder. */
export interface SetupFiles {
  dialect: Dialect;
  files: string[];
}

export const sqlIn = ({ dialect, files }: SetupFiles): SqlSource => ({
  ...{ dialect, setup: readSetup(files.map((file) => ({ file }))), noun: 'derived folder' },
  ...{ isSchemaOnly: false, isArchive: false, unread: [] },
});

/** Undefined for a SQLite database. */
export function sqlAt(path: string): SqlSource | undefined {
  if (statSync(path).isDirectory()) {
    const { count, ...migrations } = readMigrations(path);
    return { ...migrations, noun: `folder of ${plural(count, 'migration')}`, isSchemaOnly: true, isArchive: false };
  }
  const start = readStart(path, SNIFFED_BYTES);
  if (formatOf(start) === 'sqlite') return undefined;
  return {
    dialect: dialectOfDump(start),
    setup: `${originLine(basename(path), 1)}\n${readSetup([{ file: path }])}`,
    noun: 'dump or schema',
    isSchemaOnly: false,
    isArchive: formatOf(start) === 'archive',
    unread: [],
  };
}

/** Loads it as a run loads a set-up, but goes on without what the database lacks, and returns that. */
export async function loadSql(
  { setup, dialect, isArchive, unread }: SqlSource,
  { data, resources }: PreparedPlan,
  series: Series,
  endpoint: Endpoint,
  { signal, emit }: Caller,
): Promise<Loss[]> {
  const empty = data.spec(series, endpoint, [-1]);
  const workload = { ...empty.workload, setup };
  const pgRestore = isArchive ? findPgRestore(resources.context.programs.get(series.target)) : undefined;
  const spec = { ...empty, workload, pgRestore, isSource: true, timeoutMs: STATEMENT_TIMEOUT_MS };
  const report = (share: number): void =>
    void emit({ type: 'progress', activity: `Loading the source, ${Math.floor(share * 100)} %`, share: 0 });
  const { missing } = await ThreadGroup.runJob('setUp', spec, signal, report).catch((error: unknown) => {
    throw withSetupFile(error, setupSource(workload, dialect));
  });
  const skipped = unread.map((name) => ({ kind: 'Migration' as const, name }));
  return [...missing, ...skipped].map((piece) => ({ ...piece, missingOn: DIALECTS }));
}
