import { clockMs } from '../core/base/clock.ts';
import { report, runHere } from './harness.ts';

export async function wallTime(): Promise<void> {
  const startMs = clockMs();
  const { samples } = await runHere({ workloads: ['write-post'], clients: '1..1024' });
  const tookMs = clockMs() - startMs;
  // At Standard effort a warm-up is a fifth of its window, stretched or not.
  const measuredMs = samples.reduce((ms, { seconds }) => ms + seconds * 1200, 0);
  report(
    'write-post sweep 1..1024, wall time / windows',
    [tookMs / measuredMs],
    { atMost: 1.2 },
    `${Math.round(tookMs / 1000)} s for ${samples.length} samples`,
  );
  report('peak memory so far, with 1,024 clients (GB)', [process.resourceUsage().maxRSS / 1e6], { atMost: 2 });
}
