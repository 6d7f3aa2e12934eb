// Runs the user's command as if they had run it themselves.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { constants } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import { codeOf, InputError } from '../core/base/errors.ts';
import { reasonOf } from '../engine/documents/files.ts';
import { commandEnvironment } from '../engine/recording/command.ts';

const KEPT_CHARACTERS = 4000;
const GRACE_MS = 10_000;
const FROM_THE_KEYBOARD = ['SIGINT', 'SIGQUIT'];
const PASSED_ON = [...FROM_THE_KEYBOARD, 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'] as NodeJS.Signals[];
const isWindows = process.platform === 'win32';

async function exitCodeOf(child: ChildProcess, name: string): Promise<number> {
  const [code, signal] = (await once(child, 'exit').catch((error: unknown) => {
    const reason = codeOf(error) === 'ENOENT' ? 'there is no such program' : reasonOf(error);
    throw new InputError(`Cannot run ${name}: ${reason}. Check the command.`, 'command');
  })) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}

/** It has our input, output and signals. */
export async function runInOurPlace(words: readonly string[], additions: NodeJS.ProcessEnv): Promise<number> {
  const [program = '', ...rest] = words;
  const options = { env: commandEnvironment(additions), stdio: 'inherit' } as const;
  // Only its shell finds npm.cmd and the like.
  const child = isWindows
    ? spawn(words.map((word) => (/[\s"&|<>^]/.test(word) ? `"${word.replaceAll('"', '""')}"` : word)).join(' '), {
        ...options,
        shell: true,
      })
    : spawn(program, rest, options);
  // A terminal tells the command itself, and to many servers a second Ctrl-C means "do not clean up".
  const hasTerminal = isWindows || process.stdin.isTTY || process.stdout.isTTY || process.stderr.isTTY;
  for (const signal of PASSED_ON)
    process.on(signal, () => (hasTerminal && FROM_THE_KEYBOARD.includes(signal)) || child.kill(signal));
  return exitCodeOf(child, program);
}

/** For the window, which has no terminal. `signal` is its Ctrl-C, and `show` gets the end of its output. */
export async function runInShell(
  line: string,
  folder: string | undefined,
  additions: NodeJS.ProcessEnv,
  signal: AbortSignal,
  show: (output: string) => void,
): Promise<number> {
  if (folder !== undefined && !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new InputError(`${folder} is not a folder. Choose the application's.`, 'folder');
  signal.throwIfAborted();
  const options = { cwd: folder, env: commandEnvironment(additions), detached: !isWindows, windowsHide: true };
  // An app that Finder opened lacks the user's PATH.
  const child =
    process.platform === 'darwin'
      ? spawn(process.env.SHELL ?? '/bin/zsh', ['-lc', line], options)
      : spawn(line, { ...options, shell: true });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output = (output + stripVTControlCharacters(text)).slice(-KEPT_CHARACTERS);
      show(output);
    });
  }

  function tellAll(name: NodeJS.Signals): void {
    try {
      if (isWindows) spawn('taskkill', ['/pid', String(child.pid), '/t', '/f'], { windowsHide: true });
      else process.kill(-child.pid!, name);
    } catch {
      // All of them have ended.
    }
  }
  let force: NodeJS.Timeout | undefined;
  const interrupt = (): void => {
    tellAll('SIGINT');
    force = setTimeout(() => tellAll('SIGKILL'), GRACE_MS);
  };
  signal.addEventListener('abort', interrupt);
  // Its output closes only once all that the shell started has ended.
  const closed = new Promise((resolve) => child.on('close', resolve));
  try {
    const code = await exitCodeOf(child, line);
    await closed;
    return code;
  } finally {
    signal.removeEventListener('abort', interrupt);
    clearTimeout(force);
  }
}
