import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Admin } from '../../engine/postgres/admin.ts';
import { serverAccount } from '../../engine/postgres/account.ts';
import { LocalServer } from '../../engine/postgres/local-server.ts';
import { findPrograms } from '../../engine/postgres/programs.ts';

export const PASSWORD = "it's: a\\secret";
const never = new AbortController().signal;

/** An authority, what it signed, a list that revokes nothing, one that revokes the server, and a stranger. */
function makeCertificates(box) {
  const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd: box.path(), stdio: 'pipe' });
  const make = (name, more) =>
    openssl(
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -out ${name}.crt -keyout ${name}.key -subj ${more}`,
    );
  const signed = '-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE';
  make('ca', '/CN=authority');
  make('stranger', '/CN=stranger');
  make('server', `/CN=127.0.0.1 ${signed} -addext subjectAltName=DNS:db.test,DNS:*.pool.test`);
  make('client', `/CN=by_cert ${signed}`);
  box.write('index', '');
  box.write('ca.conf', '[ca]\ndefault_ca=own\n[own]\ndatabase=index\ndefault_md=sha256\ndefault_crl_days=2\n');
  const authority = 'ca -config ca.conf -cert ca.crt -keyfile ca.key';
  openssl(`${authority} -gencrl -out clean.crl`);
  openssl(`${authority} -revoke server.crt`);
  openssl(`${authority} -gencrl -out revoking.crl`);
  for (const name of ['clean', 'revoking']) {
    mkdirSync(box.path(name));
    copyFileSync(box.path(`${name}.crl`), box.path(name, 'list.crl'));
    openssl(`rehash ${name}`);
  }
}

async function startServer(box, name, settings) {
  const server = new LocalServer(findPrograms(), box.path(name));
  await server.create(never);
  const { uid, gid } = serverAccount();
  for (const file of ['server.crt', 'server.key', 'ca.crt']) {
    copyFileSync(box.path(file), join(server.dataFolder, file));
    chmodSync(join(server.dataFolder, file), 0o600);
    if (uid !== undefined) chownSync(join(server.dataFolder, file), uid, gid);
  }
  const rules = [
    'hostssl all by_cert all cert',
    'hostssl all by_tls all scram-sha-256',
    'host all by_cert,by_tls all reject',
    'host all by_trust all trust',
    'host all by_password all password',
    'host all by_md5 all md5',
    'host all all all scram-sha-256',
  ];
  writeFileSync(join(server.dataFolder, 'pg_hba.conf'), `${rules.join('\n')}\n`);
  await server.start(settings, never);
  const admin = await Admin.connect([server.login], never);
  const create = (role) => `CREATE ROLE ${role} LOGIN SUPERUSER PASSWORD $$${PASSWORD}$$`;
  const roles = ['by_cert', 'by_tls', 'by_trust', 'by_password', 'by_scram'].map(create);
  await admin.query([...roles, "SET password_encryption = 'md5'", create('by_md5')].join(';'));
  admin.close();
  return server;
}

/** A primary with TLS and a standby without. Each has a role for every way of logging in. */
export async function startSecuredServers(box) {
  makeCertificates(box);
  const [primary, standby] = await Promise.all([
    startServer(box, 'primary', { ssl: 'on', ssl_ca_file: 'ca.crt', ssl_max_protocol_version: 'TLSv1.2' }),
    startServer(box, 'standby', {}),
  ]);
  await standby.stopCleanly(never);
  writeFileSync(join(standby.dataFolder, 'standby.signal'), '');
  await standby.start({}, never);
  return { primary, standby };
}
