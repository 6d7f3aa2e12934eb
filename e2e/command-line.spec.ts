import { existsSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from './support/app.ts';
import { BRIEF, counted, parseCsv, parseNdjson, ROOT, until } from './support/sandbox.ts';

test.use({ isWarm: true });

const SMALL = ['--workload', 'read-post', '--clients', '1', ...BRIEF];

test('bad input gets one message and exit 2, and leaves nothing behind', async ({ box }) => {
  box.write('file', '');
  for (const [words, message] of [
    [['--clients', '0'], /from 1 to 4096, not 0/],
    [['--clients', '1000000'], /from 1 to 4096/],
    [['--workload', 'read-psot'], /Did you mean "read-post"/],
    [['--set', 'synchronus=FULL'], /Unknown pragma "synchronus". Did you mean "synchronous"/],
    [['--set', 'synchronous=ful'], /"ful" is not a value of synchronous. Did you mean "FULL"/],
    [['--dir', 'file/below'], /Cannot write in the folder/],
    [['--out', 'missing/out.csv'], /Cannot write missing/],
    [['--out', box.write('mine.db', 'SQLite format 3\0')], /would replace a database/],
    [['--http', 'http://127.0.0.1:1', '--vary', 'synchronous=OFF,FULL'], /remote server decides/],
    [['--script', box.write('own.sql', '\\set u 1\nSELECT :u'), '--vary', 'u=1,2'], /sets :u itself/],
    [['--duration', '5'], /Give a number and a unit/],
    [['--db', 'missing.db'], /no SQLite database at/],
    [['--db', 'postgres://me:secret@127.0.0.1:1/db'], /refused the connection/],
    [['--db', 'postgres', '--set', 'shared_bufers=1GB'], /Did you mean "shared_buffers"/],
    [['--db', 'postgres', '--set', 'synchronous_commit=of_f'], /refuses synchronous_commit/],
    [['--db', 'postgres', '--set', 'shared_buffers=lots'], /invalid value for parameter "shared_buffers"/],
    [
      ['--script', box.write('typo.sql', 'SELECT 1;\nSELECT * FROM nowhere')],
      /typo.sql, line 2: SQLite says: no such table/,
    ],
  ]) {
    const { code, stdout, stderr } = await box.cli(['run', ...words]);
    expect({ words, code, stdout, errors: stderr.match(/^error:/gm).length }).toEqual({
      words,
      code: 2,
      stdout: '',
      errors: 1,
    });
    expect(stderr).toMatch(message);
    expect(stderr).not.toContain('secret');
  }
  expect([box.leftovers(), await box.ok(['list', '--format', 'json'])]).toEqual([[], '[]\n']);
});

test('the CSV begins with the promised columns, and the doctor describes the machine', async ({ box }) => {
  expect(await box.ok(['run', ...SMALL, '--format', 'csv'])).toMatch(
    /^run,series,workload,database,access,clients,threads,repeats,ops,errors,seconds,khz,khz_low,khz_high,min_ms,mean_ms,p50_ms,p95_ms,p99_ms,max_ms,findings,variant,/,
  );
  expect(await box.ok(['doctor'])).toMatch(/Flush latency: [\d.]+ ms[^]*PostgreSQL: \d+/);
});

test('with no display and no PostgreSQL, the tour runs on SQLite and says why', async ({ box }) => {
  const { code, stdout, stderr } = await box.start([], {
    env: { DISPLAY: '', WAYLAND_DISPLAY: '', KILOHERTZ_POSTGRES_BIN: 'none' },
  }).ended;
  expect(code).toBe(0);
  expect(stderr).toMatch(/no display[^]*PostgreSQL is not installed.*Install it with/);
  expect(stdout).toMatch(/write-post · SQLite +64/);
});

test('names stay text in every export, and JSON comes back the same from any encoding', async ({ box }) => {
  const name = '=1+1 | <b>café</b>';
  await box.ok(['run', ...SMALL, '--repeats', '2', '--name', name]);
  for (const file of ['a.csv', 'a.md', 'a.html', 'a.svg', 'a.png', 'a.json'])
    await box.ok(['export', 'last', '--out', file]);
  expect(box.read('a.csv')).toMatch(/^\uFEFFrun,/);
  expect(parseCsv(box.read('a.csv'))[0].name).toBe(`'${name}`);
  expect(parseCsv(await box.ok(['export', 'last', '--format', 'samples'])).map(({ repeat }) => repeat)).toEqual([1, 2]);
  expect(box.read('a.md')).toContain('# \\=1+1 \\| &lt;b&gt;café&lt;/b&gt;');
  for (const file of ['a.html', 'a.svg'])
    expect(box.read(file)).toMatch(/^(?![^]*<b>)[^]*<svg[^]*café[^]*Throughput \((kHz|op\/s)[^]*cores/);
  expect(readFileSync(box.path('a.png')).readUInt32BE(16)).toBe(1920);

  const elsewhere = { env: { KILOHERTZ_HOME: box.path('other') } };
  const id = await box.ok(
    ['import', box.write('wide.json', Buffer.from(`\uFEFF${box.read('a.json').replaceAll('\n', '\r\n')}`, 'utf16le'))],
    elsewhere,
  );
  await box.ok(['import', 'a.json'], elsewhere);
  truncateSync(box.path(box.write('huge.json', '{')), 101 * 2 ** 20);
  for (const [file, message] of [
    [box.write('cut.json', box.read('a.json').slice(0, 900)), /truncated/],
    [box.write('foreign.json', '{"a": 1}'), /not a Kilohertz run/],
    [box.write('newer.json', box.read('a.json').replace('"version":1', '"version":99')), /version 99, newer/],
    ['huge.json', /limit is 100 MiB/],
  ]) {
    expect(await box.cli(['import', file], elsewhere)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  }
  expect(JSON.parse(await box.ok(['list', '--format', 'json'], elsewhere))).toHaveLength(1);
  await box.ok(['delete', id.trim()], elsewhere);
  expect((await box.cli(['show', id.trim()], elsewhere)).code).toBe(2);
  await box.ok(['restore', id.trim()], elsewhere);
  expect(await box.ok(['export', id.trim(), '--format', 'json'], elsewhere)).toBe(box.read('a.json'));
});

test('two runs are compared by what differs, and run again interleaved', async ({ box }) => {
  const script = box.write('pick.sql', 'SELECT :n');
  for (const [file, n, clients] of [
    ['a.json', 2, '1'],
    ['b.json', 8, '1,2'],
  ])
    await box.ok(['run', '--script', script, '-D', `n=${n}`, '--clients', clients, ...counted(10), '--out', file]);
  expect(await box.ok(['compare', 'a.json', 'b.json'])).toMatch(/mood[^]*not in the baseline[^]*:n +2 +8/);
  await box.ok(['compare', 'a.json', 'b.json', '--format', 'plan', '--out', 'both.json']);
  const { series } = await box.run(['both.json']);
  expect(series.map(({ variables }) => variables.n)).toEqual(['2', '8']);
  expect(await box.ok(['compare', 'last'])).toMatch(/^(?![^]*mood)[^]*(× as fast as|are about the same)/);
});

test('NDJSON gives the events of a run, one to a line, and they add up to what was saved', async ({ box }) => {
  const words = ['run', '--workload', 'insert-user', '--clients', '1,2', '--dir', '/dev/shm', ...counted(10)];
  const events = parseNdjson(await box.ok([...words, '--name', 'one\nline', '--format', 'ndjson']));
  const { id, name, samples, findings } = JSON.parse(await box.ok(['show', 'last', '--format', 'json']));
  expect([samples.length, findings.map(({ code }) => code)]).toEqual([2, expect.arrayContaining(['memory-disk'])]);
  expect(events).toEqual([
    { type: 'started', run: expect.objectContaining({ id, name, status: 'running', samples: [] }) },
    ...samples.map((sample) => ({ type: 'sample', sample })),
    { type: 'finished', status: 'done' },
    { type: 'findings', findings },
  ]);
  expect(await box.ok([...words, '--out', 'events.ndjson'])).toBe('');
  expect(parseNdjson(box.read('events.ndjson')).map(({ type }) => type)).toEqual(events.map(({ type }) => type));
});

test('NDJSON comes as the run goes, and a stopped run still ends it', async ({ box }) => {
  const words = ['--workload', 'read-post', '--clients', '1', '--rate', '10', '--duration', '10min'];
  const running = box.start(['run', ...words, '--format', 'ndjson']);
  await until(() => running.stdout.endsWith('\n'));
  running.child.kill('SIGINT');
  const { code, stdout } = await running.ended;
  expect([code, ...parseNdjson(stdout)]).toMatchObject([
    130,
    { type: 'started' },
    { type: 'finished', status: 'stopped' },
    { type: 'findings' },
  ]);
});

test("the tutorial's commands run", async ({ box }) => {
  const blocks = [...readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8').matchAll(/```sh\n([^]*?)```/g)].map(
    (match) => match[1],
  );
  const prelude = `kilohertz() { "${process.execPath}" "${join(ROOT, 'dist/cli.js')}" "$@"; }\n`;
  const output = await box.ok(['-ec', prelude + blocks.join('\n')], { command: ['bash'] });
  expect(output).toMatch(/Full scan of orders[^]*SQLite carries (at least )?[\d,.]+× your traffic/);
  expect(['report.html', 'throughput.png'].filter((name) => !existsSync(box.path(name)))).toEqual([]);
});

test("a report's command repeats its plan", async ({ box }) => {
  for (const words of [
    [...SMALL, '--vary', 'synchronous=OFF,FULL', '--name', "it's"],
    ['--script', box.write('s.sql', "SELECT '$HOME'"), '--clients', '1', ...BRIEF],
  ]) {
    const { plan } = await box.run(words);
    const command = /```sh\n([^]*?)\n```/.exec(await box.ok(['show', 'last', '--format', 'markdown']))[1];
    await box.ok(['-ec', command.replace('kilohertz', `"${process.execPath}" "${join(ROOT, 'dist/cli.js')}"`)], {
      command: ['bash'],
    });
    expect(JSON.parse(await box.ok(['show', 'last', '--format', 'json'])).plan).toEqual(plan);
  }
});
