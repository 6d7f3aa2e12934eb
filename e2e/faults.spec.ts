import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect } from './support/app.ts';
import { test } from './support/postgres.ts';
import { BRIEF, counted, descendantsOf, ROOT, stillAlive, until } from './support/sandbox.ts';

const CLI = [process.execPath, join(ROOT, 'dist/cli.js')];
const TWO_POINTS = [
  '--workload',
  'insert-user',
  '--clients',
  '1,2',
  '--duration',
  '1500ms',
  '--warmup',
  '0ms',
  '--repeats',
  '1',
  '--format',
  'json',
];
const FOREVER = 'WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT count(*) FROM c';
const nextRunWorks = async (box, ...words) =>
  expect((await box.points(['--workload', 'insert-user', '--clients', '1', ...counted(10), ...words]))[0].ops).toBe(10);

/** Returns in the middle of the second of two samples. */
async function midRun(box, ...words) {
  const running = box.startOnTerminal(['run', ...TWO_POINTS, ...words]);
  await running.measures('2 clients');
  return running;
}

async function expectEnding(box, running, code, message) {
  const ended = await running.ended;
  expect(ended).toMatchObject({ code, stderr: expect.stringMatching(message) });
  expect(JSON.parse(ended.stdout).samples.map(({ clients }) => clients)).toEqual([1]);
  expect(box.leftovers()).toEqual([]);
}

test('Ctrl-C keeps the finished points and cleans up, and resume finishes the run', async ({ box }) => {
  const running = await midRun(box, '--db', 'postgres', '--http');
  const children = descendantsOf(running.child.pid);
  expect(children).not.toEqual([]);
  process.kill(-running.child.pid, 'SIGINT');
  await expectEnding(box, running, 130, /Stopped/);
  expect(stillAlive(children)).toEqual([]);
  expect(JSON.parse(await box.ok(['resume', 'last', '--format', 'json']))).toMatchObject({
    status: 'done',
    samples: [{ clients: 1 }, { clients: 2 }],
  });
});

for (const whom of ['process', 'group']) {
  test(`after kill -9 of the ${whom}, no server lives on, and the next start tidies up`, async ({ box }) => {
    const running = await midRun(box, '--db', 'postgres', '--http');
    const children = descendantsOf(running.child.pid);
    expect(children.map(({ command }) => command).join()).toMatch(/postgres[^]*http-server|http-server[^]*postgres/);
    process.kill(running.child.pid * (whom === 'group' ? -1 : 1), 'SIGKILL');
    await until(() => stillAlive(children).length === 0);
    expect(JSON.parse(await box.ok(['show', 'last', '--format', 'json']))).toMatchObject({
      status: 'interrupted',
      samples: [{ clients: 1 }],
    });
    mkdirSync(box.path('tmp', 'kilohertz-0123456789ab'));
    await nextRunWorks(box);
    expect(box.leftovers()).toEqual(['kilohertz-0123456789ab']);
  });
}

test("the next run drops a dead run's database, and never a live run's or a look-alike", async ({ box, server }) => {
  await server.sql('CREATE SCHEMA kilohertz_0123456789ab_1');
  await server.sql('CREATE DATABASE kilohertz_0123456789ab_2');
  const live = box.start(
    ['run', '--workload', 'read-post', '--db', server.url, '--clients', '1', '--rate', '10', '--duration', '60s'],
    { env: { KILOHERTZ_HOME: box.path('other') } },
  );
  await live.says(/left/);
  const before = await server.scratch();
  expect(before).toHaveLength(3);
  await nextRunWorks(box, '--db', server.url);
  expect(await server.scratch()).toEqual(before);
  live.child.kill('SIGKILL');
  await live.ended;
  await nextRunWorks(box, '--db', server.url);
  expect(await server.scratch()).toEqual(['kilohertz_0123456789ab_1', 'kilohertz_0123456789ab_2']);
});

/** Returns a way to list which of the segments that a process now has still exist. */
function sharedMemoryOf(pid) {
  const files = readFileSync(`/proc/${pid}/maps`, 'utf8').match(/\/dev\/shm\/\S+/g) ?? [];
  const segments = () => readFileSync('/proc/sysvipc/shm', 'utf8').split('\n');
  return () => [...files.filter(existsSync), ...segments().filter((line) => line.trim().split(/\s+/)[4] === `${pid}`)];
}

for (const [victim, pattern, words, message] of [
  ['PostgreSQL', /bin\/postgres -D/, ['--db', 'postgres'], /PostgreSQL/],
  ['the HTTP server', /http-server/, ['--http'], /HTTP server stopped unexpectedly/],
]) {
  test(`${victim} killed mid-sample gives no number from that sample`, async ({ box }) => {
    const running = await midRun(box, ...words);
    const { pid } = descendantsOf(running.child.pid).find(
      ({ command }) => pattern.test(command) && !command.includes('guardian'),
    );
    const shared = sharedMemoryOf(pid);
    expect(shared().length > 1).toBe(victim === 'PostgreSQL');
    process.kill(pid, 'SIGKILL');
    await expectEnding(box, running, 1, message);
    expect(shared()).toEqual([]);
    await nextRunWorks(box, ...words);
  });
}

for (const [fault, provoke, message] of [
  [
    'connections terminated',
    (server) => server.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'INSERT%'"),
    /57P01|was lost/,
  ],
  [
    'a restart',
    async (server) => process.kill((await server.backendsRunning('INSERT%'))[0], 'SIGKILL'),
    /was lost|57P0/,
  ],
]) {
  test(`${fault} on the user's server`, async ({ box, server }) => {
    const running = await midRun(box, '--db', server.url);
    await provoke(server);
    await expectEnding(box, running, 1, message);
    await until(() => server.scratch().catch(() => false));
    await nextRunWorks(box, '--db', server.url);
    expect(await server.scratch()).toEqual([]);
  });
}

test('a server that stops answering mid-sample, or never answers', async ({ box, server }) => {
  const running = await midRun(box, '--db', server.url, '--timeout', '1s');
  server.signalAll('SIGSTOP');
  await expectEnding(box, running, 1, /did not answer within the timeout/).finally(() => server.signalAll('SIGCONT'));
  const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  const ended = await box
    .cli(['run', '--db', `postgres://me@127.0.0.1:${silent.address().port}/db?connect_timeout=1`])
    .finally(() => silent.close());
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining('did not answer in time') });
});

test('connections that run out during a run', async ({ box, server }) => {
  await server.sql("CREATE ROLE limited LOGIN PASSWORD 'pw'; GRANT CREATE ON DATABASE postgres TO limited");
  const running = box.startOnTerminal([
    'run',
    ...TWO_POINTS,
    '--db',
    server.bareUrl.replace('kilohertz@', 'limited:pw@'),
  ]);
  await running.measures('1 client');
  await server.sql('ALTER ROLE limited CONNECTION LIMIT 2');
  await expectEnding(box, running, 1, /too many connections.*Use fewer clients/);
});

test('descriptors: refused beforehand with a number that fits, and survived when they run out', async ({ box }) => {
  const limited = { command: ['bash', '-c', 'ulimit -n 256; exec "$@"', '-', ...CLI] };
  const refusal = await box.cli(['run', '--workload', 'write-post', '--clients', '1024'], limited);
  const [, fitting] = /limit is 256\. (\d+) clients would fit/.exec(refusal.stderr);
  expect([
    refusal.code,
    (await box.points(['--workload', 'write-post', '--clients', fitting, '--ops', '200', '--repeats', '1'], limited))[0]
      .ops,
  ]).toEqual([2, 200]);

  const running = box.startOnTerminal(['run', ...TWO_POINTS, '--clients', '1,200', '--threads', '1']);
  await running.measures('1 client');
  await box.ok(['--pid', String(running.child.pid), '--nofile=100'], { command: ['prlimit'] });
  await expectEnding(box, running, 1, /out of file descriptors/);
});

test('a worker that crashes', async ({ box }) => {
  box.write(
    'crash.cjs',
    "if (!require('worker_threads').isMainThread) setInterval(() => { if (require('fs').existsSync('now')) throw new Error('boom'); }, 20).unref();",
  );
  const running = box.startOnTerminal(['run', ...TWO_POINTS], { env: { NODE_OPTIONS: '--require ./crash.cjs' } });
  await running.measures('2 clients');
  box.write('now', '');
  await expectEnding(box, running, 1, /A worker thread crashed \(boom\)/);
  await nextRunWorks(box);
});

test('a disk that fills stops the run with room to spare, and the history survives a full one', async ({ box }) => {
  mkdirSync(box.path('small'));
  // A mount namespace of its own, so that the small disk vanishes with the test.
  const onSmallDisk = (size, script) =>
    box.cli([], {
      command: [
        'unshare',
        '--map-root-user',
        '--mount',
        'bash',
        '-c',
        `k() { "${CLI.join('" "')}" "$@"; }; mount -t tmpfs -o size=${size} none small; ${script}`,
      ],
    });
  const filled = await onSmallDisk(
    '400m',
    'k run --workload read-post,write-post --clients 1 --ops 120000 --repeats 1 --dir small --format json; ls small >&2',
  );
  expect(filled.stderr).toMatch(/Stopped before the disk filled: [\d.]+ MiB is free[^\n]*\n$/);
  const { status, samples } = JSON.parse(filled.stdout);
  // On a busy machine the second window is long enough to have been saved as it went.
  expect([status, samples.filter(({ partial }) => !partial)]).toMatchObject(['failed', [{ series: 0 }]]);

  const run = `k run --workload select-1 --clients 1 ${BRIEF.join(' ')} >/dev/null`;
  const full = await onSmallDisk(
    '1m',
    `export KILOHERTZ_HOME=small; ${run}; cat /dev/zero >small/filler; ${run}; echo "exit $?" >&2; rm small/filler; ${run}; k list --format json`,
  );
  expect(full.stderr).toMatch(/history.*Free some space[^]*exit 1/);
  expect(JSON.parse(full.stdout).map(({ status }) => status)).toEqual(['done', 'done']);
});

test('a statement that never returns is ended by Ctrl-C or by the timeout', async ({ box, server }) => {
  const words = ['run', '--script', box.write('forever.sql', FOREVER), '--clients', '2', ...BRIEF];
  for (const database of ['sqlite', server.url]) {
    const running = box.startOnTerminal([...words, '--duration', '10min', '--db', database]);
    await running.measures('2 clients');
    if (database !== 'sqlite') await server.backendsRunning('WITH RECURSIVE%');
    const children = descendantsOf(running.child.pid);
    expect(children).not.toEqual([]);
    running.child.kill('SIGINT');
    expect([(await running.ended).code, stillAlive(children), box.leftovers()]).toEqual([130, [], []]);
  }
  expect(await server.sql("SELECT pid FROM pg_stat_activity WHERE query LIKE 'WITH RECURSIVE%'")).toEqual([]);
  expect(await box.cli([...words, '--timeout', '500ms', '--set', 'busy_timeout=0'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('past the statement timeout'),
  });
  expect(
    await box.cli([...words.slice(0, 5), '--ops', '2', '--repeats', '1', '--timeout', '300ms', '--db', server.url]),
  ).toMatchObject({ code: 1, stdout: expect.stringContaining('57014') });
});

test('a second run is told, and waits its turn', async ({ box }) => {
  const first = box.start(['run', ...TWO_POINTS, '--rate', '10', '--duration', '10min']);
  await first.says(/left/);
  expect(await box.cli(['run', ...BRIEF, '--no-wait'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Another Kilohertz run'),
  });
  const statuses = async () => JSON.parse(await box.ok(['list', '--format', 'json'])).map(({ status }) => status);
  const second = box.start(['run', '--workload', 'select-1', '--clients', '1', ...BRIEF]);
  await second.says(/Waiting for it to finish/);
  expect(await statuses()).toEqual(['running']);
  first.child.kill('SIGINT');
  expect([(await first.ended).code, (await second.ended).code]).toEqual([130, 0]);
  expect(await statuses()).toEqual(['done', 'stopped']);
});
