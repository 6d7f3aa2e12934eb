import { spawnSync } from 'node:child_process';
import { bringPrerequisites } from './prerequisites.ts';
import { ROOT, runNode } from './tools.ts';

const SCREEN = '-screen 0 1920x1200x24';

/** On Linux, always under a display of its own, so that no window of the user's gets the keys or the clipboard. */
export function underDisplay(
  script: string,
  words: string[],
  programs: Record<string, string> = { wrk: 'wrk' },
): boolean {
  bringPrerequisites(programs);
  const env = { ...process.env, KILOHERTZ_LAUNCHER_PID: undefined, WAYLAND_DISPLAY: undefined };
  const passed =
    process.platform === 'linux'
      ? spawnSync('xvfb-run', ['--auto-servernum', `--server-args=${SCREEN}`, process.execPath, script, ...words], {
          cwd: ROOT,
          stdio: 'inherit',
          env,
        }).status === 0
      : runNode([script, ...words]);
  if (!passed) process.exitCode = 1;
  return passed;
}
