// Every npm script starts here: it installs the dependencies if they are missing or stale, then runs the task.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { undoTemporaryLink } from './git-install.mjs';
import { continueAs } from './runtime.mjs';

const root = new URL('..', import.meta.url);
const stamp = new URL('node_modules/.kilohertz-installed', root);
const wanted = createHash('sha256')
  .update(readFileSync(new URL('package-lock.json', root)))
  .digest('hex');
if (process.argv[2] === 'prepare') undoTemporaryLink(fileURLToPath(root));
// During `npm install`, npm has just done the installing, except for a global install from git.
const npmJustInstalled = process.argv[2] === 'prepare' && existsSync(new URL('node_modules/vite', root));

if (!npmJustInstalled && !(existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted)) {
  console.error('Installing dependencies.');
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(global|prefix|location|omit|dry_run|force)$/i.test(name),
  );
  const { status } = spawnSync(
    'npm ci --ignore-scripts --include=dev --include=optional --no-audit --no-fund --loglevel=error',
    {
      cwd: root,
      shell: true,
      stdio: ['ignore', 2, 2],
      env: Object.fromEntries(inherited),
    },
  );
  if (status !== 0) process.exit(1);
}
if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted) writeFileSync(stamp, wanted);

continueAs(fileURLToPath(new URL('tasks.ts', import.meta.url)), process.argv.slice(2));
