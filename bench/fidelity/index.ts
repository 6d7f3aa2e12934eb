// Sets what a derived workload predicts beside what the real program does, in one run. FIDELITY names some programs,
// and FIDELITY_KEEP a folder in which the derived workloads stay.
import { execFile, type PromiseWithChild } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { clockMs } from '../../core/base/clock.ts';
import { mean, sum } from '../../core/base/collections.ts';
import { formatFigure } from '../../core/base/format.ts';
import { median } from '../../core/base/statistics.ts';
import { answerOf } from '../../core/conclusions/index.ts';
import { coverageSchema, coverageWith, matchOf } from '../../core/plan/coverage.ts';
import { USUAL_P99_MS } from '../../core/plan/questions.ts';
import { pointsOf } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { defaultScratchRoot } from '../../engine/os/scratch.ts';
import { coarseCpuMs } from '../../engine/probes/cpu.ts';
import { ROOT } from '../../scripts/tools.ts';
import { report } from '../harness.ts';
import { fetchPrograms, PROGRAMS, type Program } from './programs.ts';
import { replayedCapacity } from './replay.ts';
import { REAPING_MS, Server, SETTINGS } from './server.ts';

const KILOHERTZ = [process.execPath, join(ROOT, 'dist', 'cli.js')];
const TOLERANCES = { copy: { match: 0.95, cpu: 0.1, rate: 0.1 }, lookalike: { match: 0.85, cpu: 0.25, rate: 0.2 } };
const WAYS = [
  { data: 'copy', from: 'recording' },
  { data: 'copy', from: 'log' },
  { data: 'lookalike', from: 'recording' },
] as const;
/** One round's ratio varies by as much as the tolerance. */
const ROUNDS = 5;
const HEADROOM_ROUNDS = 3;
const SECONDS = 4;
const WARMUP_SECONDS = 2;
const CLIENTS = [1, 8];
const LOCKING_WORKERS = 4;
const HEADROOM_CLIENTS = 4;
const SET_FLAGS = Object.entries(SETTINGS).flatMap(([name, value]) => ['--set', `${name}=${value}`]);

interface Derived {
  name: string;
  plan: string;
  /** In what was recorded or logged. */
  operations: number;
  tolerance: (typeof TOLERANCES)['copy'];
}

interface Truth {
  cpuMs: number;
  /** The program's own, for each operation. */
  clientCpuMs: number;
  perSecond: number;
}

class Bench {
  private readonly program: Program;
  private readonly folder: string;
  private environment: Record<string, string> = {};
  /** What each command is started under. */
  private launcher: string[] = [];

  constructor(program: Program, folder: string) {
    this.program = program;
    this.folder = folder;
  }

  async onPostgres(): Promise<void> {
    const server = await Server.start(join(this.folder, 'server'));
    try {
      await this.fill(server.environmentOf('postgres'));
      await server.run('VACUUM ANALYZE');
      const drive = this.program.drive(this.folder, 1, SECONDS);
      const recording = join(this.folder, 'postgres.recording');
      await this.run([...KILOHERTZ, 'record', '--out', recording, '--db', server.url, '--', ...drive]);
      const sources = { recording, log: await server.logging(() => this.run(drive)) };
      await server.run('VACUUM ANALYZE');
      const all: Derived[] = [];
      for (const { data, from } of WAYS)
        all.push(await this.derive(server.url, sources[from], data, `${data} from a ${from}`, 'postgres'));
      for (const clients of this.program.isFlatOut ? CLIENTS : [1]) await this.compare(server, all, clients);
      if (this.program.isFlatOut) await this.compareOnOneCore(server, all);
      if (this.program.name === 'Wagtail' && all[0]) await this.headroom(server, recording, all[0]);
    } finally {
      await server.stop();
    }
  }

  /** Several workers share one file, which is where an application meets "database is locked". */
  async onSqlite(): Promise<void> {
    const file = join(this.folder, 'application.db');
    const recording = join(this.folder, 'sqlite.recording');
    await this.fill({ DATABASE_URL: `sqlite://${file}` });
    const clients = this.program.name === 'Wagtail' ? LOCKING_WORKERS : 1;
    const output = await this.run([
      ...KILOHERTZ,
      'record',
      '--out',
      recording,
      '--',
      ...this.program.drive(this.folder, clients, SECONDS),
    ]);
    const { name, plan } = await this.derive(file, recording, 'copy', 'on SQLite, copy from a recording', 'sqlite');
    await this.derive(file, recording, 'lookalike', 'on SQLite, lookalike from a recording', 'sqlite');
    const run = await this.measure(plan, clients, ['--vary', 'begin=deferred,immediate']);
    const [asSent = 0, changed = 0] = pointsOf(run).map(({ errors }) => errors);
    const failed = Number(/failed: (\d+)/.exec(output)?.[1]);
    const detail = `${failed} requests failed; ${asSent} operations, and ${changed} with BEGIN IMMEDIATE`;
    report(`${name}: locks foretold`, [+(asSent > 0 === failed > 0 && changed === 0)], { atLeast: 1 }, detail);
  }

  /** The application's own time in each database, against the headline of a workload for both. */
  async winner(): Promise<void> {
    const msOn = (database: string): number => {
      const lines = readFileSync(join(this.folder, `${database}.recording`), 'utf8')
        .trim()
        .split('\n');
      return sum(lines.map((line) => (JSON.parse(line) as { ms?: number }).ms ?? 0));
    };
    await this.run([
      ...KILOHERTZ,
      'record',
      '--out',
      'alone.recording',
      '--',
      ...this.program.drive(this.folder, 1, SECONDS),
    ]);
    const ratio = msOn('postgres') / msOn('alone');
    await this.run([...KILOHERTZ, 'derive', 'application.db', '--log', 'alone.recording', '--out', 'both']);
    const { headline } = answerOf(await this.measure('both/plan.json', 1, ['--repeats', '5', '--duration', '2s']));
    const isRight = headline.startsWith('No winner') || headline.startsWith(ratio > 1 ? 'SQLite' : 'PostgreSQL');
    report(
      `${this.program.name}: the winner, or none`,
      [+isRight],
      { atLeast: 1 },
      `PostgreSQL takes ${formatFigure(ratio)}× SQLite's time. "${headline}"`,
    );
  }

  /** Last, since the replay writes to the program's own database. */
  private async headroom(server: Server, recording: string, { name, plan, operations }: Derived): Promise<void> {
    const search = [
      'capacity',
      plan,
      '--p99',
      `${USUAL_P99_MS}ms`,
      '--clients',
      String(HEADROOM_CLIENTS),
      ...SET_FLAGS,
    ];
    const ratios: number[] = [];
    let failedShare = 0;
    for (let round = 0; round < HEADROOM_ROUNDS; round++) {
      const run = JSON.parse(await this.run([...KILOHERTZ, ...search, '--effort', 'auto', '--format', 'json'])) as Run;
      const replayed = await replayedCapacity(server.url, recording, HEADROOM_CLIENTS, USUAL_P99_MS);
      ratios.push((run.capacities[0]?.rate ?? 0) / operations / replayed.passesPerSecond);
      ({ failedShare } = replayed);
    }
    const detail = `${formatFigure(100 * failedShare)} % of the replayed statements failed`;
    report(`${name}: headroom`, ratios, { atLeast: 0.75, atMost: 1.25 }, detail);
  }

  /**
   * A lone client runs up to twice as fast on its backend's core, and the kernel moves it there and back at will.
   * Last, since the server stays held.
   */
  private async compareOnOneCore(server: Server, all: readonly Derived[]): Promise<void> {
    await server.holdTo('0');
    this.launcher = ['taskset', '-c', '0'];
    await this.compare(server, all, 1, '1, on one core');
  }

  private start(line: string[]): PromiseWithChild<{ stdout: string }> {
    const [command = '', ...words] = [...this.launcher, ...line];
    const env = { ...process.env, ...this.program.environment, ...this.environment };
    return promisify(execFile)(command, words, { cwd: this.folder, env, maxBuffer: 2 ** 30 });
  }

  private async run(command: string[]): Promise<string> {
    return (await this.start(command)).stdout;
  }

  private async fill(environment: Record<string, string>): Promise<void> {
    this.environment = environment;
    for (const command of this.program.fill(this.folder)) await this.run(command);
  }

  private async derive(
    source: string,
    log: string,
    data: keyof typeof TOLERANCES,
    way: string,
    database: string,
  ): Promise<Derived> {
    const out = way.replace(/\W+/g, '-');
    await this.run([...KILOHERTZ, 'derive', source, '--log', log, '--data', data, '--db', database, '--out', out]);
    const plan = join(this.folder, out, 'plan.json');
    const { workloads } = JSON.parse(readFileSync(plan, 'utf8')) as Pick<Run, 'workloads'>;
    const { coverage, scripts = [] } = workloads[0] ?? {};
    const [name, tolerance] = [`${this.program.name}, ${way}`, TOLERANCES[data]];
    report(
      `${name}: match`,
      [matchOf(coverageWith(coverageSchema.parse(coverage), scripts))],
      { atLeast: tolerance.match },
      `${scripts.length} scripts`,
    );
    return { name, plan, tolerance, operations: sum(scripts.map(({ weight }) => weight)) };
  }

  private async measure(plan: string, clients: number, flags: string[]): Promise<Run> {
    const window = ['--warmup', '500ms', '--duration', `${SECONDS}s`, '--repeats', '1'];
    return JSON.parse(
      await this.run([
        ...KILOHERTZ,
        'run',
        plan,
        '--clients',
        String(clients),
        ...window,
        ...flags,
        '--format',
        'json',
      ]),
    ) as Run;
  }

  /** The server's CPU is for each operation. */
  private async wholeTruth(server: Server, clients: number, operations: number): Promise<Truth> {
    const beforeMs = await server.cpuMs();
    await this.run(this.program.drive(this.folder, clients, SECONDS));
    return { cpuMs: ((await server.cpuMs()) - beforeMs) / operations, clientCpuMs: NaN, perSecond: NaN };
  }

  /** Past its warm-up, as a sample is. go-tpc's first second on a new database is a third slower than its fifth. */
  private async steadyTruth(server: Server, clients: number): Promise<Truth> {
    const { program, folder } = this;
    // One second more, so that the last that counts is reported.
    const driving = this.start(program.drive(folder, clients, WARMUP_SECONDS + SECONDS + 1));
    const readAfter = async (seconds: number): Promise<{ serverMs: number; clientMs: number; atMs: number }> => {
      await delay(1000 * seconds - REAPING_MS);
      return {
        serverMs: await server.cpuMs(),
        clientMs: coarseCpuMs(driving.child.pid ?? NaN) ?? NaN,
        atMs: clockMs(),
      };
    };
    const first = readAfter(WARMUP_SECONDS);
    const [{ stdout }, before, after] = await Promise.all([driving, first, first.then(() => readAfter(SECONDS))]);
    const counts = program.countsIn?.(stdout) ?? [];
    const perSecond = mean(counts.slice(WARMUP_SECONDS, WARMUP_SECONDS + SECONDS));
    const operations = (perSecond * (after.atMs - before.atMs)) / 1000;
    return {
      cpuMs: (after.serverMs - before.serverMs) / operations,
      clientCpuMs: (after.clientMs - before.clientMs) / operations,
      perSecond,
    };
  }

  /** In turns, since the machine's speed drifts. An application's workload runs at its traffic, as the application did. */
  private async compare(
    server: Server,
    all: readonly Derived[],
    clients: number,
    level = String(clients),
  ): Promise<void> {
    const { program } = this;
    const pace = program.isFlatOut ? ['--warmup', `${WARMUP_SECONDS}s`] : ['--traffic', '1x', '--duration', '12s'];
    const rounds = all.map(() => ({ cpu: [] as number[], client: [] as number[], rate: [] as number[], errors: 0 }));
    const real = { cpuMs: [] as number[], perSecond: [] as number[] };
    for (let round = 0; round < ROUNDS; round++) {
      this.environment = await server.freshCopy();
      const { cpuMs, clientCpuMs, perSecond } = await (program.isFlatOut
        ? this.steadyTruth(server, clients)
        : this.wholeTruth(server, clients, all[0]?.operations ?? NaN));
      real.cpuMs.push(cpuMs);
      real.perSecond.push(perSecond);
      for (const [at, { plan }] of all.entries()) {
        const run = await this.measure(plan, clients, [...SET_FLAGS, ...pace]);
        const [{ khz = NaN, errors = 0 } = {}] = pointsOf(run);
        const ours = rounds[at];
        ours?.cpu.push((run.samples[0]?.cpu.database ?? NaN) / khz / cpuMs);
        ours?.client.push((run.samples[0]?.cpu.clients ?? NaN) / khz / clientCpuMs);
        ours?.rate.push((1000 * khz) / perSecond);
        if (ours) ours.errors += errors;
      }
    }
    const within = (tolerance: number): { atLeast: number; atMost: number } => ({
      atLeast: 1 - tolerance,
      atMost: 1 + tolerance,
    });
    for (const [at, { name, tolerance }] of all.entries()) {
      const { cpu = [], client = [], rate = [], errors = 0 } = rounds[at] ?? {};
      report(
        `${name}: CPU at ${level}`,
        cpu,
        within(tolerance.cpu),
        `of ${formatFigure(median(real.cpuMs))} ms an operation; ${errors} errors`,
      );
      if (program.name === 'TPC-C') report(`${name}: our client's CPU at ${level}`, client, { atMost: 1 });
      if (program.isFlatOut)
        report(
          `${name}: rate at ${level}`,
          rate,
          within(tolerance.rate),
          `of ${formatFigure(median(real.perSecond))} a second`,
        );
    }
  }
}

export async function fidelity(): Promise<void> {
  fetchPrograms();
  const { FIDELITY: chosen, FIDELITY_KEEP: kept } = process.env;
  const root = kept ?? mkdtempSync(join(defaultScratchRoot(), 'kilohertz-fidelity-'));
  try {
    for (const program of PROGRAMS.filter(({ name }) => chosen?.includes(name) ?? true)) {
      const folder = join(root, program.name);
      mkdirSync(folder, { recursive: true });
      // The server's account must get through it.
      chmodSync(root, 0o711);
      const bench = new Bench(program, folder);
      await bench.onPostgres();
      if (program.isFlatOut) continue;
      await bench.onSqlite();
      await bench.winner();
    }
  } finally {
    if (!kept) rmSync(root, { recursive: true, force: true });
  }
}
