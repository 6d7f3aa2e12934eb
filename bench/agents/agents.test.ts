// What other machines add to a measurement. The hosts are namespaces of this machine, so they share its cores.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { clockMs } from '../../core/base/clock.ts';
import { parsePlan } from '../../core/plan/plan.ts';
import { fold } from '../../core/run/events.ts';
import { khzOf } from '../../core/run/sample.ts';
import { expect } from '../../e2e/support/app.ts';
import { test } from '../../e2e/support/machines.ts';
import { quoted } from '../../e2e/support/network.ts';
import { ROOT } from '../../e2e/support/sandbox.ts';
import { fleetOver } from '../../engine/agents/fleet.ts';
import { keepInTouch } from '../../engine/agents/heartbeat.ts';
import { callOver } from '../../engine/agents/stream.ts';
import { run } from '../../engine/operations/run.ts';
import { ownCpuMs } from '../../engine/probes/cpu.ts';
import { report, ROUNDS, SILENT } from '../harness.ts';

test.afterEach(() => expect(process.exitCode, 'a target was missed').toBeFalsy());

test('a run with --on, against the same run started on the host', async ({ net }) => {
  const far = await net.host('far');
  const plan = ['--workload', 'write-post', '--clients', '1', '--duration', '1s', '--repeats', '1'];
  const command = [process.execPath, join(ROOT, 'dist/cli.js'), 'run', ...plan, '--format', 'json']
    .map(quoted)
    .join(' ');
  const sides = [
    () => net.run([...plan, '--on', far.url]),
    () => JSON.parse(net.inOurs([...net.asUser, 'ssh', '-F', net.sshConfig, far.name, command])),
  ];
  const ratios = [];
  for (let round = 0; round < ROUNDS; round++) {
    const khz = [];
    for (const side of round % 2 ? [1, 0] : [0, 1]) khz[side] = khzOf((await sides[side]()).samples[0]);
    ratios.push(khz[0] / khz[1]);
  }
  report('--on ÷ started on the host', ratios, { atLeast: 0.95, atMost: 1.05 });
});

test("8 agents' first operations, by the server's clock", async ({ box, net }) => {
  const db = await net.database();
  const from = [];
  for (let index = 0; index < 8; index++) from.push('--load-from', (await net.host(`host${index}`)).url);
  db.sql('CREATE TABLE starts (at timestamptz DEFAULT clock_timestamp())');
  const own = ['--db', db.url, '--in-place', '--script', box.write('start.sql', 'INSERT INTO starts DEFAULT VALUES;')];
  // One operation for each agent, so each eight rows are one sample.
  const { samples } = await net.run([...own, ...from, '--clients', '8', '--ops', '8', '--repeats', String(ROUNDS)]);
  const spreads = db.sql(`SELECT 1000 * extract(epoch FROM max(at) - min(at))
    FROM (SELECT at, (row_number() OVER (ORDER BY at) - 1) / 8 AS sample FROM starts) starts GROUP BY sample`);
  report('8 agents: ms from first to last, at the server', spreads.split('\n').map(Number), { atMost: 20 });
  const recorded = samples.map(({ agents }) => Math.max(...agents.map(({ beganMs }) => beganMs)));
  report('8 agents: ms from first to last, as recorded', recorded, { atMost: 20 });
});

test('the coordinator of 200 simulated agents', async ({ box }) => {
  process.env.KILOHERTZ_HOME = box.env.KILOHERTZ_HOME;
  const simulator = [process.execPath, join(ROOT, 'e2e/support/made-up-agents-main.ts')];
  await box.start([box.path('agents')], { command: simulator }).says(/Listening/);
  const agents = Array.from({ length: 200 }, (_, index) => {
    const [name, socket] = [`agent ${index}`, connect(box.path('agents'))];
    socket.on(
      'close',
      keepInTouch(socket, socket, () => socket.destroy()),
    );
    return { name, socket, addresses: {}, peer: callOver(socket, socket, name).peer };
  });
  // It is only asked what it is.
  const server = createServer((_, response) => response.end()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const http = `http://127.0.0.1:${server.address().port}`;

  for (const [name, span] of [
    ['1 s windows', { durationMs: 1000, repeats: 10 }],
    ['sustained', { sustainMs: 10_000 }],
  ] as const) {
    const plan = parsePlan({
      workloads: ['get-thing'],
      http,
      clients: 800,
      loadFrom: 'kubernetes://none?pods=200',
      ...span,
    });
    const marks = [];
    let result;
    function emit(event) {
      result = fold(result, event);
      if (['started', 'sample'].includes(event.type)) marks.push({ cpuMs: ownCpuMs(), atMs: clockMs() });
    }
    await run({ plan }, { ...SILENT, emit, fleet: fleetOver(agents, async () => {}) });
    expect(result.message).toBeUndefined();
    const cores = marks
      .slice(1)
      .map(({ cpuMs, atMs }, index) => (cpuMs - marks[index].cpuMs) / (atMs - marks[index].atMs));
    report(`200 agents: the coordinator's cores, ${name}`, cores, { atMost: 0.5 });
  }
  server.close();
  for (const { socket } of agents) socket.destroy();
});
