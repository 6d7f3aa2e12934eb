import { EXIT } from './exit.ts';

const LAUNCHER_POLL_MS = 200;

/** Aborts on Ctrl-C, or when the terminal or a supervisor asks us to end. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => controller.abort());
  // On an old Node, the process that the user sees is a launcher, and kill -9 of that should end the run too.
  const launcherPid = Number(process.env.KILOHERTZ_LAUNCHER_PID);
  if (launcherPid)
    setInterval(() => process.ppid !== launcherPid && process.kill(process.pid, 'SIGKILL'), LAUNCHER_POLL_MS).unref();
  return controller.signal;
}

/** Runs `action`, and turns whatever it throws after Ctrl-C into the exit code for that. */
export async function interruptibly(action: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const signal = interruption();
  try {
    await action(signal);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  if (signal.aborted) process.exitCode = EXIT.interrupted;
}
