// Linux only: it reads /proc.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { formatBytes } from '../core/base/format.ts';
import { runChart } from '../core/chart/run-charts.ts';
import { chartSvg } from '../core/chart/svg.ts';
import { THEMES } from '../core/chart/theme.ts';
import { readIfThere } from '../engine/documents/files.ts';
import { parseRunFile } from '../core/run/file.ts';
import { bundlePath } from '../engine/paths.ts';
import { report } from './harness.ts';
import { statusField } from './process-status.ts';

/** At a fixed rate, so that half an hour of it fits any disk. */
const LOAD = ['--workload', 'tpcb-like', '--clients', '2', '--rate', '2000'];

async function sizesOf(length: string): Promise<Record<string, number>> {
  const home = join(process.env.KILOHERTZ_HOME!, length);
  const out = join(process.env.KILOHERTZ_HOME!, 'run.json');
  const child = spawn(process.execPath, [bundlePath('cli.js'), 'run', ...LOAD, '--sustain', length, '--out', out], {
    stdio: 'ignore',
    env: { ...process.env, KILOHERTZ_HOME: home },
  });
  const exit = once(child, 'exit');
  let peakKib = 0;
  // Not VmHWM, which counts whatever SQLite maps of a database that grows.
  for (; (child.exitCode ?? child.signalCode) === null; await delay(500))
    peakKib = Math.max(peakKib, statusField(child.pid!, 'RssAnon'));
  if ((await exit)[0] !== 0) throw new Error(`The run of ${length} failed.`);
  const [run] = parseRunFile(readIfThere(out)!, out);
  return {
    'peak memory': peakKib * 1024,
    'the run as JSON': statSync(out).size,
    'the history': statSync(join(home, 'history.db')).size,
    'the chart as SVG': chartSvg(runChart(run!, {}), THEMES.light).length,
  };
}

/** KILOHERTZ_BENCH_SUSTAIN=3min,30min gives the two lengths. A course is still filling until 3 minutes. */
export async function sustain(): Promise<void> {
  const [short = '', long = ''] = (process.env.KILOHERTZ_BENCH_SUSTAIN ?? '3min,30min').split(',');
  const [before, after] = [await sizesOf(short), await sizesOf(long)];
  for (const [name, bytes] of Object.entries(after)) {
    const detail = `${formatBytes(bytes)} against ${formatBytes(before[name]!)}`;
    report(
      `${name}, ${long} / ${short}`,
      [bytes / before[name]!],
      { atMost: name === 'peak memory' ? 1.1 : 1.25 },
      detail,
    );
  }
}
