import { spawnSync } from 'node:child_process';
import { existsSync, globSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { groupsOf } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import { MAJORS } from '../../core/databases/target.ts';
import { nodeEnvironment, userPath } from '../paths.ts';
import { cacheFolder } from './account.ts';

/** In the folder of a version that was fetched, once it is whole. */
export const FETCHED_MARK = '.kilohertz-fetched';
const SUFFIX = process.platform === 'win32' ? '.exe' : '';

const USUAL_FOLDERS = [
  '/usr/lib/postgresql/*/bin',
  '/usr/pgsql-*/bin',
  '/usr/local/pgsql/bin',
  '/opt/homebrew/opt/postgresql*/bin',
  '/usr/local/opt/postgresql*/bin',
  '/home/linuxbrew/.linuxbrew/opt/postgresql*/bin',
  '/Applications/Postgres.app/Contents/Versions/*/bin',
  join(homedir(), 'Applications/Postgres.app/Contents/Versions/*/bin'),
  '/Library/PostgreSQL/*/bin',
  `${(process.env.ProgramFiles ?? 'C:/Program Files').replaceAll('\\', '/')}/PostgreSQL/*/bin`,
];

export interface Programs {
  folder: string;
  version: string;
}

export const programPath = ({ folder }: Pick<Programs, 'folder'>, name: string): string => join(folder, name + SUFFIX);

/** The user's PG* variables must not steer our own server. With no locale at all, PostgreSQL on macOS will not start. */
export const programEnvironment = (): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(Object.entries(nodeEnvironment()).filter(([name]) => !name.startsWith('PG'))),
  LC_ALL: 'C',
});

const versions = new Map<string, string | undefined>();

/** A run asks several times, and each start of the program takes 10 ms. */
function versionOf(program: string): string | undefined {
  const build = `${program} ${statSync(program).ctimeMs}`;
  if (!versions.get(build))
    versions.set(build, /\d+(\.\d+)?/.exec(spawnSync(program, ['--version'], { encoding: 'utf8' }).stdout ?? '')?.[0]);
  return versions.get(build);
}

export function programsIn(folder: string): Programs | undefined {
  if (!['postgres', 'initdb'].every((name) => existsSync(programPath({ folder }, name)))) return undefined;
  const version = versionOf(programPath({ folder }, 'postgres'));
  return version && parseInt(version) >= MAJORS.oldest
    ? { folder: dirname(realpathSync(programPath({ folder }, 'postgres'))), version }
    : undefined;
}

export function* likelyFolders(): Generator<string> {
  yield* (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const configured = spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim();
  if (configured) yield configured;
  const newestFirst = (a: string, b: string): number => b.localeCompare(a, 'en', { numeric: true });
  for (const pattern of USUAL_FOLDERS) yield* globSync(pattern).sort(newestFirst);
  const cwd = cacheFolder();
  const marks = globSync(`postgresql-*/{bin,Library/bin}/${FETCHED_MARK}`, { cwd });
  yield* marks.map((mark) => dirname(join(cwd, mark))).sort(newestFirst);
}

export const fetchedFolder = (major: number): string => join(cacheFolder(), `postgresql-${major}`);

export const isFetched = ({ folder }: Programs): boolean => existsSync(join(folder, FETCHED_MARK));

/** One for each major version, the one that a search would find first. */
export function installedVersions(chosen?: string): Programs[] {
  if ((chosen ?? process.env.KILOHERTZ_POSTGRES_BIN) === 'none') return [];
  const all = [findPrograms(chosen), ...[...likelyFolders()].map(programsIn)].filter((each) => each !== undefined);
  return groupsOf(all, ({ version }) => parseInt(version)).map(([first]) => first);
}

export const findVersion = (major: number, chosen?: string): Programs | undefined =>
  installedVersions(chosen).find(({ version }) => parseInt(version) === major);

/** `chosen`, or else KILOHERTZ_POSTGRES_BIN, replaces the search. `none` means: behave as if none were installed. */
export function findPrograms(chosen = process.env.KILOHERTZ_POSTGRES_BIN): Programs | undefined {
  if (chosen === 'none') return undefined;
  if (chosen) {
    const programs = programsIn(userPath(chosen)) ?? programsIn(join(userPath(chosen), 'bin'));
    if (programs) return programs;
    throw new InputError(
      `${chosen} does not hold postgres and initdb, version ${MAJORS.oldest} or later. Choose PostgreSQL's bin folder.`,
      'postgresBin',
    );
  }
  for (const folder of likelyFolders()) {
    const programs = programsIn(folder);
    if (programs) return programs;
  }
  return undefined;
}

export function installAdvice(): string {
  if (process.platform === 'darwin') return 'Install it with "brew install postgresql@17", or get Postgres.app.';
  if (process.platform === 'win32') return 'Install it with "winget install PostgreSQL.PostgreSQL.17".';
  if (existsSync('/etc/fedora-release') || existsSync('/etc/redhat-release'))
    return 'Install it with "sudo dnf install postgresql-server postgresql-contrib".';
  return existsSync('/etc/arch-release')
    ? 'Install it with "sudo pacman -S postgresql".'
    : 'Install it with "sudo apt install postgresql".';
}

export function findPgbench(postgresBin: string | undefined): string | undefined {
  const programs = findPrograms(postgresBin);
  return programs && existsSync(programPath(programs, 'pgbench')) ? programPath(programs, 'pgbench') : undefined;
}
