// Several machines on this one, in namespaces that reach each other and nothing else. Each has its own network, name,
// clock and processes, and an ordinary user with a home of its own. All of it ends when its input closes, so even a test
// that is killed leaves nothing.
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findPrograms, programPath } from '../../engine/postgres/programs.ts';
import { descendantsOf, ROOT, until } from './sandbox.ts';

const OUR_ADDRESS = '10.77.0.1';
const AS_USER = ['unshare', '--user', '--map-user=1000', '--map-group=1000'];
const SYSTEM_PATH = '/usr/sbin:/usr/bin:/sbin:/bin';
const SKEW_SECONDS = 7777;

export const quoted = (word) => `'${String(word).replaceAll("'", "'\\''")}'`;

export async function startNetwork(box) {
  const holders: ChildProcess[] = [];
  /** Runs `script`, and keeps its namespaces until it is let go. */
  async function hold(command, script) {
    const holder = spawn(command[0], [...command.slice(1), 'sh', '-ec', `${script}\necho up; read nothing`], {
      env: { PATH: SYSTEM_PATH },
    });
    holders.push(holder);
    let said = '';
    holder.stderr.on('data', (text) => (said += text));
    const ended = once(holder, 'exit').then(() => Promise.reject(new Error(`Cannot make a namespace: ${said}`)));
    await Promise.race([once(holder.stdout, 'data'), ended]);
    return Object.assign(holder, { said: () => said });
  }
  function account(name) {
    const home = box.path(name, 'home');
    for (const folder of [home, box.path(name, 'tmp'), box.path(name, 'bin')]) mkdirSync(folder, { recursive: true });
    writeFileSync(box.path(name, 'passwd'), `root:x:0:0::/:/bin/sh\ntester:*:1000:1000::${home}:/bin/sh\n`);
    return `mount --bind ${quoted(box.path(name, 'passwd'))} /etc/passwd; ip link set lo up`;
  }

  const ours = await hold(
    ['unshare', '--user', '--map-root-user', '--net', '--mount'],
    `${account('ours')}; ip link add switch type bridge; ip address add ${OUR_ADDRESS}/24 dev switch; ip link set switch up`,
  );
  const enter = ['nsenter', `--target=${ours.pid}`, '--user', '--net', '--mount', '--preserve-credentials'];
  const inOurs = (command, options = {}) =>
    execFileSync(enter[0], [...enter.slice(1), ...command], { encoding: 'utf8', stdio: 'pipe', ...options });
  const ip = (line) => inOurs(['ip', ...line.split(' ')], { env: { PATH: SYSTEM_PATH } });

  const key = box.path('key');
  for (const file of [key, box.path('host-key')]) execFileSync('ssh-keygen', ['-qt', 'ed25519', '-N', '', '-f', file]);
  const sshConfig = box.path(box.write('ssh-config', ''));
  box.write('known-hosts', `[10.77.0.*]:2222 ${box.read('host-key.pub')}`);
  const aliases = [];
  const writeConfig = () =>
    writeFileSync(
      sshConfig,
      `${aliases.join('\n')}
      Host *
        Port 2222
        IdentityFile "${key}"
        IdentitiesOnly yes
        IdentityAgent none
        UserKnownHostsFile "${box.path('known-hosts')}"
        GlobalKnownHostsFile none
        StrictHostKeyChecking yes
        BatchMode yes\n`,
    );

  /** A machine that runs `command` as its user. */
  async function machine(name, command: (address: string) => string) {
    const number = holders.length + 1;
    const address = `10.77.0.${number}`;
    const spaces = ['--net', '--uts', '--pid', '--fork', '--kill-child', '--mount-proc', '--time'];
    const holder = await hold(
      [...enter, 'unshare', ...spaces, `--monotonic=${number * SKEW_SECONDS}`],
      `${account(name)}; hostname ${name}; echo made; read linked
      ip address add ${address}/24 dev eth0; ip link set eth0 up
      ${AS_USER.join(' ')} sh -ec ${quoted(command(address))} >&2 &`,
    );
    ip(`link add cable${number} type veth peer name eth0 netns ${holder.pid}`);
    ip(`link set cable${number} master switch up`);
    holder.stdin.write('\n');
    return {
      name,
      address,
      path: (...parts) => box.path(name, ...parts),
      says: (pattern, timeoutMs?) =>
        until(() => pattern.test(holder.said()), timeoutMs).catch(() => {
          throw new Error(`${name} never said ${pattern}: ${holder.said().slice(-3000)}`);
        }),
      /** Nothing is closed or refused: whatever is sent is lost. */
      cut: () => ip(`link set cable${number} nomaster`),
      mend: () => ip(`link set cable${number} master switch`),
      /** Those of Kilohertz, with any PostgreSQL that it started. */
      processes: () =>
        descendantsOf(holder.pid).filter(({ command }) => /^\S*node\S* .*\/dist\/|^\S*postgres\b/.test(command)),
      leftovers: () => readdirSync(box.path(name, 'tmp')),
    };
  }

  /** `programs` are shell scripts that come before the real ones on its PATH. */
  async function host(name, { programs = {}, options = '' } = {}) {
    const made = await machine(name, (address) => {
      for (const [program, script] of Object.entries(programs))
        writeFileSync(box.path(name, 'bin', program), `#!/bin/sh\n${script as string}\n`, { mode: 0o755 });
      const path = [box.path(name, 'bin'), dirname(process.execPath), findPrograms().folder, SYSTEM_PATH].join(':');
      const config = box.write(
        join(name, 'sshd-config'),
        `ListenAddress ${address}:2222
        HostKey "${box.path('host-key')}"
        AuthorizedKeysFile "${key}.pub"
        StrictModes no
        PidFile none
        SetEnv "PATH=${path}" "TMPDIR=${box.path(name, 'tmp')}"\n`,
      );
      aliases.push(`Host ${name}\n  HostName ${address}\n  ${options}`);
      return `exec /usr/sbin/sshd -D -e -f ${quoted(box.path(config))}`;
    });
    writeConfig();
    await made.says(/Server listening/);
    return { ...made, url: `ssh://${name}` };
  }

  /** A server that plays the user's own, and asks for a password. */
  async function database() {
    const program = (name) => programPath(findPrograms(), name);
    const [data, password] = [box.path('db', 'data'), 'not-for-any-log'];
    const made = await machine('db', (address) =>
      [
        `echo ${password} > ${quoted(`${data}.secret`)}`,
        `${program('initdb')} -N -U app -A scram-sha-256 --pwfile=${quoted(`${data}.secret`)} ${quoted(data)}`,
        `echo 'host all all 10.77.0.0/24 scram-sha-256' >> ${quoted(join(data, 'pg_hba.conf'))}`,
        // Not System V's or POSIX's shared memory, which would outlive it.
        `exec unshare -Uc --ipc ${program('postgres')} -D ${quoted(data)} -h ${address} -k '' -F -c dynamic_shared_memory_type=mmap`,
      ].join('\n'),
    );
    await made.says(/ready to accept connections/);
    const url = `postgres://app:${password}@${made.address}/postgres`;
    const sql = (text) => inOurs([program('psql'), '-XAtc', text, url], { env: { PATH: SYSTEM_PATH } }).trim();
    return { ...made, url, password, sql };
  }

  const asUs = [...enter, `--wd=${box.path()}`, ...AS_USER];
  return {
    machine,
    host,
    database,
    inOurs,
    sshConfig,
    asUser: AS_USER,
    /** For the PATH of a program outside this network. Its ssh is the real one, run inside. */
    sshFolder() {
      const script = `#!/bin/sh\nPATH=${SYSTEM_PATH}\nexec ${asUs.map(quoted).join(' ')} ssh "$@"\n`;
      writeFileSync(box.path('ours', 'bin', 'ssh'), script, { mode: 0o755 });
      return box.path('ours', 'bin');
    },
    /** Options for a sandbox's commands, which then run on our machine of this network. */
    here: {
      command: [...asUs, process.execPath, join(ROOT, 'dist/cli.js')],
      env: { HOME: box.path('ours', 'home'), KUBECONFIG: box.path('kubeconfig') },
    },
    async close() {
      const live = holders.filter((holder) => holder.exitCode === null && holder.signalCode === null);
      await Promise.all(live.map((holder) => (holder.stdin.end(), once(holder, 'exit'))));
    },
  };
}
