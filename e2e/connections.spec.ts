// Each case says where psql 18 ends up. "npm run test:versions" names one in KILOHERTZ_TEST_PSQL, and checks that too.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { InputError } from '../core/base/errors.ts';
import { parseTarget, splitPassword } from '../core/databases/target.ts';
import { connectFirst } from '../engine/postgres/connect.ts';
import { libpqEnvironment } from '../engine/postgres/libpq-environment.ts';
import { loginsFor } from '../engine/postgres/login.ts';
import { findPrograms, programPath } from '../engine/postgres/programs.ts';
import { logIn } from '../workers/drivers/postgres/log-in.ts';
import { LeanSocket } from '../workers/runtime/lean-socket.ts';
import { expect, test } from './support/app.ts';
import { BRIEF, sandbox } from './support/sandbox.ts';
import { PASSWORD, startSecuredServers } from './support/secured-servers.ts';

test.use({ isWarm: true });

const ORACLE = process.env.KILOHERTZ_TEST_PSQL;
const WHERE = `SELECT CASE WHEN pg_is_in_recovery() THEN 'standby' WHEN ssl THEN 'tls' ELSE 'plain' END AS place
  FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;
const QUOTED_PASSWORD = `'${PASSWORD.replace(/['\\]/g, '\\$&')}'`;
const never = new AbortController().signal;

let files, primary, standby, base;

test.beforeAll(async () => {
  files = sandbox();
  ({ primary, standby } = await startSecuredServers(files));
  base = {
    HOME: files.path('empty'),
    PGSYSCONFDIR: files.path('empty'),
    PGHOST: '127.0.0.1',
    PGPORT: String(primary.login.port),
    PGUSER: 'by_scram',
    PGPASSWORD: PASSWORD,
    PGDATABASE: 'postgres',
  };
});

test.afterAll(async () => {
  await Promise.all([primary.destroy(), standby.destroy()]);
  await files.remove();
});

async function within(env, action) {
  const [before, folder] = [{ ...process.env }, process.cwd()];
  const become = (variables) => {
    for (const name of Object.keys(process.env)) delete process.env[name];
    for (const [name, value] of Object.entries(variables)) if (value !== undefined) process.env[name] = value;
  };
  become({ PATH: before.PATH, ...base, ...env });
  process.chdir(files.path());
  try {
    return await action();
  } finally {
    become(before);
    process.chdir(folder);
  }
}

function loginsOf(text) {
  const { target, password } = splitPassword(parseTarget(text));
  return loginsFor(target, password);
}

const placeOf = async (client) => (await client.query(WHERE).finally(() => client.end())).rows[0].place;

/** The engine's connection and both kinds of client must end up in one place. A refusal gives its message. */
async function kilohertz(text) {
  try {
    const { client, login } = await connectFirst(await loginsOf(text), never);
    const clients = [client, await logIn(login, new LeanSocket()), await logIn(login, undefined)];
    return [...new Set(await Promise.all(clients.map(placeOf)))].join();
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

function psql(program, words, env = process.env) {
  const { status, stdout } = spawnSync(program, ['-XAtw', '-c', WHERE, ...words], { env, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : 'refused';
}

/** A case is a connection string, then the place reached or the pattern of our refusal, then any variables. */
async function check(cases) {
  for (const [text, outcome, env] of cases) {
    const label = `${text} ${JSON.stringify(env ?? {})}`;
    const isRefused = outcome instanceof RegExp;
    await within(env, async () => {
      expect.soft(await kilohertz(text), label).toEqual(isRefused ? expect.stringMatching(outcome) : outcome);
      if (ORACLE) expect.soft(psql(ORACLE, [text]), `psql ${label}`).toBe(isRefused ? 'refused' : outcome);
    });
  }
}

test('TLS is used, checked and refused as by psql @versions', async () => {
  const named = (host) => `host=${host} hostaddr=127.0.0.1 sslmode=verify-full sslrootcert=ca.crt`;
  const noTls = `port=${standby.login.port}`;
  const hasDirect = parseInt(findPrograms().version) >= 17;
  mkdirSync(files.path('certified/.postgresql'), { recursive: true });
  for (const [from, to] of Object.entries({ 'client.crt': 'postgresql.crt', 'client.key': 'postgresql.key' }))
    copyFileSync(files.path(from), files.path('certified/.postgresql', to));
  await check([
    ['postgres://', 'tls'],
    ['sslmode=disable', 'plain'],
    ['sslmode=allow', 'plain'],
    ['sslmode=allow user=by_tls', 'tls'],
    ['sslmode=disable user=by_tls', /rejects connection/],
    ['sslmode=verify', /Unknown sslmode/],
    ['postgres://?sslmode=', /Unknown sslmode/, { PGSSLMODE: 'require' }],
    [noTls, 'standby'],
    [`${noTls} sslmode=require`, /does not support SSL/],
    [`${noTls} requiressl=1`, /does not support SSL/],
    [noTls, /does not support SSL/, { PGREQUIRESSL: '1' }],
    [`postgres://?${noTls}&ssl=true`, /does not support SSL/],
    ['postgres://?ssl=true', 'tls', { PGSSLMODE: 'disable' }],
    ['postgres://?ssl=false', /Unknown connection parameter/],
    ['sslmode=verify-ca', /needs a root certificate/],
    ['sslmode=verify-ca sslrootcert=ca.crt', 'tls'],
    ['sslmode=require sslrootcert=stranger.crt', /certificate/],
    ['sslmode=prefer sslrootcert=stranger.crt', 'plain'],
    ['sslrootcert=system', /certificate/],
    ['sslrootcert=system sslmode=require', /Use sslmode=verify-full/],
    ['sslmode=verify-full sslrootcert=ca.crt', 'tls'],
    [named('db.test'), 'tls'],
    [named('DB.test'), 'tls'],
    [`${named('db.test')} sslsni=0`, 'tls'],
    [named('one.pool.test'), 'tls'],
    [named('two.one.pool.test'), /does not match certificate/],
    [named('other.test'), /does not match certificate/],
    [`${named('other.test')} sslsni=0`, /does not match certificate/],
    ['hostaddr=localhost', /takes an IP address/],
    [`${named('db.test')} sslcrl=clean.crl`, 'tls'],
    [`${named('db.test')} sslcrl=revoking.crl`, /revoked/],
    [named('db.test'), /revoked/, { PGSSLCRL: 'revoking.crl' }],
    [`${named('db.test')} sslcrldir=clean`, 'tls'],
    [`${named('db.test')} sslcrldir=revoking`, /revoked/],
    [`${named('db.test')} sslcrldir=empty`, /holds no revocation list/],
    ['sslmode=require ssl_min_protocol_version=TLSv1.3', /protocol version/],
    ['sslmode=require', /protocol version/, { PGSSLMINPROTOCOLVERSION: 'TLSv1.3' }],
    ['sslmode=require ssl_max_protocol_version=tlsv1.2', 'tls'],
    ['ssl_max_protocol_version=TLSv1.1', /below TLSv1.2/],
    ['sslnegotiation=postgres', 'tls', { PGSSLNEGOTIATION: 'direct' }],
    ['sslnegotiation=direct', /cannot go with sslmode=prefer/],
    ['sslnegotiation=direct sslmode=require', hasDirect ? 'tls' : /Cannot connect/],
    ['user=by_cert', /certificate/],
    ['user=by_cert sslcert=client.crt sslkey=client.key', 'tls'],
    ['user=by_cert sslcert=client.crt', /needs its key/],
    ['user=by_cert', 'tls', { HOME: files.path('certified') }],
    ['user=by_cert sslcertmode=disable', /certificate/, { HOME: files.path('certified') }],
    ['gssencmode=require', /not supported/],
    ['postgres://', /not supported/, { PGGSSENCMODE: 'require' }],
    ['gssencmode=disable requirepeer=nobody sslcompression=1 krbsrvname=x gssdelegation=0', 'tls'],
    ['keepalives=1 keepalives_idle=30 keepalives_interval=5 keepalives_count=3 tcp_user_timeout=9000', 'tls'],
    ['keepalives_idle=soon', /takes a number/],
    ['min_protocol_version=3.0 max_protocol_version=latest fallback_application_name=x replication=off', 'tls'],
    ['postgres://', 'tls', { PGREPLICATION: 'true' }],
  ]);
});

test('require_auth and channel_binding admit what they do in psql @versions', async () => {
  const roles = { by_trust: 'none', by_password: 'password', by_md5: 'md5', by_scram: 'scram-sha-256' };
  await check([
    ...Object.entries(roles).flatMap(([user, used]) => [
      ...Object.values(roles).flatMap((method) => [
        [`user=${user} require_auth=${method}`, method === used ? 'tls' : /require_auth forbids/],
        [`user=${user} require_auth=!${method}`, method === used ? /require_auth forbids/ : 'tls'],
      ]),
      [`user=${user} channel_binding=require`, user === 'by_scram' ? 'tls' : /without channel binding/],
    ]),
    ['require_auth=md5,scram-sha-256', 'tls'],
    ['require_auth=gss', /require_auth forbids/],
    ['require_auth=!md5,scram-sha-256', /all of them or none/],
    ['require_auth=md5,md5', /each method once/],
    ['require_auth=scram', /Unknown require_auth method/],
    ['postgres://', /require_auth forbids/, { PGREQUIREAUTH: 'md5' }],
    ['channel_binding=disable', 'tls'],
    ['channel_binding=require sslmode=disable', /without channel binding/],
    [`port=${standby.login.port}`, /without channel binding/, { PGCHANNELBINDING: 'require' }],
    ['user=by_cert sslcert=client.crt sslkey=client.key channel_binding=require', /without channel binding/],
  ]);
});

test('of several hosts, the one that psql picks is picked @versions', async () => {
  const [first, second] = [primary, standby].map(({ login }) => login.port);
  const closed = createServer().listen(0, '127.0.0.1');
  await once(closed, 'listening');
  const down = closed.address().port;
  closed.close();
  const url = (ports, query = '') => `postgres://${ports.map((port) => `127.0.0.1:${port}`).join()}/postgres${query}`;
  const wanting = (kind, ...ports) => url(ports, `?target_session_attrs=${kind}`);
  await check([
    [url([down, second, first]), 'standby'],
    [`host=127.0.0.1,127.0.0.1 port=${down},${first} password=${QUOTED_PASSWORD}`, 'tls', { PGPASSWORD: '' }],
    [url([down, first], '?load_balance_hosts=random'), 'tls'],
    [url([down, down]), /refused the connection/],
    [url([second, first], '?sslmode=require'), /does not support SSL/],
    [url([first, second], '?user=by_cert'), /certificate/],
    ['host=127.0.0.1,127.0.0.1 port=1,2,3', /different numbers/],
    [wanting('read-write', second, first), 'tls'],
    [wanting('primary', down, second, first), 'tls'],
    [wanting('read-only', first, second), 'standby'],
    [wanting('standby', first, second), 'standby'],
    [wanting('prefer-standby', first, second), 'standby'],
    [wanting('prefer-standby', down, first), 'tls'],
    [wanting('standby', first), /is a read-write primary/],
    [wanting('read-write', first), /is a read-only primary/, { PGOPTIONS: '-c default_transaction_read_only=on' }],
    [url([second]), /is a read-only standby/, { PGTARGETSESSIONATTRS: 'read-write' }],
    [wanting('leader', first), /Unknown target_session_attrs/],
  ]);
});

test('passwords and services are found where psql finds them @versions', async () => {
  const write = (name, text) => writeFileSync(files.path(name), text, { mode: 0o600 });
  const escaped = PASSWORD.replace(/[:\\]/g, '\\$&');
  for (const folder of ['user', 'system']) mkdirSync(files.path(folder));
  write('user/.pgpass', `# mine\n*:1:*:*:wrong\r\n127.0.0.1:*:postgres:by_scram:${escaped}\r\n*:*:*:*:wrong\n`);
  write('by-name', `db.test:*:*:*:${escaped}`);
  write('open', `*:*:*:*:${escaped}`);
  chmodSync(files.path('open'), 0o644);
  write(
    'user/.pg_service.conf',
    `[both]\n# a comment\n sslmode=disable\nsslmode=require\n\n[locked]\npassword=${PASSWORD}\n[spaced]\nport = 1\n[nested]\nservice=both\n`,
  );
  write('system/pg_service.conf', `[both]\nport=${standby.login.port}\n[shared]\nport=${standby.login.port}\n`);
  write('other.conf', '[both]\nrequire_auth=md5\n');
  const home = { HOME: files.path('user'), PGSYSCONFDIR: files.path('system') };
  const unset = { PGPASSWORD: undefined };
  await check([
    ['postgres://', /wants a password/, unset],
    ['postgres://', 'tls', { ...home, ...unset }],
    ['postgres://', 'tls', { ...home, PGPASSWORD: '' }],
    ['postgres://', /rejected the password/, { ...home, PGPASSWORD: 'wrong' }],
    ["password=''", 'tls', { ...home, PGPASSWORD: 'wrong' }],
    ['passfile=user/.pgpass', 'tls', { ...unset, PGPASSFILE: 'open' }],
    ['passfile=open', /only you can read/, unset],
    ['passfile=by-name host=db.test hostaddr=127.0.0.1', 'tls', unset],
    [`  user = by_md5\tpassword = ${QUOTED_PASSWORD}sslmode=disable`, 'plain', unset],
    [`password=${PASSWORD.replace(/[ \\]/g, '\\$&')}`, 'tls', unset],
    ["user=by_scram password='open", /name=value pairs/],
    ['user=by_scram sslmod=require', /Did you mean "sslmode"/],
    ['service=both', 'plain', { ...home, PGSSLMODE: 'require' }],
    ['service=both sslmode=require', 'tls', home],
    ['postgres://?service=both', 'plain', { ...home, PGSERVICE: 'shared' }],
    ['postgres://', 'standby', { ...home, PGSERVICE: 'shared' }],
    ['service=locked', 'tls', { ...home, PGPASSWORD: 'wrong' }],
    ['service=both', /require_auth forbids/, { ...home, PGSERVICEFILE: 'other.conf' }],
    ['service=shared', 'standby', { ...home, PGSERVICEFILE: 'other.conf' }],
    ['service=shared', /does not exist/, { ...home, PGSERVICEFILE: 'missing.conf' }],
    ['service=missing', /is not defined/, home],
    ['service=spaced', /line 9/, home],
    ['service=nested', /line 11/, home],
  ]);
});

test('what psql can do and Kilohertz cannot is refused by name', async () => {
  for (const text of [
    'sslcertmode=require',
    `requirepeer=nobody host='${files.path()}'`,
    'min_protocol_version=3.2',
    'replication=database',
    'sslkeylogfile=keys',
    'sslpassword=hidden',
    'scram_client_key=hidden',
    'oauth_client_secret=hidden',
  ]) {
    expect(await within({}, () => kilohertz(text))).toMatch(new RegExp(`${text.split('=')[0]}.* is not supported`));
  }
});

/** A stand-in server, which answers the start-up packet with `reply` and keeps whatever else it is sent. */
async function withStandIn(reply, action) {
  const heard = { startUps: [], afterwards: '' };
  const server = createServer((socket) => {
    socket.on('error', () => {});
    socket.once('data', (packet) => {
      heard.startUps.push(packet.subarray(8).toString().split('\0').filter(Boolean));
      socket.on('data', (bytes) => (heard.afterwards += bytes)).write(reply);
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  await action(`port=${server.address().port} sslmode=disable`);
  await once(server.close(), 'close');
  return heard;
}

const request = (code, body = '') => Buffer.from([82, 0, 0, 0, 8 + body.length, 0, 0, 0, code, ...Buffer.from(body)]);
const READY = Buffer.from('Z\0\0\0\x05I');

test('no password goes to a server that asks in a forbidden way, from the engine or from any client', async () => {
  const skipsProof = Buffer.concat([request(10, 'SCRAM-SHA-256\0\0'), request(0), READY]);
  for (const [reply, rule, message] of [
    [request(3), 'require_auth=scram-sha-256', /asked for password authentication/],
    [request(5, 'salt'), 'require_auth=!md5', /asked for md5 authentication/],
    [request(3), 'channel_binding=require', /without channel binding/],
    [skipsProof, 'require_auth=scram-sha-256', /completed no authentication/],
    [READY, 'require_auth=password', /completed no authentication/],
    [request(7), '', /GSSAPI/],
  ]) {
    const { startUps, afterwards } = await withStandIn(reply, async (address) => {
      const [login] = await within({}, () => loginsOf(`${address} ${rule}`));
      await expect(connectFirst([login], never)).rejects.toThrow(message);
      for (const socket of [new LeanSocket(), undefined]) await expect(logIn(login, socket)).rejects.toThrow(message);
    });
    expect([startUps.length, afterwards]).toEqual([3, '']);
  }
});

test('the host name is sent in the TLS greeting unless sslsni=0, and direct TLS needs the protocol agreed', async () => {
  const names = [];
  const server = createTlsServer({ cert: files.read('server.crt'), key: files.read('server.key') }, (socket) => {
    names.push(socket.servername);
    socket.on('error', () => {}).write(request(3));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = `host=db.test hostaddr=127.0.0.1 port=${server.address().port} sslmode=require sslnegotiation=direct`;
  for (const more of ['', 'sslsni=0'])
    expect(await within({}, () => kilohertz(`${address} ${more}`))).toMatch(/did not agree to the PostgreSQL protocol/);
  server.close();
  expect(names).toEqual(['db.test', false]);
});

test("PostgreSQL's own programs are held to the same rules @versions", async ({ box }) => {
  const [login] = await within({}, () =>
    loginsOf('host=db.test hostaddr=127.0.0.1 sslmode=verify-full sslrootcert=ca.crt'),
  );
  const place = async (changes, tls) =>
    psql(
      programPath(findPrograms(), 'psql'),
      [],
      await libpqEnvironment({ ...login, ...changes, tls: { ...login.tls, ...tls } }, box.path()),
    );
  const allowed = [
    await place({ channelBinding: 'require', serverKind: 'read-write' }, { crl: [files.read('clean.crl')] }),
    await place({ user: 'by_cert' }, { cert: files.read('client.crt'), key: files.read('client.key') }),
    ...(parseInt(findPrograms().version) >= 16 ? [await place({ authMethods: ['scram-sha-256', 'oauth'] })] : []),
  ];
  const forbidden = [
    await place({}, { hostName: 'other.test' }),
    await place({}, { ca: files.read('stranger.crt') }),
    await place({}, { crl: [files.read('revoking.crl')] }),
    await place({}, { minVersion: 'TLSv1.3' }),
    await place({ user: 'by_cert' }),
    await place({ user: 'by_md5', channelBinding: 'require' }),
    await place({ authMethods: ['md5'] }),
    await place({ serverKind: 'standby' }),
  ];
  expect(allowed).toEqual(allowed.map(() => 'tls'));
  expect(forbidden).toEqual(forbidden.map(() => 'refused'));
});

test('a connection string runs from a flag and a plan, on both drivers, and its password is not kept @versions', async ({
  box,
}) => {
  const address = `host=db.test,db.test hostaddr=127.0.0.1,127.0.0.1 port=${primary.login.port} dbname=postgres`;
  const db = `${address} user=by_scram password=${QUOTED_PASSWORD} sslrootcert=system channel_binding=require require_auth=scram-sha-256 target_session_attrs=primary`;
  const words = ['--workload', 'write-post', '--clients', '2', ...BRIEF];
  const env = { SSL_CERT_FILE: files.path('ca.crt') };
  const run = await box.run([...words, '--db', db, '--vary', 'driver=tuned,stock'], { env });
  expect([run.status, run.samples.length]).toEqual(['done', 2]);
  const plan = box.write('plan.json', JSON.stringify({ ...run.plan, vary: [], databases: [db] }));
  const outputs = [JSON.stringify(run), await box.ok(['run', plan, '--format', 'json'], { env })];
  for (const mistake of [
    ['--db', `${address} password=my secret`],
    ['--db', `${address} password=my secret=x`],
    [`--bd=${address} password = 'my secret'`],
  ]) {
    const { code, stderr } = await box.cli(['run', ...mistake]);
    expect(code).toBe(2);
    outputs.push(stderr.replace('oauth_client_secret', ''));
  }
  expect([...outputs, readFileSync(box.path('home/history.db'), 'latin1')].join()).not.toContain('secret');
});

test('the window takes a connection string, and keeps no password', async ({ box, ui }) => {
  const { port } = primary.login;
  await ui.choose('Database', 'Your PostgreSQL server…');
  await ui.field('URL').fill(`host=127.0.0.1 port=${port} user=by_scram password=${QUOTED_PASSWORD} dbname=postgres`);
  await ui.button('Test connection').click();
  await expect(ui.page.getByRole('dialog')).toContainText(/Connected to PostgreSQL .* with TLS/);
  await ui.button('Use this server').click();
  await ui.choose('Plan', 'Copy as command');
  await expect
    .poll(() => ui.app.evaluate(({ clipboard }) => clipboard.readText()))
    .toContain(`--db postgres://by_scram@127.0.0.1:${port}/postgres`);
  await ui.app.close();
  expect(
    (
      await box.cli(['-rlE', 'a(\\\\|%5C)+secret', 'home'], {
        command: ['grep'],
      })
    ).code,
  ).toBe(1);
});

test('the local server starts and measures @versions', async ({ box }) => {
  const [point] = await box.points(['--db', 'postgres', '--workload', 'write-post', '--clients', '2', ...BRIEF]);
  expect(point).toMatchObject({ clients: 2, errors: 0 });
  expect(point.khz).toBeGreaterThan(0);
});
