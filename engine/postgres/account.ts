// PostgreSQL refuses to run as root, so root's servers run as nobody.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

const idOfNobody = (flag: string): number =>
  Number(spawnSync('id', [flag, 'nobody'], { encoding: 'utf8' }).stdout) || 65534;
let nobody: { uid: number; gid: number } | undefined;

export const serverAccount = (): { uid?: number; gid?: number } =>
  process.getuid?.() === 0 ? (nobody ??= { uid: idOfNobody('-u'), gid: idOfNobody('-g') }) : {};

export const serverCanEnter = (folder: string): boolean =>
  process.getuid?.() !== 0 || spawnSync('test', ['-x', folder], { ...serverAccount(), cwd: '/' }).status === 0;

/** For programs that are fetched. Nobody is usually kept out of root's home. */
export function cacheFolder(): string {
  const own = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  return join(serverCanEnter(existsSync(own) ? own : dirname(own)) ? own : '/var/cache', 'kilohertz');
}
