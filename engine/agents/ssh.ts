// The user's own ssh, so that their config, keys, agent, jump hosts and host-key checks all apply.
import { spawn } from 'node:child_process';
import { shellWord } from '../../core/plan/command.ts';
import type { SshHost } from '../../core/plan/machines.ts';
import { userPath } from '../paths.ts';
import type { Transport } from './agent.ts';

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
    // It keeps the terminal, to ask for a pass phrase, but Ctrl-C is ours to pass on.
    process:
      process.platform === 'win32'
        ? spawn('ssh', words, { windowsHide: true })
        : spawn('/bin/sh', ['-c', 'trap "" INT; exec ssh "$@"', 'sh', ...words]),
    advice: `Check that "${['ssh', ...own, host].map(shellWord).join(' ')}" gives a shell.`,
  };
}
