import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import { clockMs } from '../core/base/clock.ts';
import { formatCount } from '../core/base/format.ts';
import { readLog } from '../derive/traffic/logs.ts';
import { Traffic } from '../derive/traffic/traffic.ts';
import { PACKAGE_ROOT } from '../engine/paths.ts';
import { report } from './harness.ts';

const LOG_BYTES = 1e9;
const CHUNK_BYTES = 64 * 1024;

/** Each format's recorded log, repeated to 1 GB. Its chunks are decoded afresh, as a file's are. */
export async function log(): Promise<void> {
  for (const name of ['rails/postgresql.log', 'django/postgresql.csv', 'prisma/postgresql.json']) {
    const recorded = gunzipSync(readFileSync(join(PACKAGE_ROOT, 'e2e/fixtures/apps', `${name}.gz`)));
    const startBytes = process.memoryUsage.rss();
    let peakBytes = startBytes;
    function* chunks(): Generator<string> {
      for (let bytes = 0; bytes < LOG_BYTES; bytes += recorded.length) {
        peakBytes = Math.max(peakBytes, process.memoryUsage.rss());
        for (let at = 0; at < recorded.length; at += CHUNK_BYTES) yield recorded.toString('utf8', at, at + CHUNK_BYTES);
      }
    }
    const traffic = new Traffic();
    const startMs = clockMs();
    await readLog(name, Readable.from(chunks()), traffic);
    report(
      `read 1 GB of ${name} (s)`,
      [(clockMs() - startMs) / 1000],
      { atMost: 120 },
      `${formatCount(traffic.statements)} statements`,
    );
    report('  growth of memory (MB)', [(peakBytes - startBytes) / 1e6], { atMost: 300 });
  }
}
