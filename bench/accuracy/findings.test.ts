// Real workloads that must raise a finding, or none. Whether they do depends on the machine's speed.
import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from '../../e2e/support/app.ts';
import { BRIEF } from '../../e2e/support/sandbox.ts';

const CORES = availableParallelism();
const once = (duration) => ['--duration', duration, '--repeats', '1'];
const own = (box, script, setup = 'CREATE TABLE t (n int)') => [
  '--script',
  box.write('script.sql', script),
  '--setup',
  box.write('setup.sql', setup),
];

const PROVOCATIONS = {
  'cpu-bound': () => ['--workload', 'read-post', '--clients', String(CORES * 2), ...once('700ms')],
  'client-bound': () => [
    '--workload',
    'select-1',
    '--db',
    'postgres',
    '--driver',
    'stock',
    '--threads',
    '1',
    '--clients',
    '32',
    ...once('1s'),
  ],
  drift: () => [
    '--workload',
    'read-and-comment',
    '-D',
    'comment_rate=1',
    '--clients',
    '1',
    '--warmup',
    '0ms',
    ...once('1500ms'),
  ],
  starved: (box) => [...own(box, 'BEGIN IMMEDIATE;\n\\sleep 2 ms\nCOMMIT;'), '--clients', '16', ...once('700ms')],
  // A batch takes 0.35 s, so the window holds two or three, and kHz is 0.1 or 0.15 where the truth is between.
  'short-window': () => [
    ...['--workload', 'insert-user', '--db', 'postgres', '--latency', '7ms', '--clients', '1'],
    ...['--access', 'write-behind', '--queue-batch', '50', '--queue-capacity', '100', ...once('1s')],
  ],
  'wal-growth': () => ['--workload', 'write-post', '--clients', '4', ...once('2s')],
};

for (const [code, words] of Object.entries(PROVOCATIONS)) {
  test(`${code} is found`, async ({ box }) => {
    const { findings } = await box.run(words(box));
    expect(findings.filter((finding) => finding.code === code)).toHaveLength(1);
  });
}

test('noisy is found when other programs use the CPU', async ({ box }) => {
  const hogs = Array.from({ length: CORES }, () =>
    spawn(process.execPath, ['-e', 'for (const end = Date.now() + 20000; Date.now() < end; );']),
  );
  try {
    const [point] = await box.points([...own(box, '\\sleep 5 ms'), '--clients', '1', ...once('500ms')]);
    expect(point.findings).toContain('noisy');
  } finally {
    for (const hog of hogs) hog.kill();
  }
});

test('a pause stays out of the latencies', async ({ box }) => {
  const running = box.start([
    'run',
    '--workload',
    'select-1',
    '--clients',
    '1',
    '--warmup',
    '0ms',
    ...once('2s'),
    '--format',
    'json',
  ]);
  await running.says(/left/);
  await delay(700);
  running.child.kill('SIGSTOP');
  await delay(800);
  running.child.kill('SIGCONT');
  const { findings, samples } = JSON.parse((await running.ended).stdout);
  expect(findings.map(({ code }) => code)).toContain('interrupted');
  expect(samples).toHaveLength(1);
  expect(samples[0].latency.maxMs).toBeLessThan(500);
});

test('healthy runs, flat out and at a rate, have none of them', async ({ box }) => {
  const words = [
    ...own(box, 'INSERT INTO t VALUES (1);\n\\sleep 5 ms'),
    '--db',
    'sqlite',
    '--db',
    'postgres',
    '--durability',
    'relaxed',
    '--set',
    'work_mem=8192kB',
    '--access',
    'rwlock',
    '--clients',
    '3',
    ...once('1s'),
  ];
  expect((await box.run(words)).findings).toEqual([]);
  expect((await box.run([...words, '--rate', '100'])).findings).toEqual([]);
});

test('the answer names a winner only with enough repeats, and prices the goal', async ({ box }) => {
  const words = ['run', '--workload', 'select-1', '--db', 'sqlite', '--db', 'postgres', '--clients', '1', ...BRIEF];
  const prose = async (more) => (await box.ok([...words, ...more])).replace(/\s+/g, ' ');
  expect(await prose([])).toMatch(/Naming a winner needs 4 repeats.*operations a day/);
  const text = await prose(['--repeats', '4', '--target-rate', '150000', '--price', '100']);
  expect(text).toMatch(/SQLite is [\d.]+× as fast as PostgreSQL/);
  expect(text).toMatch(
    /SQLite meets the goal with [\d.]+× the target.*per million operations.*PostgreSQL misses the target/,
  );
});
