// Runs the tests tagged @versions on the oldest PostgreSQL that we support and on the newest.
import { serverCanEnter } from '../engine/postgres/local-server.ts';
import { likelyFolders, OLDEST_MAJOR, programPath, programsIn, type Programs } from '../engine/postgres/programs.ts';
import { bringFromConda } from './conda.ts';
import { endToEndTests, report } from './test.ts';

const NEWEST_MAJOR = 18;

const bringPostgres = (major: number): Programs =>
  bringFromConda(`PostgreSQL ${major}`, [`postgresql=${major}`], (bin) =>
    [...likelyFolders(), bin]
      .map(programsIn)
      .find((programs) => programs && parseInt(programs.version) === major && serverCanEnter(programs.folder)),
  );

/** `words` are filters on the names of test files. A skipped test counts as failed, and so does a run of none. */
export function testVersions(words: string[]): void {
  const versions = [OLDEST_MAJOR, NEWEST_MAJOR].map(bringPostgres);
  process.env.KILOHERTZ_TEST_PSQL = programPath(versions.at(-1)!, 'psql');
  const tallies = versions.map(({ folder, version }) => {
    console.log(`\nPostgreSQL ${version}`);
    process.env.KILOHERTZ_POSTGRES_BIN = folder;
    return endToEndTests('--grep=@versions', words);
  });
  report(tallies);
}
