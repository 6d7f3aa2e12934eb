// Sets what a derived workload predicts beside what the real program does, in one run. FIDELITY names some programs,
// and FIDELITY_KEEP a folder in which the derived workloads stay.
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { sum } from '../../core/base/collections.ts';
import { formatFigure } from '../../core/base/format.ts';
import { median } from '../../core/base/statistics.ts';
import { answerOf } from '../../core/conclusions/index.ts';
import { coverageSchema, coverageWith, matchOf } from '../../core/plan/coverage.ts';
import { USUAL_P99_MS } from '../../core/plan/questions.ts';
import { pointsOf } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { ALL_CORES } from '../../engine/os/cores.ts';
import { defaultScratchRoot } from '../../engine/os/scratch.ts';
import { report, type Target } from '../harness.ts';
import { holdTo } from './processes.ts';
import { fetchPrograms, PROGRAMS } from './programs.ts';
import { replayedCapacity } from './replay.ts';
import { atOnce, inTurns, type Costs, type Round } from './rounds.ts';
import { Server, SETTINGS } from './server.ts';
import { Site } from './site.ts';

const TOLERANCES = { copy: { match: 0.95, cpu: 0.1, rate: 0.1 }, lookalike: { match: 0.85, cpu: 0.25, rate: 0.2 } };
const WAYS = [
  { data: 'copy', from: 'recording' },
  { data: 'copy', from: 'log' },
  { data: 'lookalike', from: 'recording' },
] as const;
const ROUNDS = 3;
const MOST_CLIENTS = 8;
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

const within = (tolerance: number): Target => ({ atLeast: 1 - tolerance, atMost: 1 + tolerance });

class Bench extends Site {
  async onPostgres(): Promise<void> {
    const server = await Server.start(join(this.folder, 'server'));
    try {
      await this.fill(server.environmentOf('postgres'));
      await server.run('VACUUM ANALYZE');
      const drive = this.driveLine(1);
      const recording = join(this.folder, 'postgres.recording');
      await this.kilohertz('record', '--out', recording, '--db', server.url, '--', ...drive);
      const sources = { recording, log: await server.logging(() => this.start(drive)) };
      await server.run('VACUUM ANALYZE');
      const all: Derived[] = [];
      for (const { data, from } of WAYS)
        all.push(await this.derive(server.url, sources[from], data, `${data} from a ${from}`, 'postgres'));
      for (const clients of this.program.isFlatOut ? [1, MOST_CLIENTS] : [1]) await this.compare(server, all, clients);
      if (this.program.isFlatOut) await this.compareApart(server, all);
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
    const output = await this.kilohertz('record', '--out', recording, '--', ...this.driveLine(clients));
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
    await this.kilohertz('record', '--out', 'alone.recording', '--', ...this.driveLine(1));
    const ratio = msOn('postgres') / msOn('alone');
    await this.kilohertz('derive', 'application.db', '--log', 'alone.recording', '--out', 'both');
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
    for (let round = 0; round < ROUNDS; round++) {
      const run = JSON.parse(await this.kilohertz(...search, '--effort', 'auto', '--format', 'json')) as Run;
      const replayed = await replayedCapacity(server.url, recording, HEADROOM_CLIENTS, USUAL_P99_MS);
      ratios.push((run.capacities[0]?.rate ?? 0) / operations / replayed.passesPerSecond);
      ({ failedShare } = replayed);
    }
    const detail = `${formatFigure(100 * failedShare)} % of the replayed statements failed`;
    report(`${name}: headroom`, ratios, { atLeast: 0.75, atMost: 1.25 }, detail);
  }

  /** On shared cores, part of what a client's threads cost is counted as the server's. Last, since the server stays held. */
  private async compareApart(server: Server, all: readonly Derived[]): Promise<void> {
    const cores = ALL_CORES ?? [];
    server.holdTo(cores.slice(cores.length / 2));
    holdTo(cores.slice(0, cores.length / 2), [process.pid]);
    try {
      await this.compare(server, all, MOST_CLIENTS, `${MOST_CLIENTS}, apart`);
    } finally {
      holdTo(cores, [process.pid]);
    }
  }

  private async derive(
    source: string,
    log: string,
    data: keyof typeof TOLERANCES,
    way: string,
    database: string,
  ): Promise<Derived> {
    const out = way.replace(/\W+/g, '-');
    await this.kilohertz('derive', source, '--log', log, '--data', data, '--db', database, '--out', out);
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
    const window = ['--warmup', '500ms', '--duration', '4s', '--repeats', '1'];
    return JSON.parse(
      await this.kilohertz('run', plan, '--clients', String(clients), ...window, ...flags, '--format', 'json'),
    ) as Run;
  }

  private async compare(
    server: Server,
    all: readonly Derived[],
    clients: number,
    level = String(clients),
  ): Promise<void> {
    const { isFlatOut, name: programName } = this.program;
    for (const { name, plan, tolerance } of all) {
      const rounds: Round[] = [];
      for (let tries = 0; rounds.length < ROUNDS; tries++) {
        if (tries === 2 * ROUNDS)
          throw new Error(`${name} keeps taking its sample again. Measure with nothing else running.`);
        this.environment = await server.freshCopy();
        const round = await (isFlatOut
          ? inTurns(this, server, plan, clients)
          : atOnce(this, server, plan, all[0]?.operations ?? NaN));
        if (round) rounds.push(round);
      }
      const show = (measure: string, cost: keyof Costs, target: Target, unit: string): void =>
        report(
          `${name}: ${measure} at ${level}`,
          rounds.map(({ derived, real }) => derived[cost] / real[cost]),
          target,
          `of ${formatFigure(median(rounds.map(({ real }) => real[cost])))} ${unit}`,
        );
      const errors = sum(rounds.map((round) => round.errors));
      show('CPU', 'serverCpuMs', within(tolerance.cpu), `ms an operation; ${errors} errors`);
      if (programName === 'TPC-C') show("our client's CPU", 'clientCpuMs', { atMost: 1 }, 'ms an operation');
      if (isFlatOut) show('rate', 'perSecond', within(tolerance.rate), 'a second');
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
