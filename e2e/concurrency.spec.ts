import { expect, test } from './support/app.ts';
import { counted, descendantsOf, stillAlive, until } from './support/sandbox.ts';

test.use({ isWarm: true });

test('each kind of client makes exactly its writes, through every access, on both databases', async ({ box }) => {
  const words = ['--workload', 'insert-user', '--db', 'sqlite', '--db', 'postgres', '--clients', '5', ...counted(101)];
  const varied = [
    '--vary',
    'concurrency=tasks,processes:2',
    '--access',
    'direct,rwlock,single-writer,pool:2,write-behind',
  ];
  const points = await box.points([...words, ...varied, '--queue-flush', '5ms']);
  const perDatabase = [
    ...Array(5).fill({ concurrency: 'tasks', processes: 1 }),
    ...Array(5).fill({ concurrency: 'processes', processes: 2 }),
  ].map((kind) => ({ ...kind, ops: 101, errors: 0, checked: 'true' }));
  expect(points).toMatchObject([...perDatabase, ...perDatabase]);
  // Tasks that only write take turns on one thread, and each process has a pool of its own.
  expect(
    points
      .slice(0, 10)
      .map(({ threads }) => threads)
      .slice(0, 4),
  ).toEqual([5, 1, 1, 2]);
  expect(points[8]).toMatchObject({ access: 'pool:2', threads: 4 });
  expect(await box.ok(['show', 'last'])).toMatch(/one for each\s+process/);
});

test('across processes, client ids and sequence() stay unique, and a rate is shared out', async ({ box }) => {
  const setup = box.write('setup.sql', 'CREATE TABLE t (id integer PRIMARY KEY, client int)');
  const script = box.write('add.sql', '\\set id sequence()\nINSERT INTO t VALUES (:id, :client_id)');
  const words = [
    '--setup',
    setup,
    '--script',
    script,
    '--concurrency',
    'processes',
    '--clients',
    '3',
    '--keep',
    'kept',
  ];
  const { samples } = await box.run([...words, '--rate', '300', ...counted(30)]);
  expect(samples).toMatchObject([{ ops: 30, rate: 300, latency: { count: 30 } }]);
  const file = (await box.ok(['kept'], { command: ['ls'] })).split('\n')[0];
  const read = box.write('read.sql', 'SELECT client, count(*) FROM t GROUP BY 1');
  const [{ statements }] = JSON.parse(
    await box.ok(['try', '--db', `kept/${file}`, '--script', read, '--format', 'json']),
  );
  expect(statements[0].rows).toEqual(['0', '1', '2'].map((client) => [client, '10']));
});

test('behind HTTP each process is a server, and serve puts them on one port', async ({ box }) => {
  const words = ['--workload', 'insert-user', '--clients', '4'];
  expect(await box.points([...words, '--http', '--concurrency', 'processes:3', ...counted(40)])).toMatchObject([
    { ops: 40, checked: 'true', processes: 3 },
  ]);
  const server = box.start(['serve', ...words, '--concurrency', 'processes:2', '--port', '0']);
  const url = (await until(() => server.stdout)).trim();
  expect(descendantsOf(server.child.pid).filter(({ command }) => command.includes('http-server'))).toHaveLength(2);
  expect(await box.points([...words, '--http', url, ...counted(40)])).toMatchObject([
    { ops: 40, errors: 0, concurrency: 'processes' },
  ]);
});

test('a process that dies gives no number, and none outlives Stop or a kill', async ({ box }) => {
  const words = [
    'run',
    '--workload',
    'select-1',
    '--concurrency',
    'processes',
    '--clients',
    '2',
    '--rate',
    '10',
    '--duration',
    '100s',
  ];
  for (const [end, code] of [
    [(_, [victim]) => process.kill(victim.pid, 'SIGKILL'), 1],
    [(child) => child.kill('SIGINT'), 130],
    [(child) => child.kill('SIGKILL'), null],
  ]) {
    const running = box.start(words);
    await running.says(/left/);
    const children = await until(
      () => descendantsOf(running.child.pid).length === 2 && descendantsOf(running.child.pid),
    );
    end(running.child, children);
    expect(await running.ended).toMatchObject({
      code,
      stderr: expect.stringMatching(code === 1 ? /process of clients stopped/ : /2 clients/),
    });
    await until(() => stillAlive(children).length === 0, 10_000);
  }
});
