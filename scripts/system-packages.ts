// Installs Debian packages: unasked only as root or in CI, and otherwise only after a yes on a terminal.
import { spawnSync } from 'node:child_process';
import { readSync } from 'node:fs';
import { isatty } from 'node:tty';

/** Debian's own switch. Without it, installing the server would open this machine's port 22. */
const SSHD_OFF = '/etc/ssh/sshd_not_to_be_run';

/** A program must start. One that is given with its own arguments must also succeed. */
export function isInstalled(command: string): boolean {
  const [program = '', ...words] = command.split(' ');
  const { error, status } = spawnSync(program, words.length > 0 ? words : ['--version'], { stdio: 'ignore' });
  return !error && (words.length === 0 || status === 0);
}

function agrees(question: string): boolean {
  if (!isatty(0) || !isatty(2)) return false;
  process.stderr.write(`${question} [y/N] `);
  const answer = Buffer.alloc(80);
  return /^y(es)?$/i.test(answer.toString('utf8', 0, readSync(0, answer)).trim());
}

/** What goes before a command to run it as root, or undefined without the user's leave. */
function wayToRoot(packages: string[]): string[] | undefined {
  if (process.getuid?.() === 0) return [];
  if (!/^(|0|false)$/i.test(process.env.CI ?? '')) return ['sudo', '-n'];
  return agrees(`These are missing: ${packages.join(', ')}. Install them with sudo apt-get?`) ? ['sudo'] : undefined;
}

/** Returns once nothing is missing. Otherwise it prints the one command that installs the rest, and exits. */
export function bringPackages(findMissing: () => string[]): void {
  let missing = findMissing();
  if (missing.length === 0) return;
  const hasApt = isInstalled('apt-get');
  const asRoot = hasApt && wayToRoot(missing);
  if (asRoot) {
    const apt = (...words: string[]): unknown =>
      spawnSync('env', [...asRoot, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...words], {
        stdio: ['ignore', 'ignore', 'inherit'],
      });
    console.error(`Installing ${missing.join(', ')}.`);
    if (missing.includes('openssh-server')) {
      console.error(`The ssh service stays off, here and after a restart, until you remove ${SSHD_OFF}.`);
      spawnSync('env', [...asRoot, 'install', '-D', '--mode=644', '/dev/null', SSHD_OFF], { stdio: 'inherit' });
    }
    apt('update');
    // Asked again, since a package's name may depend on the lists just fetched.
    apt('install', '-y', '--no-install-recommends', ...findMissing());
    missing = findMissing();
    if (missing.length === 0) return;
  }
  const advice = hasApt
    ? `Run: sudo apt-get install ${missing.join(' ')}`
    : "Those are Debian's names. Install them with your package manager.";
  console.error(`These are missing: ${missing.join(', ')}. ${advice}`);
  process.exit(1);
}
