// A folder of migrations as one set-up: what its tool would run on an empty database, in the same order.
import { existsSync, globSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { unique } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import type { Dialect } from '../../core/databases/index.ts';
import { referenceIn } from '../../core/script/load-line.ts';
import { originLine } from '../../core/script/setup-files.ts';
import { readIfThere, readStart } from '../../engine/documents/files.ts';
import { readSetup } from '../../engine/documents/named-files.ts';
import { dialectOfSql, SNIFFED_BYTES } from './dialect.ts';

export interface Migrations {
  dialect: Dialect;
  setup: string;
  count: number;
  /** Files among them that were not run, and that may have changed the schema. */
  unread: string[];
}

/** Where the tools keep them, seen from a project or from the tool's own folder. */
const USUAL_PLACES = [
  'migrations',
  'prisma/migrations',
  'supabase/migrations',
  'db/migrations',
  'drizzle',
  'src/main/resources/db/migration',
];
const FLYWAY = /^([VBU])(\d[\d._]*?)__|^(R)__/;
const NUMBERED = /^v?\d/i;
const CODE = /\.(go|py|rb|[cm]?[jt]s|java|kt|php|exs|rs|cs)$/;
const UNDOES = /(^|[./])(down|undo|rollback|revert)(\.[^/]*)?\.sql$/i;
/** goose, sql-migrate, dbmate and tern. */
const SECTION = /^\s*--+\s*(?:(?:\+goose\s+|\+migrate\s+|migrate:\s*)(up|down)\b|create above \/ drop below)/i;
/** A tool sends what comes before these on its own, so it needs no semicolon. */
const ENDS_STATEMENT = /--> statement-breakpoint\s*$|^\s*--\s*\+(goose|migrate)\s+StatementEnd\b.*/i;

const naturally = new Intl.Collator('en', { numeric: true }).compare;
/** A day and a whole timestamp compare as times, and not as a small number and a large one. */
const timed = (path: string): string => path.replace(/^20\d{6,}/, (digits) => digits.padEnd(17, '0'));
const isSql = (path: string): boolean => /\.sql$/i.test(path);

/** Versions from the latest baseline on, whatever folder each is in, and then the repeatable ones. */
function inFlywayOrder(paths: readonly string[]): string[] {
  const all = paths
    .flatMap((path) => {
      const [, kind, version = '', repeatable] = FLYWAY.exec(basename(path)) ?? [];
      return { path, kind: kind ?? repeatable, version: version.replaceAll('_', '.') };
    })
    .sort((a, b) => naturally(a.version, b.version) || naturally(basename(a.path), basename(b.path)));
  const baseline = all.findLast(({ kind }) => kind === 'B');
  return [
    ...(baseline ? [baseline] : []),
    ...all.filter(({ kind, version }) => kind === 'V' && (!baseline || naturally(version, baseline.version) > 0)),
    ...all.filter(({ kind }) => kind === 'R'),
  ].map(({ path }) => path);
}

/** `paths` are from the folder, with forward slashes. */
export function inOrder(paths: readonly string[]): { run: string[]; unread: string[] } {
  const isFlyway = (path: string): boolean => FLYWAY.test(basename(path));
  const isNear = (path: string): boolean => !path.includes('/') || NUMBERED.test(path);
  // 003_scale_down.sql is a migration, unless there is a 003_scale_up.sql for it to undo.
  const undoes = (path: string): boolean =>
    UNDOES.test(path) || (/[-_]down\.sql$/.test(path) && paths.includes(path.replace(/down\.sql$/, 'up.sql')));
  const sql = paths.filter((path) => isSql(path) && !undoes(path));
  const code = paths.filter((path) => CODE.test(path) && (isFlyway(path) || NUMBERED.test(path)));
  if (sql.some(isFlyway))
    return { run: inFlywayOrder(sql), unread: [...sql.filter((path) => !isFlyway(path)), ...code] };
  const near = sql.filter(isNear).sort();
  // Prisma goes by the letters of its folders' names.
  if (!near.every((path) => path.endsWith('/migration.sql'))) near.sort((a, b) => naturally(timed(a), timed(b)));
  const run = near.some((path) => NUMBERED.test(path)) ? near.filter((path) => NUMBERED.test(path)) : near;
  return { run, unread: [...near.filter((path) => !run.includes(path)), ...code] };
}

/** Every line keeps its number. */
export function upPartOf(text: string): string {
  let isUp = true;
  return text
    .split('\n')
    .map((line) => {
      const section = SECTION.exec(line);
      if (section) isUp = section[1]?.toLowerCase() === 'up';
      return isUp ? line.replace(ENDS_STATEMENT, ';') : '';
    })
    .join('\n');
}

/** Prisma and Drizzle write it down. */
function declaredDialect(folder: string): Dialect | undefined {
  const notes = ['migration_lock.toml', 'meta/_journal.json'].map((file) => readIfThere(join(folder, file))).join();
  const name = /(?:provider|"dialect")\s*[=:]\s*"(\w+)"/.exec(notes)?.[1];
  if (name === undefined) return undefined;
  if (/^(sqlite|turso)$/.test(name)) return 'sqlite';
  if (/^(pg|postgres(ql)?)$/.test(name)) return 'postgres';
  throw new InputError(`These migrations are for ${name}. Give those of SQLite or PostgreSQL.`, 'source');
}

const filesUnder = (folder: string): string[] =>
  globSync('{*,*/*,*/*/*}.*', { cwd: folder, exclude: ['node_modules'] }).map((path) => path.replaceAll('\\', '/'));

function refusal(folder: string, paths: readonly string[]): InputError {
  const numbered = paths.filter((path) => isSql(path) && NUMBERED.test(basename(path)));
  const others = unique(numbered.map((path) => dirname(path))).filter((each) => each !== '.');
  const fix =
    others.length > 0
      ? `Name the folder that has them, such as ${join(folder, others.sort(naturally)[0]!)}`
      : 'If they are written in code, run them, and give that database or its dump';
  return new InputError(`${folder} has no migrations in SQL. ${fix}.`, 'source');
}

function textOf(file: string): string {
  const text = readSetup([{ file }]);
  // A streamed file would be run whole.
  if (referenceIn(text) && new RegExp(SECTION, 'im').test(readStart(file, SNIFFED_BYTES).toString()))
    throw new InputError(
      `${file} is too large to leave its down part out. Migrate a database, and give that.`,
      'source',
    );
  return upPartOf(text);
}

export function readMigrations(given: string): Migrations {
  if (existsSync(join(given, 'plan.json')))
    throw new InputError(`${given} is a workload already. Give the database that it came from.`, 'source');
  const places = USUAL_PLACES.map((place) => join(given, place));
  const folder = places.find((place) => filesUnder(place).some(isSql)) ?? given;
  const paths = filesUnder(folder);
  const { run, unread } = inOrder(paths);
  if (run.length === 0) throw refusal(folder, paths);
  const setup = run.map((path) => `${originLine(path, 1)}\n${textOf(join(folder, path))}`).join('\n;\n');
  return { dialect: declaredDialect(folder) ?? dialectOfSql(setup), setup, count: run.length, unread };
}
