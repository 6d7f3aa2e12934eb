// A dump as a set-up, against psql loading it into the same server. KILOHERTZ_BENCH_DUMP_MB sets its size.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { formatBytes, formatFigure } from '../core/base/format.ts';
import { median } from '../core/base/statistics.ts';
import { readIfThere } from '../engine/documents/files.ts';
import { bundlePath } from '../engine/paths.ts';
import { LocalServer } from '../engine/postgres/local-server.ts';
import { findPrograms, programPath } from '../engine/postgres/programs.ts';
import { report, SILENT } from './harness.ts';

const MIB = 2 ** 20;
const DUMP_BYTES = Number(process.env.KILOHERTZ_BENCH_DUMP_MB ?? 500) * MIB;
const ROUNDS = 3;
const ROWS_PER_WRITE = 10_000;
const POLL_MS = 100;

/** Returns the number of rows. */
function writeDump(path: string, bytes: number): number {
  writeFileSync(path, 'CREATE TABLE orders (id bigint, customer int, at timestamptz, total numeric, note text);\n');
  appendFileSync(path, 'COPY orders FROM stdin;\n');
  let rows = 0;
  for (let written = 0; written < bytes;) {
    const block = Array.from({ length: ROWS_PER_WRITE }, () => {
      const note = `Order ${++rows}, for the café: leave it\\nat the side door if nobody answers the bell`;
      return `${rows}\t${rows % 9973}\t2030-01-${10 + (rows % 19)} 12:00:00+00\t${rows % 500}.25\t${note}\n`;
    }).join('');
    appendFileSync(path, block);
    written += block.length;
  }
  appendFileSync(path, '\\.\nALTER TABLE orders ADD PRIMARY KEY (id);\n');
  return rows;
}

const childrenOf = (pid: number): number[] =>
  (readIfThere(`/proc/${pid}/task/${pid}/children`) ?? '').split(' ').filter(Boolean).map(Number);
const peakBytesOf = (pid: number): number =>
  1024 * Number(/VmHWM:\s*(\d+)/.exec(readIfThere(`/proc/${pid}/status`) ?? '')?.[1] ?? 0);

/** The whole command's time, and the peak memory of the engine, which is its child. */
async function tryWith(setup: string, rows: number, url: string): Promise<{ seconds: number; peakBytes: number }> {
  const script = `${setup}.script`;
  writeFileSync(script, 'SELECT max(id) FROM orders');
  const startMs = performance.now();
  const words = ['try', '--setup', setup, '--script', script, '--db', url, '--format', 'json'];
  const child = spawn(process.execPath, [bundlePath('cli.js'), ...words], { stdio: ['ignore', 'pipe', 'ignore'] });
  let peakBytes = 0;
  const watch = setInterval(
    () => (peakBytes = Math.max(peakBytes, ...childrenOf(child.pid!).map(peakBytesOf))),
    POLL_MS,
  );
  const [trials] = await Promise.all([text(child.stdout), once(child, 'close')]).finally(() => clearInterval(watch));
  if (!trials.includes(`"${rows}"`)) throw new Error('Kilohertz did not load every row.');
  return { seconds: (performance.now() - startMs) / 1000, peakBytes };
}

export async function dump(): Promise<void> {
  const folder = process.env.KILOHERTZ_HOME!;
  chmodSync(folder, 0o755);
  const programs = findPrograms()!;
  const [large, small] = [join(folder, 'large.sql'), join(folder, 'small.sql')];
  const [rows, fewRows] = [writeDump(large, DUMP_BYTES), writeDump(small, DUMP_BYTES / 4)];
  const server = new LocalServer(programs, join(folder, 'server'));
  try {
    await server.create(SILENT.signal);
    await server.start({}, SILENT.signal);
    const { user, password, port } = server.login;
    const url = `postgres://${user}:${password}@127.0.0.1:${port}`;
    const psql = (database: string, ...words: string[]): number => {
      const startMs = performance.now();
      execFileSync(programPath(programs, 'psql'), ['-Xq', '-v', 'ON_ERROR_STOP=1', ...words, `${url}/${database}`]);
      return (performance.now() - startMs) / 1000;
    };
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      const making = psql('postgres', '-c', 'CREATE DATABASE theirs');
      const load = psql('theirs', '-f', large);
      const rest =
        making +
        psql('theirs', '-c', 'VACUUM (FREEZE, ANALYZE) orders') +
        psql('postgres', '-c', 'DROP DATABASE theirs');
      rounds.push({ load, rest, ...(await tryWith(large, rows, `${url}/postgres`)) });
    }
    const [ours, theirs] = [median(rounds.map(({ seconds }) => seconds)), median(rounds.map(({ load }) => load))];
    const size = formatBytes(DUMP_BYTES);
    report(
      `try on a dump of ${size} / psql -f`,
      rounds.map(({ seconds, load }) => seconds / load),
      { atMost: 1.5 },
      `${formatFigure(ours)} against ${formatFigure(theirs)} s`,
    );
    report(
      'the same, with psql creating, vacuuming and dropping',
      rounds.map(({ seconds, load, rest }) => seconds / (load + rest)),
      { atMost: 1.5 },
    );
    const { peakBytes } = await tryWith(small, fewRows, `${url}/postgres`);
    report(
      `peak memory at ${size} / at a quarter of that`,
      rounds.map((each) => each.peakBytes / peakBytes),
      { atMost: 1.25 },
      `${formatBytes(median(rounds.map((each) => each.peakBytes)))} against ${formatBytes(peakBytes)}`,
    );
  } finally {
    await server.destroy();
  }
}
