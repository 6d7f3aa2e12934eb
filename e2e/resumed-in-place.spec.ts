import { expect } from './support/app.ts';
import { test } from './support/postgres.ts';
import { until } from './support/sandbox.ts';

test('a run in place, resumed as it says, repeats no value of sequence()', async ({ box, server }) => {
  await server.sql('CREATE TABLE hits (id int)');
  const hits = async () =>
    (await server.sql('SELECT count(*)::int AS rows, count(DISTINCT id)::int AS ids FROM hits'))[0];
  const script = box.write('hit.sql', '\\set id sequence()\nINSERT INTO hits VALUES (:id);');
  const load = ['--clients', '3', '--ops', '20', '--rate', '60', '--repeats', '4'];
  const running = box.start(['run', '--db', server.url, '--in-place', '--script', script, ...load]);
  await until(async () => (await hits()).rows > 20);
  running.child.kill('SIGINT');
  const [, words] = /carry on with "kilohertz (.*)"/.exec((await running.ended).stderr);
  expect(await box.cli(words.split(' '), { env: server.env })).toMatchObject({ code: 0 });
  const { rows, ids } = await hits();
  expect([rows >= 80, ids]).toEqual([true, rows]);
});
