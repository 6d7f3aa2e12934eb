// A second run on much data: how soon it measures, and how much of its time is measuring.
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { clockMs } from '../core/base/clock.ts';
import { sum } from '../core/base/collections.ts';
import { parsePlan } from '../core/plan/plan.ts';
import type { Sample } from '../core/run/sample.ts';
import { loadLine } from '../core/script/load-line.ts';
import { run } from '../engine/operations/run.ts';
import { homePath } from '../engine/paths.ts';
import { report, SILENT } from './harness.ts';

const GB = Number(process.env.LARGE_GB ?? 1);
const ROW_BYTES = 1000;
const ROWS = Math.round((GB * 2 ** 30) / (ROW_BYTES + 150));
const ROWS_PER_INSERT = 200;
const WARMUP_MS = 200;

async function writeDump(file: string): Promise<void> {
  const out = createWriteStream(file);
  out.write('CREATE TABLE notes (id integer PRIMARY KEY, likes int, body text);\n');
  out.write('CREATE TABLE events (note int, what text);\nBEGIN;\n');
  for (let first = 1; first <= ROWS; first += ROWS_PER_INSERT) {
    const rows = Array.from({ length: ROWS_PER_INSERT }, (_, at) => first + at).map(
      (id) => `(${id},0,'${String(id).padEnd(ROW_BYTES, 'abc')}')`,
    );
    if (!out.write(`INSERT INTO notes VALUES ${rows.join()};\n`)) await once(out, 'drain');
  }
  await once(out.end('COMMIT;\n'), 'close');
}

/** A later sample cannot feel the first, and can feel the second. */
const LIKES = { 'carried on': 'likes + 1', reset: ':id' };

async function timed(
  database: string,
  file: string,
  likes: string,
): Promise<{ firstMs: number; tookMs: number; samples: Sample[] }> {
  const draw = `\\set id random(1, ${ROWS})\n`;
  const scripts = [
    { name: 'read', weight: 18, sql: `${draw}SELECT body FROM notes WHERE id = :id` },
    { name: 'like', weight: 1, sql: `${draw}UPDATE notes SET likes = ${likes} WHERE id = :id` },
    { name: 'note', weight: 1, sql: `${draw}INSERT INTO events VALUES (:id, 'seen')` },
  ];
  const workload = { name: 'notes', setup: loadLine({ file }), scripts };
  const plan = parsePlan({ workloads: [workload], databases: database, clients: [1, 4, 16] });
  const startMs = clockMs();
  const samples: Sample[] = [];
  let firstMs = 0;
  await run(
    { plan },
    {
      ...SILENT,
      emit(event) {
        if (event.type === 'finished' && event.status !== 'done') throw new Error(event.message);
        if (event.type !== 'sample') return;
        firstMs ||= clockMs() - startMs - event.sample.seconds * 1000 - WARMUP_MS;
        samples.push(event.sample);
      },
    },
  );
  return { firstMs, tookMs: clockMs() - startMs, samples };
}

export async function large(): Promise<void> {
  const file = homePath('notes.sql');
  await writeDump(file);
  for (const database of ['sqlite', 'postgres']) {
    const first = await timed(database, file, LIKES['carried on']);
    for (const [way, likes] of Object.entries(LIKES)) {
      const { firstMs, tookMs, samples } = await timed(database, file, likes);
      const name = `${database}, ${GB} GB, ${way}`;
      report(
        `${name}: to its first sample (s)`,
        [firstMs / 1000],
        { atMost: 5 * GB },
        `first run ${Math.round(first.firstMs / 1000)} s`,
      );
      report(
        `${name}: share in windows`,
        [sum(samples.map(({ seconds }) => seconds * 1000 + WARMUP_MS)) / tookMs],
        { atLeast: 0.7 },
        `${samples.filter(({ carriedOn }) => !carriedOn).length} resets in ${samples.length} samples`,
      );
    }
  }
  report('peak memory (GB)', [process.resourceUsage().maxRSS / 1e6], { atMost: 1 });
}
