// Runs the user's own program against the scratch database, and ends all that it started.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { oneLine } from '../../core/base/text.ts';
import type { ChangeError } from '../../core/modes/rehearsal/record.ts';
import { atMost, unlessAborted } from '../os/waiting.ts';
import { userPath } from '../paths.ts';
import { commandEnvironment } from '../recording/command.ts';
import type { Entrance } from './stage.ts';

const KEPT_CHARACTERS = 4000;
const SHOWN_LINES = 3;
/** What it left running may hold its output open. */
const LAST_OUTPUT_MS = 200;

export async function runCommand(
  command: string,
  { environment, secrets }: Entrance,
  signal: AbortSignal,
): Promise<ChangeError | undefined> {
  const isWindows = process.platform === 'win32';
  const child = spawn(command, {
    shell: true,
    cwd: userPath('.'),
    env: commandEnvironment(environment),
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: !isWindows,
    windowsHide: true,
  });
  const said = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name]
      .setEncoding('utf8')
      .on('data', (text: string) => (said[name] = (said[name] + text).slice(-KEPT_CHARACTERS)));
  const closed = once(child, 'close').catch(() => {});
  try {
    const [code, killedBy] = (await unlessAborted(once(child, 'exit'), signal)) as [number | null, string | null];
    if (code === 0) return undefined;
    await atMost(LAST_OUTPUT_MS, closed);
    const lines = (said.stderr.trim() || said.stdout.trim()).split('\n').slice(-SHOWN_LINES).join(' ');
    return {
      code: killedBy ?? `exit code ${code}`,
      message:
        oneLine(
          secrets.reduce((text, secret) => text.replaceAll(secret, '***'), lines),
          600,
        ) || 'It gave no reason',
    };
  } finally {
    endAll(child.pid, isWindows);
  }
}

function endAll(pid: number | undefined, isWindows: boolean): void {
  if (pid === undefined) return;
  if (isWindows) return void spawn('taskkill', ['/pid', `${pid}`, '/t', '/f'], { stdio: 'ignore', windowsHide: true });
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // Its group is empty.
  }
}
