// Fetches a major version of PostgreSQL from conda-forge, which needs no root.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { clockMs } from '../../core/base/clock.ts';
import { InputError } from '../../core/base/errors.ts';
import { formatTimeSpan } from '../../core/base/format.ts';
import { oneLine } from '../../core/base/text.ts';
import type { Caller } from '../../core/contracts/engine.ts';
import { FETCHED_MARK, fetchedFolder, programsIn, type Programs } from './programs.ts';

const FETCHERS = ['micromamba', 'mamba', 'conda'];
const PROGRESS_EVERY_MS = 5000;
const LONGEST_REASON = 300;

export const HOW_TO_GET_A_FETCHER =
  'Install micromamba, which needs no root: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html';

export const findFetcher = (): string | undefined =>
  FETCHERS.find((name) => spawnSync(name, ['--version'], { shell: process.platform === 'win32' }).status === 0);

/** A conda environment cannot be moved, so it is made in its place, and marked once it is whole. */
export async function fetchPostgres(major: number, fetcher: string, { signal, emit }: Caller): Promise<Programs> {
  const prefix = fetchedFolder(major);
  const startMs = clockMs();
  const say = (): void => {
    const activity = `Fetching PostgreSQL ${major} from conda-forge, ${formatTimeSpan(clockMs() - startMs)} so far`;
    void emit({ type: 'progress', activity, share: 0 });
  };
  const ticking = setInterval(say, PROGRESS_EVERY_MS);
  let said = '';
  try {
    say();
    rmSync(prefix, { recursive: true, force: true });
    mkdirSync(dirname(prefix), { recursive: true });
    const words = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel=conda-forge'];
    const child = spawn(fetcher, [...words, `postgresql=${major}`], {
      stdio: ['ignore', 'pipe', 'pipe'],
      windowsHide: true,
    });
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding('utf8').on('data', (text: string) => (said += text));
    const stop = (): boolean => child.kill();
    signal.addEventListener('abort', stop);
    const [code] = (await once(child, 'close').finally(() => signal.removeEventListener('abort', stop))) as [
      number | null,
    ];
    signal.throwIfAborted();
    const programs = code === 0 && (programsIn(join(prefix, 'bin')) ?? programsIn(join(prefix, 'Library', 'bin')));
    if (!programs)
      throw new InputError(
        `${fetcher} could not fetch PostgreSQL ${major}: ${oneLine(said.slice(-LONGEST_REASON)) || 'it gave no reason'}. Check the network and the free space and try again, or install that version yourself.`,
        'databases',
      );
    writeFileSync(join(programs.folder, FETCHED_MARK), '');
    return programs;
  } catch (error) {
    rmSync(prefix, { recursive: true, force: true });
    throw error;
  } finally {
    clearInterval(ticking);
  }
}
