// The user's own ssh, so that their config, keys, agent, jump hosts and host-key checks all apply.
import { spawn } from 'node:child_process';
import { shellWord } from '../../core/plan/command.ts';
import type { SshHost } from '../../core/plan/machines.ts';
import { userPath } from '../paths.ts';
import type { Transport } from './agent.ts';

/** It keeps the terminal, to ask for a pass phrase. On Windows, hiding its window would take that away. */
export function sshLaunch(
  words: string[],
  platform: string,
  hasTerminal: boolean,
): [program: string, words: string[], options: { windowsHide?: boolean }] {
  if (platform === 'win32') return ['ssh', words, { windowsHide: !hasTerminal }];
  // Ctrl-C is ours to pass on.
  return ['/bin/sh', ['-c', 'trap "" INT; exec ssh "$@"', 'sh', ...words], {}];
}

export function overSsh({ name, user, host, port }: SshHost, config: string | undefined): Transport {
  const own = [
    ...(config ? ['-F', userPath(config)] : []),
    ...(user ? ['-l', user] : []),
    ...(port ? ['-p', port] : []),
  ];
  // On a terminal, the time to connect may include somebody typing a code for a jump host.
  const options = [
    'RemoteCommand=none',
    'ServerAliveInterval=10',
    ...(process.stderr.isTTY ? [] : ['ConnectTimeout=15']),
  ];
  const words = [...own, '-T', ...options.flatMap((option) => ['-o', option]), '--', host, 'sh'];
  return {
    name,
    process: spawn(...sshLaunch(words, process.platform, Boolean(process.stderr.isTTY))),
    advice: `Check that "${['ssh', ...own, host].map(shellWord).join(' ')}" gives a shell.`,
  };
}
