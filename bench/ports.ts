// A translated query beside a port that was written by hand, on the same rows and the same database.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median } from '../core/base/statistics.ts';
import type { Dialect } from '../core/databases/index.ts';
import { pointsOf } from '../core/run/points.ts';
import { defaultScratchRoot } from '../engine/os/scratch.ts';
import { ROOT } from '../scripts/tools.ts';
import { report, runHere } from './harness.ts';

const ROWS = 50_000;

interface Source {
  from: Dialect;
  to: Dialect;
  dump: string;
  /** Added for the ports alone. */
  indexes: string;
  queries: Record<string, [source: string, port: string]>;
}

const SOURCES: Source[] = [
  {
    from: 'postgres',
    to: 'sqlite',
    dump: `CREATE TYPE heat AS ENUM ('mild', 'warm', 'hot');
      CREATE TABLE t (id serial PRIMARY KEY, name text NOT NULL, heat heat NOT NULL, open boolean NOT NULL, owner int, at timestamptz);
      INSERT INTO t SELECT g, md5(g::text), (enum_range(NULL::heat))[1 + g % 3], g % 500 = 0, g % 5000,
        nullif('2024-01-01'::timestamptz + g * interval '1 minute', '2024-01-02') FROM generate_series(1, ${ROWS}) g;
      CREATE INDEX ON t (name text_pattern_ops); CREATE INDEX ON t (lower(name) text_pattern_ops); CREATE INDEX ON t (heat, id);
      CREATE INDEX ON t (id) WHERE open; CREATE INDEX ON t (at); CREATE INDEX ON t (owner, id DESC);`,
    indexes: `CREATE INDEX port_lower ON t (lower(name)); CREATE INDEX port_open ON t (id) WHERE open = 1;
      CREATE INDEX port_heat ON t ((CASE heat WHEN 'mild' THEN 0 WHEN 'warm' THEN 1 ELSE 2 END), id);`,
    queries: {
      prefix: ["SELECT id FROM t WHERE name LIKE 'abc%'", "SELECT id FROM t WHERE name >= 'abc' AND name < 'abd'"],
      lower: [
        "SELECT id FROM t WHERE lower(name) LIKE 'abc%'",
        "SELECT id FROM t WHERE lower(name) >= 'abc' AND lower(name) < 'abd'",
      ],
      enum: [
        'SELECT id FROM t ORDER BY heat, id LIMIT 20',
        "SELECT id FROM t ORDER BY CASE heat WHEN 'mild' THEN 0 WHEN 'warm' THEN 1 ELSE 2 END, id LIMIT 20",
      ],
      partial: ['SELECT id FROM t WHERE open = true ORDER BY id', 'SELECT id FROM t WHERE open = 1 ORDER BY id'],
      nulls: ['SELECT id FROM t ORDER BY at LIMIT 20', 'SELECT id FROM t ORDER BY at NULLS LAST LIMIT 20'],
      distinct: [
        'SELECT DISTINCT ON (owner) owner, id FROM t ORDER BY owner, id DESC LIMIT 20',
        'SELECT owner, max(id) FROM t GROUP BY owner ORDER BY owner LIMIT 20',
      ],
    },
  },
  {
    from: 'sqlite',
    to: 'postgres',
    dump: `PRAGMA foreign_keys = ON;
      CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT NOT NULL COLLATE NOCASE, score INTEGER);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${ROWS})
        INSERT INTO t SELECT i, 'User' || (i * 7919 % ${ROWS}), nullif(i % 9000, 0) FROM n;
      CREATE INDEX by_name ON t (name); CREATE INDEX by_score ON t (score);`,
    indexes: `CREATE INDEX port_name ON t (lower(name::text) text_pattern_ops);
      CREATE INDEX port_score ON t (score NULLS FIRST); ANALYZE t;`,
    queries: {
      nocase: [
        "SELECT id FROM t WHERE name LIKE 'user1234%'",
        "SELECT id FROM t WHERE lower(name::text) LIKE 'user1234%'",
      ],
      nulls: ['SELECT score FROM t ORDER BY score LIMIT 20', 'SELECT score FROM t ORDER BY score NULLS FIRST LIMIT 20'],
      is: ['SELECT id FROM t WHERE score IS 77', 'SELECT id FROM t WHERE score = 77'],
    },
  },
];

async function measure({ from, to, dump, indexes, queries }: Source, folder: string): Promise<void> {
  const named = Object.entries(queries);
  writeFileSync(join(folder, 'dump.sql'), dump);
  writeFileSync(join(folder, 'queries.sql'), named.map(([name, [sql]]) => `-- name: ${name}\n${sql};\n`).join(''));
  const words = ['derive', 'dump.sql', '--queries', 'queries.sql', '--out', from];
  execFileSync(process.execPath, [join(ROOT, 'dist', 'cli.js'), ...words], { cwd: folder, stdio: 'pipe' });
  const read = (name: string): string => readFileSync(join(folder, from, `${name}.${to}.sql`), 'utf8');
  const setup = ['schema', 'data', 'indexes'].map(read).join('\n');
  for (const [name, [, port]] of named) {
    const workloads = [
      { name: 'translated', setup, scripts: [{ name, sql: read(`scripts/${name}`) }] },
      { name: 'ported', setup: `${setup}\n${indexes}`, scripts: [{ name, sql: port }] },
    ];
    const run = await runHere({ workloads, databases: [to], clients: 1, durationMs: 200, warmupMs: 50, repeats: 3 });
    const [translated = 0, ported = 0] = pointsOf(run).map(({ samples }) => median(samples.map(({ ops }) => ops)));
    report(`${from} to ${to}, ${name}: its time / the port's`, [ported / translated], { atMost: 3 });
  }
}

export async function ports(): Promise<void> {
  const folder = mkdtempSync(join(defaultScratchRoot(), 'kilohertz-ports-'));
  try {
    for (const source of SOURCES) await measure(source, folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
