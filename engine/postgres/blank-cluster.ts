// What initdb makes is the same every time, and takes most of a second. So it is made once, and copied.
import { execFile } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { chmodSync, cpSync, mkdirSync, mkdtempSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../core/base/errors.ts';
import { readIfThere } from '../documents/files.ts';
import { giveFolder } from '../os/folders.ts';
import { atMost, unlessAborted } from '../os/waiting.ts';
import { cacheFolder, serverAccount } from './account.ts';
import { programEnvironment, programPath, type Programs } from './programs.ts';

export const SUPERUSER = 'kilohertz';
export const newPassword = (): string => randomBytes(24).toString('hex');

const optionsFor = ({ version }: Programs): string[] => [
  '--no-sync',
  // The C locale sorts by bytes, as SQLite does, and is the same on every machine.
  '--no-locale',
  '--encoding=UTF8',
  '--auth=scram-sha-256',
  // Only from version 18 are they on unless asked, which would slow one side of a comparison.
  ...(parseInt(version) >= 18 ? ['--no-data-checksums'] : []),
  `--username=${SUPERUSER}`,
];

/** Tells one build of PostgreSQL from another, with what initdb takes from the machine. */
export function buildOf(programs: Programs): string {
  const { size, mtimeMs } = statSync(programPath(programs, 'postgres'));
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const facts = JSON.stringify([programs, size, mtimeMs, timeZone, optionsFor(programs)]);
  return createHash('sha256').update(facts).digest('hex').slice(0, 16);
}

async function runInitdb(programs: Programs, dataFolder: string, signal: AbortSignal): Promise<string> {
  const [folder, account, password] = [dirname(dataFolder), serverAccount(), newPassword()];
  const secretFile = join(folder, 'secret');
  writeFileSync(secretFile, password);
  giveFolder(folder, account);
  const initdb = promisify(execFile)(
    programPath(programs, 'initdb'),
    [...optionsFor(programs), `--pwfile=${secretFile}`, dataFolder],
    { ...account, cwd: folder, env: programEnvironment(), windowsHide: true },
  );
  try {
    await unlessAborted(initdb, signal);
    return password;
  } catch (error) {
    initdb.child.kill();
    await atMost(1000, initdb);
    signal.throwIfAborted();
    throw new Error(
      `initdb could not create a local PostgreSQL server: ${(error as { stderr?: string }).stderr?.trim() || messageOf(error)}`,
      { cause: error },
    );
  }
}

function keep(dataFolder: string, password: string, kept: string): void {
  let part: string | undefined;
  try {
    mkdirSync(dirname(kept), { recursive: true });
    part = mkdtempSync(`${kept}.part-`);
    cpSync(dataFolder, join(part, 'data'), { recursive: true });
    writeFileSync(join(part, 'secret'), password);
    renameSync(part, kept);
  } catch {
    // Another process has kept one, or there is nowhere to. Then initdb runs next time too.
    if (part) rmSync(part, { recursive: true, force: true });
  }
}

/** Fills `dataFolder`, whose parent is the server's own. Returns the superuser's password, which is to be changed. */
export async function makeBlankCluster(programs: Programs, dataFolder: string, signal: AbortSignal): Promise<string> {
  const kept = join(cacheFolder(), `initdb-${buildOf(programs)}`);
  const password = readIfThere(join(kept, 'secret'));
  if (!password) {
    const made = await runInitdb(programs, dataFolder, signal);
    keep(dataFolder, made, kept);
    return made;
  }
  cpSync(join(kept, 'data'), dataFolder, { recursive: true });
  chmodSync(dataFolder, 0o700);
  giveFolder(dirname(dataFolder), serverAccount());
  return password;
}
