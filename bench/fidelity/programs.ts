// Real programs that were written elsewhere. Each is fetched once into the cache, filled, and driven.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sum } from '../../core/base/collections.ts';
import { cacheFolder } from '../../engine/postgres/account.ts';
import { bringPrerequisites } from '../../scripts/prerequisites.ts';

export interface Program {
  name: string;
  /** It sends transactions as fast as it can, where an application sends a fixed list of requests. */
  isFlatOut: boolean;
  /** Commands, which find their database in DATABASE_URL and the PG… variables. */
  fill(folder: string): string[][];
  drive(folder: string, clients: number, seconds: number): string[];
  /** Its operations so far, from what a flat-out program prints each second. */
  countIn?(output: string): number;
  environment?: Record<string, string>;
}

const CACHE = join(cacheFolder(), 'fidelity');
const GO_TPC = join(CACHE, 'go-tpc');
const PYTHON = join(CACHE, 'wagtail', 'bin', 'python');
const VENDURE = join(CACHE, 'vendure');

const run = (command: string, words: string[], cwd = CACHE): unknown =>
  execFileSync(command, words, { cwd, stdio: ['ignore', 2, 2], env: { ...process.env, GOBIN: CACHE } });
const totalIn = (text: string, pattern: RegExp): number =>
  sum([...text.matchAll(pattern)].map(([, digits]) => Number(digits)));
const shell = (line: string): string[] => ['sh', '-c', `exec ${line}`];

/** It needs Go and Python 3.10 or later. */
export function fetchPrograms(): void {
  mkdirSync(VENDURE, { recursive: true });
  bringPrerequisites({ sysbench: 'sysbench' });
  if (!existsSync(GO_TPC)) run('go', ['install', 'github.com/pingcap/go-tpc/cmd/go-tpc@v1.0.12']);
  if (!existsSync(join(CACHE, 'wagtail', 'bin', 'wagtail'))) {
    run('python3', ['-m', 'venv', 'wagtail']);
    run(PYTHON, ['-m', 'pip', 'install', '-q', 'wagtail==8.1.1', 'psycopg[binary]']);
  }
  if (existsSync(join(VENDURE, 'node_modules', '.package-lock.json'))) return;
  // Version 13 of the driver comes with its binaries.
  const dependencies = { '@vendure/core': '3.8.2', '@vendure/create': '^3.7', pg: '^8', 'better-sqlite3': '^13' };
  writeFileSync(
    join(VENDURE, 'package.json'),
    JSON.stringify({ dependencies, overrides: { 'better-sqlite3': '^13' } }),
  );
  run('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], VENDURE);
}

const TPCC = `${GO_TPC} tpcc --warehouses 2 -d postgres -H $PGHOST -P $PGPORT -U $PGUSER -p $PGPASSWORD -D $PGDATABASE --conn-params sslmode=disable`;
const SYSBENCH =
  'sysbench oltp_read_write --db-driver=pgsql --pgsql-host=$PGHOST --pgsql-port=$PGPORT --pgsql-user=$PGUSER --pgsql-password=$PGPASSWORD --pgsql-db=$PGDATABASE --table-size=100000';

export const PROGRAMS: Program[] = [
  {
    name: 'sysbench',
    isFlatOut: true,
    fill: () => [shell(`${SYSBENCH} prepare`)],
    drive: (_, clients, seconds) => shell(`${SYSBENCH} --threads=${clients} --time=${seconds} --report-interval=1 run`),
    countIn: (output) => totalIn(output, / tps: ([\d.]+)/g),
  },
  {
    name: 'TPC-C',
    isFlatOut: true,
    fill: () => [shell(`${TPCC} -T 2 prepare --no-check`)],
    drive: (_, clients, seconds) => shell(`${TPCC} -T ${clients} --time ${seconds}s --interval 1s run`),
    countIn: (output) => totalIn(output, /^\[Current\] \w+(?<!_ERR) - .*?Count: (\d+)/gm),
  },
  {
    name: 'Wagtail',
    isFlatOut: false,
    fill(folder) {
      cpSync(join(import.meta.dirname, 'wagtail'), folder, { recursive: true });
      const manage = [PYTHON, join(folder, 'manage.py')];
      return [
        [...manage, 'makemigrations', 'blog'],
        [...manage, 'migrate'],
        [PYTHON, join(folder, 'visit.py'), 'fill'],
      ];
    },
    drive: (folder, clients) => [PYTHON, join(folder, 'visit.py'), '600', String(clients), '0.1'],
  },
  {
    name: 'Vendure',
    isFlatOut: false,
    fill: () => [[process.execPath, join(import.meta.dirname, 'vendure-shop.ts'), 'fill']],
    drive: (_, clients) => [process.execPath, join(import.meta.dirname, 'vendure-shop.ts'), '160', String(clients)],
    environment: { VENDURE_FOLDER: VENDURE, VENDURE_DISABLE_TELEMETRY: 'true' },
  },
];
