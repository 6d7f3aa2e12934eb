// Against real sshd, on the hosts of e2e/support/network.ts. Each host's clock is hours from ours.
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import { sum } from '../core/base/collections.ts';
import { expect } from './support/app.ts';
import { test } from './support/machines.ts';
import { counted, parseCsv, parseNdjson, until } from './support/sandbox.ts';

const WRITES = ['--workload', 'write-post', '--clients', '2'];
const from = (...hosts) => hosts.flatMap(({ url }) => ['--load-from', url]);
const isClean = (host) => host.processes().length === 0 && host.leftovers().length === 0;
const copiesOn = (host) => readdirSync(host.path('home/.cache/kilohertz')).map((name) => name.split('-')[0]);
const samplesIn = ({ stdout }) => stdout.match(/"type":"sample"/g)?.length ?? 0;
/** A client shows its INSERT from the moment it has prepared it, so only transactions tell that the window is open. */
async function untilLoading(db, { address }) {
  const nextTransaction = () =>
    Number(
      db.sql(`SELECT pg_snapshot_xmax(pg_current_snapshot()) FROM pg_stat_activity
        WHERE client_addr = '${address}' AND query ~* '^insert' LIMIT 1`),
    );
  const first = await until(nextTransaction, 90_000);
  await until(() => nextTransaction() >= first + 5, 90_000);
}
const lastRun = async (box) => JSON.parse(await box.ok(['export', 'last', '--format', 'json']));

test('a run on a host installs once, takes its files there, and is saved here @slow', async ({ box, net }) => {
  await net.host('gate');
  const far = await net.host('far', {
    options: 'ProxyCommand ssh -F ssh-config -W %h:%p gate',
    programs: { node: 'echo v20.1.0' },
  });
  // Its rows are only in its WAL, for as long as this stays open.
  const mine = new Database(box.path('my app.db'));
  mine.exec("PRAGMA journal_mode = WAL; CREATE TABLE notes (body); INSERT INTO notes VALUES ('mine')");
  box.write('more.sql.gz', gzipSync("INSERT INTO notes VALUES ('from the dump');"));
  box.write('add.sql', 'SELECT count(*) AS n FROM notes \\gset\nINSERT INTO notes VALUES (:n);');
  const own = ['--db', 'my app.db', '--setup', 'more.sql.gz', '--script', 'add.sql', '--on', far.url];

  const first = await net.cli([
    'run',
    ...own,
    '--check',
    'SELECT count(*) FROM notes',
    '--clients',
    '1',
    ...counted(50),
  ]);
  expect(first).toMatchObject({ code: 0, stderr: expect.stringMatching(/Copying Node[^]*Copying Kilohertz/) });
  const run = await lastRun(box);
  expect(run).toMatchObject({ status: 'done', name: expect.stringMatching(/ on far$/), plan: { on: [far.url] } });
  expect(run.samples).toMatchObject([{ ops: 50, checkedWrites: 50 }]);
  expect(run.series[0].target).toBe('my app.db');
  expect(run.workloads[0].setup).toContain(box.path('more.sql.gz'));
  expect(JSON.stringify(run)).not.toContain(far.path());

  const tried = await net.cli(['try', ...own, '--format', 'json']);
  expect(JSON.parse(tried.stdout)[0].statements[0].rows).toEqual([['2']]);
  expect(tried.stderr).not.toMatch(/Copying (Node|Kilohertz)/);
  const doctor = await net.cli(['doctor', '--on', far.url]);
  expect(doctor.stdout.replace(/\s+/g, ' ')).toContain(far.path('tmp'));
  expect(copiesOn(far).sort()).toEqual(['agent', 'node']);
  expect(mine.prepare('SELECT count(*) FROM notes').pluck().get()).toBe(1);
  mine.close();
  await until(() => isClean(far));
});

test('a host that cannot be used is named, with the fix @slow', async ({ box, net }) => {
  const uname = (machine) => `[ "$1" = -m ] && echo ${machine} || echo Linux`;
  const other = process.arch === 'x64' ? 'aarch64' : 'x86_64';
  const cases = [
    [await net.host('odd', { programs: { uname: uname('riscv64') } }), /Linux on riscv64.*Use Linux on x86-64/],
    [await net.host('bare', { programs: { uname: uname(other), node: 'exit 1' } }), /no Node 24.*Install Node 24/],
    [await net.host('unknown', { options: 'HostKeyAlias stranger' }), /Host key verification failed.*Check that "ssh/],
  ] as const;
  const full = await net.host('full');
  writeFileSync(full.path('home/.cache'), '');
  for (const [host, message] of [...cases, [full, /Cannot write in .*XDG_CACHE_HOME/] as const]) {
    const { code, stderr } = await net.cli(['run', ...WRITES, '--on', host.url]);
    expect(stderr).toMatch(message);
    expect(stderr).toContain(host.url);
    expect(code).not.toBe(0);
  }
  expect(JSON.parse(await box.ok(['list', '--format', 'json']))).toEqual([]);
});

test('several hosts give one comparison, with their prices @slow', async ({ box, net }) => {
  const [small, large] = [await net.host('small'), await net.host('large')];
  const on = ['--on', `${small.url}?price=10`, '--on', `${large.url}?price=80`];
  const { code, stdout } = await net.cli([
    'run',
    ...WRITES,
    '--rate',
    '50',
    '--duration',
    '1s',
    '--repeats',
    '1',
    ...on,
  ]);
  expect(code).toBe(0);
  expect(stdout.replace(/\s+/g, ' ')).toMatch(/small does the most for the money.*\$10 a month.*\$80 a month/);
  expect(JSON.parse(await box.ok(['list', '--format', 'json']))).toHaveLength(2);
});

test('Stop and a cut link each keep what a host had measured, and resume carries on @slow', async ({ box, net }) => {
  const far = await net.host('far');
  const plan = [...WRITES, '--db', 'postgres', '--duration', '700ms', '--warmup', '0ms', '--repeats', '6'];
  const stopped = net.start(['run', ...plan, '--on', far.url, '--format', 'ndjson']);
  await until(() => samplesIn(stopped), 90_000);
  process.kill(-stopped.child.pid, 'SIGINT');
  expect((await stopped.ended).code).toBe(130);
  await until(() => isClean(far));

  const cut = net.start(['resume', 'last', '--format', 'ndjson']);
  await until(() => samplesIn(cut), 90_000);
  far.cut();
  expect(await cut.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('The link to ssh://far was lost') });
  await until(() => isClean(far));
  const kept = (await lastRun(box)).samples;
  expect(kept).toHaveLength(samplesIn(stopped) + samplesIn(cut));

  far.mend();
  expect((await net.cli(['resume', 'last'])).code).toBe(0);
  const { samples } = await lastRun(box);
  expect(samples.map(({ repeat }) => repeat)).toEqual([0, 1, 2, 3, 4, 5]);
  expect(samples.slice(0, kept.length)).toEqual(kept);
});

test('a sustained run and a tuning work on a host @slow', async ({ net }) => {
  const far = await net.host('far');
  const sustained = await net.cli(['run', ...WRITES, '--sustain', '3s', '--on', far.url, '--format', 'ndjson']);
  const events = parseNdjson(sustained.stdout);
  expect(events.filter(({ type }) => type === 'part').length).toBeGreaterThan(0);
  expect(events.find(({ type }) => type === 'sample').sample.seconds).toBe(3);

  const tuned = await net.cli([
    'tune',
    ...WRITES,
    '--pin',
    'mmap_size',
    '--budget',
    '20s',
    '--on',
    far.url,
    '--format',
    'json',
  ]);
  const { status, samples, tuning } = JSON.parse(tuned.stdout);
  expect([status, tuning.changes]).toEqual(['done', expect.any(Array)]);
  expect(samples.some(({ series }) => series > 0)).toBe(true);
});

test("derive's plan runs on a host, and agents draw its keys and load a served one @slow", async ({ box, net }) => {
  const [db, far, one] = [await net.database(), await net.host('far'), await net.host('one')];
  box.write('schema.sql', 'CREATE TABLE users (id uuid PRIMARY KEY, name text NOT NULL);');
  box.write('queries.sql', 'SELECT name FROM users WHERE id = $1;');
  await box.ok(['derive', 'schema.sql', '--queries', 'queries.sql', '--rows', '200', '--out', 'app']);
  const derived = ['app/plan.json', '--clients', '2', ...counted(40)];
  for (const where of [
    ['--db', 'sqlite', '--on', far.url],
    ['--db', db.url, ...from(far, one)],
  ]) {
    const { samples } = await net.run([...derived, ...where]);
    expect(samples).toMatchObject([{ ops: 40, errors: {} }]);
    expect(samples[0].emptyShares).toBeUndefined();
  }

  const server = net.start(['serve', '--on', far.url, '--host', far.address, '--clients', '2']);
  await server.says(/Listening/);
  const load = ['--workload', 'get-thing', '--http', `http://${far.address}:8080`, '--clients', '2', ...counted(40)];
  expect((await net.run([...load, ...from(one)])).samples).toMatchObject([{ ops: 40, agents: [{ ops: 40 }] }]);
  server.child.kill('SIGINT');
  await server.ended;
  await until(() => isClean(far));
});

test('agents share the clients, the count and the rate, and no key or row is lost @slow', async ({ box, net }) => {
  const [db, one, two] = [await net.database(), await net.host('one'), await net.host('two')];
  db.sql('CREATE TABLE hits (id bigint PRIMARY KEY, client int, at timestamptz DEFAULT clock_timestamp())');
  box.write('hit.sql', '\\set id sequence()\nINSERT INTO hits (id, client) VALUES (:id, :client_id);');
  const inPlace = ['--db', db.url, '--in-place', '--script', 'hit.sql', ...from(one, two, two)];

  const { samples } = await net.run([...inPlace, '--clients', '1,7', '--ops', '701', '--repeats', '1']);
  expect(samples).toMatchObject([1, 7].map((clients) => ({ clients, ops: 701, errors: {}, latency: { count: 701 } })));
  expect(samples[1].agents).toMatchObject([
    { name: 'ssh://one', clients: 2 },
    { name: 'ssh://two', clients: 2 },
    { name: 'ssh://two (2)', clients: 3 },
  ]);
  expect(sum(samples[1].agents.map(({ ops }) => ops))).toBe(701);
  for (const { roundTripMs, cpu } of samples[1].agents) expect(Math.min(roundTripMs, cpu.clients)).toBeGreaterThan(0);
  expect(db.sql('SELECT count(*), count(DISTINCT client), max(client) FROM hits')).toBe('1402|7|6');
  expect(parseCsv(await box.ok(['export', 'last', '--format', 'csv'])).map(({ agents }) => agents)).toEqual([1, 3]);

  // One window, by the server's clock: hours apart is what their own would give.
  db.sql('TRUNCATE hits');
  const paced = await net.run([
    ...inPlace,
    '--clients',
    '6',
    '--rate',
    '60',
    '--duration',
    '2s',
    '--warmup',
    '0ms',
    '--repeats',
    '1',
  ]);
  const [{ ops, unfinished }] = paced.samples;
  expect(Math.abs(ops + unfinished - 120)).toBeLessThanOrEqual(3);
  const spans = 'SELECT min(at) AS first, max(at) AS last FROM hits GROUP BY client / 2';
  expect(db.sql(`SELECT count(*), max(first) < min(last) FROM (${spans}) agents`)).toBe('3|t');

  const scratch = ['--workload', 'write-post', '--db', db.url, '--clients', '4', ...from(one, two)];
  const checked = await net.run([...scratch, '--vary', 'concurrency=threads,processes', ...counted(200)]);
  expect(checked.samples).toMatchObject([{ checkedWrites: 200 }, { checkedWrites: 200 }]);
  expect(JSON.stringify(checked)).not.toContain(db.password);

  const [long] = (await net.run([...scratch, '--sustain', '3s', '--warmup', '0ms'])).samples;
  expect(sum(long.course.stretches.map(({ ops }) => ops))).toBe(sum(long.agents.map(({ ops }) => ops)));
  await until(() => isClean(one) && isClean(two));
});

test('a server on one host is loaded from the others, and answers nobody else @slow', async ({ net }) => {
  const [server, one, two] = [await net.host('server'), await net.host('one'), await net.host('two')];
  const plan = ['--workload', 'create-thing', '--http', '--clients', '4', ...from(one, two)];
  const run = await net.run([...plan, '--on', server.url, '--access', 'direct,write-behind', ...counted(300)]);
  const whole = { ops: 300, checkedWrites: 300, agents: [{ name: one.url }, { name: two.url }] };
  expect(run.samples).toMatchObject([whole, whole]);

  const here = net.start(['run', ...plan, '--listen', '10.77.0.1:8077', '--duration', '60s', '--repeats', '1']);
  const ask = `fetch('http://10.77.0.1:8077/health').then(({ status }) => console.log(status), () => {})`;
  expect(await until(() => net.inOurs([process.execPath, '-e', ask]), 90_000)).toContain('401');
  // With no chance to say so, as when the laptop's lid is shut for good.
  process.kill(-here.child.pid, 'SIGKILL');
  await until(() => [server, one, two].every(isClean));
});

test('an agent that is cut off or dies costs one sample, never part of one @slow', async ({ box, net }) => {
  const [db, one, two] = [await net.database(), await net.host('one'), await net.host('two')];
  const plan = [
    ...WRITES,
    '--db',
    db.url,
    '--rate',
    '100',
    '--duration',
    '1500ms',
    '--warmup',
    '0ms',
    '--repeats',
    '4',
  ];
  const env = { PGPASSWORD: db.password };
  async function interrupt(running, harm) {
    await until(() => samplesIn(running), 90_000);
    await untilLoading(db, two);
    harm();
    const { code, stderr } = await running.ended;
    expect(stderr).toMatch(/ssh:\/\/two.*carry on with "kilohertz resume/);
    expect(code).toBe(1);
    await until(() => isClean(one) && isClean(two));
  }
  await interrupt(net.start(['run', ...plan, ...from(one, two), '--format', 'ndjson']), two.cut);
  two.mend();
  await interrupt(net.start(['resume', 'last', '--format', 'ndjson'], env), () =>
    process.kill(two.processes()[0].pid, 'SIGKILL'),
  );
  expect((await net.cli(['resume', 'last'], env)).code).toBe(0);
  const { samples } = await lastRun(box);
  expect(samples).toHaveLength(4);
  for (const { ops, unfinished } of samples) expect(Math.abs(ops + unfinished - 150)).toBeLessThanOrEqual(2);
  expect(db.sql("SELECT count(*) FROM pg_database WHERE datname LIKE 'kilohertz%'")).toBe('0');
});

test('a link that is cut and mended inside a window never passes for a slow server @slow', async ({ net }) => {
  const [db, one] = [await net.database(), await net.host('one')];
  const load = ['--rate', '100', '--duration', '5s', '--warmup', '0ms', '--repeats', '1'];
  const running = net.start(['run', ...WRITES, '--db', db.url, ...load, ...from(one), '--format', 'json']);
  await untilLoading(db, one);
  one.cut();
  await delay(2500);
  one.mend();
  const { samples, message = '' } = JSON.parse((await running.ended).stdout);
  // On a busy machine, the cut may last long enough to lose the link.
  if (message) expect([samples, message]).toEqual([[], expect.stringContaining('ssh://one was lost')]);
  else expect(samples).toMatchObject([{ pausesMs: [expect.any(Number)] }]);
});

test('a plan from a file enters no machine without consent', async ({ box }) => {
  // This config sends ssh nowhere, and leaves a mark.
  box.write('config', 'Host *\n  ProxyCommand touch entered\n');
  box.write('plan.json', JSON.stringify({ workloads: ['write-post'], on: 'ssh://far', sshConfig: 'config' }));
  for (const command of ['run', 'try', 'serve'])
    expect(await box.cli([command, 'plan.json'])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/--on ssh:\/\/far.*--trust/),
    });
  expect((await box.cli(['run', 'plan.json', '--on', 'ssh://mine'])).stderr).toMatch(/--ssh-config .*--trust/);
  expect(existsSync(box.path('entered'))).toBe(false);
  expect((await box.cli(['run', 'plan.json', '--trust'])).stderr).toContain('Cannot start Kilohertz on ssh://far');
  expect(existsSync(box.path('entered'))).toBe(true);
});
