// A stand-in for the kubelet. It registers a node, starts the commands of the pods that are bound to it as processes,
// says how they fare, and lets the API server attach to them. Its only image is the default one.
import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { DEFAULT_IMAGE } from '../../core/plan/job-manifest.ts';

const { wsServer } = createRequire(import.meta.url)('playwright-core/lib/utilsBundle');
const [folder, address, token] = process.argv.slice(2);
const [STDIN, STDOUT, STDERR, STATUS, CLOSE] = [0, 1, 2, 3, 255];
const containers = new Map();

async function api(method, path, body?) {
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': type };
  return (
    await fetch(`https://${address}:6443/api/v1/${path}`, { method, headers, body: JSON.stringify(body) })
  ).json();
}

function start({ metadata: { namespace, name }, spec }) {
  const [{ image, command, env, name: container }] = spec.containers;
  const report = (phase, state) =>
    api('PATCH', `namespaces/${namespace}/pods/${name}/status`, {
      status: {
        phase,
        containerStatuses: [{ name: container, image, imageID: '', ready: false, restartCount: 0, state }],
      },
    });
  if (image !== DEFAULT_IMAGE) {
    containers.set(name, { isOver: true });
    return report('Pending', { waiting: { reason: 'ImagePullBackOff', message: `Back-off pulling image "${image}"` } });
  }
  const volume = mkdtempSync(join(process.env.TMPDIR, 'pod-'));
  const variables = env.map(({ name, value = '' }) => [name, value.replace(/^\/tmp/, volume)]);
  const child = spawn(command[0], command.slice(1), {
    env: { PATH: process.env.PATH, ...Object.fromEntries(variables) },
    detached: true,
  });
  child.stdin.on('error', () => {});
  containers.set(name, { child });
  child.on('close', async (code) => {
    rmSync(volume, { recursive: true });
    const terminated = { exitCode: code ?? 137, reason: code === 0 ? 'Completed' : 'Error' };
    await report(code === 0 ? 'Succeeded' : 'Failed', { terminated });
    containers.get(name).isOver = true;
  });
  return report('Running', { running: {} });
}

async function end({ metadata: { namespace, name }, status }) {
  const { child, isOver = !child } = containers.get(name) ?? {};
  if (!isOver) return child.exitCode === null && child.signalCode === null && process.kill(-child.pid, 'SIGTERM');
  const path = `namespaces/${namespace}/pods/${name}`;
  if (status.phase === 'Pending') await api('PATCH', `${path}/status`, { status: { phase: 'Failed' } });
  await api('DELETE', `${path}?gracePeriodSeconds=0`);
}

const [cert, key] = ['tls.crt', 'tls.key'].map((name) => readFileSync(join(folder, name)));
const server = createServer({ cert, key }).listen(10250, address);
new wsServer({ server, handleProtocols: () => 'v5.channel.k8s.io' }).on('connection', (socket, { url }) => {
  const { child } = containers.get(url.split('/')[3]);
  const send = (channel) => (bytes) => socket.send(Buffer.concat([Buffer.of(channel), Buffer.from(bytes)]));
  child.stdout.on('data', send(STDOUT));
  child.stderr.on('data', send(STDERR));
  child.on('close', () => (send(STATUS)('{"status":"Success"}'), socket.close()));
  socket.on('message', (bytes) => {
    if (bytes[0] === STDIN) child.stdin.write(bytes.subarray(1));
    if (bytes[0] === CLOSE) child.stdin.end();
  });
  socket.on('close', () => child.stdin.end()).on('error', () => {});
});

const resources = { cpu: '4', memory: '8Gi', pods: '20' };
await api('POST', 'nodes', {
  metadata: { name: 'node', labels: { 'kubernetes.io/hostname': 'node' } },
  status: {
    capacity: resources,
    allocatable: resources,
    addresses: [{ type: 'InternalIP', address }],
    daemonEndpoints: { kubeletEndpoint: { Port: 10250 } },
    conditions: [{ type: 'Ready', status: 'True' }],
  },
});
console.error('The node is registered.');
for (; ; await delay(200)) {
  const { items = [] } = await api('GET', 'pods?fieldSelector=spec.nodeName=node');
  for (const pod of items) {
    if (pod.metadata.deletionTimestamp) await end(pod);
    else if (!containers.has(pod.metadata.name)) await start(pod);
  }
}
