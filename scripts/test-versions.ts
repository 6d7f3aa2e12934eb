// Runs the tests tagged @versions on the oldest PostgreSQL that we support and on the newest.
import { MAJORS } from '../core/databases/target.ts';
import { fetchPostgres } from '../engine/postgres/fetch.ts';
import { findVersion, programPath, type Programs } from '../engine/postgres/programs.ts';
import { endToEndTests, report } from './test.ts';

const CALLER = { signal: new AbortController().signal, emit: (): void => {} };

/** `words` are filters on the names of test files. A skipped test counts as failed, and so does a run of none. */
export async function testVersions(words: string[]): Promise<void> {
  const versions: Programs[] = [];
  for (const major of [MAJORS.oldest, MAJORS.newest])
    versions.push(findVersion(major) ?? (await fetchPostgres(major, 'micromamba', CALLER)));
  process.env.KILOHERTZ_TEST_PSQL = programPath(versions.at(-1)!, 'psql');
  const tallies = versions.map(({ folder, version }) => {
    console.log(`\nPostgreSQL ${version}`);
    process.env.KILOHERTZ_POSTGRES_BIN = folder;
    return endToEndTests('--grep=@versions', words);
  });
  report(tallies);
}
