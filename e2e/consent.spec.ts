import Database from 'better-sqlite3';
import { expect } from './support/app.ts';
import { counted } from './support/sandbox.ts';
import { test } from './support/shop.ts';

const refusal = (message) => ({ code: 2, stderr: expect.stringMatching(message) });
const halfOf = (run) => ({ ...run, status: 'stopped', samples: run.samples.slice(0, 1) });

test("a run from a file reaches no server on the file's word", async ({ box, shop }) => {
  const words = shop.own('CREATE TABLE orders (note text)', "INSERT INTO orders (note) VALUES ('x')");
  const theirs = { env: { KILOHERTZ_HOME: box.path('theirs') } };
  const run = halfOf(await box.run([...words, '--db', shop.asOwner, '--clients', '1,2', ...counted(5)], theirs));
  const inPlace = { ...run, id: 'edited', series: run.series.map((each) => ({ ...each, inPlace: true })) };
  const [file, edited] = [
    box.write('run.json', JSON.stringify(run)),
    box.write('edited.json', JSON.stringify(inPlace)),
  ];
  const cli = (...command) => box.cli(command, { env: { PGPASSWORD: 'pw' } });

  expect(await cli('resume', edited, '--trust', '--in-place')).toMatchObject(refusal(/not those of its plan/));
  expect(await cli('run', file)).toMatchObject(refusal(/PostgreSQL \(127.*--trust/));
  expect(await cli('resume', file)).toMatchObject(refusal(/SQL of its own.*--trust/));
  await box.ok(['import', file]);
  expect(await cli('resume', run.id)).toMatchObject(refusal(/--trust/));
  expect((await cli('resume', run.id, '--trust')).code).toBe(0);
  expect(await cli('pgbench', run.id)).toMatchObject(refusal(/--trust/));
});

test('a stale export and a second resume lose no sample and no note, and a trial waits its turn', async ({ box }) => {
  const theirs = { env: { KILOHERTZ_HOME: box.path('theirs') } };
  const run = halfOf(await box.run(['--workload', 'select-1', '--clients', '1,2', ...counted(5)], theirs));
  const file = box.write('run.json', JSON.stringify(run));
  await box.ok(['import', file]);
  await box.ok(['annotate', run.id, '--notes', 'Mine']);
  const blocker = box.start(['run', '--workload', 'select-1', '--clients', '1', '--rate', '1', '--duration', '100s']);
  await blocker.says(/left/);
  const waiting = [['resume', file], ['resume', run.id], ['try'], ['doctor']].map((words) => box.start(words));
  for (const each of waiting) await each.says(/Waiting for it to finish/);
  blocker.child.kill('SIGINT');
  const codes = (await Promise.all(waiting.map(({ ended }) => ended))).map(({ code }) => code);
  expect(codes.sort()).toEqual([0, 0, 0, 2]);
  expect(await box.cli(['resume', file])).toMatchObject(refusal(/nothing to resume/));
  expect(JSON.parse(await box.ok(['show', run.id, '--format', 'json']))).toMatchObject({
    status: 'done',
    notes: 'Mine',
    samples: [run.samples[0], { clients: 2 }],
  });
});

test('in the app, adding a server leaves durability matched', async ({ box, shop, ui }) => {
  await ui.app.evaluate(({ Menu }) => Menu.getApplicationMenu().getMenuItemById('new-workload').click());
  await ui.button('Use this workload').click();
  await ui.field('Clients').fill('1');
  await ui.field('Effort').selectOption('Quick');
  await ui.field('Database').click();
  await ui.page.getByRole('checkbox', { name: /^PostgreSQL/ }).click();
  await ui.button('Your PostgreSQL server…').click();
  await ui.field('URL').fill(shop.asSuperuser);
  await ui.button('Use this server').click();
  await ui.button('Run').click();
  await ui.finished();
  const { series } = JSON.parse(await box.ok(['show', 'last', '--format', 'json']));
  expect(series.map(({ facts }) => facts.settings.synchronous_commit)).toEqual([undefined, 'off']);
});

test('a SQLite file is never measured by a built-in workload that nobody chose', async ({ box }) => {
  new Database(box.path('mine.db')).exec('CREATE TABLE notes (id integer PRIMARY KEY)').close();
  expect(await box.cli(['run', '--db', 'mine.db'])).toMatchObject(refusal(/Nothing says what to run on mine.db/));
  const script = box.write('s.sql', 'SELECT count(*) FROM notes;');
  const { series } = await box.run(['--db', 'mine.db', '--script', script, '--clients', '1', ...counted(5)]);
  expect(series[0].facts.settings.journal_mode).toBe('DELETE');
});
