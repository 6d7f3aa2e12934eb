// A real control plane on one machine of a test's network, with a stand-in for the kubelet.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quoted } from './network.ts';
import { until } from './sandbox.ts';

const CONTROLLERS = 'job,ttl-after-finished,garbagecollector,serviceaccount,resourcequota';
/** What docs/machines.md says that a user must be allowed. */
const RULES = [
  { apiGroups: ['batch'], resources: ['jobs'], verbs: ['create', 'list', 'delete'] },
  { apiGroups: [''], resources: ['pods', 'events'], verbs: ['get', 'list'] },
  { apiGroups: [''], resources: ['pods/attach'], verbs: ['get', 'create'] },
];

/** The sandbox's `kubeconfig` is that of a user who may use the namespace `load`, under the strictest pod security. */
export async function startCluster(box, net) {
  const bin = process.env.KILOHERTZ_TEST_KUBERNETES;
  const folder = box.path('cluster');
  const file = (name) => join(folder, name);
  const tokens = { admin: randomBytes(16).toString('hex'), user: randomBytes(16).toString('hex') };
  const admin = `--kubeconfig=${box.path('admin-kubeconfig')}`;
  mkdirSync(folder);

  const machine = await net.machine('cluster', (address) => {
    const request = `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=cluster -addext subjectAltName=IP:${address}`;
    execFileSync('openssl', [...request.split(' '), '-out', file('tls.crt'), '-keyout', file('tls.key')], {
      stdio: 'ignore',
    });
    box.write('cluster/tokens', `${tokens.admin},admin,1,system:masters\n${tokens.user},user,2\n`);
    for (const [name, token] of [
      ['admin-kubeconfig', tokens.admin],
      ['kubeconfig', tokens.user],
    ])
      box.write(
        name,
        JSON.stringify({
          apiVersion: 'v1',
          kind: 'Config',
          clusters: [
            { name: 'test', cluster: { server: `https://${address}:6443`, 'certificate-authority': file('tls.crt') } },
          ],
          users: [{ name: 'test', user: { token } }],
          contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
          'current-context': 'test',
        }),
      );
    const alone = `${quoted(admin)} --leader-elect=false --secure-port=0`;
    return `cd ${quoted(folder)}
      export HOME="$PWD/home" TMPDIR="$PWD/tmp" PATH=${quoted(`${bin}:${dirname(process.execPath)}`)}:$PATH
      etcd --data-dir=etcd --listen-client-urls=http://127.0.0.1:2379 --advertise-client-urls=http://127.0.0.1:2379 &
      kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=${address} --advertise-address=${address} \
        --tls-cert-file=tls.crt --tls-private-key-file=tls.key --token-auth-file=tokens --authorization-mode=RBAC \
        --service-account-issuer=test --service-account-key-file=tls.key --service-account-signing-key-file=tls.key \
        --service-cluster-ip-range=10.78.0.0/24 --disable-admission-plugins=TaintNodesByCondition \
        --feature-gates=TranslateStreamCloseWebsocketRequests=false &
      until kubectl ${quoted(admin)} get --raw /readyz; do sleep 1; done
      kube-controller-manager ${alone} --controllers=${CONTROLLERS} &
      kube-scheduler ${alone} &
      NODE_EXTRA_CA_CERTS=tls.crt exec node ${quoted(join(import.meta.dirname, 'kubelet.ts'))} "$PWD" ${address} ${tokens.admin}`;
  });
  await machine.says(/The node is registered/, 150_000);

  const kubectl = (words, input?) =>
    net.inOurs([join(bin, 'kubectl'), admin, '--namespace=load', ...words.split(' ')], {
      input: input && JSON.stringify(input),
      env: { PATH: process.env.PATH, HOME: box.path('ours', 'home') },
    });
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'kilohertz' } };
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  const items = [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'load', labels } },
    { ...rbac, kind: 'Role', rules: RULES },
    {
      ...rbac,
      kind: 'RoleBinding',
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'kilohertz' },
      subjects: [{ kind: 'User', name: 'user' }],
    },
  ];
  kubectl('create --filename=-', { apiVersion: 'v1', kind: 'List', items });
  await until(() => kubectl('get serviceaccounts --output=name'), 90_000);
  return { ...machine, kubectl, env: { PATH: `${bin}:${process.env.PATH}` } };
}
