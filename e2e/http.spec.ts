import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { expect, test } from './support/app.ts';
import { BRIEF, until } from './support/sandbox.ts';

test.use({ isWarm: true });

test('serve answers its routes, refuses the rest, and can be loaded from outside', async ({ box }) => {
  const server = box.start([
    'serve',
    '--workload',
    'get-thing',
    '--db',
    'postgres',
    '--access',
    'pool:2',
    '--port',
    '0',
  ]);
  const url = (await until(() => server.stdout)).trim();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const post = (body) => fetch(`${url}/thing`, { method: 'POST', body });
  const name = "Robert'); DROP TABLE things; -- é";
  const { id } = await (await post(JSON.stringify({ name }))).json();
  expect(await (await fetch(`${url}/thing/${id}`)).json()).toMatchObject({
    id,
    name,
    content: expect.stringMatching(/^[^]{3450}$/),
  });
  const replies = [
    fetch(`${url}/health`),
    fetch(`${url}/thing/nonsense`),
    fetch(`${url}/thing/%zz`),
    post('{'),
    post('{"name": 5}'),
    fetch(`${url}/thing/${crypto.randomUUID()}`),
    fetch(`${url}/sql`),
    fetch(`${url}/thing`),
    post(JSON.stringify({ id })),
    post('x'.repeat(2 ** 21)),
  ];
  expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([
    200, 400, 400, 400, 400, 404, 404, 405, 409, 413,
  ]);
  const raw = connect(Number(new URL(url).port), '127.0.0.1').end('NOT HTTP\r\n\r\n');
  expect(String((await once(raw, 'data'))[0])).toMatch(/^HTTP\/1.1 400/);

  const [point] = await box.points([
    '--workload',
    'get-thing',
    '--http',
    url,
    '--clients',
    '20',
    '--ops',
    '400',
    '--repeats',
    '1',
  ]);
  expect(point).toMatchObject({ database: 'postgres', access: 'pool:2', ops: 400, errors: 0 });
  const bodyBytes = (await (await fetch(`${url}/thing/${id}`)).text()).length - name.length + 'A thing'.length;
  const headerBytes = (point.bytes_per_second * point.seconds) / 400 - bodyBytes;
  expect(headerBytes).toBeGreaterThan(60);
  expect(headerBytes).toBeLessThan(200);
  expect(await box.cli(['run', '--workload', 'read-post', '--http', url])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('SQL is not that of'),
  });
  server.child.kill('SIGINT');
  expect([(await server.ended).code, box.leftovers()]).toEqual([130, []]);
});

test('3,000 connections are kept alive, with and without a database', async ({ box }) => {
  const points = await box.points([
    '--workload',
    'record-usage,health',
    '--http',
    '--access',
    'pool:2',
    '--clients',
    '3000',
    '--ops',
    '6000',
    '--repeats',
    '1',
  ]);
  expect(points).toMatchObject([
    { ops: 6000, errors: 0, checked: 'true' },
    { ops: 6000, errors: 0 },
  ]);
});

test('a reply that is not 2xx, a dropped connection and 10 s of silence are errors', async ({ box }) => {
  let count = 0;
  const mock = createServer((request, response) => {
    const turn = request.url === '/operation' ? ++count : 0;
    if (turn === 1) return;
    if (turn === 2) return request.socket.destroy();
    response.writeHead(turn === 3 ? 503 : turn === 4 ? 302 : 200).end('chunked');
  }).listen(0, '127.0.0.1');
  await once(mock, 'listening');
  const { samples, notices } = await box
    .run([
      '--workload',
      'select-1',
      '--http',
      `http://127.0.0.1:${mock.address().port}`,
      '--clients',
      '2',
      ...BRIEF.slice(2),
      '--ops',
      '10',
    ])
    .finally(() => mock.close().closeAllConnections());
  expect(samples[0]).toMatchObject({ ops: 6, errors: { HTTP_TIMEOUT: 1, HTTP_CLOSED: 1, HTTP_503: 1, HTTP_302: 1 } });
  expect(notices.join()).toContain('does not describe itself');
});
