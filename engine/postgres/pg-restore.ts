import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { unique } from '../../core/base/collections.ts';
import { likelyFolders, programPath, type Programs } from './programs.ts';

const majorOf = (path: string): number =>
  parseInt(/\d+/.exec(spawnSync(path, ['--version'], { encoding: 'utf8' }).stdout ?? '')?.[0] ?? '0');

/** The newest, which reads the archives of every older pg_dump too. */
export function findPgRestore(chosen: Programs | undefined): string | undefined {
  return unique([...(chosen ? [chosen.folder] : []), ...likelyFolders()])
    .map((folder) => programPath({ folder }, 'pg_restore'))
    .filter((path) => existsSync(path))
    .map((path) => ({ path, major: majorOf(path) }))
    .sort((a, b) => b.major - a.major)[0]?.path;
}
