// Runs the tests tagged @versions on the oldest PostgreSQL that we support and on the newest.
import { spawnSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { serverCanEnter } from '../engine/postgres/local-server.ts';
import { likelyFolders, OLDEST_MAJOR, programPath, programsIn, type Programs } from '../engine/postgres/programs.ts';
import { endToEndTests, report } from './test.ts';

const NEWEST_MAJOR = 18;

/** Root's servers run as nobody, who is usually kept out of root's home. */
function cacheFolder(): string {
  const own = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  return join(serverCanEnter(existsSync(own) ? own : dirname(own)) ? own : '/var/cache', 'kilohertz');
}

function bringPostgres(major: number): Programs {
  const prefix = join(cacheFolder(), `postgresql-${major}`);
  const find = (folders: string[]): Programs | undefined =>
    folders
      .map(programsIn)
      .find((programs) => programs && parseInt(programs.version) === major && serverCanEnter(programs.folder));
  const installed = find([...likelyFolders(), join(prefix, 'bin')]);
  if (installed) return installed;

  console.error(`Taking PostgreSQL ${major} from conda-forge, once, into ${prefix}.`);
  const from = ['--override-channels', '--channel=conda-forge', `postgresql=${major}`];
  rmSync(prefix, { recursive: true, force: true });
  const { status } = spawnSync('micromamba', ['create', '--yes', '--quiet', `--prefix=${prefix}`, ...from], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const fetched = status === 0 && find([join(prefix, 'bin')]);
  if (fetched) return fetched;
  rmSync(prefix, { recursive: true, force: true });
  console.error(
    `PostgreSQL ${major} is not installed, and micromamba could not fetch it. Install micromamba, or install PostgreSQL ${major} and put its bin folder on the PATH.`,
  );
  process.exit(1);
}

/** `words` are filters on the names of test files. A skipped test counts as failed, and so does a run of none. */
export function testVersions(words: string[]): void {
  const versions = [OLDEST_MAJOR, NEWEST_MAJOR].map(bringPostgres);
  process.env.KILOHERTZ_TEST_PSQL = programPath(versions.at(-1)!, 'psql');
  const tallies = versions.map(({ folder, version }) => {
    console.log(`\nPostgreSQL ${version}`);
    process.env.KILOHERTZ_POSTGRES_BIN = folder;
    return endToEndTests(['--grep=@versions', ...words]);
  });
  report(tallies);
}
