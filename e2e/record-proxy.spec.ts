// What the application feels of the proxy. Without TLS its bytes go through the relay thread, and with it through Node.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';
import { expect } from './support/app.ts';
import { test } from './support/postgres.ts';
import { parseNdjson, ROOT, until } from './support/sandbox.ts';

for (const sslmode of ['disable', 'require']) {
  test(`with sslmode=${sslmode}, large messages, slow readers and sudden ends pass unchanged`, async ({
    box,
    server,
  }) => {
    const recorder = box.start(['record', '--out', 'r', '--db', `${server.url}?sslmode=${sslmode}`]);
    const port = await until(() => /@127\.0\.0\.1:(\d+)/.exec(recorder.stdout + recorder.stderr)?.[1]);
    async function connect() {
      const client = new pg.Client(server.url.replace(/:\d+\//, `:${port}/`)).on('error', () => {});
      return (await client.connect(), client);
    }
    const [slow, other, killed] = [await connect(), await connect(), await connect()];

    // Far more than the kernel holds, for a client that is not reading.
    const text = Array.from({ length: 2_000_000 }, (_, index) => index).join();
    slow.connection.stream.pause();
    const echo = slow.query('SELECT $1::text AS text', [text]);
    await delay(300);
    for (let count = 0; count < 10; count++) (await connect()).connection.stream.destroy();
    expect((await other.query('SELECT 7 AS n')).rows).toEqual([{ n: 7 }]);
    slow.connection.stream.resume();
    expect((await echo).rows[0].text === text).toBe(true);

    const sleep = killed.query('SELECT pg_sleep(60)').catch(({ code }) => code);
    const [pid] = await server.backendsRunning('SELECT pg_sleep(60)');
    await server.sql(`SELECT pg_terminate_backend(${pid})`);
    expect(await sleep).toBe('57P01');

    // Neither it nor the server is reading when it dies, and each has more to send.
    const { connection } = await connect();
    connection.stream.pause();
    connection.query("SELECT repeat('x', 1000000) FROM generate_series(1, 100000)");
    connection.query(`SELECT '${text}'`);
    await server.backendsRunning('SELECT repeat%');
    await delay(200);
    connection.stream.resetAndDestroy();

    await Promise.all([slow.end(), other.end()]);
    await until(
      async () => (await server.sql("SELECT FROM pg_stat_activity WHERE backend_type ~ 'client'")).length === 1,
    );
    recorder.child.kill('SIGINT');
    await recorder.ended;
    const lines = parseNdjson(box.read('r'));
    const count = (wanted) => lines.filter(({ type }) => type === wanted).length;
    expect([count('open'), count('close'), count('stopped')]).toEqual([14, 14, 0]);
    const statements = Object.fromEntries(lines.map((line) => [line.sql, line]));
    expect(statements).toMatchObject({
      'SELECT $1::text AS text': { rows: 1, cut: true },
      'SELECT 7 AS n': { result: [['7']] },
      'SELECT pg_sleep(60)': { error: { code: '57P01' } },
    });
    const [asked, opened] = [statements['SELECT 7 AS n'].at, lines.findLast(({ type }) => type === 'open').at];
    expect(Math.abs(asked - opened)).toBeLessThan(5000);
  });

  test(`with sslmode=${sslmode}, a command's last words are carried out, and large values are kept up with`, async ({
    box,
    server,
  }) => {
    // It leaves without waiting for an answer, and once with only its writing half.
    const program = `const pg = require(${JSON.stringify(join(ROOT, 'node_modules/pg'))});
      const connect = async (client = new pg.Client()) => (await client.connect(), client.on('error', () => {}));
      const [half, gone] = [await connect(), await connect()];
      for (let count = 0; count < 300; count++) await half.query('SELECT length($1::bytea)', [Buffer.alloc(200_000)]);
      const answer = half.query("SELECT pg_sleep(0.1), 'heard' AS word");
      half.connection.stream.end();
      console.log((await answer).rows[0].word);
      gone.query("INSERT INTO posts VALUES ('" + 'x'.repeat(3e6) + "')").catch(() => {});
      gone.connection.stream.end(() => process.exit());`;
    const command = [process.execPath, '-e', `(async () => { ${program} })()`];
    const url = `${server.url}?sslmode=${sslmode}`;
    expect(await box.ok(['record', '--out', 'r', '--db', url, '--', ...command])).toBe('heard\n');
    expect(await server.sql('SELECT max(length(title)) FROM posts')).toEqual([{ max: 3e6 }]);
    const statements = parseNdjson(box.read('r')).filter(({ type }) => type === 'statement');
    expect(statements.map(({ rows, error }) => error ?? rows)).toEqual(Array(302).fill(1));
  });
}
