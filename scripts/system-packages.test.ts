// Against stand-ins for apt-get and sudo, which only write down what they were asked.
import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { sandbox } from '../e2e/support/sandbox.ts';

const APT = ['apt-get -qq update', 'apt-get -qq install -y --no-install-recommends widget'];
const ADVICE = { code: 1, said: expect.stringContaining('Run: sudo apt-get install widget'), calls: [] };

let box;
beforeEach(() => (box = sandbox()));
afterEach(() => box.remove());

/** `typed` is what the user answers, on a real terminal. */
async function bring({ uid = 1000, CI = '', typed, installs = true, name = 'widget' }) {
  mkdirSync(box.path('bin'));
  for (const [name, script] of Object.entries({
    sudo: 'if [ "$1" = -n ]; then shift; echo "sudo -n"; else echo sudo; fi >>calls; exec "$@"',
    install: 'echo "install $*" >>calls',
    'apt-get': `[ "$1" = --version ] || echo "apt-get $*" >>calls; [ "$2" = install ] && ${installs} && touch widget`,
  }))
    chmodSync(box.path(box.write(`bin/${name}`, `#!/bin/sh\n${script}\n`)), 0o755);
  box.write('calls', '');
  box.write(
    'bring.mjs',
    `import { existsSync } from 'node:fs';
    import { bringPackages } from '${new URL('system-packages.ts', import.meta.url)}';
    process.getuid = () => ${uid};
    bringPackages(() => (existsSync('widget') ? [] : ['${name}']));`,
  );
  const line = `"${process.execPath}" bring.mjs`;
  const running = box.start([], {
    command: typed === undefined ? ['sh', '-c', line] : ['script', '-qec', line, '/dev/null'],
    env: { CI, PATH: `${box.path('bin')}:${process.env.PATH}` },
  });
  running.child.stdin.write(`${typed ?? 'y'}\n`);
  const { code, stdout, stderr } = await running.ended;
  expect(existsSync(box.path('widget'))).toBe(code === 0);
  return { code, said: stdout + stderr, calls: box.read('calls').split('\n').filter(Boolean) };
}

test.each([
  ['root installs unasked', { uid: 0 }, { code: 0, calls: APT }],
  ['CI installs unasked', { CI: 'true' }, { code: 0, calls: APT.flatMap((call) => ['sudo -n', call]) }],
  ['a yes on a terminal installs', { typed: 'y' }, { code: 0, calls: APT.flatMap((call) => ['sudo', call]) }],
  ['Enter alone is a no', { typed: '' }, ADVICE],
  ['a yes from a pipe is not consent', {}, ADVICE],
  ['CI=false is not CI', { CI: 'false' }, ADVICE],
  ['a failed install gives the command', { uid: 0, installs: false }, { ...ADVICE, calls: APT }],
])('%s', async (_, who, outcome) => expect(await bring(who)).toMatchObject(outcome));

test('the ssh service is switched off before it is installed', async () => {
  const { calls } = await bring({ uid: 0, name: 'openssh-server' });
  expect([calls[0], calls.at(-1)]).toEqual([
    expect.stringMatching(/^install .* \/etc\/ssh\/sshd_not_to_be_run$/),
    expect.stringMatching(/^apt-get .* openssh-server$/),
  ]);
});
