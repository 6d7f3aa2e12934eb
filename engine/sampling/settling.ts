// A new connection is slow until it has planned its statements and touched the pages that they read. An application's
// are old, so a window in which the server was still warming counts as more warm-up, and the clients go on to another.
import type { Sample } from '../../core/run/sample.ts';
import { FEWEST_OPS_FOR_THIRDS, thirdsOf } from '../../core/run/timeline.ts';

/** For each busy core. On a virtual machine, each such fault a millisecond went with 0.4 % less throughput. */
const MOST_FAULTS_PER_MS = 12;
/** A change from one window or third to another that is too small to be told from noise. */
const LEVEL_RATIO = 1.12;
const LONGEST_MS = 4000;

type Seen = Pick<Sample, 'timeline' | 'seconds' | 'ops' | 'metrics'> & { cpu: Pick<Sample['cpu'], 'database'> };

/** Of one series at one load. */
export class Settling {
  /** Some statements take fresh memory at every call. Waiting does not bring their faults under this. */
  private lastingFaultsPerMs = 0;

  /** `windows` were taken one after another on the same connections, in `spentMs`. */
  needsAnother(windows: readonly Seen[], spentMs: number): boolean {
    const [latest, earlier] = windows.toReversed();
    if (!latest || spentMs >= LONGEST_MS) return false;
    const [first, , last] = thirdsOf(latest);
    const rise = latest.ops < FEWEST_OPS_FOR_THIRDS ? 1 : last / Math.max(1, first);
    const faultsPerMs = faultsPerCoreMs(latest);
    if (faultsPerMs === undefined) return rise > LEVEL_RATIO;
    // A workload that slows as its data grows would only be further from its seed.
    if (rise < 1 / LEVEL_RATIO ** 2) return false;
    if (faultsPerMs <= Math.max(MOST_FAULTS_PER_MS, this.lastingFaultsPerMs * LEVEL_RATIO)) return false;
    if (!earlier || faultsPerMs * LEVEL_RATIO < (faultsPerCoreMs(earlier) ?? 0)) return true;
    this.lastingFaultsPerMs = faultsPerMs;
    return false;
  }
}

function faultsPerCoreMs({ metrics, cpu }: Seen): number | undefined {
  const faultsPerMs = metrics?.serverFaultsPerMs;
  return faultsPerMs && faultsPerMs / Math.max(1, cpu.database ?? 0);
}
