import { join } from 'node:path';
import { clockMs } from '../core/base/clock.ts';
import { sum } from '../core/base/collections.ts';
import { formatCount } from '../core/base/format.ts';
import { derive as deriveWorkload } from '../derive/derive.ts';
import { homePath, PACKAGE_ROOT } from '../engine/paths.ts';
import { report, SILENT } from './harness.ts';

/** From a bare schema to the whole folder, with both scratch databases loaded and indexed on the way. */
export async function derive(): Promise<void> {
  for (const [name, schema, rows] of [
    ['the Rails schema', 'apps/rails/schema.sql', 83_334],
    ['checks and cycles', 'derive/awkward.sql', 74_000],
  ] as const) {
    const startMs = clockMs();
    const source = join(PACKAGE_ROOT, 'e2e/fixtures', schema);
    const { tables } = await deriveWorkload({ source, rows, out: homePath(name) }, SILENT);
    const made = sum(tables.map((table) => table.rows));
    const secondsPerMillion = ((clockMs() - startMs) / made) * 1000;
    report(`derive a million rows, ${name} (s)`, [secondsPerMillion], { atMost: 60 }, `${formatCount(made)} rows`);
  }
}
