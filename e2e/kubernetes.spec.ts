// One test, because the control plane takes long to start.
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from './support/app.ts';
import { startCluster } from './support/cluster.ts';
import { test } from './support/machines.ts';
import { counted, until } from './support/sandbox.ts';

test('pods load a server, say why they cannot, and leave nothing @slow', async ({ box, net }) => {
  test.setTimeout(600_000);
  const db = await net.database();
  const cluster = await startCluster(box, net);
  const plan = (pods) => [
    '--workload',
    'write-post',
    '--db',
    db.url,
    '--clients',
    '6',
    '--load-from',
    `kubernetes://${pods}`,
  ];
  const cli = (pods, ...more) => net.cli(['run', ...plan(pods), ...more], cluster.env);
  const listed = () => JSON.parse(cluster.kubectl('get jobs,pods,secrets --output=json')).items;
  const leavesNothing = async () => {
    await until(async () => (await delay(300), listed().length === 0), 90_000);
    expect(cluster.processes()).toEqual([]);
  };
  async function loading() {
    const running = net.start(['run', ...plan('load?pods=2'), '--rate', '50', '--duration', '60s'], cluster.env);
    const sql = `SELECT 1 FROM pg_stat_activity WHERE client_addr = '${cluster.address}' AND query ~* '^insert'`;
    await until(async () => (await delay(200), db.sql(sql)), 90_000);
    return running;
  }

  await test.step('a run', async () => {
    const { samples } = await net.run([...plan('load?pods=3'), ...counted(300)], cluster.env);
    const agents = [0, 1, 2].map((index) => ({
      name: expect.stringMatching(`^kubernetes://load/kilohertz-\\w+-${index}-`),
      ops: 100,
    }));
    expect(samples).toMatchObject([{ ops: 300, checkedWrites: 300, agents }]);
    await leavesNothing();
  });

  await test.step('the printed manifests', async () => {
    const manifests = JSON.parse((await cli('load?pods=3', '--print-manifests')).stdout);
    expect(cluster.kubectl('create --dry-run=server --filename=-', manifests)).toContain('created');
    expect(listed()).toEqual([]);
  });

  await test.step("the cluster's own words", async () => {
    const refusals = await Promise.all([
      cli('load?cpu=64').then(({ stderr }) => stderr),
      // In homes of their own, so that none waits for another.
      ...[['load', '--image', 'no-such-image:1'], ['default']].map(async ([pods, ...more], index) => {
        const env = { ...cluster.env, KILOHERTZ_HOME: box.path(`home-${index}`) };
        return (await net.cli(['run', ...plan(pods), ...more], env)).stderr;
      }),
    ]);
    expect(refusals[0]).toMatch(/error: .*0\/1 nodes are available: 1 Insufficient cpu.*less cpu=/);
    expect(refusals[1]).toMatch(/error: .*ImagePullBackOff: Back-off pulling image "no-such-image:1".*--image/);
    expect(refusals[2]).toMatch(/error: .*User "user" cannot create resource "jobs"/);
    await leavesNothing();
  });

  await test.step('a pod that dies', async () => {
    const running = await loading();
    expect(JSON.stringify(listed())).not.toContain(db.password);
    process.kill(cluster.processes()[0].pid, 'SIGKILL');
    const { code, stderr } = await running.ended;
    expect(stderr).toMatch(/The link to kubernetes:\/\/load\/kilohertz-\S+ was lost/);
    expect(code).toBe(1);
    await leavesNothing();
  });

  await test.step('a Kilohertz that dies', async () => {
    process.kill(-(await loading()).child.pid, 'SIGKILL');
    await leavesNothing();
  });
});
